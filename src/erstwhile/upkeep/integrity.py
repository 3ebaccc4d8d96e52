"""Compare a store's records with their ids, and everything derived with the records."""

from dataclasses import dataclass, field

from erstwhile.errors import StoreError
from erstwhile.index import cards
from erstwhile.index.engine import Engine
from erstwhile.index.ids import is_intact
from erstwhile.index.rebuild import outdated_through
from erstwhile.index.vectors import WORD_BYTES
from erstwhile.store import derived, inspection, journal, merging, passages, records, tables
from erstwhile.store.passages import Card, Voice
from erstwhile.store.records import Row
from erstwhile.types import Progress

_GARBLED = (TypeError, ValueError, AttributeError, OverflowError)
"""What a value of the wrong type or size raises, in a database that does not enforce types."""


@dataclass
class Faults:
    """What is wrong, in words. `primary` faults need a salvage or a backup; a rebuild mends the `derived`."""

    records: int = 0
    primary: list[str] = field(default_factory=list)
    derived: list[str] = field(default_factory=list)


def examine(engine: Engine, progress: Progress | None = None) -> Faults:
    """Read one snapshot of the whole store. Nothing is written, and no writer waits."""
    store, faults = engine.store, Faults()
    with store.reading():
        faults.primary += inspection.file_faults(store)
        if not faults.primary:
            _compare_records(engine, faults, progress)
            if count := merging.misqueued(store):
                faults.derived.append(f"the queue is wrong for {count:,} intentions")
            if gaps := journal.gaps(store):
                faults.derived.append(f"the journal does not agree with {', '.join(gaps)}")
            if inspection.numbers_behind(store):
                faults.derived.append("the counter of records is behind the records")
    try:
        faults.derived += [] if faults.primary else inspection.index_faults(store)
    except (StoreError, *_GARBLED) as error:
        faults.derived.append(f"the search indexes cannot be read ({error})")
    return faults


def _compare_records(engine: Engine, faults: Faults, progress: Progress | None) -> None:
    store = engine.store
    total, voices, size = records.count(store), passages.voices(store, "", None), derived.vector_size(store)
    altered: list[str] = []
    outdated = outdated_through(store)
    misindexed = last = 0
    strays = tables.count(store, "passages")
    while rows := records.after_number(store, last):
        by_record: dict[int, list[Card]] = {row.n: [] for row in rows}
        for _, card in sorted(inspection.cards_of(store, rows[0].n, last := rows[-1].n).items()):
            by_record.get(card.record, []).append(card)
        for row in rows:
            strays -= len(by_record[row.n])
            if not _is_sound(row):
                altered.append(str(row.id))
            elif row.n > outdated and not _agree(engine, row, by_record[row.n], voices, size):
                misindexed += 1
        faults.records += len(rows)
        if progress:
            progress(faults.records, total)
    if altered:
        faults.primary.append(f"{len(altered):,} records have changed since they were written, such as {altered[0]}")
    if misindexed:
        faults.derived.append(f"{misindexed:,} records do not agree with their passages")
    if strays:
        faults.derived.append(f"{strays:,} passages belong to no record")


def _is_sound(row: Row) -> bool:
    try:
        row.fields()
    except _GARBLED:
        return False
    return is_intact(row)


def _agree(engine: Engine, row: Row, held: list[Card], voices: dict[int, Voice], vector_size: int | None) -> bool:
    """Dates are left out: they depend on the zone of whoever wrote the record."""
    if not held or any(voices.get(card.voice) != passages.voice_of(row) for card in held):
        return False
    made = cards.placed(cards.make_cards(row, engine.settings), row.n, held[0].voice)
    try:
        return all(
            (old[:6], len(old.profile), old.terms) == (new[:6], len(new.profile), new.terms)
            and cards.span(old) == cards.span(new)
            and (old.vector is None or (len(old.vector) == vector_size and not len(old.tokens or b"") % WORD_BYTES))
            for old, new in zip(held, made, strict=True)
        )
    except _GARBLED:
        return False
