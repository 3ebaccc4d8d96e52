"""The fitted score, in two steps.

`relevance` gives each candidate the probability that it speaks to what was asked, whenever it was true. `order` then
ranks the likeliest, knowing how much of that probability lies on later statements: so rival values are ordered in
world time without anybody having linked them.
"""

from dataclasses import dataclass

import numpy as np

from erstwhile.recall.scene import Floats
from erstwhile.recall.signals import Table
from erstwhile.recall.weights import Weights
from erstwhile.types import DAY

INTENTS = ("other", "current", "as_of", "history", "event", "why", "connected")
STATE_INTENTS = slice(1, 4)
FINALISTS = 56
_SITTING = DAY // 24


@dataclass(frozen=True)
class Scores:
    """By row, except `inputs`, which has a row for each of the `finalists`."""

    relevance: Floats
    score: Floats
    finalists: np.ndarray
    inputs: Floats


def sigmoid(logits: Floats) -> Floats:
    """Log odds to probabilities."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits), np.float32)


def log_odds(chances: np.ndarray) -> Floats:
    """Probabilities as log odds, short of the extremes."""
    clipped = np.clip(chances, 1e-3, 1 - 1e-3)
    return np.asarray(np.log(clipped / (1 - clipped)), np.float32)


def softmax(scores: Floats) -> Floats:
    """Scores to shares along the last axis."""
    raised = np.exp(scores - scores.max(-1, keepdims=True))
    return np.asarray(raised / raised.sum(-1, keepdims=True), np.float32)


def intents(weights: Weights, asked: Floats, vector: Floats | None) -> Floats:
    """How likely the question is to be of each of `INTENTS`, from its wording and, if there is one, its vector."""
    if vector is None:
        return softmax(np.append(asked, 1) @ weights["intent_by_wording"])
    return softmax(np.concatenate([vector, asked, [1]]) @ weights["intent"])


def asks_why(intent: Floats) -> bool:
    """Whether a question is likely enough to want a cause that causes are searched for."""
    return bool(intent[INTENTS.index("why")] > 0.15)


def expectations(weights: Weights, vector: Floats | None, table: Table) -> Floats:
    """Signals fitted on the vectors themselves: how like an answer to this question, or to any, each row looks."""
    vectors, spread = table.vectors, table.centred
    if vector is None or vectors is None or spread is None:
        return np.full((len(table.since), 4), np.nan, np.float32)
    expected = spread @ (vector @ weights["answer_in"] @ weights["answer_out"])
    signals = np.column_stack([expected, expected - expected.max(), vectors @ weights["prior"]])
    signals[~vectors.any(1)] = np.nan
    return np.asarray(signals, np.float32)


def relevance_inputs(table: Table, intent: Floats, expected: Floats) -> Floats:
    """A row for each candidate: its own signals, then the question's."""
    of_question = np.concatenate([table.asked, intent])
    return np.hstack([table.signals, expected, np.tile(of_question, (len(expected), 1))], dtype=np.float32)


def _follows(since: np.ndarray, said: np.ndarray) -> np.ndarray:
    """Whether each column comes after each row in world time.

    Dated news that follows an undated statement in one sitting corrects it: "I live in Pune", "I moved last week".
    """
    pause = said[None] - said[:, None]
    corrects = (since == said)[:, None] & (since < said)[None] & (pause > 0) & (pause < _SITTING)
    return np.asarray(((since[None] > since[:, None]) | corrects) & ~corrects.T)


def order_inputs(table: Table, inputs: Floats, logits: Floats, intent: Floats) -> tuple[np.ndarray, Floats]:
    """The finalists' rows, and their inputs with how each stands among its rivals."""
    rows = np.argsort(-np.where(table.eligible, logits, -np.inf), kind="stable")[:FINALISTS]
    rows = rows[table.eligible[rows]]
    logits, since = logits[rows], table.since[rows]
    chance = sigmoid(logits)
    against = -np.log1p(-0.95 * chance)
    relative = np.exp(logits - logits.max(initial=-np.inf))
    spread = table.centred[rows] if table.centred is not None else np.zeros((len(rows), 1), np.float32)
    alike = np.clip(spread @ spread.T, 0, 1) * (1 - np.eye(len(rows), dtype=np.float32))
    holds = since <= table.target
    follows = _follows(since, table.said[rows])
    later, earlier = follows & holds[None], follows.T
    replaced = [
        later @ against,
        np.log1p(later @ relative),
        (later * alike) @ against,
        (later * relative).max(1, initial=0),
    ]
    now, then, story = intent[STATE_INTENTS]
    standing = [
        logits,
        logits - logits.max(initial=-np.inf),
        *replaced,
        *(values * (now + then) for values in (*replaced, ~holds)),
        np.log1p(earlier @ relative),
        np.log1p((earlier & ~holds[None]) @ relative),
        alike @ relative / (relative.sum() + 1e-6),
        (alike * relative).max(1, initial=0),
        story * logits,
    ]
    return rows, np.hstack([inputs[rows], np.array(standing, np.float32).T])


def score(weights: Weights, table: Table, intent: Floats, *, fitted_encoder: bool) -> Scores:
    """Score every candidate. Those that are not finalists keep their order of relevance below the rest."""
    vector = table.vector if fitted_encoder else None
    inputs = relevance_inputs(table, intent, expectations(weights, vector, table))
    logits = weights.network("relevance")(inputs)
    rows, final = order_inputs(table, inputs, logits, intent)
    best = logits[rows] + weights.network("order")(final)
    scores = logits - logits[rows].min(initial=0) + best.min(initial=0) - 1e-3
    scores[rows] = best
    return Scores(sigmoid(logits), scores, rows, final)
