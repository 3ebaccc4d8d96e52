"""Choose the reader for a file from what is in it."""

import re
from contextlib import closing
from functools import cache
from itertools import islice

from erstwhile.errors import FormatError
from erstwhile.ingest.chat_logs import exported_page
from erstwhile.ingest.export_format import MARKDOWN_START
from erstwhile.ingest.json_items import Item, is_json, json_items
from erstwhile.ingest.reader import File, Problem, Reader
from erstwhile.ingest.readers import built_in, documents, messages, table

ENTRY_POINT = "erstwhile.readers"
EXPORT = Reader(
    "erstwhile export",
    lambda file: any("erstwhile_export" in item.value for item in file.sample[:1]),
    lambda _: iter(()),
)
"""An export is restored, not read as rows."""

_GENERAL = messages.READER, table.READER, documents.READER
_SAMPLE_ITEMS, _SAMPLE_BYTES = 25, 4 << 20
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


class UnrelatedError(FormatError):
    """The file is in no known format, and shows no sign of being a damaged history."""


class EmptyError(FormatError):
    """The file is blank, or an empty list."""


@cache
def _plugins() -> tuple[tuple[Reader, ...], tuple[str, ...]]:
    """The readers of other packages, and why any of them could not be loaded."""
    from importlib.metadata import entry_points

    readers, faults = [], []
    for entry in entry_points(group=ENTRY_POINT):
        try:
            reader = entry.load()
            if not isinstance(reader, Reader):
                raise TypeError("it is not an erstwhile.ingest.reader.Reader")
            readers.append(reader)
        except Exception as error:  # noqa: BLE001 (another package's fault must not stop every import)
            faults.append(f"the reader {entry.name!r} could not be loaded: {error}")
    return tuple(readers), tuple(faults)


def _take_sample(file: File) -> str | None:
    """Fill `file.sample`. Returns the first fault in the JSON, if there is one."""
    fault = None
    try:
        with closing(json_items(file)) as items:
            for item in islice(items, 1000):
                if isinstance(item, Item):
                    file.sample.append(item)
                elif isinstance(item, Problem) and not fault:
                    fault = f"line {item.origin.removeprefix(file.name).lstrip(':#') or 1}: {item.reason}"
                if len(file.sample) >= _SAMPLE_ITEMS or (file.sample and file.position > _SAMPLE_BYTES):
                    break
    except FormatError as error:
        return str(error)
    return fault


def detect(file: File, *, named: bool) -> Reader:
    """The reader for a file. `named`: the user gave this very file, so any prose is taken for a document.

    Raises `FormatError` with the reason where there is none, or more than one.
    """
    if file.encoding and not file.head.strip() and file.size < 1 << 16:
        if documents.READER.recognises(file):
            return documents.READER  # it may have had sections before
        raise EmptyError("it is empty")
    if MARKDOWN_START.match(file.head):  # as a document it would double every record, and bring back forgotten ones
        raise UnrelatedError("it is an erstwhile export for reading; only an export as JSON Lines can be imported")
    looks_like_json = is_json(file)
    fault = _take_sample(file) if looks_like_json else None
    try:
        if EXPORT.recognises(file):
            return EXPORT
        claims = [one for one in (*_plugins()[0], *built_in()) if one not in _GENERAL and one.recognises(file)]
        if len(claims) > 1:
            raise FormatError(f"the format is ambiguous: it could be {' or '.join(one.name for one in claims)}")
        general = (messages.READER,) if file.sample else (table.READER, documents.READER)
        if reader := next(iter(claims), None) or next((one for one in general if one.recognises(file)), None):
            return reader
        if named and not file.suffix and file.encoding and not looks_like_json:
            return documents.READER
        raise _refusal(file, looks_like_json, fault)
    finally:
        file.sample = []


def _refusal(file: File, looks_like_json: bool, fault: str | None) -> FormatError:
    if fault and not file.sample:
        # Inside a folder, broken JSON is a failure only where it may have been a history.
        is_history = file.suffix == ".jsonl" or re.search(r"conversations(-\d+)?\.json\Z", file.name)
        return FormatError(fault) if is_history else UnrelatedError(fault)
    if looks_like_json and not file.sample:
        return EmptyError("it holds an empty list")
    if file.suffix in (".html", ".htm") and (program := exported_page(file.head)):
        return FormatError(f"it is a {program} chat as HTML, which is not read; export it as JSON")
    if file.encoding is None:
        reason = "it is not text; save it as text, CSV or JSON"
    elif file.sample and "data_files" in file.sample[0].value:
        reason = "it is the list of links to a Claude.ai export; download the conversations zip and import that"
    elif file.sample:
        names = ", ".join(ascii(name[:30]) for name in islice(file.sample[0].value, 5))
        reason = (
            f"JSON with the fields {names or '(none)'} is no known history, and has no 'text' or 'role' and 'content'"
        )
    elif file.suffix in table.SUFFIXES:
        reason = "no header row names a 'text' column, or a 'message' or 'content' column and a speaker"
    elif file.suffix in _JSON_SUFFIXES:
        reason = f"it starts with {file.head.lstrip()[:3]!r}, not with a JSON object or a list of them"
    else:
        reason = f"it is not JSON or a table of messages, and documents end in {', '.join(documents.SUFFIXES)}"
    return UnrelatedError("; ".join([f"unknown format: {reason}", *_plugins()[1]]))
