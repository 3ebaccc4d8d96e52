"""What one user's `context` and deletion cost among many users, against a store with that user alone.

    python benchmarks/many_users.py USERS.db [--users 10000]

Each user has 20 chat messages in the scope `users/N`, and all users take turns. The texts are the invented ones of
`exams/`, encoded once in USERS.db.pool. Both files are kept, and USERS.db is built again only when the schema or the
number of users has changed. The measuring is done on a copy.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

from scale_grow import add_copies, cards_of

from erstwhile import Memory
from erstwhile.store import derived, migrations, open_store, records, state
from erstwhile.types import DAY, present

MESSAGES, BATCH = 20, 2_000
ROLES = (("user", "operator"), ("assistant", "agent"))
EXAMS = Path(__file__).parent / "exams"


def lines(name, field):
    found = (line for path in sorted(EXAMS.glob(f"*/{name}")) for line in path.read_text("utf-8").splitlines())
    return list(dict.fromkeys(json.loads(line)[field] for line in found))


class Pool:
    """Encoded messages, from which any user's chat is copied without a model."""

    def __init__(self, path):
        if not path.exists():
            with Memory(draft := path.with_suffix(".draft")) as memory:
                rows = ({"text": text, "kind": "message"} for text in lines("messages.jsonl", "text"))
                memory.remember_many(rows)
            draft.rename(path)
        with closing(open_store(path)) as store:
            self.rows = records.after_number(store, 0, 10**6)
            self.cards = cards_of(store, self.rows, 0)
            self.settings = store.rows(
                "SELECT * FROM settings WHERE name LIKE 'encoder%' OR name = ?", derived.ANALYSER
            )
        self.start = present() - 30 * DAY

    def message(self, user, turn):
        row = random.Random(user * MESSAGES + turn).choice(self.rows)
        speaker, source = ROLES[turn % 2]
        place = {"scope": f"users/{user}", "session": f"chat-{user}", "at": self.start + turn * DAY + user}
        id = f"{records.key_of(f'{user} {turn}') % 2**60:015x}"
        return row._replace(id=id, speaker=speaker, source=source, **place)

    def fill(self, path, users):
        turns = [(user, turn) for turn in range(MESSAGES) for user in users]
        with closing(open_store(path)) as store:
            for name, value in self.settings:
                state.save_setting(store, name, value)
            for start in range(0, len(turns), BATCH):
                with store.writing():
                    add_copies(store, [self.message(*one) for one in turns[start : start + BATCH]], self.cards, 0)


def build(path, pool, users):
    schema = migrations.statements(range(1, migrations.latest_format() + 1), "sqlite")
    stamp, stamped = f"{users} {records.key_of(''.join(schema))}", Path(f"{path}.stamp")
    if not (path.exists() and stamped.exists() and stamped.read_text() == stamp):
        pool.fill(draft := Path(tempfile.mkdtemp(dir=path.parent), path.name), range(users))
        draft.replace(path)
        draft.parent.rmdir()
        stamped.write_text(stamp)


def measure(pool, folder, users, rounds):
    """Milliseconds by measure and store. The two stores take turns, so that a busy machine slows both."""
    times, prompts = defaultdict(lambda: defaultdict(list)), iter(lines("questions.jsonl", "question"))
    chosen = random.Random(0).sample(range(users), 2 * rounds)

    @contextmanager
    def timed(name, store):
        start = time.perf_counter()
        yield
        times[name][store].append(1000 * (time.perf_counter() - start))

    with Memory(folder / "many.db") as many:
        for user, other in zip(chosen[::2], chosen[1::2], strict=True):
            pool.fill(folder / f"{user}.db", [user])
            scope, asked = f"users/{user}", [next(prompts) for _ in range(4)]
            with Memory(folder / f"{user}.db") as alone:
                for store, memory in (("many", many), ("alone", alone)):
                    memory.context(asked[0], scope=scope)
                    with timed("context", store):
                        memory.context(asked[1], scope=scope)
                    if memory is many:
                        memory.remember(asked[0], scope=f"users/{other}", kind="message", source="agent")
                    with timed("context after another user's write", store):
                        memory.context(asked[2], scope=scope)
                    if memory is many:
                        memory.forget(scope=f"users/{other}")
                    with timed("context after another user's deletion", store):
                        memory.context(asked[3], scope=scope)
                    memory.trace.flush(5)
                    with timed("deleting the user", store):
                        assert memory.forget(scope=scope).records == MESSAGES
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("--users", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=15, help="how many users are measured; 0 only builds")
    options = parser.parse_args()
    pool = Pool(Path(f"{options.store}.pool"))
    build(options.store, pool, options.users)
    if not options.rounds:
        return
    with tempfile.TemporaryDirectory(dir=options.store.parent) as folder:
        with options.store.open("rb") as source, Path(folder, "many.db").open("wb") as copy:
            shutil.copyfileobj(source, copy)
            os.fsync(copy.fileno())  # or the first deletion would pay for flushing the copy
        times = measure(pool, Path(folder), options.users, options.rounds)
    print(f"| Median | Among {options.users:,} users | Alone | Ratio |\n|---|---|---|---|")
    for name, by_store in times.items():
        many, alone = (statistics.median(by_store[store]) for store in ("many", "alone"))
        print(f"| {name} | {many:.1f} ms | {alone:.1f} ms | {many / alone:.2f} |")


if __name__ == "__main__":
    main()
