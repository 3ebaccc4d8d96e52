"""Write a store out: as JSON Lines, from which `ingest` rebuilds it, or as Markdown, to read."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

from erstwhile.errors import InputError, StoreError
from erstwhile.index.engine import Engine
from erstwhile.ingest import export_format
from erstwhile.ingest.export_format import Line
from erstwhile.store import merging, records, tables
from erstwhile.store.protocol import Store
from erstwhile.store.tables import Table, Value
from erstwhile.types import Progress
from erstwhile.upkeep import files
from erstwhile.upkeep.captured import drain

FORMATS = ("jsonl", "markdown")
_OWN_LINES = [table for table in tables.EXPORTED if table is not tables.KEYS]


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
    progress: Progress | None = None,
) -> Exported:
    """Write one snapshot of what is at or under `scope`. The file appears whole, readable by its owner alone."""
    target = files.target_path(path)
    format = format or ("markdown" if target.suffix.lower() in (".md", ".markdown") else "jsonl")
    files.refuse_own(engine.store.location, target)
    with files.writing(target) as draft, draft.open("w", encoding="utf-8", newline="\n") as stream:
        _refuse_database(target)
        return replace(export_to(engine, stream, format=format, scope=scope, progress=progress), path=target)


def export_to(
    engine: Engine, stream: TextIO, *, format: str = "jsonl", scope: str | None = None, progress: Progress | None = None
) -> Exported:
    """`export`, to a stream that is already open."""
    store, path = engine.store, engine.scope(scope)
    if format not in FORMATS:
        raise InputError("format", f"{format!r:.80} is not one of {', '.join(FORMATS)}")
    with suppress(StoreError):  # a busy or read-only store is still worth exporting
        drain(engine, wait=1)
    with store.reading():
        if format == "markdown":
            from erstwhile.upkeep.markdown import document

            stream.writelines(document(engine, path, progress))
        else:
            stream.writelines(json.dumps(line, ensure_ascii=False) + "\n" for line in _lines(store, path, progress))
        return Exported(
            path=None, format=format, records=tables.count(store, "records", tables.within(tables.RECORDS, path))
        )


def _refuse_database(target: Path) -> None:
    if target.exists():
        with target.open("rb") as file:
            if file.read(len(files.SQLITE_START)) == files.SQLITE_START:
                raise InputError("path", f"{target} is a database, and was left untouched")


def _lines(store: Store, scope: str, progress: Progress | None) -> Iterator[Line]:
    total, done = sum(tables.count(store, table.name, tables.within(table, scope)) for table in _OWN_LINES), 0
    yield export_format.header(total, scope)
    for table in _OWN_LINES:
        for page in tables.pages(store, table.name, table.key, list(table.columns), tables.within(table, scope)):
            yield from _page_lines(store, table, page)
            done += len(page)
            if progress:
                progress(done, total)


def _page_lines(store: Store, table: Table, page: list[tuple[Any, ...]]) -> list[Line]:
    places = [place for place, holds in enumerate(table.columns.values()) if holds is Value.RECORD]
    ids = records.ids_of(store, [row[place] for row in page for place in places if row[place] is not None])
    try:
        lines = [export_format.written(table, row, ids) for row in page]
    except (KeyError, TypeError, ValueError, OverflowError):
        advice = "`erstwhile doctor --repair` salvages what it can"
        raise StoreError(f"{store.location} has a damaged row in {table.name}; {advice}") from None
    if table is not tables.RECORDS:
        return lines
    keys = merging.keys_of(store, [line["id"] for line in lines])
    for line in lines:
        if line["id"] in keys:
            line["keys"] = [export_format.hash_text(key) for key in keys[line["id"]]]
    return lines
