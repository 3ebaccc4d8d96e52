"""Each metric as a pure function. One that does not apply to a question gives None. docs/measuring.md defines them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from math import log2
from statistics import fmean

from erstwhile.bench.attempts import DEPTH, Attempt, Serving
from erstwhile.errors import InputError

VERDICT_DEPTH = 5
"""`strength` is the probability that this many hits hold the answer."""
MAX_DEPTH = 1_000
Scores = dict[str, float | None]


def recall(attempt: Attempt, k: int) -> float | None:
    """The share of the evidence that is among the first `k` hits."""
    evidence = set(attempt.question.evidence)
    return len(evidence.intersection(attempt.ranked[:k])) / len(evidence) if evidence else None


def hit(attempt: Attempt, k: int) -> float | None:
    """Whether any evidence is among the first `k` hits."""
    share = recall(attempt, k)
    return None if share is None else float(share > 0)


def support(attempt: Attempt, k: int) -> float | None:
    """Whether all of the evidence is among the first `k` hits."""
    share = recall(attempt, k)
    return None if share is None else float(share == 1)


def mrr(attempt: Attempt, k: int) -> float | None:
    """One over the rank of the first evidence, or 0 if that is past `k`."""
    if not attempt.question.evidence:
        return None
    return 1 / min(_ranks(attempt.ranked[:k], attempt.question.evidence), default=float("inf"))


def ndcg(attempt: Attempt, k: int) -> float | None:
    """Discounted cumulative gain with binary relevance, over the best possible."""
    evidence = attempt.question.evidence
    ideal = sum(1 / log2(rank + 1) for rank in range(1, min(len(evidence), k) + 1))
    return sum(1 / log2(rank + 1) for rank in _ranks(attempt.ranked[:k], evidence)) / ideal if evidence else None


def stale_error(attempt: Attempt) -> float | None:
    """Whether a stale version ranks above every evidence record."""
    question = attempt.question
    if not question.stale:
        return None
    first = next((name for name in attempt.ranked if name in question.evidence + question.stale), None)
    return float(first in question.stale)


def as_of_accuracy(attempt: Attempt) -> float | None:
    """For a question of the `as_of` family: whether the right version is returned, with no stale one above it."""
    if attempt.question.family != "as_of":
        return None
    return float(bool(hit(attempt, len(attempt.ranked))) and not stale_error(attempt))


def verdict_share(attempt: Attempt, verdict: str, answerable: bool) -> float | None:
    """Whether the verdict is `verdict`, among the questions that have an answer or among those that have none."""
    applies = attempt.verdict is not None and bool(attempt.question.evidence) == answerable
    return float(attempt.verdict == verdict) if applies else None


def is_right(attempt: Attempt) -> bool:
    """Whether the hits that a verdict speaks for hold evidence."""
    return bool(hit(attempt, VERDICT_DEPTH))


def found_and_right(attempt: Attempt) -> float | None:
    """For a question with an answer: whether the verdict is `found` and the first five hits hold evidence."""
    found = verdict_share(attempt, "found", answerable=True)
    return None if found is None else found * is_right(attempt)


@dataclass(frozen=True)
class Metric:
    """A score for one attempt. `sign` is -1 where less is better, and `depth` is how many hits it needs."""

    name: str
    score: Callable[[Attempt], float | None]
    sign: int = 1
    depth: int = DEPTH

    def mean(self, attempts: Iterable[Attempt]) -> float | None:
        """The mean over the attempts that it applies to."""
        return average(map(self.score, attempts))


_AT_DEPTH = {"recall": recall, "hit": hit, "ndcg": ndcg, "mrr": mrr, "support": support}
_PLAIN = (
    Metric("stale_error", stale_error, -1),
    Metric("as_of_accuracy", as_of_accuracy),
    Metric("provenance", lambda attempt: attempt.traceable),
    Metric("false_finds", partial(verdict_share, verdict="found", answerable=False), -1),
    Metric("right_refusals", partial(verdict_share, verdict="nothing", answerable=False)),
    Metric("wrong_refusals", partial(verdict_share, verdict="nothing", answerable=True), -1),
    Metric("found_and_right", found_and_right),
)
NAMES = (*(f"{name}@K" for name in _AT_DEPTH), *(known.name for known in _PLAIN))


def metric(name: str) -> Metric:
    """The metric that one of `NAMES` stands for, such as `recall@10`."""
    parts = re.fullmatch(r"([a-z]+)@([1-9]\d{0,3})", name)
    if parts and parts[1] in _AT_DEPTH and (k := int(parts[2])) <= MAX_DEPTH:
        return Metric(name, partial(_AT_DEPTH[parts[1]], k=k), depth=max(k, DEPTH))
    for known in _PLAIN:
        if known.name == name:
            return known
    raise InputError("metric", f"{name!r} is not one of {', '.join(NAMES)}, with K up to {MAX_DEPTH}")


def average(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are not None, if there are any."""
    present = [value for value in values if value is not None]
    return fmean(present) if present else None


