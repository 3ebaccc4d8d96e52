from pathlib import Path

import pytest
from click.testing import CliRunner

from erstwhile import Memory
from erstwhile.cli import command_line


@pytest.fixture
def history():
    return Path(__file__).parents[2] / "examples" / "history"


@pytest.fixture
def bakery(db, history):
    """The example history, stored in `db`: its ids by their `ref`."""
    with Memory(db) as memory:
        memory.ingest(history, shared=True)
        return {record.ref: record.id for record in memory.records()}


@pytest.fixture
def call(db):
    """Like `run`, but in this process, which saves loading the model each time."""

    def call(*arguments, status=0, stdin=None, color=False):
        environment = {"ERSTWHILE_DB": db, "NO_COLOR": None}
        done = CliRunner().invoke(
            command_line, list(map(str, arguments)), stdin, environment, catch_exceptions=False, color=color
        )
        assert done.exit_code == status, done.output
        return done

    return call
