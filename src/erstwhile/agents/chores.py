"""What the resident process does between hooks."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from erstwhile.agenda import bridge
from erstwhile.agents import channel, following, responder
from erstwhile.agents.events import Report
from erstwhile.agents.logbook import surviving
from erstwhile.errors import ModelError, StoreError
from erstwhile.index.engine import Engine
from erstwhile.knowledge import unread
from erstwhile.recall import pipeline
from erstwhile.recall.query import make_query
from erstwhile.store import hooks, state
from erstwhile.types import DAY, present
from erstwhile.upkeep import captured, followed
from erstwhile.versions import pairs

if TYPE_CHECKING:
    from erstwhile.agents.resident import Resident

_POLL = 0.5
_TRANSCRIPT_REST = 3.0
_ENCODED_AT_ONCE = 8
_PAIRS_AT_ONCE = 32
_SESSIONS_KEPT = 90 * DAY
_AFTER_FAILURE = 30.0


@dataclass
class _Chore:
    """`do` says whether more is left. Afterwards the chore rests `rest` times as long as it took, and for `pause`."""

    name: str
    do: Callable[[], object]
    quiet: float = 0.0
    """How long hooks must have been silent."""
    rest: float = 0.0
    pause: float = 0.0
    not_before: float = 0.0


class Chores:
    """Owns the resident process's `Memory`, which answers from keywords until `warm` is set."""

    def __init__(self, resident: "Resident") -> None:
        self.warm = threading.Event()
        self._resident = resident
        self._memory = responder.open_cold(resident.location)
        self._engine = self._memory.engine
        self._consolidated: int | None = None

    def respond(self, report: Report) -> bytes:
        """A hook's output."""
        return responder.respond(self._memory, report)

    def run(self) -> None:
        """Work until the process is stopping. Chores come in small steps, since they share it with the next prompt."""
        resident, engine = self._resident, self._engine
        threading.Thread(target=self._warm_up, daemon=True).start()
        follower = following.Follower(engine, resident.location, wait=False)
        chores = [
            _Chore("storing events", self._drain),
            _Chore("indexing documents", lambda: followed.import_changed(engine, rested=0, transcripts=False), rest=5),
            _Chore("encoding", self._encode),
            _Chore("closing promises", lambda: self.warm.is_set() and bridge.close_promises(engine, wait=0.1), rest=1),
            _Chore("importing transcripts", lambda: followed.import_changed(engine, rested=_TRANSCRIPT_REST), 1, 20),
            _Chore(
                "following histories", follower.look, quiet=_TRANSCRIPT_REST, rest=following.REST, pause=following.PAUSE
            ),
            _Chore("finding rules", self._find_rules, quiet=0.2, rest=1),
            _Chore("consolidating", self._consolidate, quiet=min(60, channel.idle_seconds() / 3)),
        ]
        while not resident.stopping.is_set() and not resident.store_gone():
            resident.wake.clear()
            more = [self._attempt(chore) for chore in chores]
            resident.wake.wait(0 if any(more) else _POLL)
        if not resident.store_gone():
            with surviving("finishing"):
                captured.settle(engine)
            self._memory.close()

    def _attempt(self, chore: _Chore) -> bool:
        started = time.monotonic()
        if started < chore.not_before or self._resident.quiet_for <= chore.quiet:
            return False
        chore.not_before = started + _AFTER_FAILURE
        with surviving(chore.name):
            more = bool(chore.do())
            chore.not_before = time.monotonic() + (time.monotonic() - started) * chore.rest + chore.pause
            return more
        return False

    def _warm_up(self) -> None:
        """Load, or first fetch, the models beside the engine that is answering, and then hand them over."""
        spare = Engine(self._engine.store, self._engine.settings, self._engine.off)
        with surviving("loading the models"):
            spare.encoder()
            pipeline.recall(spare, make_query(spare, "What did we decide yesterday?"))
            with suppress(ModelError):  # each answer says so
                pairs.reader_for(spare)
                pairs.reader_for(spare, personal=True)
        self._engine.models = spare.models
        self.warm.set()

    def _drain(self) -> None:
        with suppress(StoreError):  # the store is busy: the events stay where they are
            captured.drain(self._engine, wait=0.1)

    def _encode(self) -> bool:
        with suppress(ModelError):
            return self.warm.is_set() and self._memory.catch_up(most=_ENCODED_AT_ONCE) > 0
        return False

    def _find_rules(self) -> bool:
        with suppress(StoreError):
            return self.warm.is_set() and unread.catch_up(self._engine, 1, wait=0.1)
        return False

    def _consolidate(self) -> bool:
        written = state.counters(self._engine.store)["records"]
        if written == self._consolidated or not self.warm.is_set():
            return False
        report = self._memory.consolidate(budget=_PAIRS_AT_ONCE)
        if report.left and report.probed:
            return True
        self._consolidated = written
        hooks.prune(self._engine.store, present() - _SESSIONS_KEPT)
        return False
