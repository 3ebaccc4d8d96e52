"""The signals by which one passage is judged to replace another."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from erstwhile.index import cards
from erstwhile.index.vectors import WORD_BYTES
from erstwhile.knowledge.statements import Sentence, Statement
from erstwhile.knowledge.wording import BIT, MONTHS, NEWS, OTHERS, WEEKDAYS
from erstwhile.store.passages import Card
from erstwhile.store.records import Row
from erstwhile.types import DAY

Floats = NDArray[np.float32]

_FOR = ("change", "onwards", "start", "stop", "revert", "correct")
_AGAINST = ("hedge", "plan", "trip", "same", "besides", "bygone", "question", "social", "you", "event")
_EARLIER_AGAINST = ("hedge", "plan", "trip", "besides", "question", "social", "you", "event", "denial")

SIGNALS = {
    **{"cosine": 1, "behind_best": -1, "above_crowd": 1, "topic": 1, "same_attribute": 1, "attribute_topic": 1},
    **{"earlier_covered": 1, "later_covered": 1, "best_words": 1, "shared_rarity": 1, "shared_names": 0},
    **{"subject_covered": 1, "subject_weakest": 1, "later_subject_covered": 1, "later_subject_weakest": 1},
    **{"quantity_differs": 1, "name_differs": 0, "code_differs": 0, "same_values": -1, "new_values": 1},
    **{"value_kinship": 1, "earlier_values": 0, "new_words": 0},
    **{"modifier_conflict": -1, "subject_conflict": -1, "environment_conflict": -1, "other_person": -1},
    **{
        "same_speaker": 1,
        "both_mine": 0,
        "same_session": -1,
        "gap": 0,
        "names_old": 1,
        "label_conflict": -1,
        "unnarrowed": -1,
    },
    **{"earlier_length": -1, "later_length": 0, "news": 1, "earlier_news": 0, "earlier_state": 1, "later_state": 0},
    **{"later_denial": 0, "doubt": -1},
    **{f"later_{cue}": 1 for cue in _FOR},
    **{f"later_{cue}": -1 for cue in _AGAINST},
    **{f"earlier_{cue}": -1 for cue in _EARLIER_AGAINST},
}
"""Each signal, with the only direction in which it may move the score, or 0 for either."""
NLI_SIGNALS = {"contradiction": 1, "entailment": -1}

_QUANTITIES = frozenset(("number", "duration", "money", "percent", "size", "clock", "measure", "weekday", "date"))
_DOUBT = BIT["hedge"] | BIT["question"] | BIT["same"] | BIT["bygone"] | BIT["besides"]
_SIDE_STAGES = ("staging", "sandbox", "canary")
_LATE_REPORT = 45 * DAY
_DATE_AS_VALUE = re.compile(
    r"\b(?:to|is|are|be|due|now) (?:on |now |the |next |this ){0,3}"
    rf"(?:(?:\d\d?(?:st|nd|rd|th)? )?(?:{'|'.join(sorted(WEEKDAYS | MONTHS))})|tomorrow|\d+(?:st|nd|rd|th|[-/]\d))",
    re.IGNORECASE,
)


@dataclass
class Passage:
    """A card with its record and its reading. `rarity` is for each term, from 0 to 1, within its scope."""

    card: Card
    row: Row
    text: str
    statement: Statement
    vector: Floats
    topics: Floats
    rarity: Floats

    @cached_property
    def words(self) -> Floats:
        """A unit vector for each term. Zeros where the card's words were cut differently, as unspaced script is."""
        count, width = len(self.statement.terms), WORD_BYTES * 8
        bits = np.unpackbits(np.frombuffer(self.card.tokens or b"", np.uint8))
        if len(bits) != count * width:
            return np.zeros((count, width), np.float32)
        return (bits.reshape(count, width).astype(np.float32) - np.float32(0.5)) * np.float32(2 / width**0.5)

    @cached_property
    def weights(self) -> list[float]:
        """How much each term says of what the passage is about. Values and cues say little."""
        terms = zip(self.statement.terms, self.rarity.tolist(), strict=True)
        return [rarity * (0.1 if term.is_cue or term.kind in _QUANTITIES else 1) for term, rarity in terms]


def took_effect(card: Card, text: str) -> int:
    """From when a passage holds. A date that is its value, as in "the deadline is 3 May", is not its time."""
    since = cards.since(card)
    return card.at if since != card.at and _DATE_AS_VALUE.search(text) else since


