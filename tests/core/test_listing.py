"""Listing records and scopes."""

import pytest

from erstwhile import ErstwhileError
from erstwhile.store import records

SCOPES = (None, "ada", "ada/bakery", "ada-2", "bob")


@pytest.fixture
def filled(memory):
    rows = (
        {"text": f"Note {n}", "at": f"2025-01-{n % 7 + 1:02} 12:00", "scope": SCOPES[n % 5], "meta": {"n": n}}
        | {"source": "operator" if n % 2 else "agent"}
        for n in range(60)
    )
    memory.remember_many(rows, wait=False)
    return memory


@pytest.mark.parametrize("options", [{}, {"scope": "ada"}, {"scope": "ada", "where": {"n": {"gt": 20}}}])
def test_pages_join_up_in_either_order(filled, options):
    filled.update(next(filled.records(scope="ada", where={"n": 21})).id, "Note 21, corrected")
    everything = list(filled.records(**options))
    assert [record.at for record in everything] == sorted(record.at for record in everything)
    assert everything == [record for record in filled.records() if record in everything]
    for newest_first in (False, True):
        got = []
        while page := list(
            filled.records(**options, limit=3, after=got[-1].id if got else None, newest_first=newest_first)
        ):
            assert len(page) <= 3
            got += page
        assert got == (everything[::-1] if newest_first else everything)


def test_time_and_source_narrow_the_list(filled):
    found = filled.records(between=("2025-01-02", "2025-01-03"), source="operator")
    assert {record.meta["n"] for record in found} == {n for n in range(1, 60, 2) if n % 7 in (1, 2)}
    assert len(list(filled.records(source=["operator", "agent"], between=(None, "2025-01-01")))) == 9


def test_bad_arguments_are_refused_at_once(filled):
    bobs = next(filled.records(where={"n": 4}))
    for given in ({"limit": -1}, {"after": bobs.id}, {"source": "rumour"}, {"between": "2025-01-01"}):
        with pytest.raises(ErstwhileError, match=next(iter(given))):
            filled.within("ada").records(**given)


@pytest.mark.parametrize("new_location", ["sqlite"], indirect=True)
def test_a_page_of_a_scope_is_read_without_sorting(filled, monkeypatch):
    plans = []
    after, where = next(filled.records(scope="ada")).id, records.where

    def explained(store, condition, *parameters):
        plans.extend(store.rows(f"EXPLAIN QUERY PLAN SELECT * FROM records WHERE {condition}", *parameters))
        return where(store, condition, *parameters)

    monkeypatch.setattr(records, "where", explained)
    assert len(list(filled.records(scope="ada", limit=5, after=after))) == 5
    assert "records_by_scope" in str(plans)
    assert "TEMP B-TREE" not in str(plans)


def test_scopes_are_those_that_hold_something(filled):
    filled.intentions.add("Call the mill", due="2030-01-01", scope="ada/garden")
    assert filled.scopes() == ["ada", "ada-2", "ada/bakery", "ada/garden", "bob"]
    assert filled.scopes(scope="ada") == filled.within("ada").scopes() == ["ada", "ada/bakery", "ada/garden"]
    filled.forget(scope="ada/bakery")
    assert filled.within("ada/bakery").scopes() == []
    with pytest.raises(ErstwhileError):
        filled.within("ada").scopes(scope="bob")
