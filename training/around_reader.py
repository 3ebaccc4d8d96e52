"""Fit the small networks that weigh what the reader says: the final order, the verdict, and what `context` shows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import questions
from exam_examples import HELD
from trials import Trial, first_stage, trials

from erstwhile.bench.exams import NO_ANSWER, Exam
from erstwhile.bench.fitting.networks import Recipe, blank, padded, pointwise, train
from erstwhile.bench.fitting.training import listwise, parts_of
from erstwhile.context import selection
from erstwhile.recall import comparing, reranking, verdict
from erstwhile.recall.ranking import log_odds, sigmoid
from erstwhile.recall.weights import SHIPPED, Weights, load

RERANK = Recipe(hidden=28, members=3, epochs=14, batch=32, rate=0.004, decay=0.002, linear_decay=0.002, dropout=0.06)
CHANGE = Recipe(hidden=12, members=3, epochs=15, batch=64, rate=0.004, decay=0.004, linear_decay=0.01, dropout=0.05)
VERDICT = Recipe(hidden=12, members=4, epochs=25, batch=64, rate=0.004, decay=0.004, linear_decay=0.004, dropout=0.08)
INJECT = Recipe(hidden=16, members=3, epochs=20, batch=32, rate=0.004, decay=0.01, linear_decay=0.01, dropout=0.08)
FALSE_FINDS, REFUSED = 0.06, 0.04
"""The shares, of questions with no answer and with one, that the verdict's thresholds are set to let through."""
SHOWN = {"inject": (0.4, 0.33), "inject_unread": (0.4, 0.4)}
"""The chance that a prompt's best candidate must reach to be shown, and that any other must."""
_ROWS = 64
_OF_THE_PAST = ("as_of", "history", questions.PAST)
_NEAR_MISS = 0.3
"""The weight, as a prompt, of a question with no answer: to show what is near it does little harm."""
Arrays = dict[str, np.ndarray]


def collect(public: Sequence[Exam], work: Path) -> Iterator[Trial]:
    """Every trial. In each, both the reader and the first ranking meet a history that they were not fitted on."""
    unseen = [first_stage(public[1::2], work, "odd"), first_stage(public[::2], work, "even")]
    for exam, weights in [
        (questions.of_cases(), load(SHIPPED)),
        *((one, unseen[0]) for one in questions.of_own_exams()),
    ]:
        for off in ((), ("reader",), ("reader", "semantic", "tokens")):
            yield from trials(exam, weights, work / "stores", off=off)
    for place, exam in enumerate(public):
        yield from trials(exam, unseen[place % 2], work / "stores")


def write_unseen(every: Sequence[Trial], public: Sequence[Exam], folder: Path) -> None:
    """For measuring: a weights file for each exam, in which no network was fitted on it."""
    folder.mkdir(exist_ok=True)
    first = {trial.exam.name: trial.weights for trial in every}
    for names in (HELD, [exam.name for exam in public[::2]], [exam.name for exam in public[1::2]]):
        arrays = fit_recall([trial for trial in every if trial.exam.name not in names])
        for name in names:
            Weights(first[name].arrays | arrays).save(folder / f"{name}.npz")


def fit(every: Sequence[Trial]) -> Arrays:
    """The contents of `around_reader.npz`."""
    arrays = fit_recall(every)
    every = _settled(every, arrays)
    return arrays | fit_inject(every, "inject", read=True) | fit_inject(every, "inject_unread", read=False)


def fit_recall(every: Sequence[Trial]) -> Arrays:
    """The networks of `recall`, each fitted on what those before it give."""
    arrays = fit_change(every)
    asked = _settled([trial for trial in every if not trial.gist and trial.parts and trial.parts[0].answers], arrays)
    arrays |= fit_rerank(asked)
    return arrays | fit_verdict(asked, Weights(arrays))


def _settled(every: Sequence[Trial], arrays: Arrays) -> list[Trial]:
    weights = Weights(arrays)
    return [replace(trial, parts=[comparing.settle(part, weights) for part in trial.parts]) for trial in every]


