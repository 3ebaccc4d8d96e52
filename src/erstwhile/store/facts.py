"""Writes to keyed facts. `index/facts.py` works out which of them holds."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from erstwhile.store import state
from erstwhile.store.protocol import Store
from erstwhile.store.scopes import ancestors, sees, visible_from
from erstwhile.types import Source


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
    cut_short: bool = False
    """Whether `valid_to` is from an ending, and not as written."""


_SELECT = (
    "SELECT f.record, f.scope, f.name, f.value, f.valid_from, f.valid_to, r.id, r.at, r.source, r.recorded_at"
    " FROM facts f JOIN records r ON r.n = f.record"
)
_NEVER = 2**62
_SOURCES = tuple(source.value for source in Source)
_KNOWN = (
    "g.at <= ? AND coalesce((SELECT t.retired FROM retirements t"
    " WHERE t.record = g.record AND t.at <= ? ORDER BY t.at DESC LIMIT 1), 0) = 0"
)
_ORDER = {"<": "g.valid_from DESC, g.at DESC, g.record DESC", ">": "g.valid_from, g.at, g.record"}
# What had been said by some time had also begun by then, unless it was announced ahead. This ends a search early.
_HORIZON = (
    "g.valid_from <= coalesce((SELECT max(h.valid_from) FROM facts h"
    " WHERE h.name = w.name AND h.scope = w.scope AND h.valid_from > h.at AND h.valid_from > ?), ?)"
)
_FIRST = "(SELECT g.record FROM facts g WHERE {} ORDER BY g.name, g.scope LIMIT 1)".format
_FURTHER = "g.name = f.name AND g.scope > f.scope"
_INCOMPLETE = "SELECT 1 FROM facts WHERE source IS NULL LIMIT 1"


def _where(store: Store, condition: str, *parameters: object) -> list[Claim]:
    return [Claim(*row) for row in store.rows(f"{_SELECT} WHERE {condition}", *parameters)]


def add(store: Store, claim: Claim) -> None:
    """Save a claim whose record has just been written."""
    complete(store)
    query = "INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
    if store.run(query, *claim[:6], claim.source, claim.at):
        state.mark_changed(store)


def complete(store: Store) -> None:
    """Index the rows that came from another store."""
    if store.rows(_INCOMPLETE):
        own = "SELECT r.source, r.at FROM records r WHERE r.n = facts.record"
        store.run(f"UPDATE facts SET (source, at) = ({own}) WHERE source IS NULL")


def claims(store: Store, keys: Sequence[str] | None, scope: str = "", after: int = 0) -> list[Claim]:
    """The writes to `keys`, or to any key, that a read in `scope` sees, in the order written, beyond number `after`."""
    condition, parameters = visible_from(scope, "f.scope")
    if keys is not None:
        condition, parameters = f"{condition} AND f.name IN ?", [*parameters, list(keys)]
    return sorted(claim for claim in _where(store, condition, *parameters) if claim.n > after)


def in_scope(store: Store, key: str, scope: str) -> list[Claim]:
    """The writes to one key in exactly one scope."""
    return _where(store, "f.name = ? AND f.scope = ?", key, scope)


def by_numbers(store: Store, numbers: Sequence[int]) -> list[Claim]:
    """Those of these records that are writes to a fact."""
    return _where(store, "f.record IN ?", list(numbers)) if numbers else []


def samples(store: Store, key: str | None, scope: str, *, under: bool = True) -> list[int]:
    """One write for each scope of `key`, or of every key, that a read in `scope` sees, with or without those under."""
    if key is None:
        following = f"coalesce({_FIRST(_FURTHER)}, {_FIRST('g.name > f.name')})"
        return [number for number, written in _skim(store, _FIRST("1 = 1"), following) if sees(scope, written)]
    query = "SELECT record FROM facts WHERE name = ? AND scope = ? LIMIT 1"
    found = [number for above in ancestors(scope) for (number,) in store.rows(query, key, above)]
    if under:
        after, before = (scope + "/", [scope + "0"]) if scope else ("", [])
        inside = " AND g.scope < ?" * len(before)
        first, following = _FIRST(f"g.name = ? AND g.scope > ?{inside}"), _FIRST(_FURTHER + inside)
        found += [number for number, _ in _skim(store, first, following, key, after, *before, *before)]
    return found


def _skim(store: Store, first: str, following: str, *parameters: object) -> list[tuple[int, str]]:
    """A loose index scan: the write that one subquery finds, and each that the other finds from the last, `f`."""
    return store.rows(
        f"WITH RECURSIVE found (n) AS (SELECT {first} UNION ALL"
        f" SELECT (SELECT {following} FROM facts f WHERE f.record = found.n) FROM found WHERE n IS NOT NULL)"
        " SELECT n, (SELECT scope FROM facts WHERE record = n) FROM found WHERE n IS NOT NULL",
        *parameters,
    )


def around_instant(
    store: Store, samples: Sequence[int], instant: int, now: int | None, said: int = _NEVER
) -> list[Claim]:
    """For the key and scope of each sample: each source's last write to begin by `instant`, and its next.

    Of the writes that begin at `instant` itself, those said after `said` count as next. Writes that were unsaid or
    retired at `now` are passed over, and rows that are not yet indexed are all included.
    """
    found = _nearest(store, samples, _SOURCES, now, f"?, ?, {_NEVER}", instant, said)
    if store.rows(_INCOMPLETE):
        own = "(f.name, f.scope) IN (SELECT name, scope FROM facts WHERE record IN ?)"
        found += _where(store, f"f.source IS NULL AND {own}", list(samples))
    return found


def around_writes(store: Store, numbers: Sequence[int], sources: Collection[str], now: int | None) -> list[Claim]:
    """For each of these writes, the one before and the one after it from each of `sources`, as known at `now`."""
    pivot = "w.valid_from, coalesce(w.at, (SELECT at FROM records WHERE n = w.record)), w.record"
    return _nearest(store, numbers, [source for source in _SOURCES if source in sources], now, pivot)


def _nearest(
    store: Store, numbers: Sequence[int], sources: Sequence[str], now: int | None, pivot: str, *values: int
) -> list[Claim]:
    listed = ", ".join(f"('{source}')" for source in sources)
    until = _NEVER if now is None else now
    sides, parameters = [], []
    for side, order in _ORDER.items():
        tests = [_KNOWN, _HORIZON] if side == ">" and now is not None else [_KNOWN]
        sides.append(
            "SELECT (SELECT g.record FROM facts g WHERE g.name = w.name AND g.scope = w.scope AND g.source = s.column1"
            f" AND (g.valid_from, g.at, g.record) {side} ({pivot}) AND {' AND '.join(tests)} ORDER BY {order} LIMIT 1)"
            f" FROM facts w CROSS JOIN (VALUES {listed}) s WHERE w.record IN ?"
        )
        parameters += [*values, *[until, until] * len(tests), list(numbers)]
    found = {number for (number,) in store.rows(" UNION ALL ".join(sides), *parameters) if number}
    return by_numbers(store, list(found if values else found.difference(numbers)))


def series(
    store: Store, like: Claim, now: int | None, instant: int = -_NEVER, *, count: int = _NEVER, back: bool = False
) -> list[int]:
    """Writes known at `now` with the key, scope and source of `like`: the first after `instant`, or last by it."""
    test, order = ("<=", _ORDER["<"]) if back else (">", _ORDER[">"])
    query = (
        "SELECT g.record FROM facts g WHERE g.name = ? AND g.scope = ? AND g.source = ?"
        f" AND g.valid_from {test} ? AND {_KNOWN} ORDER BY {order} LIMIT ?"
    )
    until = _NEVER if now is None else now
    return [n for (n,) in store.rows(query, like.key, like.scope, like.source, instant, until, until, count)]


def with_more_than(store: Store, samples: Sequence[int], count: int) -> list[int]:
    """Those samples whose key has over `count` writes in their scope, all indexed."""
    same = "SELECT 1 FROM facts g WHERE g.name = w.name AND g.scope = w.scope"
    query = (
        f"SELECT w.record FROM facts w WHERE w.record IN ? AND ({same} LIMIT 1 OFFSET ?) = 1"
        f" AND NOT EXISTS ({same} AND g.source IS NULL)"
    )
    return [number for (number,) in store.rows(query, list(samples), count)]


def last_number(store: Store) -> int:
    """The number of the last write to any fact, or 0."""
    return int(store.rows("SELECT coalesce(max(record), 0) FROM facts")[0][0])


def keys_of(store: Store, numbers: Sequence[int]) -> dict[int, tuple[str, str]]:
    """The key and scope of those records that are writes to a fact."""
    if not last_number(store):
        return {}
    rows = store.rows("SELECT record, name, scope FROM facts WHERE record IN ?", list(numbers))
    return {number: (key, scope) for number, key, scope in rows}
