"""Make what is derived from the records again: batch by batch when the analyser or the encoder has changed, and all
at once when it is damaged."""

from collections.abc import Sequence
from contextlib import suppress

from erstwhile.errors import ModelError
from erstwhile.index import cards
from erstwhile.index.engine import ENCODER_FINGERPRINT, ENCODER_NAME, Engine
from erstwhile.index.vectors import WORD_BYTES
from erstwhile.language.terms import content_spans
from erstwhile.store import derived, passages, records, state
from erstwhile.store.passages import Card
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.types import Progress

_BATCH_RECORDS, _BATCH_CHARACTERS = 500, 400_000
_ENCODER_MOVED = "encoder_moved"


def outdated_through(store: Store) -> int:
    """The highest number of a record whose passages are outdated, or 0."""
    version = derived.version(store)
    return version.outdated if version.analyser in (None, cards.ANALYSER) else state.counters(store)["records"]


def is_pending(engine: Engine) -> bool:
    """Whether there is anything to rebuild, as far as can be told without loading a model."""
    return bool(outdated_through(engine.store)) or derived.version(engine.store).encoding or _may_move(engine)


def current_cards(engine: Engine, ids: Sequence[int]) -> list[Card]:
    """Those of the cards that exist. Outdated ones are made afresh for this read, so that none is misread."""
    found, through = passages.by_ids(engine.store, ids), outdated_through(engine.store)
    old = {card.id: card for card in found if card.record <= through}
    if not old:
        return found
    voices = {card.record: card.voice for card in old.values()}
    made = [
        _keeping_vector(card, old[card.id], row)
        for row in records.by_numbers(engine.store, list(voices)).values()
        for card in cards.placed(cards.make_cards(row, engine.settings), row.n, voices[row.n])
        if card.id in old
    ]
    return made + [card for card in found if card.record > through]


def adopt_analyser(engine: Engine) -> None:
    """Inside a write, before passages are added: mark those of any other analyser as outdated."""
    recorded = derived.version(engine.store).analyser
    if recorded != cards.ANALYSER:
        derived.outdate(engine.store, cards.ANALYSER)
        if recorded:
            engine.rebuild_needed()


def adopt_encoder(engine: Engine, *, afresh: bool = False) -> None:
    """Mark every vector as outdated, if the encoder that is wanted is not the store's or `afresh` is set.

    An engine does this by itself only once, so two that want different encoders do not undo each other for ever.
    """
    if not (afresh or _may_move(engine)):
        return
    store = engine.store
    encoder = engine.models.encoder() if engine.has_former_default() else engine.wanted_encoder()
    with store.writing():
        if afresh or state.setting(store, ENCODER_FINGERPRINT) != encoder.fingerprint:
            derived.outdate(store, cards.ANALYSER, vectors=True)
        engine.record(encoder)
    engine.caches[_ENCODER_MOVED] = True


def reindex(engine: Engine, *, most: int | None = None, progress: Progress | None = None) -> int:
    """Remake the passages of up to `most` outdated records, last written first, and count them.

    Each batch commits with the mark of how far the work has come, so any process can take it up after a kill.
    """
    store, done = engine.store, 0
    with suppress(ModelError):
        adopt_encoder(engine)
    if derived.version(store).analyser not in (None, cards.ANALYSER):
        with store.writing():
            adopt_analyser(engine)
    total = records.count_through(store, outdated_through(store)) if progress else None
    while (most is None or done < most) and (version := derived.version(store)).outdated:
        if version.analyser != cards.ANALYSER:  # another release has taken the store over meanwhile
            break
        rows = _next_batch(store, version.outdated, _BATCH_RECORDS if most is None else most - done)
        made = {row.n: cards.make_cards(row, engine.settings) for row in rows}
        with store.writing():
            if derived.version(store) != version:  # another worker did this batch
                continue
            alive = records.ids_of(store, list(made))
            _replace(store, [row for row in rows if row.n in alive], made, keep_vectors=not version.vectors)
            derived.advance(store, rows[-1].n - 1 if rows else 0)
        done += len(rows)
        if progress:
            progress(done, total and max(total, done))
    return done


def repair(engine: Engine, progress: Progress | None = None) -> int:
    """Replace all passages and search indexes, trusting none of them, and count the records.

    It is one transaction, so readers, and whoever opens the store after a crash, see the old ones or the new.
    """
    store = engine.store
    with store.writing():
        size = None if derived.version(store).vectors else derived.vector_size(store)
        total, done, last = records.count(store), 0, 0
        derived.clear_indexes(store)
        while rows := records.after_number(store, last):
            old = derived.take_cards(store, last, rows[-1].n)
            whole = [card for card in old if isinstance(card.vector, bytes) and len(card.vector) == size]
            _insert(store, rows, {row.n: cards.make_cards(row, engine.settings) for row in rows}, whole)
            done, last = done + len(rows), rows[-1].n
            if progress:
                progress(done, total)
        derived.take_cards(store, last, None)
        derived.outdate(store, cards.ANALYSER)
        derived.advance(store, 0)
    return done


def _may_move(engine: Engine) -> bool:
    if _ENCODER_MOVED in engine.caches or {"semantic", "tokens"} <= engine.off:
        return False
    recorded = state.setting(engine.store, ENCODER_NAME)
    differs = engine.settings.encoder not in (None, recorded) or engine.saw_other_vectors
    return recorded is not None and (differs or engine.has_former_default())


def _next_batch(store: Store, through: int, most: int) -> list[Row]:
    rows, characters = [], 0
    for row in records.through_number(store, through, min(most, _BATCH_RECORDS)):
        rows.append(row)
        if (characters := characters + len(row.text)) >= _BATCH_CHARACTERS:
            break
    return rows


def _replace(store: Store, rows: Sequence[Row], made: dict[int, list[Card]], *, keep_vectors: bool) -> None:
    old = passages.delete(store, [row.n for row in rows])
    _insert(store, rows, made, old if keep_vectors else [])


def _insert(store: Store, rows: Sequence[Row], made: dict[int, list[Card]], old: Sequence[Card]) -> None:
    voices, before = passages.number_voices(store, rows), {card.id: card for card in old}
    placed = [
        _keeping_vector(card, before[card.id], row) if card.id in before else card
        for row in rows
        for card in cards.placed(made[row.n], row.n, voices[passages.voice_of(row)])
    ]
    passages.insert(store, placed)


def _keeping_vector(new: Card, old: Card, row: Row) -> Card:
    """`new`, with the old card's encoding if that is whole and is of the same words."""
    if not all(isinstance(blob, bytes) for blob in (old.vector, old.tokens, old.profile)):
        return new
    span = slice(cards.PROFILE["start"].itemsize + cards.PROFILE["stop"].itemsize)
    words = len(content_spans(cards.passage(new, row.text)))
    fits = (old.digest, old.profile[span], len(old.tokens or b"")) == (
        new.digest,
        new.profile[span],
        WORD_BYTES * words,
    )
    return new._replace(vector=old.vector, tokens=old.tokens) if fits else new
