"""Kill writers, importers, migrations and rebuilds at random while they share a store. Exits 1 if anything was lost.

    python benchmarks/kills.py [--postgres URL] [--kills 2000]

Each round starts from the format 1 store of the tests, which six processes race to migrate and then work on. They run
without an encoder, so that their time is spent in transactions.
"""

import argparse
import itertools
import json
import logging
import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from multiprocessing.connection import wait
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from faults.support import whole_texts
from faults.victim import without_models
from promises.released import DATA, Release

from erstwhile.index import cards, rebuild
from erstwhile.store import derived, migrations

FORK = multiprocessing.get_context("fork")
ROLES = ("write", "write", "import", "import", "rebuild", "repair")
KILLS_A_ROUND, MIGRATIONS_KILLED, FILES, ROWS = 20, 4, 60, 20
names = itertools.count()


def work(role, name, location, folder, pipe):
    """Work for ever, saying what is being done and what has been acknowledged."""
    statements = migrations.statements
    migrations.statements = lambda *given: pipe.send(("doing", "migrate")) or statements(*given)
    memory = without_models(location)
    pipe.send(("doing", role))
    for number in itertools.count():
        if role == "write":
            pipe.send(("kept", [memory.remember(f"Parcel {name}-{number} was delivered.", wait=False).text]))
        elif role == "import":
            path = folder / f"{random.Random(f'{name}-{number}').randrange(FILES)}.jsonl"
            assert not memory.ingest(path, scope="yard", wait=False).problems
            pipe.send(("kept", texts_of(path)))
            path.touch()  # so that it is read again
        elif role == "rebuild":
            with memory.engine.store.writing():
                derived.outdate(memory.engine.store, cards.ANALYSER)
            rebuild.reindex(memory.engine)
            time.sleep(0.02)
        else:
            rebuild.repair(memory.engine)
            time.sleep(0.2)


def texts_of(path):
    return [json.loads(line)["text"] for line in path.read_text().splitlines()]


class Worker:
    def __init__(self, role, location, folder, acknowledged):
        self.role, self.doing, self.acknowledged = role, None, acknowledged
        self.pipe, theirs = FORK.Pipe(duplex=False)
        self.process = FORK.Process(target=work, args=(role, next(names), location, folder, theirs))
        self.process.start()
        theirs.close()

    def listen(self):
        with suppress(EOFError, OSError):
            while self.pipe.poll():
                kind, said = self.pipe.recv()
                if kind == "doing":
                    self.doing = said
                else:
                    self.acknowledged.update(said)

    def kill(self):
        """Whether it was still running."""
        self.process.kill()
        self.process.join()
        self.listen()
        self.pipe.close()
        return self.process.exitcode < 0


def play(location, folder, chance, totals):
    """One round."""
    release = Release(DATA / "format-1" / ("postgres" if "://" in location else "sqlite"), location)
    release.install()
    for number in range(FILES):
        rows = ({"text": f"Pallet {number}-{row} left the yard.", "at": "2025-03-01T09:00Z"} for row in range(ROWS))
        (folder / f"{number}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    acknowledged = set()
    workers = [Worker(role, location, folder, acknowledged) for role in ROLES]
    for left in range(KILLS_A_ROUND, 0, -1):
        while True:
            for worker in workers:
                worker.listen()
            spared = (None,) if left > KILLS_A_ROUND - MIGRATIONS_KILLED else (None, "migrate")
            if busy := [worker for worker in workers if worker.doing not in spared]:
                break
            wait([worker.pipe for worker in workers])
        victim = chance.choice(busy)
        time.sleep(chance.uniform(0, 0.04 if victim.doing == "migrate" else 0.3))
        totals["failed"] += not victim.kill()
        totals[f"kills in {victim.doing}"] += 1
        workers[workers.index(victim)] = Worker(victim.role, location, folder, acknowledged)
    totals["failed"] += sum(not worker.kill() for worker in workers)

    with without_models(location) as memory:
        rebuild.reindex(memory.engine)
        old = release.returned["snapshot"]["records"]
        changed = [path for path, *_ in release.differences(memory) if path[0] != "records" or path[1] in old]
    stored = Counter(text for text in whole_texts(location) if text.startswith(("Parcel", "Pallet")))
    totals["acknowledged"] += len(acknowledged)
    totals["lost"] += len(acknowledged - stored.keys()) + len(changed)
    totals["doubled"] += sum(count > 1 for count in stored.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--postgres", metavar="URL", help="a server to make scratch schemas on; by default SQLite")
    parser.add_argument("--kills", type=int, default=2_000)
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    totals, chance = Counter(), random.Random(0)
    for _ in range(-(-given.kills // KILLS_A_ROUND)):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            location = str(folder / "kills.db")
            if given.postgres:
                from postgres_support import scratch_location

                location = stack.enter_context(scratch_location(given.postgres))
            play(location, folder, chance, totals)
    print(json.dumps(dict(sorted(totals.items()))))
    sys.exit(any(totals[fault] for fault in ("failed", "lost", "doubled")))


if __name__ == "__main__":
    main()
