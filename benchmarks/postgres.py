"""PostgreSQL against SQLite: Recall@10 on each exam, and speed on a large store.

    python benchmarks/postgres.py "$(scripts/postgres start)" --compare benchmarks/exams
    python benchmarks/postgres.py "$(scripts/postgres start)" --pool POOL.db --size 200000

Each store is a scratch schema that is dropped afterwards.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from statistics import mean

from scale_grow import grow
from scale_measure import add_options, in_new_process

from erstwhile import Memory
from erstwhile.bench.exams import load
from erstwhile.bench.exams.stores import exam_settings
from erstwhile.store import open_store

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from postgres_support import direct, scratch_location


def recall_at_ten(location, exam):
    """Load an exam through the public API, and score each question that has evidence."""
    with Memory(location, settings=exam_settings()) as memory:
        if (written := memory.remember_many(exam.rows)).problems or written.notes:
            sys.exit(f"{exam.name}: {(written.problems + written.notes)[0]}")
        memory.consolidate()
        scores = []
        for question in exam.questions:
            if question.evidence:
                hits = memory.recall(question.text, now=question.now, scope=question.scope).hits
                scores.append(len({hit.ref for hit in hits} & set(question.evidence)) / len(set(question.evidence)))
        return scores


def compare(url, paths, most):
    scores = defaultdict(list)
    for exam in (exam for path in paths for exam in islice(load(path), most)):
        with tempfile.TemporaryDirectory() as folder, scratch_location(url) as location:
            both = recall_at_ten(Path(folder, "exam.db"), exam), recall_at_ten(location, exam)
        scores[exam.set] += zip(*both, strict=True)
    print("| Exam | Questions | SQLite | PostgreSQL | Questions that differ |\n|---|---|---|---|---|")
    for name, pairs in scores.items():
        means = " | ".join(f"{mean(column):.3f}" for column in zip(*pairs, strict=True))
        print(f"| {name} | {len(pairs)} | {means} | {sum(first != second for first, second in pairs)} |")


@contextmanager
def graph_built_last(connection):
    """Building the HNSW index in one go is several times quicker than inserting into it."""
    (definition,) = connection.execute("SELECT pg_get_indexdef('sketches_by_signs'::regclass)").fetchone()
    connection.execute("DROP INDEX sketches_by_signs")
    yield
    connection.execute(definition)


def speed(url, given):
    with scratch_location(url) as location:
        start = time.monotonic()
        with closing(open_store(given.pool)) as pool, closing(open_store(location)) as store, direct(location) as admin:
            with graph_built_last(admin):
                grow(store, pool, given.size)
            # What autovacuum does within a minute of a large import.
            admin.execute("VACUUM ANALYZE records, passages, voices, postings, posting_sample, sketches")
            sizes = "SELECT sum(pg_total_relation_size(format('%I', tablename))) FROM pg_tables"
            (size,) = admin.execute(f"{sizes} WHERE schemaname = current_schema()").fetchone()
        figures = {"load_s": time.monotonic() - start, "tables_mb": int(size) / 1e6}
        figures |= in_new_process(location, given.exams, given.hold_lock)
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("--compare", nargs="+", default=[], metavar="PATH", help="exams to score on both stores")
    parser.add_argument("--most", type=int, help="only this many exams from each of those paths")
    parser.add_argument("--pool", type=Path, help="a store of real messages, to copy into PostgreSQL and time")
    parser.add_argument("--size", type=int, default=200_000)
    add_options(parser)
    given = parser.parse_args()
    if not (given.pool.is_file() if given.pool else given.compare):
        parser.error("give --compare, or an existing store as --pool")
    if given.compare:
        compare(given.url, given.compare, given.most)
    if given.pool:
        speed(given.url, given)


if __name__ == "__main__":
    main()
