"""The JSON API as a program uses it."""

import json
from dataclasses import replace
from zoneinfo import ZoneInfo

import pytest

from erstwhile import ErstwhileError, Memory, Settings
from erstwhile.server.activity import histogram
from erstwhile.types import plain


def walk(client, path, **query):
    page = client.get(path, params=query).json()
    yield from page["items"]
    if page["next"]:
        yield from walk(client, path, **query | {"cursor": page["next"]})


def test_recall_is_the_librarys(client, memory):
    for text in ("The kiln fires at 1260 degrees.", "Glaze dries overnight."):
        assert client.post("/api/records", json={"text": text, "at": "2025-01-02"}).status_code == 201
    question = {"question": "How hot is the kiln?", "now": "2025-02-01"}
    served, direct = client.post("/api/recall", json=question).json(), plain(memory.recall(**question))
    assert served["hits"][0]["text"] == "The kiln fires at 1260 degrees."
    assert json.dumps(served).replace('Z"', '+00:00"') == json.dumps(direct)
    assert client.post("/api/recall?excerpt=8", json=question).json()["hits"][0]["text"] == "The kiln…"


def test_pages_hold_each_record_once_even_at_one_instant(client, memory):
    rows = [{"text": f"Note {n}", "at": f"2025-01-0{1 + n // 4}"} for n in range(11)]
    assert client.post("/api/records/batch", json={"rows": rows, "wait": False}).json()["added"] == 11
    texts = [row["text"] for row in rows]
    assert [one["text"] for one in walk(client, "/api/records", limit=3, order="oldest")] == texts
    assert [one["text"] for one in walk(client, "/api/records", limit=3, until="2025-01-02")] == texts[7::-1]
    first = client.get("/api/records?limit=2").json()
    memory.forget(first["items"][-1]["id"])
    assert {one["text"] for one in walk(client, "/api/records", cursor=first["next"])} >= set(texts[:9])
    assert client.get("/api/condition").json()["lag"]["records"] == 10
    assert client.post("/api/catch-up").json() == {"encoded": 10}


def test_open_links_are_paged_past_those_that_were_reviewed(client, memory):
    record = memory.remember("Version 0", wait=False)
    for n in range(1, 8):
        record = memory.remember(f"Version {n}", supersedes=record.id, wait=False)
    ids = [link.id for link in memory.links.list()]
    for id in ids[1:5]:
        assert client.post(f"/api/links/{id}/confirm").json()["review"] == "confirmed"
    assert [one["id"] for one in walk(client, "/api/links", review="open", limit=1)] == [ids[0], *ids[5:]]
    assert [one["id"] for one in walk(client, "/api/links", review="confirmed", limit=3)] == ids[1:5]


def test_bad_input_names_its_field(client):
    deep = '{"text": "x", "meta": ' + '{"a":' * 400 + "1" + "}" * 401
    for path, body, field in (
        ("records", "{}", "text"),
        ("records", '{"text": " "}', "text"),
        ("records", '{"text": "x", "at": "whenever"}', "at"),
        ("records", '{"text": "x", "ttl": 1e999}', "ttl"),
        ("records", '{"text": "x", "scope": "../bob"}', "scope"),
        ("records", '{"text": "x", "sorce": "agent"}', "sorce"),
        ("records", '{"text": "x", "meta": {"a": NaN}}', "meta"),
        ("records", '{"text": "x", "supersedes": "absent"}', "supersedes"),
        ("records", '{"text": ', "body"),
        ("records", "[" * 100_000, "body"),
        ("records", b"\xff\xfe\xfd", "body"),
        ("records", deep, "meta"),
        ("records/batch", '{"rows": [{"text": "x"}, {"text": 5}]}', "rows[1].text"),
        ("facts", '{"key": "k", "value": ' + "[" * 300 + "]" * 300 + "}", "value"),
        ("recall", '{"question": "x", "k": 0}', "k"),
        ("recall", '{"question": "x", "speaker": 5}', "speaker"),
        ("recall", '{"question": "x", "between": ["2025-02-01"]}', "between"),
        ("intentions", '{"text": "x", "when": {"op": 1}}', "when"),
        ("records?limit=0", None, "limit"),
        ("records?cursor=x", None, "cursor"),
        ("records/%00", None, "id"),
        ("neighbourhood?name=...", None, "name"),
        ("activity?since=2025-02-01&until=2025-01-01", None, "until"),
        ("handover?budget=-1", None, "budget"),
        ("nowhere", None, "path"),
    ):
        method = "GET" if body is None else "POST"
        reply = client.request(method, f"/api/{path}", content=body, headers={"Content-Type": "application/json"})
        assert reply.is_client_error and reply.json()["field"] == field, (path, str(body)[:60], reply.text[:200])
    assert client.get("/api/status").json()["records"] == 0


