import json
from contextlib import ExitStack

import pytest
from data.make_store import fill

from erstwhile import Memory
from erstwhile.store import projects


@pytest.fixture
def full(memory, tmp_path):
    """A store with every kind of data, on each database."""
    fill(memory, tmp_path)
    projects.add(memory.engine.store, -7, 11, "mill-3f9c1a")
    return memory


@pytest.fixture
def full_file(db, tmp_path):
    """The path of a closed SQLite store with every kind of data."""
    with Memory(db) as memory:
        fill(memory, tmp_path)
    return db


@pytest.fixture
def another(tmp_path):
    """Opens more SQLite stores, by name."""
    with ExitStack() as stack:
        yield lambda name="other": stack.enter_context(Memory(tmp_path / f"{name}.db"))


@pytest.fixture
def contents(tmp_path):
    """All that a store would export, in no order of its own."""

    def contents(memory):
        lines = memory.export(tmp_path / "contents.jsonl").path.read_text("utf-8").split("\n")[1:-1]
        return sorted(json.dumps(json.loads(line), sort_keys=True) for line in lines)

    return contents
