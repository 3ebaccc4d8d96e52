"""What an import may delete, and what it may bring back."""

import json

import pytest

NOTE = {"text": "The spare wheel is in the loft.", "at": "2026-01-01"}


def texts(memory):
    return sorted(record.text for record in memory.records())


@pytest.fixture
def forgetful(another, memory, tmp_path):
    """The export of a store that has forgotten a record which `memory` holds."""
    other = another()
    memory.remember(**NOTE, scope="home")
    other.forget(other.remember(**NOTE, scope="home").id)
    other.remember("Order more rye.", scope="shop")
    return other


def test_a_dry_run_shows_the_deletions_and_changes_nothing(memory, forgetful, contents, tmp_path):
    path, before = forgetful.export(tmp_path / "all.jsonl").path, contents(memory)
    planned = memory.ingest(path, dry_run=True)
    assert (planned.added, planned.deleted) == (1, 1)
    assert any("spare wheel" in note for note in planned.notes)
    assert contents(memory) == before
    done = memory.ingest(path)
    assert (done.added, done.deleted, texts(memory)) == (1, 1, ["Order more rye."])


def test_an_export_met_in_a_folder_adds_and_deletes_nothing(memory, forgetful, another, tmp_path):
    forgetful.export(tmp_path / "notes" / "old.jsonl")
    result = memory.ingest(tmp_path / "notes")
    assert (result.deleted, texts(memory)) == (0, ["Order more rye.", NOTE["text"]])
    assert any("name the export itself" in note for note in result.notes)
    assert memory.ingest(tmp_path / "notes" / "old.jsonl").deleted == 1


def test_a_format_1_export_of_one_scope_deletes_nothing_in_another(memory, forgetful, another, tmp_path):
    path = forgetful.export(tmp_path / "all.jsonl").path
    header, *lines = map(json.loads, path.read_text().splitlines())
    kept = ("table", "key", "at")
    lines = [{name: line[name] for name in kept} if line["table"] == "forgotten" else line for line in lines]
    path.write_text("\n".join(map(json.dumps, [header | {"erstwhile_export": 1, "scope": "shop"}, *lines])))
    third = another("third")
    third.ingest(memory.export(tmp_path / "before.jsonl").path)

    assert memory.ingest(path).deleted == 0

    assert third.ingest(memory.export(tmp_path / "after.jsonl").path).deleted == 0
    assert texts(memory) == texts(third) == ["Order more rye.", NOTE["text"]]


def test_remembering_again_outlasts_an_older_export_and_reaches_the_other_store(memory, forgetful, tmp_path):
    old = forgetful.export(tmp_path / "old.jsonl").path
    memory.ingest(old)
    again = memory.remember(**NOTE, scope="home")
    assert memory.ingest(old).deleted == 0
    forgetful.ingest(memory.export(tmp_path / "new.jsonl").path)
    assert memory.get(again.id) and forgetful.get(again.id)

    forgetful.forget(again.id)
    forgetful.ingest(tmp_path / "new.jsonl")
    memory.ingest(forgetful.export(tmp_path / "last.jsonl").path)
    assert texts(memory) == texts(forgetful) == ["Order more rye."]


def test_what_is_remembered_after_another_store_forgot_it_stays(forgetful, another, tmp_path):
    late = another("late")
    late.remember(**NOTE, scope="home")
    assert late.ingest(forgetful.export(tmp_path / "all.jsonl").path).deleted == 0


@pytest.mark.parametrize("right", ["garden", "work"])
def test_a_file_that_was_forgotten_comes_back_when_asked_for(memory, tmp_path, right):
    path = tmp_path / "chat.csv"
    path.write_text("at,speaker,text\n2026-03-04,Ada,Prune the pear tree\n")
    memory.ingest(path, scope="work")
    memory.forget(scope="work")
    refused = memory.ingest(path, scope=right)
    assert refused.added == 0 and "--revive" in refused.notes[0]
    assert memory.ingest(path, scope=right, revive=True, dry_run=True).added == 1
    assert memory.ingest(path, scope=right, revive=True).added == 1
    assert [record.scope for record in memory.records()] == [right]


def test_what_one_user_forgot_does_not_keep_out_the_like_row_of_another(memory, tmp_path):
    for user, day in (("ada", 4), ("bob", 5)):
        (path := tmp_path / f"{user}.csv").write_text(f"id,at,text\n1,2026-03-0{day},Allergic to sesame\n")
        assert memory.ingest(path, scope=f"users/{user}").added == 1
        memory.forget(scope=f"users/{user}")


def test_two_bound_callers_keys_never_meet_in_a_merge(memory, another, tmp_path):
    ada, bob, replica = memory.within("users/ada"), memory.within("users/bob"), another()
    for user in (ada, bob):
        assert user.remember_many([{"text": f"A note of {user.scope}", "keys": ["message 1"]}]).added == 1
    replica.ingest(memory.export(tmp_path / "before.jsonl").path)
    ada.forget(search="note")
    replica.ingest(memory.export(tmp_path / "after.jsonl").path)
    assert texts(replica) == ["A note of users/bob"]


def test_a_row_that_was_forgotten_and_remembered_again_survives_an_export(memory, another, tmp_path):
    row = NOTE | {"keys": ["turn 1"]}
    memory.remember_many([row])
    memory.forget(search="wheel")
    memory.remember(**NOTE)
    memory.remember_many([row])
    assert another().ingest(memory.export(tmp_path / "all.jsonl").path).added == 1
