"""Cursor's and Copilot's histories are imported from set-up to removal. The conversations are invented."""

import json
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest

from erstwhile import Memory
from erstwhile.agents.following import Follower


@pytest.fixture
def home(harness, monkeypatch):
    harness.env = {name: value for name, value in harness.env.items() if not name.startswith(("XDG_", "COPILOT_"))}
    for name in ("XDG_CONFIG_HOME", "COPILOT_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", harness.env["HOME"])
    return Path.home()


def setup(harness, *arguments):
    command = [sys.executable, "-m", "erstwhile", "setup", "--yes", "--db", harness.db, *arguments]
    subprocess.run(command, env=harness.env, check=True, capture_output=True)


def append(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)
    return path


def in_copilot(home, text, at=None):
    path, at = home / ".copilot/session-state/s1/events.jsonl", at or datetime.now(UTC).isoformat()
    start = (
        [] if path.exists() else [{"type": "session.start", "data": {"sessionId": "s1"}, "id": "0", "timestamp": at}]
    )
    return append(path, *start, {"type": "user.message", "data": {"content": text}, "id": text, "timestamp": at})


def in_cursor(home, text):
    message = {"content": [{"type": "text", "text": f"<user_query>\n{text}\n</user_query>"}]}
    append(home / ".cursor/projects/till/agent-transcripts/c1/c1.jsonl", {"role": "user", "message": message})


@contextmanager
def serving(harness, settings):
    entry = json.loads(settings.read_text())["mcpServers"]["erstwhile"]
    command = [entry["command"], *entry["args"]]
    with subprocess.Popen(command, env=harness.env, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        yield
        assert (server.communicate(timeout=60)[1], server.returncode) == (b"", 0)


def test_the_server_that_cursor_starts_follows_its_history(home, harness):
    setup(harness, "cursor")
    with serving(harness, home / ".cursor/mcp.json"):
        in_cursor(home, "Sort the ledger by date.")
        harness.until(
            lambda: [(one.source, one.text) for one in harness.records()] == [("operator", "Sort the ledger by date.")]
        )
        harness.close()  # with no call to bring the resident process back
        in_cursor(home, "Now total it.")
        harness.until(lambda: "Now total it." in harness.texts())


def test_another_agents_resident_process_follows_too(home, harness):
    setup(harness, "copilot")
    assert "erstwhile" in json.loads((home / ".config/Code/User/mcp.json").read_text())["servers"]
    in_copilot(home, "Cache the rates.")
    harness.warm().until(lambda: harness.texts() == ["Cache the rates."])


def test_the_resident_process_of_another_store_does_not_follow(home, harness):
    command = [sys.executable, "-m", "erstwhile", "setup", "--yes", "copilot-cli"]
    del harness.env["ERSTWHILE_DB"]
    subprocess.run(command, env=harness.env, check=True, capture_output=True)
    in_copilot(home, "Meant for the default store.")
    elsewhere, harness.db = harness.db, str(home / ".local/share/erstwhile/memory.db")
    with subprocess.Popen(
        [*command[:3], "mcp", "--db", elsewhere, "--follow-since", "2026-01-01"], env=harness.env, stdin=subprocess.PIPE
    ):
        harness.until(Path(elsewhere).exists)
        Path(harness.db).parent.mkdir(parents=True, exist_ok=True)
        harness.warm().until(harness.texts)
    with Memory(elsewhere) as memory:
        assert list(memory.records()) == []


def test_only_what_is_said_between_set_up_and_removal_is_taken_unasked(home, harness):
    path = in_copilot(home, "Said long ago.", "2026-01-05T09:00:00Z")
    setup(harness, "copilot-cli", "--no-import")
    with Memory(harness.db) as memory, Memory(harness.db + "2") as other:
        follower = Follower(memory.engine, harness.db, wait=False)
        in_copilot(home, "Said since.")
        in_cursor(home, "Said to an agent that is not set up.")
        follower.look()
        Follower(other.engine, other.location, wait=False).look()
        assert (harness.texts(), list(other.records())) == (["Said since."], [])
        assert memory.ingest(path, wait=False).added == 1
        in_copilot(home, "Said after the import.")
        follower.look()
        assert memory.recall("What was said?").lag.seconds == 0
        setup(harness, "copilot-cli", "--remove")
        in_copilot(home, "Said after the removal.")
        follower.look()
        assert harness.texts() == ["Said long ago.", "Said since.", "Said after the import."]
