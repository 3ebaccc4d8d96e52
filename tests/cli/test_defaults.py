"""What the commands take for granted: who is speaking, which store is meant, and in which zone."""

import json
import os
import subprocess
import sys

import pytest

from erstwhile import Memory

WRITES = [("remember", "Lock the door", "--no-wait"), ("intend", "add", "Lock the door"), ("priority", "pin", "Doors")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("arguments", WRITES)
def test_only_what_is_typed_is_the_operators(call, db, arguments):
    primary, terminal = os.openpty()
    with open(primary), open(terminal) as keyboard:  # noqa: PTH123
        command = [sys.executable, "-m", "erstwhile", *arguments, "--db", db, "--json"]
        typed = subprocess.run(command, stdin=keyboard, capture_output=True, check=True, timeout=120)
    piped, named = call(*arguments, "--json"), call(*arguments, "--json", "--source", "verified")
    assert [json.loads(done.stdout)["source"] for done in (typed, piped, named)] == ["operator", "agent", "verified"]


@pytest.mark.parametrize(
    "command",
    [
        *("recall door", "show abcd", "retire abcd", "restore abcd", "trace", "handover", "links", "links undo a-b-s"),
        *("facts", "facts get k", "facts history k", "priority list", "priority close abcd --evidence x"),
        *("intend due", "intend tick", "intend signal go", "intend cancel abcd", "intend watch --once"),
    ],
)
def test_a_mistyped_store_is_reported_and_not_made(call, tmp_path, command):
    typo = tmp_path / "mistyped" / "memory.db"
    assert "there is no store at" in call(*command.split(), "--db", typo, status=1).stderr
    assert not typo.parent.exists()


@pytest.mark.parametrize("arguments", [*WRITES, ("facts", "set", "k", "v"), ("handover", "--session=s", "--goal=g")])
def test_a_first_write_makes_the_store(call, tmp_path, arguments):
    call(*arguments, "--db", tmp_path / "new.db")
    assert (tmp_path / "new.db").exists()


def test_a_first_read_of_the_default_store_is_no_error(call):
    assert "Nothing is due" in call("intend", "due").stdout


def test_printed_times_name_their_zone(call, monkeypatch):
    monkeypatch.setenv("ERSTWHILE_TZ", "Europe/Oslo")
    moment = "2025-07-01T22:30Z"
    id = call("remember", "The ferry left", "--at", moment, "--no-wait").stdout.split()[-1]
    call("facts", "set", "pier", "north", "--at", moment)
    call("intend", "add", "Book a cabin", "--due", moment)
    for arguments in (("show", id), ("facts",), ("intend", "due"), ("handover",)):
        assert "2025-07-02 00:30 CEST" in call(*arguments).stdout


def test_a_replacement_that_only_disputes_says_how_to_replace(call):
    old = call("remember", "We open at 7", "--source", "operator", "--no-wait").stdout.split()[-1]
    advice = call("remember", "We open at 8", "--supersedes", old, "--no-wait", "--json").stderr
    assert "not replaced" in advice
    assert not call("remember", "We open at 8", "--no-wait", *advice.partition("give ")[2].split()).stderr
    assert json.loads(call("show", old, "--json").stdout)["state"] == "superseded"


def test_facts_from_several_scopes_say_where_each_is(call, db):
    with Memory(db) as memory:
        memory.facts.set("currency", "EUR")
        memory.facts.set("diet", "vegan", scope="users/li")
    shared, own = call("facts").stdout.splitlines()
    assert shared.endswith("in the root)") and own.endswith("in users/li)")
