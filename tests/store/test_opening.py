"""The contract of both stores: creating, migrating, and refusing what is not ours to change."""

import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from erstwhile import Memory
from erstwhile.errors import InputError, StoreError
from erstwhile.store import migrations, open_store, state

NEXT = migrations.latest_format() + 1


def is_file(location):
    return "://" not in location


def content(location):
    """Something that any change to the store would alter."""
    if is_file(location):
        return Path(location).read_bytes()
    from postgres_support import direct

    with direct(location) as connection:
        query = "SELECT relname, xmin::text FROM pg_class WHERE relnamespace = current_schema()::regnamespace"
        return sorted(connection.execute(query))


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Adds a migration with the given statements."""

    def release(script):
        schema = shutil.copytree(migrations.SCHEMA, tmp_path / "schema")
        (schema / str(NEXT)).mkdir()
        (schema / str(NEXT) / "change.sql").write_text(script)
        monkeypatch.setattr(migrations, "SCHEMA", schema)

    return release


def open_at_once(location):
    with ThreadPoolExecutor(6) as pool:
        stores = list(pool.map(open_store, [location] * 6))
    counters = state.counters(stores[0])
    for store in stores:
        store.close()
    return counters


def test_clients_that_start_at_once_create_and_migrate_once(location, next_release):
    assert open_at_once(location)["records"] == 0
    next_release("ALTER TABLE records ADD COLUMN mood TEXT; UPDATE counters SET value = value + 7")
    assert open_at_once(location)["records"] == 7


def test_a_migration_keeps_the_records(location, next_release, no_models):
    with Memory(location, settings=no_models) as memory:
        record = memory.remember("The ferry leaves at nine.")
    next_release("CREATE TABLE moods (n INTEGER PRIMARY KEY AUTOINCREMENT, mood TEXT NOT NULL)")
    with Memory(location, settings=no_models) as memory:
        assert memory.recall("ferry").hits[0].id == record.id
        assert memory.engine.store.rows("INSERT INTO moods (mood) VALUES (?) RETURNING n", "calm") == [(1,)]


def test_a_failed_migration_leaves_the_old_format(location, next_release, monkeypatch):
    open_store(location).close()
    next_release("DELETE FROM counters; CREATE TABLE records (again TEXT)")
    with pytest.raises(StoreError, match="already exists"):
        open_store(location)
    monkeypatch.undo()
    with closing(open_store(location)) as store:
        assert "edition" in state.counters(store)


def test_a_newer_store_is_refused_untouched(location, next_release, monkeypatch):
    next_release("CREATE TABLE moods (mood TEXT)")
    open_store(location).close()
    monkeypatch.undo()
    before = content(location)
    with pytest.raises(StoreError, match=f"format {NEXT}, from a newer erstwhile"):
        Memory(location)
    assert content(location) == before


def test_another_programs_database_is_refused_untouched(location):
    if is_file(location):
        with closing(sqlite3.connect(location)) as connection:
            connection.execute("CREATE TABLE records (title TEXT)")
    else:
        from postgres_support import direct, schema_of

        with direct(location) as connection:
            connection.execute(f"CREATE SCHEMA {schema_of(location)} CREATE TABLE records (title TEXT)")
    before = content(location)
    with pytest.raises(StoreError, match="not an erstwhile store"):
        Memory(location)
    assert content(location) == before


@pytest.mark.parametrize("text", [b"x", b"A shopping list.\n" * 400])
def test_a_file_that_is_no_database_is_refused_untouched(tmp_path, text):
    path = tmp_path / "notes.txt"
    path.write_bytes(text)
    with pytest.raises(StoreError, match="not an erstwhile store"):
        Memory(path)
    assert path.read_bytes() == text and list(tmp_path.iterdir()) == [path]


def test_only_its_owner_can_read_a_file_store(tmp_path, no_models):
    path = tmp_path / "new" / "what? 100%#.db"
    with Memory(path, settings=no_models) as memory:
        memory.remember("A private thought.")
        modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir() if file.is_file()}
    assert modes[path.name] == modes[f"{path.name}-wal"] == 0o600 and set(modes.values()) == {0o600}
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700


def test_places_that_cannot_hold_a_store_are_named(tmp_path):
    (tmp_path / "file").touch()
    for place, problem in ((tmp_path, "is a folder"), (tmp_path / "file" / "memory.db", "cannot create")):
        with pytest.raises(StoreError, match=problem):
            Memory(place)
    for place in ("", ":memory:", "redis://nowhere", 7):
        with pytest.raises(InputError, match="location"):
            Memory(place)


def test_sqlite_is_newer_than_the_versions_whose_wal_reset_can_corrupt_a_file(db):
    with closing(open_store(db)) as store:
        ((version,),) = store.rows("SELECT sqlite_version()")
    assert tuple(map(int, version.split("."))) >= (3, 51, 3)
