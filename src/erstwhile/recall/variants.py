"""Find how the store spells a question's words: inflected, with an article attached, or without the typing mistake.

No index holds words, so they are read from a few passages: those with words that begin or end alike, and those nearest
in meaning.
"""

from collections.abc import Sequence
from typing import NamedTuple

from erstwhile.index import cards
from erstwhile.index.vectors import quantised
from erstwhile.language import spelling
from erstwhile.language.terms import TOKEN, Word, word
from erstwhile.models.english import is_english_word
from erstwhile.recall.scene import Floats, Scene
from erstwhile.store import records

_MOST_WORDS, _MOST_VARIANTS = 8, 6
_FOR_EACH, _FOR_ALL = 5, 10
"""Passages that are read for each word, and for the whole question by its words and by its meaning."""
_SLIP = 0.8


class Variant(NamedTuple):
    """A word as a record spells it, and how far it stands for the one in the question."""

    token: str
    share: float
    corrects: bool
    """Whether the question's word, which no record has, is this one mistyped."""


def find_variants(
    scene: Scene, words: Sequence[Word], unseen: Sequence[bool], vector: Floats | None, *, english: bool
) -> dict[int, list[Variant]]:
    """By place in `words`, best first. In English the stemmer knows the forms, so only mistakes are looked for."""
    places = [
        place
        for place, found in enumerate(words)
        if (unseen[place] or not english) and spelling.is_spelt(found) and not is_english_word(found.plain)
    ]
    places = sorted(places, key=lambda place: -len(words[place].plain))[:_MOST_WORDS]
    if not places or "keyword" in scene.off:
        return {}
    held = _words_near(scene, [words[place] for place in places], words, vector)
    found = {}
    for place in places:
        typed, variants = words[place], []
        for other, token in held.items():
            if other.stems != typed.stems:
                slip = unseen[place] and spelling.is_slip(typed.plain, other.plain)
                if share := max(slip * _SLIP, 0 if english else spelling.kinship(typed.plain, other.plain)):
                    variants.append(Variant(token, share, slip and (english or is_english_word(other.plain))))
        variants.sort(key=lambda one: (-one.share, abs(len(one.token) - len(typed.plain)), one.token))
        found[place] = variants[:_MOST_VARIANTS]
    return {place: variants for place, variants in found.items() if variants}


def _words_near(scene: Scene, doubtful: list[Word], words: Sequence[Word], vector: Floats | None) -> dict[Word, str]:
    def best(terms: list[int], limit: int) -> list[int]:
        counts = {term: count for term, count in scene.counts(terms).items() if count}
        weights = scene.rarity(list(counts.values())).tolist()
        return list(scene.search.matching(list(counts), weights, limit).tolist()) if counts else []

    marks = [list(spelling.ends(found)) for found in doubtful]
    ids = [id for own in marks for id in best(own, _FOR_EACH)]
    ids += best([*(mark for own in marks for mark in own), *(term for one in words for term in one.stems)], _FOR_ALL)
    ids += [] if vector is None else scene.search.nearest(quantised(vector), _FOR_ALL).tolist()
    near = scene.cards(sorted(set(ids)))
    rows = records.by_numbers(scene.engine.store, list({card.record for card in near}))
    tokens = {token for card in near for token in TOKEN.findall(cards.passage(card, rows[card.record].text))}
    return {word(token): token for token in sorted(tokens) if spelling.ends(word(token))}
