"""Conversations as work: listed, traced from a file, and given as an answer."""

import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from transcripts import PROJECT, Transcript, kiln

from erstwhile import ErstwhileError, Source
from erstwhile.agents.mcp_tools import Tools
from erstwhile.server.app import create_app


def ids(sessions):
    return [session.id for session in sessions]


def test_a_conversation_is_quoted_from_its_records(worked):
    log, ramp, probe = worked.sessions()
    assert probe.request == worked.get(probe.request.id)
    assert (probe.request.text[:24], probe.outcome.text) == ("The thermocouple reading", "Committed.")
    assert (probe.files, probe.commits) == ([f"{PROJECT}/src/probe.py"], ["4be91c0"])
    assert probe.failures == ["pytest tests/test_probe.py"]
    assert "pip install smbus2" in probe.commands
    assert probe.started < probe.ended < ramp.started
    assert (probe.open, log.open) == ([], ["Add a download button"])


def test_conversations_are_chosen_by_time_file_and_scope(worked):
    assert ids(worked.sessions(between=("2026-03-10", "2026-03-10"))) == ["ramp"]
    assert ids(worked.sessions(between=(None, "2026-03-10"), limit=1)) == ["ramp"]
    assert ids(worked.sessions(now="2026-03-04")) == ["probe"]
    for path in ("probe.py", "./src/probe.py", "src\\probe.py", Path(PROJECT, "src/probe.py")):
        assert ids(worked.sessions(file=path)) == ["probe"]
    assert ids(worked.sessions(file="src/")) == ["log", "ramp", "probe"]
    for path in ("robe.py", "%.py", "pro_e.py", "/elsewhere/src/probe.py", "test_probe.py"):
        assert worked.sessions(file=path) == []
    assert worked.sessions(scope="other") == worked.within("other").sessions() == []
    with pytest.raises(ErstwhileError, match="between"):
        worked.sessions(between="March")


def test_what_is_retired_or_forgotten_leaves_its_conversation(worked):
    log = worked.sessions()[0]
    worked.retire(log.outcome.id)
    worked.forget(session="ramp")
    assert [(one.id, bool(one.outcome)) for one in worked.sessions()] == [("log", False), ("probe", True)]


def test_an_ordinary_chat_has_the_parts_that_it_has(memory):
    turns = [
        ("operator", "hi"),
        ("agent", "Hello."),
        ("operator", "Which glaze suits a teapot?"),
        ("agent", "Tenmoku."),
    ]
    for minute, (source, text) in enumerate([*turns, ("operator", "And for mugs?")]):
        memory.remember(text, source=source, kind="message", session="s", at=f"2026-03-01T10:0{minute}", wait=False)
    (chat,) = memory.sessions()
    assert (chat.request.text, chat.outcome.text, chat.files) == ("Which glaze suits a teapot?", "Tenmoku.", [])
    assert chat.open == ["And for mugs?"]


def test_a_hash_that_git_did_not_print_is_taken_from_the_reply(memory, tmp_path):
    written = Transcript(tmp_path, "s", "2026-03-03").user("Is 77aa001 deployed? Then commit.")
    written.agent("Yes, commit `77aa001` is.").run("git commit -qam Vent").agent("Committed as `9f3b2c1`.")
    memory.ingest(written.path, wait=False)
    assert memory.sessions()[0].commits == ["9f3b2c1"]


def test_blame_gives_the_request_behind_a_go_ahead(memory, tmp_path):
    written = (
        Transcript(tmp_path, "s", "2026-03-03").user("The vent sticks when it is cold.").agent("Shall I pulse it?")
    )
    written.user("yes go ahead").edit("vent.py").agent("It now pulses twice.")
    written.user("commit").run("git commit -am Pulse", "[main 1a2b3c4] Pulse")
    memory.ingest(written.path, wait=False)
    (change,) = memory.blame("vent.py")
    assert (change.request.text, change.outcome.text) == ("The vent sticks when it is cold.", "It now pulses twice.")
    assert (change.session, change.commits) == ("s", ["1a2b3c4"])


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("Where did we leave off?", "log"),
        ("ok so what were we working on last time", "log"),
        ("What did we do last Tuesday?", "ramp"),
        ("What did we work on on 3 March?", "probe"),
    ],
)
def test_a_recap_is_answered_with_conversations(worked, question, first):
    worked.remember(question, source="operator", kind="message", session="new", at="2026-03-13T08:59")
    result = worked.recall(question, now="2026-03-13T09:00")
    assert (result.verdict, result.sessions[0].id, result.hits[0].session) == ("found", first, first)
    assert result.hits[0].id == result.sessions[0].outcome.id
    assert result.hits[0].text[:30] in worked.context(question, now="2026-03-13T09:00").text


def test_a_question_with_a_subject_or_an_idle_day_gets_no_recap(worked):
    assert worked.recall("Where did we leave off with the PID loop?").hits[0].session == "ramp"
    idle = worked.recall("What did we do on 20 January?", now="2026-03-13")
    assert (idle.verdict, idle.sessions) == ("nothing", ())


def test_over_http_and_mcp(worked):
    tools = Tools(worked, worked, True, Source.AGENT)
    assert tools.sessions(file="probe.py")["sessions"][0]["commits"] == ["4be91c0"]
    assert "PID loop instead" in tools.blame("ramp.py")["changes"][0]["request"]["text"]
    assert tools.recall("Where did we leave off?")["sessions"][0]["open"] == ["Add a download button"]
    with TestClient(create_app(worked, token=None), base_url="http://localhost") as client:
        assert [one["id"] for one in client.get("/api/sessions", params={"until": "2026-03-10"}).json()] == [
            "ramp",
            "probe",
        ]
        assert client.get("/api/blame", params={"file": "probe.py"}).json()[0]["commits"] == ["4be91c0"]
        assert client.get("/api/rules").json() == []


def test_the_commands(run, tmp_path):
    run("ingest", "--no-wait", kiln(tmp_path / "history"))
    listed = run("sessions").stdout
    assert listed.index("Export each") < listed.index("open: Add a download button") < listed.index("commits: 4be91c0")
    assert "changed: src/export.py" in listed
    assert [one["id"] for one in json.loads(run("sessions", "--file", "ramp.py", "--json").stdout)] == ["ramp"]
    assert "asked: The thermocouple readings" in run("blame", "src/probe.py").stdout
    assert "No conversation" in run("blame", "src/door.py").stdout
    assert "reply: The exporter writes" in run("recall", "Where did we leave off?").stdout
    run("sessions", "--between", "soon", "later", status=2)
