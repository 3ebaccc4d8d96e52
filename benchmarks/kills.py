"""Eight processes write to one store while they are killed at random, 200 times. Exits 1 if anything was lost.

    python benchmarks/kills.py [--db PATH|URL]

Writers use `wait=False`, so that their time is spent in transactions and not in the encoder.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from faults.support import start, whole_texts


def write_and_kill(location, processes, kills):
    """What the writers said of each write. Each is killed only once it has begun writing."""
    chance, lines = random.Random(0), []
    writers = [start("write", location, f"P{number}") for number in range(processes)]
    try:
        for number in range(processes, processes + kills):
            victim = writers.pop(chance.randrange(processes // 2))  # one of the older, which are under way
            lines.append(victim.stdout.readline())
            time.sleep(chance.uniform(0, 0.1))
            victim.kill()
            with victim:
                lines += victim.stdout.readlines()
            writers.append(start("write", location, f"P{number}"))
    finally:
        for writer in writers:
            writer.kill()
            lines += writer.communicate()[0].splitlines()
    return [line.strip() for line in lines]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--db", help="a new, empty store; by default a temporary file")
    parser.add_argument("--processes", type=int, default=8)
    parser.add_argument("--kills", type=int, default=200)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        location = given.db or str(Path(folder, "kills.db"))
        lines = write_and_kill(location, max(given.processes, 2), given.kills)
        stored = Counter(whole_texts(location))
    acknowledged = [line.removeprefix("kept ") for line in lines if line.startswith("kept ")]
    faults = {
        "failed": len(lines) - len(acknowledged),
        "lost": sum(text not in stored for text in acknowledged),
        "doubled": sum(count > 1 for count in stored.values()),
    }
    print(json.dumps({"kills": given.kills, "acknowledged": len(acknowledged), "stored": stored.total(), **faults}))
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
