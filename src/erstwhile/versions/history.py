"""The history rule. It works on record numbers, in ranked order, and their standings.

A superseded record never stands above what replaced it, and such records take at most two of the first five places.
Where the question asks for the past, the version asked for leads instead. A text that was corrected is never that one.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from erstwhile.types import State
from erstwhile.versions.standing import Standing

_FRONT, _OLD_IN_FRONT = 5, 2
_PLAIN = Standing()


@dataclass(frozen=True)
class Versions:
    """What is known of the candidates' succession, and from when each holds."""

    standings: dict[int, Standing]
    since: dict[int, int]
    skips: dict[int, int]
    """In a long chain, the next of its versions that is among the candidates."""
    _chains: dict[int, list[int]] = field(default_factory=dict)

    def of(self, number: int) -> Standing:
        """One record's standing."""
        return self.standings.get(number, _PLAIN)

    def later(self, number: int) -> list[int]:
        """What replaced a record, directly or across versions that are not among the candidates."""
        standing = self.of(number)
        if number in self.skips and standing.state == State.SUPERSEDED:
            return [*standing.replaced_by, self.skips[number]]
        return standing.replaced_by

    @cached_property
    def _neighbours(self) -> dict[int, list[int]]:
        found = defaultdict(list, {n: [*one.replaces, *one.replaced_by] for n, one in self.standings.items()})
        for earlier, later in self.skips.items():
            if self.of(earlier).valid_to is not None:
                found[earlier].append(later)
                found[later].append(earlier)
        return found

    def chain(self, number: int) -> list[int]:
        """Every known version of a record, earliest first."""
        if number not in self._chains:
            found = _reached([number], self._neighbours)
            chain = sorted(found & self.since.keys(), key=lambda n: (self.since[n], not self.of(n).replaced_by, n))
            self._chains.update(dict.fromkeys(found - self._chains.keys(), chain))
        return self._chains[number]

    def ended(self, holding: Iterable[int]) -> set[int]:
        """The superseded records that none of `holding` replaced, directly or not."""
        earlier = defaultdict(list)
        for number in self.standings:
            for later in self.later(number):
                earlier[later].append(number)
        old = {number for number, standing in self.standings.items() if standing.state == State.SUPERSEDED}
        return old - _reached([number for number in holding if number not in old], earlier)


def _reached(start: list[int], edges: dict[int, list[int]]) -> set[int]:
    found, waiting = set(start), list(start)
    while waiting:
        for other in edges.get(waiting.pop(), ()):
            if other not in found:
                found.add(other)
                waiting.append(other)
    return found


def arranged(
    order: Sequence[int], allowed: set[int], versions: Versions, version: str | None, target: int
) -> list[int]:
    """`order` with each record's leading versions brought above it, and the other side of a dispute just below."""
    placed: dict[int, None] = {}
    met: set[int] = set()
    for number in order:
        if number not in versions.standings:
            placed[number] = None
        elif number not in placed:
            for member in (number, *versions.of(number).disputes):
                leaders = []
                if version is None:
                    leaders = successors(member, versions, met)
                elif member not in met:
                    leaders = _asked_for(member, versions, version, target, order)
                    met.update(versions.chain(member))
                if version is not None and versions.of(member).corrected:
                    leaders = [*leaders, *_corrections(member, versions)]
                placed.update(dict.fromkeys(n for n in (*leaders, member) if n in allowed))
    return list(placed)


def capped(order: Sequence[int], standings: dict[int, Standing]) -> list[int]:
    """Hold surplus superseded records back until the first five places are filled, or drop them if they cannot be."""
    front: list[int] = []
    held: list[int] = []
    old = 0
    for place, number in enumerate(order):
        if len(front) == _FRONT:
            return [*front, *held, *order[place:]]
        superseded = standings.get(number, _PLAIN).state == State.SUPERSEDED
        old += superseded
        (held if superseded and old > _OLD_IN_FRONT else front).append(number)
    return front + held if len(front) == _FRONT else front


def successors(number: int, versions: Versions, met: set[int] | None = None) -> list[int]:
    """All that replaced a record, directly or not, each before whatever it replaced. Those `met` are passed over."""
    done: dict[int, None] = {}
    entered, stack = set() if met is None else met, [number]
    while stack:
        if stack[-1] in entered:
            done[stack.pop()] = None
        else:
            entered.add(stack[-1])
            stack += [n for n in versions.later(stack[-1]) if n not in entered]
    return list(done)


def _corrections(number: int, versions: Versions) -> list[int]:
    """What stands in the place of a wrong text: the first of its successors that is not wrong too."""
    return [n for n in reversed(successors(number, versions)) if not versions.of(n).corrected][:1]


def _asked_for(number: int, versions: Versions, version: str, target: int, order: Sequence[int]) -> list[int]:
    chain = [n for n in versions.chain(number) if not versions.of(n).corrected]
    if version == "as_of":
        ends = {n: versions.of(n).valid_to for n in chain}
        in_force = [n for n, end in ends.items() if versions.since[n] <= target and (end is None or target < end)]
        # Records that one later record ended held side by side, and the best ranked of them is the one asked for.
        beside = {n for n in in_force if versions.of(n).replaced_by == versions.of(in_force[-1]).replaced_by != []}
        return [n for n in order if n in beside][:1] or in_force[-1:]
    held = [n for n in chain if versions.of(n).state == State.SUPERSEDED]
    return {"sequence": chain, "original": chain[:1], "previous": held[-1:]}.get(version, [])
