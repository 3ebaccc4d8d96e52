"""A piece of a question, made ready to match: its terms with their weights, its names, and its vectors."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from erstwhile.index.vectors import quantised, word_signs
from erstwhile.language import entities
from erstwhile.language.lexicon import NEVER_NAMES
from erstwhile.language.terms import Word, content_spans, word
from erstwhile.models import Encoder
from erstwhile.models.catalogue import ENGLISH_ENCODER
from erstwhile.models.english import ENGLISH, is_english_word, is_strange, language_of
from erstwhile.recall.scene import Floats, Scene
from erstwhile.recall.variants import find_variants
from erstwhile.store.protocol import Vector

MOST_WORDS = 48
_PAST_LATIN = "\u0370"


class Named(NamedTuple):
    """A name or identifier in the question that the store knows, and the mark that finds its records."""

    text: str
    mark: int
    holders: int


@dataclass(frozen=True)
class Probe:
    """Arrays are by term or by word; `shares[word, term]` says how much of a word each term stands for."""

    text: str
    words: list[Word]
    spans: list[tuple[int, int]]
    terms: list[int]
    counts: list[int]
    weights: Floats
    shares: Floats
    word_weights: Floats
    unseen: np.ndarray
    """By word: whether no record holds it."""
    legible: np.ndarray
    named: list[Named]
    unknown: list[str]
    vector: Floats | None
    signs: np.ndarray | None
    language: int
    corrections: dict[str, str]
    """For each mistyped word, what was meant."""
    capitalised: list[str]
    """Unseen words with a capital in mid-sentence, in a question that is not English: names, or else nouns."""

    @property
    def quantised(self) -> Vector | None:
        """The vector as the store compares it."""
        return None if self.vector is None else quantised(self.vector)

    def present(self) -> tuple[list[int], list[float]]:
        """The terms that some record holds, and their weights."""
        kept = [place for place, count in enumerate(self.counts) if count]
        return [self.terms[place] for place in kept], self.weights[kept].tolist()


def make_probe(scene: Scene, text: str) -> Probe:
    """Look up a text's words in the store and encode it."""
    spans = _distinct(text, content_spans(text))
    words = [word(text[start:end]) for start, end in spans]
    legible, language = _legible(scene.encoder, words), language_of(text)
    encoded = scene.encoded(text) if 2 * legible.sum() >= len(words) else None
    vector = encoded.centred if encoded and "semantic" not in scene.off else None
    owned = [list(dict.fromkeys(found.stems + found.verbatim)) for found in words]
    pairs = {f"{a.plain} {b.plain}": place for place, (a, b) in enumerate(zip(words, words[1:], strict=False))}  # noqa: RUF007
    counts = scene.counts([*chain(*owned), *filter(None, chain(*map(_marks, words)))])
    unseen = np.array([not _seen(found, counts) for found in words], np.bool_)
    # A word or two tell no language, unless one of them is known to be English.
    english = language == ENGLISH and (len(words) < len(text.split()) or any(is_english_word(w.plain) for w in words))
    variants = find_variants(scene, words, unseen.tolist(), vector, english=english)
    forms = {place: {word(one.token).stems[0]: one.share for one in own[::-1]} for place, own in variants.items()}
    counts |= scene.counts(list(chain(*forms.values())))
    terms = list(dict.fromkeys(chain(*owned, *forms.values())))
    weights = scene.rarity([counts[term] for term in terms])
    members = np.array([[term in own for term in terms] for own in owned], np.float32).reshape(len(words), len(terms))
    weighted = members * weights
    shares, word_weights = weighted / np.maximum(weighted.sum(1, keepdims=True), 1e-6), weighted.max(1, initial=0)
    for place, own in forms.items():  # a word is as rare as all its forms together
        columns = [terms.index(term) for term in own]
        word_weights[place] = scene.rarity([sum(counts[term] for term in (*owned[place], *own))])[0]
        weights[[*columns, terms.index(owned[place][0])]] = word_weights[place] * np.array([*own.values(), 1])
        shares[place, columns], unseen[place] = list(own.values()), False
    strangers = [(text[slice(*spans[place])], words[place]) for place in np.flatnonzero(unseen)]
    capitalised = _capitalised(text) if strangers else set()
    return Probe(
        text=text,
        words=words,
        spans=spans,
        terms=terms,
        counts=[counts[term] for term in terms],
        weights=weights,
        shares=shares,
        word_weights=word_weights,
        unseen=unseen,
        legible=legible,
        named=_named(scene, [_without_possessive(text[start:end]) for start, end in spans], words, pairs, counts),
        unknown=_unknown(strangers, capitalised, english=english),
        vector=vector,
        signs=word_signs(encoded, spans) if encoded and "tokens" not in scene.off else None,
        language=language,
        corrections={text[slice(*spans[at])]: own[0].token for at, own in variants.items() if own[0].corrects},
        capitalised=[token for token, _ in strangers if token in capitalised and not english],
    )


