"""The one way in. Slow work (analysis, encoding) is done before the write lock is taken."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice

from erstwhile.errors import InputError, ModelError
from erstwhile.index import cards, stated
from erstwhile.index.analyst import Analyst
from erstwhile.index.backlog import catch_up
from erstwhile.index.drafts import Draft, make_draft
from erstwhile.index.engine import Engine
from erstwhile.index.vectors import with_vectors
from erstwhile.models import Encoder
from erstwhile.store import links, passages, records
from erstwhile.store.passages import Card
from erstwhile.store.records import Row
from erstwhile.types import Progress, Written

_BATCH_ROWS = 2_000
_BATCH_CHARACTERS = 400_000
_MOST_PROBLEMS = 1_000
_BACKLOG_PER_WRITE = 64
FORGOTTEN_NOTE = "records that were forgotten earlier were not stored again"


@dataclass(slots=True)
class Entry:
    """A draft on its way in. Afterwards `outcome` is `added`, `unchanged`, `forgotten` or `refused`."""

    draft: Draft
    place: str = ""
    outcome: str = ""
    number: int = 0
    error: InputError | None = None
    cards: list[Card] = field(default_factory=list)
    keys: tuple[int, ...] = field(init=False)
    """All that the record is known by: its id's key, then the draft's own."""

    def __post_init__(self) -> None:
        self.keys = records.key_of(self.draft.row.id), *self.draft.keys


@dataclass
class Batch:
    """Entries that have been analysed and, if `encoder` is set, encoded. `notice` says why they were not."""

    entries: list[Entry]
    encoder: Encoder | None = None
    notice: str | None = None


def write_one(engine: Engine, given: Mapping[str, object], *, wait: bool = True, origin: str = "api") -> Row:
    """Store one live record and return it, or the earlier one that it repeats."""
    entry = Entry(make_draft(engine, given, origin))
    batch = prepare(engine, [entry], wait=wait, revive=True)
    with engine.store.writing():
        commit(engine, batch, live=True, revive=True)
        if entry.error:
            raise entry.error
        row = records.by_numbers(engine.store, [entry.number])[entry.number]
    if batch.encoder:
        catch_up(engine, most=_BACKLOG_PER_WRITE)
    return row


def write_many(
    engine: Engine,
    rows: Iterable[object],
    *,
    wait: bool = True,
    live: bool = False,
    origin: str = "api",
    progress: Progress | None = None,
) -> Written:
    """Store rows, or ready drafts, in batches that each commit alone. A bad row is reported and the rest go in.

    Only `live` rows are shown to the engine's listeners.
    """
    written = Written()
    encoded = False
    with closing(Analyst(engine.settings)) as analyst:
        for entries in _read_ahead(_batches(_entries(engine, rows, origin, written)), analyst):
            batch = prepare(engine, entries, wait=wait)
            commit(engine, batch, live=live)
            _tally(batch, written)
            encoded = batch.encoder is not None
            if progress:
                progress(written.added + written.unchanged + written.skipped, None)
    if encoded:
        catch_up(engine, most=max(_BACKLOG_PER_WRITE, written.added + written.unchanged))
    return written


def prepare(engine: Engine, entries: list[Entry], *, wait: bool, revive: bool = False) -> Batch:
    """Do everything for `commit` that needs no lock."""
    batch = Batch(entries)
    _sort_out(engine, entries, revive)
    new = [entry for entry in entries if not entry.outcome]
    for entry in new:
        entry.cards = entry.cards or cards.make_cards(entry.draft.row, engine.settings)
    if wait and (new or passages.unencoded(engine.store, 1)):
        try:
            batch.encoder = engine.encoder()
            _encode(batch.encoder, new)
        except ModelError as error:
            batch.encoder, batch.notice = None, f"stored for keyword search only, vectors to follow: {error}"
            engine.warn_once(batch.notice)
    return batch


def commit(engine: Engine, batch: Batch, *, live: bool, revive: bool = False) -> None:
    """Write a prepared batch in one transaction, or as part of the caller's. `revive` lets forgotten records back."""
    store = engine.store
    with store.writing():
        _sort_out(engine, batch.entries, revive)  # again: another writer may have been here since
        comparable = batch.encoder is not None and engine.adopt(batch.encoder)
        for run in _runs(batch.entries):
            linked = _linked(engine, run[0])
            new = [entry for entry in run if not entry.outcome]
            rows = _insert(engine, new, comparable) if new else []
            if linked and new and new[0] is run[0]:
                effective = cards.since(run[0].cards[0])
                links.add(store, [stated.link_to(rows[0], target, effective) for target in linked])
            for row in rows if live else ():
                for listener in engine.listeners:
                    listener(row)
        kept = [entry for entry in batch.entries if entry.number]
        records.add_keys(store, [(key, entry.number) for entry in kept for key in entry.draft.keys])
        if revive:
            records.unforget(store, [key for entry in kept for key in entry.keys])


