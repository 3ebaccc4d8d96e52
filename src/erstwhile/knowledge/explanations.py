"""Notice causes in plain text.

An explanation names an effect on one side of a causal cue and a cause on the other. Each side is tied to the earlier
record that shares its rare names or words, so the links run from the cause, through the explanation, to the event.
When things were said only rules candidates out: it never ties them.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from erstwhile.index import cards, stated
from erstwhile.index.engine import Engine
from erstwhile.language.entities import find_entities
from erstwhile.language.terms import words
from erstwhile.language.traits import TRAITS
from erstwhile.store import links, passages, records
from erstwhile.store.links import Link
from erstwhile.store.protocol import PASSAGE_BITS, Search, View
from erstwhile.store.records import Row
from erstwhile.versions.partners import is_conversation

_CAUSE_FOLLOWS = (
    r"because|caused by|due to|owing to|triggered by|brought on by|(?:root )?cause(?: was| is| of|:)|root cause"
    r"|traced (?:\S+ ){0,4}?to|(?:a|the) result of|(?:resulted|stemmed|stems) from|the (?:culprit|reason) (?:was|is)"
)
_EFFECT_FOLLOWS = r"caused|causing|led to|resulted in|triggered|(?:which|that)(?: is|['’]s) why|which meant|as a result"
_CUE = re.compile(rf"\b(?:({_CAUSE_FOLLOWS})|{_EFFECT_FOLLOWS})(?!\w)", re.IGNORECASE)
_HINTS = (
    *("caus", "due to", "owing", "trigger", "brought", "traced", "result"),
    *("stem", "culprit", "reason", "led to", "why", "meant"),
)
"""Every cue holds one of these, which are far quicker to look for."""
_DOUBTED = re.compile(r"(?:\bnot|n['’]t|\bnever|\bmaybe|\bmight|\bmay|\bcould|\bif|\bperhaps)(?: \w+){0,2} $", re.I)
_SENTENCE_END = re.compile(r"[.!](?=\s|$)|[?\n]")
_CAUSE_OF = re.compile(r"cause of (.{1,200}?) (?:was|is) (.*)", re.IGNORECASE | re.DOTALL)
_HAPPENED = [TRAITS.index(trait) for trait in ("past", "change", "trouble", "stop")]
_UNSURE = [TRAITS.index(trait) for trait in ("question", "maybe")]
_RARE = 8
_ENOUGH = 2
"""Rare plain words that it takes to tie two records."""
_LEAST_COSINE = 0.3
_MOST_CAUSES = 2


def sides(text: str) -> tuple[str, str] | None:
    """The effect and the cause that a text asserts, if it does."""
    lowered = text.lower()
    cue = _CUE.search(text) if any(hint in lowered for hint in _HINTS) else None
    if not cue or _DOUBTED.search(text[max(0, cue.start() - 40) : cue.start()]):
        return None
    stop = _SENTENCE_END.search(text, cue.end())
    if stop and stop[0] == "?":
        return None
    before, after = text[: cue.start()], text[cue.end() : stop.start() if stop else None]
    if cue[1] and "," in after and before.rstrip()[-1:] in ("", ".", "!"):  # "Because of this, that."
        cause, _, effect = after.partition(",")
        return effect, cause
    if cue[0].lower().endswith("cause of") and (named := _CAUSE_OF.search(text, cue.start())):
        return named[1], named[2]
    return (before, after) if cue[1] else (after, before)


def noticed_causes(engine: Engine, scope: str, rows: Sequence[Row]) -> Iterator[Link]:
    """The links that the explanations among one scope's `rows` make. Call it inside `reading`."""
    search = None
    for row in filter(is_conversation, rows):
        if not (told := sides(row.text)):
            continue
        search = search or engine.store.search(View(scope=scope))
        event, strength = next(_tied(engine, search, row, _worth(told[0], names=False), row.at), (None, 0.0))
        if event:
            yield stated.link_to(event, (links.CAUSED_BY, row), event.at, links.NOTICED, strength)
        causes = _tied(engine, search, row, _worth(told[1], names=True), event.at if event else row.at, event)
        for _, (cause, strength) in zip(range(_MOST_CAUSES), causes, strict=False):
            yield stated.link_to(row, (links.CAUSED_BY, cause), row.at, links.NOTICED, strength)


def _worth(side: str, *, names: bool) -> dict[int, int]:
    """What each word of one side counts for. An identifier can stand for an event; a name only takes part in one."""
    entities = find_entities(f"and {side}") if names else ()  # so that its first word does not open a sentence
    named = {found for entity in entities if entity.certain for found in words(entity.text)}
    return {(one.verbatim or one.stems)[0]: _ENOUGH if one.is_code or one in named else 1 for one in words(side)}


def _tied(
    engine: Engine, search: Search, explanation: Row, worth: dict[int, int], until: int, taken: Row | None = None
) -> Iterator[tuple[Row, float]]:
    """Records of something that happened, said by `until`, best first; each ties on words that no better one did."""
    most = _RARE + search.size // 2_000
    rare = [key for key, count in zip(worth, search.frequencies(list(worth)), strict=True) if 1 < count <= most]
    shared: dict[int, set[int]] = {}
    for key, holders in zip(rare, search.holding(rare, most), strict=True):
        for id in holders.tolist():
            shared.setdefault(id, set()).add(key)
    weights = Counter({id: sum(worth[key] for key in keys) for id, keys in shared.items()})
    wanted = [id for id, weight in weights.items() if weight >= _ENOUGH and id >> PASSAGE_BITS != explanation.n]
    found = _happenings(engine, explanation, wanted, until) if wanted else []
    used: set[int] = set()
    for id, row, cosine in sorted(found, key=lambda one: -weights[one[0]] * one[2]):
        if row != taken and sum(worth[key] for key in shared[id] - used) >= _ENOUGH:
            used |= shared[id]
            yield row, round(cosine, 3)


def _happenings(engine: Engine, explanation: Row, ids: list[int], until: int) -> list[tuple[int, Row, float]]:
    """Those of the passages that tell of an event near in meaning to the explanation, each with its cosine."""
    found = {card.id: card for card in passages.by_ids(engine.store, [*ids, explanation.n << PASSAGE_BITS])}
    own = found.pop(explanation.n << PASSAGE_BITS, None)
    rows = records.by_numbers(engine.store, [card.record for card in found.values()])
    kept = []
    for card in found.values():
        row = rows[card.record]
        said_before = row.at <= until and (row.at, row.n) < (explanation.at, explanation.n)
        if not (own and own.vector and card.vector and said_before and row.scope == explanation.scope):
            continue
        cosine, traits = cards.cosine(own, card), np.frombuffer(card.profile, cards.PROFILE)["traits"][0]
        if cosine >= _LEAST_COSINE and traits[_HAPPENED].any() and not traits[_UNSURE].any() and is_conversation(row):
            kept.append((card.id, row, cosine))
    return kept
