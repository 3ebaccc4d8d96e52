"""The other versions that the history rule needs beside the candidates.

A short chain is followed link by link. Of a long one only the landmarks are fetched: its first and last versions, and
the one that held at the time asked about.
"""

from collections import defaultdict
from collections.abc import Iterable

from erstwhile.index.facts import AUTHORITY, by_key, order
from erstwhile.index.standing import Standing, standings
from erstwhile.language.questions import version_wanted
from erstwhile.recall.reading import Asked
from erstwhile.recall.scene import Scene
from erstwhile.store import facts, runs
from erstwhile.store.facts import Claim

LONG = 24
"""Versions in a chain."""


def beside(
    scene: Scene, asked: Asked, numbers: set[int], best: list[int]
) -> tuple[dict[int, Standing], set[int], dict[int, int]]:
    """The standings of the candidates and of their other versions, those versions, and the skips in long chains.

    Whatever replaced a candidate must be there to stand above it. Earlier versions are fetched for the `best` only.
    """
    long = _LongChains(scene, asked)
    standing: dict[int, Standing] = {}
    seen: set[int] = set()
    wanted, new = set(best), set(numbers)
    while new:
        new = (new | long.meet(new)) - seen
        seen |= new
        standing |= standings(scene.engine, list(new), scene.query.view.now, scene.moment)
        wanted |= long.landmarks
        waiting, reached = list(new & wanted), set()
        for number in new & standing.keys():
            reached.update(standing[number].disputes, () if long.passes(number) else standing[number].replaced_by)
        while waiting:
            number = waiting.pop()
            if number in standing and not long.passes(number):
                others = {*standing[number].replaces, *standing[number].replaced_by} - wanted
                wanted |= others
                reached |= others
                waiting += others
        new = reached - seen
    return standing, (seen - numbers) | (wanted & standing.keys()), long.skips()


class _LongChains:
    """The long chains that one recall has met: keyed facts, and runs of links."""

    def __init__(self, scene: Scene, asked: Asked) -> None:
        self._store, self._now, self._moment = scene.engine.store, scene.query.view.now, scene.moment
        self._target = scene.moment if asked.target is None else asked.target
        self._text, self._count = asked.text, scene.query.k
        self._is_long: dict[int | tuple[str, str], bool] = {}
        self._claims: dict[int, Claim] = {}
        self._places: dict[int, dict[int, int]] = defaultdict(dict)
        self._members: set[int] = set()
        self.landmarks: set[int] = set()

    def passes(self, number: int) -> bool:
        """Whether a record's neighbours can be left out, since landmarks stand for them."""
        return number in self._members and number not in self.landmarks

    def meet(self, numbers: set[int]) -> set[int]:
        """Take note of records, and return the landmarks of all the long chains so far."""
        self._meet_runs(numbers)
        if facts.last_number(self._store):
            self._meet_facts(numbers)
        return self.landmarks

    def skips(self) -> dict[int, int]:
        """For each record met in a long chain, the next one met that replaced it."""
        found: dict[int, int] = {}
        for places in self._places.values():
            ordered = sorted(places, key=places.__getitem__)
            found.update(zip(ordered, ordered[1:], strict=False))  # noqa: RUF007
        for claims in by_key(self._claims.values()).values():
            stack: list[Claim] = []
            for claim in sorted(claims, key=order):
                while stack and AUTHORITY[stack[-1].source] <= AUTHORITY[claim.source]:
                    found[stack.pop().n] = claim.n
                stack.append(claim)
        return found

    def _from_start(self) -> int:
        return self._count if version_wanted(self._text) == "sequence" else 1

    def _meet_runs(self, numbers: set[int]) -> None:
        store, steps = self._store, runs.touching(self._store, list(numbers))
        for run in {step.run for step in steps} - self._is_long.keys():
            first, last = runs.first(store, run, 1), runs.last(store, run, self._count, self._now)
            self._is_long[run] = bool(last) and last[0].place - first[0].place >= LONG
            if self._is_long[run]:
                marks = [*runs.first(store, run, self._from_start()), *last, *runs.in_effect(store, run, self._target)]
                marks = [step for step in (*marks, *runs.to_retired(store, run)) if step.place <= last[0].place]
                ends = {end for step in marks for end in step[:2]}
                self.landmarks |= ends
                self._place(marks, ends)
        self._place((step for step in steps if self._is_long[step.run]), numbers)

    def _place(self, steps: Iterable[runs.Step], numbers: set[int]) -> None:
        for step in steps:
            for number, place in ((step.earlier, step.place - 1), (step.later, step.place)):
                if number in numbers:
                    self._places[step.run][number] = place
                    self._members.add(number)

    def _meet_facts(self, numbers: set[int]) -> None:
        store, now = self._store, self._now
        groups = by_key(facts.by_numbers(store, list(numbers)))
        samples = {claims[0].n: key for key, claims in groups.items() if key not in self._is_long}
        long = facts.with_more_than(store, list(samples), LONG) if samples else []
        self._is_long |= {key: number in long for number, key in samples.items()}
        met = [claim for key, claims in groups.items() if self._is_long[key] for claim in claims]
        if long:
            near = facts.around_instant(store, long, self._target, now)
            marks = {claim.n for claim in near}
            for like in {(claim.key, claim.scope, claim.source): claim for claim in near}.values():
                marks.update(facts.series(store, like, now, count=self._from_start()))
                marks.update(facts.series(store, like, now, self._moment, count=self._count, back=True))
            self.landmarks |= marks
            met += facts.by_numbers(store, list(marks))
        self._claims |= {claim.n: claim for claim in met}
        self._members.update(claim.n for claim in met)
