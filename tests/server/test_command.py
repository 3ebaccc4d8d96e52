"""`erstwhile serve` as a process, with real HTTP and MCP clients."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import mcp
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from erstwhile import Memory
from erstwhile.server.tokens import Tokens


def signed(token):
    return {"Authorization": f"Bearer {token}"}


def test_a_token_is_stored_hashed_and_a_running_server_follows_it(serve, run, db):
    server = serve()
    token = run("serve", "token", "add", "ci", "--scope", "ada", "--read-only").stdout.strip()
    assert all(token.encode() not in file.read_bytes() for file in Path(db).parent.glob("memory.db*") if file.is_file())
    limits = {"name": "ci", "scope": "ada", "read_only": True, "highest_source": "agent"}
    assert json.loads(run("serve", "token", "list", "--json").stdout) == [limits]
    assert httpx.get(f"{server.url}/api/status", headers=signed(token)).json()["token"] == limits
    assert "already" in run("serve", "token", "add", "ci", status=2).stderr
    run("serve", "token", "revoke", "ci")
    assert httpx.get(f"{server.url}/api/status", headers=signed(token)).status_code == 401
    assert "cannot listen" in run("serve", "--port", server.url.rsplit(":", 1)[1], status=1).stderr


def test_going_without_a_token_is_for_loopback_only(serve, run):
    server = serve("--no-token")
    assert httpx.get(f"{server.url}/api/status").status_code == 200
    assert httpx.get(f"{server.url}/api/status", headers=signed("wrong")).status_code == 401
    assert "needs a token" in run("serve", "--no-token", "--host", "0.0.0.0", status=2).stderr
    assert "16" in run("serve", "--token", "short", status=2).stderr


def test_mcp_obeys_the_limits_of_each_token(bakery):
    hidden = bakery.memory.remember("Bob's safe is behind the Zanzibar poster.", scope="bob")
    tokens = Tokens(bakery.memory)
    writer, reader = tokens.add("w", scope="ada", highest_source="external"), tokens.add("r", read_only=True)

    async def talk(token, mode):
        async with (
            create_mcp_http_client(headers=signed(token)) as http,
            mcp.Client(streamable_http_client(f"{bakery.url}/mcp", http_client=http), mode=mode) as client,
        ):
            calls = (
                ("around", {"id": hidden.id}),
                ("remember", {"text": f"Heard over {mode}."}),
                ("remember", {"text": "A claim.", "source": "agent"}),
                ("facts", {"key": mode, "value": 1}),
            )
            return [(await client.call_tool(*call)).is_error for call in calls]

    for mode in ("auto", "legacy"):
        assert asyncio.run(talk(writer, mode)) == [True, False, True, False]
        assert asyncio.run(talk(reader, mode)) == [False, True, True, True]
    heard = [(one.scope, one.source) for one in bakery.memory.records() if one.text.startswith("Heard")]
    assert heard == [("ada", "external")] * 2


def test_sixteen_clients_read_and_write_without_an_error(bakery):
    def work(client):
        with httpx.Client(base_url=f"{bakery.url}/api", headers=signed(bakery.token), timeout=120) as http:
            for turn in range(3):
                note = {"text": f"Client {client} wrote note {turn}.", "session": "crowd"}
                id = http.post("/records", json=note).raise_for_status().json()["id"]
                http.post("/recall", json={"question": note["text"]}).raise_for_status()
                http.get(f"/records/{id}/around").raise_for_status()

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))
    with Memory(bakery.db) as memory:
        assert len(list(memory.records(session="crowd"))) == 48
