"""Delete records so that nothing that they had replaced becomes true again."""

from collections.abc import Sequence

from erstwhile.index.engine import Engine
from erstwhile.store import erasure


def erase(engine: Engine, numbers: Sequence[int], agenda: Sequence[erasure.Entry]) -> None:
    """Inside a write: delete records and entries of the agenda. `erasure.scrub` must follow the commit."""
    erasure.erase(engine.store, numbers, agenda)
