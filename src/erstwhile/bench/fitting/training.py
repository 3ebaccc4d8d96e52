"""Fit all of recall's weights from examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from zlib import crc32

import numpy as np

from erstwhile.bench.fitting.examples import Example
from erstwhile.bench.fitting.networks import Recipe, Slope, blank, padded, pointwise, train
from erstwhile.bench.fitting.projections import fit_projections
from erstwhile.recall import ranking
from erstwhile.recall.scene import Floats
from erstwhile.recall.weights import Network, Weights

RELEVANCE = Recipe(hidden=48, members=2, epochs=12, batch=32, rate=0.004, decay=0.015, linear_decay=0.02, dropout=0.2)
ORDER = Recipe(hidden=32, members=3, epochs=12, batch=32, rate=0.003, decay=0.01, linear_decay=0.02, dropout=0.22)
_ROWS = 64
_INNER_FOLDS = 4
_BASE_ODDS = -4.0
_STALE_WEIGHT = 2.5
_NO_VECTOR_SHARE = 0.08

Prepared = tuple[Floats, Floats]
"""An example's intent and its inputs to `relevance`."""


def parts_of(name: str, network: Network) -> dict[str, np.ndarray]:
    """A network as the arrays of a weights file."""
    return {f"{name}.{part}": getattr(network, part) for part in Network.__dataclass_fields__}


def balance(examples: Sequence[Example]) -> Floats:
    """Weights under which a small set counts for more than its size, so that no kind of conversation is drowned."""
    sizes = Counter(example.set for example in examples)
    weights = np.array([example.weight * np.clip((200 / sizes[example.set]) ** 0.5, 0.9, 3) for example in examples])
    return np.asarray(weights / weights.mean(), np.float32)


def prepare(weights: Weights, example: Example, *, with_vector: bool = True) -> Prepared:
    """An example's inputs under some projections."""
    table = example.table
    vector = table.vector if with_vector else None
    intent = ranking.intents(weights, table.asked[: table.worded], vector)
    return intent, ranking.relevance_inputs(table, intent, ranking.expectations(weights, vector, table))


def cross_prepared(examples: Sequence[Example]) -> list[Prepared]:
    """Inputs from projections that never saw the example's exam, so that the networks learn how far to trust them."""
    exams = sorted(
        {example.exam for example in examples}, key=lambda exam: (-sum(e.exam == exam for e in examples), exam)
    )
    fold_of = {exam: place % _INNER_FOLDS for place, exam in enumerate(exams)}
    folds = [fold_of[e.exam] if len(exams) > 1 else crc32(e.question.text.encode()) % _INNER_FOLDS for e in examples]
    fitted = {
        fold: Weights(fit_projections([e for e, f in zip(examples, folds, strict=True) if f != fold]))
        for fold in set(folds)
    }
    chance = np.random.default_rng(0)
    return [
        prepare(fitted[fold], e, with_vector=chance.random() > _NO_VECTOR_SHARE)
        for e, fold in zip(examples, folds, strict=True)
    ]


def fit_relevance(examples: Sequence[Example], prepared: Sequence[Prepared]) -> Network:
    """Fit on each example's relevant and best-matching rows, and a weighted sample of the rest."""
    chance = np.random.default_rng(0)
    inputs, labels, weights = [], [], []
    for example, (_, rows), weight in zip(examples, prepared, balance(examples), strict=True):
        table = example.table
        promise = (
            table.column("tokens.topical_gap")
            + 0.3 * table.column("timeline.about")
            + 9 * (example.relevant | example.stale)
        )
        order = np.argsort(-promise)
        order = order[table.eligible[order]]
        sure, rest = order[: _ROWS // 2], chance.permutation(order[_ROWS // 2 :])
        chosen = np.concatenate([sure, rest[: _ROWS // 2]])
        stands_for = np.where(np.arange(len(chosen)) < len(sure), 1, max(1, len(rest) / (_ROWS // 2)))
        inputs.append(rows[chosen])
        labels.append(example.relevant[chosen])
        weights.append((stands_for * weight).astype(np.float32))
    stacked, counted = padded(inputs, _ROWS), padded(weights, _ROWS)
    fitted = train(
        blank(stacked, counted > 0), stacked, pointwise(padded(labels, _ROWS), counted, _BASE_ODDS), RELEVANCE
    )
    return replace(fitted, offset=fitted.offset + np.float32(_BASE_ODDS))


def fit_order(
    examples: Sequence[Example],
    prepared: Sequence[Prepared],
    relevance: Network,
    base: Network | None = None,
    recipe: Recipe = ORDER,
) -> Network:
    """Fit a softmax over each example's finalists, with a further loss where a stale record beats the evidence."""
    lists = []
    for example, (intent, rows), weight in zip(examples, prepared, balance(examples), strict=True):
        if example.evidence.any():
            logits = relevance(rows)
            chosen, inputs = ranking.order_inputs(example.table, rows, logits, intent)
            if example.evidence[chosen].any():
                lists.append(
                    (
                        inputs,
                        logits[chosen],
                        example.evidence[chosen],
                        example.stale[chosen],
                        np.full(len(chosen), weight),
                    )
                )
    inputs, start, evidence, stale, weights = (padded(column, ranking.FINALISTS) for column in zip(*lists, strict=True))
    start = np.where(weights > 0, start, np.float32(-50))
    return train(base or blank(inputs, weights > 0), inputs, listwise(start, evidence, stale, weights[:, :1]), recipe)


def listwise(start: Floats, evidence: np.ndarray, stale: np.ndarray, weights: Floats) -> Slope:
    """The loss of a softmax over scores that begin at `start`."""

    def slope(outputs: Floats, chosen: np.ndarray) -> Floats:
        scores, right, old = outputs + start[chosen], evidence[chosen], stale[chosen]
        # Each piece of evidence competes with the wrong rows only, never with the rest of the evidence.
        raised = np.exp(scores - scores.max(1, keepdims=True))
        wrong = raised * ~right
        rivals = wrong.sum(1, keepdims=True) + 1e-12
        missed = right * rivals / (rivals + raised) / right.sum(1, keepdims=True)
        gradient = missed.sum(1, keepdims=True) * wrong / rivals - missed
        contest = ranking.softmax(np.where(right | old, scores, np.float32(-99)))
        among_right = ranking.softmax(np.where(right, scores, np.float32(-99)))
        return np.asarray((gradient + _STALE_WEIGHT * (contest - among_right)) * weights[chosen], np.float32)

    return slope


def fit_ranking(examples: Sequence[Example], encoder: str) -> Weights:
    """Every weight but the verdict's. `encoder` is the fingerprint of the one that made the examples' vectors."""
    prepared = cross_prepared(examples)
    relevance = fit_relevance(examples, prepared)
    table = examples[0].table
    labels = {"encoder": np.array(encoder), "inputs": np.array([*table.names, *table.asked_names])}
    networks = parts_of("relevance", relevance) | parts_of("order", fit_order(examples, prepared, relevance))
    return Weights(labels | fit_projections(examples) | networks)
