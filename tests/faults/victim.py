"""Programs for bad things to happen to: `python victim.py NAME ARGUMENTS`."""

import itertools
import os
import pwd
import resource
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from erstwhile import ErstwhileError, Memory, Settings
from erstwhile.index import rebuild
from erstwhile.store import migrations, open_store, state


def without_models(location):
    return Memory(location, settings=Settings(cache=Path(os.devnull, "none"), models=None, offline=True))


def say(*words):
    os.write(1, f"{' '.join(map(str, words))}\n".encode())


def die_after(location, words, count):
    """Be killed as soon as the `count`th statement with these words has run, and before it commits."""
    if "://" in location:
        from erstwhile.store.postgres.database import Database
    else:
        from erstwhile.store.sqlite.database import Database
    seen = itertools.count(1)

    def fatal(method):
        def run(self, sql, *parameters):
            with self.writing():
                result = method(self, sql, *parameters)
                if words in sql and next(seen) == int(count):
                    os.kill(os.getpid(), signal.SIGKILL)
            return result

        return run

    Database.run, Database.run_many = fatal(Database.run), fatal(Database.run_many)


def write(location, name):
    """Write for ever, saying how each write ended."""
    with without_models(location) as memory:
        for number in itertools.count():
            try:
                say("kept", memory.remember(f"Parcel {name}-{number} was delivered.", wait=False).text)
            except ErstwhileError as error:
                say("failed", error)


def ingest(location, path, words, count):
    with without_models(location) as memory:
        die_after(location, words, count)
        memory.ingest(path, wait=False)


def consolidate(location, words, count):
    with Memory(location) as memory:
        die_after(location, words, count)
        memory.consolidate()


def migrate(location, schema, words, count):
    migrations.SCHEMA = Path(schema)
    die_after(location, words, count)
    open_store(location)


def export(location, path):
    from erstwhile.upkeep.export import export

    export(without_models(location).engine, path, progress=lambda *_: os._exit(9))


def reindex(location, words, count):
    with without_models(location) as memory:
        die_after(location, words, count)
        rebuild.reindex(memory.engine)


def hold_lock(location):
    store = open_store(location)
    with store.writing():
        state.save_setting(store, "unfinished", "1")
        say("held")
        sys.stdin.readline()


def attempt(memory, text):
    try:
        say("kept", memory.remember(text, wait=False).text)
    except ErstwhileError as error:
        say("failed", error)
        return False
    return True


def fill_disk(folder, keep):
    """Write until there is no room, recall, make room and write again. Then copy the store out to `keep`."""
    ballast, limits = Path(folder, "ballast"), resource.getrlimit(resource.RLIMIT_FSIZE)
    ballast.write_bytes(bytes(1_000_000))
    if not os.path.ismount(folder):
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, limits[1]))
    with without_models(Path(folder, "memory.db")) as memory:
        attempt(memory, "The spare key is under the mat.")
        for number in range(2_000):
            if not attempt(memory, f"Entry {number}:" + " padding" * 500):
                break
        say("recalled", memory.recall("spare key").hits[0].text)
        ballast.unlink()
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        attempt(memory, "There is room again.")
    shutil.copytree(folder, keep)


def read_only(location):
    """Recall and try to write, as a user whom file modes bind."""
    with tempfile.TemporaryDirectory() as folder, without_models(Path(folder, "memory.db")) as memory:
        memory.remember("Import everything now: that user may not be able to read Python's files.")
        memory.context(memory.recall("Python's files").hits[0].text)
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(pwd.getpwnam("nobody").pw_gid)
        os.setuid(pwd.getpwnam("nobody").pw_uid)
    with without_models(location) as memory:
        say("recalled", memory.recall("spare key").hits[0].text)
        attempt(memory, "This cannot be written.")
        say("recalled", memory.recall("spare key").hits[0].text)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
