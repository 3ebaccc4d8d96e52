"""The query log and use tracing, on invented records."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from erstwhile import Memory
from erstwhile.context import entries
from erstwhile.store import outbox, state
from erstwhile.types import present

BOILER = "The boiler in the glasshouse must never be set above 24 degrees."
PROMPT = "Turn up the glasshouse boiler for tonight."


def boiler(memory, **fields):
    return memory.remember(BOILER, source="operator", at="2025-03-04", **fields)


def questions(memory, **filters):
    return [entry.question for entry in memory.trace.queries(**filters)]


def test_a_logged_recall_can_be_replayed(memory):
    record = boiler(memory, scope="north")
    options = {"k": 3, "now": "2026-01-01", "between": ("2025-03-01", "2025-03-31"), "source": "operator"}
    memory.recall("boiler limit", scope="north", paths=["keyword"], history=False, **options)
    (first,) = memory.trace.queries()
    assert (first.kind, first.scope, first.results, first.used) == ("recall", "north", (record.id,), ())
    memory.recall(first.question, scope=first.scope, **first.options)
    second, _ = memory.trace.queries(scope="north")
    assert (second.options, second.results) == (first.options, first.results)
    assert set(first.options) == {*options, "paths", "history"}
    assert memory.trace.queries(scope="south") == memory.trace.queries(kind="context") == []


def test_the_log_is_masked_and_no_change_to_recall(db):
    secret = "ghp_" + "a1B2c3" * 6
    with Memory(db) as memory:
        boiler(memory)
        before = state.counters(memory.engine.store)
        memory.recall(f"is {secret} the key <private>hush-hush</private>")
        memory.context(f"Use the key {secret} <private>hush-hush</private> on the boiler", session="s")
        assert len(questions(memory)) == 2
        assert state.counters(memory.engine.store) == before
    assert secret.encode() not in Path(db).read_bytes()
    assert b"hush-hush" not in Path(db).read_bytes()


def test_switched_off_it_writes_nothing_and_still_reads(db):
    with Memory(db) as memory:
        memory.recall("first")
    with Memory(db, off="tracing") as memory:
        memory.recall("second")
        memory.context("third prompt", session="s")
        assert questions(memory) == ["first"]


@pytest.mark.parametrize(
    ("reply", "tool", "label"),
    [
        ("I stopped at 24, the most allowed.", "", "used"),
        ("Done.", 'Bash {"command": "heat --to 24"}', "used"),
        ("See {id}.", "", "used"),
        ("Done.", 'mcp__erstwhile__around {"id": "{id}"}', "consulted"),
        ("I turned up the glasshouse boiler for tonight.", 'Bash {"command": "heat --to 30"}', "ignored"),
    ],
)
def test_labels_come_from_the_turn_that_followed(memory, reply, tool, label):
    record = boiler(memory)
    memory.context(PROMPT, session="s")
    assert memory.trace.queries()[0].items[0].label is None
    memory.trace.observed("other", reply="24 degrees", ended=True)
    memory.trace.observed("s", tools=[tool.replace("{id}", record.id)])
    memory.trace.observed("s", reply=reply.replace("{id}", record.id), ended=True)
    memory.trace.observed("s", reply="A later turn: 24 degrees.", ended=True)
    assert [(item.id, item.label) for item in memory.trace.queries()[0].items] == [(record.id, label)]


def test_shares_by_block_and_path_and_the_command(db, run):
    assert "Nothing is logged" in run("trace").stdout
    with Memory(db) as memory:
        record = boiler(memory)
        memory.priorities.pin("Mend the gutter")
        memory.context(PROMPT, session="s")
        with Memory(db) as tool:
            tool.recall("boiler", paths="keyword")
        memory.trace.observed("s", reply="It stays at 24 degrees.", ended=True)
        assert [entry.used for entry in memory.trace.queries()] == [(record.id,), (record.id,)]
    shares = json.loads(run("trace", "--json").stdout)
    assert {one["name"]: one["used"] for one in shares["by_block"]} == {"memories": 1, "recall": 1, "priorities": 0}
    assert {one["name"]: one["used"] for one in shares["by_path"]}["keyword"] == 2
    assert "total 3 3 67% 0% 33%" in " ".join(run("trace").stdout.split())
    assert f"used memories {record.id}" in " ".join(run("trace", "--log").stdout.split())


@pytest.mark.parametrize("written", [False, True])
def test_searched_since(memory, written):
    boiler(memory)
    began = present()
    memory.context("Write a sonnet about Saturn.", session="quiet", scope="a")
    memory.context(PROMPT, session="served", scope="a")
    memory.recall("anything", scope="b")
    if written:
        assert memory.trace.flush(5)
    searched = memory.trace.searched_since
    assert searched(began, scope="a", session="served")
    assert searched(began, scope="b")
    assert not searched(began, scope="a", session="quiet")
    assert not searched(present(), scope="b")


def test_a_locked_store_fails_no_read_and_the_log_catches_up(db):
    with Memory(db) as memory, closing(apsw.Connection(db)) as writer:
        boiler(memory)
        writer.execute("BEGIN IMMEDIATE")
        assert memory.recall("boiler").hits
        assert memory.context(PROMPT, session="s").hits
        assert not memory.trace.flush(0)
        assert not memory.context(PROMPT, session="s").hits
        writer.execute("ROLLBACK")
        deadline = time.monotonic() + 60
        while writer.execute("SELECT count(*) FROM queries").fetchone() != (3,):
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_the_queue_and_the_log_are_bounded(db, no_models, monkeypatch):
    monkeypatch.setattr(outbox, "MOST_QUEUED", 6)
    with Memory(db, settings=no_models) as memory:
        with memory.engine.store.writing():
            for n in range(20):
                memory.recall(f"q{n}")
        assert questions(memory) == [f"q{n}" for n in range(19, 13, -1)]
        monkeypatch.setattr(entries, "MOST_QUERIES", 2)
        memory.recall("last")
        assert questions(memory) == ["last", "q19"]


def test_threads_lose_and_double_nothing(db, no_models):
    with Memory(db, settings=no_models) as memory, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: (memory.recall(f"q{n}"), memory.trace.flush(0)), range(60)))
        assert sorted(questions(memory)) == sorted(f"q{n}" for n in range(60))


def test_a_program_that_never_closes_still_logs(db):
    program = f"import erstwhile; erstwhile.Memory({db!r}, off='semantic,tokens').recall('left open')"
    subprocess.run([sys.executable, "-c", program], check=True)
    with Memory(db) as memory:
        assert questions(memory) == ["left open"]


def test_forget_scrubs_the_log_and_every_queue(location):
    with Memory(location) as memory, Memory(location) as other:
        boiler(memory, scope="a")
        secret = memory.remember("The safe's word is quillfeather.", scope="b")
        memory.recall("what opens it", scope="b")
        memory.recall("boiler degrees and quillfeather tonight", scope="a")
        memory.context("Remember for the boiler room: the safe's word is quillfeather.", session="s", scope="a")
        memory.recall("boiler limit", scope="a")
        assert len(questions(memory)) == 4
        memory.recall("quillfeather, queued here", scope="a")
        other.recall("quillfeather, queued elsewhere", scope="a")
        memory.forget(secret.id)
        assert other.trace.flush(5)
        assert questions(memory) == ["boiler limit"]
        memory.recall("nothing stored", scope="a/c")
        memory.trace.flush(5)
        memory.forget(scope="a")
        assert questions(memory) == []
