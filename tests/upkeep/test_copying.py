import stat
import subprocess
import sys
from pathlib import Path

import pytest

from erstwhile import ErstwhileError, Memory
from erstwhile.store import tables
from erstwhile.upkeep.copying import backup, copy
from erstwhile.upkeep.doctor import doctor

WRITER = """
import itertools, sys
from erstwhile import Memory
with Memory(sys.argv[1]) as memory:
    for n in itertools.count():
        memory.remember_many([{"text": f"Half {half} of {n}"} for half in "ab"], wait=False)
        n or print("writing", flush=True)
"""


def test_a_copy_there_and_back_loses_nothing_and_needs_no_model(full_file, location, contents, no_models, tmp_path):
    back = tmp_path / "back.db"
    assert copy(full_file, location).records == copy(location, back).records > 10
    with Memory(full_file) as first, Memory(location) as there, Memory(back, settings=no_models) as again:
        assert contents(first) == contents(there) == contents(again)
        assert len({str(m.engine.store.rows("SELECT * FROM passages ORDER BY id")) for m in (first, there, again)}) == 1
        found = there.recall("Stonebridge Farm")
        assert "Stonebridge" in found.hits[0].text
        assert not found.lag
        there.remember("A new voice", speaker="Tomas")
        assert [one.text for one in there.intentions.due()] == ["Pay the miller"]
    assert not doctor(location).damaged


def test_a_copy_refuses_a_store_in_use_and_a_missing_source(full_file, memory, location, tmp_path):
    memory.remember("Mine")
    for source, target in ((full_file, location), (location, location), (tmp_path / "typo.db", tmp_path / "new.db")):
        with pytest.raises(ErstwhileError):
            copy(source, target)
    assert [record.text for record in memory.records()] == ["Mine"]
    assert not (tmp_path / "typo.db").exists()


def test_a_copy_that_arrives_wrong_keeps_nothing(full_file, location, monkeypatch):
    insert = tables.insert
    monkeypatch.setattr(tables, "insert", lambda store, name, rows: insert(store, name, rows[name == "facts" :]))
    with pytest.raises(ErstwhileError, match="facts did not arrive"):
        copy(full_file, location)
    monkeypatch.undo()
    assert copy(full_file, location).records > 10


def test_a_backup_is_consistent_while_a_writer_runs(location, tmp_path):
    with subprocess.Popen([sys.executable, "-c", WRITER, location], stdout=subprocess.PIPE) as writer:
        try:
            assert writer.stdout.readline()
            made = [backup(location, tmp_path / f"backups/{n}.db") for n in range(2)]
            assert writer.poll() is None
        finally:
            writer.kill()
    assert sorted(path.name for path in (tmp_path / "backups").iterdir()) == ["0.db", "1.db"]
    for one in made:
        assert one.records
        assert one.records % 2 == 0
        assert stat.S_IMODE(Path(one.target).stat().st_mode) == 0o600
        assert not doctor(one.target).damaged
        with Memory(one.target) as memory:
            assert memory.engine.store.rows("PRAGMA journal_mode") == [("wal",)]


def test_a_backup_replaces_a_file_only_when_told_and_never_the_store(full_file, tmp_path):
    target = tmp_path / "kept"
    target.write_text("mine")
    for path, overwrite in ((target, False), (full_file, True), (tmp_path, True)):
        with pytest.raises(ErstwhileError):
            backup(full_file, path, overwrite=overwrite)
    assert target.read_text() == "mine"
    assert backup(full_file, target, overwrite=True).records > 10
