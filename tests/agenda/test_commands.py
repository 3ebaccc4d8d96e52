"""The real commands, the suites, and processes that are killed."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from erstwhile import Memory
from erstwhile.bench.memory import run_facts, run_intentions


def test_intend_priority_and_handover(run, db):
    added = json.loads(run("intend", "--db", db, "add", "Check it", "--when", "disk >= 90", "--json").stdout)
    assert added["when"] == {"key": "disk", "op": ">=", "value": 90}
    run("intend", "add", "Announce", "--on-event", "deploy")
    run("intend", "signal", "deploy")
    assert "Announce" in run("intend", "tick").stdout
    assert "cannot read" in run("intend", "add", "x", "--due", "whenever", status=2).stderr
    assert "no intention" in run("intend", "complete", "nope", status=1).stderr
    pinned = json.loads(run("priority", "pin", "Stop the leak", "--json").stdout)
    assert "evidence" in run("priority", "close", pinned["id"], "--evidence", " ", status=2).stderr
    text = run("handover", "--session", "s", "--goal", "Ship").stdout
    assert all(part in text for part in ("Stop the leak", "Announce", "Ship", "Check it"))


def test_watch_gives_the_text_only_as_input(run, db, tmp_path):
    out, text = tmp_path / "out", f"café $(touch {tmp_path}/ran); `true`"
    with Memory(db) as memory:
        memory.intentions.add(text, due="now")
    for _ in range(2):
        run("intend", "watch", "--once", "--exec", f"cat >> {shlex.quote(str(out))}")
    assert out.read_text("utf-8") == text + "\n"
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_a_timeout_ends_all_that_the_command_started(run, db):
    with Memory(db) as memory:
        memory.intentions.add("Page me", due="now")
    # `run` reads until every process that shares the output has ended.
    done = run("intend", "watch", "--once", "--timeout", 0.2, "--exec", "(sleep 20; echo survived) | cat")
    assert "not delivered" in done.stderr
    assert done.stdout == ""


def test_the_suites_are_passed_and_can_be_failed():
    for suite in (run_facts(seed=100, schedules=2), run_intentions(seed=100, schedules=2)):
        assert (suite.missed, suite.toothless) == ([], [])


def test_no_fire_is_lost_or_doubled_by_killed_watchers(location):
    script = Path(__file__).parents[2] / "benchmarks" / "agenda_crashes.py"
    command = [sys.executable, script, "--fires", "60", "--seconds", "3", "--db", location]
    found = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=240).stdout)
    assert found["kills"] > 0
    assert (found["lost"], found["doubled"], found["undelivered"]) == (0, 0, 0)
