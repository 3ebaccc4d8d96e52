"""Finding the moment. All sample text is invented."""

import pytest

from erstwhile import ErstwhileError, Memory

CHATTER = [
    "The delivery van is due for a service.",
    "Rye sells better in winter.",
    "Somebody left the back door open again.",
    "The new aprons are green.",
    "We ran out of paper bags at noon.",
]


def fill(memory, texts, **fields):
    assert not memory.remember_many({"text": text, **fields} for text in texts).problems


def texts(result):
    return [hit.text for hit in result.hits]


def test_an_empty_store_has_nothing(memory):
    result = memory.recall("Who supplies our flour?")
    assert (result.verdict, result.strength, result.hits) == ("nothing", 0, [])


def test_a_question_in_other_words_finds_its_answer(memory):
    fill(memory, [*CHATTER, "Mina cannot eat walnuts or almonds."])
    hit = memory.recall("Who has a nut allergy?").hits[0]
    assert (hit.text, hit.rank, hit.passage) == ("Mina cannot eat walnuts or almonds.", 1, hit.text)
    assert "semantic" in hit.paths
    assert hit.why["semantic"] + hit.why["tokens"] > 0


@pytest.mark.parametrize(
    "family",
    [
        ("BAKE-113", "BAKE-131", "BAKE-1130", "CAKE-113"),
        ("TILL_DB_POOL_MAX", "TILL_DB_POOL_MIN", "TILL_POOL_MAX"),
        ("src/till/sync.py", "src/shop/sync.py", "src/till/sync.pyi"),
        ("2.4.7", "2.4.1", "2.7.4"),
        ("9f8e7d6c", "9f8e7d1c", "8f8e7d6c"),
    ],
)
def test_an_identifier_beats_its_near_misses(db, family):
    with Memory(db) as memory:
        fill(memory, [*CHATTER, *(f"We looked into {name} today." for name in family)])
        for name in family:
            for question in (name, f"What do we know about {name}?"):
                assert texts(memory.recall(question))[0] == f"We looked into {name} today."


@pytest.mark.parametrize(("question", "place"), [("面包", 0), ("会議", 1), ("서울", 2)])
def test_unspaced_scripts_are_found(memory, question, place):
    stored = ["我们明天早上烤面包", "来週の会議は大阪です", "내일 서울에서 만나요"]
    fill(memory, CHATTER + stored)
    assert texts(memory.recall(question))[0] == stored[place]


@pytest.mark.parametrize(
    "question", ['rye" OR *', "NEAR(rye, winter) NOT -rye", "rye'; DROP TABLE records; --", "rye:^*"]
)
def test_a_question_is_never_query_syntax(memory, question):
    fill(memory, CHATTER)
    assert texts(memory.recall(question))[0] == CHATTER[1]


@pytest.mark.parametrize("question", ["?", "the", "yesterday", "after I moved", "🍞", "between a and b", "x " * 4_000])
def test_a_question_with_little_in_it_still_gets_a_result(db, question):
    with Memory(db) as memory:
        fill(memory, [*CHATTER, "...", "the"])
        assert 0 <= memory.recall(question).strength <= 1


def test_an_overlong_question_is_refused(db):
    with Memory(db) as memory, pytest.raises(ErstwhileError, match=r"question: .* limit of 10,000"):
        memory.recall("x" * 10_001)


def test_the_last_line_of_a_huge_message_is_found(memory):
    fill(memory, CHATTER)
    last = "The spare key is under the third flowerpot."
    record = memory.remember("The mixer hums along all day without a pause.\n" * 45_000 + last)
    hit = memory.recall("Where is the spare key?").hits[0]
    assert hit.id == record.id
    assert hit.passage.endswith(last)
    assert hit.text[slice(*hit.span)] == hit.passage


def test_repeats_do_not_fill_the_results(memory):
    memory.remember_many({"text": "The oven check passed.", "ref": n} for n in range(300))
    fill(memory, [*CHATTER, "The oven check found a cracked seal."])
    found = texts(memory.recall("oven check", k=5))
    assert found.count("The oven check passed.") == 1
    assert "The oven check found a cracked seal." in found


def test_an_answer_is_found_by_the_turn_that_it_answers(db):
    turns = [*CHATTER, "What did you end up naming the sourdough starter?", "Gerald, after my uncle.", "Ha, fitting."]
    with Memory(db) as memory:
        memory.remember_many(
            {"text": text, "speaker": ("Ada", "Ben")[n % 2], "session": "s", "source": "operator", "kind": "message"}
            for n, text in enumerate(turns)
        )
        result = memory.recall("What is Ada's sourdough starter called?")
    assert "Gerald, after my uncle." in texts(result)[:2]
    assert result.reading.speakers == ("Ada",)


@pytest.mark.parametrize(
    "chosen",
    [
        {"speaker": "ada"},
        {"source": "tool"},
        {"kind": "doc"},
        {"session": "one"},
        {"scope": "a"},
        {"now": "2026-01-02"},
    ],
)
@pytest.mark.parametrize("paths", [None, ["keyword"], ["semantic"], ["graph"]])
def test_filters_hold_on_every_path(memory, chosen, paths):
    wanted = {"speaker": "Ada", "source": "tool", "kind": "doc", "session": "one", "scope": "a", "at": "2026-01-01"}
    other = {"speaker": "Ben", "source": "agent", "kind": "note", "session": "two", "scope": "b", "at": "2026-02-01"}
    (field,) = ("at" if name == "now" else name for name in chosen)
    memory.remember("We buy flour from Millrace.", **wanted)
    memory.remember("We buy flour from Millrace on Fridays.", **wanted | {field: other[field]})
    assert texts(memory.recall("Millrace flour", paths=paths, **chosen)) == ["We buy flour from Millrace."]


def test_later_records_leave_no_trace_on_an_earlier_now(memory):
    fill(memory, [*CHATTER, "We buy flour from Millrace."], at="2026-01-01", session="s")
    before = memory.recall("Who do we buy flour from?", now="2026-01-05")
    fill(memory, ["Flour now comes from Stonewheel, not Millrace.", "Flour flour flour."], at="2026-02-01", session="s")
    assert memory.recall("Who do we buy flour from?", now="2026-01-05") == before


def test_k_is_honoured_beyond_the_finalists(db):
    with Memory(db) as memory:
        memory.remember_many(({"text": f"Batch {n} of rye is done."} for n in range(150)), wait=False)
        hits = memory.recall("rye", k=120).hits
    assert [hit.rank for hit in hits] == list(range(1, 121))
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_recent_documents_are_favoured(db):
    with Memory(db) as memory:
        for day, place in (("2026-06-01", "left"), ("2023-06-01", "right")):
            memory.remember(f"Closing up: sweep, then lock the {place} door.", kind="doc", at=day)
        assert "left" in texts(memory.recall("closing up routine", now="2026-06-10"))[0]
