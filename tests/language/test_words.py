"""Terms, names, passages and the parts of a question. All sample text is invented."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile.language.entities import find_entities
from erstwhile.language.passages import PASSAGE_BYTES, split_passages
from erstwhile.language.questions import split_parts, version_wanted, wants_present
from erstwhile.language.terms import TOKEN, matched_spans, terms
from erstwhile.language.traits import TRAITS, count_traits


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("baking", "BAKED"),
        ("café", "cafe"),
        ("Ada's", "ada"),
        ("v2.4.7", "2.4.7"),
        ("src/shop/till.py", "till.py"),
        ("maxRetryCount", "retry"),
        ("我们在东京开会", "东京"),
        ("서울에서", "서울"),
    ],
)
def test_a_word_is_found_by_its_other_forms(stored, asked):
    assert set(terms(asked)) <= set(terms(stored))


def test_a_hash_is_found_by_its_short_form():
    assert set(terms("9f8e7d6c5b4a39281706")) & set(terms("9f8e7d6"))
    assert not set(terms("9f8e7d6c5b4a39281706")) & set(terms("9f8e7d1"))


def test_highlights_are_the_matching_words():
    text = "The ovens were cleaned before BAKE-113."
    assert [text[slice(*span)] for span in matched_spans(text, "the oven, bake-113")] == ["ovens", "BAKE-113"]


def test_entities_hold_no_junk():
    text = "Yesterday I saw Dana Reyes and X. She said The till-sync job in Leeds hit BAKE-113 on Monday at 10:30."
    assert [found.text for found in find_entities(text) if found.certain] == [
        "Dana Reyes",
        "till-sync",
        "Leeds",
        "BAKE-113",
    ]


def test_a_full_name_leads_to_its_first_name_alone_but_not_to_a_namesake():
    reyes, whitlock, alone = (find_entities(f"we met {name}")[0] for name in ("Dana Reyes", "Dana Whitlock", "Dana"))
    assert set(reyes.leads) & set(alone.marks)
    assert not set(reyes.leads) & set(whitlock.marks)


@given(st.text(st.sampled_from("ab .\n,語🍞"), max_size=40), st.integers(1, 90))
def test_passages_cover_every_visible_character_once(piece, times):
    text = piece * times
    spans = split_passages(text)
    assert "".join("".join(text[start:stop].split()) for start, stop in spans) == "".join(text.split())
    assert all(len(text[start:stop].encode()) <= PASSAGE_BYTES for start, stop in spans)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))


def test_no_trait_overflows_into_the_next():
    counts = dict(zip(TRAITS, count_traits(TOKEN.findall("from now " * 300), 999), strict=True))
    assert (counts["start"], counts["names"], counts["asks"]) == (0, 255, 0)
    assert counts["change"] > 100


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("Who supplies our flour, and why did the oven trip?", 2),
        ("rye price now; van service date", 2),
        ("What filled the disk, and where did that come from?", 1),
        ("salt and pepper prices", 1),
    ],
)
def test_only_parts_that_stand_alone_are_split(question, count):
    assert len(split_parts(question)) == count


@pytest.mark.parametrize(
    ("question", "version"),
    [
        ("What is the first step for all new starters?", None),
        ("What do we check before a release?", None),
        ("What did we use before?", "previous"),
        ("What was the original design?", "original"),
        ("How has the price changed?", "sequence"),
        ("Until when was the shop closed?", "past"),
    ],
)
def test_the_past_is_wanted_only_when_plainly_asked_for(question, version):
    assert version_wanted(question) == version


@pytest.mark.parametrize(
    ("question", "answer", "version"),
    [
        ("What is the initial retry delay?", "The initial retry delay is 5 seconds.", None),
        ("What is the project timeline?", "The project timeline is six weeks.", None),
        ("What is the original price?", "The price is 40.", "original"),
        ("What was the original design?", "The original design has two queues.", "original"),
    ],
)
def test_wording_that_names_the_thing_does_not_ask_for_its_past(question, answer, version):
    assert version_wanted(question, answer) == version


@pytest.mark.parametrize(
    ("question", "present"),
    [
        ("What is the port now, after it was changed?", True),
        ("What's the current rent, not the previous one?", True),
        ("What was the rent before the current one?", False),
        ("What is the history of the rent up to now?", False),
    ],
)
def test_a_question_about_now_is_told_from_one_that_only_mentions_it(question, present):
    assert wants_present(question) == present
