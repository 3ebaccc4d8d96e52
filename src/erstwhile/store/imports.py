"""What has been imported: which files, in what state, and which sections each document had."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from erstwhile.store import records
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.store.scopes import at_or_under, contains, visible_from

_WATCHED_FOR_LAG = 16
_NOT_ENDED = "NOT EXISTS (SELECT 1 FROM endings WHERE endings.record = n)"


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
    updates = ", ".join(f"{column} = excluded.{column}" for column in ("stamp", "found", "path", "modified"))
    # A resumed import may meet no row to take the scope from.
    updates += ", scope = coalesce(nullif(excluded.scope, ''), imported_files.scope)"
    store.run(
        f"INSERT INTO imported_files VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (file) DO UPDATE SET {updates}", *imported
    )


def stamp_of(store: Store, file: int) -> str | None:
    """The state in which a file was last imported: empty if that met a problem or held something back."""
    rows = store.rows("SELECT stamp FROM imported_files WHERE file = ?", file)
    return rows[0][0] if rows else None


def drop_files(store: Store, files: Sequence[int]) -> None:
    """Have files read as new ones the next time."""
    store.run("DELETE FROM imported_files WHERE file IN ?", list(files))


def resume_point(store: Store, file: int) -> str | None:
    """Where a file's last import left off."""
    rows = store.rows("SELECT point FROM resume_points WHERE file = ?", file)
    return rows[0][0] if rows else None


def save_resume_point(
    store: Store, file: int, modified: int, point: str, counts: Sequence[tuple[int, int, int]]
) -> None:
    """Inside a write: move a file's resume point, and add the `(name, step, times)` counted on the way there."""
    updates = "modified = excluded.modified, point = excluded.point"
    store.run(
        f"INSERT INTO resume_points VALUES (?, ?, ?) ON CONFLICT (file) DO UPDATE SET {updates}", file, modified, point
    )
    store.run_many("INSERT INTO resume_counts VALUES (?, ?, ?, ?)", [(file, *count) for count in sorted(counts)])


def drop_resume_points(store: Store, file: int, before: int) -> None:
    """Drop a file's resume point, and those of all files that last changed `before` an instant."""
    store.run("DELETE FROM resume_points WHERE file = ? OR modified < ?", file, before)


def times_counted(store: Store, file: int, steps: int, name: int) -> int:
    """How often a name came up in a file's first `steps` counts. Another import may have added later ones."""
    query = "SELECT times FROM resume_counts WHERE file = ? AND name = ? AND step < ? ORDER BY step DESC LIMIT 1"
    rows = store.rows(query, file, name, steps)
    return rows[0][0] if rows else 0


def seconds_behind(store: Store, scope: str = "") -> float:
    """For how long a transcript seen from `scope` went on after its last import. Only the newest few are checked."""
    condition, parameters = visible_from(scope)
    query = f"SELECT path, modified FROM imported_files WHERE path IS NOT NULL AND {condition} ORDER BY modified DESC"
    behind = 0
    newest = store.rows(f"{query} LIMIT ?", *parameters, _WATCHED_FOR_LAG)
    for path, modified in dict(reversed(newest)).items():  # a file may have been imported in more than one way
        with suppress(OSError):  # agents delete old transcripts
            behind = max(behind, Path(path).stat().st_mtime_ns // 1000 - modified)
    return behind / 1e6 if behind > 1 else 0.0  # one microsecond is rounding


def sections_of(store: Store, path: str, scope: str) -> list[Row]:
    """The records at or under `scope` that the document had when it was last imported, unless they have ended."""
    held = f"n IN (SELECT record FROM document_sections WHERE path = ?) AND {_NOT_ENDED} ORDER BY n"
    return [row for row in records.where(store, held, path) if contains(scope, row.scope)]


def documents_under(store: Store, root: str, scope: str) -> list[str]:
    """The paths at or under `root` for which `sections_of` gives any."""
    (inside, values), folder = at_or_under(scope), root.rstrip(os.sep)
    query = (
        "SELECT DISTINCT path FROM document_sections s WHERE (path = ? OR (path >= ? AND path < ?))"
        f" AND EXISTS (SELECT 1 FROM records WHERE n = s.record AND {inside} AND {_NOT_ENDED}) ORDER BY path"
    )
    return [path for (path,) in store.rows(query, root, folder + os.sep, folder + chr(ord(os.sep) + 1), *values)]


def holders(store: Store, numbers: Sequence[int]) -> list[tuple[str, int]]:
    """Each document that has one of these records as a section, with the record."""
    return store.rows("SELECT path, record FROM document_sections WHERE record IN ?", list(numbers))


def change_sections(store: Store, path: str, added: Sequence[int], removed: Sequence[int]) -> None:
    """Note the sections that a document has gained and lost."""
    store.run("DELETE FROM document_sections WHERE path = ? AND record IN ?", path, list(removed))
    store.run_many("INSERT INTO document_sections VALUES (?, ?) ON CONFLICT DO NOTHING", [(path, n) for n in added])
