"""Bring the index level with the records: remake outdated passages, and encode those that have no vectors."""

from erstwhile.errors import StoreError
from erstwhile.index import cards, rebuild
from erstwhile.index.engine import Engine
from erstwhile.index.vectors import encodings, with_vectors
from erstwhile.store import backlog, derived, passages, records
from erstwhile.types import Progress

_RECORDS_AT_ONCE = 256


def catch_up(engine: Engine, *, most: int | None = None, progress: Progress | None = None) -> int:
    """Index up to `most` waiting records, last written first, and count them. Raises `ModelError` with no encoder.

    Callers in other threads and processes, or on other machines, share the work.
    """
    store = engine.store
    reindexed = rebuild.reindex(engine, most=most, progress=progress)
    if derived.version(store).vectors:
        return reindexed
    total = passages.count_unencoded(store) if progress else None
    done = 0
    while (most is None or done < most) and passages.unencoded(store, 1):
        encoder = engine.encoder()
        taken = backlog.take(store, _RECORDS_AT_ONCE if most is None else min(_RECORDS_AT_ONCE, most - done))
        with store.reading():
            bare = backlog.bare_cards(store, taken)
            rows = records.by_numbers(store, list({card.record for card in bare}))
        if len(rows) < len({card.record for card in bare}):
            raise StoreError(f"{store.location} has passages of no record; `erstwhile doctor --repair` removes them")
        made = dict(encodings(encoder, (cards.passage(card, rows[card.record].text) for card in bare)))
        encoded = [one for card in bare for one in with_vectors([card], rows[card.record].text, made)]
        with store.writing():
            if not engine.adopt(encoder):
                break
            passages.set_vectors(store, encoded)
        done += len(rows)
        if progress:
            progress(done, total and max(total, done))
    derived.finish(store)
    return max(done, reindexed)
