"""Terms as the lexemes of a full-text index, and the queries that find passages by them. All are made of numbers."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from math import prod
from zlib import crc32

from erstwhile.store.protocol import Posting

SAMPLE = 32
"""One posting in this many is also kept in the sample."""
_CORRELATION = 3
"""Terms of one question occur together about this many times more often than by chance."""
_MOST_COMBINED = 8


def document(posting: Posting) -> str:
    """A passage as a `tsvector`."""
    return " ".join([f"v{posting.voice}", *map("{:x}".format, posting.terms)])


def sampled(posting: Posting) -> bool:
    """Whether a posting is in the sample. That depends on nothing else in the store, such as other scopes."""
    return crc32(f"{posting.at} {posting.digest} {posting.length}".encode()) % SAMPLE == 0


def any_term(terms: Iterable[int]) -> str:
    """The query for passages with any of `terms`."""
    return "|".join(f"{term:x}" for term in terms)


def any_voice(voices: Iterable[int]) -> str:
    """The query for passages in any of `voices`."""
    return "|".join(f"v{voice}" for voice in voices)


def promising(counts: Mapping[int, int], weights: Mapping[int, float], size: int, budget: int) -> tuple[str, int]:
    """A query for about `budget` of the passages likeliest to score best, and how many terms it takes singly.

    Those are the passages with a rare term, or with two or three common ones. Scoring all that hold any term would
    cost time in proportion to the store. `counts` says how many of `size` passages hold each term.
    """
    order = sorted(counts, key=lambda term: (counts[term] / weights[term], term))
    if min(size, sum(counts.values())) <= 2 * budget:
        return any_term(order), len(order)
    single, spent = 0, 0.0
    while spent + counts[order[single]] <= budget:
        spent += counts[order[single]]
        single += 1
    common = sorted(order[single:], key=lambda term: -weights[term])[:_MOST_COMBINED]
    groups: list[tuple[int, ...]] = [(term,) for term in order[:single]]
    for width in (2, 3):
        for group in sorted(combinations(common, width), key=lambda group: -sum(map(weights.__getitem__, group))):
            expected = size * prod(counts[term] / size for term in group) * _CORRELATION ** (width - 1)
            if spent + expected <= 2 * budget and not any(set(chosen) < set(group) for chosen in groups):
                groups.append(group)
                spent += expected
    return "|".join("&".join(f"{term:x}" for term in group) for group in groups), single
