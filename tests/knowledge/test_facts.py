import uuid
from datetime import UTC, date, datetime, timedelta
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile import ErstwhileError, Memory
from erstwhile.index.engine import Engine
from erstwhile.types import Source, to_micros


def day(number):
    return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=number)


def test_a_new_value_closes_the_old_interval(memory):
    memory.facts.set("timeout", 30, at=day(0))
    new = memory.facts.set("timeout", 60, at=day(10))
    old, current = memory.facts.history("timeout")
    assert (old.value, old.valid_to, old.state, old.superseded_by) == (30, day(10), "superseded", new.id)
    assert (current.value, current.valid_to, current.state) == (60, None, "current")
    assert memory.facts.get("timeout", as_of=day(5)).value == 30
    assert memory.facts.get("timeout", as_of=day(-1)) is None
    assert memory.facts.get("other") is None


def test_a_late_report_lands_in_the_past_and_was_not_known_before(memory):
    first = memory.facts.set("city", "Berlin", at=day(0))
    last = memory.facts.set("city", "Lisbon", at=day(20))
    late = memory.facts.set("city", "Porto", valid_from=day(10), at=day(30))
    assert memory.facts.get("city").value == "Lisbon"
    assert memory.facts.get("city", as_of=day(15)).value == "Porto"
    assert memory.facts.get("city", as_of=day(15), now=day(25)).value == "Berlin"
    record = memory.get(late.id)
    assert (record.state, record.superseded_by, record.valid_from, record.valid_to) == (
        "superseded", last.id, day(10), day(20),
    )  # fmt: skip
    assert memory.get(first.id).superseded_by == late.id
    assert memory.around(first.id, now=day(25))[0].superseded_by == last.id


def test_a_weaker_claim_is_kept_as_disputed(memory):
    strong = memory.facts.set("region", "eu", source="operator", at=day(0))
    weak = memory.facts.set("region", "us", source="agent", at=day(1))
    held = memory.facts.get("region")
    assert (held.value, [loser.value for loser in held.disputes], weak.state) == ("eu", ["us"], "disputed")
    assert (memory.get(weak.id).state, memory.get(strong.id).disputes) == ("disputed", (weak.id,))
    assert memory.facts.set("region", "eu", source="agent", at=day(2)).state == "current"
    assert memory.facts.get("region").disputes == ()


def test_recall_finds_a_fact(memory):
    memory.remember("The office plants are watered on Fridays.")
    fact = memory.facts.set("deploy.region", "eu-west-1")
    assert memory.recall("which region do we deploy to?").hits[0].id == fact.id


def test_values_keep_their_type_and_secrets_are_masked(memory):
    for value in (1, 1.5, True, None, "1", "", [1, "a"], {"a": {"b": [False]}}):
        memory.facts.set("k", value)
        got = memory.facts.get("k").value
        assert (got, type(got)) == (value, type(value))
    fact = memory.facts.set("db_password", "hunter2Zq81x")
    assert "hunter2" not in fact.value + memory.get(fact.id).text


def test_scopes(memory):
    memory.facts.set("python", "3.11")
    memory.facts.set("python", "3.13", scope="ada/api")
    memory.facts.set("owner", "Ada", scope="ada/api")
    values = [memory.facts.get("python", scope=scope).value for scope in (None, "ada/api", "ada/api/x", "ada/web")]
    assert values == ["3.11", "3.13", "3.13", "3.11"]
    assert memory.facts.get("owner", scope="ada/web") is None
    assert [(fact.key, fact.value) for fact in memory.facts.all(scope="ada")] == [("owner", "Ada"), ("python", "3.11")]
    memory.facts.set("python", "3.12", source="operator")
    held = memory.facts.get("python", scope="ada/api")
    assert (held.value, [loser.value for loser in held.disputes]) == ("3.12", ["3.13"])


def test_a_bare_date_means_the_end_of_that_day_and_a_repeat_changes_nothing(memory):
    for _ in range(2):
        memory.facts.set("k", 1, at="2025-03-01T10:00")
    assert memory.facts.get("k", as_of=date(2025, 3, 1)).value == 1
    assert len(memory.facts.history("k")) == 1


@pytest.mark.parametrize(
    "bad",
    [
        {"key": " "}, {"key": 3}, {"value": object()}, {"value": float("nan")}, {"value": "x" * 200_000},
        {"source": "king"}, {"valid_from": "2025-02-01", "valid_to": "2025-01-01"}, {"at": "soon"},
    ],
)  # fmt: skip
def test_bad_input_changes_nothing(db, bad):
    with Memory(db) as memory:
        with pytest.raises(ErstwhileError, match=list(bad)[-1]):
            memory.facts.set(**{"key": "k", "value": 1, **bad})
        assert list(memory.records()) == []


def brute_force(writes, as_of, now):
    """The strongest write that has begun, has not run out, and that no later one at least as strong has replaced."""
    begun = [(start, at, order, Source(source).authority, length) for order, (start, length, at, source) in writes]
    begun = [write for write in begun if write[0] <= as_of and write[1] <= now]
    alive = [
        (authority, order)
        for start, at, order, authority, length in begun
        if (length is None or as_of < start + length)
        and not any(other[:3] > (start, at, order) and other[3] >= authority for other in begun)
    ]
    return max(alive)[1] if alive else None


