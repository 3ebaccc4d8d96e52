"""Tell two things of one sort apart: news of the mail service, or of Bob, is no news of billing or of Alice."""

from collections.abc import Sequence
from itertools import pairwise

from erstwhile.language.lexicon import CUES, NEVER_NAMES, RELATIONS
from erstwhile.language.terms import TOKEN, Word, word

_VERBS = frozenset().union(*(CUES[name] for name in ("change", "start", "stop", "revert", "correct", "past")))
_NO_SUBJECT = NEVER_NAMES | _VERBS
_OWNERS = ("my", "our")
_SPEAKER = frozenset(("i", "we", "me", "us"))
_STAGES = {"production": "production", "prod": "production", "staging": "staging", "sandbox": "sandbox"}


def names_another(text: str, known: str, question: str) -> bool:
    """Whether `known` is about the person or thing that `question` asks after, and `text` plainly about another."""
    new, old, asked = ([word(token) for token in TOKEN.findall(one)] for one in (text, known, question))
    stages = [{_STAGES[one.plain] for one in words if one.plain in _STAGES} for words in (new, old, asked)]
    if stages[0] and stages[1] & stages[2] and stages[0].isdisjoint(stages[2]):
        return True
    said, familiar, wanted = ({stem for one in words for stem in one.stems} for words in (new, old, asked))
    nouns = {noun for narrowing, noun in _pairs(old) if narrowing in wanted - said}
    own = [narrowing for narrowing, noun in _pairs(new) if noun in nouns]
    if own and familiar.isdisjoint(own):
        return True
    person, other = _subject(known), _subject(text)
    if not person or other in ("", "i") or other in {one.plain for one in (*old, *asked)}:
        return False
    mentioned = {one.plain for one in new}
    if person == "i":
        return other in RELATIONS and "i" in {one.plain for one in asked} and mentioned.isdisjoint(_SPEAKER)
    names = {word(token).plain for token in TOKEN.findall(question)[1:] if token[0].isupper()}
    return person not in mentioned and person in names | (RELATIONS & {one.plain for one in asked})


def _pairs(words: Sequence[Word]) -> list[tuple[int, int]]:
    """Each word that narrows a noun, with that noun: "the billing timeout", "the timeout for billing"."""
    found = []
    for place, (lead, first) in enumerate(pairwise(words[:-1])):
        second, third = words[place + 2], words[min(place + 3, len(words) - 1)]
        if lead.plain in ("the", *_OWNERS) and first.stems:
            narrowing, noun = (third, first) if second.plain == "for" else (first, second)
            if narrowing.stems and noun.stems and narrowing.plain.isalpha() and narrowing.plain not in _NO_SUBJECT:
                found.append((narrowing.stems[0], noun.stems[0]))
    return found


def _subject(text: str) -> str:
    """Whom a text opens with: `i`, a relation, or what may be a name. Empty if it is not plain."""
    first, second = [word(token) for token in (*TOKEN.findall(text[:200]), ".", ".")[:2]]
    if first.plain == "i":
        return "i"
    if first.plain in _OWNERS:
        return second.plain if second.plain in RELATIONS else ""
    acts = first.bare != first.plain or second.plain in _VERBS or second.plain.endswith(("s", "ed"))
    return first.plain if acts and first.stems and first.plain.isalpha() and first.plain not in _NO_SUBJECT else ""
