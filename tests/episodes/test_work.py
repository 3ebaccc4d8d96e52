"""Recall and context on an agent's work."""

import json

import pytest
from transcripts import Transcript

from erstwhile import Memory
from erstwhile.agents import events
from erstwhile.agents.mcp_tools import Tools
from erstwhile.types import Source
from erstwhile.upkeep import captured


def test_the_conclusion_outranks_the_narration(worked):
    hits = worked.recall("How did we stop the thermocouple readings from jumping?").hits
    texts = [hit.text for hit in hits]
    conclusion = next(place for place, text in enumerate(texts) if "median filter" in text)
    assert conclusion < min(place for place, text in enumerate(texts) if "let me" in text.lower())


def test_a_symptom_comes_with_its_fix_and_an_attempt_with_its_end(worked):
    assert any("median filter" in hit.text for hit in worked.recall("readings jump when the relay switches").hits[:3])
    assert any("oversho" in hit.text for hit in worked.recall("Why did we drop the PID loop?").hits[:2])


def test_a_commit_is_found_by_its_hash(worked):
    assert worked.recall("4be91c0").hits[0].text == "Committed 4be91c0: Filter probe noise"


def test_a_prompt_gets_the_earlier_exchange_without_its_narration(worked):
    context = worked.context("the thermocouple readings are jumping again when the relay switches, can you look")
    assert "median filter" in context.text
    assert not [hit for hit in context.hits if "let me" in hit.text.lower() or hit.source == "tool"]


@pytest.mark.parametrize("prompt", ["continue", "and push", "ok go ahead", "commit this", "yes please", "2"])
def test_a_prompt_that_only_steers_gets_nothing(worked, prompt):
    assert worked.context(prompt).hits == []


def test_a_question_in_the_words_of_steering_is_still_a_question(memory):
    memory.remember("I work at the Harlow pottery.", source="operator")
    assert "Harlow" in memory.context("Where do I work?").text


def test_what_the_present_conversation_holds_is_not_shown_again(worked):
    prompt = "make the thermocouple's median filter use seven samples"
    assert worked.context(prompt, session="new").hits
    assert worked.context(prompt, session="probe").hits == []


def test_the_opening_has_the_last_work_however_old_what_is_open_and_the_rules(worked):
    worked.remember("Never push straight to main.", source="operator", at="2026-01-05")
    text = worked.context("", session="new", now="2027-06-01").text
    for words in ("Export each firing", "one row a minute", "src/export.py", "download button", "Never push straight"):
        assert words in text
    assert "Write the CSV exporter" not in text
    assert "Let me" not in text
    assert len(text) < 1_300


def test_a_note_keeps_its_place_among_turns_of_work(worked):
    worked.remember("The kiln's breaker is rated at 48 amps.", source="operator", scope=worked.sessions()[0].scope)
    assert "48 amps" in worked.recall("What is the breaker rated at?").hits[0].text
    assert "48 amps" in worked.context("What is the kiln's breaker rated at?").text


def test_a_numbered_thing_is_an_identifier(memory):
    memory.remember_many({"text": f"Merged PR #{n} after {n - 20} comments."} for n in (41, 42, 62))
    memory.remember("See https://git.example/kiln/pull/77 for the vent.")
    assert "#42" in memory.recall("What happened in #42?").hits[0].text
    assert "vent" in memory.recall("#77").hits[0].text
    assert memory.recall("What was PR #35 about?").verdict != "found"


def test_lines_that_differ_in_their_numbers_fold_into_one_hit(memory):
    memory.remember("The controller's fan must run until the kiln is below 200 degrees.", at="2026-01-01")
    memory.remember_many({"text": f"Tick {n}: controller fan ok", "at": 1775000000 + n * 60} for n in range(90))
    hits = memory.recall("How long does the controller's fan run?").hits
    assert sorted(hit.repeats for hit in hits) == [1, 90]
    assert memory.recall("Tick 17 controller fan").hits[0].text == "Tick 17: controller fan ok"


def test_an_earlier_asking_does_not_lead_unless_it_is_asked_about(memory, tmp_path):
    written = Transcript(tmp_path, "s", "2026-03-03").user("Which cone do we fire the porcelain to?")
    memory.ingest(written.agent("I could not find that in the repository.").path)
    assert memory.recall("What cone is the porcelain fired to?").hits[0].source == "agent"
    asked = memory.recall("When did I ask about the porcelain's cone?").hits
    assert next(hit for hit in asked if hit.source == "operator").answers is not None


@pytest.mark.parametrize("prompt", ["How did we wire the door sensor?", "Wire the door sensor, then run the tests."])
def test_the_prompt_being_answered_is_not_its_own_answer(db, prompt):
    def send(**event):
        events.read(json.dumps({"session_id": "s", **event}).encode(), memory.engine.now(), "/").keep(db)
        captured.drain(memory.engine)

    with Memory(db) as memory:
        memory.remember("The shelves are cordierite.")
        send(hook_event_name="UserPromptSubmit", prompt=prompt)
        reply = Tools(memory, memory, False, Source.AGENT).recall("door sensor wiring")
        assert (reply["verdict"], reply["hits"]) == ("nothing", [])
        assert prompt not in [hit.text for hit in memory.recall(prompt).hits]
        assert prompt not in memory.context(prompt).text
        send(hook_event_name="Stop", last_assistant_message="It is on pin 4.")
        assert prompt in [hit.text for hit in memory.recall("What did I ask about the door sensor?").hits]
