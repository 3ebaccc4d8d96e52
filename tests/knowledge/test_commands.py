import json

from erstwhile import Memory


def test_facts(run):
    run("facts", "set", "floor", "-1", "--typed", "--valid-from", "2025-01-01")
    run("facts", "set", "floor", "top\x1b[2J", "--source", "agent")
    assert json.loads(run("facts", "get", "floor", "--json").stdout)["value"] == -1
    listing = run("facts").stdout
    assert "floor = -1  (operator, from 2025-01-01 00:00 UTC)" in listing
    assert "disputed" in listing
    assert "\x1b" not in listing
    assert len(json.loads(run("facts", "history", "floor", "--json").stdout)) == 2
    assert "no value" in run("facts", "get", "floor", "--as-of", "2024-01-01", status=1).stderr
    assert "not JSON" in run("facts", "set", "floor", "{", "--typed", status=2).stderr


def test_consolidate_links_retire_and_ask(run, db):
    with Memory(db) as memory:
        old = memory.remember("The timeout is 30 seconds")
        memory.remember("We raised the timeout to 60 seconds")
    assert "1 superseded" in run("consolidate").stdout
    assert "60 seconds" in run("ask", "What is the timeout?").stdout
    listing = run("links").stdout
    assert old.text in listing
    assert json.loads(run("links", "undo", listing.split()[0], "--json").stdout)["review"] == "undone"
    assert json.loads(run("retire", old.id, "--json").stdout)["state"] == "retired"
    assert json.loads(run("restore", old.id, "--json").stdout)["state"] == "current"
