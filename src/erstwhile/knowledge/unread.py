"""Put new records before the readers, for rules and for the profile, in as much time as the caller has."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Any, Generic, TypeVar

from erstwhile.errors import ModelError, StoreError
from erstwhile.index.engine import Engine
from erstwhile.index.ids import CHAT
from erstwhile.knowledge import profile_reading, rule_reading
from erstwhile.models import Reader, reading
from erstwhile.store import ledger, profile, state, unread
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.versions.pairs import reader_for

AT_ONCE, _FEW, MANY = 16, 64, 2_000
"""In records."""
_TURN_SECONDS, PATIENCE = 0.5, 0.05
"""How long a turn spends on reading, and how long a read waits for a writer."""
_LAST_READ, _REST_SECONDS = "last read", 60
_Found = TypeVar("_Found")


@dataclass(frozen=True)
class Stage(Generic[_Found]):
    """One thing that records are read for. `feature` switches it off, and `condition` chooses the records."""

    feature: str
    personal: bool
    condition: str
    read: Callable[[Engine, Reader, Sequence[Row]], _Found]
    save: Callable[[Store, Sequence[int], _Found], None]

    @property
    def name(self) -> str:
        """That of its bookmarks. Another reader starts again."""
        return f"{self.feature} {reading.fingerprint(reading.PERSONAL if self.personal else reading.FOLDER)}"

    def waiting(self, engine: Engine, scope: str, size: int = AT_ONCE) -> Iterator[list[Row]]:
        """What a read in `scope` sees and has not been read, a scope's records at a time."""
        if self.feature not in engine.off:
            yield from unread.batches(engine.store, self.name, scope, self.condition, size)

    def find(self, engine: Engine, rows: Sequence[Row]) -> _Found:
        """Read some records of one scope. `ModelError` says why there is no reader."""
        return self.read(engine, reader_for(engine, personal=self.personal), rows)


RULES = Stage(
    "operator_words", False, f"source = 'operator' AND origin <> '{CHAT}'", rule_reading.read, rule_reading.save
)
"""An application's customer gives it no rules. How they want to be answered is in their profile."""
PROFILE = Stage("profile", True, "1 = 1", profile_reading.read, profile.replace)
STAGES: tuple[Stage[Any], ...] = RULES, PROFILE


def read(
    engine: Engine,
    stage: Stage[Any],
    scope: str = "",
    *,
    most: float = math.inf,
    seconds: float = math.inf,
    wait: float | None = None,
) -> bool:
    """Read about `most` waiting records, or for so many `seconds`, and say whether more may wait."""
    store, deadline, count = engine.store, time.monotonic() + seconds, 0
    last = state.counters(store)["records"]
    for rows in stage.waiting(engine, scope):
        if count >= most or time.monotonic() > deadline:
            return True
        found, count = stage.find(engine, rows), count + len(rows)
        engine.caches[f"{_LAST_READ} {stage.feature}"] = time.monotonic()
        with store.writing(wait):
            stage.save(store, [row.n for row in rows], found)
            unread.mark_read(store, stage.name, rows[-1])
    if count and not scope:
        with store.writing(wait):
            ledger.set_bookmark(store, stage.name, last)
    return False


def read_all(engine: Engine, stage: Stage[_Found], scope: str) -> list[_Found]:
    """Read all that waits. What a busy or read-only store does not take is returned, and read again next time."""
    try:
        read(engine, stage, scope, wait=PATIENCE)
    except StoreError:
        return [stage.find(engine, rows) for rows in islice(stage.waiting(engine, scope, MANY), MANY)]
    return []


def are_more(engine: Engine, stage: Stage[Any], scope: str, most: int) -> bool:
    """Whether more than `most` records wait."""
    return any(total > most for total in accumulate(map(len, stage.waiting(engine, scope, most + 1))))


def keep_up(engine: Engine, scope: str, stages: Sequence[Stage[Any]] = STAGES, *, opening: bool) -> None:
    """Read what was said lately, in the time that a turn allows. The `opening` of one takes on a longer backlog.

    One that a turn would hardly shorten gets its time only if this process has not read any of it lately.
    """
    for stage in stages:
        rested = time.monotonic() > engine.caches.get(f"{_LAST_READ} {stage.feature}", -math.inf) + _REST_SECONDS
        with suppress(ModelError, StoreError):  # with no reader, or a busy store, the records go on waiting
            if (opening and rested) or not are_more(engine, stage, scope, MANY if opening else _FEW):
                read(engine, stage, scope, seconds=_TURN_SECONDS, wait=PATIENCE)


def catch_up(engine: Engine, most: int, scope: str = "", wait: float | None = None) -> bool:
    """Read about `most` records for each stage, and say whether more may wait."""
    with suppress(ModelError):  # whoever asks for the rules or the profile is told why
        return any([read(engine, stage, scope, most=most, wait=wait) for stage in STAGES])  # noqa: C419
    return False
