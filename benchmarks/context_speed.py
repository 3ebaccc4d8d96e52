"""Time `Memory.context`, warm and with no session, so that nothing is written to the store.

python benchmarks/context_speed.py STORE [--prompts 100]
"""

import argparse
import time
from itertools import islice
from pathlib import Path

import numpy as np

from erstwhile import Memory
from erstwhile.bench.exams import load


def main() -> None:
    """Put the exams' prompts to a store, and print the median and 95th percentile."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--prompts", type=int, default=100)
    options = parser.parse_args()
    asked = (prompt.text for exam in load(Path(__file__).with_name("exams")) for prompt in exam.prompts)
    spent = []
    with Memory(options.store) as memory:
        for prompt in islice(asked, options.prompts + 1):
            began = time.perf_counter(), time.process_time()
            if notices := memory.context(prompt).notices:
                raise SystemExit(notices[0])
            spent.append((time.perf_counter() - began[0], time.process_time() - began[1]))
    for name, seconds in zip(("elapsed", "processor"), np.array(spent[1:]).T, strict=True):
        median, p95 = np.percentile(seconds, [50, 95]) * 1000
        print(f"{name:<10} p50 {median:.0f} ms  p95 {p95:.0f} ms")


if __name__ == "__main__":
    main()