def in_world_order(one: Passage, other: Passage) -> tuple[Passage, Passage]:
    """Earlier, then later. News of a recent change still comes after a plain statement that was said before it."""
    first, second = sorted((one, other), key=lambda passage: (passage.row.at, passage.row.n))
    since = took_effect(first.card, first.text)
    lead = since - took_effect(second.card, second.text)
    # Two things told in one sitting are told in order, unless the first has a date of its own.
    comparable = second.row.at - first.row.at > DAY or since != first.row.at
    if lead > _LATE_REPORT or (lead > 0 and comparable and first.statement.cues & NEWS):
        return second, first
    return first, second


def signals(earlier: Passage, later: Passage, best: float, crowd: float) -> list[float]:
    """`SIGNALS` for a pair. `best` and `crowd` are the cosines of the nearest and of a middling other partner."""
    old, new = earlier.statement, later.statement
    cosine = float(earlier.vector @ later.vector)
    similar = earlier.words @ later.words.T
    old_matches = _matches(earlier, new, similar.max(axis=1).tolist())
    new_matches = _matches(later, old, similar.max(axis=0).tolist())
    attributes = old.attributes & new.attributes
    old_at, new_at = _focus(earlier, old_matches, attributes), _focus(later, new_matches, attributes)
    was, now = old.sentences[old_at], new.sentences[new_at]
    topics = np.minimum(earlier.topics, later.topics).tolist()
    same_speaker = earlier.row.speaker == later.row.speaker
    mine = was.about == now.about == "me"
    found = {
        "cosine": cosine,
        "behind_best": best - cosine,
        "above_crowd": cosine - crowd,
        "topic": max(topics),
        "same_attribute": bool(attributes),
        "attribute_topic": max((topic for bit, topic in enumerate(topics) if attributes >> bit & 1), default=0),
        **_overlap(earlier, later, old_matches, new_matches),
        **_subjects(earlier, later, (old_matches, old_at), (new_matches, new_at)),
        **_values(old, new, similar),
        "environment_conflict": (old.environments != new.environments) + _differ(old.environments, new.environments),
        "other_person": _other_person(_about(was, new), _about(now, old), same_speaker, bool(attributes)),
        "same_speaker": same_speaker,
        "both_mine": mine,
        "same_session": (earlier.row.session is not None and earlier.row.session == later.row.session)
        * (2 - same_speaker),
        "gap": min(abs(later.row.at - earlier.row.at) / DAY, 14),
        "names_old": not new.displaced.isdisjoint(old.keys - old.displaced),
        "label_conflict": _differ(old.labels, new.labels),
        "earlier_length": len(old.terms),
        "later_length": len(new.terms),
        "news": (new.cues & NEWS).bit_count() + (now.cues & NEWS).bit_count(),
        "earlier_news": (old.cues & NEWS).bit_count(),
        "earlier_state": bool(was.cues & BIT["state"]),
        "later_state": bool(now.cues & BIT["state"]),
        "later_denial": bool(now.cues & BIT["denial"]),
        "doubt": (now.cues & _DOUBT).bit_count(),
    }
    for cue in (*_FOR, *_AGAINST):
        found[f"later_{cue}"] = bool(new.cues & BIT[cue]) + bool(now.cues & BIT[cue])
    for cue in _EARLIER_AGAINST:
        found[f"earlier_{cue}"] = bool(old.cues & BIT[cue]) + bool(was.cues & BIT[cue])
    return [found[name] for name in SIGNALS]


def ruled_out(earlier: Passage, later: Passage, found: list[float]) -> bool:
    """Whether the two are plainly about different people, things or stages, however alike they are otherwise."""
    named = dict(zip(SIGNALS, found, strict=True))
    stages = earlier.statement.environments ^ later.statement.environments
    if _differ(_settings(earlier.statement), _settings(later.statement)) and not named["names_old"]:
        return True
    return named["other_person"] == 2 or bool(named["label_conflict"]) or not stages.isdisjoint(_SIDE_STAGES)


def _settings(statement: Statement) -> set[str]:
    """The names such as `POOL_MAX` whose value it gives."""
    return {term.text for term in statement.terms if term.kind == "code" and term.in_subject and "_" in term.text}


def _matches(passage: Passage, other: Statement, nearest: list[float]) -> list[float]:
    """For each term, 1 if the other text has it too, else its likeness to the nearest word there."""
    return [
        1.0 if term.key in other.keys else near for term, near in zip(passage.statement.terms, nearest, strict=True)
    ]


