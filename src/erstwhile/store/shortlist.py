"""What both databases do alike in finding candidates: sign bits give a shortlist, and whole vectors order it."""

import numpy as np
import simsimd

from erstwhile.store.protocol import Ids, Store, Vector

SIGN_BYTES = 48
COPIES = 3
"""Passages of one digest that a result may hold."""
COPIES_SHORTLISTED = 3 * COPIES
"""More, since only whole vectors can tell which passages of a long record are its best."""
LENGTH_OFFSET = 90
"""A passage's weight of terms is divided by its length plus this, about three typical lengths."""


def signs(vector: Vector) -> bytes:
    """The signs of a vector's first dimensions, one bit each."""
    return np.packbits(vector[: SIGN_BYTES * 8] > 0).tobytes().ljust(SIGN_BYTES, b"\0")


def length(limit: int, choices: int) -> int:
    """How many to shortlist for `limit` results. Sign bits rank more roughly the more there are to choose from."""
    return 3 * limit + int(0.3 * choices**0.5)


def long_length(limit: int, choices: int) -> int:
    """How many to take by Hamming distance alone, which is rougher again than `lean`."""
    return 3 * limit + int(10 * choices**0.5)


def lean(vector: Vector, bits: np.ndarray) -> np.ndarray:
    """For rows of sign bits, how far each leans towards a whole vector: a bit counts as much as its dimension."""
    query = np.ascontiguousarray(vector[: SIGN_BYTES * 8])
    ones = np.unpackbits(bits, axis=1, count=len(query)).view(np.int8)
    return np.asarray(simsimd.cdist(query[None], ones, metric="dot")).ravel()


def rescored(store: Store, vector: Vector, shortlist: list[int], limit: int) -> Ids:
    """The passages of a shortlist with the greatest dot product with `vector`."""
    found = store.rows("SELECT id, at, digest, vector FROM passages WHERE id IN ? AND vector IS NOT NULL", shortlist)
    if not found:
        return np.zeros(0, np.int64)
    *numbers, blobs = zip(*found, strict=True)
    ids, at, digests = np.array(numbers, np.int64)
    vectors = np.frombuffer(b"".join(blobs), np.int8).reshape(len(ids), -1)
    order = np.lexsort((-ids, -at, -np.asarray(simsimd.cdist(vector[None], vectors, metric="dot"))[0]))
    best: Ids = ids[order[copy_numbers(digests[order]) < COPIES][:limit]]
    return best


def copy_numbers(digests: np.ndarray) -> np.ndarray:
    """For each digest, how many equal ones come before it."""
    order = np.argsort(digests, kind="stable")
    ordered = digests[order]
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return numbers
