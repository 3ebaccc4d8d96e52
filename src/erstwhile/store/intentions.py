"""Intentions, what happened to them, their fires, and the queue that finds the few that matter now."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.store.protocol import Store
from erstwhile.store.scopes import visible_from

ALWAYS = -(2**62)
"""Earlier than any instant: the slot of an intention with no time of its own."""

NEEDS = "needs"
"""It waits for the intention whose id is `other`."""
SIGNALLED = "signalled"
HELD = "held"
"""Its condition came true. `value` is the fact's own time where that was back-dated."""
TRIGGERED = "triggered"
"""It was made due by hand."""
SNOOZED = "snoozed"
"""Put off until `value`."""
DONE = "done"
"""The occurrences of a recurring intention up to `value` were dealt with."""
COMPLETED = "completed"
CANCELLED = "cancelled"


class Row(NamedTuple):
    """An intention as stored."""

    id: str
    scope: str
    text: str
    source: str
    session: str | None
    record: int | None
    at: int
    dated: int
    due: int | None = None
    rule: str | None = None
    zone: str | None = None
    event: str | None = None
    fact_key: str | None = None
    fact_op: str | None = None
    fact_value: str | None = None


class Change(NamedTuple):
    """Something that happened to an intention."""

    intention: str
    kind: str
    at: int
    value: int = ALWAYS
    other: str = ""


class Queued(NamedTuple):
    """An open intention's row in the queue."""

    intention: str
    scope: str
    wake: int | None
    next_fire: int | None
    checked: int


def insert(store: Store, row: Row) -> bool:
    """Add an intention, and say whether it is new."""
    marks = ", ".join("?" * len(row))
    return bool(store.run(f"INSERT INTO intentions VALUES ({marks}) ON CONFLICT DO NOTHING", *row))


def by_ids(store: Store, ids: Sequence[str]) -> list[Row]:
    """Those of the intentions that exist."""
    return [Row(*row) for row in store.rows("SELECT * FROM intentions WHERE id IN ?", list(ids))]


def all_ids(store: Store, scope: str = "") -> list[str]:
    """Every intention seen from `scope`, open or not."""
    return _ids(store, "SELECT id FROM intentions WHERE 1 = 1", scope)


def append(store: Store, changes: Sequence[Change]) -> None:
    """Add changes."""
    store.run_many("INSERT INTO intention_changes VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", changes)


def changes_of(store: Store, ids: Sequence[str]) -> defaultdict[str, list[Change]]:
    """Each intention's changes, oldest first."""
    found = defaultdict(list)
    for row in store.rows("SELECT * FROM intention_changes WHERE intention IN ? ORDER BY at, value", list(ids)):
        found[row[0]].append(Change(*row))
    return found


def dependants(store: Store, ids: Sequence[str]) -> list[str]:
    """The intentions that wait for any of these."""
    sql = "SELECT DISTINCT intention FROM intention_changes WHERE other IN ? AND other <> ''"
    return [id for (id,) in store.rows(sql, list(ids))]


def prerequisites(store: Store, ids: Sequence[str]) -> list[str]:
    """The intentions that any of these waits for."""
    sql = "SELECT DISTINCT other FROM intention_changes WHERE intention IN ? AND kind = ?"
    return [id for (id,) in store.rows(sql, list(ids), NEEDS)]


def changed_since(store: Store, scope: str, instant: int, *, born_by: int | None = None) -> list[str]:
    """Intentions with a change after `instant`; with `born_by`, only those that existed then."""
    sql = "SELECT DISTINCT id FROM intention_changes c JOIN intentions i ON i.id = c.intention WHERE c.at > ?"
    return _ids(store, f"{sql} AND i.at <= ?", scope, instant, -ALWAYS if born_by is None else born_by)


def listening(store: Store, scope: str, event: str) -> list[str]:
    """Open intentions that still wait for `event`."""
    sql = (
        "SELECT id FROM intentions WHERE event = ? AND EXISTS (SELECT 1 FROM intention_queue WHERE intention = id)"
        " AND NOT EXISTS (SELECT 1 FROM intention_changes WHERE intention = id AND kind = ?)"
    )
    return _ids(store, sql, scope, event, SIGNALLED)


def watching(store: Store, after: int) -> list[str]:
    """Open intentions whose condition has not held yet, and whose fact was set by a record beyond number `after`."""
    sql = (
        "SELECT id FROM intentions WHERE fact_key IN (SELECT name FROM facts WHERE record > ?)"
        " AND EXISTS (SELECT 1 FROM intention_queue WHERE intention = id)"
        " AND NOT EXISTS (SELECT 1 FROM intention_changes WHERE intention = id AND kind = ?)"
    )
    return _ids(store, sql, "", after, HELD)