def _entries(engine: Engine, rows: Iterable[object], origin: str, written: Written) -> Iterator[Entry]:
    for index, given in enumerate(rows):
        named = given.get("origin") if isinstance(given, Mapping) else None
        place = named if isinstance(named, str) else f"row {index + 1} (index {index})"
        try:
            yield Entry(given if isinstance(given, Draft) else make_draft(engine, given, origin), place)
        except InputError as error:
            _report(written, f"{place}: {error}")


def _batches(entries: Iterator[Entry]) -> Iterator[tuple[list[Entry], bool]]:
    """Each batch, and whether it is full."""
    batch: list[Entry] = []
    characters = 0
    for entry in entries:
        batch.append(entry)
        characters += len(entry.draft.row.text)
        if len(batch) >= _BATCH_ROWS or characters >= _BATCH_CHARACTERS:
            yield batch, True
            batch, characters = [], 0
    if batch:
        yield batch, False


def _read_ahead(batches: Iterator[tuple[list[Entry], bool]], analyst: Analyst) -> Iterator[list[Entry]]:
    """The batches in order. From the second on, each waits with the analyst while the one before is written."""
    held: list[Entry] = []
    repeating = False
    while True:
        try:
            batch, full = next(batches, ([], False))
        except Exception:
            if held:
                yield held  # a source that fails loses only the batch that it was in
            raise
        if full:
            analyst.start()
        for entry, made in zip(held, analyst.collect(), strict=False):
            entry.cards = made
        if held:
            if batch and not repeating:
                analyst.submit([entry.draft.row for entry in batch])
            yield held
            repeating = held[-1].outcome == "unchanged"
        if not batch:
            return
        held = batch


def _runs(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    """Cut before each entry with links, so that what it points to has been inserted by then."""
    starts = [i for i, entry in enumerate(entries) if not i or entry.draft.supersedes or entry.draft.caused_by]
    return (entries[start:stop] for start, stop in zip(starts, [*starts[1:], len(entries)], strict=False))


def _sort_out(engine: Engine, entries: Sequence[Entry], revive: bool) -> None:
    """Set the outcome of each entry that is not new, and clear that of the rest."""
    store = engine.store
    by_id = records.numbers_of(store, [entry.draft.row.id for entry in entries])
    by_key = records.known_keys(store, [key for entry in entries for key in entry.draft.keys])
    gone = set() if revive else records.forgotten_keys(store, [key for entry in entries for key in entry.keys])
    earlier: set[int] = set()
    for entry in entries:
        entry.number = by_id.get(entry.draft.row.id, 0)
        if by_key and not entry.number:
            entry.number = next(filter(None, map(by_key.get, entry.keys)), 0)
        if not entry.number and not gone.isdisjoint(entry.keys):
            entry.outcome = "forgotten"
        else:
            entry.outcome = "unchanged" if entry.number or not earlier.isdisjoint(entry.keys) else ""
            earlier.update(entry.keys)


def _encode(encoder: Encoder, entries: Sequence[Entry]) -> None:
    flat = [card for entry in entries for card in entry.cards]
    texts = [cards.passage(card, entry.draft.row.text) for entry in entries for card in entry.cards]
    encoded = iter(with_vectors(encoder, flat, texts))
    for entry in entries:
        entry.cards = list(islice(encoded, len(entry.cards)))


def _linked(engine: Engine, entry: Entry) -> list[stated.Target]:
    """An entry's link targets; if one is not acceptable the entry is refused."""
    if entry.outcome == "forgotten":
        return []
    try:
        found = stated.targets(engine, entry.draft)
        for target in found if entry.number else ():
            stated.refuse_cycle(engine, entry.number, target)
    except InputError as error:
        entry.outcome, entry.error, entry.number = "refused", error, 0
        return []
    return found


def _insert(engine: Engine, entries: Sequence[Entry], comparable: bool) -> list[Row]:
    store = engine.store
    numbers = records.reserve_numbers(store, len(entries))
    rows = [Row(number, *entry.draft.row[1:]) for entry, number in zip(entries, numbers, strict=True)]
    voices = passages.number_voices(store, rows)
    placed = []
    for entry, row in zip(entries, rows, strict=True):
        entry.outcome, entry.number = "added", row.n
        if not entry.cards or (entry.cards[0].vector and not comparable):
            entry.cards = cards.make_cards(row, engine.settings)
        placed += cards.placed(entry.cards, row.n, voices[passages.voice_of(row)])
    records.insert(store, rows)
    passages.insert(store, placed)
    return rows


def _tally(batch: Batch, written: Written) -> None:
    notes = [batch.notice]
    for entry in batch.entries:
        if entry.error:
            _report(written, f"{entry.place}: {entry.error}")
        elif entry.outcome == "forgotten":
            written.skipped += 1
            notes.append(FORGOTTEN_NOTE)
        elif entry.outcome == "added":
            written.added += 1
        else:
            written.unchanged += 1
    written.notes += [note for note in dict.fromkeys(notes) if note and note not in written.notes]


def _report(written: Written, problem: str) -> None:
    written.skipped += 1
    if len(written.problems) < _MOST_PROBLEMS:
        written.problems.append(problem)
    elif len(written.problems) == _MOST_PROBLEMS:
        written.problems.append(f"more than {_MOST_PROBLEMS:,} problems: the rest are only counted")
