"""Is one configuration better than another? Paired statistics, and the ablation of every feature."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from erstwhile import features
from erstwhile.bench import metrics
from erstwhile.bench.attempts import Attempt
from erstwhile.bench.configs import DEFAULT, Config
from erstwhile.bench.metrics import Metric, Scores
from erstwhile.bench.papers import Paper, Sitting, by_family, sit
from erstwhile.errors import InputError
from erstwhile.types import Progress

RESAMPLES = 10_000
FEWEST_DIFFERENCES = 6
"""With fewer, even a clean sweep happens by chance more than one time in twenty."""
_SAME = 1e-12


@dataclass(frozen=True)
class Difference:
    """A candidate against a baseline on the same questions. A positive `gain` is an improvement, whatever the metric.

    `lower` and `upper` bound its 95% bootstrap interval. `outcome` is `better`, `worse` or `unclear`.
    """

    count: int
    baseline: float
    candidate: float
    gain: float
    lower: float
    upper: float
    wins: int
    losses: int
    outcome: str


@dataclass(frozen=True)
class Comparison:
    """One set's differences by family, and under `all`."""

    set: str
    metric: str
    baseline: str
    candidate: str
    families: dict[str, Difference]


@dataclass(frozen=True)
class Ablation:
    """What switching one feature off does to one set. `changed` counts the questions and prompts answered otherwise."""

    set: str
    feature: str
    changed: int
    differences: dict[str, Difference]
    """By metric; a feature that earns its place shows a negative gain."""
    context: Scores | None
    """The change in each context metric."""


def interval(gains: Sequence[float], seed: int = 0) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of a mean."""
    values, counts = np.unique(gains, return_counts=True)
    # Drawing how often each distinct value recurs is the same as resampling, in far less memory.
    draws = np.random.default_rng(seed).multinomial(len(gains), counts / len(gains), RESAMPLES)
    lower, upper = np.percentile(draws @ values / len(gains), (2.5, 97.5))
    return float(lower), float(upper)


def difference(baseline: Sequence[Attempt], candidate: Sequence[Attempt], metric: Metric) -> Difference | None:
    """None if the metric applies to no question."""
    scored = zip(map(metric.score, baseline), map(metric.score, candidate), strict=True)
    return paired([(old, new) for old, new in scored if old is not None and new is not None], metric.sign)


def paired(pairs: Sequence[tuple[float, float]], sign: int = 1) -> Difference | None:
    """The difference that pairs of a baseline's and a candidate's score show, if there are any."""
    if not pairs:
        return None
    gains = [sign * (after - before) + 0.0 for before, after in pairs]
    wins, losses = sum(gain > _SAME for gain in gains), sum(gain < -_SAME for gain in gains)
    lower, upper = interval(gains)
    enough = wins + losses >= FEWEST_DIFFERENCES
    outcome = "better" if enough and lower > 0 else "worse" if enough and upper < 0 else "unclear"
    before, after = map(fmean, zip(*pairs, strict=True))
    return Difference(len(pairs), before, after, fmean(gains), lower, upper, wins, losses, outcome)


def compare(
    papers: Sequence[Paper], baseline: Config, candidate: Config, metric: Metric, progress: Progress | None = None
) -> list[Comparison]:
    """Run both configurations, even if they are the same, and compare them in each set that the metric applies to."""
    comparisons = []
    for name, (before, after) in sit(papers, [baseline, candidate], depth=metric.depth, progress=progress).items():
        old, new = by_family(before.attempts), by_family(after.attempts)
        families = {family: found for family in old if (found := difference(old[family], new[family], metric))}
        comparisons += [Comparison(name, metric.name, baseline.name, candidate.name, families)] if families else []
    if not comparisons:
        raise InputError("metric", f"{metric.name} applies to none of these questions")
    return comparisons


def ablate(
    papers: Sequence[Paper],
    names: Sequence[str],
    measured: Sequence[Metric],
    progress: Progress | None = None,
    base: Config = DEFAULT,
) -> list[Ablation]:
    """Switch each named feature off in turn. Blocks of `context` are tried on prompts only."""
    configs = [base, *(replace(base, name=name, off=(*base.off, name)) for name in names)]
    sittings = sit(
        papers,
        configs,
        depth=max(each.depth for each in measured),
        asks=lambda config: config.name not in features.BLOCKS,
        serves=lambda _: True,
        progress=progress,
    )
    return [
        _ablation(title, name, whole, without, measured)
        for title, (whole, *rest) in sittings.items()
        for name, without in zip(names, rest, strict=True)
    ]


def _ablation(title: str, name: str, whole: Sitting, without: Sitting, measured: Sequence[Metric]) -> Ablation:
    before = whole.attempts if without.attempts else []
    answers = zip(before, without.attempts, strict=True)
    changed = sum((old.ranked, old.verdict) != (new.ranked, new.verdict) for old, new in answers)
    changed += sum(old.shown != new.shown for old, new in zip(whole.servings, without.servings, strict=True))
    differences = {each.name: found for each in measured if (found := difference(before, without.attempts, each))}
    return Ablation(title, name, changed, differences, _context_change(whole, without) if whole.servings else None)


def _context_change(whole: Sitting, without: Sitting) -> Scores:
    old, new = metrics.context_summary(whole.servings), metrics.context_summary(without.servings)
    pairs = {name: (old[name], new[name]) for name in ("precision", "served", "silent")}
    return {
        name: None if before is None or after is None else after - before for name, (before, after) in pairs.items()
    }