def fit_change(every: Sequence[Trial]) -> Arrays:
    """What is added to the reader's log odds that the later of a pair ends the earlier one's answer."""
    known, rows = questions.changes(), []
    for trial in every:
        question, listed = trial.question, trial.exam.set == trial.exam.name
        for part in (part for part in trial.parts if part.pairs):
            for (pair, chance, _), inputs in zip(part.pairs, comparing.inputs(part), strict=True):
                old, new = (statement.row.ref or "" for statement in pair)
                holds = old in question.evidence and question.family not in _OF_THE_PAST
                ends = old in question.stale and new in question.evidence and question.family == "current"
                # Public chats list no changes, and a case's neighbours are not labelled under their names there.
                if holds or (listed and not (old.startswith(questions.DOMAINS) and new.startswith(questions.DOMAINS))):
                    label = not holds and (ends or (trial.exam.name, old, new) in known)
                    rows.append(([inputs], [chance], [label], [_weight(trial)]))
    inputs, chances, labels, weights = (np.array(column, np.float32) for column in zip(*rows, strict=True))
    loss = pointwise(labels, weights)

    def slope(outputs: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return loss(outputs + log_odds(chances[chosen]), chosen)

    return parts_of("change", train(blank(inputs, weights > 0), inputs, slope, CHANGE))


def fit_rerank(asked: Sequence[Trial]) -> Arrays:
    """What is added to the first score, by a softmax over each question's candidates."""
    lists = []
    for trial in asked:
        found, question = trial.parts[0], trial.question
        numbers, inputs = reranking.inputs(found)
        evidence, stale = (np.array(trial.among(numbers, refs)) for refs in (question.evidence, question.stale))
        if evidence.any() and not evidence.all():
            start, weight = found.scores[found.rows(numbers)], np.full(len(numbers), _weight(trial), np.float32)
            lists.append((inputs, start, evidence, stale, weight))
    inputs, start, evidence, stale, weights = (padded(column, _ROWS) for column in zip(*lists, strict=True))
    slope = listwise(np.where(weights > 0, start, np.float32(-50)), evidence, stale, weights[:, :1])
    return parts_of("rerank", train(blank(inputs, weights > 0), inputs, slope, RERANK))


def fit_verdict(asked: Sequence[Trial], ordering: Weights) -> Arrays:
    """The chance that the first five hits hold evidence, and the thresholds on it."""
    ranked = [reranking.arrange(reranking.rerank(trial.parts[0], ordering)) for trial in asked]
    pairs = list(zip(asked, ranked, strict=True))
    inputs = np.array([[verdict.read_inputs(trial.weights, found)] for trial, found in pairs])
    labels = np.array(
        [[any(trial.among(verdict.judged_records(found), trial.question.evidence))] for trial, found in pairs]
    )
    weights = np.array([[_weight(trial)] for trial in asked], np.float32)
    network = train(blank(inputs, weights > 0), inputs, pointwise(labels, weights), VERDICT)
    chances = sigmoid(network(inputs[:, 0]))
    answerable = np.array([bool(trial.question.evidence) for trial in asked])
    bars = np.quantile(chances[answerable], REFUSED), np.quantile(chances[~answerable], 1 - FALSE_FINDS)
    return parts_of("read_verdict", network) | {"read_thresholds": np.array(bars, np.float32)}


def fit_inject(every: Sequence[Trial], name: str, *, read: bool) -> Arrays:
    """The chance that what is shown for a record holds evidence."""
    lists = []
    for trial in every:
        for part in trial.parts if trial.gist else ():
            if trial.gist and bool(part.answers) == read:
                numbers, inputs = selection.inputs(part, trial.gist)
                weight = _weight(trial) * (_NEAR_MISS if trial.question.family == NO_ANSWER else 1)
                labels = np.array(
                    [any(trial.among(selection.shown_for(part, n), trial.question.evidence)) for n in numbers]
                )
                lists.append((inputs, labels, np.full(len(numbers), weight, np.float32)))
    inputs, labels, weights = (padded(column, _ROWS) for column in zip(*lists, strict=True))
    network = train(blank(inputs, weights > 0), inputs, pointwise(labels, weights), INJECT)
    return parts_of(name, network) | {f"{name}_thresholds": np.array(SHOWN[name], np.float32)}


def _weight(trial: Trial) -> float:
    """The cases are many and written like the reader's training, so each counts for less than an exam's question."""
    return 0.7 if trial.exam.set == "cases" else 1.0
