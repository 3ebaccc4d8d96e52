"""Correcting a record in its place."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from erstwhile import ErstwhileError, Memory
from erstwhile.errors import NotFoundError, ScopeError
from erstwhile.upkeep.doctor import doctor

WRONG, RIGHT = "My dentist is Dr Patel.", "My dentist is Dr Okafor."
TURN = {"at": "2025-03-01 10:00", "session": "s", "kind": "message", "scope": "ada"}


def current(memory, **options):
    return [record.text for record in memory.records(**options) if record.state == "current"]


def chat(memory):
    """Three turns of one instant. The middle one is returned."""
    memory.remember("Hello, how can I help?", speaker="assistant", **TURN)
    wrong = memory.remember(WRONG, speaker="Ada", source="operator", ref="m2", meta={"n": 2}, ttl="9000d", **TURN)
    memory.remember("Noted, thank you.", speaker="assistant", **TURN)
    return wrong


def test_a_correction_takes_the_old_records_fields_and_place(memory, tmp_path):
    old = chat(memory)
    new = memory.update(old.id, RIGHT)

    same = ("at", "speaker", "session", "source", "kind", "scope", "meta", "ref", "origin", "expires_at")
    assert [getattr(new, name) for name in same] == [getattr(old, name) for name in same]
    assert (new.state, memory.get(old.id).state, memory.get(old.id).superseded_by) == ("current", "superseded", new.id)
    with Memory(tmp_path / "copy.db") as copy:
        copy.ingest(memory.export(tmp_path / "all.jsonl").path)
        for store in (memory, copy):
            said = ["Hello, how can I help?", RIGHT, "Noted, thank you."]
            assert current(store) == current(store, scope="ada") == said
            assert current(store, newest_first=True) == said[::-1]
            assert [record.text for record in store.around(new.id)] == said
            assert [record.text for record in store.records(after=new.id)] == said[2:]
            (session,) = store.sessions()
            assert (session.request.text, session.outcome.text) == (RIGHT, said[2])
    memory.forget(old.id)
    assert current(memory) == said


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("Is my dentist Dr Patel?", {}),
        ("Who is my dentist?", {"now": "2025-03-01 10:00"}),
        ("Is my dentist Dr Patel?", {"as_of": "2025-03-01"}),
        ("Is my dentist Dr Patel?", {"between": ("2025-03-01", "2025-03-02")}),
        ("Who was my original dentist?", {}),
        ("Who was my previous dentist?", {}),
    ],
)
def test_the_wrong_text_never_leads(db, question, options):
    with Memory(db) as memory:
        memory.update(chat(memory).id, RIGHT)
        hits = memory.recall(question, **options).hits
        assert hits[0].text == RIGHT
        assert {hit.state for hit in hits if hit.text == WRONG} <= {"superseded"}


def test_updating_again_and_back(memory, tmp_path):
    old = chat(memory)
    assert memory.update(old.id, WRONG) == old
    made = [memory.update(old.id, text) for text in (RIGHT, WRONG, RIGHT, WRONG, WRONG)]

    assert len({old.id, *(record.id for record in made)}) == 5
    assert current(memory, source="operator") == [WRONG]
    assert memory.get("m2") == made[-1]
    assert [record.id for record in memory.links.versions(old.id)] == [old.id, *(record.id for record in made[:-1])]
    with Memory(tmp_path / "copy.db") as copy:
        for _ in range(2):
            copy.ingest(memory.export(tmp_path / "all.jsonl").path)
        assert list(copy.records()) == list(memory.records())
    assert not doctor(tmp_path / "copy.db").damaged


def test_concurrent_updates_leave_one_current_text(memory):
    old = chat(memory)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: memory.update(old.id, f"My dentist is in room {n}."), range(4)))
    assert len(current(memory, source="operator")) == 1


def test_a_correction_takes_the_place_among_versions(memory):
    def write():
        ids = []
        for month, town in ((1, "Leeds"), (4, "Yrok"), (8, "Bath")):
            ids.append(
                memory.remember(f"I live in {town}.", at=f"2025-0{month}-01", ref="home", supersedes=ids[-1:]).id
            )
        return ids

    first, wrong, last = write()
    new = memory.update(wrong, "I live in York.")
    write()

    assert (memory.get(first).superseded_by, memory.get(new.id).superseded_by) == (new.id, last)
    assert memory.get("home").id == last
    assert current(memory) == ["I live in Bath."]
    assert memory.recall("Where do I live?", as_of="2025-05-01").hits[0].id == new.id
    assert memory.recall("Where did I live previously?").hits[0].id == new.id


def test_replacing_a_corrected_record_replaces_its_correction(memory):
    old = memory.remember(WRONG, at="2025-01-01")
    memory.update(old.id, RIGHT)
    memory.remember("My dentist is Dr Lee now.", supersedes=old.id)
    assert current(memory) == ["My dentist is Dr Lee now."]


def test_a_wrong_text_ends_nothing(db):
    with Memory(db) as memory:
        home = memory.remember("I live in Berlin.", at="2025-01-01", source="operator")
        wrong = memory.remember("I moved to Lisbon.", at="2025-06-01", source="operator")
        memory.update(wrong.id, "I bought a bicycle.")
        memory.consolidate()
        first = memory.recall("Where do I live?", history=False).hits[0]
        assert (first.id, first.state) == (home.id, "current")
        assert memory.recall("Where do I live?").hits[0].id == home.id


def test_the_wrong_text_does_not_come_back(memory):
    old = chat(memory)
    new = memory.update(old.id, RIGHT)
    with pytest.raises(ErstwhileError, match="correction"):
        memory.links.undo(memory.links.list()[0].id)
    for step in (lambda: chat(memory), lambda: memory.retire(new.id), lambda: memory.forget(new.id)):
        step()
        assert memory.get(old.id).state == "superseded"
        assert WRONG not in [hit.text for hit in memory.recall("Who is my dentist?", history=False).hits]
    assert memory.update(old.id, WRONG).state == "current"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.jsonl", json.dumps({"id": "r1", "text": WRONG, "at": "2025-03-01", "speaker": "Ada"})),
        (
            "mem0.json",
            json.dumps({"results": [{"id": "5f0c" * 9, "memory": WRONG, "created_at": "2025-03-01", "user_id": "a"}]}),
        ),
        (
            "memory.jsonl",
            json.dumps({"type": "entity", "name": "Ada", "entityType": "person", "observations": [WRONG]}),
        ),
        ("notes.md", WRONG),
    ],
)
def test_importing_again_does_not_undo_it(db, tmp_path, name, content):
    (path := tmp_path / name).write_text(content + "\n")
    with Memory(db) as memory, Memory(tmp_path / "copy.db") as copy:
        memory.ingest(path)
        memory.update(next(record.id for record in memory.records() if WRONG in record.text), RIGHT)
        copy.ingest(memory.export(tmp_path / "all.jsonl").path)
        path.write_text(content + "\n\n")
        for store in (memory, copy):
            store.ingest(path)
            assert [text for text in current(store) if "dentist" in text] == [RIGHT]
            store.forget(origin=path)
            assert list(store.records()) == []


def test_correcting_a_facts_record_corrects_its_value(memory):
    wrong = memory.facts.set("ovens", 3, at="2025-01-01")
    memory.facts.set("ovens", 5, at="2025-06-01")
    assert memory.update(wrong.id, "4").text == "ovens: 4"
    memory.facts.set("ovens", 3, at="2025-01-01")

    assert [memory.facts.get("ovens", now=now).value for now in ("2025-01-01", None)] == [4, 5]
    new = memory.update(wrong.id, "ovens: 2")
    assert memory.facts.get("ovens", as_of="2025-02-01").value == 2
    memory.forget(new.id)
    assert memory.facts.get("ovens", as_of="2025-02-01") is None


def test_a_belief_keeps_its_subject_and_a_retired_record_stays_retired(memory):
    said = memory.remember("I take it black.")
    belief = memory.beliefs.add("Ada likes tea", subject="Ada", support=said.id)
    memory.update(belief.id, "Ada likes coffee")
    assert [(one.text, one.subject, one.support) for one in memory.beliefs.all()] == [
        ("Ada likes coffee", "Ada", (said.id,))
    ]
    memory.retire(said.id)
    assert memory.update(said.id, "I take it white.").state == "retired"


def test_a_ref_is_looked_for_in_the_callers_scope(memory):
    shared, ada, bob = (
        memory.remember(f"Plan of {scope}", ref=7, scope=scope) for scope in ("shop", "shop/ada", "shop/bob")
    )

    assert [memory.get("7", scope=scope) for scope in ("shop", "shop/ada", "shop/cy", "other")] == [
        shared,
        ada,
        shared,
        None,
    ]
    for call in (lambda: memory.get(ref=7), lambda: memory.update("7", "New plan")):
        with pytest.raises(ErstwhileError, match="shop/ada"):
            call()
    with pytest.raises(ScopeError):
        memory.within("shop/cy").update(ref="7", text="New plan")
    with pytest.raises(NotFoundError):
        memory.within("shop/ada").update(bob.id, "New plan")
    new = memory.within("shop/ada").update("New plan", ref="7")
    assert memory.within("shop/ada").get(ref="7") == new
    assert [memory.get(record.id) for record in (shared, bob)] == [shared, bob]


def test_bad_input_changes_nothing_and_secrets_are_masked(memory):
    old = memory.remember(WRONG, ref="r")
    for given in (
        {"id": old.id},
        {"id": old.id, "text": 5},
        {"text": RIGHT},
        {"id": old.id, "ref": "r", "text": RIGHT},
    ):
        with pytest.raises(ErstwhileError):
            memory.update(**given)
    assert list(memory.records()) == [old]
    assert memory.update("r", "The login is password=hunter2secret9").text == "The login is password=[secret]"
