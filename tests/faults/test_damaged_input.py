"""The right outcome for each kind of input that fuzzing has tripped on. The conversations are invented."""

import json
import os
import tempfile
from pathlib import Path

import pytest
from ingest.histories import claude, said

from erstwhile import Memory
from erstwhile.agents import events
from erstwhile.ingest import spool
from erstwhile.types import present
from erstwhile.upkeep import captured


@pytest.fixture
def memory(db, no_models):
    with Memory(db, settings=no_models) as opened:
        yield opened


@pytest.mark.parametrize(
    "damage",
    [
        *({"at": 1 << 70}, {"marks": [None]}, {"signals": 3}, {"documents": ["\ud83d"]}, {"folder": "a\0"}),
        *({"kind": "tool"}, {"work": ["goal"]}, {"work": [["plan", [{}]]]}, {"work": [["delegate", {"id": "1"}]]}),
    ],
    ids=ascii,
)
def test_a_spooled_event_of_the_wrong_shape_is_set_aside_and_holds_up_no_other(memory, tmp_path, damage):
    folder, event = spool.folder(memory.location), spool.Event("prompt", present(), "s", str(tmp_path), "Light it")
    spool.put(folder, event._replace(**damage))
    spool.put(folder, event._replace(text="Stoke it", work=(("from_a_later_release", [1]),)))
    captured.drain(memory.engine)
    assert said(memory) == [("operator", "Stoke it")]
    assert [path.suffix for path in folder.iterdir()] == [spool.REFUSED]


def test_hooks_in_folders_whose_names_are_not_utf_8_are_captured_and_kept_apart(memory, tmp_path):
    for session, name in enumerate([b"caf\xe9", b"caf\xe8"]):
        given = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": "Light it"})
        events.read(given.encode(), present(), str(tmp_path / os.fsdecode(name))).keep(memory.location)
    captured.drain(memory.engine)
    assert len({record.scope for record in memory.records()}) == 2


def test_a_turn_whose_time_is_deeply_nested_costs_only_itself(memory, tmp_path):
    turns = [
        claude("1", "user", "Light it"),
        claude("2", "user", "Now", timestamp="?"),
        claude("3", "user", "Stoke it"),
    ]
    path = tmp_path / "s.jsonl"
    path.write_text("\n".join(map(json.dumps, turns)).replace('"?"', "[" * 600 + "]" * 600))
    assert [problem.split(": ")[:2] for problem in memory.ingest(path, wait=False).problems] == [[f"{path}:2", "at"]]
    assert [text for _, text in said(memory)] == ["Light it", "Stoke it"]


def test_a_short_conversation_that_is_cut_keeps_the_turns_before_the_cut(memory, tmp_path):
    path = tmp_path / "chat.json"
    whole = json.dumps([{"role": "user", "content": text} for text in ("Light it", "Stoke it", "Bank it")])
    path.write_text(whole[:-5])
    assert memory.ingest(path, wait=False).failed == 1
    assert [text for _, text in said(memory)] == ["Light it", "Stoke it"]
    path.write_text(whole)
    assert memory.ingest(path, wait=False).added == 1


def test_a_file_whose_time_is_off_the_calendar_counts_as_1970(memory):
    in_memory = Path("/dev/shm")  # disks' file systems seldom hold such a time
    with tempfile.TemporaryDirectory(dir=in_memory if in_memory.is_dir() else None) as folder:
        path = Path(folder, "kiln.md")
        path.write_text("Light it")
        os.utime(path, (1e15, 1e15))
        if path.stat().st_mtime != 1e15:
            pytest.skip("this file system cannot hold such a time")
        memory.ingest(path, wait=False)
    assert [(record.text, record.at.year) for record in memory.records()] == [("Light it", 1970)]
