"""What both databases do alike in finding candidates: sign bits give a shortlist, and whole vectors order it."""

import numpy as np
import simsimd

from erstwhile.store.protocol import Ids, Store, Vector

SIGN_BYTES = 48
COPIES = 3
"""Passages of one digest that a result may hold."""
LENGTH_OFFSET = 90
"""A passage's weight of terms is divided by its length plus this, about three typical lengths."""


def signs(vector: Vector) -> bytes:
    """The signs of a vector's first dimensions, one bit each."""
    return np.packbits(vector[: SIGN_BYTES * 8] > 0).tobytes().ljust(SIGN_BYTES, b"\0")


def length(limit: int, choices: int) -> int:
    """How many to shortlist for `limit` results. Sign bits rank more roughly the more there are to choose from."""
    return 3 * limit + int(0.5 * choices**0.5)


def rescored(store: Store, vector: Vector, shortlist: list[int], limit: int) -> Ids:
    """The passages of a shortlist with the greatest dot product with `vector`."""
    found = store.rows("SELECT id, vector FROM passages WHERE id IN ? AND vector IS NOT NULL", shortlist)
    ids = np.array([row[0] for row in found], np.int64)
    if not found:
        return ids
    vectors = np.frombuffer(b"".join([row[1] for row in found]), np.int8).reshape(len(ids), -1)
    scores = np.asarray(simsimd.cdist(vector[None], vectors, metric="dot"))[0]
    return ids[np.lexsort((-ids, -scores))[:limit]]
