"""Three processes compete for fires while one after another is killed with SIGKILL.

    python benchmarks/agenda_crashes.py [--fires 1000] [--seconds 20] [--db PATH|URL]

Each worker notes every first attempt at a fire, and every repeat, in a log outside the store. All three are
watchers. With `--tick` one calls `tick`, whose caller may die holding a fire; that one must then still be due.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from erstwhile import Memory
from erstwhile.agenda.watcher import Watcher


def work(db, log, ticks):
    """Take fires until killed."""
    out = os.open(log, os.O_WRONLY | os.O_APPEND)

    def deliver(delivery):
        return os.write(out, f"{delivery.intention.id} {delivery.attempt}\n".encode()) > 0

    with Memory(db) as memory:
        while ticks:
            for fire in memory.intentions.tick():
                os.write(out, f"{fire.id} 1\n".encode())
            time.sleep(0.05)
        Watcher(memory.engine, deliver, lease=2).run()


def trial(db, log, fires, seconds, tick=False):
    """Run the trial and count what happened."""
    chance = random.Random(0)
    log.touch()

    def start(number):
        mode = ["--tick"] if tick and number == 0 else []
        return subprocess.Popen([sys.executable, __file__, "--db", db, "--worker", str(log), *mode])

    with Memory(db) as memory:
        first = datetime.now(UTC) + timedelta(seconds=1)
        with memory.engine.store.writing():
            times = [first + timedelta(seconds=chance.uniform(0, seconds)) for _ in range(fires)]
            ids = [memory.intentions.add("fire", due=moment).id for moment in times]
        workers, kills = [start(number) for number in range(3)], 0
        try:
            while datetime.now(UTC) < max(times):
                kill_one(workers, start, log, chance)
                kills += 1
            deadline = time.monotonic() + 120
            while unfinished(memory, ids) and time.monotonic() < deadline:
                time.sleep(0.2)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
        recorded = [len(memory.intentions.fires(id)) for id in ids]
        due = {one.id for one in memory.intentions.due()}
    lines = Counter(tuple(line.split()) for line in log.read_text().splitlines())
    delivered = Counter(id for id, _ in lines.elements())
    return {
        "fires": fires,
        "kills": kills,
        "lost": sum(count == 0 or id not in due for id, count in zip(ids, recorded, strict=True)),
        "doubled": sum(count > 1 for count in recorded) + sum(count > 1 for count in lines.values()),
        "undelivered": sum(id not in delivered for id in ids),
        "taken_over": sum(attempt != "1" for _, attempt in lines),
        "delivered_again": sum(count > 1 for count in delivered.values()),
    }


def kill_one(workers, start, log, chance):
    """Kill a worker just after the log has grown, when it is likeliest to be in the middle of a fire."""
    time.sleep(chance.uniform(0.1, 0.5))
    size, deadline = log.stat().st_size, time.monotonic() + 5
    while log.stat().st_size == size and time.monotonic() < deadline:
        time.sleep(0.001)
    number = chance.randrange(len(workers))
    workers[number].kill()
    workers[number].wait()
    workers[number] = start(number)


def unfinished(memory, ids):
    store = memory.engine.store
    with store.reading():
        fired, leased = (store.rows(f"SELECT count(*) FROM intention_{name}")[0][0] for name in ("fires", "leases"))
    return fired < len(ids) or leased


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fires", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--db", help="an empty store; by default a scratch file")
    parser.add_argument("--tick", action="store_true")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        return work(options.db, options.worker, options.tick)
    with tempfile.TemporaryDirectory() as folder:
        db = options.db or f"{folder}/memory.db"
        result = trial(db, Path(folder) / "log", options.fires, options.seconds, options.tick)
    print(json.dumps(result))
    return int(bool(result["lost"] or result["doubled"] or (result["undelivered"] and not options.tick)))


if __name__ == "__main__":
    sys.exit(main())
