"""Score the exam in `languages/`: each language's questions on its own turns, and on those of every other.

python benchmarks/across_languages.py [--keep STORES]
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from erstwhile.bench import metrics
from erstwhile.bench.attempts import attempt
from erstwhile.bench.configs import DEFAULT
from erstwhile.bench.exams import load, open_exam

ENGLISH = "en"
COLUMNS = ("recall@10", "of English", "hit@1", "stale error", "false finds", "found, right", "refused")


def groups(turns: str, questions: str) -> list[str]:
    if turns == questions:
        return [turns]
    if ENGLISH in (turns, questions):
        return ["across", "English questions" if questions == ENGLISH else "English turns"]
    return ["across", "neither in English"]


def recall(attempts: list) -> float:
    return fmean(metrics.recall(one, 10) for one in attempts if one.question.evidence)


def figures(attempts: list, english: float) -> list[float]:
    answerable = [one for one in attempts if one.question.evidence]
    return [
        recall(attempts),
        recall(attempts) / english,
        fmean(metrics.hit(one, 1) for one in answerable),
        fmean(metrics.stale_error(one) for one in answerable if one.question.stale),
        fmean(one.verdict == "found" for one in attempts if not one.question.evidence),
        fmean(one.verdict == "found" and metrics.hit(one, 5) for one in answerable),
        fmean(one.verdict == "nothing" for one in answerable),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder to keep the stores in")
    keep, made = parser.parse_args().keep, defaultdict(list)
    exams = list(load(Path(__file__).with_name("languages")))
    with TemporaryDirectory() as scratch:
        for exam in exams:
            with open_exam(exam, keep or scratch) as memory:
                for other in exams:
                    attempts = [attempt(memory, DEFAULT, question) for question in other.questions]
                    for group in groups(exam.name, other.name):
                        made[group] += attempts
    print(" " * 18, *(f"{name:>12}" for name in COLUMNS))
    for group in sorted(made, key=len):
        print(f"{group:18}", *(f"{value:12.2f}" for value in figures(made[group], recall(made[ENGLISH]))))
