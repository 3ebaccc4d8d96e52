"""Priorities and the evidence that closed them."""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store.protocol import Store
from erstwhile.store.scopes import visible_from

_SELECT = (
    "SELECT p.id, p.scope, p.text, p.source, p.session, r.id, p.at, c.at, c.evidence FROM priorities p"
    " LEFT JOIN records r ON r.n = p.record LEFT JOIN priority_closures c ON c.priority = p.id"
    # Two merged stores may each have closed it. The first counts.
    " AND c.at = (SELECT min(at) FROM priority_closures WHERE priority = p.id)"
)


class Row(NamedTuple):
    """A priority with its closure, if it has one. `record` is the id of the message that declared it."""

    id: str
    scope: str
    text: str
    source: str
    session: str | None
    record: str | None
    at: int
    closed_at: int | None = None
    evidence: str | None = None


def insert(store: Store, row: Row, record: int | None = None) -> None:
    """Add a priority, derived from the record numbered `record` if that is given."""
    sql = "INSERT INTO priorities VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
    store.run(sql, row.id, row.scope, row.text, row.source, row.session, record, row.at)


def close(store: Store, id: str, at: int, source: str, evidence: str) -> None:
    """Append a closure."""
    store.run("INSERT INTO priority_closures VALUES (?, ?, ?, ?)", id, at, source, evidence)


def by_id(store: Store, id: str) -> Row | None:
    """The priority with this id."""
    return next(iter(_where(store, "", "p.id = ?", id)), None)


def by_ids(store: Store, ids: Sequence[str]) -> list[Row]:
    """Those of the priorities that exist."""
    return _where(store, "", "p.id IN ?", list(ids))


def open_twin(store: Store, scope: str, text: str, source: str) -> Row | None:
    """An open priority with the same words and source, written in the same scope."""
    condition = "p.scope = ? AND p.text = ? AND p.source = ? AND c.at IS NULL"
    return next(iter(_where(store, "", condition, scope, text, source)), None)


def open_at(store: Store, scope: str, now: int | None) -> list[Row]:
    """The priorities that stood open at `now`, newest first."""
    if now is None:
        return _where(store, scope, "c.at IS NULL")
    found = _where(store, scope, "p.at <= ? AND (c.at IS NULL OR c.at > ?)", now, now)
    return [row._replace(closed_at=None, evidence=None) for row in found]


def closed_between(store: Store, scope: str, start: int, end: int) -> list[Row]:
    """The priorities that were closed after `start` and by `end`."""
    return _where(store, scope, "c.at > ? AND c.at <= ?", start, end)


def _where(store: Store, scope: str, condition: str, *parameters: object) -> list[Row]:
    seen, more = visible_from(scope, "p.scope")
    sql = f"{_SELECT} WHERE {condition} AND {seen} ORDER BY p.at DESC, p.id"
    return [Row(*row) for row in store.rows(sql, *parameters, *more)]
