"""Carry what can be read of a damaged file into a new store, through the same checks as an import."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from erstwhile.errors import InputError, ModelError, StoreError
from erstwhile.index.backlog import catch_up
from erstwhile.index.engine import ENCODER_CHOSEN, ENCODER_FINGERPRINT, ENCODER_NAME, Engine
from erstwhile.index.ids import is_intact
from erstwhile.ingest import export_format
from erstwhile.ingest.restore import Merge
from erstwhile.settings import Settings
from erstwhile.store import derived, imported_rows, open_store, state, tables
from erstwhile.store.records import Row
from erstwhile.store.sqlite.salvage import Wreck, carved, is_ours
from erstwhile.store.tables import Table
from erstwhile.types import Progress
from erstwhile.upkeep import files


@dataclass(frozen=True, kw_only=True)
class Salvaged:
    """The new store, and what is known to be missing from it."""

    path: Path
    records: int
    altered: int
    """Records that no longer match their ids. They are kept as they were found, under new ids."""
    unreadable: int
    """Rows that were found, and made no sense or belonged to a lost record."""
    broken_tables: tuple[str, ...]
    """Tables that could not be read through, and may have lost rows."""


def salvage(path: Path, settings: Settings | None = None, progress: Progress | None = None) -> Salvaged:
    """Make a new store beside the file at `path`, which is only read."""
    if not holds_a_store(path):
        raise StoreError(f"{path} holds nothing of an erstwhile store, and was left untouched")
    target = files.unused_beside(path, "salvaged")
    settings, reading = settings or Settings(), _Reading(path)
    with files.writing(target) as draft, closing(open_store(draft)) as store:
        saved = dict(reading.wreck.rows("settings", ("name",), ("name", "value")))
        for name in (ENCODER_NAME, ENCODER_FINGERPRINT, ENCODER_CHOSEN):
            if isinstance(saved.get(name), str):
                state.save_setting(store, name, saved[name])
        from_format_1 = imported_rows.FORMAT_1 in saved or derived.ANALYSER not in saved
        records = reading.merge_into(Merge(Engine(store, settings, frozenset()), from_format_1=from_format_1))
    with closing(open_store(target)) as store, suppress(ModelError):
        catch_up(Engine(store, settings, frozenset()), progress=progress)
    broken = tuple(sorted(reading.wreck.broken))
    return Salvaged(
        path=target, records=records, altered=reading.altered, unreadable=reading.unreadable, broken_tables=broken
    )


def holds_a_store(path: Path) -> bool:
    """Whether a file is a store, however damaged."""
    return is_ours(path) or any(map(is_intact, _carved_rows(path)))


def _carved_rows(path: Path) -> Iterator[Row]:
    return map(Row._make, carved(path, len(Row._fields)))


class _Reading:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._ids: dict[int, str] = {}
        self.wreck = Wreck(path)
        self.altered = self.unreadable = 0

    def merge_into(self, merge: Merge) -> int:
        for table in tables.EXPORTED:
            for row in self._rows(table):
                try:
                    line = export_format.written(table, row, self._ids)
                    merge.add(line, len(line.get("text", "")))
                except (InputError, KeyError, TypeError, ValueError, OverflowError, AttributeError):
                    self.unreadable += 1
        return merge.finish().added

    def _rows(self, table: Table) -> Iterator[tuple[Any, ...]]:
        if table is not tables.RECORDS:
            yield from self.wreck.rows(table.name, table.key, list(table.columns))
            return
        for row in self._records():
            if row.n not in self._ids:
                self._ids[row.n] = row.id
                self.altered += not is_intact(row)
                yield tuple(getattr(row, name) for name in table.columns)

    def _records(self) -> Iterator[Row]:
        yield from map(Row._make, self.wreck.rows("records", ("n",), Row._fields))
        # What lies between two damaged places is out of SQLite's reach. A record's id proves that it is whole.
        yield from filter(is_intact, _carved_rows(self._path))
