"""Exams: what to remember, what to ask, and which records answer."""

from erstwhile.bench.exams.loading import load, load_all
from erstwhile.bench.exams.shapes import NO_ANSWER, Exam, Prompt, Question
from erstwhile.bench.exams.stores import open_exam, store_path

__all__ = ["NO_ANSWER", "Exam", "Prompt", "Question", "load", "load_all", "open_exam", "store_path"]
