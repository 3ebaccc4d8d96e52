"""Questions whose time is set by an event. Every question here is invented."""

from datetime import UTC, datetime, timedelta

import pytest

from erstwhile.language.dates import find_anchor

EVENT = datetime(2026, 4, 15, tzinfo=UTC)  # a Wednesday
DAY = timedelta(1)


@pytest.mark.parametrize(
    ("expression", "phrase", "relation", "days"),
    [
        ("the week after I moved", "I moved", "after", (1, 12)),
        ("in the week before the launch", "the launch", "before", (-9, 0)),
        ("the day before I got to Oslo", "I got to Oslo", "before", (-1, 0)),
        ("on the Sunday after the flood", "the flood", "after", (4, 5)),
        ("the second weekend after we opened", "we opened", "after", (10, 12)),
        ("a couple of days after the audit", "the audit", "after", (1, 5)),
        ("about three weeks after the March audit", "the March audit", "after", (17, 26)),
        ("in the two weeks before the vote", "the vote", "before", (-14, 1)),
        ("just before the outage", "the outage", "before", (-3, 1)),
        ("the week rehearsals began", "rehearsals began", "at", (-3, 5)),
        ("on the day of the storm", "the storm", "at", (0, 1)),
        ("on our first weekend in Ghent", "in Ghent", "after", (3, 5)),
        ("in my second week at the mill", "at the mill", "after", (8, 19)),
        ("the same day as the vote", "the vote", "at", (0, 1)),
    ],
)
def test_a_stated_distance_gives_a_narrow_window(expression, phrase, relation, days):
    question = f"What did I buy {expression}, and why?"
    anchor = find_anchor(question)
    assert (question[slice(*anchor.span)], anchor.phrases, anchor.relation) == (expression, (phrase,), relation)
    assert anchor.precise
    assert anchor.window(EVENT, EVENT + DAY, UTC) == tuple(EVENT + DAY * offset for offset in days)


@pytest.mark.parametrize(
    ("question", "phrases", "relation"),
    [
        ("Who was on call when OPS-7 was opened?", ("OPS-7 was opened",), "at"),
        ("queue limit at the time of the breach", ("the breach",), "at"),
        ("back when I lived in Ghent what was the rent", ("I lived in Ghent",), "during"),
        ("When we sold the boat, who helped?", ("we sold the boat",), "at"),
        ("Did I crash while I still had the van?", ("I still had the van",), "during"),
        ("Who rang during the strike?", ("the strike",), "during"),
        ("What happened between my last exam and leaving Leeds?", ("my last exam", "leaving Leeds"), "between"),
        ("What have I read since the operation?", ("the operation",), "since"),
        ("What did I drive before the Skoda?", ("the Skoda",), "before"),
        ("How many days after the wedding did I fly home?", ("the wedding",), "after"),
    ],
)
def test_anchors_without_a_distance(question, phrases, relation):
    anchor = find_anchor(question)
    assert (anchor.phrases, anchor.relation, anchor.precise) == (phrases, relation, False)
    start, end = anchor.window(EVENT, EVENT + DAY, UTC)
    assert start <= EVENT < end


def test_there_stands_for_the_place_named_earlier():
    assert find_anchor("After we moved to Ghent, what did we do our first weekend there?").phrases == (
        "we moved to Ghent",
    )
    assert find_anchor("What did we do our first weekend there?").phrases == ("our first weekend there",)


@pytest.mark.parametrize(
    "question",
    [
        "", "When did I move?", "Do you remember when I moved?", "Since when have I had the van?",
        "What broke after 3 May?", "Who left before last Friday?", "What happened between May 3 and May 9?",
        "What did I do the day before yesterday?", "What did I do the week before last?",
        "What did I do the Saturday before Christmas?", "Who came the week of 16 June?", "Have I been there before?",
        "Who looks after the cat?", "What is the difference between tea and chai?",
        "When was my first day at the mill?",
        "What should I check before a release?", "What happens when the disk fills?", "the day I sold the boat",
    ],
)  # fmt: skip
def test_no_anchor(question):
    assert find_anchor(question) is None
