"""Hand out fires. Finding and recording them share one write transaction, which is what makes it exactly once."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from erstwhile.agenda import queue
from erstwhile.agenda.schedule import Schedule, Status
from erstwhile.agenda.views import Intention, described
from erstwhile.index.engine import Engine
from erstwhile.store import intentions as stored
from erstwhile.types import optional_instant, present

MOST_OCCURRENCES = 1_000
"""How many missed occurrences of one intention a tick hands out. The next tick goes on from there."""


class Fire(NamedTuple):
    """An intention coming due. Its id and `slot` name the fire for ever."""

    intention: Intention
    slot: int


def pending(engine: Engine, scope: str, now: int | None) -> bool:
    """Whether `fire` may have something to do. It takes no lock."""
    with engine.store.reading():
        return bool(_ripe(engine, scope, now, 1) or queue.unsettled(engine))


def fire(engine: Engine, scope: str, now: int | None, limit: int | None = None) -> list[Fire]:
    """Record the fires that have come and were never handed out, and return them in order.

    With a future `now` they are simulated: each comes once to such calls, and again when its time really comes.
    """
    store = engine.store
    with store.writing():
        queue.settle(engine)
        ripe = _ripe(engine, scope, now, limit)
        most = min(limit or MOST_OCCURRENCES, MOST_OCCURRENCES)
        # What was closed must not fire, whatever `now` is, so a tick never replays.
        schedules = queue.load(engine, ripe, now, replay=False)
        new = [(one, slot) for one in schedules for slot in islice(one.new_slots(), most)]
        new = sorted(new, key=lambda pair: (pair[0].instant(pair[1]) or 0, pair[0].row.at))[:limit]
        if any(one.clock > one.present for one in schedules):
            stored.simulate_fires(store, {one.row.id: slot for one, slot in new})
        else:
            stored.add_fires(store, [(one.row.id, slot, one.instant(slot) or one.clock) for one, slot in new])
        fired = list({one.row.id: one for one, _ in new}.values())
        views = {view.id: view for view in described(engine, fired, now)}
        queue.refresh(engine, ripe)  # also those that were expecting a fact that has since been forgotten
        return [as_fire(one, views[one.row.id], slot) for one, slot in new]


def _ripe(engine: Engine, scope: str, now: int | None, limit: int | None) -> list[str]:
    real = present()
    clock = real if now is None else now
    return stored.ripe(engine.store, scope, engine.bound, clock, ahead=clock > real, limit=limit)


def as_fire(schedule: Schedule, view: Intention, slot: int) -> Fire:
    """The fire of an intention at one slot."""
    return Fire(replace(view, status=Status.DUE, due_at=optional_instant(schedule.instant(slot))), slot)
