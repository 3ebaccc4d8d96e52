"""No route gives anything to a missing or wrong token, or outside a token's limits."""

import json
import re

import pytest

from erstwhile.server.gate import MAX_BODY
from erstwhile.server.tokens import Tokens

SECRET = "Zanzibar"
BODIES = {
    "question": "Where does Quentin keep the launch plan?",
    "prompt": "Where does Quentin keep the launch plan?",
    "text": "A plain note.",
    "rows": [{"text": "A plain row."}],
    **{"key": "plan", "value": 1, "event": "launch", "until": "tomorrow", "evidence": "done", "session": "s"},
}


@pytest.fixture
def hidden(memory):
    """A bit of everything in the scope `bob`, by the start of the paths that take its id."""
    there = {"scope": "bob", "session": "s"}
    old = memory.remember(f"Quentin keeps the launch plan in {SECRET}.", **there, at="2025-01-01")
    new = memory.remember(f"Quentin keeps the launch plan in {SECRET} Town.", **there, supersedes=old.id)
    memory.retire(memory.remember(f"{SECRET} was retired.", **there, caused_by=new.id).id)
    memory.facts.set("plan", SECRET, scope="bob")
    memory.work.save(goal=SECRET, **there)
    memory.intentions.add(f"Leave {SECRET}", due="2025-01-01", scope="bob")
    intention = memory.intentions.add(f"Fly to {SECRET}", on_event="launch", scope="bob")
    priority = memory.priorities.pin(f"Protect {SECRET}", scope="bob")
    memory.context(f"Is the launch plan still in {SECRET}?", **there)
    memory.remember("Ada bakes bread.", scope="ada", session="s")
    link = memory.links.list(kind="supersedes")[0].id
    return {"records": old.id, "links": link, "intentions": intention.id, "priorities": priority.id, "new": new.id}


def requests(client, hidden):
    """A well-formed request for every operation in the OpenAPI document, aimed at what is hidden."""
    document = client.get("/openapi.json").json()
    given = BODIES | {"old": hidden["records"], "new": hidden["new"], "name": "Quentin"}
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
                body = body or {"ids": [hidden["records"]], "dry_run": True}
            url = path.replace("{id}", hidden.get(path.split("/")[2], ""))
            yield operation["operationId"], {"method": method, "url": url, "params": query, "json": body}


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


def test_no_route_reaches_outside_the_scope_of_a_token(client, memory, hidden):
    ada = client.limited(scope="ada", highest_source="operator")
    before = list(memory.records(scope="bob")), memory.handover(scope="bob").items
    for name, request in requests(client, hidden):
        reply = client.request(**request, headers=ada)
        assert SECRET not in reply.text and "bob" not in reply.text, name
        by_id = any(id in json.dumps(request) for id in hidden.values())
        assert reply.status_code in ((404,) if by_id else (200, 201, 403, 404)), (name, reply.text)
        elsewhere = [request | {"params": request["params"] | {"scope": scope}} for scope in ("bob", "adam")]
        elsewhere += [request | {"json": request["json"] | {"scope": "bob"}}] if request["json"] else []
        assert {client.request(**one, headers=ada).status_code for one in elsewhere} == {403}, name
    assert list(memory.records(scope="bob")) == before[0]
    assert [item.id for item in memory.handover(scope="bob").items] == [item.id for item in before[1]]


def test_the_same_requests_succeed_for_the_owner(client, hidden):
    """Without this, the walks above could pass on requests that are merely malformed."""
    closing_last = sorted(requests(client, hidden), key=lambda one: one[0] in ("complete", "cancel"))
    replies = {name: client.request(**request) for name, request in closing_last}
    failed = {name: reply.text for name, reply in replies.items() if not reply.is_success}
    assert set(failed) == {"cancel"}, failed  # it was completed a moment before
    assert sum(SECRET in reply.text for reply in replies.values()) > 20


def test_a_read_only_token_changes_nothing(client, hidden):
    reader = client.limited(read_only=True, highest_source="operator")
    for name, request in requests(client, hidden):
        reads = request["method"] == "get" or name in ("recall", "ask", "context")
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
    assert own["state"] == "disputed"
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
