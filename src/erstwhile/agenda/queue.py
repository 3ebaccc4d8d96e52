"""Load schedules, and keep the queue that says which of them a read or a tick must look at."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from erstwhile.agenda import conditions
from erstwhile.agenda.schedule import NEVER, Schedule, first_ending
from erstwhile.index.engine import Engine
from erstwhile.store import facts, state
from erstwhile.store import intentions as stored
from erstwhile.store.intentions import Change, Queued, Row
from erstwhile.types import present

_FACTS_SEEN = "agenda_facts_seen"


def load(engine: Engine, ids: Iterable[str], now: int | None = None, *, replay: bool = True) -> list[Schedule]:
    """The schedules of those intentions that existed at `now`. Call it inside a transaction.

    An intention that was given no time of its own has no past before it was added. Asked about such a time, it is
    judged as it stands with only the clock turned back, so a caller may run it on any clock. `replay=False` judges
    every intention in that way.

    Simulated fires count for a future `now`, and for an intention that is itself dated in the future.
    """
    store, real = engine.store, present()
    clock = real if now is None else now
    rows = stored.by_ids(store, list(dict.fromkeys(ids)))
    rows = [row for row in rows if now is None or not row.dated or row.at <= now]
    if not rows:
        return []
    found = [row.id for row in rows]
    changes, slots = stored.changes_of(store, found), stored.last_slots(store, found)
    ahead = [row.id for row in rows if clock > real or (row.dated and row.at > real)]
    simulated = stored.simulated(store, ahead) if ahead else {}
    _add_unrecorded(engine, rows, changes)
    if replay and now is not None:  # a turn that is yet to be said has closed nothing
        for own in changes.values():
            own[:] = [one for one in own if one.kind not in (stored.COMPLETED, stored.CANCELLED) or one.value <= now]
    needed = [change.other for own in changes.values() for change in own if change.kind == stored.NEEDS]
    finished = _finished(engine, needed) if needed else {}
    return [
        Schedule(
            row=row,
            changes=changes[row.id],
            clock=clock,
            horizon=now if replay and now is not None and row.at <= now < real else NEVER,
            present=real,
            zone=_zone(engine, row),
            finished=finished,
            last_slot=slots.get(row.id),
            simulated=simulated.get(row.id),
        )
        for row in rows
    ]


def unsettled(engine: Engine) -> list[str]:
    """Intentions whose fact has been set since the queue last looked."""
    if not stored.any_watching(engine.store):
        return []
    return stored.watching(engine.store, _settled(engine))


def settle(engine: Engine) -> None:
    """Inside a write: bring the queue up to date with the facts."""
    latest = str(facts.last_number(engine.store))
    if latest != (state.setting(engine.store, _FACTS_SEEN) or "0"):
        refresh(engine, unsettled(engine))
        state.save_setting(engine.store, _FACTS_SEEN, latest)


def refresh(engine: Engine, ids: Sequence[str]) -> None:
    """Inside a write: record conditions that have held, and work out again when these intentions need a look."""
    schedules = load(engine, ids)
    if not schedules:
        return
    store, checked = engine.store, facts.last_number(engine.store)
    if closed := [schedule.row.id for schedule in schedules if schedule.ending]:
        stored.dequeue(store, closed)
    still_open = [schedule for schedule in schedules if not schedule.ending]
    # A state that is only expected may yet be corrected, so it is not written down until it comes.
    stored.append(store, [held for one in still_open for held in one.of(stored.HELD) if held.value <= one.clock])
    stored.enqueue(store, [_queued(schedule, checked) for schedule in still_open])


def rebuild(engine: Engine) -> None:
    """Make the queue again from the intentions and their changes, as is needed after merging in another store's."""
    with engine.store.writing():
        refresh(engine, stored.all_ids(engine.store))


def _settled(engine: Engine) -> int:
    return int(state.setting(engine.store, _FACTS_SEEN) or 0)


def _queued(schedule: Schedule, checked: int) -> Queued:
    real = replace(schedule, simulated=None) if schedule.simulated else schedule
    return Queued(
        real.row.id, real.row.scope, real.wake(real.slot()), real.wake(real.next_slot()), checked, real.lapses
    )


def _add_unrecorded(engine: Engine, rows: Sequence[Row], changes: dict[str, list[Change]]) -> None:
    """Add the moments at which conditions held, or will, that no write has recorded yet."""
    waiting = [
        row for row in rows if row.fact_key is not None and all(one.kind != stored.HELD for one in changes[row.id])
    ]
    if waiting:
        checked = {id: one.checked for id, one in stored.queued(engine.store, [row.id for row in waiting]).items()}
        for held in conditions.first_held(engine, waiting, checked, _settled(engine)):
            changes[held.intention].append(held)


def _finished(engine: Engine, ids: Sequence[str]) -> dict[str, int]:
    found = {}
    for id, changes in stored.changes_of(engine.store, ids).items():
        kinds = (stored.COMPLETED, stored.DONE, stored.CANCELLED, stored.REOPENED)
        first = first_ending([one for one in changes if one.kind in kinds])
        if first and first.kind != stored.CANCELLED:
            found[id] = first.at
    return found


def _zone(engine: Engine, row: Row) -> tzinfo:
    try:
        return ZoneInfo(row.zone) if row.zone else engine.settings.zone
    except (ZoneInfoNotFoundError, ValueError):  # added on a machine with other zone data
        return engine.settings.zone
