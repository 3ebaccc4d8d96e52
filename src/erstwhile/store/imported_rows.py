"""Find the records that earlier imports made of a file's rows."""

from collections.abc import Iterator, Sequence

from erstwhile.store import records, state
from erstwhile.store.corrections import IS_ORIGINAL
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row

FORMAT_1 = "format_1_records"
_FROM_FILE = "substr(origin, 1, CAST(? AS INTEGER)) IN ?"


def _from_file(path: str) -> list[object]:
    return [len(path) + 1, [path + ":", path + "#"]]


def with_refs(store: Store, refs: Sequence[str]) -> list[Row]:
    """The records that have one of these refs, other than a user's corrections."""
    return records.where(store, f"ref IN ? AND {IS_ORIGINAL} ORDER BY n", list(refs))


def any_from_file(store: Store, path: str, refs: Sequence[str]) -> bool:
    """Whether the file gave a record with one of these refs."""
    query = f"SELECT 1 FROM records WHERE ref IN ? AND {_FROM_FILE} LIMIT 1"
    return bool(store.rows(query, list(refs), *_from_file(path)))


def any_said_at(store: Store, path: str, times: Sequence[int]) -> bool:
    """Whether the file gave a record with one of these times."""
    query = f"SELECT 1 FROM records WHERE at IN ? AND {_FROM_FILE} LIMIT 1"
    return bool(store.rows(query, list(times), *_from_file(path)))


def from_file(store: Store, path: str, scope: str, times: tuple[int, int] | None) -> Iterator[Row]:
    """The records in `scope` that the file gave, from the first of `times` to the second."""
    within = " AND at BETWEEN ? AND ?" if times else ""
    condition = f"scope = ? AND {_FROM_FILE}{within} AND {IS_ORIGINAL}"
    return _pages(store, condition, scope, *_from_file(path), *(times or ()))


def origins_in_root(store: Store, last: int) -> list[tuple[str, int]]:
    """The origins of the root's records up to the number `last`, each with its count."""
    query = "SELECT origin, count(*) FROM records WHERE scope = '' AND n <= ? AND origin IS NOT NULL GROUP BY origin"
    return store.rows(query, last)


def last_of_format_1(store: Store) -> int:
    """The highest record number when the store left format 1, or 0 if it never had that format."""
    return int(state.setting(store, FORMAT_1) or 0)


def note_format_1(store: Store, number: int) -> None:
    """Inside a write: note that the records up to a number may have come from a store of format 1."""
    if number > last_of_format_1(store):
        state.save_setting(store, FORMAT_1, str(number))


def recorded_by(store: Store, last: int) -> int:
    """When the records up to the number `last` had been written."""
    return next((row.recorded_at for row in records.where(store, "n <= ? ORDER BY n DESC LIMIT 1", last)), 0)


def up_to(store: Store, last: int, scope: str, session: str | None, *, sections: bool) -> Iterator[Row]:
    """Among the records up to the number `last`: a scope's sections of documents, or one session, or those in none."""
    if sections:
        return _pages(store, "n <= ? AND scope = ? AND n IN (SELECT record FROM document_sections)", last, scope)
    if session is None:
        return _pages(store, "n <= ? AND scope = ? AND session IS NULL AND origin <> 'api'", last, scope)
    # No test of the scope, which could lead the planner away from the index of sessions.
    return (row for row in _pages(store, "n <= ? AND session = ?", last, session) if row.scope == scope)


def in_sessions_named(store: Store, last: int, scope: str, prefix: str) -> Iterator[Row]:
    """Among the records up to the number `last`: those of a scope whose session starts with `prefix`."""
    return _pages(store, f"n <= ? AND scope = ? AND substr(session, 1, {len(prefix)}) = ?", last, scope, prefix)


def _pages(store: Store, condition: str, *parameters: object) -> Iterator[Row]:
    numbers = sorted(n for (n,) in store.rows(f"SELECT n FROM records WHERE {condition}", *parameters))
    yield from records.rows_of(store, numbers)
