"""What the maker of the released stores and their tests share: the imported files, and one way to read a store."""

import fcntl
import gzip
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from erstwhile.types import plain

DATA = Path(__file__).parents[1] / "data"
SCHEMA = "released_schema"
"""Stands for the schema's name in a PostgreSQL dump."""
ORIGINAL = Path("/tmp/erstwhile-release")
"""Where the files were when they were imported. A store knows a file by a hash of its path, so this cannot vary."""
MODIFIED = 1_750_000_000
IMPORTS = [
    *((name, None) for name in ("claude-code.jsonl", "hooked.jsonl", "conversations.json", "mem0.json")),
    *((f"{name}.{suffix}", None) for name in ("ids-times", "ids", "times", "bare") for suffix in ("csv", "jsonl")),
    *((name, None) for name in ("same-ids.csv", "linked.jsonl", "diary.md", "recipes", "till/README.md")),
    *((name, "ada/bakery") for name in ("handbook.md", "bare.csv", "linked.jsonl", "recipes")),
]
"""Each path under `data/imported/`, and the scope that was asked for."""


def lay_out(folder, modified):
    shutil.copytree(DATA / "imported", folder, dirs_exist_ok=True)
    for path in folder.rglob("*.*"):
        os.utime(path, (modified, modified))
    subprocess.run(["git", "init", "--quiet", folder / "till"], check=True)
    return folder


@contextmanager
def original_folder(modified=MODIFIED):
    """The files at the path that the release saw. Test runs on one machine take turns at it."""
    with ORIGINAL.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(ORIGINAL, ignore_errors=True)
        ORIGINAL.mkdir(mode=0o700)
        try:
            yield lay_out(ORIGINAL, modified)
        finally:
            shutil.rmtree(ORIGINAL)


def snapshot(memory, now):
    """All that the documented calls return, by id. What the passing of time would change is read as at `now`."""

    def by_id(items):
        return {item.id: item for item in items}

    intentions, work = memory.intentions, memory.work
    keys = {"cutoff": "ada/bakery", "van": "ada/bakery", "orders": "ada", "door": "ada/garden"}
    times = ("2025-02-15", "2025-03-15", "2025-06-15", None)
    return plain(
        {
            "records": by_id(memory.records()),
            "links": by_id(memory.links.list(limit=500)),
            "history": {key: memory.facts.history(key, scope=scope) for key, scope in keys.items()},
            "facts": {
                key: [memory.facts.get(key, as_of=at, scope=scope) for at in times] for key, scope in keys.items()
            },
            "beliefs": by_id(memory.beliefs.all(history=True)),
            "open": by_id(intentions.open(now)),
            "due": sorted(one.id for one in intentions.due(now)),
            "zombies": sorted(one.id for one in intentions.zombies(now)),
            "closed": by_id(one for one in intentions.all() if one.status in ("completed", "cancelled")),
            "fires": {one.id: intentions.fires(one.id) for one in intentions.all()},
            "priorities": by_id(memory.priorities.open() + memory.priorities.closed()),
            "work": work.history("s1", scope="ada/bakery"),
            "work items": by_id(work.items()),
        }
    )


class Release:
    """The files of one released store."""

    def __init__(self, folder, location):
        self.folder, self.location = folder, location
        self.returned = json.loads(self.read("returned.json"))

    def read(self, name):
        return gzip.decompress((self.folder / f"{name}.gz").read_bytes())

    def install(self):
        if self.folder.name == "sqlite":
            Path(self.location).write_bytes(self.read("store.db"))
            return
        from postgres_support import direct, schema_of

        with direct(self.location) as connection:
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
            connection.execute(self.read("store.sql").decode().replace(SCHEMA, schema_of(self.location)))

    def differences(self, memory):
        return list(differences(self.returned["snapshot"], snapshot(memory, self.returned["now"])))


def differences(then, now, path=()):
    """Where a snapshot differs from the recorded one. A result may have gained fields; nothing else may change."""
    if isinstance(then, dict) and isinstance(now, dict) and not {"meta", "value"} & set(path):
        for key in sorted(then.keys() | now.keys() if len(path) < 2 else then):
            yield from differences(then.get(key, "absent"), now.get(key, "absent"), (*path, key))
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for place, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, (*path, place))
    elif then != now:
        yield path, then, now
