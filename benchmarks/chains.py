"""What a long chain of versions costs, in processor time, against a chain of ten. All the data is invented.

    python benchmarks/chains.py FOLDER [--versions 10000]

The stores are built in FOLDER once and used again. `padded` holds ten versions and as many other records as make it
the size of the long store, which shows what any larger store costs.
"""

import argparse
import itertools
import logging
import shutil
import statistics
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

from erstwhile import Memory
from erstwhile.index.backlog import catch_up

KINDS = ("fact", "link")
KEY = "kiln temperature"
PEOPLE = ("Ines", "Rafael", "Noor", "Tomas", "Wen", "Adaeze")
CHORES = ("watered the ferns", "paid the van insurance", "ordered blue glaze", "swept the yard", "mended the awning")
QUESTION = f"What is the {KEY}?"


def hour(number):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=number)


def write(memory, kind, number, previous):
    if kind == "fact":
        return memory.facts.set(KEY, number, at=hour(number)).id
    return memory.remember(f"The {KEY} is {number} degrees.", at=hour(number), supersedes=previous).id


def build(path, kind, versions, others):
    if path.exists():
        return
    partial = path.with_suffix(".part")
    partial.unlink(missing_ok=True)
    with Memory(partial, off=("semantic", "tokens")) as memory:
        notes = zip(range(others), itertools.cycle(itertools.product(PEOPLE, CHORES)))
        memory.remember_many({"text": f"{who} {did} in week {n}.", "at": hour(n)} for n, (who, did) in notes)
        previous = None
        with memory.engine.store.writing():
            for number in range(versions):
                previous = write(memory, kind, number, previous)
    with Memory(partial) as memory:
        catch_up(memory.engine)
    partial.rename(path)


def operations(memory, kind, versions):
    """Each operation by name. The recalls are checked for the right version first."""
    ids = [record.id for record in memory.records() if KEY in record.text]
    middle = versions // 2
    then = hour(middle) + timedelta(minutes=5)
    for options, number in (({}, -1), ({"as_of": then}, middle), ({"now": then}, middle)):
        assert memory.recall(QUESTION, **options).hits[0].id == ids[number], (kind, versions, options)
    calls = {
        "recall": lambda: memory.recall(QUESTION),
        "recall as_of": lambda: memory.recall(QUESTION, as_of=then),
        "recall now": lambda: memory.recall(QUESTION, now=then),
        "recall unrelated": lambda: memory.recall("Who paid the van insurance?"),
        "context": lambda: memory.context(f"Set the {KEY} for tonight's firing"),
        "get": lambda: memory.get(ids[middle]),
    }
    if kind == "fact":
        calls |= {"facts.get": lambda: memory.facts.get(KEY), "facts.all": memory.facts.all}
    else:
        calls["repeated write"] = lambda: write(memory, kind, 1, ids[0])
    return calls | {"write": lambda: ids.append(write(memory, kind, len(ids), ids[-1]))}


def milliseconds(calls, rounds):
    """The median time of each call, taking them in turns. Other threads are left out, since idle ones spin."""
    times = [[] for _ in calls]
    for _ in range(rounds):
        for call, own in zip(calls, times, strict=True):
            began = time.thread_time()
            call()
            own.append(1000 * (time.thread_time() - began))
    return [statistics.median(own) for own in times]


def main():
    logging.disable(logging.WARNING)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--versions", type=int, default=10_000)
    parser.add_argument("--others", type=int, default=30, help="unrelated records in every store")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    shapes = (10, given.others), (10, given.others + given.versions - 10), (given.versions, given.others)
    print(f"{'':24}{'ten':>8}{'padded':>8}{'long':>8}{'/ten':>8}{'/padded':>8}")
    for kind in given.kinds:
        with ExitStack() as stack:
            stores = []
            for place, (versions, others) in enumerate(shapes):
                build(path := given.folder / f"{kind}-{versions}-{others}.db", kind, versions, others)
                memory = stack.enter_context(Memory(shutil.copy(path, given.folder / f"scratch-{place}.db")))
                stores.append(operations(memory, kind, versions))
            for name in stores[0]:
                ten, padded, long = milliseconds([calls[name] for calls in stores], given.rounds)
                print(f"{kind} {name:19}{ten:8.2f}{padded:8.2f}{long:8.2f}{long / ten:8.2f}{long / padded:8.2f}")


if __name__ == "__main__":
    main()
