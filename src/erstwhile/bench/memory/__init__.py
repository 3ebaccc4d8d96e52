"""Exams for facts and intentions, on seeded random schedules, beside engines that are wrong on purpose."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from erstwhile.bench.memory import facts, intentions, naive
from erstwhile.bench.memory.subjects import StoredFacts, StoredIntentions

OURS = "erstwhile"
Checks = Iterable[tuple[str, bool]]


@dataclass(frozen=True)
class Suite:
    """`scores` gives each engine's share of passed checks for each metric, and `checks` how many there were."""

    name: str
    checks: dict[str, int]
    scores: dict[str, dict[str, float]]

    @property
    def missed(self) -> list[str]:
        """The metrics on which erstwhile is not perfect."""
        return [metric for metric, score in self.scores[OURS].items() if score < 1]

    @property
    def toothless(self) -> list[str]:
        """The metrics that no naive engine failed, and that therefore show nothing."""
        others = [scores for name, scores in self.scores.items() if name != OURS]
        return [metric for metric in self.checks if all(scores[metric] == 1 for scores in others)]


def run_facts(seed: int = 0, schedules: int = 5) -> Suite:
    """The suite for keyed facts."""
    return _run("facts", facts.METRICS, facts.examine, StoredFacts, naive.FACTS, range(seed, seed + schedules))


def run_intentions(seed: int = 0, schedules: int = 5) -> Suite:
    """The suite for intentions."""
    seeds = range(seed, seed + schedules)
    return _run("intentions", intentions.METRICS, intentions.examine, StoredIntentions, naive.INTENTIONS, seeds)


def _run(
    name: str,
    metrics: Iterable[str],
    examine: Callable[[Any, Random], Checks],
    ours: Callable[[Path], Any],
    others: Mapping[str, Callable[[], Any]],
    seeds: range,
) -> Suite:
    results: dict[str, dict[str, list[bool]]] = {one: {metric: [] for metric in metrics} for one in (OURS, *others)}
    for seed in seeds:
        with TemporaryDirectory() as folder, closing(ours(Path(folder) / "memory.db")) as subject:
            for engine, one in {OURS: subject, **{label: make() for label, make in others.items()}}.items():
                for metric, passed in examine(one, Random(seed)):
                    results[engine][metric].append(passed)
    return Suite(
        name,
        {metric: len(checks) for metric, checks in results[OURS].items()},
        # A metric without a check scores nothing, so that a schedule too short to test it cannot pass it.
        {one: {metric: sum(own) / max(len(own), 1) for metric, own in found.items()} for one, found in results.items()},
    )
