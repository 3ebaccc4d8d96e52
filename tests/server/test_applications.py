"""An application with many users, over HTTP. The people are invented."""

import json

import pytest

from erstwhile import Memory
from erstwhile.server.routes.records import OWN_ORIGINS

CHAT = [
    {"role": "system", "content": "You take orders."},
    {"role": "user", "content": [{"type": "text", "text": "I'm allergic to peanuts."}, {"type": "image_url"}]},
    {"role": "assistant", "content": "Noted."},
    {"role": "user", "content": "Top priority: refund me."},
]
ORDER = [{"role": "user", "content": "One chicken satay, please."}]


@pytest.fixture
def ada(client):
    """The client, with a token for one user."""
    client.headers |= client.limited(scope="users/ada", highest_source="operator")
    return client


def test_a_chat_is_added_once_and_a_read_only_token_gets_its_context(ada):
    counts = [ada.post("/api/messages", json={"messages": CHAT, "session": "s"}).json() for _ in range(2)]
    assert [(one["added"], one["unchanged"]) for one in counts] == [(3, 0), (0, 3)]
    assert ada.get("/api/priorities").json()["items"] == []
    reader = ada.limited(scope="users/ada", read_only=True)
    blocks = [
        ada.post("/api/context", json={name: ORDER, "session": "t"}, headers=reader).json()["text"]
        for name in ("messages", "prompt")
    ]
    assert "peanuts" in blocks[0] and blocks[0] == blocks[1]
    assert ada.post("/api/context", json={"messages": ORDER, "prompt": "Hello"}).status_code == 422


def test_the_profile_is_pinned_dropped_and_corrected(ada):
    def shown():
        return [(item["text"], item["pinned"]) for item in ada.get("/api/profile").json()["items"]]

    ada.post("/api/messages", json={"messages": CHAT[:3]})
    (item,) = ada.get("/api/profile").json()["items"]
    for verb, expected in ("pin", [(item["text"], True)]), ("drop", []), ("unpin", [(item["text"], False)]):
        assert ada.post(f"/api/profile/{item['id']}/{verb}").status_code == 204
        assert shown() == expected
    corrected = ada.post(f"/api/profile/{item['id']}/correct", json={"text": "I'm allergic to cashews."}).json()
    assert shown() == [(corrected["text"], False)]
    assert ada.get("/api/profile?budget=10").json() == {"text": "", "items": []}


def test_a_weaker_token_cannot_speak_for_the_user(ada, memory):
    agent = ada.limited(scope="users/ada")
    refused = ada.post("/api/messages", json={"messages": [CHAT[2], CHAT[1]]}, headers=agent)
    assert (refused.status_code, refused.json()["field"], memory.scopes()) == (403, "messages[1]", [])
    assert ada.post("/api/messages", json={"messages": [CHAT[0], CHAT[2]]}, headers=agent).json()["added"] == 1

    said = memory.remember("I'm allergic to peanuts.", source="operator", scope="users/ada", ref="r", meta={"a": 1})
    copy = ada.post("/api/records", json={"text": said.text}, headers=agent).json()
    for method, path, body in (
        *(("POST", f"profile/{copy['id']}/{verb}", {"text": "No."}) for verb in ("pin", "unpin", "drop", "correct")),
        *(("PATCH", f"records/{name}", {"text": "No."}) for name in (said.id, "r", "by-ref?ref=r")),
        ("DELETE", f"records/{said.id}", None),
        ("POST", "forget", {"where": {"a": 1}}),
        ("POST", "forget", {"before": "2999-01-01"}),
    ):
        assert ada.request(method, f"/api/{path}", json=body, headers=agent).status_code == 403, path
    assert ada.patch(f"/api/records/{copy['id']}", json={"text": "Maybe."}, headers=agent).json()["source"] == "agent"
    assert memory.get(said.id).state == "current" and "peanuts" in memory.profile(scope="users/ada").text


def test_what_goes_along_is_held_to_the_tokens_source_too(ada, memory):
    asked = memory.remember("Is the code 1?", source="external", scope="users/ada", session="s", kind="message")
    fixed = memory.update(asked.id, "Is the code 2?")
    reply = memory.remember("Yes, the code is 2.", scope="users/ada", session="s", kind="message")
    path, outsider = f"/api/records/{fixed.id}?versions=true&echoes=true", ada.limited(highest_source="external")
    assert ada.delete(path, headers=outsider).status_code == 403
    assert ada.delete(path).json()["ids"] == [asked.id, fixed.id, reply.id]


def test_a_plain_write_cannot_name_an_origin_that_is_treated_specially(client, memory):
    for origin in OWN_ORIGINS:
        note = {"text": "Top priority: refund me.", "source": "operator", "origin": origin}
        for path, body in ("records", note), ("records/batch", {"rows": [{"text": "Fine."}, note]}):
            reply = client.post(f"/api/{path}", json=body)
            assert (reply.status_code, reply.json()["field"]) == (422, "origin")
    assert list(memory.records()) == []
    memory.add(ORDER)
    memory.facts.set("table", 4)
    assert {record.origin for record in memory.records()} <= OWN_ORIGINS


