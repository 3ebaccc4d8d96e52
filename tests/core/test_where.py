"""Filters on `meta`, in every call that takes one."""

import json
from datetime import date

import pytest

from erstwhile import ErstwhileError, Memory

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2hJ4"
METAS = {
    "one": {"v": 1},
    "float": {"v": 1.0},
    "true": {"v": True},
    "digits": {"v": "1"},
    "fifty": {"v": 50},
    "null": {"v": None},
    "list": {"v": ["a", 7, 90]},
    "nested": {"v": {"a": 1}, "w": "a"},
    "day": {"v": date(2026, 3, 5)},
    "odd": {"a.b": 'say "é" 100%_\\', "it's": "x"},
    "dotted": {"a": {"b": "x"}},
    "bare": None,
}
EXPECTED = [
    ({"v": 1}, "one float"),
    ({"v": True}, "true"),
    ({"v": "1"}, "digits"),
    ({"v": None}, "null"),
    ({"v": "a"}, "list"),
    ({"v": "A"}, ""),
    ({"v": [50, "a"]}, "fifty list"),
    ({"v": {"in": []}}, ""),
    ({"v": {"gt": 1}}, "fifty list"),
    ({"v": {"gte": 10, "lt": 60}}, "fifty"),
    ({"v": {"lte": 1}}, "one float"),
    ({"v": {"gte": date(2026, 3, 1), "lt": "2026-04"}}, "day"),
    ({"v": {"ne": 1}, "w": {"nin": ["a"]}}, "true digits fifty null list day odd dotted bare"),
    ({"v": 1, "w": "a"}, ""),
    ({"a.b": 'say "é" 100%_\\', "it's": {"eq": "x"}}, "odd"),
    ({"a.b": "x"}, ""),
]


def test_every_call_selects_the_same_records(memory, tmp_path):
    memory.remember_many(
        {"text": f"The parcel called {name}", "ref": name, "meta": meta} for name, meta in METAS.items()
    )
    for where, names in EXPECTED:
        lines = memory.export(tmp_path / "out.jsonl", where=where, overwrite=True).path.read_text("utf-8").splitlines()
        found = {
            "records": [record.ref for record in memory.records(where=where)],
            "recall": [hit.ref for hit in memory.recall("parcel", k=20, where=where).hits],
            "forget": [record.ref for record in memory.forget(where=where, dry_run=True).preview],
            "export": [json.loads(line)["ref"] for line in lines[1:]],
        }
        assert {call: sorted(refs) for call, refs in found.items()} == dict.fromkeys(found, sorted(names.split())), (
            where
        )


@pytest.mark.parametrize(
    ("where", "named"),
    [
        ({"v": {"like": "a"}}, "like"),
        ({"v": {}}, "'v'"),
        ({"v": {"in": "ab"}}, "in takes a list"),
        ({"v": {"gt": [1]}}, "list"),
        ({"v": {"gt": True}}, "gt"),
        ({"v": {"gt": 1, "lt": "z"}}, "range"),
        ({"AND": [{"v": 1}]}, "AND"),
        ({"v": float("nan")}, "nan"),
        ({1: "a"}, "key 1"),
        ("v = 1", "str"),
        ([], "list"),
        ({"note": TOKEN}, "masked"),
    ],
)
def test_a_bad_filter_is_named_and_changes_nothing(db, tmp_path, where, named):
    with Memory(db) as memory:
        memory.remember("A parcel", meta={"v": 1, "note": TOKEN}, wait=False)
        for call in (memory.records, memory.forget, lambda **given: memory.recall("parcel", **given)):
            with pytest.raises(ErstwhileError, match=named) as raised:
                call(where=where)
            assert TOKEN not in str(raised.value)
        with pytest.raises(ErstwhileError, match=named):
            memory.export(tmp_path / "out.jsonl", where=where)
        assert len(list(memory.records())) == 1
        assert not (tmp_path / "out.jsonl").exists()


