"""Forgetting one user among many: nothing of theirs is left in the files, and nobody else's rows are touched."""

import gzip
import itertools
import random
import re
import string
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import apsw
import numpy as np
import pytest

from erstwhile import Memory
from erstwhile.language.terms import terms
from erstwhile.store import erasure, passages, state
from erstwhile.store.shortlist import signs
from erstwhile.upkeep.doctor import doctor

FORMAT_1 = Path(__file__).parents[1] / "data" / "format-1" / "sqlite" / "store.db.gz"


def on_disk(db):
    return b"".join(path.read_bytes() for path in Path(db).parent.glob(f"{Path(db).name}*") if path.is_file())


def place_of(name):
    return {"scope": f"users/{name}", "session": f"chat-{name}"}


def turn(name, text, source="operator"):
    """A user's name is in every field that can hold one."""
    fields = {"kind": "message", "source": source, "speaker": f"Dr {name}", "meta": {"of": name}}
    return {"text": text, **fields, **place_of(name)}


def plan(memory, name):
    place = place_of(name)
    memory.remember_many([turn(name, f"The parcel for {name} is late."), turn(name, "It left today.", "agent")])
    memory.facts.set(f"address.{name}", f"{name} Road", scope=place["scope"])
    memory.intentions.add(f"Ring {name}", due="2040-01-01", scope=place["scope"])
    memory.priorities.close(memory.priorities.pin(f"Refund {name}", **place).id, evidence=f"{name} was paid")
    memory.work.save(goal=f"Find the parcel of {name}", plan=[f"Ask {name}"], **place)
    memory.handover(session=f"next-{name}", scope=place["scope"])
    memory.context(f"Is the parcel for {name} late?", **place)
    memory.trace.flush(5)


def vectors_of(memory, name):
    """The vector of a user's first message, and its sign bits."""
    store = memory.engine.store
    first = erasure.numbers_where(store, erasure.matching(f"users/{name}", None, (), ()))[0]
    vector = passages.of_record(store, first)[0].vector
    return [vector, signs(np.frombuffer(vector, np.int8))]


def holds_term(data, word):
    """The keyword index spells a term by how many digits differ from the last one's, and then those."""
    (term,) = terms(word)
    return any(bytes([len(end)]) + end in data for end in (str(term).encode()[-n:] for n in range(6, 11)))


def test_no_trace_is_left_after_many_interleaved_writes_and_deletions(db):
    draw = random.Random(18)
    names = ["".join(draw.choices(string.ascii_lowercase, k=12)) for _ in range(90)]
    live, gone, terms_seen = [], [], 0
    with Memory(db) as memory, Memory(db, off=["semantic", "tokens"]) as other:
        for step, name in enumerate(names):
            live.append(name)
            memory.remember_many([turn(name, f"I am {name}.")])
            if step % 40 == 0:
                plan(memory, name)
            others = [(user, "-" * draw.randrange(draw.choice([50, 300, 2_000]))) for user in draw.choices(live, k=30)]
            other.remember_many(turn(user, f"{user} {step} {rule}", "agent") for user, rule in others)
            while len(live) > min(30, len(names) - step + 2):
                gone.append(user := live.pop(draw.randrange(len(live))))
                traces, before = [user.encode(), *vectors_of(memory, user)], on_disk(db)
                assert all(trace in before for trace in traces)
                terms_seen += holds_term(before, user)
                draw.choice([memory, other]).forget(scope=f"users/{user}")
                after = on_disk(db)
                assert not [trace for trace in traces if trace in after] + [user] * holds_term(after, user)
        assert len(gone) > 80 and terms_seen > 60
        assert not re.findall("|".join(gone).encode(), on_disk(db))
        for name in live:
            assert {hit.scope for hit in other.recall(name, scope=f"users/{name}").hits} == {f"users/{name}"}
    assert not doctor(db).damaged


@pytest.fixture
def statements(monkeypatch):
    """Each statement that SQLite runs, and an empty text for every hundred of its instructions."""
    seen = []

    def watch(connection):
        connection.set_progress_handler(lambda: bool(seen.append("")), 100)
        connection.exec_trace = lambda _, sql, __: seen.append(sql) or True

    monkeypatch.setattr(apsw, "connection_hooks", [watch])
    return seen


