"""Hops, causes and the verdict. All sample text is invented."""

import pytest
from mock_llm import reply, says, serving

from erstwhile import Memory, Settings

NOTES = [
    "Our newest lead is Imogen Varga, who runs Kiln.",
    "The catalogue says that Kiln looks after dough-planner.",
    "Every order from dough-planner goes to Millrace.",
    "The delivery van is due for a service.",
    "Rye sells better in winter.",
    "The walk-in fridge is set to 3 degrees.",
    "Our accountant is Tomas Brandvold.",
    *(f"Shelf {n} was wiped down and restocked." for n in range(60)),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("notes") / "m.db"
    with Memory(path) as memory:
        memory.remember_many({"text": text, "at": "2026-01-01"} for text in NOTES)
    return path


@pytest.fixture
def notes(path):
    with Memory(path) as memory:
        yield memory


def test_a_hop_is_followed_and_shown(notes):
    hits = notes.recall("Which supplier does Imogen's team use?").hits
    last = next(hit for hit in hits if "Millrace" in hit.text)
    assert [(notes.get(step.id).text, step.via) for step in last.chain] == [
        (NOTES[0], "Kiln"),
        (NOTES[1], "dough-planner"),
    ]
    assert "graph" in last.paths


def test_each_part_of_a_question_is_answered(notes):
    result = notes.recall("Who is our accountant, and what is the fridge set to?")
    assert {hit.text for hit in result.hits[:2]} == {NOTES[5], NOTES[6]}
    assert len(result.reading.parts) == 2


def test_stated_causes_are_followed_for_several_steps(memory):
    memory.remember_many({"text": text} for text in NOTES[:20])
    root = memory.remember("A gull nested in the flue.")
    middle = memory.remember("The thermostat read far too low.", caused_by=root.id)
    memory.remember("The whole batch of buns burnt.", caused_by=middle.id)
    hits = memory.recall("Why did the buns burn?").hits
    assert [hit.id for hit in hits[1:3]] == [middle.id, root.id]
    assert [step.via for step in hits[2].chain] == ["cause", "cause"]


def test_a_plain_answer_is_found_even_in_a_store_of_one(db):
    with Memory(db) as memory:
        memory.remember("The kiln's firing temperature is 1260 degrees.")
        assert memory.recall("What is the kiln's firing temperature?").verdict == "found"
        assert memory.recall("Who won the chess tournament?").verdict == "nothing"


@pytest.mark.parametrize("name", ["Wojciech", "wojciech", "Sarah"])
def test_a_name_never_seen_is_never_found(notes, name):
    result = notes.recall(f"What does {name} say the walk-in fridge is set to?")
    assert result.verdict != "found"
    assert result.missing == f"nothing about {name}"


def test_the_kind_of_thing_missing_is_named(notes):
    result = notes.recall("What is Tomas Brandvold's phone number?")
    assert result.verdict != "found"
    assert result.missing == "nothing about a phone number for Tomas Brandvold"
    assert result.hits[0].text == NOTES[6]


@pytest.fixture
def llm():
    with serving() as server:
        yield Settings(llm_url=server.url, llm_features=["hyde"]), server.replies


def test_a_hypothetical_answer_is_searched_and_cached(path, notes, llm):
    settings, replies = llm
    replies += [says("The van is due for a service."), reply({"unexpected": 1})]
    question, options = "Which shelf was wiped and restocked?", {"paths": ["semantic"], "k": 20}
    with Memory(path, settings=settings) as memory:
        for _ in range(2):
            result = memory.recall(question, **options)
            assert (result.notices, len(replies)) == ((), 1)
        assert result.hits[0].text.startswith("Shelf")
        fallen_back = memory.recall("Who is our accountant?")
    assert fallen_back.hits[0].text == NOTES[6]
    assert "without the LLM" in fallen_back.notices[0]


def test_the_text_of_an_explanation_lifts_what_lay_behind_it(db):
    origin = "The fitter swapped the damper spring for a lighter one."
    story = [origin, "The buns burnt because the damper spring let the flue fall shut.", "The buns burnt again today."]
    with Memory(db) as memory:
        memory.remember_many({"text": text} for text in (*NOTES[:12], *story))
    scores = []
    for off in ((), ("causal",)):
        with Memory(db, off) as memory:
            scores.append({hit.text: hit.score for hit in memory.recall("Why did the buns burn?", k=20).hits}[origin])
    assert scores[0] > scores[1]