def test_facts_equal_a_brute_force_model(location, no_models):
    days = st.integers(0, 5)
    write = st.tuples(days, st.none() | st.integers(1, 3), days, st.sampled_from(["operator", "tool", "agent"]))

    @settings(max_examples=30)
    @given(st.lists(write, min_size=1, max_size=8))
    def check(drawn):
        key, writes = uuid.uuid4().hex, list(enumerate(drawn))
        ids = []
        for order, (start, length, at, source) in writes:
            end = length and day(start + length)
            ids.append(memory.facts.set(key, order, valid_from=day(start), valid_to=end, at=day(at), source=source).id)
        for now in range(7):
            for as_of in range(7):
                fact = memory.facts.get(key, as_of=day(as_of), now=day(now))
                assert (fact and fact.value) == brute_force(writes, as_of, now)
            seen = [memory.around(ids[order], now=day(now))[0] for order, drawn in writes if drawn[2] <= now]
            current = [ids.index(r.id) for r in seen if r.state == "current" and r.valid_from <= day(now)]
            expected = brute_force(writes, now, now)
            assert current == ([] if expected is None else [expected])

    with Memory(location, settings=no_models) as memory:
        check()


def values(memory, key):
    return [fact.value for fact in memory.facts.history(key)]


def test_a_forgotten_value_leaves_a_gap(memory):
    van, bike, tram = (memory.facts.set("commute", v, at=day(10 * n)) for n, v in enumerate(("van", "bike", "tram")))
    memory.forget(bike.id)
    assert [memory.facts.get("commute", as_of=day(n)) is None for n in (5, 15, 25)] == [False, True, False]
    assert (memory.get(van.id).state, memory.get(van.id).valid_to) == ("superseded", day(10))
    assert memory.facts.get("commute", now=day(5)).state == "current"
    assert memory.facts.get("commute", now=day(15)) is None
    assert memory.recall("Is the commute by van?").hits[0].id == tram.id
    memory.forget(tram.id)
    assert memory.facts.all() == []
    assert memory.facts.set("commute", "van").state == memory.facts.get("commute").state == "current"


def test_forgetting_a_value_that_never_counted_ends_nothing(memory):
    memory.facts.set("rent", 700, at=day(0))
    retired = memory.retire(memory.facts.set("rent", 7000, at=day(1)).id)
    weaker = memory.facts.set("rent", 1, at=day(2), source="external")
    coming = memory.facts.set("rent", 750, valid_from="2999-01-01")
    memory.forget(retired.id, weaker.id, coming.id)
    assert (memory.facts.get("rent").value, memory.facts.get("rent").valid_to) == (700, None)


def test_a_claim_that_never_held_does_not_win_by_a_forgetting(memory):
    strong = memory.facts.set("payee", "the mill", source="operator", at=day(0))
    memory.facts.set("payee", "a stranger", source="external", at=day(1))
    memory.forget(strong.id)
    assert memory.facts.get("payee") is memory.facts.get("payee", as_of=day(2)) is None
    memory.facts.set("payee", "a stranger", source="external", at=day(1))
    assert memory.facts.get("payee").value == "a stranger"


def test_a_value_can_return_at_one_instant(memory, new_location, tmp_path):
    ids = [memory.facts.set("valve", value, at=day(0)).id for value in ("on", "on", "off", "on", "on", "off", "on")]
    assert (ids[0], ids[3]) == (ids[1], ids[4])
    assert values(memory, "valve") == ["on", "off", "on", "off", "on"]
    memory.export(tmp_path / "all.jsonl")
    with Memory(new_location()) as other:
        other.ingest(tmp_path / "all.jsonl")
        assert other.facts.set("valve", "on", at=day(0)).id == ids[-1]
        assert other.facts.history("valve") == memory.facts.history("valve")


def test_replaying_a_dated_history_adds_nothing(memory):
    for _ in range(2):
        for number, value in enumerate(("on", "off", "on", "off")):
            memory.facts.set("valve", value, at=day(number))
    assert values(memory, "valve") == ["on", "off", "on", "off"]


def test_a_write_is_dated_by_the_clock_of_the_store(memory, monkeypatch):
    ahead = count(to_micros(day(50_000)))
    monkeypatch.setattr(Engine, "now", lambda _: next(ahead))
    old, new = (memory.facts.set("shift", value) for value in ("early", "late"))
    assert (new.at > day(50_000), memory.facts.get("shift").id) == (True, new.id)
    assert [hit.state for hit in memory.recall("shift").hits] == ["current", memory.get(old.id).state]
    assert memory.get(old.id).state == "superseded"


def test_the_values_of_sibling_scopes_do_not_compete(memory):
    memory.facts.set("diet", "vegan", scope="users/ines", source="operator")
    memory.facts.set("diet", "vegan", scope="users/noor")
    memory.facts.set("diet", "anything", scope="users/noor/holiday")
    assert memory.facts.get("diet").value == "vegan"
    memory.facts.set("diet", "halal", scope="users/noor")
    assert [(fact.scope, fact.value, fact.disputes) for fact in memory.facts.all(scope="users")] == [
        ("users/ines", "vegan", ()), ("users/noor", "halal", ()), ("users/noor/holiday", "anything", ()),
    ]  # fmt: skip
    with pytest.raises(ErstwhileError, match="different values in users/ines, users/noor;"):
        memory.facts.get("diet")
    assert memory.facts.get("diet", scope="users/noor").value == "halal"
