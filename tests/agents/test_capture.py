"""An event that a hook was given is kept, once and in order, whatever the machine and its clock do."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from erstwhile import Memory
from erstwhile.agents import checkup
from erstwhile.ingest import spool
from erstwhile.types import present, to_micros
from erstwhile.upkeep import captured

HOUR = 3_600_000_000


def prompt(text, **fields):
    return json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": text, **fields}).encode()


def kept(harness):
    with Memory(harness.db) as memory:
        captured.settle(memory.engine)
    return harness.texts()


@pytest.fixture
def start(harness):
    """Starts a hook that has its real deadline, after running some Python in it."""
    del harness.env["ERSTWHILE_HOOK_SECONDS"]

    def start(before=""):
        script = f"from erstwhile.agents import hook\n{before}\nprint(flush=True)\nhook.main(['--db', {harness.db!r}])"
        env = harness.env | {"ERSTWHILE_IDLE_SECONDS": "0"}
        hook = subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1, env=env, bufsize=0)
        hook.stdout.readline()
        return hook

    return start


@pytest.mark.parametrize("sent_first", [True, False])
def test_a_hook_that_got_no_processor_until_past_its_deadline_keeps_the_turn(harness, start, sent_first):
    with start() as hook:
        time.sleep(0.2)
        hook.send_signal(signal.SIGSTOP)
        if sent_first:
            hook.stdin.write(prompt("Lambing starts in March."))
        time.sleep(2.5)
        hook.send_signal(signal.SIGCONT)
        if not sent_first:
            time.sleep(0.2)
            hook.stdin.write(prompt("Lambing starts in March."))
    assert hook.returncode == 0
    assert kept(harness) == ["Lambing starts in March."]


def test_the_deadline_waits_for_a_slow_disk(harness, start):
    with start("import os, time; os.fsync = lambda _, waits=[2.5]: waits and time.sleep(waits.pop())") as hook:
        hook.stdin.write(prompt("The ram is on loan."))
    assert hook.returncode == 0
    assert kept(harness) == ["The ram is on loan."]


def test_an_event_on_an_input_that_stays_open_is_kept(harness, start):
    with start() as hook:
        hook.stdin.write(prompt("Shearing is booked."))
        assert hook.wait(timeout=30) == 0
    assert kept(harness) == ["Shearing is booked."]


def test_half_an_emoji_anywhere_costs_no_turn(harness):
    harness.env["ERSTWHILE_IDLE_SECONDS"] = "0"
    half = dict.fromkeys(("session_id", "prompt_id", "cwd", "transcript_path"), "x\ud83d")
    harness.raw(prompt("The collie is called Fen \ud83d", **half))
    todos = {"tool_name": "TodoWrite", "tool_input": {"todos": [{"content": "Dip \ud83d", "status": "pending"}]}}
    harness.raw(prompt("", hook_event_name="PostToolUse", **todos))
    assert kept(harness) == ["The collie is called Fen \ufffd", "To do:\n- Dip ?"]
    assert list(spool.folder(harness.db).iterdir()) == []


def test_the_file_and_every_new_folder_are_synced(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda handle: synced.append(os.fstat(handle).st_ino))
    folder = tmp_path / "data" / "memory.db.spool"
    spool.put(folder, spool.Event("prompt", 1, "s", "/", "Hello."))
    assert set(synced) == {path.stat().st_ino for path in (*spool.waiting(folder), folder, folder.parent, tmp_path)}


@pytest.fixture
def report(memory, location, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return lambda text, at, session="s": spool.put(
        spool.folder(location), spool.Event("prompt", at, session, str(tmp_path), text)
    )


def test_events_of_one_microsecond_are_all_kept_in_order(memory, report):
    at = present()
    for text in ("Ewes first.", "Then hoggets.", "Ewes first.", "Tups last."):
        report(text, at)
    captured.settle(memory.engine)
    assert [record.text for record in memory.records()] == ["Ewes first.", "Then hoggets.", "Tups last."]


def test_an_event_that_waited_keeps_its_own_time(memory, report):
    now = present()
    report("Said just now.", now)
    captured.settle(memory.engine)
    report("Said while offline.", now - 24 * HOUR, "other")
    captured.settle(memory.engine)
    assert [to_micros(record.at) for record in memory.records()] == [now - 24 * HOUR, now]


@pytest.mark.parametrize("stored_at_once", [True, False])
def test_later_turns_stay_later_when_the_clock_is_set_back(memory, report, stored_at_once):
    now = present()
    said = [("Feed hay.", now + HOUR, "s"), ("Go on.", now - 60_000_000, "s"), ("Go on.", now, "s")]
    said += [("Go on.", now + 1, "s"), ("Feed silage.", now + 2, "other")]  # an echo, and another session
    for event in said:
        report(*event)
        if stored_at_once:
            captured.settle(memory.engine)
    captured.settle(memory.engine)
    assert [record.text for record in memory.records()] == ["Feed hay.", "Go on.", "Go on.", "Feed silage."]


@pytest.mark.skipif(not shutil.which("faketime"), reason="needs faketime")
def test_real_hooks_under_a_clock_that_was_set_back(harness):
    env = harness.env | {"ERSTWHILE_IDLE_SECONDS": "0"}
    said = {"+0d": "The gate code is 1188.", "-200d": "The gate code is 2299.", "-400d": "The gate code is 3300."}
    for offset, text in said.items():
        command = ["faketime", "-f", offset, sys.executable, "-m", "erstwhile", "hook", "--db", harness.db]
        subprocess.run(command, input=prompt(text, session_id=offset), env=env, check=True, capture_output=True)
    assert harness.texts() == list(said.values())


def test_a_bound_memory_stores_other_projects_events_too(memory, report):
    report("The trailer needs a new hitch.", present())
    captured.settle(memory.engine.within("users/ines"))
    assert [record.text for record in memory.records()] == ["The trailer needs a new hitch."]


def test_a_file_that_cannot_be_stored_is_set_aside_and_reported_until_a_forget(harness):
    folder = spool.folder(harness.db)
    folder.mkdir(parents=True)
    damaged = ['{"kind": "prompt", "text": "The vet is Dr Osei', '{"kind": 1, "at": 1, "session": "", "folder": ""}']
    for number, text in enumerate(damaged):
        (folder / f"{number}.json").write_text(text)
    assert kept(harness) == []
    assert [path.read_text() for path in spool.waiting(folder, spool.REFUSED)] == damaged
    assert "2 events could not be stored" in checkup._capture(harness.db)[2]
    with Memory(harness.db) as memory:
        memory.forget(search="Osei")
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("gone", ["file", "folder", "replaced"])
def test_turns_after_the_store_was_taken_away_reach_the_one_now_there(harness, gone):
    harness.env |= {"ERSTWHILE_CACHE": str(harness.folder / "no-models"), "ERSTWHILE_OFFLINE": "1"}
    chat, other = harness.warm().session("one"), harness.folder / "other.db"
    chat.prompt("Said before.")
    with Memory(other) as memory:
        memory.remember("From the backup.", wait=False)
    if gone == "folder":
        shutil.rmtree(Path(harness.db).parent)
    for ending in ("", "-wal", "-shm"):
        Path(harness.db + ending).unlink(missing_ok=True)
    if gone == "replaced":
        other.replace(harness.db)
    chat.prompt("Said after.")
    harness.until(lambda: harness.texts() == ["From the backup."] * (gone == "replaced") + ["Said after."])
