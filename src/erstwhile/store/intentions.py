"""Intentions, what happened to them, their fires, and the queue that finds the few that matter now."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from erstwhile.store.protocol import Store
from erstwhile.store.scopes import Condition, at_or_under, visible_from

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
"""Where a turn closed it in either way, `value` is when that was said."""
REOPENED = "reopened"
"""The closings before it no longer count."""

_QUEUED = "intention, scope, wake, next_fire, checked, lapses"
UNLAPSED = "(lapses IS NULL OR lapses > ?)"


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
    requested: int = 0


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
    lapses: int | None = None


class Simulated(NamedTuple):
    """The last slot that a tick with a future `now` handed out, and the last of those that was then completed."""

    fired: int
    done: int | None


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


def listening(store: Store, scope: str, bound: str, event: str) -> list[str]:
    """Open intentions that a call added, none above `bound`, that still wait for `event`."""
    condition, parameters = changeable(scope, bound)
    sql = (
        "SELECT id FROM intentions WHERE event = ? AND record IS NULL"
        " AND EXISTS (SELECT 1 FROM intention_queue WHERE intention = id)"
        " AND NOT EXISTS (SELECT 1 FROM intention_changes WHERE intention = id AND kind = ?)"
    )
    return [id for (id,) in store.rows(f"{sql} AND {condition}", event, SIGNALLED, *parameters)]


def watching(store: Store, after: int) -> list[str]:
    """Open intentions whose condition has not held yet, and whose fact was set by a record beyond number `after`."""
    sql = (
        "SELECT id FROM intentions WHERE fact_key IN (SELECT name FROM facts WHERE record > ?)"
        " AND EXISTS (SELECT 1 FROM intention_queue WHERE intention = id)"
        " AND NOT EXISTS (SELECT 1 FROM intention_changes WHERE intention = id AND kind = ?)"
    )
    return _ids(store, sql, "", after, HELD)


def facts_after(store: Store, after: int) -> list[int]:
    """The writes beyond number `after` to facts that some intention has a condition on."""
    sql = "SELECT record FROM facts WHERE record > ? AND EXISTS (SELECT 1 FROM intentions WHERE fact_key = name)"
    return [number for (number,) in store.rows(sql, after)]


def any_watching(store: Store) -> bool:
    """Whether any intention, open or not, has a condition."""
    return bool(store.rows("SELECT 1 FROM intentions WHERE fact_key IS NOT NULL LIMIT 1"))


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
        f"INSERT INTO intention_queue ({_QUEUED}) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (intention) DO UPDATE"
        " SET wake = excluded.wake, next_fire = excluded.next_fire, checked = excluded.checked,"
        " lapses = excluded.lapses",
        rows,
    )


def dequeue(store: Store, ids: Sequence[str]) -> None:
    """Take closed intentions off the queue, with any fires of theirs that wait to be delivered."""
    for table in ("intention_queue", "intention_leases"):
        store.run(f"DELETE FROM {table} WHERE intention IN ?", list(ids))


def queued(store: Store, ids: Sequence[str]) -> dict[str, Queued]:
    """The queue's rows for those of the intentions that are open."""
    rows = store.rows(f"SELECT {_QUEUED} FROM intention_queue WHERE intention IN ?", list(ids))
    return {row[0]: Queued(*row) for row in rows}


def simulated(store: Store, ids: Sequence[str]) -> dict[str, Simulated]:
    """How far ticks with a future `now` have taken those of the intentions that they have fired."""
    sql = "SELECT intention, simulated_fire, simulated_done FROM intention_queue WHERE intention IN ?"
    return {id: Simulated(fired, done) for id, fired, done in store.rows(sql, list(ids)) if fired is not None}


def simulate_fires(store: Store, slots: Mapping[str, int]) -> None:
    """Note the last slot of each intention that a tick with a future `now` has handed out."""
    sql = "UPDATE intention_queue SET simulated_fire = ? WHERE intention = ?"
    store.run_many(sql, [(slot, id) for id, slot in slots.items()])


def simulate_done(store: Store, id: str) -> None:
    """Note that an intention's simulated fires so far were dealt with."""
    store.run("UPDATE intention_queue SET simulated_done = simulated_fire WHERE intention = ?", id)


def clear_simulated(store: Store, id: str) -> None:
    """Drop an intention's simulated fires, since it was given a new time."""
    store.run("UPDATE intention_queue SET simulated_fire = NULL, simulated_done = NULL WHERE intention = ?", id)


def open_ids(store: Store, scope: str, clock: int) -> list[str]:
    """Every intention that may be open at `clock`."""
    return _ids(store, f"SELECT intention FROM intention_queue WHERE {UNLAPSED}", scope, clock)


def awake(store: Store, scope: str, clock: int) -> list[str]:
    """Open intentions that may be due at `clock`."""
    return _ids(store, f"SELECT intention FROM intention_queue WHERE wake <= ? AND {UNLAPSED}", scope, clock, clock)


def ripe(store: Store, scope: str, bound: str, clock: int, *, ahead: bool, limit: int | None = None) -> list[str]:
    """Open intentions, none above `bound`, that may have a new fire by `clock`, earliest first.

    For a tick that is `ahead` of the present, a simulated fire is not new.
    """
    condition, parameters = changeable(scope, bound)
    if ahead:
        condition += " AND (simulated_fire IS NULL OR (SELECT rule FROM intentions WHERE id = intention) IS NOT NULL)"
    sql = f"SELECT intention FROM intention_queue WHERE next_fire <= ? AND {UNLAPSED} AND {condition}"
    return [id for (id,) in store.rows(f"{sql} ORDER BY next_fire LIMIT ?", clock, clock, *parameters, limit or 2**31)]


def lease(store: Store, intention: str, slot: int, expires: int) -> int:
    """Take, or take over, the delivery of a fire until `expires`, and count the attempts, this one included."""
    sql = (
        "INSERT INTO intention_leases VALUES (?, ?, ?, 1) ON CONFLICT (intention, slot) DO UPDATE"
        " SET expires = excluded.expires, attempts = intention_leases.attempts + 1 RETURNING attempts"
    )
    return int(store.rows(sql, intention, slot, expires)[0][0])


def lapsed_lease(store: Store, scope: str, bound: str, clock: int) -> tuple[str, int] | None:
    """The `(intention, slot)` of a fire, not above `bound`, whose taker never delivered it."""
    condition, parameters = changeable(scope, bound)
    sql = "SELECT intention, slot FROM intention_leases JOIN intentions ON id = intention WHERE expires <= ?"
    found = store.rows(f"{sql} AND {condition} ORDER BY expires LIMIT 1", clock, *parameters)
    return found[0] if found else None


def release(store: Store, intention: str, slot: int) -> None:
    """End the lease on a fire."""
    store.run("DELETE FROM intention_leases WHERE intention = ? AND slot = ?", intention, slot)


def changeable(scope: str, bound: str, column: str = "scope") -> Condition:
    """The condition for what is seen from `scope` and does not lie above `bound`."""
    (seen, first), (own, second) = visible_from(scope, column), at_or_under(bound, column)
    return f"{seen} AND {own}", [*first, *second]


def _ids(store: Store, sql: str, scope: str, *parameters: object) -> list[str]:
    condition, more = visible_from(scope)
    return [id for (id,) in store.rows(f"{sql} AND {condition}", *parameters, *more)]
