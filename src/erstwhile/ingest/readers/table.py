"""Messages as CSV, however a spreadsheet or a person saved it."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from erstwhile.errors import FormatError
from erstwhile.ingest.fields import FORMERLY, Messages, are_message_fields, field_names
from erstwhile.ingest.json_items import LONGEST_VALUE, Json, parsed
from erstwhile.ingest.reader import File, Found, Problem, Reader

SUFFIXES = (".csv", ".tsv")
_LINES_ABOVE_HEADER = 30
_SERIAL_DATE = re.compile(r"[2-6]\d{4}(?:[.,]\d+)?")
_NO_VALUE = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"})
"""How programs write a missing value, in lower case."""
_NO_NAME = frozenset({"", "-", "N/A", "n/a", "#N/A", "NaN", "NULL", "\\N"})
"""Those that nobody is called. Nan, Na and Null are people."""


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def _header(file: File) -> _Header | None:
    """The line near the top, and the delimiter, that name the most fields of a message."""
    is_table = file.suffix in SUFFIXES
    best, most = None, 0 if is_table else 1
    for number, line in enumerate(file.head.split("\n")[:_LINES_ABOVE_HEADER], 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [cell.strip() for cell in cells]
            fields = field_names(tuple(names))
            fits = are_message_fields(names) or (is_table and {"text", "at"} <= fields.keys())
            if fits and len(fields) > most and (is_table or len(fields) * 2 > len(names)):
                best, most = _Header(number, delimiter, names), len(fields)
    return best


def _records(lines: Iterable[str], header: _Header) -> Iterator[tuple[int, list[str] | None]]:
    """Each record under the header with its first line; None for one whose quote is never closed.

    The lines that such a quote swallowed are read again.
    """
    numbered = (pair for pair in enumerate(lines, 1) if pair[0] > header.line)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while pair := again.popleft() if again else next(numbered, None):
            taken.append(pair)
            yield pair[1]

    rereads = 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=header.delimiter, skipinitialspace=True, strict=True):
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error:
            (number, line), rest = taken[0], taken[1:]
            rereads += len(rest)
            if rereads > 20 * taken[-1][0]:
                raise FormatError(
                    f"line {number}: too many quotes are never closed; nothing after it was read"
                ) from None
            again.extendleft(reversed(rest))
            taken.clear()
            # Typed by hand, as in: "Soon" was her answer
            yield number, None if line.count('"') % 2 else line.rstrip("\n").split(header.delimiter)


def _is_filler(header: _Header, cells: list[str]) -> bool:
    """A blank row, the end of a code fence, or the header again where two files were joined."""
    return "".join(cells).strip(" \t\x1a") in ("", "```") or [cell.strip("\ufeff ") for cell in cells] == header.names


def _message(header: _Header, cells: list[str]) -> Json | None:
    """The cells by name, or None if there are too many to tell which is which."""
    names, fields = header.names, field_names(tuple(header.names))
    if any(cell.strip() for cell in cells[len(names) :]):
        return None
    message: Json = {name: cell.strip() for name, cell in zip(names, cells, strict=False) if name}
    for field, name in fields.items():
        cell = message.get(name, "")
        is_missing = cell in _NO_NAME if field in ("speaker", "session", "scope") else cell.lower() in _NO_VALUE
        if is_missing and field != "text":
            message.pop(name, None)
    if _SERIAL_DATE.fullmatch(at := message.get(fields.get("at", ""), "")):  # a spreadsheet's count of days
        message[fields["at"]] = datetime(1899, 12, 30) + timedelta(seconds=round(float(at.replace(",", ".")) * 86400))
    for name in (fields.get("ref", ""), fields.get("session", "")):
        if re.fullmatch(r"\d+\.0", message.get(name, "")):  # how a data frame writes whole numbers
            message[name] = message[name][:-2]
    if meta := message.get(fields.get("meta", "")):
        message[fields["meta"]] = value if isinstance(value := parsed(meta), dict) else {"meta": meta}
    return message


def _read(file: File) -> Iterator[Found]:
    header = _header(file)
    if header is None:
        raise FormatError("no header row names a text column")
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_VALUE))
    messages = Messages()
    with file.text() as stream:
        for number, cells in _records(stream, header):
            origin = f"{file.name}:{number}"
            if cells is None:
                yield Problem(origin, "a quote is opened and never closed")
            elif _is_filler(header, cells):
                continue
            elif (message := _message(header, cells)) is None:
                yield Problem(origin, f"{len(cells)} cells under {len(header.names)} columns; put the text in quotes")
            elif row := messages.row(origin, message):
                unnamed = [name for name in ("speaker", "session", "scope") if str(row[name]).lower() in _NO_VALUE]
                yield row | {FORMERLY: {name: "" for name in unnamed if row[name]}}


READER = Reader("table", lambda file: file.suffix not in (".md", ".markdown") and _header(file) is not None, _read)
