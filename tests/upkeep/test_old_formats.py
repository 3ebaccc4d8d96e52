"""Stores that earlier releases wrote must open for ever. tests/data/make_store.py made them."""

import gzip
from pathlib import Path

import pytest

from erstwhile import Memory
from erstwhile.store.migrations import latest_format
from erstwhile.upkeep.doctor import doctor


@pytest.mark.parametrize("format", range(1, latest_format() + 1))
def test_a_store_of_each_format_opens(db, tmp_path, format):
    Path(db).write_bytes(gzip.decompress((Path(__file__).parents[1] / f"data/format-{format}.db.gz").read_bytes()))
    with Memory(db) as memory:
        found = memory.recall("Stonebridge Farm", scope="ada/bakery")
        assert found.hits[0].text == "We now buy our flour from Stonebridge Farm."
        assert {record.state for record in memory.records()} == {"current", "superseded", "retired"}
        assert {record.kind for record in memory.records()} == {"message", "note", "belief", "doc"}
        assert [fact.value for fact in memory.facts.history("cutoff")] == [20, {"hour": 18}]
        assert "Pay the miller" in [one.text for one in memory.intentions.due()]
        assert [one.text for one in memory.priorities.open()] == ["Keep the allergen labels right"]
        assert memory.work.get("s1").goal == "Launch deliveries"
        forgotten = {"text": "The safe's code is on the blue card.", "at": "2025-01-01", "scope": "ada/bakery"}
        assert memory.remember_many([forgotten, {"text": "Still writable"}]).added == 1
        assert memory.export(tmp_path / "all.jsonl").records == len(list(memory.records()))
    assert not doctor(db).damaged
