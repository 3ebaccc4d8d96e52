"""No route gives anything to a missing or wrong token, or outside a token's limits."""

import json
import re

import pytest
from neighbours import (
    ABOVE,
    CHAT,
    HIDDEN,
    NOWHERE,
    QUESTION,
    REF,
    SIBLING,
    TENANT,
    as_if_nowhere,
    furnish,
    gives_away,
    move_in,
    rows_of_others,
)

from erstwhile.server.gate import MAX_BODY, OPEN_PATHS
from erstwhile.server.tokens import Tokens

BODIES = {
    **{"question": QUESTION, "prompt": QUESTION, "text": "A plain note.", "rows": [{"text": "A plain row."}]},
    **{"key": "plan", "value": 1, "event": "launch", "until": "tomorrow", "evidence": "done", "session": "s"},
    **{"messages": CHAT, "ref": REF},
}
WITHOUT_AN_ID = {
    *("recall", "ask", "context", "names", "neighbourhood", "remember", "remember_many", "list_records"),
    *("list_retired", "set_fact", "list_facts", "get_fact", "fact_history", "list_links", "handover"),
    *("list_intentions", "add_intention", "signal", "tick", "list_priorities", "pin", "list_work", "save_work"),
    *("status", "condition", "get_activity", "list_trace", "shares", "sessions", "blame", "rules"),
    *("add_messages", "get_profile", "list_scopes", "export", "get_by_ref", "update_by_ref"),
}
READING_AN_ID = {"get_record", "around", "versions", "causes"}
CHANGING_AN_ID = {
    *("retire", "restore", "supersede", "confirm", "undo"),
    *("complete", "cancel", "reopen", "snooze", "close"),
    *("update", "pin_item", "unpin_item", "drop_item", "correct_item"),
}
ANSWERS = {  # to a scoped token that aims at a sibling, at the scope above, and at its own
    **dict.fromkeys(WITHOUT_AN_ID, (200, 200, 200)),
    **dict.fromkeys(READING_AN_ID, (404, 200, 200)),
    **dict.fromkeys(CHANGING_AN_ID, (404, 403, 200)),
    **dict.fromkeys(("consolidate", "catch_up"), (403, 403, 403)),
    **dict.fromkeys(("forget", "forget_record"), (404, 404, 200)),
}


@pytest.fixture
def hidden(memory):
    return move_in(memory)[0]


def requests(client, at):
    """A well-formed request for every operation in the OpenAPI document, aimed at some ids."""
    document = client.get("/openapi.json").json()
    given = BODIES | {"old": at.old, "new": at.new, "name": "Quentin", "file": "plan.md"}
    ids = {"records": at.old, "links": at.link, "intentions": at.intention, "priorities": at.priority}
    ids["profile"] = at.retired
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            if path == "/health":
                continue
            query = {
                p["name"]: given[p["name"]] for p in operation["parameters"] if p["required"] and p["in"] == "query"
            }
            body = None
            if named := re.search(r"schemas/(\w+)", json.dumps(operation.get("requestBody"))):
                body = {name: given[name] for name in document["components"]["schemas"][named[1]].get("required", ())}
                body = body or ({"ids": [at.retired]} if operation["operationId"] == "forget" else {})
            url = path.replace("{id}", ids[path.split("/")[2]]) if "{id}" in path else path
            yield operation["operationId"], {"method": method, "url": url, "params": query, "json": body}


def tool_calls(at):
    """Calls of each MCP tool: those that change what an id names, and the rest."""
    changes = [
        ("remember", {"text": "It has moved.", "supersedes": at.new}),
        ("retire", {"id": at.new}),
        ("retire", {"id": at.retired, "restore": True}),
        ("intentions", {"action": "snooze", "id": at.intention, "due": "tomorrow"}),
        ("intentions", {"action": "complete", "id": at.intention}),
        ("intentions", {"action": "cancel", "id": at.other}),
        ("priorities", {"action": "close", "id": at.priority, "evidence": "Done"}),
    ]
    return changes, [
        ("around", {"id": at.old}),
        ("recall", {"question": QUESTION, "k": 30}),
        ("remember", {"text": "Quentin keeps the launch plan in a drawer."}),
        ("facts", {"key": "plan", "value": "mine"}),
        ("facts", {"key": "plan", "action": "history"}),
        ("intentions", {"action": "signal", "on_event": "launch"}),
        ("working_state", {"session": "s", "done": ["Map Lobby"]}),
        *((name, {}) for name in ("intentions", "priorities", "handover", "sessions", "rules")),
        ("blame", {"file": "plan.md"}),
    ]


