"""Looks over a whole store, for the page: counts by scope and by time, and what is retired."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from erstwhile.store import records, scopes
from erstwhile.store.protocol import Store


class Tally(NamedTuple):
    """The records written in exactly one scope, and when the first and the last were said."""

    scope: str
    records: int
    first: int
    last: int


def by_scope(store: Store, scope: str) -> list[Tally]:
    """A tally for each scope that a read in `scope` sees."""
    rows = store.rows("SELECT scope, count(*), min(at), max(at) FROM records GROUP BY scope ORDER BY scope")
    return [Tally(*row) for row in rows if scopes.sees(scope, row[0])]


def in_use(store: Store, scope: str) -> list[str]:
    """The scopes at or under `scope` that hold a record or an entry of the agenda, sorted. The root is not one."""
    inside, values = scopes.at_or_under(scope)
    with store.reading():
        found = set(scopes.holding_any(store, "records", scope))
        for table in ("intentions", "priorities", "work_states", "work_items"):
            found.update(name for (name,) in store.rows(f"SELECT DISTINCT scope FROM {table} WHERE {inside}", *values))
    return sorted(found - {""})


def by_time(store: Store, among: Sequence[str] | None, edges: Sequence[int]) -> list[int]:
    """How many records were said from each edge until before the next, in the scopes `among` or else in any."""
    sql = "SELECT count(*) FROM records WHERE at >= ? AND at < ?"
    if among is None:
        return [store.rows(sql, *span)[0][0] for span in pairwise(edges)]
    return [store.rows(f"{sql} AND scope IN ?", *span, list(among))[0][0] for span in pairwise(edges)]


def sources(store: Store, ids: Sequence[str]) -> list[str]:
    """The distinct sources of some records."""
    return [source for (source,) in store.rows("SELECT DISTINCT source FROM records WHERE id IN ?", list(ids))]


def retired(store: Store, scope: str) -> scopes.Condition:
    """The condition for the retired records that a read in `scope` sees."""
    rows = store.rows("SELECT n, scope FROM records WHERE n IN ?", list(records.retired(store, None)))
    return "n IN ?", [[number for number, written in rows if scopes.sees(scope, written)]]


def openings(store: Store, scope: str, ids: Sequence[str]) -> dict[str, str]:
    """The first words of those records and agenda entries that a read in `scope` sees."""
    return {
        id: text
        for table in ("records", "priorities", "intentions", "work_items")
        for id, own, text in store.rows(f"SELECT id, scope, substr(text, 1, 240) FROM {table} WHERE id IN ?", list(ids))
        if scopes.sees(scope, own)
    }
