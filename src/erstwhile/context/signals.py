"""What is known of each candidate for a prompt, as numbers that mean the same in a store of any size.

A prompt is usually an order, not a question. What bears on it is a standing rule or the current setting of something
that it names, so the kind of statement counts beside plain likeness. The search's own score is left out: it is fitted
to questions, and may be refitted on a user's store.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from erstwhile.errors import ModelError
from erstwhile.index import cards, standing, vectors
from erstwhile.index.engine import Engine
from erstwhile.index.rebuild import current_cards
from erstwhile.language.terms import TOKEN, content_spans, terms
from erstwhile.language.traits import TRAITS, count_traits
from erstwhile.recall.results import Hit
from erstwhile.store import records
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS, View
from erstwhile.types import DAY, Source

Column = NDArray[np.float64]
Table = dict[str, Column]
"""One row for each candidate. A name that starts with `_` is not a signal, but what `rivals` works from."""

_VALUES = ("money", "clock", "percent", "length", "names", "time", "role", "number")
_DECIDERS = (Source.OPERATOR, Source.VERIFIED, Source.AGENT)
_ASSUMED_SIZE = 200
"""A small store is treated as part of one this much bigger, where a word that one passage holds is rare."""
_FEW = 100
_UNRELATED = 0.2
_TWINS = 0.55
_MOST_REPLACED = 3
_MOST_LATE = 6
_WORD_BITS = vectors.WORD_BYTES * 8
_BUCKETS = 512


class Subject(NamedTuple):
    """One part of a prompt, analysed. Without an encoder it has no `vector` and no `signs`."""

    rarity: dict[int, float]
    """For each term, from 0 (in every passage) to 1 (in none)."""
    word_rarity: Column
    vector: Column | None = None
    signs: Column | None = None


def gather(engine: Engine, view: View, text: str, hits: Sequence[Hit]) -> tuple[list[Hit], Table]:
    """Those of `hits` that still exist, and their signals for one part of a prompt."""
    store, wanted, spans = engine.store, list(dict.fromkeys(terms(text))), content_spans(text)
    with store.reading():
        numbers = records.numbers_of(store, [hit.id for hit in hits])
        found = [(hit, card) for hit in hits if hit.id in numbers and (card := _card(engine, numbers[hit.id], hit))]
        if not found or not spans:
            return [], {}
        found = [pair for pair, other in zip(found, _about_another(wanted, found), strict=True) if not other]
        hits, own = [hit for hit, _ in found], [card for _, card in found]
        replaced, search = _replaced(engine, own, view.now), store.search(view)
        counts, size = np.array(search.frequencies(wanted), float), search.size + _ASSUMED_SIZE
    rarity = dict(zip(wanted, np.log(size / (counts + 1)) / np.log(size), strict=True))
    by_word = [max((rarity.get(term, 0) for term in terms(text[start:end])), default=0) for start, end in spans]
    subject = Subject(rarity, np.array(by_word) + 1e-3)
    with suppress(ModelError):  # the search has said why already
        encoded, own = engine.encoder().encode([text])[0], _encoded(engine, hits, own)
        signs = _unpacked(vectors.word_signs(encoded, spans).tobytes())
        subject = subject._replace(vector=encoded.vector.astype(float), signs=signs)
    table = _likeness(subject, own) | _statements(hits, own)
    inherited = np.array([_likeness(subject, older)["_match"].max() if older else 0 for older in replaced])
    table["inherited"] = np.maximum(inherited - table["_match"], 0)
    # Being the best of a few proves nothing: a candidate must have something in common with the prompt.
    related = (table["shared"] > 0) | (table.get("cosine", 0) > _UNRELATED) | (inherited > _UNRELATED)
    table["_related"] = related.astype(float)
    traits = dict(zip(TRAITS, count_traits(TOKEN.findall(text), 0), strict=True))
    for name, trait in (("prompt_asks", "question"), ("prompt_social", "social")):
        table[name] = np.full(len(own), min(traits[trait], 1), float)
    table["prompt_known"] = np.full(len(own), np.mean(counts > 0))
    table["few_records"] = np.full(len(own), 1 - np.log(min(size - _ASSUMED_SIZE + 1, _FEW)) / np.log(_FEW))
    return list(hits), table


def _card(engine: Engine, number: int, hit: Hit) -> Card | None:
    """The card of a hit's passage. Passages are in order, so a long record's is found by halving."""
    low, high = 0, min(hit.span[0], (1 << PASSAGE_BITS) - 1)
    while low <= high:
        middle = (low + high) // 2
        found = current_cards(engine, [(number << PASSAGE_BITS) + middle])
        start, stop = cards.span(found[0]) if found else (len(hit.text) + 1, 0)
        if start <= hit.span[0] < stop:
            return found[0]
        low, high = (low, middle - 1) if start > hit.span[0] else (middle + 1, high)
    return None


def _about_another(wanted: Sequence[int], found: Sequence[tuple[Hit, Card]]) -> list[bool]:
    """Which candidates say of something else what another, in nearly the same words, says of the prompt's subject.

    "The lathe is insured for 400" must not pass for a newer version of "The kiln is insured for 300".
    """
    held = [cards.terms_of(card) for _, card in found]
    asked = [keys.intersection(wanted) for keys in held]
    changes = _traits([card for _, card in found])["change"]
    return [
        not change
        and any(
            mine < theirs and 2 * len(keys & others) >= _TWINS * (len(keys) + len(others))
            for others, theirs in zip(held, asked, strict=True)
        )
        for keys, mine, change in zip(held, asked, changes, strict=True)
    ]


def _encoded(engine: Engine, hits: Sequence[Hit], own: Sequence[Card]) -> list[Card]:
    """The cards, with vectors for the first few that are still waiting for theirs."""
    late = [place for place, card in enumerate(own) if not card.vector][:_MOST_LATE]
    done = vectors.with_vectors(engine.encoder(), [own[n] for n in late], [hits[n].passage for n in late])
    return list({card.id: card for card in (*own, *done)}.values())


def _replaced(engine: Engine, own: Sequence[Card], now: int | None) -> list[list[Card]]:
    """What each candidate replaced. A change seldom repeats the words that the prompt shares with the old value."""
    standings = standing.standings(engine, [card.record for card in own], now)
    older = [standings[card.record].replaces[-_MOST_REPLACED:] if card.record in standings else [] for card in own]
    found = current_cards(engine, [number << PASSAGE_BITS for numbers in older for number in numbers])
    return [[card for card in found if card.record in numbers] for numbers in older]


def _likeness(subject: Subject, own: Sequence[Card]) -> Table:
    held = [cards.terms_of(card) for card in own]
    shared = np.array([[rarity * (term in keys) for term, rarity in subject.rarity.items()] for keys in held])
    share = shared.sum(axis=1) / (sum(subject.rarity.values()) + 1e-9)
    table = {
        "shared": share,
        "shared_count": np.log1p(shared.sum(axis=1)),
        "shared_rarest": shared.max(axis=1),
        "shared_several": (np.count_nonzero(shared, axis=1) > 1).astype(float),
        "covered": np.count_nonzero(shared, axis=1) / np.array([len(keys) + 1 for keys in held]),
        # An earlier order in much the same words matches very well, and tells the agent nothing.
        "adds_nothing": np.array([keys <= subject.rarity.keys() for keys in held], float),
    }
    if subject.vector is None or subject.signs is None:
        bags = [np.bincount([term % _BUCKETS for term in keys] or [0], minlength=_BUCKETS) for keys in held]
        return table | {"_match": share, "_unit": unit_rows(np.array(bags, float))}
    blank = bytes(len(subject.vector))
    units = unit_rows(np.array([np.frombuffer(card.vector or blank, np.int8) for card in own], float))
    best = np.array([(subject.signs @ _unpacked(card.tokens or b"").T).max(axis=1, initial=0) for card in own])
    weighted = best / _WORD_BITS * subject.word_rarity
    cosine, words = units @ subject.vector, weighted.sum(axis=1) / subject.word_rarity.sum()
    table |= {"cosine": cosine, "words": words, "best_words": np.sort(weighted, axis=1)[:, -2:].mean(axis=1)}
    return table | {"_match": np.maximum(cosine + words, 0) / 2, "_unit": units}


def _statements(hits: Sequence[Hit], own: Sequence[Card]) -> Table:
    traits = _traits(own)
    traits["number"] = traits["number"] + traits["count"]
    decides = np.array([hit.source in _DECIDERS for hit in hits])
    return {f"says_{kind}": np.minimum(traits[kind], 2) for kind in ("rule", "social", "names", "asks")} | {
        "length": np.log(np.clip(traits["words"], 10, 60)),
        "operator": np.array([hit.source.authority >= Source.VERIFIED.authority for hit in hits], float),
        "_firm": (decides & (traits["maybe"] + traits["asks"] == 0)).astype(float),
        "_order": np.lexsort(([card.id for card in own], [card.at for card in own])).argsort().astype(float),
        "_day": np.array([card.at / DAY for card in own]),
        "_values": np.minimum(np.column_stack([traits[kind] for kind in _VALUES]), 1),
    }


def _traits(own: Sequence[Card]) -> Table:
    counts = np.frombuffer(b"".join(card.profile for card in own), cards.PROFILE)["traits"].astype(float)
    return dict(zip(TRAITS, counts.T, strict=True))


def unit_rows(rows: Column) -> Column:
    """Each row at unit length, unless it is all zeros."""
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1))


def _unpacked(signs: bytes) -> Column:
    return np.unpackbits(np.frombuffer(signs, np.uint8)).reshape(-1, _WORD_BITS) * 2.0 - 1
