"""The LangGraph store, beside LangGraph's own."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

pytest.importorskip("langgraph", reason="needs the langgraph extra")

from langgraph.store.base import SearchOp
from langgraph.store.memory import InMemoryStore

from erstwhile import AsyncMemory, ErstwhileError, Memory, Settings
from erstwhile.integrations.langgraph import ErstwhileStore

PUTS = [
    (("users", "ada"), "food", {"text": "Loves rye", "score": 3, "tags": ["a"], "more": {"x": 1}}),
    (("users", "ada"), "food", {"text": "Loves spelt", "score": 4}),
    (("users", "ada"), "food", {"text": "Loves rye", "score": 3, "tags": ["a"], "more": {"x": 1}}),
    (("users", "ada", "work"), "food", {"text": "Eats at her desk", "score": 9}),
    (("users", "ada/work"), "food", {"score": 1}),
    (("users", "adam"), "k", {"score": 0, "none": None}),
    (("users",), "shared", {"text": "東京", "score": 5}),
    (("docs", " ", "ada"), "", {"score": 2}),
    (("users", "bob"), "gone", {"score": 7}),
    (("users", "bob"), "gone", None),
    (("users", "bob"), "never", None),
]


def answers(store):
    def search(*prefix, **options):
        return sorted((one.namespace, one.key, sorted(one.value.items())) for one in store.search(prefix, **options))

    for namespace, key, value in PUTS:
        store.delete(namespace, key) if value is None else store.put(namespace, key, value)
    filters = [
        {"score": 3},
        {"score": {"$gt": 1, "$lte": 5}},
        {"score": {"$ne": 9}},
        {"more": {"x": 1}},
        {"tags": ["a"]},
    ]
    listings = [{"prefix": ("users", "ada")}, {"suffix": ("ada",)}, {"prefix": ("*", "*", "work")}, {"max_depth": 1}]
    return [
        [(found := store.get(namespace, key)) and found.value for namespace, key, _ in PUTS],
        [search(), search("users"), search("users", "ada"), search("absent")],
        [search(filter=filter) for filter in filters],
        [store.list_namespaces(**options) for options in [*listings, {"limit": 2, "offset": 1}]],
    ]


@pytest.mark.parametrize("forget", [True, False])
def test_it_answers_as_langgraphs_own_store_does(memory, forget):
    memory.remember("A record that is not an item.")
    assert answers(ErstwhileStore(memory, forget=forget)) == answers(InMemoryStore())
    assert [one.state for one in memory.records() if one.text == "score: 7"] == ([] if forget else ["retired"])


def test_a_query_ranks_the_latest_values_of_one_namespace(memory):
    store = ErstwhileStore(memory)
    store.put(("ada",), "diet", {"text": "I am allergic to peanuts."})
    created = store.get(("ada",), "diet").created_at
    store.put(("ada",), "diet", {"text": "I am allergic to sesame."})
    store.put(("ada",), "bike", {"text": "My bicycle is green.", "note": "allergic to food"}, index=["text"])
    store.put(("ada",), "raw", {"text": "Which food am I allergic to?"}, index=False)
    store.put(("bob",), "diet", {"text": "I am allergic to milk."})
    found = asyncio.run(store.asearch(("ada",), query="Which food am I allergic to?"))
    assert [one.key for one in found] == ["diet", "bike", "raw"]
    assert (found[0].value["text"], found[2].score) == ("I am allergic to sesame.", None)
    assert found[0].created_at == created < found[0].updated_at
    assert store.search(("ada",), query="Which food am I allergic to?", offset=1, limit=1)[0].key == "bike"
    assert [one.state for one in memory.records() if "peanuts" in one.text] == ["superseded"]


def test_an_item_expires_without_its_earlier_value_coming_back(memory):
    store = ErstwhileStore(memory)
    store.put(("a",), "k", {"v": 1}, ttl=60)
    assert store.get(("a",), "k").value == {"v": 1}
    store.put(("a",), "k", {"v": 2}, ttl=1e-6)
    assert (store.get(("a",), "k"), store.search(("a",)), store.list_namespaces()) == (None, [], [])


def test_a_bound_memory_keeps_the_store_inside_its_scope(memory):
    ada, bob = (ErstwhileStore(memory.within(f"users/{name}")) for name in ("ada", "bob"))
    ada.put(("notes",), "diet", {"text": "No sesame."})
    assert [record.scope for record in memory.records()] == ["users/ada/langgraph/notes"]
    assert (bob.get(("notes",), "diet"), bob.search(()), bob.list_namespaces()) == (None, [], [])
    with pytest.raises(ErstwhileError, match="outside"):
        ErstwhileStore(memory.within("users/bob"), scope="users/ada/langgraph")
    with pytest.raises(ErstwhileError, match="empty label"):
        ErstwhileStore(memory, scope="users").batch([SearchOp(("",))])


def test_a_read_starts_the_lifetime_again_unless_told_not_to(memory):
    store = ErstwhileStore(memory, ttl={"default_ttl": 60})
    store.put(("a",), "k", {"v": 1})
    put = store.get(("a",), "k", refresh_ttl=False)

    def expiry():
        return next(memory.records()).expires_at

    store.search(("a",), refresh_ttl=False)
    store.search(("a",), filter={"v": 2})
    assert expiry() == put.updated_at + timedelta(hours=1)
    for read in (lambda: store.get(("a",), "k"), lambda: store.search(("a",))[0]):
        before = datetime.now(UTC)
        assert read().updated_at == put.updated_at
        assert before <= expiry() - timedelta(hours=1) <= datetime.now(UTC)


def test_it_takes_an_async_memory_and_returns_a_value_as_it_was_put(memory):
    store = ErstwhileStore(AsyncMemory(memory))
    value = {"first_pass": "draft", "review": {"authorization": "pending"}, "rank": "10"}
    asyncio.run(store.aput(("a",), "password", value))
    assert asyncio.run(store.aget(("a",), "password")).value == value
    assert [one.value for one in store.search(("a",), filter={"first_pass": "draft", "rank": {"$gt": 9}})] == [value]


def test_an_item_is_not_seen_from_another_users_scope(memory):
    ErstwhileStore(memory).put(("ada",), "diet", {"text": "I am allergic to sesame."})
    assert memory.recall("allergic to sesame", scope="bob").hits == []
    assert ErstwhileStore(memory, scope="bob").search((), query="sesame") == []


def test_an_applications_masks_cover_the_value_and_leave_the_item_whole(tmp_path):
    with Memory(tmp_path / "m.db", settings=Settings(mask=[r"\d{4}", str.upper])) as memory:
        store = ErstwhileStore(memory)
        store.put(("u1234",), "k", {"text": "pin 7731"})
        item = store.get(("u1234",), "k")
        assert (item.namespace, item.key, item.value) == (("u1234",), "k", {"text": "PIN [SECRET]"})
