"""Writing and reading back. All sample text is invented."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from erstwhile import ErstwhileError, Memory, Settings
from erstwhile.language.fields import MAX_TEXT


def test_a_record_keeps_its_words_and_fields(memory):
    text = "  Two lines,\nspaces and émoji 🍞 kept.  "
    saved = memory.remember(
        text, at="2026-03-01T10:00:00+02:00", speaker="Ada", session="s", source="operator", kind="message",
        scope="ada/bakery", ref="r1", meta={"oven": [1, 2]},
    )  # fmt: skip
    record = memory.get(saved.id)
    assert record == saved
    assert (record.text, record.at) == (text, datetime(2026, 3, 1, 8, tzinfo=UTC))
    assert (record.source, record.kind, record.state, record.scope) == ("operator", "message", "current", "ada/bakery")
    assert (record.speaker, record.session, record.ref, record.meta) == ("Ada", "s", "r1", {"oven": [1, 2]})


def test_a_repeat_changes_nothing_but_the_same_words_later_are_new(memory):
    first = memory.remember("Proof the dough.", at=date(2026, 1, 1))
    assert memory.remember("Proof the dough.", at="2026-01-01").id == first.id
    assert memory.remember("Proof the dough.", at="2026-01-02").id != first.id
    with_ref = memory.remember("Proof the dough.", ref="x")
    assert memory.remember("Proof the dough.", ref="x") == with_ref
    assert len(list(memory.records())) == 3


def test_bad_rows_are_reported_by_position_and_the_rest_are_stored(memory):
    rows = [
        {"text": "one", "ref": 1},
        {"text": " "},
        "three",
        {"text": "four", "sorce": "x"},
        {"text": "one", "ref": 1},
    ]
    written = memory.remember_many(rows)
    assert (written.added, written.unchanged, written.skipped) == (1, 1, 3)
    assert [problem.split(":")[0] for problem in written.problems] == [f"row {n} (index {n - 1})" for n in (2, 3, 4)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": ""}, "text: is empty"),
        ({"text": b"bytes"}, "text: expected text"),
        ({"text": "x" * (MAX_TEXT + 1)}, "over the limit of 20,000,000"),
        ({"text": "x", "source": "boss"}, "source: 'boss' is not one of operator, verified"),
        ({"text": "x", "kind": "memo"}, "kind: 'memo' is not one of message, note"),
        ({"text": "x", "at": "whenever"}, "at: "),
        ({"text": "x", "scope": "a/../b"}, "scope: "),
        ({"text": "x", "meta": {"set": {1}}}, "meta: cannot be kept as JSON"),
        ({"text": "x", "supersedes": "nosuchrecord"}, "supersedes: there is no record"),
    ],
)
def test_bad_input_names_the_field_and_stores_nothing(db, arguments, message):
    with Memory(db) as memory:
        with pytest.raises(ErstwhileError, match=message):
            memory.remember(**arguments)
        assert not list(memory.records())


def test_unknown_names_list_the_known_ones(db, monkeypatch):
    with pytest.raises(ErstwhileError, match="off: 'vibes' is not one of keyword, semantic"):
        Memory(db, off=["vibes"])
    with Memory(db) as memory, pytest.raises(ErstwhileError, match="paths: 'vibes' is not one of keyword"):
        memory.recall("x", paths=["vibes"])
    monkeypatch.setenv("ERSTWHILE_OFF", "graph,vibes")
    with pytest.raises(ErstwhileError, match="ERSTWHILE_OFF"):
        Memory(db)


def test_surrogates_and_nuls_are_mended_and_the_rest_is_kept(memory):
    assert memory.remember("rye\ud800 and\0spelt").text == "rye\ufffd and spelt"
    assert memory.recall("spelt\udfff\0").hits[0].text == "rye\ufffd and spelt"


def test_naive_times_are_in_the_configured_zone(db):
    with Memory(db, settings=Settings(zone=ZoneInfo("Asia/Tokyo"))) as memory:
        assert memory.remember("x", at="2026-01-01T09:00").at == datetime(2026, 1, 1, tzinfo=UTC)


def test_records_come_in_said_order_across_pages(memory):
    days = [1 + n * 7 % 28 for n in range(1100)]
    memory.remember_many(({"text": f"loaf {n}", "at": date(2026, 2, day)} for n, day in enumerate(days)), wait=False)
    expected = [f"loaf {n}" for n in sorted(range(1100), key=days.__getitem__)]
    assert [record.text for record in memory.records()] == expected


def test_without_a_model_keywords_work_at_once_and_vectors_follow(location, no_models):
    with Memory(location, settings=no_models) as memory:
        written = memory.remember_many([{"text": "The van needs new tyres."}, {"text": "Rye arrives on Monday."}])
        result = memory.recall("What does the van need?")
    assert "keyword search only" in written.notes[0]
    assert (result.hits[0].text, result.lag.records) == ("The van needs new tyres.", 2)
    assert "keyword only" in result.notices[0]
    with Memory(location) as memory:
        memory.remember("Any write catches up.")
        result = memory.recall("vehicle maintenance")
    assert (result.hits[0].text, bool(result.lag), result.notices) == ("The van needs new tyres.", False, ())
