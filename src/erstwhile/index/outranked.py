"""Tell a caller that what it meant as a replacement became a dispute, and how to make it one."""

from erstwhile.index.engine import Engine, log
from erstwhile.store import records
from erstwhile.store.records import Row
from erstwhile.types import Record, Source


def note(source: str, earlier: Row) -> str | None:
    """What to say when a write from `source` names `earlier` in `supersedes`, if that outranks it."""
    if Source(source).authority >= Source(earlier.source).authority:
        return None
    return (
        f"{earlier.id} was not replaced, only disputed: its source, {earlier.source}, outranks {source}. "
        f'To replace it, write with source="{earlier.source}"'
    )


def notes(engine: Engine, record: Record) -> list[str]:
    """A note for each stronger record that `record` disputes."""
    rivals = records.by_ids(engine.store, record.disputes).values() if record.disputes else ()
    return [said for rival in rivals if (said := note(record.source, rival))]


def warn(engine: Engine, record: Record) -> None:
    """Log those notes. `warnings.warn` would show only the first, and can raise after the write is done."""
    for said in notes(engine, record):
        log.warning("%s", said)
