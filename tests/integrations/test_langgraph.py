"""The LangGraph store, beside LangGraph's own."""

import asyncio

import pytest

pytest.importorskip("langgraph", reason="needs the langgraph extra")

from langgraph.store.base import SearchOp
from langgraph.store.memory import InMemoryStore

from erstwhile import ErstwhileError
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