def _distinct(text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Each word once. Of a very long question, the identifiers and then the longest words."""
    first = {text[start:end].lower(): (start, end) for start, end in reversed(spans)}
    ranked = sorted(first.values(), key=lambda span: (not word(text[slice(*span)]).is_code, span[0] - span[1]))
    return sorted(ranked[:MOST_WORDS])


def _without_possessive(token: str) -> str:
    return token.removesuffix("'s").removesuffix("’s")


def _legible(encoder: Encoder | None, words: list[Word]) -> np.ndarray:
    """By word: whether the encoder can read it. To the English one, all words in another script look alike."""
    english = encoder is not None and encoder.name == ENGLISH_ENCODER
    return np.array([not english or found.plain[0] < _PAST_LATIN for found in words], np.bool_)


def _marks(found: Word) -> tuple[int, int]:
    """The marks of a word where it is capitalised and where it is surely a name; zeros where it can have none."""
    if found.verbatim or found.plain in NEVER_NAMES:
        return 0, 0
    return entities.any_form(found.plain), entities.as_name(found.plain)


def _seen(found: Word, counts: dict[int, int]) -> bool:
    """An identifier must be there as spelled, except that "#42" is also written "PR 42"."""
    exact = found.is_code and found.plain[0] != "#"
    return any(counts[term] for term in (found.verbatim if exact else found.stems + found.verbatim))


def _named(
    scene: Scene, shown: list[str], words: list[Word], pairs: dict[str, int], counts: dict[int, int]
) -> list[Named]:
    """A word is a name, however it was typed, if the store mostly has it as one."""
    single = {}
    for place, found in enumerate(words):
        capitalised, sure = _marks(found)
        anywhere = counts[found.stems[0]] if found.stems else 0
        if found.verbatim and counts[found.verbatim[0]]:
            single[place] = Named(shown[place], found.verbatim[0], counts[found.verbatim[0]])
        elif sure and (counts[sure] or shown[place][0].isupper()) and 2 * counts[capitalised] >= anywhere > 0:
            single[place] = Named(shown[place], capitalised, counts[capitalised])
    both = {entities.any_form(pair): at for pair, at in pairs.items() if at in single and at + 1 in single}
    for mark, count in scene.counts(list(both)).items():
        if count:
            single[both[mark]] = Named(f"{shown[both[mark]]} {shown[both[mark] + 1]}", mark, count)
            single.pop(both[mark] + 1, None)
    return list(single.values())


def _capitalised(text: str) -> set[str]:
    return {part for found in entities.find_entities(text) if found.certain for part in found.text.split()}


def _unknown(unseen: list[tuple[str, Word]], capitalised: set[str], *, english: bool) -> list[str]:
    """Unseen words that look like names: codes, and in English those that are capitalised, possessive or strange.

    Other languages capitalise nouns, and write a name in their own letters or with an ending.
    """
    names = []
    for token, found in unseen:
        bare = _without_possessive(token)
        strange = found.plain.isascii() and found.plain.isalpha() and is_strange(token)
        if found.is_code or (english and not found.verbatim and (bare in capitalised or bare != token or strange)):
            names.append(bare)
    return names