def test_forgetting_by_filter_takes_nothing_else(memory):
    memory.remember("Invoice 7 is paid", scope="ada", meta={"topic": "billing"})
    kept = [
        memory.remember("Invoice 8 is paid", scope="bob", meta={"topic": "billing"}),
        memory.remember("Hi", scope="ada"),
    ]
    memory.intentions.add("Call the mill", due="2030-01-01", scope="ada")
    with pytest.raises(ErstwhileError, match="where"):
        memory.forget(scope="ada", where={})

    gone = memory.within("ada").forget(where={"topic": "billing"})

    assert (gone.records, gone.agenda) == (1, 0)
    assert list(memory.records()) == kept


def test_no_hit_fails_the_filter(memory):
    wanted, turn = {"topic": "flour"}, {"session": "s", "kind": "message", "source": "operator"}
    old = memory.remember("We buy flour from Harlow Mill.", at="2025-02-03", meta=wanted, **turn)
    memory.remember("Yes, that is it.", at="2025-02-03 10:00", **turn)
    new = memory.remember("We buy flour from Stonebridge now.", at="2025-06-02", supersedes=old.id, **turn)
    memory.remember("The flour was late.", at="2025-06-03", caused_by=old.id, **turn)
    for question in ("Who supplies our flour?", "Why was the flour late?", "Where did we leave off?", new.id, "it"):
        assert {hit.id for hit in memory.recall(question, where=wanted).hits} <= {old.id}, question
    assert memory.recall("Who supplies our flour?", where=wanted).hits[0].state == "superseded"


def test_a_filter_follows_amended_meta(memory):
    for state, other in (("open", "paid"), ("paid", "open")):
        order = memory.remember("Order 12 is for rye", ref="order", meta={"state": state})
        assert [hit.id for hit in memory.recall("rye order", where={"state": state}).hits] == [order.id]
        assert memory.recall("rye order", where={"state": other}).hits == []


def test_a_filter_that_keeps_one_in_a_thousand_finds_its_best_match(memory):
    rows = [{"text": f"Refund {n} for the broken kettle was approved", "meta": {"shop": n}} for n in range(2_000)]
    rows[300] = {"text": "They gave me my money back for the faulty appliance", "meta": {"shop": -1}}
    rows[1_500] = {"text": "The car park closes at nine", "meta": {"shop": -1}}
    memory.remember_many(rows)
    hits = memory.recall("Was the refund for the broken kettle approved?", where={"shop": {"lt": 0}}).hits
    assert [hit.text for hit in hits] == [rows[300]["text"], rows[1_500]["text"]]


def test_a_filtered_export_does_not_revive_what_was_replaced(memory, tmp_path):
    old = memory.remember("We buy from Harlow.", at="2025-02-03", meta={"year": 2024})
    memory.remember("We buy from Stonebridge.", at="2025-06-02", supersedes=old.id)
    memory.intentions.add("Call Stonebridge", due="2030-01-01")
    for name in ("out.md", "out.jsonl"):
        exported = memory.export(tmp_path / name, where={"year": 2024})
        assert exported.records == 1
        assert "Stonebridge" not in exported.path.read_text("utf-8")
    with Memory(tmp_path / "other.db") as other:
        assert not other.ingest(exported.path).problems
        assert other.get(old.id).state == "superseded"


def test_the_terminal_takes_filters(db, run):
    with Memory(db) as memory:
        for total in (20, 50, 80):
            memory.remember(f"An invoice of {total}", at=f"20{total}-01-01", meta={"topic": "billing", "total": total})
    hits = json.loads(run("recall", "invoice", "--where", "total>20", "--where", "total<=50", "--json").stdout)["hits"]
    assert [hit["text"] for hit in hits] == ["An invoice of 50"]
    assert run("export", "--where", '{"total": [20, 80]}').stdout.count("An invoice") == 2
    assert "topic=billing" in run("forget", "--where", "billing", "--yes", status=2).stderr
    run("forget", "--where", "{}", "--before", "2090-01-01", "--yes", status=2)
    options = "--where", "topic=billing", "--before", "2050-01-01", "--versions", "--echoes"
    assert "Forgot 1 record" in run("forget", *options, "--yes").stdout
