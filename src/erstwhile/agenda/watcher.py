"""Deliver fires as they come. A fire is leased in the transaction that records it, so a crash cannot drop it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from erstwhile.agenda import firing, queue
from erstwhile.agenda.firing import Fire
from erstwhile.agenda.schedule import Status
from erstwhile.agenda.views import Intention, described
from erstwhile.index.engine import Engine
from erstwhile.store import intentions as stored
from erstwhile.types import present

POLL = 0.2
MOST_ATTEMPTS = 5


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """One attempt to deliver a fire."""

    intention: Intention
    fire: str
    """The same for every attempt at one fire, so a receiver can tell a repeat."""
    attempt: int


class Watcher:
    """Calls `handler` for each fire. Any number may watch one store.

    The handler returns whether it delivered. If it did not, or its process died, some watcher tries again once
    `lease` seconds have passed, so `lease` must be longer than the handler can take.
    """

    def __init__(
        self, engine: Engine, handler: Callable[[Delivery], bool], *, scope: str | None = None, lease: float = 10.0
    ) -> None:
        self._engine, self._handler = engine, handler
        self._scope, self._lease = engine.scope(scope), int(lease * 1_000_000)

    def run(self, stop: threading.Event | None = None) -> None:
        """Watch until `stop` is set."""
        stop = stop or threading.Event()
        while not stop.is_set():
            if not self.step():
                stop.wait(POLL)

    def step(self) -> bool:
        """Deliver one fire, and say whether there was one."""
        engine, store = self._engine, self._engine.store
        if not firing.pending(engine, self._scope, None) and not self._lapsed_lease():
            return False
        with store.writing():
            fire = self._abandoned() or next(iter(firing.fire(engine, self._scope, None, limit=1)), None)
            if fire is None:
                return False
            id = fire.intention.id
            attempt = stored.lease(store, id, fire.slot, present() + self._lease)
        name = f"{id}-{fire.slot - stored.ALWAYS:x}"
        if self._handler(Delivery(intention=fire.intention, fire=name, attempt=attempt)) or attempt >= MOST_ATTEMPTS:
            stored.release(store, id, fire.slot)
        return True

    def _lapsed_lease(self) -> tuple[str, int] | None:
        return stored.lapsed_lease(self._engine.store, self._scope, self._engine.bound, present())

    def _abandoned(self) -> Fire | None:
        """A fire that was taken and not delivered, and whose intention is still due."""
        engine = self._engine
        while lapsed := self._lapsed_lease():
            schedules = queue.load(engine, [lapsed[0]])
            (view,) = described(engine, schedules, None)
            if view.status == Status.DUE:
                return firing.as_fire(schedules[0], view, lapsed[1])
            stored.release(engine.store, *lapsed)
        return None
