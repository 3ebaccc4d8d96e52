import random
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from erstwhile import ErstwhileError, Memory
from erstwhile.index.rebuild import repair
from erstwhile.store import imported_rows
from erstwhile.upkeep.doctor import doctor

PAGE = 8192
KILLED_REBUILD = """
import os, sys
from erstwhile import Memory
from erstwhile.index.rebuild import repair
repair(Memory(sys.argv[1]).engine, progress=lambda *_: os._exit(9))
"""


def statuses(checkup):
    return {finding.name: finding.status for finding in checkup.findings}


def vectors(memory):
    return memory.engine.store.rows("SELECT id, vector, tokens FROM passages ORDER BY id")


def test_each_kind_of_wrong_derived_data_is_found_and_rebuilt(full, location):
    store = full.engine.store
    is_file = "://" not in location
    for harm in (
        "DELETE FROM passages WHERE record = 2",
        "UPDATE passages SET at = at + 1 WHERE record = 1",
        "UPDATE passages SET vector = substr(vector, 1, 9) WHERE record = 3",
        "UPDATE passages SET terms = substr(terms, 1, 3) WHERE record = 3",
        "DELETE FROM records WHERE n = 6",
        "DELETE FROM sketches",
        "DELETE FROM journal WHERE name = 'facts'",
        "DELETE FROM voices WHERE speaker = 'Ada'",
        "DELETE FROM intention_queue",
        "UPDATE counters SET value = 1 WHERE name = 'records'",
        "INSERT INTO postings (rowid, terms) VALUES (5, '7')" if is_file else "UPDATE postings SET terms = 'v1'",
        "DELETE FROM postings_data WHERE id > 10" if is_file else "DELETE FROM tallies",
    ):
        store.run(harm)
        assert statuses(doctor(location))["indexes"] == "damage", harm
        repaired = doctor(location, repair=True)
        assert not repaired.damaged, (harm, repaired)
        assert statuses(repaired)["lag"] == "ok"
    assert "Stonebridge" in full.recall("Stonebridge Farm").hits[0].text
    full.remember("And it can be written to.")


def test_a_rebuild_keeps_the_vectors_without_a_model(full, location, no_models):
    before = vectors(full)
    with Memory(location, settings=no_models) as offline:
        assert repair(offline.engine) == len(list(full.records()))
    with pytest.raises(ErstwhileError):
        doctor(location, reembed=True, settings=no_models)
    assert vectors(full) == before


def test_a_killed_rebuild_changes_nothing(full, location):
    before = vectors(full)
    assert subprocess.run([sys.executable, "-c", KILLED_REBUILD, location], check=False).returncode == 9
    assert vectors(full) == before
    assert not doctor(location).damaged


def test_reembedding_makes_every_vector_again(full_file):
    with Memory(full_file) as memory:
        memory.engine.store.run("UPDATE passages SET vector = zeroblob(384)")
        repair(memory.engine)
        assert statuses(doctor(full_file, reembed=True))["encoder"] == "ok"
        assert all(any(vector) for _, vector, _ in vectors(memory))


def test_what_is_not_set_up_is_no_damage(db, no_models):
    found = statuses(doctor(db, settings=no_models))
    assert {name for name, status in found.items() if status != "note"} == {"reranker model"}
    assert not Path(db).exists()
    with Memory(db, settings=no_models) as memory:
        memory.remember("Waiting")
    Path(db).chmod(0o644)
    found = statuses(doctor(db, settings=no_models))
    assert (found["store"], found["lag"], found["permissions"]) == ("ok", "note", "note")
    found = statuses(doctor(db, repair=True))
    assert (found["lag"], found["permissions"]) == ("ok", "ok")
    assert stat.S_IMODE(Path(db).stat().st_mode) == 0o600


@pytest.fixture
def large(db, no_models):
    """A closed file whose records span many pages, with their texts by id and the first page of their tree."""
    with Memory(db, settings=no_models) as memory:
        memory.remember("A long one. " * 3000, wait=False)
        memory.remember_many(({"text": f"Entry {n} " + "of the log " * 20} for n in range(400)), wait=False)
        memory.facts.set("port", 80)
        texts = {record.id: record.text for record in memory.records()}
        root = memory.engine.store.rows("SELECT rootpage FROM sqlite_master WHERE name = 'records'")[0][0]
    return Path(db), texts, root


@pytest.mark.parametrize(("harm", "share"), [("header", 1), ("root", 1), ("leaves", 0.8), ("cut", 0.3), ("noise", 0.5)])
def test_a_damaged_file_is_salvaged_into_a_new_one(large, no_models, harm, share):
    path, texts, root = large
    data = bytearray(path.read_bytes())
    holding = [data.index(f"Entry {n} ".encode()) // PAGE for n in (100, 300)]
    for page in {"header": [0], "root": [root - 1], "leaves": holding}.get(harm, ()):
        data[page * PAGE : (page + 1) * PAGE] = bytes(PAGE)
    noise = random.Random(1)
    for _ in range(300 * (harm == "noise")):
        data[noise.randrange(PAGE, len(data))] = noise.randrange(256)
    path.write_bytes(data := data[: holding[1] * PAGE] if harm == "cut" else data)
    assert doctor(path, settings=no_models).damaged

    saved = doctor(path, repair=True, settings=no_models).salvaged

    assert path.read_bytes() == data
    assert not doctor(saved.path, settings=no_models).damaged
    with Memory(saved.path, settings=no_models) as memory:
        whole = [record for record in memory.records() if texts.get(record.id) == record.text]
        assert len(whole) >= max(share * len(texts), saved.records - saved.altered)
        if harm in ("root", "leaves"):
            assert memory.facts.get("port").value == 80


def test_text_that_changed_on_the_disk_is_damage(full_file):
    Path(full_file).write_bytes(Path(full_file).read_bytes().replace(b"Harlow Mill", b"Harlow Mild"))
    checkup = doctor(full_file, repair=True)
    assert statuses(checkup)["store"] == "damage"
    assert checkup.salvaged.altered == 1
    with Memory(checkup.salvaged.path) as memory:
        assert next(record for record in memory.records() if "Mild" in record.text).state == "superseded"
        assert len(memory.intentions.due()) == 1


def test_a_file_that_is_not_ours_or_is_newer_is_left_alone(full_file, tmp_path):
    (tmp_path / "letter.db").write_text("Dear Maud, " * 3000)
    with closing(sqlite3.connect(full_file)) as connection:
        connection.execute("PRAGMA user_version = 99")
    for path in (tmp_path / "letter.db", Path(full_file)):
        before = path.read_bytes(), path.stat().st_mode
        assert doctor(path, repair=True).damaged
        assert (path.read_bytes(), path.stat().st_mode) == before
    assert not list(tmp_path.glob("*salvaged*"))


def test_imports_that_format_1_left_in_the_root_are_noted(db, no_models, tmp_path):
    (diary := tmp_path / "diary.md").write_text("# May\nRain\n# June\nSun")
    with Memory(db, settings=no_models) as memory:
        memory.ingest(diary, shared=True)
        assert "scopes" not in statuses(doctor(db, settings=no_models))
        imported_rows.note_format_1(memory.engine.store, 2)
    (found,) = [finding for finding in doctor(db, settings=no_models).findings if finding.name == "scopes"]
    assert (found.status, found.detail[:10]) == ("note", "2 records ")
