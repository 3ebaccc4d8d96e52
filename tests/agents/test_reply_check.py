from pathlib import Path

import pytest

from erstwhile import Memory
from erstwhile.agents.cues import expects_memory
from erstwhile.language.projects import project_scope

SAMPLES = Path(__file__).parents[3] / "shared" / "transcripts"
ASKED = "Do you remember the name of my neighbour's parrot?"


@pytest.mark.parametrize(
    "prompt",
    [
        "do you remember which port we picked",
        "You already know this.",
        "Don’t you remember? We moved it.",
        "Do you remember that?",
        "Can you remember what Ines said?",
        "I told you yesterday where the keys are",
        "Have you forgotten the naming rule?",
    ],
)
def test_cues(prompt):
    assert expects_memory(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "Remember to run the tests.",
        "Did you remember to run the tests?",
        "Can you remember that I prefer tabs?",
        "Skip this if you already know the layout.",
        "As you already know, it is Friday.",
        "Did you forget a semicolon?",
        'Add a test for the phrase "do you remember".',
        "The log says:\n```\nuser: you already know this\n```",
        "> do you remember me?\nDraft a reply to that.",
        "I don't remember the flag.",
    ],
)
def test_not_cues(prompt):
    assert not expects_memory(prompt)


def test_a_reply_is_held_once_and_never_again(warm):
    chat = warm.session("held")
    chat.prompt(ASKED)
    hold = chat.stop("I have no memory of that.")
    assert hold["decision"] == "block"
    assert "recall" in hold["reason"]
    assert chat.stop("Still none.") is None
    chat.prompt(hold["reason"])
    assert chat.stop("None at all.") is None
    assert [one.text for one in warm.records(session="held") if one.source == "operator"] == [ASKED]


def test_gemini_is_held_in_its_own_terms(warm):
    chat = warm.session("held-gemini")
    chat.shown("BeforeAgent", prompt=ASKED)
    assert chat.send("AfterAgent", prompt_response="No.")["decision"] == "deny"


def _recall_directly(chat):
    with Memory(chat.harness.db) as memory:
        memory.recall("parrot", scope=project_scope(chat.project))


WAYS_TO_LOOK = {
    "tool": lambda chat: chat.tool("mcp__plugin_erstwhile_erstwhile__recall", {"question": "parrot"}),
    "shell": lambda chat: chat.tool("Bash", {"command": "erstwhile recall parrot"}),
    "transcript": lambda chat: chat.write("assistant", [{"type": "tool_use", "name": "mcp__erstwhile__recall"}]),
    "log": _recall_directly,
    "moved-on": lambda chat: chat.prompt("Never mind."),
}


@pytest.mark.parametrize("way", WAYS_TO_LOOK)
def test_no_hold_after_a_search(warm, way):
    chat = warm.session(f"looked-{way}")
    chat.prompt(ASKED)
    WAYS_TO_LOOK[way](chat)
    assert chat.stop("There is no record of it.") is None


def test_no_hold_when_something_was_recalled_or_another_hook_prolonged_the_turn(warm):
    chat = warm.session("prolonged", "street")
    chat.prompt(ASKED)
    assert chat.stop("No.", stop_hook_active=True) is None
    chat.prompt("The name of my neighbour's parrot is Admiral.")
    later = warm.session("recalled", "street")
    assert "Admiral" in later.prompt(ASKED)
    assert later.stop("Admiral.") is None


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs the sample transcripts in ../shared")
def test_no_prompt_in_the_sample_transcripts_could_be_held(db):
    with Memory(db) as memory:
        for vendor in ("claude-code", "codex", "gemini"):
            memory.ingest(SAMPLES / vendor, wait=False)
        prompts = [record.text for record in memory.records() if record.source == "operator"]
    assert len(prompts) > 30
    assert [prompt for prompt in prompts if expects_memory(prompt)] == []
