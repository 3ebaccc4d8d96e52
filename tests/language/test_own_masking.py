"""An application's own masks, at every way in."""

import json
import re

import pytest

from erstwhile import ErstwhileError, Memory, Settings
from erstwhile.agents import events
from erstwhile.ingest.keys import wording

PATTERN, NUMBER = r"PT-\d+", "PT-90417"
SAID = f"Patient {NUMBER} called."
OFF = ("semantic", "tokens", "reader")


@pytest.fixture
def masking(tmp_path):
    return lambda mask, name="store": Memory(tmp_path / f"{name}.db", OFF, settings=Settings(mask=mask))


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.glob("store.db*") if path.is_file()).decode("latin-1")


def write_everywhere(memory, folder):
    record = memory.remember(SAID, speaker=NUMBER, meta={"about": [SAID], NUMBER: 1})
    memory.remember_many([{"text": f"Again: {SAID}"}])
    (folder / "notes.md").write_text(f"# {NUMBER}\n{SAID}\n")
    (folder / "chat.csv").write_text(f"speaker,text\nIris,{SAID}\n")
    assert [memory.ingest(folder / name).added for name in ("notes.md", "chat.csv", "chat.csv")] == [1, 1, 0]
    memory.facts.set("caller", {"who": NUMBER})
    for one in list(memory.records()):
        memory.update(one.id, f"No: {SAID}")
    memory.beliefs.add(SAID, subject="calls", support=[record.id])
    memory.intentions.add(SAID, when={"key": "caller", "value": NUMBER})
    memory.priorities.close(memory.priorities.pin(SAID).id, evidence=SAID)
    memory.work.save(session="s", goal=SAID, plan=[SAID])
    memory.recall(f"Has {NUMBER} called?")
    memory.context(f"Has {NUMBER} called?", session="s")


@pytest.mark.parametrize("mask", [PATTERN, ["unrelated", lambda text: re.sub(PATTERN, "a patient", text)]])
def test_nothing_that_is_masked_reaches_the_disk(masking, tmp_path, mask):
    with masking(mask) as memory:
        write_everywhere(memory.within("clinic"), tmp_path)
        assert len(memory.recall("Who called?", speaker=NUMBER, history=False).hits) == 1
    assert "Has " in on_disk(tmp_path)
    assert NUMBER.lower() not in on_disk(tmp_path).lower()


def test_another_memory_is_not_masked_but_its_export_is_on_the_way_in(masking, tmp_path):
    with masking(re.compile(PATTERN)) as memory, masking(None, "other") as other:
        write_everywhere(other, tmp_path)
        assert SAID in [record.text for record in other.records()]
        other.export(tmp_path / "export.jsonl")
        assert memory.ingest(tmp_path / "export.jsonl").added == len(list(other.records()))
        assert memory.ingest(tmp_path / "export.jsonl").added == 0
    assert NUMBER not in on_disk(tmp_path)


def test_a_mask_follows_the_built_in_rules_and_is_applied_once(masking):
    with masking([r"secret|\d*", lambda text: f"<{text}>"]) as memory:
        assert memory.remember("password=Plum7731 in room 12").text == "<password=[secret] in room [secret]>"
        assert memory.facts.set("room", "blue").value == "<blue>"


@pytest.mark.parametrize("mask", [int, lambda _: None, lambda _: b"x"])
def test_a_mask_that_fails_stores_nothing(masking, tmp_path, mask):
    (tmp_path / "notes.md").write_text(SAID)
    with masking(mask) as memory:
        for write in (memory.remember, memory.priorities.pin, lambda text: memory.remember_many([{"text": text}])):
            with pytest.raises(ErstwhileError, match=r"^mask: ") as raised:
                write(SAID)
            assert NUMBER not in str(raised.value)
        with pytest.raises(ErstwhileError, match="mask: "):
            memory.ingest(tmp_path / "notes.md")
        assert memory.recall(SAID).hits == []
    assert NUMBER not in on_disk(tmp_path)


def test_a_mask_that_leaves_nothing_is_an_error(masking):
    with masking(lambda _: "") as memory, pytest.raises(ErstwhileError, match="nothing is left"):
        memory.remember(SAID)


@pytest.mark.parametrize("mask", ["(", 5, [PATTERN, None], re.compile(b"x")])
def test_a_bad_mask_is_refused_at_once(mask):
    with pytest.raises(ErstwhileError, match="regular expression"):
        Settings(mask=mask)


def test_the_environments_patterns_reach_a_memory_and_a_hook(masking, monkeypatch):
    monkeypatch.setenv("ERSTWHILE_MASK", f"{PATTERN}\n\nWard [A-Z]\n")
    with masking("called") as memory:
        assert memory.remember(f"{SAID} Ward C").text == "Patient [secret] [secret]. [secret]"
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": SAID}
    call = prompt | {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": f"make {NUMBER}"}}
    said, done = (events.read(json.dumps(one).encode(), 1, "/").event for one in (prompt, call))
    assert done.calls
    assert NUMBER not in json.dumps([said, done])
    assert wording(said.text) == wording(SAID)  # so the transcript's copy is known for the same turn