def over_mcp(client, method, params, headers=None):
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    kinds = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    return client.post("/mcp", content=message, headers=kinds | (headers or {})).json()["result"]


def test_every_route_and_tool_has_a_case(client):
    assert {name for name, _ in requests(client, NOWHERE)} == set(ANSWERS)
    unlisted = {route.path for route in client.app.routes if hasattr(route, "path")}
    assert unlisted - set(client.get("/openapi.json").json()["paths"]) <= {*OPEN_PATHS, "/static", "/mcp"}
    tools = {tool["name"] for tool in over_mcp(client, "tools/list", {})["tools"]}
    assert tools == {name for calls in tool_calls(NOWHERE) for name, _ in calls}


def test_every_route_refuses_a_missing_or_wrong_token(client, memory, hidden):
    revoked = client.limited()
    Tokens(memory).revoke("0")
    del client.headers["Authorization"]
    every = [request for _, request in requests(client, hidden)] + [{"method": "post", "url": "/mcp"}]
    assert len(every) > 40
    for request in every:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer "}, revoked):
            reply = client.request(**request, headers=headers)
            assert (reply.status_code, reply.json()["field"]) == (401, "Authorization"), request
    assert client.get("/health").json()["status"] == "ok"


def test_no_route_reaches_outside_the_scope_of_a_token(client, memory):
    sibling, above = move_in(memory)
    memory.remember(f"{HIDDEN} has no vector yet.", scope=SIBLING, wait=False)
    ada = client.limited(scope=TENANT, highest_source="operator")
    assert client.get("/api/condition", headers=ada).json()["lag"]["records"] == 0
    memory.catch_up()
    own, before = furnish(memory, TENANT, "Attic"), rows_of_others(memory)
    for name, expected in ANSWERS.items():
        own = furnish(memory, TENANT, "Attic") if expected[0] == 404 and name not in READING_AN_ID else own
        aimed = [dict(requests(client, at))[name] for at in (sibling, above, own, NOWHERE)]
        replies = [client.request(**request, headers=ada) for request in aimed]
        assert tuple(200 if one.is_success else one.status_code for one in replies[:3]) == expected, name
        if expected[0] == 404:
            assert as_if_nowhere(replies[0].text, sibling) == replies[3].text, name
        assert gives_away("".join(one.text for one in replies[expected[0] == 404 :]), sibling) == [], name
        for scope in (SIBLING, ABOVE):
            elsewhere = [
                aimed[2] | {part: aimed[2][part] | {"scope": scope}}
                for part in ("params", "json")[: 1 + (aimed[2]["json"] is not None)]
            ]
            assert {client.request(**one, headers=ada).status_code for one in elsewhere} == {403}, name
        assert rows_of_others(memory) == before, name
    for selection in ({"session": "s"}, {"search": "Quentin"}, {"origin": "/notes"}, {"scope": TENANT}):
        furnish(memory, TENANT, "Attic")
        assert client.post("/api/forget", json=selection, headers=ada).json()["records"]
        assert rows_of_others(memory) == before, selection


def test_no_mounted_tool_reaches_outside_the_scope_of_a_token(client, memory):
    sibling, above = move_in(memory)
    ada, own = client.limited(scope=TENANT, highest_source="operator"), furnish(memory, TENANT, "Attic")
    before = rows_of_others(memory)
    for at, refusal in ((sibling, "there is no"), (above, "shared with other scopes"), (own, None)):
        changes, others = tool_calls(at)
        for name, arguments in changes + others:
            result = over_mcp(client, "tools/call", {"name": name, "arguments": arguments}, ada)
            told = result["content"][0]["text"]
            if refusal and ((name, arguments) in changes or (at is sibling and name == "around")):
                assert result["isError"] and refusal in told, (name, told)
                told = as_if_nowhere(told, at)
            else:
                assert not result.get("isError"), (name, told)
            assert gives_away(told, sibling) == [], name
            assert rows_of_others(memory) == before, name


def test_the_owner_changes_what_is_shared_while_looking_at_one_scope(client, memory):
    above = furnish(memory, ABOVE, "Lobby")
    for path in (f"records/{above.new}/retire", f"intentions/{above.intention}/cancel"):
        assert client.post(f"/api/{path}", params={"scope": TENANT}).status_code == 200


