"""An acknowledged write is on disk: after a fork, when the files are moved or removed, and with the clock set back."""

import multiprocessing
import os
import shutil
import sqlite3
import threading
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path

import pytest
from faults.support import whole_texts

from erstwhile import Memory, types
from erstwhile.errors import StoreError
from erstwhile.upkeep.copying import backup
from erstwhile.upkeep.doctor import doctor

FORK = multiprocessing.get_context("fork") if hasattr(os, "fork") else None
forks = pytest.mark.skipif(not FORK, reason="this system cannot fork")


def ended(process):
    process.join(120)
    process.kill()
    return process.exitcode


@forks
def test_workers_forked_from_a_busy_parent_keep_their_writes_when_it_closes(location):
    memory, stop, parent_closed = Memory(location), threading.Event(), FORK.Event()
    memory.remember("The ferry leaves at nine.")
    written = []

    def keep_busy():
        while not stop.is_set():
            written.append(memory.remember(f"Parent {len(written)}").text)
            memory.recall("When does the boat go?")

    def work(name):
        memory.remember(f"Worker {name} began")
        parent_closed.wait(120)
        memory.remember(f"Worker {name} went on")
        assert "ferry" in memory.recall("When does the boat go?").hits[0].text

    busy = threading.Thread(target=keep_busy)
    busy.start()
    workers = [FORK.Process(target=work, args=(name,)) for name in "abc"]
    for worker in workers:
        worker.start()
    stop.set()
    busy.join()
    memory.close()
    parent_closed.set()

    assert [ended(worker) for worker in workers] == [0, 0, 0]
    wanted = [f"Worker {name} {step}" for name in "abc" for step in ("began", "went on")]
    assert sorted(whole_texts(location)) == sorted(["The ferry leaves at nine.", *written, *wanted])


@forks
def test_a_child_forked_inside_a_transaction_is_refused_and_harms_nothing(db):
    def work():
        with pytest.raises(StoreError, match="forked"):
            Memory(db).remember("From the child", wait=False)

    with Memory(db) as memory, memory.engine.store.writing():
        memory.remember("From the parent", wait=False)
        (child := FORK.Process(target=work)).start()
        assert ended(child) == 0
    assert whole_texts(db) == ["From the parent"]


@pytest.mark.parametrize("how", ["deleted", "moved", "replaced"])
def test_a_store_that_has_lost_its_file_acknowledges_nothing_and_spoils_nothing(db, tmp_path, how):
    with Memory(db) as memory:
        memory.remember("First", wait=False)
        backup(db, tmp_path / "backup.db")
        memory.remember("Second", wait=False)
        if how == "deleted":
            for file in tmp_path.glob("memory.db*"):
                file.unlink()
        elif how == "moved":
            Path(db).rename(tmp_path / "moved.db")
        else:
            (tmp_path / "backup.db").replace(db)
        with pytest.raises(StoreError, match=how):
            memory.remember("Third", wait=False)
        with Memory(db) as again:
            again.remember("Fourth", wait=False)
            memory.close()
            again.remember("Fifth", wait=False)
    assert whole_texts(db) == ["First"] * (how == "replaced") + ["Fourth", "Fifth"]
    assert how != "moved" or whole_texts(tmp_path / "moved.db") == ["First", "Second"]


def test_a_file_deleted_in_the_middle_of_a_write_fails_it(db):
    with Memory(db) as memory, pytest.raises(StoreError, match="deleted"), memory.engine.store.writing():
        memory.remember("First", wait=False)
        Path(db).unlink()


@pytest.mark.parametrize("how", ["by hand", "by another copy of SQLite"])
def test_writes_go_on_when_the_log_is_removed(db, tmp_path, how):
    with Memory(db) as memory, Memory(db) as second:
        memory.remember("First", wait=False)
        if how == "by hand":
            for ending in ("-wal", "-shm"):
                Path(db + ending).unlink()
        else:
            with closing(sqlite3.connect(db)) as other:
                assert other.execute("SELECT text FROM records").fetchall() == [("First",)]
        memory.remember("Second", wait=False)
        second.remember("Third", wait=False)
        (tmp_path / "crash").mkdir()
        for ending in ("", "-wal"):
            with suppress(FileNotFoundError):
                shutil.copy(db + ending, tmp_path / "crash")
    assert whole_texts(tmp_path / "crash" / "memory.db") == whole_texts(db) == ["First", "Second", "Third"]


@pytest.fixture
def shift_clock(monkeypatch):
    """Moves the system's clock, as every module reads it."""
    real = types.datetime

    def shift(**by):
        class Shifted(real):
            @classmethod
            def now(cls, tz=None):
                return real.now(tz) + timedelta(**by)

        monkeypatch.setattr(types, "datetime", Shifted)

    return shift


@pytest.mark.parametrize("hours", [3, 9_000])
def test_later_writes_stay_later_when_the_clock_is_set_back(location, shift_clock, hours):
    with Memory(location) as memory:
        note = memory.remember("Gate A", wait=False)
        memory.facts.set("gate", "A")
        memory.retire(note.id)
        memory.work.save(session="s", goal="Paint the gate")
    shift_clock(hours=-hours)
    with Memory(location) as memory:
        memory.remember_many([{"text": "Gate B"}, {"text": "Gate C"}, {"text": "Gate B"}], wait=False)
        memory.facts.set("gate", "B")
        memory.restore(note.id)
        memory.work.save(session="s", goal="Oil the gate")
        said = ["Gate A", "gate: A", "Gate B", "Gate C", "Gate B", "gate: B"]
        assert [record.text for record in memory.records()] == said
        assert memory.facts.get("gate").value == "B"
        assert memory.get(note.id).state == "current"
        assert memory.work.get(session="s").goal == "Oil the gate"


def test_one_write_under_a_clock_that_was_far_ahead_does_not_misdate_the_rest(location, shift_clock):
    with Memory(location) as memory:
        lasting = memory.remember("Door code 44", ttl="30d")
        shift_clock(days=400)
        memory.facts.set("gate", "A")
        memory.retire(lasting.id)
        shift_clock(days=0)
        memory.restore(lasting.id)
        assert memory.get(lasting.id).state == "current"
        assert memory.facts.set("gate", "B").at < lasting.at + timedelta(1)
        assert memory.facts.get("gate").value == "B"
        shift_clock(days=500)
        assert memory.facts.get("gate").value == "B"


def test_doctor_frees_a_store_that_began_under_a_clock_that_was_far_ahead(db, shift_clock):
    shift_clock(days=9_000)
    with Memory(db) as memory:
        ahead = memory.remember("Written under a wrong clock")
        shift_clock(days=0)
        assert memory.remember("Written after it").at > ahead.at
        assert "clock" in [finding.name for finding in doctor(db).findings]
        assert "clock" not in [finding.name for finding in doctor(db, repair=True).findings]
        assert memory.remember("Written today").at < ahead.at - timedelta(8_000)
