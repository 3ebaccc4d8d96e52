"""Time `consolidate()` on a large store, then after 100 more messages.

    python benchmarks/consolidation_speed.py STORE [--messages 200000]

The messages are sentences from the project's exams, recombined, so far more of them look like news than in real
traffic. STORE is built once; each run works on a copy.
"""

import argparse
import json
import random
import re
import shutil
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from erstwhile import Memory

START = datetime(2024, 1, 1, tzinfo=UTC)


def messages(first, count):
    paths = sorted(Path(__file__).parent.glob("exams/*/messages.jsonl"))
    texts = [json.loads(line)["text"] for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
    sentences = [sentence for text in texts for sentence in re.split(r"(?<=[.!?]) ", text)]
    for number in range(first, first + count):
        chance = random.Random(number)
        yield {
            "text": " ".join(chance.sample(sentences, 2)),
            "at": START + timedelta(minutes=3 * number),
            "session": f"s{number // 20}",
            "speaker": ("user", "assistant")[number % 2],
            "kind": "message",
        }


def timed(title, path):
    """In a store opened afresh, as a scheduled run would be."""
    started, cpu = time.perf_counter(), time.process_time()
    with Memory(path) as memory:
        report = memory.consolidate()
    print(f"{title}: {time.perf_counter() - started:.1f} s, {time.process_time() - cpu:.1f} s of CPU\n  {report}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", type=Path)
    parser.add_argument("--messages", type=int, default=200_000)
    options = parser.parse_args()
    with Memory(options.store) as memory:
        memory.remember_many(messages(0, options.messages))
    with tempfile.TemporaryDirectory(dir=options.store.parent) as scratch:
        copy = shutil.copy(options.store, scratch)
        timed(f"{options.messages:,} messages", copy)
        with Memory(copy) as memory:
            memory.remember_many(messages(options.messages, 100))
        timed("100 more", copy)


if __name__ == "__main__":
    main()
