"""Writes to keyed facts. `index/facts.py` works out which of them holds."""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store import state
from erstwhile.store.protocol import Store
from erstwhile.store.scopes import visible_from


class Claim(NamedTuple):
    """One write. `n` is its record's number, which rises with every write to the store; `value` is JSON."""

    n: int
    scope: str
    key: str
    value: str
    valid_from: int
    valid_to: int | None
    id: str
    at: int
    source: str
    recorded_at: int


_SELECT = (
    "SELECT f.record, f.scope, f.name, f.value, f.valid_from, f.valid_to, r.id, r.at, r.source, r.recorded_at"
    " FROM facts f JOIN records r ON r.n = f.record"
)


def add(store: Store, claim: Claim) -> None:
    """Save a claim whose record has just been written."""
    if store.run("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", *claim[:6]):
        state.mark_changed(store)


def claims(store: Store, keys: Sequence[str] | None, scope: str = "", after: int = 0) -> list[Claim]:
    """The writes to `keys`, or to any key, that a read in `scope` sees, in the order written, beyond number `after`."""
    condition, parameters = visible_from(scope, "f.scope")
    if keys is not None:
        condition, parameters = f"{condition} AND f.name IN ?", [*parameters, list(keys)]
    rows = store.rows(f"{_SELECT} WHERE {condition}", *parameters)
    return sorted(claim for claim in map(Claim._make, rows) if claim.n > after)


def in_scope(store: Store, key: str, scope: str) -> list[Claim]:
    """The writes to one key in exactly one scope."""
    return list(map(Claim._make, store.rows(f"{_SELECT} WHERE f.name = ? AND f.scope = ?", key, scope)))


def beside(store: Store, numbers: Sequence[int]) -> list[Claim]:
    """Every write to the same key, in the same scope, as any of these records that is a write to a fact."""
    if not last_number(store):
        return []
    own = "(f.name, f.scope) IN (SELECT name, scope FROM facts WHERE record IN ?)"
    return list(map(Claim._make, store.rows(f"{_SELECT} WHERE {own}", list(numbers))))


def last_number(store: Store) -> int:
    """The number of the last write to any fact, or 0."""
    return int(store.rows("SELECT coalesce(max(record), 0) FROM facts")[0][0])


def keys_of(store: Store, numbers: Sequence[int]) -> dict[int, tuple[str, str]]:
    """The key and scope of those records that are writes to a fact."""
    if not last_number(store):
        return {}
    rows = store.rows("SELECT record, name, scope FROM facts WHERE record IN ?", list(numbers))
    return {number: (key, scope) for number, key, scope in rows}