def test_half_an_emoji_in_any_text_is_replaced(client, memory):
    own, half = furnish(memory, None, "Attic"), " \ud83c"

    def halved(fields):
        return {
            name: value + half if isinstance(value, str) and name != "action" else value
            for name, value in fields.items()
        }

    for name, request in requests(client, own):
        if body := request.pop("json"):
            for sent in (halved(body), body | {f"unknown{half}": 1}, body | {"scope": half}):
                reply = client.request(
                    **request, content=json.dumps(sent), headers={"Content-Type": "application/json"}
                )
                assert reply.is_success or (reply.status_code < 500 and reply.json()["field"] != "body"), name
    for name, arguments in (call for calls in tool_calls(own) for call in calls):
        assert over_mcp(client, "tools/call", {"name": name, "arguments": halved(arguments)})["content"]
    assert {"A plain note. \ufffd", "Quentin keeps the launch plan in a drawer. \ufffd"} <= {
        r.text for r in memory.records()
    }


def test_a_read_only_token_changes_nothing(client, hidden):
    reader = client.limited(read_only=True, highest_source="operator")
    for name, request in requests(client, hidden):
        reads = request["method"] == "get" or name in ("recall", "ask", "context")
        request["params"] |= {"scope": SIBLING} if "ref" in request["params"] else {}  # two scopes have that ref
        assert client.request(**request, headers=reader).status_code == (200 if reads else 403), name
    assert client.post("/api/context", json={"prompt": "Hello", "session": "s"}, headers=reader).status_code == 403


def test_a_token_neither_claims_nor_removes_more_authority_than_it_has(client, memory):
    said = memory.remember("Deploy on Tuesdays.", source="operator", session="s")
    agent, outsider = client.limited(), client.limited(highest_source="external")
    claims = {"records": {"text": "x"}, "facts": {"key": "k", "value": 1}, "work": {"session": "s", "goal": "x"}}
    for path, body in (claims | {"intentions": {"text": "x"}, "priorities": {"text": "x"}}).items():
        reply = client.post(f"/api/{path}", json=body | {"source": "verified"}, headers=agent)
        assert (reply.status_code, reply.json()["field"]) == (403, "source"), path
    rows = {"rows": [{"text": "x", "source": "operator"}]}
    assert client.post("/api/records/batch", json=rows, headers=agent).status_code == 403
    assert client.post("/api/records", json={"text": "Hearsay."}, headers=outsider).json()["source"] == "external"
    own = client.post("/api/records", json={"text": "Deploy on Fridays.", "supersedes": said.id}, headers=agent).json()
    assert own["state"] == "disputed" and said.id in own["notes"][0] and 'source="operator"' in own["notes"][0]
    for path, body in (
        (f"records/{said.id}/retire", None),
        (f"links/{memory.links.list()[0].id}/undo", None),
        ("links", {"old": said.id, "new": own["id"]}),
        ("forget", {"session": "s"}),
    ):
        assert client.post(f"/api/{path}", json=body, headers=agent).status_code == 403, path
    assert client.post("/api/forget", json={"search": "Fridays"}, headers=agent).json()["ids"] == [own["id"]]
    assert (memory.get(said.id).state, memory.get(own["id"])) == ("current", None)


def test_a_scoped_token_reads_what_is_shared_but_cannot_change_it(client, memory):
    shared, own = memory.remember("Shared with all."), memory.remember("Ada's own.", scope="ada")
    ada = client.limited(scope="ada", highest_source="operator")
    assert client.get(f"/api/records/{shared.id}", headers=ada).status_code == 200
    assert client.post(f"/api/records/{shared.id}/retire", headers=ada).status_code == 403
    for body, status in (({"ids": [shared.id]}, 404), ({}, 422), ({"scope": "/"}, 422), ({"id": own.id}, 422)):
        assert client.post("/api/forget", json=body, headers=ada).status_code == status
    assert client.post("/api/records", json={"text": "New.", "scope": ""}, headers=ada).json()["scope"] == "ada"
    assert client.get("/api/condition", headers=ada).json()["location"] is None
    assert [one.state for one in memory.records()] == ["current"] * 3


def test_foreign_hosts_and_origins(client):
    for header, value, status in (
        ("Host", "localhost:9000", 200),
        ("Host", "[::1]:8377", 200),
        ("Host", "rebound.example:8377", 403),
        ("Host", "127.0.0.1.example", 403),
        ("Host", "example@127.0.0.1", 403),
        ("Host", "[", 403),
        ("Origin", "http://127.0.0.1:8377", 200),
        ("Origin", "http://127.0.0.1:3000", 403),
        ("Origin", "https://other.example", 403),
        ("Origin", "null", 403),
    ):
        for path in ("/api/status", "/health", "/"):
            assert client.get(path, headers={header: value}).status_code == status, value


def test_a_long_request_is_refused_with_or_without_a_declared_length(client):
    long = b" " * (MAX_BODY + 1)
    for path in ("/api/records", "/mcp"):
        for content in (long, iter([long])):
            reply = client.post(path, content=content)
            assert (reply.status_code, reply.json()["field"]) == (413, "body")
