"""Where hooks, imports, the query log and `forget` meet. The conversations are invented."""

import json
import os
from pathlib import Path

import pytest
from ingest.histories import claude

from erstwhile import Memory
from erstwhile.agents import events
from erstwhile.types import DAY, present
from erstwhile.upkeep import captured

PARTS = ["Let me look at the flue.", "The damper is stuck.", "I freed it, and the kiln draws again."]


def hook(memory, event, **fields):
    given = {"hook_event_name": event, "session_id": "s1", **fields}
    events.read(json.dumps(given).encode(), present(), "/srv/pottery").keep(memory.location)
    captured.drain(memory.engine)


def transcript(folder, parts):
    lines = [claude("0", "user", "Fix the kiln")]
    lines += [claude(str(n), "assistant", [{"type": "text", "text": part}]) for n, part in enumerate(parts, 1)]
    (folder / "s1.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder / "s1.jsonl"


def replies(memory):
    return "".join("".join(record.text.split()) for record in memory.records() if record.source == "agent")


@pytest.mark.parametrize("joint", ["", "\n\n"])
@pytest.mark.parametrize("imported_first", range(4))
def test_a_reply_joined_for_the_hook_and_split_in_the_transcript_is_stored_once(db, tmp_path, joint, imported_first):
    with Memory(db) as memory:
        hook(memory, "BeforeAgent", prompt="Fix the kiln")
        memory.ingest(transcript(tmp_path, PARTS[:imported_first]), wait=False)
        hook(memory, "AfterAgent", prompt_response=joint.join(PARTS))
        assert memory.ingest(transcript(tmp_path, PARTS), wait=False).added == 0
        assert sorted(replies(memory)) == sorted("".join("".join(PARTS).split()))


def test_only_the_parts_that_the_hook_had_are_left_out_even_once_forgotten(db, tmp_path):
    with Memory(db) as memory:
        hook(memory, "Stop", last_assistant_message="\n".join(PARTS[1:]))
        memory.forget(search="damper")
        memory.ingest(transcript(tmp_path, [*PARTS, "Anything else?"]), wait=False)
        assert [record.text for record in memory.records()] == ["Fix the kiln", PARTS[0], "Anything else?"]


@pytest.mark.parametrize(("first", "second"), [(None, "b"), ("a", "b"), ("a", None)])
def test_what_was_forgotten_is_imported_into_no_other_scope(memory, tmp_path, first, second):
    folder = tmp_path / "files"
    folder.mkdir()
    transcript(folder, PARTS)
    (folder / "notes.md").write_text("# Flue\nThe damper rusts.\n\n# Glaze\nUse less cobalt.\n")
    (folder / "chat.csv").write_text("at,speaker,text\n2026-03-04,Ada,Oil the damper\n2026-03-05,Ada,Buy clay\n")
    memory.ingest(folder, scope=first, wait=False)
    assert memory.forget(search="damper").records == 3
    assert memory.ingest(folder, scope=second, dry_run=True).skipped == 3
    result = memory.ingest(folder, scope=second, wait=False)
    assert (result.added, result.skipped, result.failed) == (5, 3, 0)
    assert not [record for record in memory.records() if "damper" in record.text]


def test_a_forgotten_captured_turn_is_imported_into_no_other_scope(db, tmp_path):
    with Memory(db) as memory:
        hook(memory, "UserPromptSubmit", prompt="Fix the kiln")
        memory.forget(session="s1")
        assert memory.ingest(transcript(tmp_path, []), scope="b", wait=False).added == 0


def test_searching_for_what_was_forgotten_does_not_write_it_back(db, monkeypatch):
    with Memory(db) as memory:
        memory.remember("The kiln needs a new shelf.")
        memory.forget(memory.remember("The safe opens with quillfeather.").id)
        began = present()
        memory.recall("Quillfeather kiln")
        memory.context("Does the kiln safe open with quillfeather?", session="s")
        assert memory.trace.queries() == []
        assert memory.trace.searched_since(began)
        memory.recall("kiln shelf")
    assert not any(b"uillfeather" in file.read_bytes() for file in Path(db).parent.glob("memory.db*"))
    monkeypatch.setattr("erstwhile.context.trace.present", lambda: began + DAY)
    with Memory(db) as memory:
        memory.recall("unheard of")
        assert [entry.question for entry in memory.trace.queries()] == ["unheard of", "kiln shelf"]


def test_a_forgotten_row_with_no_time_stays_out_when_its_file_is_touched(memory, tmp_path):
    path = tmp_path / "notes.jsonl"
    path.write_text('{"text": "Oil the damper"}\n{"text": "Buy clay"}\n')
    memory.ingest(path, scope="a", wait=False)
    memory.forget(search="damper")
    os.utime(path, (1e9, 1e9))
    memory.ingest(path, scope="b", wait=False)
    assert [record.text for record in memory.records()] == ["Buy clay"] * 2


def test_a_forgotten_section_stays_out_when_an_agent_edits_its_file(db, tmp_path):
    path = tmp_path / "notes.md"
    path.write_text("# Flue\nThe damper rusts.\n\n# Glaze\nUse less cobalt.\n")
    with Memory(db) as memory:
        memory.ingest(path, wait=False)
        memory.forget(origin=path)
        path.write_text(path.read_text().replace("less", "more"))
        hook(memory, "PostToolUse", tool_name="Write", tool_input={"file_path": str(path)})
        captured.settle(memory.engine)
        assert [record.text for record in memory.records(kind="doc")] == ["Glaze\n\nUse more cobalt."]


def test_a_renamed_document_is_forgotten_by_its_new_name_with_its_history(memory, tmp_path):
    path = tmp_path / "old.md"
    for degrees in (230, 1245):
        path.write_text(f"# Rye\nBake at {degrees}.\n\n# Spelt\nBake at 210.\n")
        memory.ingest(path, wait=False)
    path = path.rename(tmp_path / "new.md")
    memory.ingest(path, wait=False)
    kept = memory.remember("Buy clay", wait=False)
    assert memory.forget(origin=path, scope="elsewhere").records == 0
    assert memory.forget(origin=path).records == 3
    assert [record.id for record in memory.records()] == [kept.id]


def test_an_export_for_reading_brings_nothing_back(db, tmp_path):
    with Memory(db) as memory:
        record = memory.remember("Oil the damper", wait=False)
        path = memory.export(tmp_path / "notes" / "memory.md").path
        memory.forget(record.id)
        assert (memory.ingest(path).failed, memory.ingest(tmp_path / "notes").failed) == (1, 0)
        assert list(memory.records()) == []


def test_an_assistant_message_with_no_content_is_no_problem(db, tmp_path):
    path = tmp_path / "chat.json"
    path.write_text(json.dumps([{"role": "user", "content": "Hello"}, {"role": "assistant", "content": None}]))
    with Memory(db) as memory:
        result = memory.ingest(path, wait=False)
    assert (result.added, result.problems) == (1, [])


def test_a_bound_export_stores_the_waiting_turns_of_other_projects(db, tmp_path):
    with Memory(db) as memory:
        given = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "Fix the kiln"}
        events.read(json.dumps(given).encode(), present(), "/srv/pottery").keep(db)
        assert memory.within("users/ada").export(tmp_path / "ada.jsonl").records == 0
        assert [record.text for record in memory.records()] == ["Fix the kiln"]
