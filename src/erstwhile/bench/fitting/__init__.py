"""Fit recall's weights: from nothing on labelled exams (`shipped`), or a correction on a user's own exam (`refit`)."""

from collections.abc import Sequence

import numpy as np

from erstwhile.bench.exams import Question
from erstwhile.bench.fitting import calibration, training
from erstwhile.bench.fitting.examples import collect
from erstwhile.bench.fitting.networks import Recipe
from erstwhile.errors import InputError
from erstwhile.memory import Memory
from erstwhile.recall import pipeline
from erstwhile.recall.query import make_query
from erstwhile.recall.weights import SHIPPED, Weights, load

_CORRECTION = Recipe(hidden=0, members=1, epochs=30, batch=16, rate=0.005, decay=0.0, linear_decay=0.3)


def refit(memory: Memory, questions: Sequence[Question]) -> Weights:
    """The shipped weights with a linear correction to the order, and new verdict thresholds, for one store.

    A few dozen questions cannot carry more than that.
    """
    shipped = load(SHIPPED)
    examples = list(collect(memory, questions, shipped))
    if not any(example.evidence.any() for example in examples):
        raise InputError("questions", "no question's evidence is among its candidates, so there is nothing to fit")
    own = memory.engine.encoder().fingerprint == str(shipped["encoder"])
    prepared = [training.prepare(shipped, example, with_vector=own) for example in examples]
    order = training.fit_order(examples, prepared, shipped.network("relevance"), shipped.network("order"), _CORRECTION)
    fitted = Weights(shipped.arrays | training.parts_of("order", order))
    engine, read = memory.engine, {}
    for question in questions:
        query = make_query(engine, question.text, now=question.now, scope=question.scope)
        read[question] = pipeline.recall(engine, query, fitted).strength
    answerable = np.array([bool(question.evidence) for question in read])
    bars = calibration.bars(np.array(list(read.values())), answerable, shipped["read_thresholds"])
    trials = [calibration.try_out(fitted, example, with_vector=own) for example in examples]
    unread = calibration.thresholds(fitted.network("verdict"), trials, shipped["thresholds"])
    return Weights(fitted.arrays | {"thresholds": unread, "read_thresholds": bars})
