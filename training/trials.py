"""Take labelled questions through the stages that need the reader, and keep their candidates for fitting."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import translations
from exam_examples import HELD
from questions import PROMPT

from erstwhile import Memory
from erstwhile.bench.exams import NO_ANSWER, Exam, Question, open_exam
from erstwhile.bench.fitting import calibration, shipped
from erstwhile.bench.fitting.training import fit_ranking
from erstwhile.context import selection
from erstwhile.language import prompts
from erstwhile.language.questions import split_parts
from erstwhile.recall import pipeline
from erstwhile.recall.candidates import Candidates
from erstwhile.recall.inquiry import inquire
from erstwhile.recall.proposing import propose
from erstwhile.recall.query import make_query
from erstwhile.recall.scene import open_scene
from erstwhile.recall.weights import SHIPPED, Weights, load
from erstwhile.store import records

_AS_PROMPTS = {"current": 2, "paraphrase": 1, "exact": 3, NO_ANSWER: 6}
"""One in how many questions of a family is put to `context` too."""


@dataclass(frozen=True)
class Trial:
    """`parts` holds the candidates as `recall` has them, or with a `gist`, as `context` has."""

    exam: Exam
    question: Question
    weights: Weights
    parts: list[Candidates]
    numbers: dict[str, int]
    """The record that each ref of the exam names."""
    gist: prompts.Gist | None = None

    def among(self, numbers: Sequence[int], refs: Sequence[str]) -> list[bool]:
        """Which of some records are named by `refs`."""
        named = {self.numbers.get(ref) for ref in refs}
        return [number in named for number in numbers]


def first_stage(others: Sequence[Exam], work: Path, name: str) -> Weights:
    """Weights for the first ranking from the reader's own exams and `others`, so that it is new to all the rest."""
    if not (path := work / f"first-stage-{name}.npz").exists():
        exams = [*(exam for exam in translations.own_exams() if exam.name not in HELD), *others]
        examples = shipped.gather(exams, work / "stores", load(SHIPPED))
        fitted = fit_ranking(examples, str(load(SHIPPED)["encoder"]))
        verdict = calibration.fit_verdict([calibration.try_out(fitted, example) for example in examples])
        Weights(fitted.arrays | verdict).save(path)
    return load(path)


def trials(exam: Exam, weights: Weights, stores: Path, *, off: Sequence[str] = ()) -> Iterator[Trial]:
    """An exam's trials. With features `off`, only those of `context`."""
    with open_exam(exam, stores, ("tracing", *off)) as memory:
        pages = records.pages(memory.engine.store, records.selection())
        numbers = {row.ref or row.id: row.n for page in pages for row in page}
        for question in exam.questions:
            trial = Trial(exam, question, weights, [], numbers)
            one_in = _AS_PROMPTS.get(question.family) if exam.set == exam.name else None
            if question.family == PROMPT or (one_in and zlib.crc32(question.text.encode()) % one_in == 0):
                yield _of_context(memory, trial)
            if question.family != PROMPT and not off and len(split_parts(question.text)) == 1:
                yield _of_recall(memory, trial)


def _of_recall(memory: Memory, trial: Trial) -> Trial:
    question = trial.question
    with open_scene(
        memory.engine, make_query(memory.engine, question.text, now=question.now, scope=question.scope), []
    ) as scene:
        found = propose(scene, inquire(scene, trial.weights, question.text))
        return replace(trial, parts=[pipeline.studied(found, trial.weights, [])] if found else [])


def _of_context(memory: Memory, trial: Trial) -> Trial:
    question, gist = trial.question, prompts.read(trial.question.text)
    query = make_query(memory.engine, question.text, now=question.now, scope=question.scope, history=False)
    with open_scene(memory.engine, query, []) as scene:
        return replace(trial, gist=gist, parts=selection.studied(scene, trial.weights, gist, lambda _: False, []))