def auroc(positives: Sequence[float], negatives: Sequence[float]) -> float | None:
    """The chance that a positive scores above a negative, with ties counting half."""
    if not positives or not negatives:
        return None
    ordered = sorted(negatives)
    beaten = sum(bisect_left(ordered, value) + bisect_right(ordered, value) for value in positives) / 2
    return beaten / (len(positives) * len(negatives))


def strength_auroc(attempts: Iterable[Attempt], label: Callable[[Attempt], bool]) -> float | None:
    """How well `strength` tells the attempts that have `label` from the rest."""
    sides: dict[bool, list[float]] = {True: [], False: []}
    for attempt in attempts:
        if attempt.strength is not None:
            sides[label(attempt)].append(attempt.strength)
    return auroc(sides[True], sides[False])


@dataclass(frozen=True)
class Band:
    """Attempts of similar strength: how many, their mean strength, and the share that was right."""

    count: int
    strength: float
    right: float


def reliability(attempts: Iterable[Attempt], bands: int = 10) -> list[Band]:
    """Strength against outcome in bands of equal width. In a calibrated system the two are equal."""
    held: dict[int, list[tuple[float, bool]]] = {}
    for attempt in attempts:
        if attempt.strength is not None:
            band = min(int(attempt.strength * bands), bands - 1)
            held.setdefault(band, []).append((attempt.strength, is_right(attempt)))
    return [Band(len(pairs), *map(fmean, zip(*pairs, strict=True))) for _, pairs in sorted(held.items())]


def calibration_error(attempts: Iterable[Attempt]) -> float | None:
    """The mean gap between strength and outcome, each band weighed by its size."""
    bands = reliability(attempts)
    gaps = [abs(band.strength - band.right) for band in bands]
    return fmean(gaps, [band.count for band in bands]) if bands else None


def summary(attempts: Sequence[Attempt], k: int = DEPTH) -> Scores:
    """Every metric over some attempts, with the counts behind them."""
    names = ("hit@1", f"recall@{min(k, 5)}", *(f"{name}@{k}" for name in ("recall", "ndcg", "mrr", "support")))
    answerable = sum(bool(attempt.question.evidence) for attempt in attempts)
    return {
        "answerable": answerable,
        "unanswerable": len(attempts) - answerable,
        **{each.name: each.mean(attempts) for each in (*map(metric, names), *_PLAIN)},
        "right_when_found": average(is_right(attempt) for attempt in attempts if attempt.verdict == "found"),
        "auroc_answerable": strength_auroc(attempts, lambda attempt: bool(attempt.question.evidence)),
        "auroc_right": strength_auroc(attempts, is_right),
        "calibration_error": calibration_error(attempts),
    }


def oracle(alternatives: Sequence[Sequence[Attempt]], k: int = DEPTH) -> list[Attempt]:
    """For each question, the ranking of whichever alternative did best on it. It has no verdict of its own."""
    best = (
        max(tried, key=lambda attempt: (recall(attempt, k) or 0, ndcg(attempt, k) or 0))
        for tried in zip(*alternatives, strict=True)
    )
    return [Attempt(attempt.question, attempt.ranked) for attempt in best]


def regret(attempts: Sequence[Attempt], best: Sequence[Attempt], k: int = DEPTH) -> float | None:
    """The mean Recall@k lost to the oracle. Beating it on one question does not pay for losing on another."""
    pairs = ((recall(ours, k), recall(theirs, k)) for ours, theirs in zip(attempts, best, strict=True))
    return average(max(theirs - ours, 0.0) for ours, theirs in pairs if ours is not None and theirs is not None)


def context_summary(servings: Sequence[Serving]) -> Scores:
    """Precision over all that was shown; prompts served a relevant record; prompts rightly left alone."""
    counts = [(len(set(each.shown).intersection(each.prompt.relevant)), len(each.shown), each) for each in servings]
    all_shown = sum(shown for _, shown, _ in counts)
    return {
        "prompts": len(servings),
        "precision": sum(good for good, _, _ in counts) / all_shown if all_shown else None,
        "served": average(good > 0 for good, _, each in counts if each.prompt.relevant),
        "silent": average(not shown for _, shown, each in counts if not each.prompt.relevant),
        "relevant_per_turn": average(good for good, _, _ in counts),
        "junk_per_turn": average(shown - good for good, shown, _ in counts),
    }


def _ranks(ranked: Sequence[str], wanted: Sequence[str]) -> list[int]:
    return [ranked.index(name) + 1 for name in wanted if name in ranked]
