"""Windows, states and the history rule. All sample text is invented."""

from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile import ErstwhileError, Memory, Settings

NOW = "2026-09-01"
DIARY = [
    ("2026-03-02", "I repainted the kitchen today."),
    ("2026-04-15", "I moved to Leeds yesterday."),
    ("2026-04-23", "Last Saturday I walked along the canal."),
    ("2026-05-20", "I went to a jazz concert tonight."),
    ("2026-07-30", "I forgot to say that I broke my wrist on 12 June."),
    ("2026-08-10", "I baked a plum tart this morning."),
]
PRICES = [("2026-01-10", "2.40"), ("2026-03-10", "2.60"), ("2026-05-10", "2.90"), ("2026-07-10", "3.10")]


@pytest.fixture
def diary(memory):
    memory.remember_many({"text": text, "at": at, "source": "operator", "kind": "message"} for at, text in DIARY)
    return memory


@pytest.fixture
def prices(memory):
    last = None
    for at, price in PRICES:
        last = memory.remember(f"A rye loaf costs {price}.", at=at, supersedes=last).id
    memory.remember_many({"text": text, "at": at} for at, text in DIARY)
    return memory


def first(memory, question, **options):
    return memory.recall(question, now=NOW, **options).hits[0].text


def test_a_record_is_found_by_the_day_that_it_tells_of(diary):
    result = diary.recall("What happened on June 12?", now=NOW)
    assert "wrist" in result.hits[0].text
    assert "timeline" in result.hits[0].paths
    assert result.reading.window == (datetime(2026, 6, 12, tzinfo=UTC), datetime(2026, 6, 13, tzinfo=UTC))


def test_what_falls_between_leads_however_well_the_rest_matches(diary):
    assert "jazz" in first(diary, "plum tart", between=("2026-05-01", date(2026, 5, 20)))


def test_a_window_can_hang_on_an_event(diary):
    result = diary.recall("What did I do the weekend after I moved to Leeds?", now=NOW)
    assert "canal" in result.hits[0].text
    assert diary.get(result.reading.anchor.id).text == "I moved to Leeds yesterday."
    assert result.reading.window[0].date() == date(2026, 4, 18)


@pytest.mark.parametrize(("order", "month"), [("dmy", 4), ("mdy", 3)])
def test_an_ambiguous_date_follows_the_configured_order(db, order, month):
    with Memory(db, settings=Settings(date_order=order)) as memory:
        (read,) = memory.recall("What happened on 03/04/2026?").reading.dates
    assert (read.start.month, read.order) == (month, order)


def test_an_interval_that_ends_before_it_starts_is_refused(db):
    with Memory(db) as memory, pytest.raises(ErstwhileError, match=r"between: ends .* before it starts"):
        memory.recall("x", between=("2026-02-01", "2026-01-01"))


@pytest.mark.parametrize(
    ("question", "options", "price"),
    [
        ("What does a rye loaf cost?", {}, "3.10"),
        ("Does a rye loaf cost 2.40?", {}, "3.10"),
        ("What does a rye loaf cost?", {"as_of": "2026-04-01"}, "2.60"),
        ("What did a rye loaf cost on 1 June?", {}, "2.90"),
        ("What did a rye loaf originally cost?", {}, "2.40"),
        ("What was the previous price of a rye loaf?", {}, "2.90"),
        ("What did a rye loaf cost before it was 2.90?", {}, "2.60"),
    ],
)
def test_the_version_asked_for_leads(prices, question, options, price):
    assert first(prices, question, **options) == f"A rye loaf costs {price}."


def test_the_whole_sequence_comes_in_order_and_labelled(prices):
    hits = prices.recall("How has the price of a rye loaf changed over time?", now=NOW).hits[:4]
    assert [hit.text[-5:-1] for hit in hits] == [price for _, price in PRICES]
    assert [hit.superseded_by for hit in hits] == [*(hit.id for hit in hits[1:]), None]
    assert [hit.valid_to for hit in hits] == [*(hit.at for hit in hits[1:]), None]


def test_without_history_no_superseded_record_comes(prices):
    found = prices.recall("What did a rye loaf originally cost?", history=False).hits
    assert [hit.text for hit in found if "rye" in hit.text] == ["A rye loaf costs 3.10."]


def test_a_replacement_does_not_exist_before_it_was_said(prices):
    hit = prices.recall("What does a rye loaf cost?", now="2026-02-01").hits[0]
    assert (hit.text, hit.state, hit.superseded_by) == ("A rye loaf costs 2.40.", "current", None)


def test_a_dispute_shows_both_sides_together(prices):
    ruling = prices.remember("The shop opens at seven.", source="operator")
    report = prices.remember("Changed the doors to 06:30.", source="agent", supersedes=ruling.id)
    hits = prices.recall("When does the shop open?").hits[:2]
    assert {hit.id: hit.state for hit in hits} == {ruling.id: "current", report.id: "disputed"}


def test_plain_statements_are_ordered_and_labelled_with_no_link(db):
    with Memory(db) as memory:
        memory.remember_many({"text": text, "at": at} for at, text in DIARY)
        memory.remember("The till's timeout is 30 seconds.", at="2026-02-01")
        new = memory.remember("We raised the till's timeout to 60 seconds.", at="2026-06-01")
        hits = memory.recall("What is the till's timeout?", now=NOW).hits
        assert [(hit.state, hit.superseded_by) for hit in hits[:2]] == [("current", None), ("superseded", new.id)]
        assert "30 seconds" in first(memory, "What was the till's timeout in March?")


WORDS = st.sampled_from(["rye", "loaf", "price", "oven", "BAKE-113", "Leeds", "costs", "yesterday", "now", "3.10"])
WRITES = st.lists(
    st.tuples(st.lists(WORDS, min_size=1, max_size=4), st.integers(1, 28), st.sets(st.integers(0, 9), max_size=2)),
    max_size=12,
)


@given(writes=WRITES, asked=st.lists(WORDS, min_size=1, max_size=3), k=st.integers(1, 12))
def test_the_superseded_never_stand_above_their_replacement(tmp_path_factory, writes, asked, k):
    with Memory(tmp_path_factory.mktemp("rule") / "m.db") as memory:
        ids, replacements = [], []
        for ref, (words, day, earlier) in enumerate(writes):
            old = [ids[place] for place in earlier if place < len(ids)]
            ids.append(memory.remember(" ".join(words), at=date(2026, 1, day), ref=ref, supersedes=old).id)
            replacements += [(id, ids[-1]) for id in old]
        hits = memory.recall(f"What is the {' '.join(asked)}?", k=k).hits
    rank = {hit.id: hit.rank for hit in hits}
    assert all(rank.get(new, 99) < rank[old] for old, new in replacements if old in rank)
    assert sum(hit.state == "superseded" for hit in hits[:5]) <= 2
