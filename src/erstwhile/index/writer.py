"""The one way in. Slow work (analysis, encoding) is done before the write lock is taken."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from erstwhile.errors import InputError, ModelError
from erstwhile.index import cards, outranked, rebuild, sameness, stated
from erstwhile.index.backlog import catch_up
from erstwhile.index.drafts import LATEST, make_draft
from erstwhile.index.engine import Engine, log
from erstwhile.index.sameness import ADDED, FORGOTTEN, NEW, REFUSED, UNCHANGED
from erstwhile.index.sameness import Entry as Entry
from erstwhile.index.vectors import encodings, with_vectors
from erstwhile.language.passages import split_passages
from erstwhile.language.private import held_back_notice
from erstwhile.models import Encoder
from erstwhile.store import links, passages, records, tombstones
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS
from erstwhile.store.records import Row

BACKLOG_PER_WRITE = 64
"""Records without vectors that each write catches up."""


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
    if notice := held_back_notice(row.text):
        log.warning("%s: %s", row.id, notice)
    if batch.encoder:
        catch_up(engine, most=BACKLOG_PER_WRITE)
    return row


def prepare(engine: Engine, entries: list[Entry], *, wait: bool, revive: bool = False) -> Batch:
    """Do everything for `commit` that needs no lock."""
    batch = Batch(entries)
    sameness.classify(engine, entries, revive=revive)
    new = [entry for entry in entries if entry.outcome == NEW]
    if wait and (new or passages.unencoded(engine.store, 1)):
        try:
            batch.encoder = engine.encoder()
            _encode(engine, batch.encoder, new)
        except ModelError as error:
            batch.encoder, batch.notice = None, f"stored for keyword search only, vectors to follow: {error}"
            engine.warn_once(batch.notice)
    for entry in new:
        _analyse(engine, entry)
    return batch


def commit(engine: Engine, batch: Batch, *, live: bool, revive: bool = False, amend: bool = True) -> None:
    """Write a prepared batch in one transaction, or as part of the caller's.

    `revive` lets forgotten records back. `amend` gives a repeated record the `meta` and lifetime of its new write.
    """
    store = engine.store
    with store.writing():
        sameness.classify(engine, batch.entries, revive=revive)  # again: another writer may have been here since
        rebuild.adopt_analyser(engine)
        comparable = batch.encoder is not None and engine.adopt(batch.encoder)
        for run in _runs(batch.entries):
            linked = _linked(engine, run[0])
            rows = _insert(engine, _new(run), comparable)
            for entry in run:
                _follow_repeat(entry)
            if linked and run[0].number:
                _link(engine, run[0], linked)
            for row in rows if live else ():
                for listener in engine.listeners:
                    listener(row)
        kept = [entry for entry in batch.entries if entry.number]
        keys = [(key, entry.number) for entry in kept for key in entry.draft.keys]
        # A record that was remembered again must not take on a key that says it is forgotten.
        gone = tombstones.in_force(store, [key for key, _ in keys]) if not revive and tombstones.exist(store) else ()
        records.add_keys(store, [(key, number) for key, number in keys if key not in gone])
        _amend(engine, [entry for entry in kept if amend and entry.same_id])
        if revive:
            sameness.lift(engine, kept)


def _runs(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    """Cut before each entry with links, so that what it points to has been inserted by then."""
    starts = [i for i, entry in enumerate(entries) if not i or entry.draft.supersedes or entry.draft.caused_by]
    return (entries[start:stop] for start, stop in zip(starts, [*starts[1:], len(entries)], strict=False))


def _new(run: Sequence[Entry]) -> list[Entry]:
    """The entries to insert. The first to repeat one that was refused for its links takes its place."""
    for entry in run:
        if entry.outcome == UNCHANGED and (first := entry.repeats) and first.outcome == REFUSED:
            if first.repeats:
                entry.repeats = first.repeats
            else:
                entry.outcome, entry.repeats, entry.same_id, first.repeats = NEW, None, False, entry
    return [entry for entry in run if entry.outcome == NEW]


def _follow_repeat(entry: Entry) -> None:
    if entry.outcome == UNCHANGED and entry.repeats:
        entry.number = entry.repeats.number


def _analyse(engine: Engine, entry: Entry) -> list[Card]:
    entry.cards = entry.cards or cards.make_cards(entry.draft.row, engine.settings)
    return entry.cards


def _encode(engine: Engine, encoder: Encoder, entries: Sequence[Entry]) -> None:
    """The entries are analysed one by one in between, while the encoder has the cores."""
    whole = (entry.draft.row.text for entry in entries)
    texts = (text[start:stop] for text in whole for start, stop in split_passages(text))
    made, waiting = {}, iter(entries)
    for text, encoding in encodings(encoder, texts):
        made[text] = encoding
        if entry := next(waiting, None):
            _analyse(engine, entry)
    for entry in entries:
        entry.cards = with_vectors(_analyse(engine, entry), entry.draft.row.text, made)


def _linked(engine: Engine, entry: Entry) -> list[stated.Target]:
    """An entry's link targets; if one is not acceptable the entry is refused."""
    if entry.outcome == FORGOTTEN:
        return []
    _follow_repeat(entry)
    try:
        found = stated.targets(engine, entry.draft)
        if entry.number:  # a ref may since have been given to a later record, which is not the one that was meant
            named = {*entry.draft.supersedes, *entry.draft.caused_by}
            found = [(kind, row) for kind, row in found if row.id in named or row.n < entry.number]
        for target in found if entry.number else ():
            stated.refuse_cycle(engine, entry.number, target)
    except InputError as error:
        entry.outcome, entry.error, entry.number = REFUSED, error, 0
        return []
    return found


