"""The linear models that act on vectors: a question's intent, the answer that it expects, and priors of a passage."""

from collections.abc import Sequence

import numpy as np

from erstwhile.bench.fitting.examples import Example
from erstwhile.recall.pool import unit
from erstwhile.recall.ranking import INTENTS, softmax
from erstwhile.recall.scene import Floats

_RANK = 64
_ANSWER_RIDGE, _PRIOR_RIDGE, _INTENT_RIDGE = 3.0, 6.0, 1e-4
_VECTOR_SCALE = 2.0


def fit_projections(examples: Sequence[Example]) -> dict[str, np.ndarray]:
    """Fit on the examples that have vectors and were asked of a whole store."""
    usable = [e for e in examples if e.weight == 1 and e.table.vector is not None and e.evidence.any()]
    return _intents([e for e in usable if e.intent is not None]) | _answers(usable) | {"prior": _priors(usable)}


def _ridge(inputs: Floats, targets: Floats, ridge: float) -> Floats:
    return np.asarray(
        np.linalg.solve(inputs.T @ inputs + ridge * np.eye(inputs.shape[1]), inputs.T @ targets), np.float32
    )


def _vectors(example: Example) -> Floats:
    assert example.table.vectors is not None
    return example.table.vectors


def _intents(examples: Sequence[Example]) -> dict[str, np.ndarray]:
    wording = np.array([np.append(e.table.asked[: e.table.worded], 1) for e in examples], np.float32)
    vectors = np.array([e.table.vector for e in examples], np.float32) * np.float32(_VECTOR_SCALE)
    labels = np.eye(len(INTENTS), dtype=np.float32)[[e.intent or 0 for e in examples]]
    both = _multinomial(np.hstack([vectors, wording]), labels)
    both[: vectors.shape[1]] *= _VECTOR_SCALE
    return {"intent": both, "intent_by_wording": _multinomial(wording, labels)}


def _multinomial(inputs: Floats, labels: Floats) -> Floats:
    """Logistic regression by gradient descent with momentum. Rare classes count for more."""
    weights = labels @ labels.mean(0).clip(1e-3) ** -0.5
    weighted = inputs * (weights / weights.sum())[:, None]
    fitted, velocity = np.zeros((2, inputs.shape[1], labels.shape[1]), np.float32)
    for _ in range(300):
        velocity = 0.95 * velocity + weighted.T @ (softmax(inputs @ fitted) - labels) + _INTENT_RIDGE * fitted
        fitted -= 0.8 * velocity
    return np.asarray(fitted, np.float32)


def _answers(examples: Sequence[Example]) -> dict[str, np.ndarray]:
    """From a question's vector to that of its answers: "which car" leads to makes of car, not to the word."""
    questions = np.array([e.table.vector for e in examples], np.float32)
    answers = unit(np.array([e.table.centred[e.relevant].mean(0) for e in examples if e.table.centred is not None]))
    left, strengths, right = np.linalg.svd(_ridge(questions, answers, _ANSWER_RIDGE))
    return {"answer_in": left[:, :_RANK] * strengths[:_RANK], "answer_out": right[:_RANK]}


def _priors(examples: Sequence[Example]) -> Floats:
    """Two directions: towards passages that answer some question, and towards those that state a changing value."""
    seen: dict[tuple[str, bytes], tuple[Floats, list[float]]] = {}
    for example in examples:
        versioned = example.question.family in ("current", "as_of")
        for vector, relevant in zip(_vectors(example), example.relevant, strict=True):
            labels = seen.setdefault((example.exam, vector[:6].tobytes()), (vector, [0.0, 0.0]))[1]
            labels[0], labels[1] = max(labels[0], relevant), max(labels[1], relevant and versioned)
    exams = np.unique([exam for exam, _ in seen], return_inverse=True)[1]
    vectors = np.array([vector for vector, _ in seen.values()], np.float32)
    targets = np.array([labels for _, labels in seen.values()], np.float32)
    for exam in range(exams.max() + 1):  # what tells one exam from another is no prior
        own = exams == exam
        vectors[own] -= vectors[own].mean(0)
        targets[own] -= targets[own].mean(0)
    return _ridge(vectors, targets, _PRIOR_RIDGE)
