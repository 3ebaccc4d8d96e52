"""Score the order after each stage of recall, and time the stages.

    python benchmarks/stages.py STORES EXAM... [--first N]

Questions of several parts are left out.
"""

import argparse
import time
from collections import defaultdict
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean

from erstwhile.bench.attempts import Attempt
from erstwhile.bench.exams import load, open_exam
from erstwhile.bench.metrics import metric
from erstwhile.language.questions import split_parts
from erstwhile.recall import reading, reranking
from erstwhile.recall.comparing import compare, settle
from erstwhile.recall.explaining import explain
from erstwhile.recall.inquiry import inquire
from erstwhile.recall.proposing import propose
from erstwhile.recall.query import make_query
from erstwhile.recall.scene import open_scene
from erstwhile.recall.weights import in_force
from erstwhile.store import records

METRICS = [metric(name) for name in ("hit@1", "recall@10", "stale_error")]


def attempts(engine, question):
    """Each stage's name, and the answer that recall would give if it reranked straight after it."""
    weights = in_force(engine)
    with open_scene(engine, make_query(engine, question.text, now=question.now, scope=question.scope), []) as scene:
        stages = {
            "propose": lambda _: propose(scene, inquire(scene, weights, question.text)),
            "read": lambda found: reading.read(found, reading.budget_for(found)),
            "explain": partial(explain, weights=weights),
            "compare": lambda found: settle(compare(found, reading.budget_for(found)), weights),
            "arrange": lambda found: reranking.arrange(reranking.rerank(found, weights)),
        }
        found = None
        for name, stage in stages.items():
            started = time.perf_counter()
            if (found := stage(found)) is None:
                return
            milliseconds = 1000 * (time.perf_counter() - started)
            order = (found if name == "arrange" else reranking.rerank(found, weights)).order[:10]
            rows = records.by_numbers(engine.store, order)
            yield name, Attempt(question, tuple(rows[n].ref for n in order), milliseconds=milliseconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("stores", type=Path, help="a folder that keeps the exams' stores between runs")
    parser.add_argument("exams", type=Path, nargs="+")
    parser.add_argument("--first", type=int, help="only this many exams from each path")
    options = parser.parse_args()
    options.stores.mkdir(parents=True, exist_ok=True)
    scored = defaultdict(list)
    for exam in (exam for path in options.exams for exam in islice(load(path), options.first)):
        with open_exam(exam, options.stores) as memory:
            for question in exam.questions:
                for name, attempt in attempts(memory.engine, question) if len(split_parts(question.text)) == 1 else ():
                    scored[name].append(attempt)
    for name, own in scored.items():
        figures = (f"{one.name} {mean:.3f}" for one in METRICS if (mean := one.mean(own)) is not None)
        print(f"{name:8}", *figures, f"{fmean(attempt.milliseconds for attempt in own):.1f} ms", sep="  ")


if __name__ == "__main__":
    main()
