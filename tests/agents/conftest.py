"""An agent's side of the hook protocol, played against the real command. The conversations are invented."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from erstwhile import Memory
from erstwhile.agents import cold


class Harness:
    """One store, one home folder and one runtime folder."""

    def __init__(self, folder, runtime):
        self.folder, self.runtime = folder, Path(runtime)
        self.db = str(folder / "store" / "memory.db")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("CLAUDE_", "CODEX_"))}
        self.env |= {"ERSTWHILE_RUNTIME": runtime, "ERSTWHILE_IDLE_SECONDS": "120", "HOME": str(folder / "home")}
        # A busy machine must not turn an answer into silence. Tests of the deadline itself take this out.
        self.env |= {"XDG_STATE_HOME": str(folder / "state"), "ERSTWHILE_HOOK_SECONDS": "40"}

    def raw(self, given, *arguments, **env):
        """What the hook prints, having checked that it succeeded with valid output."""
        command = [sys.executable, "-m", "erstwhile", "hook", "--db", self.db, *arguments]
        done = subprocess.run(command, input=given, env=self.env | env, capture_output=True, timeout=60)
        assert done.returncode == 0
        assert b"Traceback" not in done.stderr
        return json.loads(done.stdout) if done.stdout else None

    def warm(self):
        """Start the resident process and wait until it answers."""
        Path(self.db).parent.mkdir(exist_ok=True)
        self.until(lambda: self.raw(b'{"hook_event_name": "ErstwhileCheck"}'))
        return self

    def session(self, name, project=None):
        return Session(self, name, self.folder / (project or name))

    def records(self, **selected):
        with Memory(self.db) as memory:
            return list(memory.records(**selected))

    def texts(self, **selected):
        return [record.text for record in self.records(**selected)]

    def pids(self):
        return [pid for lock in self.runtime.glob("*.lock") if (pid := cold.resident_pid(str(lock.with_suffix(""))))]

    def log(self):
        return "".join(path.read_text() for path in self.runtime.glob("*.log"))

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f"it never happened\n{self.log()}"
            time.sleep(0.2)
        return result

    def close(self):
        for pid in self.pids():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


class Session:
    def __init__(self, harness, name, project):
        project.mkdir(parents=True, exist_ok=True)
        self.harness, self.name, self.project = harness, name, project
        self.transcript = harness.folder / "home" / ".claude" / "projects" / project.name / f"{name}.jsonl"
        self.transcript.parent.mkdir(parents=True, exist_ok=True)

    def send(self, event, **fields):
        common = {"session_id": self.name, "cwd": str(self.project), "transcript_path": str(self.transcript)}
        return self.harness.raw(json.dumps({"hook_event_name": event, **common, **fields}).encode())

    def shown(self, event, **fields):
        output = self.send(event, **fields)
        assert output is None or output["hookSpecificOutput"]["hookEventName"] == event
        return output["hookSpecificOutput"]["additionalContext"] if output else ""

    def start(self, source="startup"):
        return self.shown("SessionStart", source=source)

    def prompt(self, text, **fields):
        return self.shown("UserPromptSubmit", prompt=text, **fields)

    def stop(self, text, **fields):
        return self.send("Stop", **{"last_assistant_message": text, "stop_hook_active": False, **fields})

    def tool(self, name, given, result=None, event="PostToolUse"):
        assert self.send(event, tool_name=name, tool_input=given, tool_response=result or {}) is None

    def write(self, role, content):
        """Append to the transcript, as Claude Code does."""
        record = {"type": role, "uuid": os.urandom(16).hex(), "sessionId": self.name, "cwd": str(self.project)}
        record |= {"timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), "parentUuid": None}
        with self.transcript.open("a") as file:
            print(json.dumps(record | {"message": {"role": role, "content": content}}), file=file)


def _harness(folder):
    with tempfile.TemporaryDirectory(prefix="ew") as runtime:  # pytest's own paths are too long for a socket
        harness = Harness(folder, runtime)
        yield harness
        harness.close()


@pytest.fixture
def harness(tmp_path):
    """A machine on which no hook has run."""
    yield from _harness(tmp_path)


@pytest.fixture(scope="session")
def _shared(tmp_path_factory):
    yield from _harness(tmp_path_factory.mktemp("hooks"))


@pytest.fixture
def warm(_shared):
    """One resident process for all the tests that leave it be. Each keeps to projects of its own."""
    return _shared.warm()
