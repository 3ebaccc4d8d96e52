"""How long `due()` takes among many open intentions, what the bridge adds to a write, and how late a watcher is.

python benchmarks/agenda_speed.py [--open 10000]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta

from erstwhile import Memory
from erstwhile.agenda import bridge


def timed(call, repeats):
    """The median and the 95th percentile of a call's time, in milliseconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append((time.perf_counter() - start) * 1000)
    return f"median {statistics.median(times):.3f} ms, p95 {sorted(times)[int(repeats * 0.95)]:.3f} ms"


def fill(memory, count):
    """Waiting intentions with each of the five triggers in turn."""
    later, last = datetime.now(UTC) + timedelta(days=1), None
    with memory.engine.store.writing():
        for number in range(count):
            trigger = (
                {"due": later + timedelta(minutes=number)},
                {"on_event": f"event {number}"},
                {"when": {"key": f"key {number}", "op": ">", "value": 5}},
                {"after": [last]},
                {},
            )[number % 5]
            last = memory.intentions.add(f"task {number}", **trigger).id


def lateness(memory, count=10):
    """Seconds from each due time until the real command prints the fire."""
    command = [sys.executable, "-m", "erstwhile", "intend", "watch", "--json", "--db", memory.location]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            memory.intentions.add("ready", due="now")
            watcher.stdout.readline()
            for number in range(count):
                memory.intentions.add("fire", due=timedelta(seconds=0.5 + 0.37 * number))
            fires = (json.loads(watcher.stdout.readline()) for _ in range(count))
            return [(datetime.now(UTC) - datetime.fromisoformat(fire["due_at"])).total_seconds() for fire in fires]
        finally:
            watcher.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--open", type=int, default=10_000)
    count = parser.parse_args().open
    with tempfile.TemporaryDirectory() as folder, Memory(f"{folder}/memory.db") as memory:
        fill(memory, count)
        print(f"due(), {count} open, none due:", timed(memory.intentions.due, 200))
        memory.facts.set("key 2", 1)
        print("the same with now=:", timed(lambda: memory.intentions.due(datetime.now(UTC)), 200))
        late = lateness(memory)
        print(f"watcher: median {statistics.median(late):.2f} s late, worst {max(late):.2f} s")
        for total in (11, 100, 1000):
            with memory.engine.store.writing():
                for _ in range(total - len(memory.intentions.due())):
                    memory.intentions.add("overdue", due=datetime.now(UTC))
            print(f"due(), {total} due:", timed(memory.intentions.due, 50))
        print("handover():", timed(memory.handover, 3))
        record = memory.remember("The parser now accepts tabs, and the tests pass.", source="operator", wait=False)
        row = memory.engine.require(record.id)
        print("bridge, an ordinary message:", timed(lambda: bridge.notice(memory.engine, row), 2000))


if __name__ == "__main__":
    main()
