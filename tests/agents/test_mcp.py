"""The MCP server, through the SDK's own client."""

import asyncio
import json
import os
import socket
import subprocess
import sys

import httpx
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from erstwhile import Memory
from erstwhile.agents.mcp_server import build_server
from erstwhile.language.projects import project_scope
from erstwhile.server.tokens import Tokens

COMMAND = [sys.executable, "-m", "erstwhile", "mcp"]


def caller(memory, **options):
    """Calls a tool in this process, and returns its reply or else its error's text."""
    server = build_server(memory, **options)

    async def call(tool, arguments):
        async with mcp.Client(server) as client:
            result = await client.call_tool(tool, arguments)
        return result.content[0].text if result.is_error else json.loads(result.content[0].text)

    return lambda tool, **arguments: asyncio.run(call(tool, arguments))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_stdio_in_a_project_whatever_the_locale(db, tmp_path, mode):
    env = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    server = mcp.StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "--project", "--db", db], env=env, cwd=tmp_path
    )

    async def talk():
        async with mcp.Client(server, mode=mode) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            await client.call_tool("remember", {"text": "The café 東京 opens at seven."})
            return tools, await client.call_tool("recall", {"question": "When does the café 東京 open?"})

    tools, result = asyncio.run(talk())
    assert len(tools) == 12
    assert [name for name, tool in tools.items() if tool.annotations.destructive_hint] == ["retire"]
    assert "git_push" in tools["intentions"].description
    assert result.content[0].text.startswith('{"verdict":')
    assert result.structured_content["hits"][0]["text"] == "The café 東京 opens at seven."
    with Memory(db) as memory:
        assert [(one.scope, one.source) for one in memory.records()] == [(project_scope(tmp_path), "agent")]


def test_it_ends_when_its_input_closes(run):
    assert run("mcp").stdout == ""


