"""Consolidate exams that the pair model was not fitted on, and show what was linked.

    python benchmarks/consolidation_check.py STORES EXAM... [--first N] [--show]

Where questions name stale records, a link is confirmed if some question has both its ends among its evidence and
stale records. That is a lower bound on precision: not every change is asked about.
"""

import argparse
import shutil
import tempfile
from itertools import islice
from pathlib import Path

from erstwhile import Memory
from erstwhile.bench.exams import load, open_exam, store_path
from erstwhile.language.display import one_line


def check(exam, stores, show):
    with open_exam(exam, stores, consolidate=False) as built:
        settings = built.engine.settings
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copy(store_path(exam, stores), scratch)
        with Memory(copy, settings=settings) as memory:
            report = memory.consolidate()
            found = memory.links.list(limit=1_000)
    chains = [{*question.evidence, *question.stale} for question in exam.questions if question.stale]
    replacements = [link for link in found if link.kind != "caused_by"]
    confirmed = [link for link in replacements if any({link.later.ref, link.earlier.ref} <= one for one in chains)]
    print(
        f"{exam.name}: {report.examined} records in {report.seconds:.1f} s, {report.qualifying} pairs qualified,"
        f" {len(replacements)} replacements ({len(confirmed)} confirmed), {report.causes} causal links"
    )
    for link in found if show else ():
        texts = (one_line(record.text, 160) for record in (link.later, link.earlier))
        print(f"  {'+' if link in confirmed else ' '} {link.confidence:.2f}", f" <{link.kind}> ".join(texts))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("stores", type=Path, help="a folder that keeps the embedded exams between runs")
    parser.add_argument("exams", type=Path, nargs="+")
    parser.add_argument("--first", type=int, help="only this many exams from each path")
    parser.add_argument("--show", action="store_true", help="print every link")
    options = parser.parse_args()
    for path in options.exams:
        for exam in islice(load(path), options.first):
            check(exam, options.stores, options.show)


if __name__ == "__main__":
    main()
