"""Take records out of recall, reversibly."""

from erstwhile.errors import InputError
from erstwhile.index.engine import Engine
from erstwhile.language.fields import choice
from erstwhile.store import beliefs, records
from erstwhile.types import DAY, Record, Source
from erstwhile.versions import standing


def retire(engine: Engine, id: str, *, scope: str | None, source: str) -> Record:
    """Retire a record. Whatever it had replaced is current again."""
    return _set(engine, id, scope, source, retired=True)


def restore(engine: Engine, id: str, *, scope: str | None, source: str) -> Record:
    """Bring a retired record back."""
    return _set(engine, id, scope, source, retired=False)


def retire_lapsed(engine: Engine, now: int) -> int:
    """Retire beliefs a day past their lifetime, and extracted ones whose record was replaced. Count them."""
    store = engine.store
    with store.writing():
        numbers = {*beliefs.lapsed(store, now - DAY), *beliefs.undermined(store, now)}
        for number in numbers:
            records.set_retired(store, number, True, min(now, engine.now()))
    return len(numbers)


def _set(engine: Engine, id: str, scope: str | None, source: str, *, retired: bool) -> Record:
    store, actor = engine.store, choice("source", source, Source)
    with store.writing():
        row = engine.require(id, engine.scope(scope))
        engine.require_own(row.scope, row.id)
        if actor.authority < Source(row.source).authority:
            verb = "retire" if retired else "restore"
            raise InputError("source", f"{actor} cannot {verb} a record from {row.source}, which outranks it")
        if bool(records.retired(store, None, [row.n])) != retired:
            for number in (row.n, *beliefs.derived_from(store, [row.n])):
                records.set_retired(store, number, retired, store.clock.later())
    return standing.described(engine, [row])[0]
