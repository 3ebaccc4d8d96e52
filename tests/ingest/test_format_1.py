"""Files that a store took in under format 1, with other scopes and other masking, add nothing when they come again."""

import json
import os

import pytest
from ingest.histories import claude

from erstwhile.language.secrets import cards
from erstwhile.store import records, state

# As format 1 stored it, and as the file has it.
OLD, NEW = "Fetch /jugs?after=[secret]&n=5 next", "Fetch /jugs?after=Q2x9Lm40&n=5 next"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


FILES = {
    "dated.csv": lambda *texts: "date,speaker,text\n" + "".join(f"2026-05-06,Iris,{text}\n" for text in texts),
    "undated.csv": lambda *texts: "speaker,text\n" + "".join(f"Iris,{text}\n" for text in texts),
    "ids.jsonl": lambda *texts: lines(*({"id": n, "text": text} for n, text in enumerate(texts))),
    "list.json": lambda *texts: json.dumps([{"role": "user", "content": text} for text in texts]),
    "notes.md": lambda *texts: "".join(f"# Part {n}\n{text}\n" for n, text in enumerate(texts)),
}


def migrated(memory):
    store = memory.engine.store
    state.save_setting(store, "format_1_records", str(records.after_number(store, 0)[-1].n))


@pytest.mark.parametrize("name", FILES)
def test_a_touched_or_grown_copy_adds_only_what_is_new(memory, save, name):
    content = FILES[name]
    memory.ingest(save(f"first/{name}", content(OLD, "Fired")), shared=True, wait=False)
    migrated(memory)
    copy = save(f"second/{name}", content(NEW, "Fired"))
    os.utime(copy, (86_400, 86_400))
    for dry_run in (True, False):
        result = memory.ingest(copy, wait=False, dry_run=dry_run)
        assert (result.added, result.unchanged) == (0, 2)
    grown = save(f"second/{name}", content(NEW, "Fired", NEW.replace("n=5", "n=6"), "Fired"))
    assert memory.ingest(grown, wait=False).added == 2
    assert sorted(record.scope is None for record in memory.records()) == [False, False, True, True]


def test_another_speaker_or_scope_is_not_taken_for_the_old_record(plain_memory, save):
    path = save("a.csv", "speaker,text\nIris,Agreed\n")
    plain_memory.ingest(path, shared=True)
    migrated(plain_memory)
    assert plain_memory.ingest(save("b.csv", "speaker,text\nNoor,Agreed\n")).added == 1
    assert plain_memory.ingest(path, scope="studio").added == 1


def test_users_that_shared_a_scope_are_not_stored_again(plain_memory, save):
    row = {"id": "1", "memory": "Throws left-handed", "created_at": "2026-05-06"}
    plain_memory.ingest(save("a.json", [row | {"user_id": "kim-lee"}]))
    migrated(plain_memory)
    assert plain_memory.ingest(save("a.json", [row | {"user_id": "kim lee"}])).added == 0


def test_a_transcript_and_its_fork_are_known_under_other_masking(plain_memory, save):
    plain_memory.ingest(save("a.jsonl", [claude("f" * 36, "user", OLD)]))
    migrated(plain_memory)
    assert plain_memory.ingest(save("b.jsonl", [claude("f" * 36, "user", NEW, session="fork")])).added == 0
    assert plain_memory.ingest(save("c.jsonl", [claude("f" * 36, "user", NEW), claude("2", "user", NEW)])).added == 1


def test_an_edit_takes_the_old_section_in_the_root_out_of_recall(plain_memory, save):
    plain_memory.ingest(save("a.md", FILES["notes.md"]("cone 6", "stoneware")), shared=True)
    migrated(plain_memory)
    for cone in ("cone 9", "cone 6"):
        plain_memory.ingest(save("a.md", FILES["notes.md"](cone, "stoneware")))
        standing = {
            one.text.split("\n")[-1]: bool(one.scope) for one in plain_memory.records() if one.state == "current"
        }
        assert standing == {cone: True, "stoneware": False}


PAID = "Paid with 4111 1111 1111 1111 and password=Plum7731 today"


def imported_with_its_card(memory, path, monkeypatch):
    with monkeypatch.context() as format_1:
        format_1.setattr(cards, "masked", lambda text, name="": text)
        memory.ingest(path, shared=True, wait=False)
    migrated(memory)
    return next(record for record in memory.records() if "4111" in record.text)


@pytest.mark.parametrize("name", FILES)
def test_a_record_that_holds_a_card_is_known_again_and_stays_forgotten(plain_memory, save, monkeypatch, tmp_path, name):
    memory, content = plain_memory, FILES[name](PAID, "Fired")
    old = imported_with_its_card(memory, save(name, content), monkeypatch)
    memory.export(tmp_path / "export.jsonl")
    assert memory.ingest(tmp_path / "export.jsonl").added == 0
    assert memory.ingest(save(f"copy/{name}", content)).added == 0
    memory.forget(old.id)
    assert memory.ingest(save(f"other/{name}", content)).added == 0
    assert memory.ingest(tmp_path / "export.jsonl").added == 0
