import json
from pathlib import Path

import pytest

from erstwhile import ErstwhileError, Memory
from erstwhile.errors import InputError, NotFoundError, StoreError
from erstwhile.ingest import spool
from erstwhile.store import tables
from erstwhile.types import present
from erstwhile.upkeep.doctor import doctor


def texts(memory):
    return sorted(record.text for record in memory.records())


def on_disk(db):
    files = [path for path in Path(db).parent.rglob("*") if path.is_file() and "memory.db" in str(path)]
    return b"".join(path.read_bytes() for path in files).lower()


def test_nothing_is_left_in_the_raw_bytes(db, tmp_path):
    place = {"scope": "zanzibar/clinic", "session": "zanzibar-session"}
    with Memory(db) as memory, Memory(db) as bystander:
        memory.remember_many({"text": f"Filler number {n}", "scope": "work"} for n in range(60))
        said = memory.remember(
            "I'll ring the Zanzibar clinic tomorrow at 9. " + "Zanzibar again. " * 900,
            **{"speaker": "Dr Zanzibar", "source": "operator", "meta": {"where": "Zanzibar"}, **place},
        )
        memory.facts.set("zanzibar.ward", "Zanzibar 4", scope=place["scope"])
        memory.beliefs.add("They trust Zanzibar.", subject="Zanzibar", support=[said.id], scope=place["scope"])
        memory.priorities.close(memory.priorities.pin("Zanzibar first", **place).id, evidence="left Zanzibar")
        memory.work.save(goal="Reach Zanzibar", plan=["Book Zanzibar"], **place)
        memory.handover(session="zanzibar-next", scope=place["scope"])
        memory.context("What about the Zanzibar clinic?", **place)
        memory.recall("Zanzibar clinic")
        memory.trace.flush(5)
        bystander.recall("Zanzibar ward")
        assert b"zanzibar" in on_disk(db)

        result = memory.forget(scope="zanzibar")
        bystander.trace.flush(5)

        assert result.records == 3
        assert result.agenda == 4
        assert b"zanzibar" not in on_disk(db)
        assert {hit.scope for hit in bystander.recall("clinic ward").hits} == {"work"}
    assert not doctor(db).damaged


def test_a_turn_that_waits_in_the_spool_is_forgotten_too(db, tmp_path):
    with Memory(db) as memory:
        spool.put(spool.folder(db), spool.Event("prompt", present(), "s", str(tmp_path), "My alias is Quixotl."))
        assert memory.forget(search="quixotl").records == 1
        assert b"quixotl" not in on_disk(db)


def test_what_repeats_a_record_on_the_agenda_goes_with_it(memory):
    said = memory.remember("I'll send the Okapi contract tomorrow at 9.", session="s", source="operator")
    memory.work.save(session="s", goal="send the Okapi contract tomorrow")
    memory.work.save(session="t", goal="Water the plants")
    assert len(memory.intentions.all()) == 1

    memory.forget(said.id)

    assert memory.intentions.all() == []
    assert [state.goal for state in memory.work.latest()] == ["Water the plants"]


def test_deletion_only_descends(full, location):
    full.remember("A loaf", scope="ada/bakery/oven")
    full.remember("A namesake", scope="ada/bakery2")
    full.remember("Above", scope="ada")
    full.priorities.pin("Rest", scope="ada")

    full.forget(scope="ada/bakery")

    assert texts(full) == ["A namesake", "Above", "Ada's sister is called Maud.", "The shed key hangs by the door."]
    assert [one.text for one in full.priorities.open()] == ["Rest"]
    store = full.engine.store
    for name in ("facts", "beliefs", "links", "intentions", "intention_queue", "work_states", "work_items"):
        assert tables.count(store, name) == 0, name
    assert tables.count(store, "voices") == 4
    assert not doctor(location).damaged


def test_an_id_outside_the_scope_is_not_found(memory):
    above, inside = memory.remember("Above"), memory.remember("Inside", scope="a")
    with pytest.raises(NotFoundError):
        memory.forget(inside.id, above.id, scope="a")
    assert texts(memory) == ["Above", "Inside"]
    assert memory.forget(inside.id).ids == (inside.id,)
    assert memory.forget(inside.id).records == 0


