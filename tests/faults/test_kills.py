"""`kill -9` during writes, imports, consolidation and migration. The histories here are invented."""

import json
import shutil
import signal
import time
from contextlib import closing

from faults.support import finish, start, whole_texts

from erstwhile import Memory
from erstwhile.store import migrations, open_store, state

KILLED = -signal.SIGKILL


def test_every_acknowledged_write_outlives_its_writer(location):
    acknowledged = []
    for wave in range(2):
        writers = [start("write", location, f"W{wave}{number}") for number in range(3)]
        try:
            acknowledged += [writer.stdout.readline() for writer in writers]
            for writer in writers:
                time.sleep(0.037)
                writer.kill()
        finally:
            for writer in writers:
                writer.kill()
                with writer:
                    acknowledged += writer.stdout.readlines()
    assert all(line.startswith("kept ") for line in acknowledged)
    texts = whole_texts(location)
    assert len(texts) == len(set(texts))
    assert {line.strip().removeprefix("kept ") for line in acknowledged} <= set(texts)


def test_a_killed_import_is_finished_by_running_it_again(location, tmp_path, no_models):
    texts = [f"Pallet {number} left the yard." for number in range(2_300)]
    path = tmp_path / "log.jsonl"
    path.write_text("".join(json.dumps({"text": text, "at": "2025-03-01T09:00:00Z"}) + "\n" for text in texts))
    assert finish("ingest", location, path, "INSERT INTO passages", 2)[0] == KILLED
    survived = len(whole_texts(location))
    assert 0 < survived < len(texts)
    with Memory(location, settings=no_models) as memory:
        assert memory.ingest(path, wait=False).added == len(texts) - survived
    assert sorted(whole_texts(location)) == sorted(texts)


def test_a_killed_consolidation_is_finished_by_running_it_again(memory, location):
    said = {"speaker": "Ada", "source": "operator"}
    old = memory.remember("The staging database runs on port 5433.", at="2025-01-10", **said)
    new = memory.remember("The staging database now runs on port 6544 instead of 5433.", at="2025-06-10", **said)
    assert finish("consolidate", location, "INTO links", 1)[0] == KILLED
    assert len(whole_texts(location)) == 2 and memory.get(old.id).state == "current"
    memory.consolidate()
    assert memory.get(old.id).superseded_by == new.id


def test_a_killed_migration_is_all_or_nothing(location, tmp_path, monkeypatch):
    assert finish("migrate", location, migrations.SCHEMA, "CREATE TABLE passages", 1)[0] == KILLED
    with Memory(location) as memory:
        memory.remember("Written in the old format.", wait=False)

    schema = shutil.copytree(migrations.SCHEMA, tmp_path / "schema")
    step = schema / str(migrations.latest_format() + 1)
    step.mkdir()
    (step / "change.sql").write_text("INSERT INTO counters VALUES ('moods', 1); ALTER TABLE records ADD mood TEXT")
    assert finish("migrate", location, schema, "ADD mood", 1)[0] == KILLED
    with closing(open_store(location)) as store:
        assert "moods" not in state.counters(store)

    monkeypatch.setattr(migrations, "SCHEMA", schema)
    with closing(open_store(location)) as store:
        assert store.rows("SELECT text, mood FROM records") == [("Written in the old format.", None)]
