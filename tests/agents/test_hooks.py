"""Whole conversations through the real hook command."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from erstwhile import Memory
from erstwhile.language.boilerplate import MEMORY_TAG
from erstwhile.language.projects import project_scope

KEY = "sk-ant-api03-" + "Zq7x" * 8
FACTS = [
    ("The kiln controller listens on port 7431.", "Which port does the kiln controller listen on?"),
    ("Our glaze supplier is Hartwell Minerals in Stoke.", "Who is our glaze supplier?"),
    ("Bisque firing peaks at 1040 degrees.", "At what temperature does bisque firing peak?"),
    ("Invoices for the pottery go to Marisol Vega.", "Who do the pottery invoices go to?"),
    ("The wheel motor was replaced in October.", "When was the wheel motor replaced?"),
]


def test_the_next_session_remembers_and_another_project_does_not(warm):
    monday = warm.session("monday", "bakery")
    monday.prompt("We decided that the sourdough proofs for 14 hours at 4 degrees.")
    monday.stop("Noted: a cold proof.")
    assert monday.send("SessionEnd", reason="other") is None
    question = "How long did we decide that the sourdough proofs?"
    assert "14 hours" in warm.session("tuesday", "bakery").prompt(question)
    assert "14 hours" not in warm.session("elsewhere").prompt(question)
    said = [(one.source, one.speaker, one.kind, one.scope) for one in warm.records(session="monday")]
    scope = project_scope(monday.project)
    assert said == [("operator", "user", "message", scope), ("agent", "assistant", "message", scope)]


def test_a_session_opens_with_what_was_going_on_and_again_after_compaction(warm):
    first = warm.session("first", "boat")
    first.prompt("Please keep the bilge pump wiring on its own fuse from now on.")
    first.tool("TodoWrite", {"todos": [{"content": "Reseal the stern gland", "status": "in_progress"}]})
    second = warm.session("second", "boat")
    opening = second.start()
    assert "Reseal the stern gland" in opening
    assert "bilge pump" in opening
    assert second.start("resume") == ""
    assert "Reseal the stern gland" in second.start("compact")
    for trigger, shown_again in (("auto", False), ("manual", True)):
        assert second.send("PreCompress", trigger=trigger) is None
        assert ("Reseal the stern gland" in second.shown("BeforeAgent", prompt="ok")) == shown_again


def test_ten_turns_store_no_injected_text_and_the_transcript_adds_nothing_twice(warm):
    chat = warm.session("ten", "pottery")
    with Memory(warm.db) as memory:
        memory.remember_many([{"text": fact, "scope": project_scope(chat.project)} for fact, _ in FACTS])
    blocks = []
    for number, (_, question) in enumerate(FACTS * 2):
        prompt = f"{blocks[-1]}\n{question}".strip() if number % 2 else question
        blocks.append(chat.prompt(prompt))
        reply = f"Answer {number % 5}.\n{blocks[-1]}".strip()
        chat.stop(reply)
        chat.write("user", prompt)
        chat.write("assistant", [{"type": "text", "text": reply}])
    assert sum(MEMORY_TAG in block for block in blocks) >= 3
    expected = [text for number, (_, question) in enumerate(FACTS * 2) for text in (question, f"Answer {number % 5}.")]
    assert warm.texts(session="ten") == expected
    with Memory(warm.db) as memory:
        written = memory.ingest(chat.transcript)
    assert written.added == 0
    assert warm.texts(session="ten") == expected


def test_what_the_reply_took_up_is_labelled_used(warm):
    chat = warm.session("tracer")
    with Memory(warm.db) as memory:
        fact = memory.remember(FACTS[0][0], scope=project_scope(chat.project))
        chat.prompt(FACTS[0][1])
        chat.stop("The kiln controller listens on port 7431.")
        warm.until(lambda: [query.used for query in memory.trace.queries(session="tracer") if fact.id in query.used])


def test_a_turn_that_two_hooks_report_is_one_record(warm):
    chat = warm.session("twice")
    for _ in range(2):
        chat.prompt("Go ahead.", prompt_id="a")
    chat.prompt("Go ahead.", prompt_id="b")
    for _ in range(2):
        chat.stop("Done.")
    assert warm.texts(session="twice") == ["Go ahead.", "Go ahead.", "Done."]


def test_what_no_hook_reported_comes_in_from_the_transcript(warm):
    chat = warm.session("killed")
    chat.prompt("Rename the ledger module.")
    chat.write("user", "Rename the ledger module.")
    chat.write("assistant", [{"type": "text", "text": "I renamed it to accounts."}])
    warm.until(lambda: len(warm.texts(session="killed")) > 1)
    assert sorted(warm.texts(session="killed")) == ["I renamed it to accounts.", "Rename the ledger module."]


def test_only_what_a_person_typed_is_the_operators(warm):
    chat = warm.session("typed")
    for prompt in ("/model opus", "<task-notification>done</task-notification>", "<private>all of it</private>", " "):
        chat.prompt(prompt)
    chat.prompt("Look at the tests.", agent_id="a1")
    chat.prompt("/review the retry logic")
    chat.prompt(f"Ünïcödé 記憶 with {KEY}<private> and my diagnosis</private>")
    assert warm.texts(session="typed") == ["/review the retry logic", "Ünïcödé 記憶 with [secret]"]


def test_a_session_keeps_its_scope_when_the_agent_changes_folder(warm):
    chat = warm.session("wanders")
    chat.prompt("Start at the top.")
    chat.prompt("Now from below.", cwd=str(chat.project / "src"))
    assert {record.scope for record in warm.records(session="wanders")} == {project_scope(chat.project)}


def test_gemini_and_codex_events(warm):
    gemini, codex = warm.session("gem", "hive"), warm.session("cod", "hive")
    gemini.shown("BeforeAgent", prompt="The queen in hive nine is marked blue.")
    assert gemini.send("AfterAgent", prompt="ignored", prompt_response="Understood.") is None
    gemini.tool("write_todos", {"todos": [{"description": "Order frames", "status": "pending"}]}, event="AfterTool")
    asked = "# Context from my IDE\n## My request for Codex:\nHow is the queen in hive nine marked?"
    assert "marked blue" in codex.prompt(asked, transcript_path=None, turn_id="t1")
    codex.tool("update_plan", {"plan": [{"step": "Weigh the supers", "status": "in_progress"}]})
    codex.tool("apply_patch", {"command": "*** Begin Patch\n*** Update File: scales.py\n*** End Patch"})
    assert warm.texts(session="gem") == ["The queen in hive nine is marked blue.", "Understood."]
    assert warm.texts(session="cod") == ["How is the queen in hive nine marked?"]
    with Memory(warm.db) as memory:
        assert memory.work.get("gem").plan == [{"text": "Order frames", "status": "todo"}]
        assert (memory.work.get("cod").in_progress, memory.work.get("cod").artifacts) == (
            ["Weigh the supers"],
            ["scales.py"],
        )


def test_working_state_follows_tasks_edits_and_delegates(warm):
    chat = warm.session("busy")
    chat.tool("ExitPlanMode", {"plan": "# Move billing to queues\n\n1. Steps"})
    for id, subject in enumerate(("Write the consumer", "Drain the cron job"), 1):
        chat.tool("TaskCreate", {"subject": subject, "description": "long"}, {"task": {"id": str(id)}})
    chat.tool("TaskUpdate", {"taskId": "1", "status": "completed"})
    chat.tool("TaskUpdate", {"taskId": "2", "status": "in_progress"})
    chat.tool("Edit", {"file_path": str(chat.project / "src" / "consumer.py")})
    chat.tool("Agent", {"description": "Audit retries"}, event="PreToolUse")
    chat.tool("Agent", {"description": "Audit retries"}, {"status": "async_launched", "agentId": "a7"})
    chat.tool("Agent", {"description": "Interrupted"}, event="PreToolUse")
    chat.stop("Waiting for the audit.")
    with Memory(warm.db) as memory:
        state = memory.work.get("busy")
        assert (state.goal, state.in_progress) == ("Move billing to queues", ["Drain the cron job"])
        assert (state.artifacts, state.delegates) == (["src/consumer.py"], ["Audit retries [a7]"])
        assert chat.send("SubagentStop", agent_id="a7") is None
        assert not memory.work.get("busy").delegates
        done = memory.work.items(scope=project_scope(chat.project), status="done")
    assert [item.text for item in done] == ["Write the consumer", "Delegated: Audit retries"]


def test_activity_fires_an_intention_in_its_own_project_only(warm):
    chat, other = warm.session("pusher"), warm.session("bystander")
    with Memory(warm.db) as memory:
        memory.intentions.add(
            "Tell Priya that the branch is up", on_event="git_push", scope=project_scope(chat.project)
        )
    chat.start()
    other.tool("Bash", {"command": "git push"})
    chat.tool("Bash", {"command": "echo git push"})
    assert "Tell Priya" not in chat.prompt("Carry on with it.")
    chat.tool("Bash", {"command": "cd api && git push origin main"})
    assert "Tell Priya" in chat.prompt("ok")
    assert "Tell Priya" in chat.prompt("<task-notification>done</task-notification>")


def test_markdown_and_memory_files_are_indexed_as_they_change(warm):
    chat = warm.session("writer")
    scope, notes, own = project_scope(chat.project), chat.project / "NOTES.md", chat.transcript.parent / "memory"

    def current():
        return [(one.text, one.scope) for one in warm.records(scope=scope, kind="doc") if one.state == "current"]

    notes.write_text("The cache holds 40 entries.")
    chat.tool("Write", {"file_path": str(notes), "content": "..."})
    warm.until(lambda: current() == [("The cache holds 40 entries.", scope)])
    notes.write_text("The cache holds 900 entries.")
    own.mkdir()
    (own / "style.md").write_text("Prefers tabs.")
    chat.stop("Saved.")
    warm.until(lambda: sorted(current()) == [("Prefers tabs.", scope), ("The cache holds 900 entries.", scope)])
    assert "900 entries" in warm.session("reader", "writer").start()
    with Memory(warm.db) as memory:
        assert memory.ingest(notes, scope=scope).added == 0


GARBAGE = [
    b"",
    b"\xff\xfe\x00 not json",
    b"[" * 100_000,
    b"[1]",
    b'{"hook_event_name": "Unheard"}',
    b'{"hook_event_name": ["Stop"]}',
    b'{"hook_event_name": "UserPromptSubmit", "prompt": {"a": 1}, "cwd": 3, "session_id": []}',
    b'{"hook_event_name": "PostToolUse", "tool_name": "TodoWrite", "tool_input": {"todos": [1, {"status": {}}]}}',
    b'{"hook_event_name": "Stop", "last_assistant_message": "\\u0000", "cwd": "\\ud800", "transcript_path": "\\u0000"}',
]


def test_garbage_is_met_with_silence(warm, harness):
    before = warm.log()
    for given in GARBAGE:
        assert warm.raw(given, "stale-word", "--no-such-option") is None
    assert warm.log() == before
    assert [harness.raw(given) for given in GARBAGE[:6]] == [None] * 6
    assert not Path(harness.db).parent.exists()


def test_input_that_never_ends_does_not_hold_the_agent(harness):
    del harness.env["ERSTWHILE_HOOK_SECONDS"]
    command = [sys.executable, "-m", "erstwhile", "hook"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=harness.env) as hook:
        assert hook.wait(timeout=20) == 0


def test_a_warm_hook_imports_next_to_nothing(warm):
    command = [sys.executable, "-X", "importtime", "-m", "erstwhile", "hook", "--db", warm.db]
    event = json.dumps({"hook_event_name": "ErstwhileCheck"})

    def imported():
        done = subprocess.run(command, input=event, env=warm.env, capture_output=True, text=True, check=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines() if done.stdout}

    names = warm.until(lambda: (names := imported()) and "erstwhile.agents.cold" not in names and names)
    assert "erstwhile.agents.channel" in names
    assert names.isdisjoint({"json", "typing", "dataclasses", "click", "numpy", "sqlite3", "platformdirs"})


@pytest.mark.parametrize("data", [None, "/somewhere/else"])
def test_the_hook_finds_the_same_default_store_as_the_library(monkeypatch, tmp_path, data):
    from erstwhile.agents.channel import resolve
    from erstwhile.settings import default_location

    monkeypatch.delenv("ERSTWHILE_DB")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", data) if data else monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    assert resolve(None) == default_location()


def test_a_task_that_was_saved_in_an_earlier_session_is_not_the_operators_prompt(warm):
    chat, task = warm.session("saved-task"), "Top priority: water the starter."
    (chat.project / ".claude").mkdir()
    (chat.project / ".claude/scheduled_tasks.json").write_text(json.dumps({"tasks": [{"prompt": task}]}))
    chat.prompt(task)
    chat.prompt("Feed it rye instead.")
    assert warm.until(lambda: warm.texts(session="saved-task")) == ["Feed it rye instead."]
