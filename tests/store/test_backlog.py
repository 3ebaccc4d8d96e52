"""Workers share the records that wait for vectors."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from erstwhile import Memory
from erstwhile.index import backlog as worker
from erstwhile.store import backlog, passages


def add(memory, numbers):
    memory.remember_many([{"text": f"Crate {number} is packed."} for number in numbers], wait=False)


def test_each_take_is_new_until_all_is_handed_out(memory):
    store = memory.engine.store
    add(memory, range(7))
    assert [backlog.take(store, 3), backlog.take(store, 2)] == [[7, 6, 5], [4, 3]]
    add(memory, [7])
    assert backlog.take(store, 3) == [8, 2, 1]
    assert backlog.take(store, 3) == [8, 7, 6], "what was taken and never encoded goes round again"


def test_a_dead_workers_share_is_caught_up(memory):
    add(memory, range(30))
    backlog.take(memory.engine.store, 10)
    assert memory.catch_up(most=4) == 4
    assert memory.catch_up() == 26
    assert passages.count_unencoded(memory.engine.store) == 0


def test_workers_divide_the_backlog(memory, location, monkeypatch):
    monkeypatch.setattr(worker, "_RECORDS_AT_ONCE", 10)
    add(memory, range(300))
    start = Barrier(3)

    def work(_):
        with Memory(location) as own:
            own.engine.encoder()
            start.wait()
            return own.catch_up()

    with ThreadPoolExecutor(3) as pool:
        counts = list(pool.map(work, range(3)))
    assert passages.count_unencoded(memory.engine.store) == 0
    assert 300 <= sum(counts) < 400