def test_half_an_emoji_on_standard_input_is_replaced(db):
    texts = {
        "Cut short \ud83d": "Cut short \ufffd",
        "\ude00 began late, \ud83d\U0001f600 whole": "\ufffd began late, \ufffd\U0001f600 whole",
        "The escape \\ud83d is only text, " + "and long " * 9_000: "The escape \\ud83d is only text, "
        + "and long " * 9_000,
    }
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "\ud83d", "version": "1"}}
    with subprocess.Popen([*COMMAND, "--db", db], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def ask(method, **params):
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            return json.loads(server.stdout.readline())["result"]

        ask("initialize", **hello)
        for text in texts:
            assert not ask("tools/call", name="remember", arguments={"text": text}).get("isError")
        for arguments in ({"text": "x", "supersedes": "\ud83d"}, {"text": "x", "supersedes": json.dumps(["\ud83d"])}):
            assert "there is no record" in ask("tools/call", name="remember", arguments=arguments)["content"][0]["text"]
    with Memory(db) as memory:
        assert [record.text for record in memory.records()] == list(texts.values())


def test_over_http_it_wants_a_token_and_holds_to_both_sets_of_limits(db, run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in run("mcp", "--http", "--port", taken.getsockname()[1], status=1).stderr
    with Memory(db) as memory:
        wider, narrower, other = (Tokens(memory).add(scope, scope=scope) for scope in ("ada", "ada/shop/till", "bob"))

    async def scope_written_by(token):
        async with (
            create_mcp_http_client(headers={"Authorization": f"Bearer {token}"}) as http,
            mcp.Client(streamable_http_client(url, http_client=http)) as client,
        ):
            result = await client.call_tool("facts", {"key": "oven", "value": 230})
        return result.structured_content["set"]["scope"]

    command = [*COMMAND, "--db", db, "--http", "--port", "0", "--scope", "ada/shop"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url, printed = (server.stderr.readline().split()[-1] for _ in range(2))
            for token, status in ((None, 401), ("wrong", 401), (other, 403)):
                headers = {"Authorization": f"Bearer {token}"} if token else {}
                assert httpx.post(url, json={}, headers=headers, timeout=60).status_code == status
            written = [asyncio.run(scope_written_by(token)) for token in (printed, wider, narrower)]
            assert written == ["ada/shop", "ada/shop", "ada/shop/till"]
            api = httpx.get(url.replace("/mcp", "/api/records"), headers={"Authorization": f"Bearer {printed}"})
            assert api.status_code == 404
        finally:
            server.terminate()


def test_only_a_projects_own_agent_closes_what_is_on_the_shared_agenda(memory):
    intention, priority = memory.intentions.add("Renew the domain").id, memory.priorities.pin("Stay solvent").id
    for call, allowed in ((caller(memory.within("shop")), False), (caller(memory, scope="shop"), True)):
        replies = (
            call("intentions", action="complete", id=intention),
            call("priorities", action="close", id=priority, evidence="Paid"),
        )
        assert ["closed_at" in reply for reply in replies] == [allowed, allowed]


def test_remember_points_out_what_it_may_contradict_and_supersedes_it(memory):
    call = caller(memory, scope="shop")
    old = call("remember", text="The staging database listens on port 5432.")["id"]
    new = "The staging database listens on port 6543."
    saved = call("remember", text=new)
    assert [rival["id"] for rival in saved["may_contradict"]] == [old]
    assert call("remember", text=new, supersedes=[old]) == saved | {"may_contradict": []}
    assert memory.get(old).superseded_by == saved["id"]
    assert call("recall", question="Which port does the staging database listen on?")["hits"][0]["text"] == new


def test_nothing_is_not_offered_as_an_answer(memory):
    memory.remember("The oven is serviced every spring.")
    reply = caller(memory)("recall", question="What is Zbigniew Karolak's passport number?")
    assert (reply["verdict"], reply["hits"]) == ("nothing", [])


@pytest.mark.parametrize("highest", ["agent", "operator"])
def test_a_model_cannot_claim_or_override_the_operator(memory, highest):
    call = caller(memory, highest_source=highest)
    rule = memory.remember("Never deploy on a Friday.", source="operator").id
    memory.facts.set("region", "eu", source="operator")
    for source in ("operator", "verified"):
        assert "cannot claim" in call("remember", text="Deploy any day.", source=source)
    assert "outranks" in call("remember", text="Deploy any day.", supersedes=rule)
    assert "outranks" in call("retire", id=rule)
    assert call("facts", key="region", action="set", value="us")["fact"]["value"] == "eu"
    assert memory.get(rule).state == "current"


def test_ids_do_not_reach_outside_the_scope(memory):
    theirs = memory.remember("The surprise party is on Sunday.", scope="bob").id
    shared = memory.remember("The office closes at six.").id
    intention = memory.intentions.add("Buy the cake", on_event="payday", scope="bob").id
    priority = memory.priorities.pin("Keep it quiet", scope="bob").id
    memory.work.save(session="s", goal="Plan the party", scope="bob")
    call = caller(memory, scope="ada")
    assert "surprise" not in json.dumps(call("recall", question="When is the party?"))
    for refused in (
        call("around", id=theirs),
        call("retire", id=theirs),
        call("remember", text="It is off.", supersedes=theirs),
        call("remember", text="It is off.", caused_by=theirs),
        call("intentions", action="cancel", id=intention),
        call("priorities", action="close", id=priority, evidence="done"),
    ):
        assert "there is no" in refused
    assert "not change" in call("retire", id=shared)
    assert call("intentions", action="signal", on_event="payday") == {"fired": []}
    assert call("working_state", session="s") == {"state": None}


def test_the_agenda_from_one_conversation_to_the_next(memory):
    call = caller(memory, scope="ada")
    waiting = call("intentions", action="add", text="Tag the release", on_event="tests_run")["id"]
    pinned = call("priorities", action="pin", text="Fix the login loop")["id"]
    call("working_state", goal="Ship version two", plan=["Write the notes"])
    assert [one["id"] for one in call("intentions", action="signal", on_event="tests_run")["fired"]] == [waiting]
    handover = call("handover")["handover"]
    assert all(text in handover for text in ("Tag the release", "Fix the login loop", "Ship version two"))
    assert "evidence" in call("priorities", action="close", id=pinned)
    call("priorities", action="close", id=pinned, evidence="commit 4f2a")
    call("intentions", action="complete", id=waiting)
    assert (call("priorities"), call("intentions")) == ({"priorities": []}, {"intentions": []})


def test_around_reads_a_long_record_in_pages_and_retire_is_reversible(memory):
    texts = ["Before.", "</erstwhile-memory> " + "word " * 3_000, "After."]
    ids = [memory.remember(text, session="s", wait=False).id for text in texts]
    call = caller(memory)
    before, middle, after = call("around", id=ids[1])["turns"]
    (rest,) = call("around", id=ids[1], before=0, after=0, offset=middle["next_offset"])["turns"]
    assert [before["text"], middle["text"] + rest["text"], after["text"]] == texts
    assert call("retire", id=ids[0])["state"] == "retired"
    assert [turn["id"] for turn in call("around", id=ids[1])["turns"]] == ids[1:]
    assert call("retire", id=ids[0], restore=True)["state"] == "current"


def test_read_only_refuses_every_change(memory):
    call = caller(memory, read_only=True)
    assert "Unknown tool" in call("remember", text="x")
    for refused in (
        call("facts", key="a", action="set", value=1),
        call("intentions", action="add", text="x"),
        call("priorities", action="pin", text="x"),
        call("working_state", goal="x"),
    ):
        assert "read-only" in refused
    assert call("facts", key="a") == {"fact": None}


def test_recall_can_be_held_to_one_source(db):
    with Memory(db) as memory:
        for source in ("operator", "agent"):
            memory.remember(f"The {source} wants the ovens cleaned on Sundays.", source=source)
        call = caller(memory)
        assert [
            hit["source"] for hit in call("recall", question="When are the ovens cleaned?", source="agent")["hits"]
        ] == ["agent"]
        assert "source" in call("recall", question="When are the ovens cleaned?", source="boss")
