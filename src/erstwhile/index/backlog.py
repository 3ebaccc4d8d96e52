"""Encode the passages that were stored without vectors."""

from erstwhile.index import cards
from erstwhile.index.engine import Engine
from erstwhile.index.vectors import with_vectors
from erstwhile.store import passages, records
from erstwhile.types import Progress

_RECORDS_AT_ONCE = 256


def catch_up(engine: Engine, *, most: int | None = None, progress: Progress | None = None) -> int:
    """Encode up to `most` waiting records, last written first, and count them. Raises `ModelError` with no encoder."""
    store = engine.store
    total = passages.count_unencoded(store) if progress else None
    done = 0
    while most is None or done < most:
        with store.reading():
            waiting = passages.unencoded(store, min(_RECORDS_AT_ONCE, most - done) if most else _RECORDS_AT_ONCE)
            rows = records.by_numbers(store, waiting)
            bare = [card for number in rows for card in passages.of_record(store, number) if card.vector is None]
        if not bare:
            break
        encoder = engine.encoder()
        encoded = with_vectors(encoder, bare, [rows[card.record].text[slice(*cards.span(card))] for card in bare])
        with store.writing():
            if not engine.adopt(encoder):
                break
            passages.set_vectors(store, encoded)
        done += len(rows)
        if progress:
            progress(done, total)
    return done
