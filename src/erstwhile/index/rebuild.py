"""Make every passage and search index again from the records."""

from collections.abc import Sequence
from contextlib import suppress

from erstwhile.errors import ModelError
from erstwhile.index import cards
from erstwhile.index.backlog import catch_up
from erstwhile.index.engine import ENCODER_FINGERPRINT, ENCODER_NAME, Engine
from erstwhile.index.vectors import WORD_BYTES
from erstwhile.language.terms import content_spans
from erstwhile.store import derived, passages, records, state
from erstwhile.store.passages import Card
from erstwhile.store.records import Row
from erstwhile.types import Progress


def rebuild(engine: Engine, *, reembed: bool = False, progress: Progress | None = None) -> int:
    """Rebuild the derived data, and count the records. A passage that is unchanged keeps its vector.

    The indexes change in one transaction, so readers, and whoever opens the store after a crash, see the old ones or
    the new; other writers wait. Missing vectors then follow in batches, as after `wait=False`. `reembed` drops every
    vector and moves the store to the configured encoder; if that cannot be had, `ModelError` is raised first.
    """
    store = engine.store
    encoder = engine.models.encoder(engine.settings.encoder or state.setting(store, ENCODER_NAME)) if reembed else None
    with store.writing():
        if encoder:
            state.save_setting(store, ENCODER_NAME, encoder.name)
            state.save_setting(store, ENCODER_FINGERPRINT, encoder.fingerprint)
        count = _reindex(engine, None if reembed else derived.vector_size(store), progress)
    with suppress(ModelError):
        catch_up(engine, progress=progress)
    return count


def _reindex(engine: Engine, vector_size: int | None, progress: Progress | None) -> int:
    store = engine.store
    total, done, last = records.count(store), 0, 0
    derived.clear_indexes(store)
    while rows := records.after_number(store, last):
        old = {card.id: card for card in derived.take_cards(store, last, rows[-1].n)}
        index_rows(engine, rows, old, vector_size)
        done, last = done + len(rows), rows[-1].n
        if progress:
            progress(done, total)
    derived.take_cards(store, last, None)
    return done


def index_rows(engine: Engine, rows: Sequence[Row], old: dict[int, Card], vector_size: int | None) -> None:
    """Inside a write: index records that have no passages, with the vectors of those `old` cards that still fit."""
    voices = passages.number_voices(engine.store, rows)
    made = []
    for row in rows:
        for card in cards.placed(cards.make_cards(row, engine.settings), row.n, voices[passages.voice_of(row)]):
            before = old.get(card.id)
            fits = before and _fits(before, card, row, vector_size)
            made.append(card._replace(vector=before.vector, tokens=before.tokens) if before and fits else card)
    passages.insert(engine.store, made)


def _fits(old: Card, new: Card, row: Row, vector_size: int | None) -> bool:
    """Whether an old card's encoding is whole, and is of the same words."""
    if not isinstance(old.vector, bytes) or not isinstance(old.tokens, bytes) or len(old.vector) != vector_size:
        return False
    span = slice(cards.PROFILE["start"].itemsize + cards.PROFILE["stop"].itemsize)
    if not isinstance(old.profile, bytes) or (old.digest, old.profile[span]) != (new.digest, new.profile[span]):
        return False
    return len(old.tokens) == WORD_BYTES * len(content_spans(cards.passage(new, row.text)))
