"""`erstwhile backup --restore`."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from faults.support import start, whole_texts

from erstwhile import ErstwhileError, Memory
from erstwhile.store import tokens
from erstwhile.upkeep.copying import backup
from erstwhile.upkeep.restoring import restore


def test_a_store_in_use_goes_on_with_the_backup_and_is_kept_aside(full, location, contents, tmp_path):
    tokens.save(full.engine.store, "revoked", "{}")
    saved, before = Path(backup(location, tmp_path / "monday.db").target), contents(full)
    untouched = saved.read_bytes()
    tokens.drop(full.engine.store, "revoked")
    (tmp_path / "later.jsonl").write_text('{"text": "The pontoon needs new planks."}')
    full.ingest(tmp_path / "later.jsonl")
    assert "pontoon" in full.recall("pontoon planks").hits[0].text
    later = contents(full)

    result = restore(saved, location)

    assert contents(full) == before and saved.read_bytes() == untouched
    assert not any("pontoon" in hit.text for hit in full.recall("pontoon planks").hits)
    assert "revoked" not in tokens.every(full.engine.store)
    with Memory(result.kept) as kept:
        assert contents(kept) == later
    assert full.ingest(tmp_path / "later.jsonl").added == 1
    assert len(whole_texts(location)) == result.records + 1


def test_no_write_is_lost_between_the_store_that_is_kept_and_the_one_restored(db, tmp_path, no_models):
    with Memory(db, settings=no_models) as memory:
        memory.remember("In the backup")
    backup(db, tmp_path / "monday.db")
    with start("write", db, "W") as writer:
        lines = [writer.stdout.readline()]
        kept = restore(tmp_path / "monday.db", db).kept
        time.sleep(0.2)
        writer.kill()
        lines += writer.stdout.readlines()
    assert all(line.startswith("kept ") for line in lines)
    assert {line.strip().removeprefix("kept ") for line in lines} <= {*whole_texts(db), *whole_texts(kept)}


@pytest.mark.parametrize("harm", ["header", "middle", "missing"])
def test_a_damaged_or_missing_store_is_replaced(full_file, run, tmp_path, harm):
    run("backup", tmp_path / "monday.db")
    texts, data = whole_texts(full_file), bytearray(Path(full_file).read_bytes())
    start = {"header": 0, "middle": 8192 * 3}.get(harm, 0)
    data[start : start + 8192 * 4] = b"\xff" * 8192 * 4
    Path(full_file).unlink() if harm == "missing" else Path(full_file).write_bytes(data)

    kept = json.loads(run("backup", "--restore", tmp_path / "monday.db", "--json").stdout)["kept"]

    assert whole_texts(full_file) == texts
    assert kept is None if harm == "missing" else Path(kept).read_bytes() == data


@pytest.mark.parametrize("harm", ["cut", "altered", "text", "empty", "missing"])
def test_a_bad_backup_restores_nothing(full_file, tmp_path, harm):
    path = Path(backup(full_file, tmp_path / "backups" / "monday.db").target)
    data, before = path.read_bytes(), Path(full_file).read_bytes()
    spoilt = {"cut": data[: len(data) // 2], "altered": data.replace(b"Harlow", b"Barlow"), "text": b"Dear Maud" * 99}
    path.unlink() if harm == "missing" else path.write_bytes(spoilt.get(harm, b""))
    names = set(tmp_path.iterdir())
    with pytest.raises(ErstwhileError, match=r"monday\.db"):
        restore(path, full_file)
    assert Path(full_file).read_bytes() == before and set(tmp_path.iterdir()) == names


def test_another_programs_database_is_not_restored_over(full_file, tmp_path):
    with closing(sqlite3.connect(app := tmp_path / "app.db")) as connection:
        connection.execute("CREATE TABLE orders (item TEXT)")
    before = app.read_bytes()
    with pytest.raises(ErstwhileError, match="not an erstwhile store"):
        restore(full_file, app)
    assert app.read_bytes() == before
