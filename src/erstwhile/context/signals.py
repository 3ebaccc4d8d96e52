"""What is known of each candidate for a prompt, as numbers that mean the same in a store of any size.

A prompt is usually an order, not a question. What bears on it is a standing rule or the current setting of something
that it names, so the kind of statement and its place among rival statements count beside plain likeness.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from erstwhile.errors import ModelError
from erstwhile.index import cards, standing, vectors
from erstwhile.index.engine import Engine
from erstwhile.language.entities import entities_among
from erstwhile.language.prompts import Gist
from erstwhile.language.terms import TOKEN, content_spans, terms, words
from erstwhile.language.traits import TRAITS, count_traits
from erstwhile.recall.results import Hit
from erstwhile.store import passages, records
from erstwhile.store.passages import Card
from erstwhile.store.protocol import PASSAGE_BITS, View
from erstwhile.types import Source

Column = NDArray[np.float64]
Table = dict[str, Column]

_KINDS = ("rule", "change", "maybe", "social", "not", "role", "trouble", "past", "time", "number", "names", "asks")
_ASSUMED_SIZE = 200
"""A small store is treated as part of one this big, where a word that one passage holds is rare."""
_MOST_REPLACED = 3
_MOST_LATE = 6
_WORD_BITS = vectors.WORD_BYTES * 8


class Subject(NamedTuple):
    """One part of a prompt, analysed. Without an encoder it has no `vector` and no `signs`."""

    text: str
    terms: list[int]
    rarity: Column
    """For each term, from 0 (in every passage) to 1 (in none)."""
    known: Column
    vector: Column | None
    signs: Column | None
    word_rarity: Column


def gather(engine: Engine, view: View, gist: Gist, text: str, hits: Sequence[Hit]) -> tuple[list[Hit], Table]:
    """Those of `hits` that still exist, and their signals for one part of a prompt."""
    store = engine.store
    with store.reading():
        numbers = records.numbers_of(store, [hit.id for hit in hits])
        found = [(hit, card) for hit in hits if hit.id in numbers and (card := _card(engine, numbers[hit.id], hit))]
        if not found:
            return [], {}
        hits, own = [hit for hit, _ in found], [card for _, card in found]
        replaced = _replaced(engine, own, view.now)
        search, wanted = store.search(view), list(dict.fromkeys(terms(text)))
        counts, size = np.array(search.frequencies(wanted), float), search.size + _ASSUMED_SIZE
    rarity = np.log(size / (counts + 1)) / np.log(size)
    spans, by_term = content_spans(text), dict(zip(wanted, rarity, strict=True))
    word_rarity = np.array([max((by_term.get(t, 0) for t in terms(text[a:b])), default=0) for a, b in spans]) + 1e-3
    vector = signs = None
    with suppress(ModelError):  # the search has said why already
        if spans:
            encoded = engine.encoder().encode([text])[0]
            own = _encoded(engine, hits, own)
            vector, signs = encoded.vector.astype(float), _unpacked(vectors.word_signs(encoded, spans).tobytes())
    subject = Subject(text, wanted, rarity, (counts > 0).astype(float), vector, signs, word_rarity)
    table = _likeness(subject, own) | _statements(hits, own)
    table |= _among_rivals(subject, table, own, replaced)
    return list(hits), table | {name: np.full(len(own), value) for name, value in _prompt(subject, gist).items()}


def with_reranker(table: Table, logits: Column) -> Table:
    """The signals with what the cross-encoder made of the same candidates."""
    scaled = np.log1p(np.maximum(logits + 11.6, 0))  # what matters here lies close above its floor
    return table | {
        "reranker": scaled,
        "reranker_gap": scaled.max() - scaled,
        "reranker_best": _all(scaled.max(), scaled),
    }


def _card(engine: Engine, number: int, hit: Hit) -> Card | None:
    """The card of a hit's passage. Passages are in order, so a long record's is found by halving."""
    low, high = 0, min(hit.span[0], (1 << PASSAGE_BITS) - 1)
    while low <= high:
        middle = (low + high) // 2
        found = passages.by_ids(engine.store, [(number << PASSAGE_BITS) + middle])
        start, stop = cards.span(found[0]) if found else (len(hit.text) + 1, 0)
        if start <= hit.span[0] < stop:
            return found[0]
        low, high = (low, middle - 1) if start > hit.span[0] else (middle + 1, high)
    return None


def _encoded(engine: Engine, hits: Sequence[Hit], own: Sequence[Card]) -> list[Card]:
    """The cards, with vectors for the first few that are still waiting for theirs."""
    late = [(card, hit.passage) for card, hit in zip(own, hits, strict=True) if not card.vector][:_MOST_LATE]
    done = vectors.with_vectors(engine.encoder(), *zip(*late, strict=True)) if late else []
    return list(({card.id: card for card in own} | {card.id: card for card in done}).values())


def _replaced(engine: Engine, own: Sequence[Card], now: int | None) -> list[list[Card]]:
    """What each candidate replaced. A change seldom repeats the words that the prompt shares with the old value."""
    standings = standing.standings(engine, [card.record for card in own], now)
    older = [standings[card.record].replaces[-_MOST_REPLACED:] if card.record in standings else [] for card in own]
    found = passages.by_ids(engine.store, [number << PASSAGE_BITS for numbers in older for number in numbers])
    return [[card for card in found if card.record in numbers] for numbers in older]


def _likeness(subject: Subject, own: Sequence[Card]) -> Table:
    held = [set(memoryview(card.terms).cast("I")) for card in own]
    shared = np.array([[term in keys for term in subject.terms] for keys in held], float).reshape(len(own), -1)
    weighted = shared * subject.rarity
    named = {
        term for entity in entities_among(TOKEN.findall(subject.text)) if entity.certain for term in terms(entity.text)
    }
    table = {
        "shared": weighted.sum(axis=1) / (subject.rarity.sum() + 1e-9),
        "shared_count": np.log1p(weighted.sum(axis=1)),
        "shared_rarest": weighted.max(axis=1, initial=0),
        "shared_name": (weighted * [term in named for term in subject.terms]).max(axis=1, initial=0),
    }
    if subject.vector is None or subject.signs is None:
        return table
    matches = [subject.signs @ _unpacked(card.tokens or b"").T / _WORD_BITS for card in own]
    best = np.array([match.max(axis=1, initial=0) for match in matches])
    return table | {
        "cosine": _units(own, len(subject.vector)) @ subject.vector,
        "words": best @ subject.word_rarity / subject.word_rarity.sum(),
        "best_words": np.sort(best * subject.word_rarity, axis=1)[:, -2:].mean(axis=1),
        "words_back": np.array([match.max(axis=0).mean() if match.size else 0 for match in matches]),
    }


def _statements(hits: Sequence[Hit], own: Sequence[Card]) -> Table:
    traits = np.frombuffer(b"".join(card.profile for card in own), cards.PROFILE)["traits"].astype(float)
    table = {f"says_{kind}": np.minimum(traits[:, TRAITS.index(kind)], 2) for kind in _KINDS}
    return table | {
        "length": np.log(np.clip(traits[:, TRAITS.index("words")], 3, 60)),
        "rank": np.log([hit.rank for hit in hits]),
        "operator": np.array([hit.source.authority >= Source.VERIFIED.authority for hit in hits], float),
        "tool": np.array([hit.source == Source.TOOL for hit in hits], float),
    }


def _among_rivals(subject: Subject, table: Table, own: Sequence[Card], replaced: Sequence[Sequence[Card]]) -> Table:
    """How each candidate stands against the others, and against what it replaced."""
    match = _match(table)
    inherited = np.array([_match(_likeness(subject, older)).max() if older else 0 for older in replaced])
    if subject.vector is None:
        sets = [set(memoryview(card.terms).cast("I")) for card in own]
        alike = np.array([[len(a & b) / max((len(a) * len(b)) ** 0.5, 1) for b in sets] for a in sets])
    else:
        units = _units(own, len(subject.vector))
        alike = units @ units.T
    times = np.array([card.at for card in own])
    rivalry = np.maximum(alike - 0.25, 0) * match
    best = np.maximum(match, inherited)
    return {
        "gap": best.max() - best,
        "best": _all(best.max(), best),
        "replaces": np.array([bool(older) for older in replaced], float),
        "inherited": best - match,
        "later_rival": (rivalry * (times > times[:, None])).max(axis=1),
        "earlier_rival": (rivalry * (times < times[:, None])).max(axis=1),
        "crowd": np.log1p((best > best[:, None] - 0.05).sum(axis=1)),
    }


def _prompt(subject: Subject, gist: Gist) -> dict[str, float]:
    tokens = TOKEN.findall(subject.text)
    names = sum(entity.certain for entity in entities_among(tokens))
    traits = dict(zip(TRAITS, count_traits(tokens, names), strict=True))
    return {
        "prompt_known": float(subject.known.mean()) if subject.terms else 0,
        "prompt_length": float(np.log(np.clip(len(words(subject.text)), 1, 16))),
        "prompt_asks": min(traits["question"], 1),
        "prompt_social": min(traits["social"], 1),
        "prompt_automated": gist.automated,
    }


def _match(table: Table) -> Column:
    """One rough measure of likeness, from 0 to 1."""
    return (table["cosine"] + table["words"]) / 2 if "cosine" in table else table["shared"]


def _units(own: Sequence[Card], dimensions: int) -> Column:
    rows = np.array([np.frombuffer(card.vector or bytes(dimensions), np.int8) for card in own], float)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1))


def _unpacked(signs: bytes) -> Column:
    return np.unpackbits(np.frombuffer(signs, np.uint8)).reshape(-1, _WORD_BITS) * 2.0 - 1


def _all(value: float, like: Column) -> Column:
    return np.full(len(like), value)
