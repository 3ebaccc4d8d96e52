"""Two names never become one, and no name stores a secret."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile import ErstwhileError
from erstwhile.language.fields import label, scope_path

ALIKE = [
    ("api_key=7Kq2mZ90xw41", "api_key=3Hb8nR55tp02"),
    ("ghp_" + "aB3" * 9, "ghp_" + "zY7" * 9),
    ("kim <private>senior</private>", "kim <private>junior</private>"),
    ("kim\0lee", "kim lee"),
    ("kim\ud800", "kim\ud801"),
]


@pytest.mark.parametrize("names", ALIKE, ids=ascii)
def test_scopes_that_mask_alike_stay_apart(memory, names):
    for name, text in zip(names, ("first", "second"), strict=True):
        memory.remember(text, scope=f"teams/{name}/notes", wait=False)
    assert [[one.text for one in memory.records(scope=f"teams/{name}")] for name in names] == [["first"], ["second"]]
    stored = next(iter(memory.records())).scope
    assert memory.forget(scope=stored).records == memory.forget(scope=f"teams/{names[1]}").records == 1


@pytest.mark.parametrize("field", ["session", "ref", "speaker"])
def test_other_names_stay_apart_and_keep_no_secret(memory, field):
    one, other = (getattr(memory.remember("hello", wait=False, **{field: name}), field) for name in ALIKE[0])
    assert one != other
    assert "7Kq2mZ90xw41" not in one
    assert label(field, one) == one


def test_fact_keys_stay_apart(memory):
    for name, value in zip(ALIKE[0], (1, 2), strict=True):
        memory.facts.set(f"quota of {name}", value)
    assert [memory.facts.get(f"quota of {name}").value for name in ALIKE[0]] == [1, 2]


@pytest.mark.parametrize("scope", ["users/", "/users", "a//b", " ", "/", "a/ /b", "users/kim ", "a/../b"])
def test_a_scope_that_is_no_path_is_refused_everywhere(memory, scope):
    calls = (memory.remember, memory.recall, memory.facts.get, memory.intentions.add, memory.context)
    for call in (*calls, lambda _, scope: memory.ingest(Path(__file__), scope=scope)):
        with pytest.raises(ErstwhileError, match="scope"):
            call("anything", scope=scope)


def test_a_refusal_does_not_quote_a_secret():
    for scope in ("password=Hv83kq0Z/", "token=a1/Hv83kq0Z77"):
        with pytest.raises(ErstwhileError) as refusal:
            scope_path(scope)
        assert "Hv83kq0Z" not in str(refusal.value)


PIECES = st.sampled_from(["a", "/", " ", "\0", "\ud800", "\ufffd", "token=", "9xQ4k7Lm2", "<private>", "</private>"])


@given(st.sets(st.lists(PIECES, min_size=1, max_size=5).map("".join), max_size=60))
def test_no_two_scopes_are_stored_alike_and_a_stored_name_is_itself(names):
    stored = []
    for name in names:
        try:
            stored.append(scope_path(name))
        except ErstwhileError:
            continue
        assert scope_path(stored[-1]) == stored[-1]
    assert len(set(stored)) == len(stored)
