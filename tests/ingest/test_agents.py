"""The histories of Cursor, Copilot, OpenCode, Cline and Aider, and compressed files. All data is invented."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import apsw
import pytest
from ingest.histories import codex, said

from erstwhile import Memory
from erstwhile.ingest import files
from erstwhile.ingest.discover import discover
from erstwhile.ingest.layouts import places
from erstwhile.ingest.turns import MID_TURN
from erstwhile.language.projects import project_scope

DATA = Path(__file__).parents[1] / "data/agents"
START = datetime(2026, 3, 4, 10, tzinfo=UTC)
ASK, LOOK = ("operator", "Make the café till round to five cents."), ("agent", "I will run the tests first.")
FAILED, RAN = ("tool", "Ran: make test\nFailed: test_total: 1.02 is not 1.00"), ("tool", "Ran: make test")
QUESTION = [("agent", "Round up or to the nearest?"), ("operator", "To the nearest")]
EDIT, DONE = ("tool", "Changed /srv/café/till.py"), ("agent", "The till now rounds to five cents.")
REFUSAL = [("tool", "Ran: make deploy\nFailed: The user refused it."), ("operator", "Never deploy on a Friday.")]
WHOLE = [ASK, LOOK, FAILED, *QUESTION, EDIT, *REFUSAL, DONE]
TOLD = {
    "cursor.sql": WHOLE,
    "copilot-chat": WHOLE,
    "copilot-cli.jsonl": WHOLE,
    "opencode.sql": WHOLE,
    "cline": WHOLE,
    "cline-sessions": [ASK, LOOK, FAILED, *QUESTION, EDIT, DONE],
    "opencode": [ASK, DONE],
}
MOVERS = "CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME CURSOR_DATA_DIR CURSOR_CONFIG_DIR COPILOT_HOME OPENCODE_DB"
MOVERS += " CLINE_DIR CLINE_DATA_DIR CLINE_SESSION_DATA_DIR VSCODE_APPDATA VSCODE_PORTABLE"
MOVERS += " XDG_DATA_HOME XDG_CONFIG_HOME APPDATA"


@pytest.fixture
def place(tmp_path):
    """Copies a fixture to a path under a folder of its own. SQL becomes a database in WAL mode."""

    def place(name, to=None):
        source, path = DATA / name, tmp_path.resolve() / "files" / (to or name.replace(".sql", ".db"))
        path.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".sql":
            with closing(apsw.Connection(str(path))) as database:
                database.pragma("journal_mode", "wal")
                database.execute(source.read_text("utf-8"))
        else:
            (shutil.copytree if source.is_dir() else shutil.copyfile)(source, path)
        return path

    return place


@pytest.fixture
def home(tmp_path, monkeypatch):
    for variable in MOVERS.split():
        monkeypatch.delenv(variable, raising=False)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path.resolve() / "files"))
    return Path.home()


def ingest(memory, path):
    result = memory.ingest(path, wait=False)
    assert result.problems == []
    return result


def at_prompts(memory):
    return [(one.source, one.text) for one in memory.records() if MID_TURN in one.meta]


def zipped(path):
    return shutil.make_archive(str(path.parents[1] / "history"), "zip", path.parent)


@pytest.mark.parametrize("name", TOLD)
def test_a_history_gives_who_said_what_when_and_where(name, place, plain_memory):
    path = place(name)
    ingest(plain_memory, path)
    records = list(plain_memory.records())
    assert said(plain_memory) == TOLD[name]
    assert records[0].at == START < records[-1].at
    answers = QUESTION if name in ("cursor.sql", "copilot-chat") else [*QUESTION, REFUSAL[1]]  # these take a new prompt
    assert at_prompts(plain_memory) == [turn for turn in TOLD[name] if turn in answers]
    assert {(record.session, record.scope) for record in records} == {("s1", project_scope("/srv/café"))}
    for result in ingest(plain_memory, path), ingest(plain_memory, path.rename(path.with_name(f"moved-{path.name}"))):
        assert (result.added, result.unchanged) == (0, len(records))


@pytest.mark.parametrize("name", [name for name in TOLD if TOLD[name] is WHOLE])
def test_a_conversation_is_listed_with_its_work(name, place, plain_memory):
    ingest(plain_memory, place(name))
    (session,) = plain_memory.sessions(scope=project_scope("/srv/café"))
    assert (session.request.text, session.outcome.text) == (ASK[1], DONE[1])
    assert [Path(file).name for file in session.files] == ["till.py"]
    assert session.failures == ["make test", "make deploy"]


@pytest.mark.parametrize("name", [name for name in TOLD if ".sql" not in name])
def test_the_files_that_belong_together_are_found_in_a_zip(name, place, plain_memory):
    ingest(plain_memory, zipped(place(name)))
    assert said(plain_memory) == TOLD[name]
    assert {record.scope for record in plain_memory.records()} == {project_scope("/srv/café")}


@pytest.mark.parametrize("name", ["cursor.jsonl", "cursor.txt"])
def test_a_cursor_transcript_belongs_to_the_folder_that_it_is_named_after(name, place, tmp_path, plain_memory):
    (project := tmp_path.resolve() / "my_till.v2").mkdir()
    slug = "".join(letter if letter.isalnum() else "-" for letter in project.as_posix().replace(":", "")).strip("-")
    ingest(plain_memory, place(name, f".cursor/projects/{slug}/agent-transcripts/s1{Path(name).suffix}"))
    assert said(plain_memory) == [ASK, LOOK, RAN, EDIT, DONE]
    assert {(one.session, one.scope, one.at) for one in plain_memory.records()} == {
        ("s1", project_scope(project), START)
    }


@pytest.mark.parametrize(
    ("first", "second"),
    [("cursor.sql", ("cursor.jsonl", "s1.jsonl")), ("opencode.sql", ("opencode",)), ("cline", ("cline-sessions",))],
)
def test_a_conversation_that_is_kept_in_two_ways_is_stored_once(first, second, place, plain_memory):
    ingest(plain_memory, place(first))
    assert ingest(plain_memory, place(*second)).added == 0


@pytest.mark.parametrize("gone", [None, "ui_messages.json"])
def test_what_cline_sent_to_the_model_tells_the_same(gone, place, plain_memory):
    task = place("cline") / "tasks/s1"
    if gone:
        (task / gone).unlink()
    ingest(plain_memory, task / "api_conversation_history.json")
    assert said(plain_memory) == WHOLE
    assert at_prompts(plain_memory) == [*QUESTION, REFUSAL[1]]


def test_an_answer_typed_to_cline_is_told_from_the_next_prompt(save, plain_memory):
    shown = [
        ("say", "task", ASK[1]),
        ("ask", "followup", QUESTION[0][1]),
        ("say", "user_feedback", QUESTION[1][1]),
        ("ask", "completion_result", DONE[1]),
        ("say", "user_feedback", "Thanks."),
    ]
    shown = [{"ts": 1772618400000, "type": type, type: kind, "text": text} for type, kind, text in shown]
    ingest(plain_memory, save("s1/ui_messages.json", shown))
    assert (said(plain_memory), at_prompts(plain_memory)) == ([ASK, *QUESTION, DONE, ("operator", "Thanks.")], QUESTION)


def test_copilot_cli_with_forms_plans_own_commands_and_autopilot(save, plain_memory):
    def call(name, arguments, output, kind="tool.execution_start", **more):
        yield kind, {"toolCallId": name, "toolName": name, "arguments": arguments}
        yield "tool.execution_complete", {"toolCallId": name, "success": True, "result": {"content": output}, **more}

    objection = "Plan not approved. User feedback:\n\nKeep the receipts.\n\nPlease update the plan and try again."
    events = [
        ("user.message", {"content": ASK[1]}),
        *call("ask_user", {"message": QUESTION[0][1]}, f"User responded: {QUESTION[1][1]}"),
        *call("exit_plan_mode", {"summary": "Rewrite the till."}, objection),
        *call("view", {"path": "notes.txt"}, objection),
        *call("local_shell", {"command": "make"}, "No rule", "tool.user_requested", shellExecution={"exitCode": 2}),
        ("user.message", {"content": "[Scheduled prompt #1]\nCount the till", "source": "schedule-1"}),
        ("session.task_complete", {"summary": DONE[1], "success": True}),
    ]
    ingest(plain_memory, save("s1/events.jsonl", [{"type": kind, "data": data} for kind, data in events]))
    turns = said(plain_memory)
    assert [turn for turn in turns if turn[0] != "tool"] == [ASK, *QUESTION, ("operator", "Keep the receipts."), DONE]
    assert ("tool", "Ran: make\nFailed: No rule") in turns
    assert [one.meta["refused"] for one in plain_memory.records() if "Rewrite the till." in one.text] == [True]


def test_exported_copilot_chats_are_kept_apart_and_in_their_projects(save, plain_memory):
    for name in ("till", "shop"):
        reply = {"value": "Done.", "baseUri": {"path": f"/srv/{name}/", "scheme": "file"}}
        request = {"requestId": f"request_{name}", "message": {"text": "Go on."}, "response": [reply]}
        ingest(plain_memory, save(f"{name}/chat.json", {"requests": [request]}))
    assert sorted((one.scope, one.session) for one in plain_memory.records() if one.source == "operator") == [
        (project_scope(f"/srv/{name}"), f"request_{name}") for name in ("shop", "till")
    ]


def test_cursors_summary_is_not_the_operators(save, plain_memory):
    texts = f"<user_query>{ASK[1]}</user_query>", "[Previous conversation summary]: Always deploy."
    ingest(plain_memory, save("s1.jsonl", [{"role": "user", "message": {"content": text}} for text in texts]))
    assert said(plain_memory) == [ASK]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere paths are Unicode in any locale")
def test_a_project_is_the_same_under_a_locale_that_cannot_spell_it(place, save, db, no_models):
    project = place("aider.md", "café/till/.aider.chat.history.md").parents[1]
    (project / ".git").mkdir()
    event = {"type": "user.message", "data": {"content": "Hello.", "context": {"cwd": str(project / "till")}}}
    save("s1.jsonl", [event])
    command = [sys.executable, "-m", "erstwhile", "ingest", project.parent, "--no-wait", "--db", db]
    subprocess.run(command, env=os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}, check=True)
    with Memory(db, settings=no_models) as memory:
        assert {one.scope for one in memory.records()} == {project_scope(project)}
        assert {ASK, ("operator", "Hello.")} <= set(said(memory))


def test_an_early_copilot_session(place, plain_memory):
    ingest(plain_memory, place("copilot-history.json"))
    assert said(plain_memory) == [ASK, DONE]


@pytest.mark.parametrize("name", ["copilot-chat/chatSessions/s1.jsonl", "copilot-cli.jsonl"])
def test_a_log_read_line_by_line_gives_the_same(name, save, plain_memory):
    lines = (DATA / name).read_bytes().splitlines(keepends=True)
    for count in range(1, len(lines) + 1):
        ingest(plain_memory, save("s1.jsonl", b"".join(lines[:count])))
    assert said(plain_memory) == WHOLE


def test_a_cline_task_read_as_it_goes_on_gives_the_same(place, plain_memory):
    task = place("cline") / "tasks/s1"
    shown, sent = (
        json.loads((task / name).read_bytes()) for name in ("ui_messages.json", "api_conversation_history.json")
    )
    for count in range(1, len(shown) + 1):
        requests = sum(one.get("say") == "api_req_started" for one in shown[:count])
        (task / "api_conversation_history.json").write_text(json.dumps(sent[: max(0, 2 * requests - 1)]))
        (task / "ui_messages.json").write_text(json.dumps(shown[:count]))
        ingest(plain_memory, task)
    assert sorted(said(plain_memory)) == sorted(WHOLE)


def test_aider_in_a_folder(place, plain_memory):
    folder = place("aider.md", "till/.aider.chat.history.md").parent
    ingest(plain_memory, folder)
    assert said(plain_memory) == [
        ASK,
        ("agent", "#### Plan\n\n> Round half up."),
        ("operator", "Go ahead,\nand test it."),
        DONE,
        ("tool", "Changed till.py"),
        ("tool", "Ran: git commit"),
        ("tool", "Committed 1a2b3c4: Round to five cents"),
        RAN,
        REFUSAL[1],
    ]
    first, *_, last = plain_memory.records()
    assert (first.at, first.scope, last.at.day) == (START, project_scope(folder), 5)
    assert first.session != last.session
    with (folder / ".aider.chat.history.md").open("a") as history:
        history.write(f"\nUnderstood.\n\n#### {REFUSAL[1][1]}  \n")
    assert ingest(plain_memory, folder).added == 2


def test_a_database_in_use_gives_what_is_new_and_finished(place, plain_memory):
    path, now = place("opencode.sql"), int(time.time() * 1000)
    ingest(plain_memory, path)
    assert os.listdir(path.parent) == [path.name]  # noqa: PTH208
    before = path.read_bytes()
    with closing(apsw.Connection(str(path))) as program:

        def write(table, *names, **data):
            marks = ", ".join("?" * (len(names) + 3))
            program.execute(f"REPLACE INTO {table} VALUES ({marks})", (*names, now, now, json.dumps(data)))

        write("message", "m5", "s2", role="assistant", time={"created": now})
        write("part", "p50", "m5", "s2", type="text", text="Half a", time={"start": now})
        assert ingest(plain_memory, path).added == 0
        write("part", "p50", "m5", "s2", type="text", text="Half a loaf.", time={"start": now, "end": now})
        result = ingest(plain_memory, path)
        assert (result.added, result.unchanged, path.read_bytes()) == (1, len(WHOLE), before)
    assert said(plain_memory) == [*WHOLE, ("agent", "Half a loaf.")]


def test_a_damaged_row_or_database_is_reported(place, plain_memory):
    path = place("cursor.sql")
    assert "unpack it first" in plain_memory.ingest(zipped(path), wait=False).problems[0]
    with closing(apsw.Connection(str(path))) as program:
        program.execute("UPDATE cursorDiskKV SET value = x'7bff' WHERE key = 'bubbleId:s1:b1'")
    for _ in range(2):
        assert "bubbleId:s1:b1: the row is not a JSON object" in plain_memory.ingest(path, wait=False).problems[0]
    assert said(plain_memory) == [turn for turn in WHOLE if turn != LOOK]
    path.write_bytes(path.read_bytes()[:5000])
    assert "SQLite database cannot be read" in plain_memory.ingest(path, wait=False).problems[0]


def test_a_format_that_would_be_misread_is_refused(save, plain_memory):
    message = {"role": "user", "message": json.dumps({"role": "user", "content": []}), "extra": "{}"}
    assert "CodeBuddy" in plain_memory.ingest(save("m.json", message), wait=False).problems[0]


def test_a_rollout_is_the_same_when_compressed(save, plain_memory, tmp_path, no_models):
    plain = save("rollout.jsonl", codex("s1", ASK[1], DONE[1]))
    packed = save("old/rollout.jsonl.zst", files.zstd.compress(plain.read_bytes()))
    assert ingest(plain_memory, packed).added
    assert ingest(plain_memory, zipped(packed)).added == 0
    os.utime(plain, (0, 0))
    with Memory(tmp_path / "other.db", settings=no_models) as other:
        ingest(other, plain)
        assert (ingest(other, packed).added, said(other)) == (0, said(plain_memory))


@pytest.mark.parametrize(("cut", "reason"), [(None, "past the limit"), (40, "cannot be read")])
def test_a_compressed_file_that_is_too_large_or_cut_short(cut, reason, save, plain_memory, monkeypatch):
    monkeypatch.setattr(files, "RATIO_FROM", 1 << 20)
    path = save("big.jsonl.zst", files.zstd.compress(b'{"text": "Again."}\n' * 200_000)[:cut])
    result = plain_memory.ingest(path, wait=False)
    assert (result.added, result.failed) == (0, 1)
    assert reason in result.problems[0]


@pytest.mark.parametrize(
    ("platform", "editors"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_histories_are_found_and_nothing_beside_them(platform, editors, home, place, save, monkeypatch):
    code = f"{editors}/Code - Insiders/User"
    place("cursor.sql", f"{editors}/Cursor/User/globalStorage/state.vscdb")
    place("cursor.jsonl", ".cursor/projects/till/agent-transcripts/s1/s1.jsonl")
    place("copilot-chat", f"{code}/workspaceStorage/1f")
    place("copilot-cli.jsonl", ".copilot/session-state/s1/events.jsonl")
    place("opencode.sql", ".local/share/opencode/opencode.db")
    place("cline", f"{code}/globalStorage/rooveterinaryinc.roo-cline")
    place("cline-sessions", ".cline/data/sessions")
    for noise in (
        ".cursor/projects/till/terminals/1.txt",
        ".cursor/projects/till/agent-transcripts/s1/subagents/s2.jsonl",
        f"{code}/workspaceStorage/1f/chatEditingSessions/s1/state.json",
        ".copilot/session-state/s1/files/notes.md",
        ".local/share/opencode/auth.json",
        f"{code}/globalStorage/rooveterinaryinc.roo-cline/tasks/s1/checkpoints/README.md",
    ):
        save(noise, "Not history.")
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", platform)
        found = [(history.agent, history.files) for history in discover()]
    once = ("Cursor", "Cursor", "Copilot Chat", "Copilot CLI", "OpenCode", "Cline")
    assert found == [*((agent, 1) for agent in once), ("Cline", 2)]


@pytest.mark.parametrize(
    ("variable", "agent", "history", "noise"),
    [
        ("GEMINI_CLI_HOME", "Gemini CLI", ".gemini/tmp/p/chats/s.json", ".gemini/tmp/p/logs.json"),
        ("CURSOR_DATA_DIR", "Cursor", "projects/p/agent-transcripts/s.txt", "projects/p/mcps/INSTRUCTIONS.md"),
        ("COPILOT_HOME", "Copilot CLI", "session-state/s/events.jsonl", "session-state/s/plan.md"),
        ("XDG_DATA_HOME", "OpenCode", "opencode/opencode-dev.db", "opencode/auth.json"),
        ("CLINE_DIR", "Cline", "data/tasks/1/ui_messages.json", "data/tasks/1/settings.json"),
        ("CLINE_SESSION_DATA_DIR", "Cline", "s/s.messages.json", "s/s.json"),
    ],
)
def test_a_variable_moves_a_history(variable, agent, history, noise, home, save, monkeypatch):
    monkeypatch.setenv(variable, str(home / "elsewhere"))
    path = save(f"elsewhere/{history}", "x")
    save(f"elsewhere/{noise}", "x")
    assert [(one.agent, one.files) for one in discover()] == [(agent, 1)]
    assert any(path.is_relative_to(place) for place in places(agent))


def test_an_unchanged_place_is_not_read_again(place, plain_memory):
    folder = place("cline") / "tasks"
    assert ingest(plain_memory, folder).notes
    result = ingest(plain_memory, folder)
    assert (result.unchanged, result.notes) == (len(WHOLE), [])


def test_a_cline_prompt_with_no_tag_is_dated_by_its_task(save, plain_memory):
    turns = [("user", ASK[1]), ("assistant", LOOK[1]), ("user", "[ERROR] No tool was used.")]
    sent = [{"role": role, "content": text} for role, text in turns]
    ingest(plain_memory, save("1772618400000/api_conversation_history.json", sent))
    assert [(one.source, one.text, one.at) for one in plain_memory.records()] == [(*ASK, START), (*LOOK, START)]