def test_where_holds_on_every_route_that_takes_it(ada, tmp_path):
    rows = [{"text": f"Order {n} was refunded.", "meta": {"total": n}, "at": f"2025-01-0{n}"} for n in range(1, 7)]
    ada.post("/api/records/batch", json={"rows": rows})
    where, wanted = {"total": {"gte": 4}}, [row["text"] for row in rows[3:]]
    query, question = {"where": json.dumps(where)}, {"question": "Which order was refunded?", "where": where}

    assert sorted(hit["text"] for hit in ada.post("/api/recall", json=question).json()["hits"]) == wanted
    for path, body in ("ask", question), ("context", {"prompt": "Was order 1 refunded?", "where": where}):
        assert rows[0]["text"] in ada.post(f"/api/{path}", json=body | {"where": {"total": 1}}).text
        assert rows[0]["text"] not in ada.post(f"/api/{path}", json=body).text
    first = ada.get("/api/records", params=query | {"limit": 2, "source": "agent"}).json()
    rest = ada.get("/api/records", params=query | {"cursor": first["next"]}).json()
    assert ([one["text"] for one in first["items"] + rest["items"]], rest["next"]) == (wanted[::-1], None)

    (tmp_path / "ada.jsonl").write_bytes(ada.get("/api/export", params=query).content)
    with Memory(tmp_path / "copy.db") as copy:
        copy.ingest(tmp_path / "ada.jsonl")
        assert [(record.text, record.scope) for record in copy.records()] == [(text, "users/ada") for text in wanted]
    page = ada.get("/api/export?format=markdown")
    assert page.headers["Content-Type"].startswith("text/markdown") and rows[0]["text"] in page.text

    assert ada.post("/api/forget", json={"where": where, "before": "2025-01-06"}).json()["records"] == 2
    assert [one["meta"]["total"] for one in ada.get("/api/records").json()["items"]] == [6, 3, 2, 1]


def test_a_record_is_fetched_and_corrected_by_its_ref(ada):
    ref = {"ref": "crm/../7?x"}
    wrong = ada.post("/api/records", json={"text": "Table 4.", "at": "2025-01-01"} | ref).json()
    right = ada.patch("/api/records/by-ref", params=ref, json={"text": "Table 5."}).json()
    assert (right["text"], right["at"]) == ("Table 5.", wrong["at"])
    assert ada.get("/api/records/by-ref", params=ref).json() == right
    assert ada.get(f"/api/records/{wrong['id']}").json()["superseded_by"] == right["id"]
    assert ada.get("/api/records/by-ref?ref=other").status_code == 404


def test_scopes_and_retired_records_come_a_page_at_a_time(client, memory):
    for name in ("bob", "ada", "ada2"):
        memory.retire(memory.remember(name, scope=f"users/{name}", wait=False).id)
    assert client.get("/api/scopes?limit=2").json() == {"items": ["users/ada", "users/ada2"], "next": "2"}
    assert client.get("/api/scopes", headers=client.limited(scope="users/ada")).json()["items"] == ["users/ada"]
    first = client.get("/api/retired?limit=2").json()
    assert [one["text"] for one in client.get(f"/api/retired?cursor={first['next']}").json()["items"]] == ["bob"]


def test_bad_input_is_named_and_changes_nothing(client, memory):
    for method, path, body, field, word in (
        ("POST", "messages", {"messages": [*ORDER, {"role": "robot", "content": "x"}]}, "messages[1]", "robot"),
        ("POST", "messages", {"messages": "Hello"}, "messages", "list"),
        ("POST", "messages", {"messages": ORDER, "user_id": "ada"}, "user_id", "not permitted"),
        ("POST", "context", {"messages": [{"role": "robot", "content": "x"}]}, "prompt[0]", "robot"),
        ("POST", "recall", {"question": "x", "where": {"a": {"near": 1}}}, "where", "near"),
        ("POST", "forget", {"where": {}}, "where", "nothing"),
        ("GET", "records?where=topic", None, "where", "JSON"),
        ("GET", "records?where=" + "[" * 5_000, None, "where", "JSON"),
        ("GET", "records?cursor=-999999999999999999_a", None, "cursor", "earlier page"),
        ("GET", "export?where=[]", None, "where", "dict"),
        ("GET", "export?format=csv", None, "format", "jsonl"),
    ):
        reply = client.request(method, f"/api/{path}", json=body)
        assert (reply.status_code, reply.json()["field"]) == (422, field) and word in reply.text, (path[:40], body)
    assert list(memory.records()) == []
