from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from types import SimpleNamespace

import pytest

from erstwhile.agenda import bridge, firing, handover, intentions, queue, sections, watcher
from erstwhile.store.clock import Clock
from erstwhile.types import to_micros


@pytest.fixture
def clocks(monkeypatch):
    """The agenda's clocks: `system`, which a test sets, and the store's, which runs `ahead` of it."""
    clocks, steps = SimpleNamespace(system=datetime.now(UTC) + timedelta(minutes=1), ahead=timedelta()), count()
    for module in (bridge, firing, handover, intentions, queue, sections, watcher):
        monkeypatch.setattr(module, "present", lambda: to_micros(clocks.system) + next(steps))
    for reading in ("now", "later"):
        monkeypatch.setattr(Clock, reading, lambda _: to_micros(clocks.system + clocks.ahead) + next(steps))
    return clocks


@pytest.fixture
def rows_read(monkeypatch):
    """For the length of a block, lists how many rows each of a store's queries returned."""

    @contextmanager
    def rows_read(memory):
        counts, rows = [], memory.engine.store.rows

        def counting(*query):
            counts.append(len(found := rows(*query)))
            return found

        with monkeypatch.context() as patch:
            patch.setattr(memory.engine.store, "rows", counting)
            yield counts

    return rows_read
