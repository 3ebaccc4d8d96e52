"""The resident process comes and goes, and no turn is lost whatever happens to it."""

import os
import shutil
import signal
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from erstwhile import Memory
from erstwhile.agents import channel, cold
from erstwhile.ingest import spool
from erstwhile.store import promises

KEY = "ghp_" + "a1B2" * 9


def test_it_starts_on_demand_privately_catches_up_and_leaves_when_idle(harness):
    harness.env["ERSTWHILE_IDLE_SECONDS"] = "6"
    chat = harness.session("one")
    chat.prompt("The first words on a cold machine.")
    harness.until(lambda: harness.texts() == ["The first words on a cold machine."])
    (socket,) = harness.runtime.glob("*.sock")
    assert stat.S_IMODE(socket.stat().st_mode) & 0o077 == 0
    with Memory(harness.db) as memory:
        harness.until(lambda: harness.warm() and not memory.recall("first words").lag.records)

        def consolidated():
            if not harness.pids():  # on a busy machine it may leave first
                harness.warm()
            return memory.engine.store.rows("SELECT 1 FROM bookmarks")

        harness.until(consolidated)
    harness.until(lambda: not harness.pids())
    assert list(harness.runtime.iterdir()) == []


def test_it_is_replaced_when_outdated_killed_or_frozen_and_ends_with_its_store(harness):
    harness.env |= {"ERSTWHILE_CACHE": str(harness.folder / "no-models"), "ERSTWHILE_OFFLINE": "1"}
    del harness.env["ERSTWHILE_HOOK_SECONDS"]
    chat, seen = harness.session("one"), []

    def replaced():
        (pid,) = harness.warm().pids()
        assert pid not in seen
        seen.append(pid)
        return pid

    replaced()
    harness.env["ERSTWHILE_OFF"] = "graph"
    chat.prompt("Said to an outdated process.")
    os.kill(replaced(), signal.SIGKILL)
    chat.prompt("Said to a dead process.")
    os.kill(replaced(), signal.SIGSTOP)
    os.utime(next(harness.runtime.glob("*.lock")), (0, 0))
    chat.prompt("Said to a frozen process.")
    replaced()
    expected = [f"Said to {what} process." for what in ("an outdated", "a dead", "a frozen")]
    harness.until(lambda: harness.texts() == expected)
    shutil.rmtree(Path(harness.db).parent)
    harness.until(lambda: not harness.pids())
    assert not Path(harness.db).parent.exists()


def test_on_either_database_it_captures_and_makes_way_for_busier_stores(harness, location):
    harness.db = location
    harness.session("one").prompt("Said before the others came.")
    assert harness.texts() == ["Said before the others came."]
    for name in "abc":
        (harness.runtime / f"{name}.sock").touch()
        os.utime(harness.runtime / f"{name}.sock", (2**32, 2**32))
    harness.until(lambda: not harness.pids())


def test_a_locked_store_still_answers_and_the_turn_waits_masked(warm):
    warm.session("before", "vault").prompt("The vault door code changes every Thursday at noon.")
    folder = spool.folder(warm.db)
    with closing(sqlite3.connect(warm.db, isolation_level=None, timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        shown = warm.session("locked", "vault").prompt(
            f"When does the vault door code change? {KEY}<private>shh</private>"
        )
        (waiting,) = spool.waiting(folder)
        assert "every Thursday" in shown
        assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, waiting)] == [0o700, 0o600]
        assert KEY not in waiting.read_text()
        assert "shh" not in waiting.read_text()
    warm.until(lambda: warm.texts(session="locked") == ["When does the vault door code change? [secret]"])


def test_forget_reaches_a_turn_that_is_still_spooled(db, tmp_path):
    event = spool.Event("prompt", 1_700_000_000_000_000, "s", str(tmp_path), "The tortoise is called Quillon.")
    with Memory(db) as memory:
        spool.put(spool.folder(db), event)
        memory.forget(session="s")
        assert spool.waiting(spool.folder(db)) == []
        assert list(memory.records()) == []


def test_an_event_takes_effect_once_and_a_broken_file_holds_nothing_up(memory, location, tmp_path, monkeypatch):
    from erstwhile.upkeep import captured

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    folder, hour = spool.folder(location), 3_600_000_000
    first = spool.Event("prompt", 1_700_000_000_000_000, "s", str(tmp_path), "yes")
    for event in (first, first._replace(at=first.at + hour), first):
        spool.put(folder, event)
        (folder / "0.json").write_text("{")
        captured.settle(memory.engine)
    assert [record.text for record in memory.records()] == ["yes", "yes"]
    assert spool.waiting(folder) == []


def test_with_no_resident_process_the_hook_captures_and_answers_from_keywords(harness):
    harness.env["ERSTWHILE_IDLE_SECONDS"] = "0"
    harness.session("one", "farm").prompt("The tractor service is booked with Okonkwo Agricultural.")
    assert "Okonkwo" in harness.session("two", "farm").prompt("Who is the tractor service booked with?")
    assert list(harness.runtime.iterdir()) == []


@pytest.mark.parametrize("idle_seconds", ["0", "60"])
def test_a_captured_turn_is_read_against_the_open_promises(harness, idle_seconds):
    harness.env["ERSTWHILE_IDLE_SECONDS"] = idle_seconds
    chat = harness.session("one", "farm")
    chat.prompt("Remind me in 2 hours to book the tractor service.")
    chat.prompt("The hay is in.")
    harness.until(lambda: len(harness.texts()) == 2)
    with Memory(harness.db) as memory:
        harness.until(lambda: not promises.unread(memory.engine.store, "", 1))
        assert len(memory.intentions.open()) == 1


def test_a_file_that_is_not_a_store_is_left_alone(harness):
    Path(harness.db).parent.mkdir()
    Path(harness.db).write_text("my shopping list")
    assert harness.session("one").prompt("Is anybody there?") == ""
    assert Path(harness.db).read_text() == "my shopping list"
    assert len(spool.waiting(spool.folder(harness.db))) == 1
    harness.until(lambda: "not an erstwhile store" in harness.log())


def test_a_runtime_folder_that_is_shared_or_too_long_is_passed_over(harness, monkeypatch):
    shared = harness.runtime / "shared"
    shared.mkdir()
    shared.chmod(0o755)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(harness.runtime))
    for unfit in (shared, harness.runtime / ("long" * 30)):
        monkeypatch.setenv("ERSTWHILE_RUNTIME", str(unfit))
        address = channel.address(harness.db)
        assert Path(address).parent == harness.runtime / "erstwhile"
        assert cold.resident_pid(address) is None