def _link(engine: Engine, entry: Entry, targets: Sequence[stated.Target]) -> None:
    """Save an entry's links, whether its record is new or was there before. One that was undone stays undone."""
    store = engine.store
    row = records.by_numbers(store, [entry.number])[entry.number]
    first = entry.cards or passages.by_ids(store, [row.n << PASSAGE_BITS])
    for target in targets:
        link = stated.link_to(row, target, cards.since(first[0]) if first else row.at)
        held = links.get(store, *link[:3])
        if held is None or (held.is_guess and not held.review):
            links.replace(store, link)
        if link.kind == links.DISPUTES:
            entry.notice = outranked.note(row.source, target[1])


def _amend(engine: Engine, entries: Sequence[Entry]) -> None:
    """Give records the `meta` and the lifetime that their repeated writes state."""
    stating = [entry for entry in entries if entry.draft.row.meta or entry.draft.row.expires_at is not None]
    held = records.without_text(engine.store, [entry.id for entry in stating]) if stating else {}
    for id, given in {entry.id: entry.draft.row for entry in stating if entry.id in held}.items():
        row = held[id]
        expiry = row.expires_at if given.expires_at is None else min(row.at + given.expires_at - given.at, LATEST)
        if (expiry, given.meta or row.meta) != (row.expires_at, row.meta):
            records.amend(engine.store, row.n, engine.store.clock.later(), expiry, given.meta or row.meta)


def _insert(engine: Engine, entries: Sequence[Entry], comparable: bool) -> list[Row]:
    store = engine.store
    if not entries:
        return []
    numbers = records.reserve_numbers(store, len(entries))
    rows = [Row(number, entry.id, *entry.draft.row[2:]) for entry, number in zip(entries, numbers, strict=True)]
    voices = passages.number_voices(store, rows)
    placed = []
    for entry, row in zip(entries, rows, strict=True):
        entry.outcome, entry.number = ADDED, row.n
        if not entry.cards or (entry.cards[0].vector and not comparable):
            entry.cards = cards.make_cards(row, engine.settings)
        placed += cards.placed(entry.cards, row.n, voices[passages.voice_of(row)])
    records.insert(store, rows)
    passages.insert(store, placed)
    return rows
