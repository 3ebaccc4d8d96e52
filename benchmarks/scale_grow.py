"""Grow a store from a pool: an existing store of real, embedded messages.

The first pass copies the pool as it is. Each further pass copies it again under new sessions and times, with noise
added to the vectors. Cards are written directly, so no text is analysed or encoded.
"""

import sys
from itertools import groupby

import numpy as np

from erstwhile.index import cards
from erstwhile.index.engine import ENCODER_FINGERPRINT, ENCODER_NAME
from erstwhile.index.vectors import quantised
from erstwhile.store import passages, records, state
from erstwhile.store.protocol import PASSAGE_BITS
from erstwhile.types import DAY

NOISE = 0.6
"""Relative to the vector's length: a copy has a cosine of 0.86 with its original, and 0.74 with another copy."""
BATCH = 5_000


def grow(store, pool, size):
    """Add copies of the pool's records until the store has had `size` of them. It carries on where it stopped."""
    if not pool.rows("SELECT 1 FROM passages LIMIT 1") or passages.unencoded(pool, 1):
        sys.exit(f"{pool.location} must hold messages, all with their vectors")
    for name in (ENCODER_NAME, ENCODER_FINGERPRINT):
        state.save_setting(store, name, state.setting(pool, name))
    done, copy, last = map(int, (state.setting(store, "grown") or "0 0 0").split())
    while done < size:
        rows = records.after_number(pool, last, min(BATCH, size - done))
        if not rows:
            copy, last = copy + 1, 0
            continue
        done, last = done + len(rows), rows[-1].n
        with store.writing():
            add_copies(store, rows, cards_of(pool, rows, copy), copy)
            state.save_setting(store, "grown", f"{done} {copy} {last}")
        if done // 100_000 > (done - len(rows)) // 100_000:
            print(f"grown to {done:,}", file=sys.stderr)


def cards_of(pool, rows, copy):
    """The cards of a run of records, by record, with noise in their vectors unless this is the first copy."""
    query = f"SELECT {', '.join(passages.Card._fields)} FROM passages WHERE id >= ? AND id < ? ORDER BY id"
    found = [passages.Card(*row) for row in pool.rows(query, rows[0].n << PASSAGE_BITS, rows[-1].n + 1 << PASSAGE_BITS)]
    if copy:
        vectors = np.frombuffer(b"".join(card.vector for card in found), np.int8).reshape(len(found), -1)
        noise = np.random.default_rng([copy, rows[0].n]).standard_normal(vectors.shape, np.float32)
        moved = vectors + noise * np.float32(NOISE * vectors.std())
        moved /= np.linalg.norm(moved, axis=1, keepdims=True)
        found = [card._replace(vector=quantised(row).tobytes()) for card, row in zip(found, moved, strict=True)]
    return {record: list(own) for record, own in groupby(found, lambda card: card.record)}


def add_copies(store, originals, cards_by_record, copy):
    numbers = records.reserve_numbers(store, len(originals))
    rows = [
        row._replace(n=n, id=f"{row.id}{copy}", at=row.at - copy * DAY, session=row.session and f"{row.session}~{copy}")
        for row, n in zip(originals, numbers, strict=True)
    ]
    voices = passages.number_voices(store, rows)
    placed = []
    for original, row in zip(originals, rows, strict=True):
        own = [moved_to(row, card, copy) for card in cards_by_record[original.n]]
        placed += cards.placed(own, row.n, voices[passages.voice_of(row)])
    records.insert(store, rows)
    passages.insert(store, placed)


def moved_to(row, card, copy):
    """A card as if made from `row`. A copy gets a digest of its own, or search would pass over it as a repeat."""
    position = card.id % (1 << PASSAGE_BITS)
    thread = None if row.session is None else records.key_of(f"{row.scope}\0{row.session}")
    profile = np.frombuffer(card.profile, cards.PROFILE).copy()
    profile["thread"] = thread or 0
    changes = {"thread": None if position else thread, "profile": profile.tobytes(), "digest": card.digest ^ copy}
    return card._replace(id=position, at=row.at, **changes)
