"""Score the real histories through the public API, each with a reader and networks that were fitted on the other."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

import histories

from erstwhile import Memory
from erstwhile.bench import attempts, metrics
from erstwhile.bench.configs import Config
from erstwhile.bench.exams import Exam, load_all, open_exam
from erstwhile.models import reading
from erstwhile.recall import weights


@contextmanager
def in_place_of_shipped(reader: Path, networks: Path) -> Iterator[None]:
    """Have this process use another reader and other networks around it."""
    shipped = reading.FOLDER, weights.AROUND_READER
    for reading.FOLDER, weights.AROUND_READER in ((reader, networks), shipped):
        reading.shipped.cache_clear()
        weights.around_reader.cache_clear()
        if reader == reading.FOLDER:
            yield


def figures(exam: Exam, memory: Memory) -> Iterator[tuple[str, float]]:
    """One value of a measure for each question, prompt, memory shown and rule listed."""
    for question in exam.questions:
        attempt = attempts.attempt(memory, Config(), question)
        yield "milliseconds", attempt.milliseconds
        if not question.evidence:
            yield "false finds", attempt.verdict == "found"
            continue
        yield from ((f"hit@{k}", metrics.hit(attempt, k)) for k in (1, 5))
        yield from (("found", attempt.verdict == "found"), ("refused", attempt.verdict == "nothing"))
        yield from [("stale error", metrics.stale_error(attempt))] if question.stale else ()
    for prompt in exam.prompts:
        right = [name in prompt.relevant for name in attempts.serving(memory, prompt).shown]
        yield from (("precision", one) for one in right)
        yield ("served", any(right)) if prompt.relevant else ("silent", not right)
    listed = {rule.ref for rule in memory.rules()}
    yield from (("messages wrongly listed as rules", row["ref"] in listed) for row in histories.without_rules(exam))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder that rebuild.py worked in")
    parser.add_argument("histories", type=Path, nargs=2, help="the exams code-a and code-b")
    options, pooled = parser.parse_args(), defaultdict(list)
    exams = list(load_all(options.histories))
    for exam, other in zip(exams, reversed(exams), strict=True):
        fitted = options.work / other.name
        with in_place_of_shipped(fitted / "int8", fitted / "around_reader.npz"), open_exam(exam, fitted) as memory:
            for name, value in figures(exam, memory):
                pooled[name].append((exam.name, value))
    for name, values in pooled.items():
        each = (fmean(value for of, value in values if of == exam.name) for exam in exams)
        print(
            f"{name:34} {fmean(value for _, value in values):.3f} of {len(values):3}", *(f"{one:.2f}" for one in each)
        )
