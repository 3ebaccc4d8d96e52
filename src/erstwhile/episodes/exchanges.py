"""An exchange is a request, the work done for it, and the closing reply."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from erstwhile.episodes import calls
from erstwhile.store import episodes
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.types import Record, Source

OPENING = 600
"""Characters of each turn that an exchange holds."""
_LONGEST = 600
"""Turns of an exchange that are fetched. A turn further on is taken to stand alone."""
_WORK = 0.4


class Part(IntEnum):
    """What a turn is to its exchange."""

    REQUEST = 0
    NARRATION = 1
    CALL = 2
    REPLY = 3


@dataclass(eq=False)
class Exchange:
    """Its turns in order."""

    turns: list[Row]

    @property
    def request(self) -> Row | None:
        """None where the work began without one."""
        return self.turns[0] if self.turns[0].source == Source.OPERATOR else None

    @cached_property
    def reply(self) -> Row | None:
        """The agent's last words before the next request."""
        return next((turn for turn in reversed(self.turns) if turn.source == Source.AGENT), None)

    @cached_property
    def calls(self) -> dict[int, calls.Done]:
        """What each of its tool calls did, by record number."""
        return {turn.n: calls.done(turn.text, turn.meta) for turn in self.turns if is_call(turn)}

    @cached_property
    def files(self) -> list[str]:
        """The files that it changed, in order."""
        return list(dict.fromkeys(file for call in self.calls.values() for file in call.files))

    @cached_property
    def places(self) -> dict[int, int]:
        """Each turn's place, by record number."""
        return {turn.n: place for place, turn in enumerate(self.turns)}

    def part(self, number: int) -> Part:
        """The part that one of its turns plays."""
        turn = self.turns[self.places[number]]
        if turn.source == Source.OPERATOR:
            return Part.REQUEST
        if turn.source == Source.TOOL:
            return Part.CALL
        return Part.REPLY if turn is self.reply else Part.NARRATION


def is_call(turn: Row | Record) -> bool:
    """Whether a record is a tool call as the importers and hooks word one."""
    return turn.source == Source.TOOL and turn.text.startswith(calls.OPENINGS)


def split(turns: Iterable[Row]) -> list[Exchange]:
    """Consecutive turns of one conversation as exchanges."""
    runs: list[list[Row]] = []
    for turn in turns:
        if not runs or turn.source == Source.OPERATOR:
            runs.append([])
        runs[-1].append(turn)
    return list(map(Exchange, runs))


def holding(store: Store, turns: Sequence[Row], now: int | None) -> dict[int, Exchange]:
    """The exchanges of some records, under the number of each turn in them. What is not a turn has none."""
    found: dict[int, Exchange] = {}
    spans = episodes.bounds(store, [turn.n for turn in turns])
    for turn in turns:
        if turn.n in spans and turn.n not in found:
            start, stop = spans[turn.n]
            until = min((at for at in (stop, now) if at is not None), default=None)
            run = episodes.following(store, turn._replace(at=start, n=0), until, _LONGEST, OPENING)
            own = next((one for one in split(run) if any(other.n == turn.n for other in one.turns)), Exchange([turn]))
            found |= {other.n: own for other in own.turns}
    return found


def of_work(store: Store, turns: Sequence[Row], now: int | None) -> dict[int, Exchange]:
    """`holding`, for the scopes in which a good share of these turns were said in the course of calling tools."""
    found = holding(store, turns, now)
    worked = defaultdict(list)
    for turn in turns:
        if turn.n in found:
            worked[turn.scope].append(any(map(is_call, found[turn.n].turns)))
    scopes = {scope for scope, each in worked.items() if sum(each) >= _WORK * len(each)}
    return {number: exchange for number, exchange in found.items() if exchange.turns[0].scope in scopes}
