"""Write a store out: as JSON Lines, from which `ingest` rebuilds it, or as Markdown, to read."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

from erstwhile.errors import InputError, StoreError
from erstwhile.index.engine import Engine
from erstwhile.ingest import export_format
from erstwhile.ingest.export_format import Line, is_export
from erstwhile.store import imported_rows, journal, links, merging, records, tables
from erstwhile.store.endings import Ending
from erstwhile.store.protocol import Store
from erstwhile.store.scopes import Condition, at_or_under
from erstwhile.store.tables import Table, Value
from erstwhile.store.where import Where, parse_where
from erstwhile.types import Progress
from erstwhile.upkeep import files
from erstwhile.upkeep.captured import drain
from erstwhile.versions.endings import left_by

FORMATS = ("jsonl", "markdown")
_HEAD_BYTES = 16_384
_EMPTY_EXPORT = re.compile(rb"\{.*\}\s*|# .*\s+Times are in \S+\s*")
"""A header, or a title, with nothing under it."""


@dataclass(frozen=True, kw_only=True)
class Exported:
    """What `export` wrote."""

    path: Path | None
    format: str
    records: int


def export(
    engine: Engine,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    scope: str | None = None,
    where: object = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Exported:
    """Write one snapshot of what is at or under `scope`. The file appears whole, readable by its owner alone."""
    target = files.target_path(path)
    format = format or ("markdown" if target.suffix.lower() in (".md", ".markdown") else "jsonl")
    files.refuse_own(engine.store.location, target)
    with files.writing(target) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
        if target.exists():
            _refuse_to_replace(engine, target, engine.scope(scope), parse_where(where), overwrite)
        written = export_to(engine, stream, format=format, scope=scope, where=where, progress=progress)
        return replace(written, path=target)


def export_to(
    engine: Engine,
    stream: TextIO,
    *,
    format: str = "jsonl",
    scope: str | None = None,
    where: object = None,
    progress: Progress | None = None,
) -> Exported:
    """`export`, to a stream that is already open."""
    store, path, wanted = engine.store, engine.scope(scope), parse_where(where)
    if format not in FORMATS:
        raise InputError("format", f"{format!r:.80} is not one of {', '.join(FORMATS)}")
    with suppress(StoreError):  # a busy or read-only store is still worth exporting
        drain(engine, wait=1)
    with store.reading():
        numbers = _passing(store, path, wanted)
        selected = _selected(path, numbers)
        if format == "markdown":
            from erstwhile.upkeep.markdown import document

            stream.writelines(document(engine, path, numbers, progress))
        else:
            ended = [] if numbers is None else _ended_from_outside(store, numbers, engine.now())
            written = _lines(store, path, selected, ended, progress)
            stream.writelines(json.dumps(one, ensure_ascii=False) + "\n" for one in written)
        return Exported(path=None, format=format, records=tables.count(store, "records", selected["records"]))


def lines(store: Store, scope: str = "", after: int | None = None, progress: Progress | None = None) -> Iterator[Line]:
    """Inside `reading`: the export of a scope, or of its rows that changed `after` a position in the journal."""
    selected = _selected(scope, None)
    if after is not None:
        changed = journal.changed(store, after)
        selected = {
            name: (f"{inside} AND {changed[name][0]}", values + changed[name][1])
            for name, (inside, values) in selected.items()
            if name in changed
        }
    return _lines(store, scope, selected, [], progress)


def _passing(store: Store, scope: str, wanted: Where) -> list[int] | None:
    """The records at or under `scope` that pass a filter, or None if there is no filter."""
    return wanted.numbers(store, at_or_under(scope)) if wanted else None


def _selected(scope: str, numbers: list[int] | None) -> dict[str, Condition]:
    return {
        table.name: tables.within(table, scope) if numbers is None else tables.about(table, numbers)
        for table in journal.JOURNALLED
    }


def _ended_from_outside(store: Store, numbers: list[int], now: int) -> list[Ending]:
    """Endings for the records whose successors are left out, so that an import does not take them for current."""
    inside = set(numbers)
    outside = {link.later for link in links.touching(store, numbers)} - inside
    return sorted(ending for ending in left_by(store, list(outside), now) if ending[0] in inside)


def _lines(
    store: Store, scope: str, selected: dict[str, Condition], ended: list[Ending], progress: Progress | None
) -> Iterator[Line]:
    total, done = len(ended) + sum(tables.count(store, name, condition) for name, condition in selected.items()), 0
    yield export_format.Header(total, scope, bool(imported_rows.last_of_format_1(store))).line()
    for name, condition in selected.items():
        table = tables.BY_NAME[name]
        for page in tables.pages(store, name, table.key, list(table.columns), condition):
            yield from _page_lines(store, table, page)
            done += len(page)
            if progress:
                progress(done, total)
    yield from _page_lines(store, tables.BY_NAME["endings"], ended)


def _refuse_to_replace(engine: Engine, target: Path, scope: str, wanted: Where, overwrite: bool) -> None:
    """Unasked, an export replaces only an earlier export, and only if it has something to put in its place."""
    with target.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(files.SQLITE_START):
        raise InputError("path", f"{target} is a database, and was left untouched")
    if overwrite or not head:
        return
    advice = "name another file, or pass --force (overwrite=True) to replace it"
    if not is_export(head.decode(errors="replace")):
        raise InputError("path", f"{target} exists and is not an export; {advice}")
    store = engine.store
    selected = _selected(scope, _passing(store, scope, wanted))
    is_empty = not any(tables.count(store, name, condition) for name, condition in selected.items())
    if is_empty and not _EMPTY_EXPORT.fullmatch(head):
        if wanted:
            raise InputError("where", f"no record passes it, and {target} holds some; {advice}")
        place = f"scope {scope}" if scope else store.location
        raise InputError("scope" if scope else "path", f"{place} holds nothing, and {target} does; {advice}")


def _page_lines(store: Store, table: Table, page: list[tuple[Any, ...]]) -> list[Line]:
    places = [place for place, holds in enumerate(table.columns.values()) if holds is Value.RECORD]
    ids = records.ids_of(store, [row[place] for row in page for place in places if row[place] is not None])
    try:
        written = [export_format.written(table, row, ids) for row in page]
    except (KeyError, TypeError, ValueError, OverflowError):
        advice = "`erstwhile doctor --repair` salvages what it can"
        raise StoreError(f"{store.location} has a damaged row in {table.name}; {advice}") from None
    if table is not tables.RECORDS:
        return written
    keys = merging.keys_of(store, [line["id"] for line in written])
    for line in written:
        if line["id"] in keys:
            line["keys"] = [export_format.hash_text(key) for key in keys[line["id"]]]
    return written