def any_watching(store: Store) -> bool:
    """Whether any intention, open or not, has a condition."""
    return bool(store.rows("SELECT 1 FROM intentions WHERE fact_key IS NOT NULL LIMIT 1"))


def promised(store: Store, scope: str, session: str | None, text: str, due: int) -> bool:
    """Whether the same words, for the same time, are already open in this session."""
    sql = (
        "SELECT i.session FROM intention_queue q JOIN intentions i ON i.id = q.intention"
        " WHERE q.wake = ? AND q.scope = ? AND i.text = ?"
    )
    return (session,) in store.rows(sql, due, scope, text)


def add_fires(store: Store, fires: Sequence[tuple[str, int, int]]) -> None:
    """Record `(intention, slot, at)`. A slot that was already fired fails the whole write."""
    store.run_many("INSERT INTO intention_fires VALUES (?, ?, ?)", fires)


def last_slots(store: Store, ids: Sequence[str]) -> dict[str, int]:
    """The latest slot that each intention has fired for, if it has."""
    sql = "SELECT id, (SELECT max(slot) FROM intention_fires WHERE intention = id) FROM intentions WHERE id IN ?"
    return {id: slot for id, slot in store.rows(sql, list(ids)) if slot is not None}


def fires(store: Store, ids: Sequence[str]) -> list[tuple[str, int]]:
    """Every `(intention, at)` that was fired, in order."""
    return store.rows("SELECT intention, at FROM intention_fires WHERE intention IN ? ORDER BY at, slot", list(ids))


def enqueue(store: Store, rows: Sequence[Queued]) -> None:
    """Add or replace rows of the queue."""
    store.run_many(
        "INSERT INTO intention_queue VALUES (?, ?, ?, ?, ?) ON CONFLICT (intention) DO UPDATE"
        " SET wake = excluded.wake, next_fire = excluded.next_fire, checked = excluded.checked",
        rows,
    )


def dequeue(store: Store, ids: Sequence[str]) -> None:
    """Take closed intentions off the queue, with any fires of theirs that wait to be delivered."""
    for table in ("intention_queue", "intention_leases"):
        store.run(f"DELETE FROM {table} WHERE intention IN ?", list(ids))


def queued(store: Store, ids: Sequence[str]) -> dict[str, Queued]:
    """The queue's rows for those of the intentions that are open."""
    return {row[0]: Queued(*row) for row in store.rows("SELECT * FROM intention_queue WHERE intention IN ?", list(ids))}


def open_ids(store: Store, scope: str) -> list[str]:
    """Every open intention."""
    return _ids(store, "SELECT intention FROM intention_queue WHERE 1 = 1", scope)


def awake(store: Store, scope: str, clock: int) -> list[str]:
    """Open intentions that may be due at `clock`."""
    return _ids(store, "SELECT intention FROM intention_queue WHERE wake <= ?", scope, clock)


def ripe(store: Store, scope: str, clock: int, limit: int | None = None) -> list[str]:
    """Open intentions that may have a new fire by `clock`, earliest first."""
    condition, parameters = visible_from(scope)
    sql = f"SELECT intention FROM intention_queue WHERE next_fire <= ? AND {condition} ORDER BY next_fire LIMIT ?"
    return [id for (id,) in store.rows(sql, clock, *parameters, limit or 2**31)]


def lease(store: Store, intention: str, slot: int, expires: int) -> int:
    """Take, or take over, the delivery of a fire until `expires`, and count the attempts, this one included."""
    sql = (
        "INSERT INTO intention_leases VALUES (?, ?, ?, 1) ON CONFLICT (intention, slot) DO UPDATE"
        " SET expires = excluded.expires, attempts = intention_leases.attempts + 1 RETURNING attempts"
    )
    return int(store.rows(sql, intention, slot, expires)[0][0])


def lapsed_lease(store: Store, scope: str, clock: int) -> tuple[str, int] | None:
    """The `(intention, slot)` of a fire whose taker never delivered it."""
    condition, parameters = visible_from(scope)
    sql = "SELECT intention, slot FROM intention_leases JOIN intentions ON id = intention WHERE expires <= ?"
    found = store.rows(f"{sql} AND {condition} ORDER BY expires LIMIT 1", clock, *parameters)
    return found[0] if found else None


def release(store: Store, intention: str, slot: int) -> None:
    """End the lease on a fire."""
    store.run("DELETE FROM intention_leases WHERE intention = ? AND slot = ?", intention, slot)


def _ids(store: Store, sql: str, scope: str, *parameters: object) -> list[str]:
    condition, more = visible_from(scope)
    return [id for (id,) in store.rows(f"{sql} AND {condition}", *parameters, *more)]