def copy_user(memory, name, copies):
    """Give other users an agenda, a message, and a copy of one user's log."""
    with memory.engine.store.writing():
        for n in copies:
            place = place_of(n)
            memory.intentions.add(f"Ring {n}", due="2040-01-01", scope=place["scope"])
            memory.priorities.close(memory.priorities.pin(f"Refund {n}", **place).id, evidence="paid")
            memory.work.save(goal="Find the parcel", plan=[f"Ask {n}"], **place)
            memory.handover(session=f"next-{n}", scope=place["scope"])
            for table, changed in (
                ("queries", f"id || '{n}', at, kind, ?, session, question, options, verdict, settled"),
                ("session_marks", "session, ?, mark || 'x', at"),
            ):
                copy = f"INSERT INTO {table} SELECT {changed} FROM {table} WHERE scope = ?"
                memory.engine.store.run(copy, place["scope"], f"users/{name}")
            brought_up = "INSERT INTO surfaced SELECT id, 0, id, 'memories', '', 0, NULL FROM queries WHERE scope = ?"
            memory.engine.store.run(brought_up, place["scope"])
    rows = [{"text": f"The parcel for {n} is late.", "scope": f"users/{n}"} for n in copies]
    memory.remember_many(rows, wait=False)


def test_forgetting_a_user_reads_nobody_elses_rows(statements, db):
    def cost(name):
        plan(memory, name)
        statements.clear()
        assert memory.forget(scope=f"users/{name}").records == 3
        assert "VACUUM" not in statements
        return statements.count("")

    with Memory(db) as memory:
        plan(memory, "model")
        few = cost("first")
        copy_user(memory, "model", range(400))
        assert cost("second") < 1.3 * few


def test_a_siblings_questions_stay_in_the_log(memory):
    memory.remember("My okapi is ill.", scope="users/a")
    for scope in ("users/a", "users/b", "users"):
        memory.recall("okapi", scope=scope)
    memory.trace.flush(5)
    memory.forget(scope="users/a")
    assert [query.scope for query in memory.trace.queries()] == ["users/b"]


def test_a_store_of_format_1_is_rewritten_once(statements, db):
    Path(db).write_bytes(gzip.decompress(FORMAT_1.read_bytes()))
    with closing(apsw.Connection(db)) as old:  # a copy of a row in free space, such as an older SQLite left
        old.pragma("secure_delete", False)
        old.execute("CREATE TABLE moved AS SELECT replace(hex(zeroblob(900000)), '00', 'Quixotl')")
        old.execute("DROP TABLE moved")
    with Memory(db) as memory:
        memory.catch_up()
        for text in ("Quixotl", "Zanzibar"):
            memory.forget(memory.remember(text).id)
            assert text.encode() not in on_disk(db)
    assert statements.count("VACUUM") == 1


def test_the_terms_that_a_rebuild_replaced_go_too(db):
    with Memory(db) as memory:
        said = [memory.remember(text) for text in ("Quixotl", "Zanzibar")]
        with memory.engine.store.writing():
            state.save_setting(memory.engine.store, "analyser", "an older one")
        memory.catch_up()
        assert holds_term(on_disk(db), "Quixotl")
        memory.forget(said[0].id)
        assert not holds_term(on_disk(db), "Quixotl")
    assert not doctor(db).damaged


def test_forgetting_most_of_a_store_gives_its_space_back(db):
    with Memory(db) as memory:
        memory.remember("Kept", scope="b")
        memory.remember_many(({"text": f"Quixotl {n} " * 40, "scope": "a"} for n in range(1_200)), wait=False)
        size = len(on_disk(db))
        memory.forget(scope="a")
        assert b"Quixotl" not in on_disk(db) and len(on_disk(db)) < size / 2
        assert [hit.text for hit in memory.recall("Kept").hits] == ["Kept"]


def test_users_who_are_forgotten_at_the_same_time_share_a_scrub(memory, monkeypatch):
    def scrub():
        scrubs.append(None)
        all_deleted.wait(60)
        real()

    def discard_refused(_):  # what `forget` does between its commit and its scrub
        if next(deleted) == len(users):
            all_deleted.set()

    store, users = memory.engine.store, [f"users/{n}" for n in range(8)]
    scrubs, real, deleted, all_deleted = [], store.scrub, itertools.count(1), threading.Event()
    memory.remember_many(({"text": f"Of {user}", "scope": user} for user in users), wait=False)
    monkeypatch.setattr(store, "scrub", scrub)
    monkeypatch.setattr("erstwhile.upkeep.forget.discard_refused", discard_refused)
    with ThreadPoolExecutor(len(users)) as pool:
        assert [done.records for done in pool.map(lambda user: memory.forget(scope=user), users)] == [1] * len(users)
    assert len(scrubs) in (1, 2) and not erasure.is_unscrubbed(store)
