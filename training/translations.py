"""Exams in and across other languages, for fitting."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from exam_examples import EXAMS

from erstwhile.bench.exams import Exam, load

HISTORIES, QUESTIONS = Path(__file__).with_name("languages"), Path(__file__).with_name("translations.tsv")


def own_exams() -> Iterator[Exam]:
    """The project's English exams, with some of their questions in other languages too."""
    lines = [line.split("\t") for line in QUESTIONS.read_text(encoding="utf-8").splitlines()]
    for exam in load(EXAMS):
        asked = {question.id: question for question in exam.questions}
        more = [replace(asked[id], id=f"{id}-{code}", text=text) for name, id, code, text in lines if name == exam.name]
        yield replace(exam, questions=[*exam.questions, *more])


def histories() -> Iterator[Exam]:
    """Histories in other languages, asked in their own, in English and in a third."""
    return load(HISTORIES)
