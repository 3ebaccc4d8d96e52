"""Versions of working state, work items, and which session inherited what."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store.protocol import Store
from erstwhile.store.scopes import visible_from

FOREVER = 2**62


class StateRow(NamedTuple):
    """One version of a session's working state."""

    id: str
    scope: str
    session: str
    source: str
    at: int
    fields: str


class ItemRow(NamedTuple):
    """A work item with its last change up to some instant."""

    id: str
    scope: str
    text: str
    created: int
    status: str
    session: str | None
    at: int


class Inheritance(NamedTuple):
    """A handover gave an item to a session."""

    item: str
    session: str
    scope: str
    kind: str
    at: int


def add_state(store: Store, row: StateRow) -> None:
    """Append a version."""
    store.run("INSERT INTO work_states VALUES (?, ?, ?, ?, ?, ?)", *row)


def versions(store: Store, scope: str, session: str, until: int = FOREVER, limit: int = 2**31) -> list[StateRow]:
    """The versions that a session saved in exactly `scope`, newest first."""
    sql = "SELECT * FROM work_states WHERE scope = ? AND session = ? AND at <= ? ORDER BY at DESC, id LIMIT ?"
    return [StateRow(*row) for row in store.rows(sql, scope, session, until, limit)]


def count_versions(store: Store, row: StateRow) -> int:
    """Which version of its session's state `row` is, from 1."""
    sql = "SELECT count(*) FROM work_states WHERE scope = ? AND session = ? AND at <= ?"
    return int(store.rows(sql, row.scope, row.session, row.at)[0][0])


def savers(store: Store, scope: str, until: int, limit: int, session: str | None = None) -> list[tuple[str, str]]:
    """The `(scope, session)` pairs that saved state, the last to do so first."""
    condition, parameters = visible_from(scope)
    if session is not None:
        condition, parameters = f"{condition} AND session = ?", [*parameters, session]
    sql = f"SELECT scope, session FROM work_states WHERE {condition} AND at <= ? GROUP BY scope, session"
    return store.rows(f"{sql} ORDER BY max(at) DESC LIMIT ?", *parameters, until, limit)


def state_times(store: Store) -> defaultdict[str, list[int]]:
    """When each session saved."""
    found = defaultdict(list)
    for session, at in store.rows("SELECT session, at FROM work_states"):
        found[session].append(at)
    return found


def set_status(store: Store, item: ItemRow) -> None:
    """Append an item's status, adding the item if it is new."""
    sql = "INSERT INTO work_items VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
    store.run(sql, item.id, item.scope, item.text, item.session, item.created)
    store.run("INSERT INTO work_changes VALUES (?, ?, ?, ?)", item.id, item.at, item.status, item.session)


def items(
    store: Store,
    scope: str,
    until: int = FOREVER,
    *,
    ids: Sequence[str] | None = None,
    statuses: Sequence[str] | None = None,
    since: int | None = None,
) -> list[ItemRow]:
    """Items as they stood at `until`, oldest first. `since` keeps those last changed after it."""
    condition, parameters = visible_from(scope)
    for test, value in (("id IN ?", ids), ("status IN ?", statuses), ("c.at > ?", since)):
        if value is not None:
            condition += f" AND {test}"
            parameters.append(value if isinstance(value, int) else list(value))
    sql = (
        "SELECT id, scope, text, i.at, status, c.session, c.at FROM work_items i JOIN work_changes c ON c.item = id"
        f" WHERE c.at = (SELECT max(at) FROM work_changes WHERE item = id AND at <= ?) AND {condition}"
        " ORDER BY i.at, id"
    )
    return [ItemRow(*row) for row in store.rows(sql, until, *parameters)]


def item_changes(store: Store, scope: str) -> defaultdict[str, list[tuple[int, str]]]:
    """Each item's `(at, status)` changes, oldest first."""
    condition, parameters = visible_from(scope)
    sql = f"SELECT id, c.at, status FROM work_changes c JOIN work_items ON id = item WHERE {condition} ORDER BY c.at"
    found = defaultdict(list)
    for id, at, status in store.rows(sql, *parameters):
        found[id].append((at, status))
    return found


def cited(store: Store, numbers: Sequence[int]) -> set[int]:
    """Those records from which an intention or a priority was derived."""
    sql = "SELECT record FROM intentions WHERE record IN ? UNION SELECT record FROM priorities WHERE record IN ?"
    return {number for (number,) in store.rows(sql, list(numbers), list(numbers))}


def inherit(store: Store, rows: Sequence[Inheritance]) -> None:
    """Record inheritances. A session inherits an item once."""
    store.run_many("INSERT INTO inheritances VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", rows)


def heirs(store: Store, ids: Sequence[str], until: int) -> defaultdict[str, list[str]]:
    """The sessions that inherited each item, in order."""
    found = defaultdict(list)
    sql = "SELECT item, session FROM inheritances WHERE item IN ? AND at <= ? ORDER BY at"
    for item, session in store.rows(sql, list(ids), until):
        found[item].append(session)
    return found


def inheritances(store: Store, scope: str) -> list[Inheritance]:
    """Every inheritance of an item seen from `scope`."""
    condition, parameters = visible_from(scope)
    return [Inheritance(*row) for row in store.rows(f"SELECT * FROM inheritances WHERE {condition}", *parameters)]
