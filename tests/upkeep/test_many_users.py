"""Forgetting one user among many: nothing of theirs is left in the files, and nobody else's rows are touched."""

import gzip
import random
import re
import string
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


def chat(memory, name, said):
    """Write a user's name into every place that can hold one."""
    place = {"scope": f"users/{name}", "session": f"chat-{name}"}
    turn = {"kind": "message", "speaker": f"Dr {name}", "meta": {"of": name}, **place}
    memory.remember_many(turn | {"text": text, "source": ("operator", "agent")[n % 2]} for n, text in enumerate(said))
    return place


def plan(memory, name):
    place = chat(memory, name, [f"The parcel for {name} is late.", "It left the depot today."])
    memory.facts.set(f"address.{name}", f"{name} Road", scope=place["scope"])
    memory.intentions.add(f"Ring {name}", due="2040-01-01", scope=place["scope"])
    memory.priorities.close(memory.priorities.pin(f"Refund {name}", **place).id, evidence=f"{name} was paid")
    memory.work.save(goal=f"Find the parcel of {name}", plan=[f"Ask {name}"], **place)
    memory.handover(session=f"next-{name}", scope=place["scope"])
    memory.context(f"Is the parcel for {name} late?", **place)
    memory.trace.flush(5)


def derived_from(memory, name):
    """A user's vectors, their sign bits, and the ends of the terms of their name as the keyword index spells them."""
    store = memory.engine.store
    numbers = erasure.numbers_where(store, erasure.matching(f"users/{name}", None, (), ()))
    cards = [
        card for n in numbers for card in passages.of_record(store, n) if set(terms(name)) & {*card.posting().terms}
    ]
    vectors = [blob for card in cards for blob in (card.vector, signs(np.frombuffer(card.vector, np.int8)))]
    return vectors, [str(term)[-7:].encode() for term in terms(name)]


def test_no_trace_is_left_after_many_interleaved_writes_and_deletions(db):
    draw = random.Random(18)
    names = ["".join(draw.choices(string.ascii_lowercase, k=12)) for _ in range(260)]
    live, gone, sought, seen_terms = [], [], [], 0
    with Memory(db) as memory, Memory(db) as other:
        for step, name in enumerate(names):
            live.append(name)
            if step % 40 == 0:
                plan(memory, name)
            for user in [name, *draw.choices(live, k=2)]:
                chat(draw.choice([memory, other]), user, [f"{user} {step} {'-' * draw.randrange(900)} ok"])
            while step > 140 and len(live) > 290 - step + draw.randrange(40):
                gone.append(user := live.pop(draw.randrange(len(live))))
                vectors, endings = derived_from(memory, user)
                before = on_disk(db)
                assert user.encode() in before and all(blob in before for blob in vectors)
                seen_terms += any(ending in before for ending in endings)
                draw.choice([memory, other]).forget(scope=f"users/{user}")
                after = on_disk(db)
                assert not [trace for trace in (user.encode(), *vectors, *endings) if trace in after]
                sought += [user.encode(), *endings]
        assert len(gone) > 200 and seen_terms > 100
        assert not re.search(b"|".join(sought), on_disk(db))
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
    """Give other scopes the agenda and the log of one user, which is quicker than living them."""
    with memory.engine.store.writing():
        for n in copies:
            place = {"scope": f"users/{n}", "session": f"chat-{n}"}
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
    (term,) = terms("Quixotl")
    with Memory(db) as memory:
        said = [memory.remember(text) for text in ("Quixotl", "Zanzibar")]
        with memory.engine.store.writing():
            state.save_setting(memory.engine.store, "analyser", "an older one")
        memory.catch_up()
        assert str(term)[-7:].encode() in on_disk(db)
        memory.forget(said[0].id)
        assert str(term)[-7:].encode() not in on_disk(db)
    assert not doctor(db).damaged


def test_forgetting_most_of_a_store_gives_its_space_back(db):
    with Memory(db) as memory:
        memory.remember("Kept", scope="b")
        memory.remember_many(({"text": f"Quixotl {n} " * 40, "scope": "a"} for n in range(1_200)), wait=False)
        size = len(on_disk(db))
        memory.forget(scope="a")
        assert b"Quixotl" not in on_disk(db) and len(on_disk(db)) < size / 2
        assert [hit.text for hit in memory.recall("Kept").hits] == ["Kept"]
