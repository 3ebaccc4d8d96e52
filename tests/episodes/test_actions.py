"""Memory at a tool call: the fix for an error, and what speaks against an edit."""

import json

import pytest
from transcripts import PROJECT, Transcript, kiln

from erstwhile import Memory
from erstwhile.agents import events
from erstwhile.agents.responder import respond
from erstwhile.context.governing import names_file

MISSING = "Exit code 1\nModuleNotFoundError: No module named 'smbus2'"


@pytest.fixture
def worked(db, tmp_path):
    with Memory(db) as memory:
        memory.ingest(kiln(tmp_path / "history"))
        yield memory


def shown(memory, name, session="new", cwd=PROJECT, **fields):
    event = {"hook_event_name": name, "session_id": session, "cwd": cwd, **fields}
    report = events.read(json.dumps(event).encode(), memory.engine.now(), "/")
    report.keep(memory.location)
    output = respond(memory, report)
    return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""


def failing(memory, error, command="pytest", **more):
    return shown(memory, "PostToolUseFailure", tool_name="Bash", tool_input={"command": command}, error=error, **more)


def editing(memory, file, **more):
    return shown(memory, "PreToolUse", tool_name="Edit", tool_input={"file_path": f"{PROJECT}/{file}"}, **more)


def test_an_error_that_was_solved_brings_its_fix_once_and_is_traced(worked):
    assert "Ran: pip install smbus2" in failing(worked, MISSING)
    assert failing(worked, MISSING) == ""
    assert "pip install smbus2" in failing(worked, MISSING, session="next")
    assert [entry.session for entry in worked.trace.queries(kind="action")] == ["next", "new"]


def test_another_projects_session_of_the_same_name_changes_nothing(worked):
    turns = ({"text": f"Weave row {n}.", "at": f"2026-03-03T09:02:{n + 21}"} for n in range(30))
    worked.remember_many(
        turn | {"session": "probe", "scope": "loom", "kind": "message", "source": "operator"} for turn in turns
    )
    assert "pip install smbus2" in failing(worked, MISSING)


def test_another_error_or_another_project_brings_nothing(worked):
    assert failing(worked, MISSING.replace("smbus2", "serial")) == ""
    assert failing(worked, "Exit code 1\nAssertionError: the door is open") == ""
    assert failing(worked, "Exit code 1") == ""
    assert failing(worked, MISSING, session="away", cwd="/home/ada/loom") == ""


def test_an_error_that_was_never_got_past_has_no_fix(worked, tmp_path):
    error = "fatal: unable to access the remote: connection refused"
    written = Transcript(tmp_path, "stuck", "2026-03-14").user("Publish it.").fail("git push", error)
    worked.ingest(written.run("git status").fail("git push", error).agent("The remote is down.").path)
    assert failing(worked, f"Exit code 1\n{error}", "git push") == ""


def test_the_same_fault_is_known_by_the_end_of_its_output_in_another_file(worked, tmp_path):
    def output(file):
        return "compiling\n" * 90 + f"{file}:12:3: error: implicit declaration of function usleep is invalid in C99"

    written = Transcript(tmp_path, "c", "2026-03-14").user("Build the firmware.").fail("make", output("src/a.c"))
    worked.ingest(written.agent("It needs _DEFAULT_SOURCE defined.").edit("Makefile").run("make").path)
    assert "_DEFAULT_SOURCE" in failing(worked, "Exit code 2\n" + output("lib/door.c"), "make all")


def test_a_first_edit_is_told_of_an_attempt_that_was_taken_back(worked):
    told = editing(worked, "src/ramp.py")
    assert "PID loop instead" in told
    assert "overshoots cone six" in told
    assert editing(worked, "src/ramp.py") == editing(worked, "src/probe.py") == editing(worked, "ramp.py") == ""


def test_a_first_edit_is_told_of_a_rule_about_the_file(worked):
    rule = "Never edit anything in generated/ by hand, it is rebuilt from the schema."
    worked.remember(rule, source="operator", scope=worked.sessions()[0].scope)
    assert rule in editing(worked, "generated/pins.py")
    assert editing(worked, "src/export.py") == ""


def test_each_can_be_switched_off(worked):
    with Memory(worked.location, off="fixes") as memory:
        assert (failing(memory, MISSING), bool(editing(memory, "src/ramp.py"))) == ("", True)
    with Memory(worked.location, off="edit_notes") as memory:
        assert (bool(failing(memory, MISSING, session="b")), editing(memory, "src/ramp.py", session="b")) == (True, "")


@pytest.mark.parametrize(
    ("rule", "about", "not_about"),
    [
        ("Leave config/limits.toml alone.", "config/limits.toml", "config/pins.toml"),
        ("Don't touch the migrations by hand.", "db/migrations/004.sql", "db/seed.sql"),
        ("Every *.proto needs a comment.", "api/kiln.proto", "api/proto.py"),
        ("Keep CHANGELOG.md short.", "CHANGELOG.md", "docs/OLD_CHANGELOG.md"),
    ],
)
def test_which_files_a_rule_is_about(rule, about, not_about):
    assert (names_file(rule, about), names_file(rule, not_about)) == (True, False)
