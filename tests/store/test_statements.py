"""The contract of both stores: statements and transactions."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from erstwhile import Memory
from erstwhile.errors import StoreError
from erstwhile.store import open_store, state


def in_thread(call):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result(60)


def test_values_come_back_as_plain_python(store):
    store.run_many("INSERT INTO counters VALUES (?, ?)", [("big", 2**62), ("small", -1)])
    query = "SELECT sum(value), count(*), max(name), avg(value * 0 + 2) FROM counters WHERE name IN ?"
    (row,) = store.rows(query, ["big", "small"])
    assert row == (2**62 - 1, 2, "small", 2.0)
    assert list(map(type, row)) == [int, int, str, float]
    assert store.rows("SELECT ? + ?", 30_000, 30_000) == [(60_000,)]
    (row,) = store.rows("SELECT ?, ?", b"\0\xff", 0.1)
    assert row == (b"\0\xff", 0.1) and type(row[0]) is bytes


def test_real_columns_keep_every_digit(memory):
    old = memory.remember("The gate code is 1111.")
    memory.remember("The gate code is 2222.", supersedes=old.id)
    memory.engine.store.run("UPDATE links SET confidence = ?", 0.1234567890123)
    assert memory.engine.store.rows("SELECT confidence FROM links") == [(0.1234567890123,)]


def test_text_stays_text_and_compares_by_code_point(store):
    names = ["a", "B", "a/b", "a-b", "a0", "é", "😀", "'; --", '"{x,y}\\', "%s ? $1", "NULL", ""]
    store.run_many("INSERT INTO settings VALUES (?, '?')", [(name,) for name in names])
    found = store.rows("SELECT name, value FROM settings WHERE name IN ? ORDER BY name", names)
    assert found == [(name, "?") for name in sorted(names)]
    assert store.rows("SELECT name FROM settings WHERE name >= ? AND name < ?", "a/", "a0") == [("a/b",)]


def test_lists_may_be_empty_long_or_negated(store):
    store.run_many("INSERT INTO forgotten VALUES (?, '', 0, 0, 0)", [(-(2**63),), (5,), (2**63 - 1,)])
    count = "SELECT count(*) FROM forgotten WHERE "
    assert store.rows(count + "key IN ?", []) == [(0,)]
    assert store.rows(count + "key IN ?", [*range(100_000), -(2**63)]) == [(2,)]
    assert store.rows(count + "key NOT IN ?", [5]) == [(2,)]
    assert store.rows(count + "? IS NULL", None) == [(3,)]
    assert store.rows(count + "? IS NULL", 1) == [(0,)]
    assert store.run("DELETE FROM forgotten WHERE key > ?", 0) == 2


def test_automatic_numbers_pass_explicit_ones_and_are_not_reused(store):
    add = "INSERT INTO voices (scope, speaker, source, kind, first_at) VALUES (?, '', '', '', 0) RETURNING n"
    store.run("INSERT INTO voices VALUES (40, 'copied', '', '', '', 0)")
    assert store.rows(add, "one") == [(41,)]
    store.run("DELETE FROM voices")
    assert store.rows(add, "two") == [(42,)]


def test_a_block_that_raises_keeps_nothing(store):
    with pytest.raises(KeyError), store.writing():
        state.save_setting(store, "outer", "1")
        with store.writing(), store.reading():
            state.save_setting(store, "inner", "1")
            assert state.setting(store, "outer") == "1"
        raise KeyError
    assert store.rows("SELECT name FROM settings") == []


def test_a_failed_statement_is_a_store_error_and_the_store_carries_on(store):
    with pytest.raises(StoreError), store.writing():
        state.save_setting(store, "lost", "1")
        store.run("INSERT INTO counters VALUES ('edition', 1)")
    with pytest.raises(StoreError):
        store.run("INSERT INTO record_keys VALUES (1, 99)")
    state.save_setting(store, "kept", "1")
    assert store.rows("SELECT name FROM settings") == [("kept",)]


def test_a_read_sees_one_snapshot(store):
    state.save_setting(store, "colour", "red")
    with store.reading():
        assert state.setting(store, "colour") == "red"
        in_thread(lambda: state.save_setting(store, "colour", "green"))
        state.save_setting(store, "own", "write")
        assert state.setting(store, "colour") == "red"
    assert (state.setting(store, "colour"), state.setting(store, "own")) == ("green", "write")


@pytest.mark.parametrize("shared", [True, False], ids=["another thread", "another client"])
def test_a_writer_keeps_out_writers_but_not_readers(store, location, shared):
    other = store if shared else open_store(location)

    def write():
        with other.writing(wait=0.05):
            state.save_setting(other, "colour", "blue")

    with store.writing():
        state.save_setting(store, "colour", "red")
        assert in_thread(lambda: state.setting(other, "colour")) is None
        with pytest.raises(StoreError, match="writing to it for too long"):
            in_thread(write)
    in_thread(write)
    assert state.setting(store, "colour") == "blue"
    other.close()


def test_writers_take_turns(store, location):
    clients = [store, open_store(location)]
    state.save_setting(store, "count", "0")

    def add_one(turn):
        client = clients[turn % 2]
        with client.writing():
            state.save_setting(client, "count", str(int(state.setting(client, "count")) + 1))
        return state.setting(client, "count")

    with ThreadPoolExecutor(24) as pool:
        list(pool.map(add_one, range(120)))
    assert state.setting(store, "count") == "120"
    clients[1].close()


def test_a_closed_store_says_so(store):
    store.close()
    store.close()
    with pytest.raises(StoreError, match="closed"):
        store.rows("SELECT 1")


def test_threads_write_and_recall_through_one_memory(location, no_models):
    start = threading.Barrier(6)

    def work(number):
        start.wait()
        for turn in range(5):
            record = memory.remember(f"Parcel PX-{number}{turn}7 has arrived.")
            assert record.id in [hit.id for hit in memory.recall(f"PX-{number}{turn}7").hits]

    with Memory(location, settings=no_models) as memory, ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
        assert len(list(memory.records())) == 30


def test_processes_see_each_others_writes(memory, location):
    mine = memory.remember("The kiln is fired on Fridays.")
    assert memory.recall("kiln").hits[0].id == mine.id
    program = (
        "import sys, erstwhile; m = erstwhile.Memory(sys.argv[1]); print(m.recall('kiln').hits[0].id);"
        "m.remember('Our spaniel is called Biscuit.')"
    )
    done = subprocess.run([sys.executable, "-c", program, location], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == mine.id
    for path, question in (("keyword", "spaniel"), ("semantic", "the name of the dog")):
        assert "Biscuit" in memory.recall(question, paths=[path]).hits[0].text


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_leaves_its_parents_connections_alone(store):
    state.save_setting(store, "parent", "1")
    if not (child := os.fork()):
        status = 1
        try:
            state.save_setting(store, "child", state.setting(store, "parent"))
            store.close()
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert state.setting(store, "child") == "1"
