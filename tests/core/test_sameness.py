"""Which writes are one record, and what a repeated write changes."""

import json
from datetime import timedelta

import pytest

from erstwhile import Memory
from erstwhile.index.ids import record_id
from erstwhile.types import to_micros
from erstwhile.upkeep.doctor import doctor

SAID = {"text": "I can drive on Sunday.", "at": "2026-05-03T18:00", "session": "family"}


def speakers(memory):
    return sorted(record.speaker for record in memory.records())


@pytest.mark.parametrize("ref", [None, "m1"])
def test_two_people_who_say_the_same_words_are_both_kept_once(memory, location, ref):
    rows = [SAID | {"speaker": name, "ref": ref} for name in ("Ines", "Odo", "Pia", "Odo")]
    written = memory.remember_many(rows, wait=False)
    assert (written.added, written.unchanged) == (3, 1)
    assert memory.remember_many(reversed(rows), wait=False).added == 0
    first = memory.remember(**rows[0], wait=False)
    assert first.id == record_id("", "family", SAID["text"], ref, to_micros(first.at))
    assert speakers(memory) == ["Ines", "Odo", "Pia"]
    assert not doctor(location).damaged


def test_both_sides_of_a_chat_can_say_the_same_without_names(memory):
    assert memory.remember_many([SAID | {"source": source} for source in ("operator", "agent")]).added == 2


def test_forgetting_what_one_person_said_leaves_room_for_another(memory):
    ines, odo, pia = (SAID | {"speaker": name} for name in ("Ines", "Odo", "Pia"))
    gone, _ = memory.remember(**ines), memory.remember(**odo)
    memory.forget(gone.id)
    written = memory.remember_many([pia, ines, odo])
    assert (written.added, written.skipped, written.unchanged) == (1, 1, 1)
    assert memory.get(gone.id) is None
    assert memory.remember(**ines).id == gone.id
    assert speakers(memory) == ["Ines", "Odo", "Pia"]


def test_stores_that_heard_two_people_in_another_order_merge_with_their_links(memory, tmp_path):
    memory.remember(**SAID, speaker="Ines")
    with Memory(tmp_path / "other.db") as other:
        odo = other.remember(**SAID, speaker="Odo")
        other.remember(**SAID, speaker="Ines")
        other.remember("Not after all.", speaker="Odo", supersedes=odo.id)
        assert memory.ingest(other.export(tmp_path / "all.jsonl").path).added == 2
    states = {record.speaker: record.state for record in memory.records() if record.text == SAID["text"]}
    assert states == {"Ines": "current", "Odo": "superseded"}


def test_two_files_that_number_their_rows_alike_are_both_kept(memory, tmp_path):
    for month in (1, 2):
        row = {"id": 7, "at": f"2026-0{month}-09", "speaker": "Ines", "text": "Paid"}
        (tmp_path / f"{month}.jsonl").write_text(json.dumps(row))
        assert memory.ingest(tmp_path / f"{month}.jsonl", scope="rent").added == 1
    assert memory.ingest((tmp_path / "2.jsonl").rename(tmp_path / "3.jsonl"), scope="rent").added == 0
    with Memory(tmp_path / "other.db") as other:
        other.ingest(memory.export(tmp_path / "all.jsonl").path)
        assert [record.id for record in other.records()] == [record.id for record in memory.records()]


def test_a_retry_with_a_ref_is_one_record_whenever_it_comes(memory):
    assert memory.remember("Paid", ref="r").id == memory.remember("Paid", ref="r").id


def test_a_repeated_write_gives_its_links_but_does_not_redo_an_undone_one(memory):
    old, cause = memory.remember("The shop opens at 8.", at="2026-01-01"), memory.remember("Staff are short.")
    new = {"text": "We start an hour later.", "at": "2026-02-01"}
    memory.remember_many([new, new | {"caused_by": cause.id}])
    assert memory.remember(**new, supersedes=old.id).id == memory.get(old.id).superseded_by
    assert sorted(link.kind for link in memory.links.list()) == ["caused_by", "supersedes"]
    memory.links.undo(memory.links.list(kind="supersedes")[0].id)
    memory.remember(**new, supersedes=old.id)
    assert memory.get(old.id).state == "current"


def test_a_retry_that_supersedes_its_own_ref_changes_nothing(memory):
    memory.remember("Size 40", ref="shoe")
    assert len({memory.remember("Size 41", ref="shoe", supersedes="shoe").id for _ in range(2)}) == 1
    assert len(memory.links.list()) == 1


def test_a_row_that_is_refused_for_its_link_does_not_take_its_repeat_with_it(memory):
    written = memory.remember_many([SAID | {"supersedes": "nothing"}, SAID, SAID])
    assert (written.added, written.unchanged, len(written.problems)) == (1, 1, 1)


def test_a_repeated_write_sets_the_meta_and_lifetime_that_it_states(memory):
    first = memory.remember("Order 12", ref="o", meta={"state": "open"})
    assert memory.remember("Order 12", ref="o", meta={"state": "paid"}).meta == {"state": "paid"}
    again = memory.remember("Order 12", ref="o", ttl="7d")
    assert (again.id, again.meta, again.expires_at) == (first.id, {"state": "paid"}, first.at + timedelta(7))


def test_the_later_meta_wins_a_merge_in_both_directions(memory, tmp_path):
    memory.remember("Order 12", ref="o", meta={"state": "open"})
    with Memory(tmp_path / "other.db") as other:
        other.ingest(first := memory.export(tmp_path / "first.jsonl").path)
        memory.remember("Order 12", ref="o", meta={"state": "paid"})
        second = memory.export(tmp_path / "second.jsonl").path
        other.remember("Order 12", ref="o", meta={"state": "sent"})
        other.ingest(second)
        for path in (other.export(tmp_path / "third.jsonl").path, second, first):
            memory.ingest(path)
        assert [record.meta["state"] for one in (memory, other) for record in one.records()] == ["sent", "sent"]
