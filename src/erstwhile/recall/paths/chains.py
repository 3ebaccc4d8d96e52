"""The other versions that the history rule needs beside the candidates.

A short chain is followed link by link. Of a long one only the best matches are kept, and its landmarks are fetched: its
first and last versions, and the one that held at the time asked about.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from erstwhile.language.questions import version_wanted
from erstwhile.recall.parsing import Asked
from erstwhile.recall.scene import Scene
from erstwhile.store import facts, runs
from erstwhile.store.facts import Claim
from erstwhile.versions.facts import AUTHORITY, by_key, order
from erstwhile.versions.standing import Standing, standings

LONG = 24
"""Versions in a chain."""
_FEWEST = 10
"""Versions kept of a long chain, so that the first hits do not depend on how many are asked for."""


class Beside(NamedTuple):
    """Records by number: all that stay candidates or become so, and those that are there as `versions`."""

    records: set[int]
    versions: set[int]
    standings: dict[int, Standing]
    skips: dict[int, int]


def beside(scene: Scene, asked: Asked, numbers: set[int], best: list[int], spare: list[int]) -> Beside:
    """The candidates with their other versions. `spare` holds, best first, those that a long chain can do without.

    Whatever replaced a candidate must be there to stand above it. Earlier versions are fetched for the `best` only.
    """
    long = _LongChains(scene, asked)
    standing: dict[int, Standing] = {}
    seen: set[int] = set()
    wanted, landmarks = set(best), long.meet(numbers)
    new = numbers.difference(long.surplus(spare)) | landmarks
    while new:
        seen |= new
        standing |= (added := standings(scene.engine, list(new), scene.query.view.now, scene.moment))
        reached = {other for found in added.values() for other in found.disputes}
        reached |= {link.later for found in added.values() for link in found.in_part}
        inner: set[int] = set()  # the neighbours of landmarks, which are needed only if they lie outside the chain
        wanted |= landmarks
        waiting = list(added)
        while waiting:
            number = waiting.pop()
            if number not in standing or long.passes(number):
                continue
            others = {*standing[number].replaced_by, *(standing[number].replaces if number in wanted else ())}
            (inner if number in long.members else reached).update(others - seen)
            if number in wanted:
                waiting += others - wanted
                wanted |= others
        landmarks = long.meet((reached | inner) - seen)
        new = (reached | landmarks | (inner - long.members.keys())) - seen
    return Beside(seen, (seen - numbers) | (wanted & standing.keys()), standing, long.skips(seen))


class _LongChains:
    """The long chains that one recall has met: keyed facts, and runs of links."""

    def __init__(self, scene: Scene, asked: Asked) -> None:
        self._store, self._now, self._moment = scene.engine.store, scene.query.view.now, scene.moment
        self._target = scene.moment if asked.target is None else asked.target
        self._text, self._count = asked.text, max(scene.query.k, _FEWEST)
        self._is_long: dict[int | tuple[str, str], bool] = {}
        self._claims: dict[int, Claim] = {}
        self._places: dict[int, dict[int, int]] = defaultdict(dict)
        self.members: dict[int, int | tuple[str, str]] = {}
        """The chain of each record met in one."""
        self._landmarks: set[int] = set()

    def passes(self, number: int) -> bool:
        """Whether a record's neighbours can be left out, since landmarks stand for them."""
        return number in self.members and number not in self._landmarks

    def meet(self, numbers: set[int]) -> set[int]:
        """Take note of records, and return the landmarks of the long chains that had not been met."""
        found = self._meet_runs(numbers) | self._meet_facts(numbers) if numbers else set()
        self._landmarks |= found
        return found

    def surplus(self, ranked: list[int]) -> list[int]:
        """Those of `ranked` that come after as many of their chain as could be hits."""
        counts: Counter[object] = Counter()
        found = []
        for number in filter(self.members.__contains__, ranked):
            counts[self.members[number]] += 1
            if counts[self.members[number]] > self._count:
                found.append(number)
        return found

    def skips(self, among: set[int]) -> dict[int, int]:
        """For each of `among` that is in a long chain, the next of them that replaced it."""
        found: dict[int, int] = {}
        for places in self._places.values():
            ordered = sorted(among & places.keys(), key=places.__getitem__)
            found.update(zip(ordered, ordered[1:], strict=False))  # noqa: RUF007
        for claims in by_key(self._claims[number] for number in among & self._claims.keys()).values():
            stack: list[Claim] = []
            for claim in sorted(claims, key=order):
                while stack and AUTHORITY[stack[-1].source] <= AUTHORITY[claim.source]:
                    found[stack.pop().n] = claim.n
                stack.append(claim)
        return found

    def _from_start(self) -> int:
        return self._count if version_wanted(self._text) == "sequence" else 1

    def _meet_runs(self, numbers: set[int]) -> set[int]:
        landmarks: set[int] = set()
        store, steps = self._store, runs.touching(self._store, list(numbers))
        for run in {step.run for step in steps} - self._is_long.keys():
            first, last = runs.first(store, run, 1), runs.last(store, run, self._count, self._now)
            self._is_long[run] = bool(last) and last[0].place - first[0].place >= LONG
            if self._is_long[run]:
                held = runs.in_effect(store, run, self._target, self._now)
                marks = [*runs.first(store, run, self._from_start()), *last, *held]
                marks = [step for step in (*marks, *runs.to_retired(store, run)) if step.place <= last[0].place]
                ends = {end for step in marks for end in step[:2]}
                landmarks |= ends
                self._place(marks, ends)
        self._place((step for step in steps if self._is_long[step.run]), numbers)
        return landmarks

    def _place(self, steps: Iterable[runs.Step], numbers: set[int]) -> None:
        for step in steps:
            for number, place in ((step.earlier, step.place - 1), (step.later, step.place)):
                if number in numbers:
                    self._places[step.run][number] = place
                    self.members[number] = step.run

    def _meet_facts(self, numbers: set[int]) -> set[int]:
        store, now = self._store, self._now
        if not facts.last_number(store):
            return set()
        groups = by_key(facts.by_numbers(store, list(numbers)))
        samples = {claims[0].n: key for key, claims in groups.items() if key not in self._is_long}
        long = facts.with_more_than(store, list(samples), LONG) if samples else []
        self._is_long |= {key: number in long for number, key in samples.items()}
        met = [claim for key, claims in groups.items() if self._is_long[key] for claim in claims]
        marks: set[int] = set()
        if long:
            near = facts.around_instant(store, long, self._target, now)
            marks = {claim.n for claim in near}
            for like in {(claim.key, claim.scope, claim.source): claim for claim in near}.values():
                marks.update(facts.series(store, like, now, count=self._from_start()))
                marks.update(facts.series(store, like, now, self._moment, count=self._count, back=True))
            met += facts.by_numbers(store, list(marks - numbers))
        self._claims |= {claim.n: claim for claim in met}
        self.members |= {claim.n: (claim.key, claim.scope) for claim in met}
        return marks
