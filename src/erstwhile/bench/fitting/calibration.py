"""Fit the verdict: a probability that the first five hits hold the answer, and the two thresholds on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from erstwhile.bench.fitting.examples import FOREIGN, Example
from erstwhile.bench.fitting.networks import Recipe, blank, pointwise, train
from erstwhile.bench.fitting.training import parts_of, prepare
from erstwhile.recall import ranking
from erstwhile.recall.scene import Floats
from erstwhile.recall.verdict import JUDGED, verdict_inputs
from erstwhile.recall.weights import Network, Weights

VERDICT = Recipe(hidden=32, members=4, epochs=30, batch=64, rate=0.003, decay=0.003, linear_decay=0.005, dropout=0.3)
FALSE_FINDS, REFUSED = 0.03, 0.03
"""The shares, of questions with no answer and with one, that the thresholds are set to let through."""


@dataclass(frozen=True)
class Trial:
    """How a ranking that was not fitted on an example did on it."""

    example: Example
    inputs: Floats
    answered: bool


def try_out(weights: Weights, example: Example, *, with_vector: bool = True) -> Trial:
    """Rank an example."""
    intent, _ = prepare(weights, example, with_vector=with_vector)
    scores = ranking.score(weights, example.table, intent, fitted_encoder=with_vector)
    rows = scores.finalists[np.argsort(-scores.score[scores.finalists], kind="stable")][:JUDGED].tolist()
    return Trial(example, verdict_inputs(example.table, scores, intent, rows), bool(example.evidence[rows].any()))


def fit_verdict(trials: Sequence[Trial]) -> dict[str, np.ndarray]:
    """The verdict's arrays."""
    inputs = np.array([trial.inputs for trial in trials])[:, None]
    labels = np.array([[trial.answered] for trial in trials])
    weights = np.ones(labels.shape, np.float32)
    network = train(blank(inputs, weights > 0), inputs, pointwise(labels, weights), VERDICT)
    return parts_of("verdict", network) | {"thresholds": thresholds(network, trials)}


def thresholds(network: Network, trials: Sequence[Trial], fallback: Floats | None = None) -> Floats:
    """Where `nothing` ends and `found` begins."""
    real = [trial for trial in trials if trial.example.weight == 1 and trial.example.question.family != FOREIGN]
    chances = ranking.sigmoid(network(np.array([trial.inputs for trial in real])))
    return bars(chances, np.array([bool(trial.example.question.evidence) for trial in real]), fallback)


def bars(chances: np.ndarray, answerable: np.ndarray, fallback: Floats | None = None) -> Floats:
    """The thresholds for some questions' strengths. With too few questions of either kind, the fallback stands."""
    low, high = (0.2, 0.8) if fallback is None else fallback
    if answerable.sum() >= 1 / REFUSED:
        low = np.quantile(chances[answerable], REFUSED)
    if (~answerable).sum() >= 1 / FALSE_FINDS:
        high = np.quantile(chances[~answerable], 1 - FALSE_FINDS)
    return np.array([min(low, high), high], np.float32)