def test_no_odd_value_in_any_field_is_a_server_error(client, memory):
    memory.remember("Something.", wait=False)
    document = client.get("/openapi.json").json()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            for parameter in operation.get("parameters", ()):
                for odd in ("\0", "9" * 30, "9999-12-31", "0001-01-01"):
                    query = {"key": "k", "name": "Ada", parameter["name"]: odd}
                    if parameter["name"] not in ("scope", "excerpt") or path == "/api/records":
                        assert client.request(method, path, params=query).status_code < 500, (path, query)
    lone = b'{"text": "a \\ud800", "meta": {"\\udc00": "\\ud800"}, "\\ud800": 1}'
    for body in (lone, lone.replace(b', "\\ud800": 1', b"")):
        assert client.post("/api/records", content=body, headers={"Content-Type": "application/json"}).status_code < 500


def test_activity_is_counted_on_the_calendar_of_the_zone(location):
    with Memory(location, settings=replace(Settings(), zone=ZoneInfo("Asia/Kolkata"))) as memory:
        assert histogram(memory.engine, "", None, None).buckets == []
        times = {"2025-03-01T18:29Z": "ada", "2025-03-01T18:30Z": "ada/x", "2025-03-03T00:00Z": "bob", "2021-01-05": ""}
        memory.remember_many([{"text": "x", "at": at, "scope": scope} for at, scope in times.items()], wait=False)
        days = histogram(memory.engine, "ada", "2025-03-01", "2025-03-03")
        assert (days.grain, [bucket.records for bucket in days.buckets]) == ("day", [1, 1, 0])
        for since, grain, total in (("2024-01-01", "week", 3), (None, "month", 4), ("1200-01-01", "year", 4)):
            found = histogram(memory.engine, "", since, None)
            assert (found.grain, sum(bucket.records for bucket in found.buckets)) == (grain, total)
            assert len(found.buckets) <= 121


def test_a_neighbourhood_is_of_whole_words_within_scope_and_time(memory):
    def said(text, at="2025-01-01", scope="ada"):
        return memory.remember(text, at=at, scope=scope, wait=False)

    first = said("We met Ann and Tomas at Harlow Mill about INC-113.")
    later = said("Tomas borrowed Ann's van. Lovely weather.", at="2025-03-01")
    said("The annual dinner with Anna and Priya, about INC-1134.")
    said("We saw Ann with Zed.", scope="bob")
    said("東京で会った", scope="bob")
    memory.retire(said("We lost Ann and Yusuf.").id)
    found = memory.neighbourhood("ann", scope="ada")
    assert ([one.id for one in found.records], found.complete) == ([later.id, first.id], True)
    assert [(one.name, one.count) for one in found.neighbours] == [("Tomas", 2), ("Harlow Mill", 1), ("INC-113", 1)]
    assert memory.neighbourhood("Ann", scope="ada", now="2025-02-01").mentions == 2  # not yet retired, either
    counts = {name: memory.neighbourhood(name).mentions for name in ("INC-113", "Harlow Mill", "Mill Harlow", "東京")}
    assert counts == {"INC-113": 1, "Harlow Mill": 1, "Mill Harlow": 0, "東京": 1}
    with pytest.raises(ErstwhileError, match="name"):
        memory.neighbourhood(" ")


def test_data_that_the_library_nested_deeply_is_still_sent(client, memory):
    deep = json.loads('{"a":' * 280 + "1" + "}" * 280)
    record = memory.remember("The kiln fires at noon.", meta=deep)
    memory.facts.set("kiln", deep)
    for path in ("records", "facts", "facts/value?key=kiln", "facts/history?key=kiln"):
        assert client.get(f"/api/{path}").status_code == 200
    assert client.post("/api/recall", json={"question": "kiln"}).json()["hits"]

    sent = client.get(f"/api/records/{record.id}").json()["meta"]
    while isinstance(sent, dict):
        sent, deep = sent["a"], deep["a"]
    assert json.loads(sent) == deep
