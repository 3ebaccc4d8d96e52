"""A write of several batches, which a second process helps to analyse. All sample text is invented."""

import sqlite3
from contextlib import closing
from zoneinfo import ZoneInfo

import pytest

from erstwhile import Memory, Settings
from erstwhile.index import analyst, batches, cards

BATCH, ROWS = 20, 110
SETTINGS = {"zone": ZoneInfo("Pacific/Auckland"), "date_order": "mdy"}


def rows():
    for n in range(ROWS):
        yield {"text": f"Ada moved order OV-{n} to 03/04/2026, as Bo asked yesterday.", "at": 1_770_000_000 + 3_000 * n}


def passages(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT * FROM passages ORDER BY id").fetchall()


@pytest.fixture
def alone(tmp_path, monkeypatch):
    """The passages that one process makes by itself."""
    monkeypatch.setattr(batches, "_BATCH_ROWS", BATCH)
    monkeypatch.setattr(analyst, "cores", lambda: 1)
    with Memory(tmp_path / "alone.db", settings=Settings(**SETTINGS)) as memory:
        memory.remember_many(rows(), wait=False)
    return passages(tmp_path / "alone.db")


@pytest.fixture
def children(alone, monkeypatch):
    """The processes that writes start from here on."""
    started, start = [], analyst.start_child

    def noted(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(analyst, "cores", lambda: 2)
    monkeypatch.setattr(analyst, "start_child", noted)
    return started


def test_the_second_process_does_the_work_and_makes_the_same_passages(db, alone, children, monkeypatch):
    made_here, make = [], cards.make_cards
    monkeypatch.setattr(cards, "make_cards", lambda row, settings: made_here.append(row) or make(row, settings))
    with Memory(db, settings=Settings(**SETTINGS)) as memory:
        assert memory.remember_many(rows(), wait=False).added == ROWS
    assert passages(db) == alone
    assert len(made_here) == BATCH
    assert [child.poll() is None for child in children] == [False]


def test_nothing_is_lost_when_the_second_process_is_killed(db, alone, children):
    def source():
        for place, row in enumerate(rows()):
            if place == 3 * BATCH + 1:
                children[0].kill()
            yield row

    with Memory(db, settings=Settings(**SETTINGS)) as memory:
        assert memory.remember_many(source(), wait=False).added == ROWS
    assert passages(db) == alone


def test_a_source_that_fails_keeps_its_whole_batches_and_leaves_no_process(db, alone, children):
    def source():
        yield from rows()
        raise ConnectionError("the export stopped")

    with Memory(db, settings=Settings(**SETTINGS)) as memory, pytest.raises(ConnectionError):
        memory.remember_many(source(), wait=False)
    assert passages(db) == alone[: ROWS - ROWS % BATCH]
    assert children[0].poll() is not None


def test_a_short_write_starts_no_process(db, children):
    with Memory(db) as memory:
        assert memory.remember_many(list(rows())[: BATCH - 1], wait=False).added == BATCH - 1
    assert children == []