def test_conditions_combine(memory):
    for scope in "ab":
        for session in "st":
            memory.remember(scope + session, scope=scope, session=session)
    memory.forget(scope="a", session="s")
    assert texts(memory) == ["at", "bs", "bt"]


@pytest.mark.parametrize(
    "conditions",
    [{}, {"scope": ""}, {"scope": "/"}, {"session": ""}, {"session": " "}, {"origin": "/"}, {"search": "the ?"}],
)
def test_selecting_nothing_in_particular_is_refused(another, conditions):
    memory = another()
    memory.remember("the one", wait=False)
    with pytest.raises(InputError):
        memory.forget(**conditions)
    assert texts(memory) == ["the one"]


@pytest.mark.parametrize(
    ("search", "gone"),
    [("ann", {0}), ("ANN cafe", {0}), ("ann planning", set()), ("INC-113", {2}), ("東京", {4}), ("100%", set())],
)
def test_search_takes_whole_words_and_all_of_them(another, search, gone):
    said = ["Ann's café shut.", "Anna is planning.", "See INC-113.", "See INC-1130.", "明日は東京へ行く"]
    memory = another()
    ids = [memory.remember(text, wait=False).id for text in said]
    memory.retire(ids[0])
    assert set(memory.forget(search=search, dry_run=True).ids) == {ids[place] for place in gone}
    assert len(texts(memory)) == len(said)


@pytest.mark.parametrize(
    ("search", "gone"),
    [
        ("lantern", {0, 1, 2}),
        ("the lanterns", {0, 1, 2}),
        ("Brannock", {3, 4, 5}),
        ("Will Hart", {6}),
        ("vitamin A", {8}),
        ("user", set()),
    ],
)
def test_search_reaches_other_forms_identifiers_and_speakers(another, search, gone):
    said = [
        *("One lantern is lit.", "Both lanterns broke.", "Call hangLantern() first."),
        *("See /clients/brannock_2031/notes.md", "BRANNOCK_URL is unset.", "I have the keys."),
        *("Will Hart rang.", "Mrs Hart rang.", "Buy vitamin A.", "Buy vitamin D."),
    ]
    memory, speakers = another(), {5: "Ines Brannock"}
    ids = [memory.remember(text, speaker=speakers.get(n, "user"), wait=False).id for n, text in enumerate(said)]
    assert set(memory.forget(search=search).ids) == {ids[place] for place in gone}


def test_no_import_brings_a_file_back(memory, tmp_path, monkeypatch):
    for name in ("chat.jsonl", "chat.jsonl2.jsonl"):
        (tmp_path / name).write_text(json.dumps({"text": f"From {name}"}) + "\n")
        memory.ingest(tmp_path / name)
    earlier = memory.export(tmp_path / "earlier.jsonl").path
    monkeypatch.chdir(tmp_path)

    assert memory.forget(origin="chat.jsonl").records == 1

    for path in ((tmp_path / "chat.jsonl").rename("renamed.jsonl"), earlier):
        assert memory.ingest(path).added == 0
    assert texts(memory) == ["From chat.jsonl2.jsonl"]


def test_a_chain_of_versions_stays_joined(memory):
    chain = []
    for month, port in enumerate((80, 81, 82, 83), 1):
        chain.append(memory.remember(f"The port is {port}.", at=f"2025-0{month}-01", supersedes=chain[-1:]).id)

    memory.forget(*chain[1:3])

    first = memory.get(chain[0])
    assert (first.state, first.superseded_by, first.valid_to.month) == ("superseded", chain[3], 2)
    assert memory.recall("What is the port?").hits[0].id == chain[3]


def test_an_interrupted_wipe_is_reported_and_finished(db, monkeypatch):
    def fail():
        raise StoreError("the disk is full")

    with Memory(db) as memory:
        id = memory.remember("Quixotl").id
        monkeypatch.setattr(memory.engine.store, "scrub", fail)
        with pytest.raises(ErstwhileError):
            memory.forget(id)
        assert b"quixotl" in on_disk(db)
        assert "forgetting" in [finding.name for finding in doctor(db).findings]
        monkeypatch.undo()
        memory.forget(id)
        assert b"quixotl" not in on_disk(db)
