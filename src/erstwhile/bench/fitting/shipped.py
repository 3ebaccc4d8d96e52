"""Fit the weights that ship, and measure them by cross-validation through the public API."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from erstwhile.bench.exams import Exam, open_exam
from erstwhile.bench.fitting import calibration
from erstwhile.bench.fitting.examples import FOREIGN, Example, collect
from erstwhile.bench.fitting.training import fit_ranking
from erstwhile.errors import InputError
from erstwhile.recall.weights import Weights

_FOREIGN_PER_EXAM = 24


@dataclass(frozen=True)
class Fitted:
    """Weights from every exam, and for each exam the weights of a fit that never saw it."""

    weights: Weights
    unseen: dict[str, Weights]


def kind_of(exam: Exam) -> str:
    """Exams of one kind ask the same sort of question, so one's questions may have answers in another."""
    families = {question.family for question in exam.questions}
    if exam.set != exam.name:
        return exam.set
    return "life" if "anchored" in families else "work" if "multihop" in families else "notes"


def gather(exams: Sequence[Exam], folder: Path, start: Weights | None) -> list[Example]:
    """Examples from every exam, with some questions of another kind of exam, which have no answer there."""
    examples: list[Example] = []
    for exam in exams:
        strangers = [q for other in exams if kind_of(other) != kind_of(exam) for q in other.questions]
        strangers = [q for q in strangers if q.family not in ("window", "event")]  # any store has its own events
        count = min(_FOREIGN_PER_EXAM, len(exam.questions) // 4, len(strangers))
        foreign = [
            replace(question, family=FOREIGN, evidence=(), stale=(), now=exam.questions[0].now)
            for question in random.Random(exam.name).sample(strangers, count)
        ]
        with open_exam(exam, folder) as memory:
            examples += collect(memory, [*exam.questions, *foreign], start, set=exam.set, exam=exam.name)
    return examples


def assign_folds(exams: Sequence[Exam], folds: int | None) -> dict[str, int]:
    """Whole exams go to a fold. Each kind is dealt round all the folds, or with None is a fold of its own."""
    kinds = defaultdict(list)
    for exam in exams:
        kinds[kind_of(exam)].append(exam.name)
    fold_of = {
        name: kind if folds is None else place % folds
        for kind, names in enumerate(kinds.values())
        for place, name in enumerate(sorted(names))
    }
    if len(set(fold_of.values())) < 3:
        raise InputError("paths", "cross-validation needs exams for at least three folds")
    return fold_of


def fit_all(
    examples: Sequence[Example], fold_of: dict[str, int], encoder: str, report: Callable[[str], None]
) -> Fitted:
    """The verdict is always fitted on how rankings did on exams that they had not seen."""
    rankings, trials = {}, {}
    for fold in sorted(set(fold_of.values())):
        report(f"fitting without fold {fold + 1}")
        rankings[fold] = fit_ranking([e for e in examples if fold_of[e.exam] != fold], encoder)
        trials[fold] = [calibration.try_out(rankings[fold], e) for e in examples if fold_of[e.exam] == fold]

    def with_verdict(ranking: Weights, without: int | None) -> Weights:
        others = [trial for fold, own in trials.items() if fold != without for trial in own]
        return Weights(ranking.arrays | calibration.fit_verdict(others))

    unseen = {fold: with_verdict(ranking, fold) for fold, ranking in rankings.items()}
    report("fitting on everything")
    return Fitted(
        with_verdict(fit_ranking(examples, encoder), None), {name: unseen[fold] for name, fold in fold_of.items()}
    )
