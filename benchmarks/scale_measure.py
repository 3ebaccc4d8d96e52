"""Measure one store, on either database, in this process, and print the figures as JSON.

python benchmarks/scale_measure.py STORE [--exams PATH ...] [--hold-lock SECONDS]
"""

import argparse
import json
import resource
import subprocess
import sys
import time
import uuid
from pathlib import Path

import numpy as np

from erstwhile import Memory
from erstwhile.bench.exams import load_all
from erstwhile.index.vectors import quantised
from erstwhile.store import records
from erstwhile.store.protocol import View
from erstwhile.store.shortlist import COPIES

EXAMS = Path(__file__).parent / "exams"
QUESTIONS = 200
CANDIDATES = 40
"""How many passages `nearest` is asked for when its first ten are compared with the exact scan's."""
HOLDER = """
import sys
from erstwhile.store import open_store, state
store = open_store(sys.stdin.readline().strip())
with store.writing():
    state.mark_changed(store)
    print(flush=True)
    sys.stdin.read()
"""


def questions(paths):
    """A fixed sample of the exams' questions."""
    texts = sorted({question.text for exam in load_all(paths) for question in exam.questions})
    return [texts[index] for index in np.random.default_rng(0).permutation(len(texts))[:QUESTIONS]]


def milliseconds(call, arguments):
    times = []
    for argument in arguments:
        start = time.perf_counter()
        call(argument)
        times.append(1000 * (time.perf_counter() - start))
    return times


def peak_megabytes():
    """Linux's `ru_maxrss` starts from the parent's, so its own count is preferred."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def agreement(memory, asked):
    """The share of an exact scan's first ten that `nearest` also puts first. Ties with the tenth count."""
    store = memory.engine.store
    vectors = np.array([quantised(encoded.vector) for encoded in memory.engine.encoder().encode(asked)])
    best, last = [[] for _ in asked], 0
    query = "SELECT id, digest, vector FROM passages WHERE id > ? AND vector IS NOT NULL ORDER BY id LIMIT 50000"
    while rows := store.rows(query, last):
        last = rows[-1][0]
        stored = np.frombuffer(b"".join(row[2] for row in rows), np.int8).reshape(len(rows), -1)
        for kept, scores in zip(best, vectors.astype(np.float32) @ stored.astype(np.float32).T, strict=True):
            top = np.argpartition(-scores, min(200, len(rows) - 1))[:200]
            kept[:] = sorted([*kept, *((scores[i], *rows[i][:2]) for i in top)], reverse=True)[:200]
    shares = []
    for vector, kept in zip(vectors, best, strict=True):
        digests = [digest for _, _, digest in kept]
        exact = [score for place, (score, _, digest) in enumerate(kept) if digests[:place].count(digest) < COPIES][:10]
        good = {id for score, id, _ in kept if score >= exact[-1]}
        with store.reading():
            found = store.search(View()).nearest(vector, CANDIDATES)[:10].tolist()
        shares.append(len(good.intersection(found)) / len(exact))
    return float(np.mean(shares))


def under_lock(memory, location, asked, seconds):
    """Recall times with nobody writing, and then while another process holds the write lock. A failure raises."""
    usual, held = milliseconds(memory.recall, asked), []
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdin.write(f"{location}\n".encode())
        holder.stdin.flush()
        if not holder.stdout.readline():
            sys.exit("the write lock could not be taken")
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            held += milliseconds(memory.recall, asked)
    return {"unlocked_ms": np.median(usual), "locked_ms": np.median(held), "locked_slowest_ms": max(held)}


def measure(location, asked, hold_lock=0):
    """Each question is asked once, so no cache has seen it. Fifty notes are written, and stay in the store."""
    with Memory(location) as memory:
        (first,) = milliseconds(memory.recall, ["What was decided?"])
        recalls = milliseconds(memory.recall, asked)
        writes = milliseconds(memory.remember, [f"{text} ({uuid.uuid4().hex[:6]})" for text in asked[:50]])
        store = memory.engine.store
        figures = {
            "messages": records.count(store),
            "passages": store.rows("SELECT count(*) FROM passages")[0][0],
            "first_recall_ms": first,
            "recall_ms": np.median(recalls),
            "recall_p95_ms": np.percentile(recalls, 95),
            "write_ms": np.median(writes),
            "resident_mb": peak_megabytes(),
        }
        if hold_lock:
            figures |= under_lock(memory, location, asked, hold_lock)
        # Other questions: those above have just been stored as notes.
        return figures | {"first_ten": agreement(memory, asked[50:] or asked)}


def in_new_process(location, exams, hold_lock=0):
    """`measure`, with no memory or cache left over from building the store."""
    command = [sys.executable, __file__, str(location), "--hold-lock", str(hold_lock), "--exams", *map(str, exams)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def add_options(parser):
    parser.add_argument("--exams", nargs="+", default=[EXAMS], help="where the questions come from")
    parser.add_argument("--hold-lock", type=float, default=0, metavar="SECONDS", help="also recall beside a writer")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store")
    add_options(parser)
    given = parser.parse_args()
    print(json.dumps(measure(given.store, questions(given.exams), given.hold_lock)))
