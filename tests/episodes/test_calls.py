"""What is kept of a tool call, from a transcript and from a hook."""

import json
import shutil

import pytest
from transcripts import PROJECT, Transcript

from erstwhile import Memory
from erstwhile.agents import events
from erstwhile.ingest import calls as tool_calls
from erstwhile.upkeep import captured

LONG_ERROR = "collecting ...\n" + "tests/test_ok.py .\n" * 200 + "E   KeyError: 'cone_six'"
CALLS = [
    ("Edit", {"file_path": f"{PROJECT}/a, b.py"}, "", False),
    ("Bash", {"command": "pytest -x"}, f"Exit code 2\n{LONG_ERROR}", True),
    ("Bash", {"command": "git commit -am Vent"}, "[main (root-commit) 0c1d2e3] Open the vent", False),
    ("ExitPlanMode", {"plan": "# Vent control\nOpen it at 600 degrees."}, "approved", False),
    ("TodoWrite", {"todos": [{"content": "Wire it", "status": "completed"}, {"content": "Test it"}]}, "", False),
]


def transcript(folder):
    written = Transcript(folder, "s", "2026-03-03").user("Add vent control.")
    for call in CALLS:
        written.call(*call)
    return written.agent("Done.").path


def send(memory, number, **more):
    tool, given, output, failed = CALLS[number]
    ending = {"error": output} if failed else {"tool_response": {"stdout": output}}
    event = {"hook_event_name": "PostToolUseFailure" if failed else "PostToolUse", "session_id": "s", "cwd": PROJECT}
    event |= {"tool_name": tool, "tool_input": given, "tool_use_id": f"toolu_s_{1 + 2 * number}"} | ending | more
    events.read(json.dumps(event).encode(), memory.engine.now(), "/").keep(memory.location)
    captured.drain(memory.engine)


def calls(memory):
    return [(record.text, record.meta) for record in memory.records() if record.source == "tool"]


def test_a_call_keeps_its_file_command_status_and_the_end_of_its_error(memory, tmp_path):
    memory.ingest(transcript(tmp_path), wait=False)
    edit, failure, end, commit, made, plan, steps = calls(memory)
    assert edit[1] == {"tool": "Edit", "files": [f"{PROJECT}/a, b.py"]}
    assert failure[1] == {"tool": "Bash", "command": "pytest -x", "exit": 2}
    assert end[0].endswith("KeyError: 'cone_six'")
    assert len(failure[0] + end[0]) < 1_100
    assert (commit[1]["exit"], commit[1]["commit"], made[0]) == (0, "0c1d2e3", "Committed 0c1d2e3: Open the vent")
    assert plan[0] == "Planned: # Vent control\nOpen it at 600 degrees."
    assert steps[0] == "To do:\n- Test it"
    (session,) = memory.sessions()
    assert (session.files, session.open) == ([f"{PROJECT}/a, b.py"], ["Vent control", "Test it"])


@pytest.mark.parametrize("hook_first", [True, False])
def test_a_hook_and_a_transcript_give_the_same_records_once(db, tmp_path, hook_first):
    path = transcript(tmp_path)
    with Memory(tmp_path / "imported.db") as imported, Memory(db) as memory:
        imported.ingest(path, wait=False)
        if not hook_first:
            memory.ingest(path, wait=False)
        for number in range(len(CALLS)):
            send(memory, number)
        assert calls(memory) == calls(imported)
        memory.ingest(path, wait=False)
        assert calls(memory) == calls(imported)


def test_a_secret_at_the_end_of_an_error_is_masked(memory, tmp_path):
    error = "step\n" * 200 + "could not connect to postgres://kiln:Tr0ub4dor-and-3@db.example/kiln"
    memory.ingest(Transcript(tmp_path, "s", "2026-03-03").fail("make deploy", error).path, wait=False)
    assert "db.example" in str(calls(memory))
    assert "Tr0ub4dor" not in str(calls(memory))


def test_a_failed_commit_raises_no_event_and_an_interrupted_call_is_no_failure(db):
    with Memory(db) as memory:
        memory.intentions.add("Tag it", on_event="git_commit")
        send(memory, 1, tool_input={"command": "git commit -m x"})
        send(memory, 1, tool_use_id="other", is_interrupt=True)
        assert memory.intentions.due() == []
        assert memory.sessions()[0].failures == ["git commit -m x"]
        send(memory, 2)
        assert len(memory.intentions.due()) == 1


def test_a_secret_in_colour_is_masked(memory, tmp_path):
    token = "ghp_" + "aB3" * 12
    error = f"bad credentials \x1b[31m{token}\x1b[0m\n"
    memory.ingest(Transcript(tmp_path, "s", "2026-03-03").fail("make", error * 30).path, wait=False)
    memory.remember(error, wait=False)
    assert "aB3aB3" not in str([record.text for record in memory.records()])


def test_long_and_odd_calls_keep_their_commits_and_files(memory, tmp_path):
    files = [f"src/glazes/recipe_{n}.py" for n in range(40)]
    written = Transcript(tmp_path, "s", "2026-03-03").user("Split the recipes.")
    written.call("apply_patch", {"input": "".join(f"*** Add File: {file}\n" for file in files)})
    written.run(f"git add {' '.join(files)} && git commit -m Split", "[main 1a2b3c4] Split")
    written.run('git commit -am "Retry\n\nFailed: uploads are retried"', "[main 5d6e7f8] Retry")
    for step in ("Mix", "Dip"):
        for status in ("pending", "completed"):
            written.call("TodoWrite", {"todos": [{"content": step, "status": status}]})
    memory.ingest(written.agent("Done.").path, wait=False)
    (session,) = memory.sessions(file="recipe_39.py")
    assert (session.commits, session.failures, session.open) == (["1a2b3c4", "5d6e7f8"], [], [])


def test_what_was_forgotten_before_plans_were_kept_does_not_return_as_a_plan(memory, tmp_path, monkeypatch):
    path, entries = transcript(tmp_path), tool_calls.entries
    with monkeypatch.context() as patch:  # as format 1 read it, and marked it forgotten
        patch.setattr(tool_calls, "entries", lambda *call: (e for e in entries(*call) if e.name in ("call", "failed")))
        memory.ingest(path, wait=False, scope="kiln")
    memory.forget(session="s")
    memory.engine.store.run("UPDATE forgotten SET author = 0")
    assert memory.ingest(shutil.copy(path, tmp_path / "again.jsonl"), wait=False, scope="kiln").added == 0