def _focus(passage: Passage, matches: list[float], attributes: int) -> int:
    """The sentence that has most to do with the other text."""
    scores = [2.0 * bool(sentence.attributes & attributes) for sentence in passage.statement.sentences]
    for term, weight, match in zip(passage.statement.terms, passage.weights, matches, strict=True):
        scores[term.sentence] += weight * match * match
    return scores.index(max(scores))


def _overlap(earlier: Passage, later: Passage, old_matches: list[float], new_matches: list[float]) -> dict[str, float]:
    weighed = [weight * match for weight, match in zip(earlier.weights, old_matches, strict=True)]
    terms = zip(earlier.statement.terms, earlier.weights, old_matches, strict=True)
    shared = {term.key: (term.kind, weight) for term, weight, match in terms if match == 1}
    return {
        "earlier_covered": sum(weighed) / (sum(earlier.weights) or 1),
        "later_covered": sum(map(float.__mul__, later.weights, new_matches)) / (sum(later.weights) or 1),
        "best_words": sum(sorted(weighed)[-3:]),
        "shared_rarity": sum(weight for _, weight in shared.values()),
        "shared_names": sum(weight for kind, weight in shared.values() if kind in ("name", "code")),
        "new_words": sum(match < 1 for match in new_matches),
    }


def _subjects(
    earlier: Passage, later: Passage, old: tuple[list[float], int], new: tuple[list[float], int]
) -> dict[str, float]:
    """Whether the two speak of one thing, or of two things of one sort."""
    was, now = _subject(earlier, *old), _subject(later, *new)
    before, after = earlier.statement, later.statement
    narrowed = [(before.modifiers[key], after.modifiers[key]) for key in before.modifiers.keys() & after.modifiers]
    return {
        "subject_covered": sum(was) / len(was),
        "subject_weakest": min(was),
        "later_subject_covered": sum(now) / len(now),
        "later_subject_weakest": min(now),
        "modifier_conflict": any(one not in after.keys and other not in before.keys for one, other in narrowed),
        "unnarrowed": sum((one not in after.keys) + (other not in before.keys) for one, other in narrowed),
        "subject_conflict": min(was) < 1 and min(now) < 1 and max(was) == 1 and max(now) == 1,
    }


def _subject(passage: Passage, matches: list[float], sentence: int) -> list[float]:
    terms = zip(passage.statement.terms, matches, strict=True)
    return [match for term, match in terms if term.sentence == sentence and term.in_subject and not term.is_cue] or [
        0.5
    ]


def _values(old: Statement, new: Statement, similar: Floats) -> dict[str, float]:
    """Whether the later text gives another value of a kind that the earlier gives."""
    before, after = (set().union(*statement.values.values()) for statement in (old, new))
    fresh = {kind for kind, values in new.values.items() if values - before}
    measured = _QUANTITIES.intersection(old.values)
    loosely = bool(measured and fresh & _QUANTITIES and "number" in measured | fresh)
    gone = [place for place, term in enumerate(old.terms) if term.kind and term.key not in new.keys]
    come = [place for place, term in enumerate(new.terms) if term.kind and term.key not in old.keys]
    return {
        "quantity_differs": 2 if measured & fresh else loosely,
        "name_differs": "name" in fresh and "name" in old.values,
        "code_differs": "code" in fresh and "code" in old.values,
        "same_values": len(before & after) / len(after) if after else 0,
        "new_values": min(len(after - before), 2),
        "value_kinship": float(similar[gone][:, come].max()) if gone and come else 0,
        "earlier_values": min(len(before), 4),
    }


def _differ(one: set[str], other: set[str]) -> bool:
    return bool(one and other and one.isdisjoint(other))


def _other_person(was: str, now: str, same_speaker: bool, personal: bool) -> int:
    """2 where the two are surely about different people, 1 where another name may be the new holder of a role."""
    if not (was and now) or (was == now and (same_speaker or was != "me")):
        return 0
    return 2 if personal or {was, now} <= OTHERS | {"me"} else 1


def _about(sentence: Sentence, other: Statement) -> str:
    """Whom a sentence is about. An opening word that the other text uses as a common noun is nobody's name."""
    is_noun = any(term.text == sentence.about and not term.kind for term in other.terms)
    return "" if is_noun and sentence.about not in OTHERS else sentence.about
