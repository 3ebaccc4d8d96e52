"""What is left of something forgotten: hashes by which no import or merge brings it back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from erstwhile.store import scopes
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row, key_of

ANYONE = 0


class Tombstone(NamedTuple):
    """One of the keys that a forgotten record or agenda entry was known by."""

    key: int
    scope: str
    """Where it was, as `scopes.hashed` gives it. Format 1 did not say, and its tombstones lie at the root."""
    author: int
    """Tells apart the records of two people who said the same words. See `author_of`."""
    at: int
    """When it was forgotten, or when it was written again."""
    lifted: int = 0

    def covers(self, row: Row) -> bool:
        """Whether a record that is known by this key is the one that was forgotten."""
        return self.author in (ANYONE, author_of(row))


def author_of(row: Row) -> int:
    """A hash of who said a record: its speaker and its source."""
    return _author(row.speaker, row.source)


@lru_cache(maxsize=256)
def _author(speaker: str | None, source: str) -> int:
    return key_of(f"{speaker or ''}\0{source}")


def keys_left(row: Row, *, keyed: bool) -> set[int]:
    """The keys by which an import into another scope will know a forgotten record.

    Whether its file gave it its time is no longer known, except that a row with no time had a `ref` or keys.
    """
    if _is_section(row):
        return {_anywhere(row, ""), key_of(name_of_section(row.text))}
    if row.ref is not None:
        return {_anywhere(row, f"ref {row.ref} at {row.at}"), _anywhere(row, f"ref {row.ref} undated")}
    return {_anywhere(row, f"at {row.at}"), *([_anywhere(row, "")] if keyed else [])}


def keys_sought(row: Row, *, dated: bool) -> list[int]:
    """The keys that an imported row would have left if it had been forgotten in another scope."""
    if _is_section(row):
        return [_anywhere(row, "")]
    time = f"at {row.at}" if dated else "undated"
    if row.ref is not None:  # format 1 left the first of these
        return [_anywhere(row, f"ref {row.ref}"), _anywhere(row, f"ref {row.ref} {time}")]
    return [_anywhere(row, time if dated else "")]


def name_of_section(text: str) -> str:
    """What a forgotten section is known by in a copy of its document."""
    return f"section\0{text}"


def _is_section(row: Row) -> bool:
    """A section's `ref` depends on its scope, and its session on its file's path."""
    return row.kind == "doc" and bool(row.session)


def _anywhere(row: Row, place: str) -> int:
    return key_of("\0".join(("anywhere", row.session or "", place, row.text)))


def key_of_entry(table: str, id: str, at: int) -> int:
    """The key of an entry of the agenda. A work item's id is its words, which a new plan may use again."""
    return key_of(f"{id} {at}" if table == "work_items" else id)


def exist(store: Store) -> bool:
    """Whether anything was ever forgotten."""
    return bool(store.rows("SELECT 1 FROM forgotten LIMIT 1"))


def under(store: Store, keys: Sequence[int], seen_from: str = "") -> dict[int, list[Tombstone]]:
    """The tombstones under each key, lifted ones too, except those of the siblings of a scope."""
    found, reader = defaultdict(list), scopes.hashed(seen_from)
    query = f"SELECT {', '.join(Tombstone._fields)} FROM forgotten WHERE key IN ?"
    for one in map(Tombstone._make, store.rows(query, list(keys))):
        if scopes.sees(reader, one.scope):
            found[one.key].append(one)
    return dict(found)


def in_force(store: Store, keys: Sequence[int], seen_from: str = "") -> set[int]:
    """Those of `keys` that belong to something forgotten."""
    return {key for key, found in under(store, keys, seen_from).items() if not all(one.lifted for one in found)}


def save(store: Store, tombstones: Iterable[Tombstone]) -> None:
    """Add or lift tombstones. Of two states of one, the later stands."""
    store.run_many(
        f"INSERT INTO forgotten ({', '.join(Tombstone._fields)}) VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (key, scope, author) DO UPDATE SET at = excluded.at, lifted = excluded.lifted"
        " WHERE excluded.at > forgotten.at",
        tombstones,
    )
