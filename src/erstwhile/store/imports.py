"""What has been imported: which files, in what state, and which sections each document had."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from erstwhile.store import records
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.store.scopes import visible_from

_WATCHED_FOR_LAG = 16


class ImportedFile(NamedTuple):
    """A row of `imported_files`."""

    file: int
    stamp: str
    found: int
    path: str | None
    scope: str
    modified: int


def found_in(store: Store, file: int, stamp: str) -> int | None:
    """How many records a file gave, if it was imported whole in the state that `stamp` describes."""
    rows = store.rows("SELECT found FROM imported_files WHERE file = ? AND stamp = ?", file, stamp)
    return rows[0][0] if rows else None


def save_file(store: Store, imported: ImportedFile) -> None:
    """Note a file's import, once its records are committed."""
    updates = ", ".join(f"{column} = excluded.{column}" for column in ImportedFile._fields[1:])
    store.run(
        f"INSERT INTO imported_files VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (file) DO UPDATE SET {updates}", *imported
    )


def seconds_behind(store: Store, scope: str = "") -> float:
    """For how long a transcript seen from `scope` went on after its last import. Only the newest few are checked."""
    condition, parameters = visible_from(scope)
    query = f"SELECT path, modified FROM imported_files WHERE path IS NOT NULL AND {condition} ORDER BY modified DESC"
    behind = 0
    for path, modified in store.rows(f"{query} LIMIT ?", *parameters, _WATCHED_FOR_LAG):
        with suppress(OSError):  # agents delete old transcripts
            behind = max(behind, Path(path).stat().st_mtime_ns // 1000 - modified)
    return behind / 1e6 if behind > 1 else 0.0  # one microsecond is rounding


def sections_of(store: Store, path: str, scope: str) -> list[Row]:
    """The records in `scope` that the document had when it was last imported."""
    held = "n IN (SELECT record FROM document_sections WHERE path = ?) ORDER BY n"
    return [row for row in records.where(store, held, path) if row.scope == scope]


def holders(store: Store, numbers: Sequence[int]) -> list[tuple[str, int]]:
    """Each document that has one of these records as a section, with the record."""
    return store.rows("SELECT path, record FROM document_sections WHERE record IN ?", list(numbers))


def change_sections(store: Store, path: str, added: Sequence[int], removed: Sequence[int]) -> None:
    """Note the sections that a document has gained and lost."""
    store.run("DELETE FROM document_sections WHERE path = ? AND record IN ?", path, list(removed))
    store.run_many("INSERT INTO document_sections VALUES (?, ?) ON CONFLICT DO NOTHING", [(path, n) for n in added])
