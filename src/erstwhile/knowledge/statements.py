"""Read a short text as a statement: its sentences, whom they are about, their cues and their values."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from erstwhile.knowledge import wording
from erstwhile.knowledge.wording import BIT, CUE_BITS, NEWS
from erstwhile.language.lexicon import NEVER_NAMES
from erstwhile.language.terms import TOKEN, word

_ENDS = frozenset(".!?？;\n")
_ASKING = frozenset(["should", "shall", "can", "could", "what", "which", "why", "how", "does", "did", "is", "are"])
_QUANTITY = re.compile(r"v?(\d[\d.:]*)([a-z]*)").fullmatch
_LONGEST_PLAIN_CLAIM = 14


class Term(NamedTuple):
    """A content word. `kind` says what sort of value it is, if it is one."""

    key: int
    text: str
    kind: str
    sentence: int
    in_subject: bool
    is_cue: bool


@dataclass
class Sentence:
    """`about` is `me`, another person's word or name, or empty."""

    cues: int = 0
    attributes: int = 0
    about: str = ""


@dataclass
class Statement:
    """`terms` has one entry for each content word, in order, as a card has one vector for each."""

    sentences: list[Sentence] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    keys: set[int] = field(default_factory=set)
    values: dict[str, set[str]] = field(default_factory=dict)
    modifiers: dict[int, int] = field(default_factory=dict)
    """For a word, the one that narrows it: `billing` in "billing timeout" or "timeout for billing"."""
    labels: set[str] = field(default_factory=set)
    """Numbers and codes that say which thing is meant, as in "Room 4 seats twelve"."""
    displaced: set[int] = field(default_factory=set)
    """Words that it names as given up, as in "from Vim" or "sold the Civic"."""
    environments: set[str] = field(default_factory=set)
    cues: int = 0
    attributes: int = 0

    @property
    def is_claim(self) -> bool:
        """Whether it looks enough like news, or like a plain statement of how things are, to seek what it replaces."""
        told = [sentence for sentence in self.sentences if not sentence.cues & BIT["question"]]
        if any(sentence.attributes for sentence in told):
            return True
        cues = 0
        for sentence in told:
            cues |= sentence.cues
        chatty = self.cues & BIT["social"] and self.cues & BIT["you"]
        if cues & NEWS:
            return bool(not chatty or cues & BIT["change"])
        brief = len(self.terms) <= _LONGEST_PLAIN_CLAIM
        return bool(told and brief and not chatty and (self.values or (cues & BIT["state"] and len(told) == 1)))

    @property
    def newsiness(self) -> float:
        """How plainly it tells of a change. It only orders claims, where there are too many to follow up."""
        signs = (self.cues & NEWS).bit_count() + bool(self.cues & BIT["change"]) + bool(self.values)
        doubts = (self.cues & (BIT["hedge"] | BIT["trip"] | BIT["social"] | BIT["you"])).bit_count()
        return signs + 2 * bool(self.attributes) - doubts - len(self.terms) / 10


def read(text: str) -> Statement:
    """Analyse one passage."""
    statement = Statement()
    tokens = TOKEN.findall(text)
    ends = [place + 1 for place, token in enumerate(tokens) if token in _ENDS]
    for start, stop in pairwise([0, *ends, len(tokens)]):
        if start < stop and (stop - start > 1 or tokens[start] not in _ENDS):
            _add_sentence(statement, tokens[start:stop])
    return statement


def _add_sentence(statement: Statement, tokens: list[str]) -> None:
    bare = [word(token).bare for token in tokens]
    sentence = Sentence(attributes=wording.attributes_in(" ".join(bare)))
    for entry in (*bare, *map(" ".join, pairwise(bare))):
        sentence.cues |= CUE_BITS.get(entry, 0)
    if bare[-1] in "?？" or (bare[0] in _ASKING and bare[-1] not in ".!"):
        sentence.cues |= BIT["question"]
    first = len(statement.terms)
    _add_terms(statement, tokens, bare)
    sentence.about = _about(tokens, {term.text for term in statement.terms[first:] if term.kind == "name"})
    statement.sentences.append(sentence)
    statement.cues |= sentence.cues
    statement.attributes |= sentence.attributes
    statement.environments.update(filter(None, map(wording.ENVIRONMENTS.get, bare)))


def _add_terms(statement: Statement, tokens: list[str], bare: list[str]) -> None:
    in_subject, named, last, last_place = True, False, None, -9
    for place, token in enumerate(tokens):
        if named and bare[place] in wording.COPULAS:
            in_subject = False
        analysed = word(token)
        if not (analysed.stems or analysed.verbatim):
            continue
        kind, value = _value(token, not place)
        if kind == "number":
            beside = wording.UNITS.get(bare[place + 1]) if place + 1 < len(bare) else None
            kind = beside or ("money" if place and bare[place - 1] in "$€£₹" else kind)
        is_cue = bool(CUE_BITS.get(bare[place], 0) & NEWS) or bare[place] in wording.UNITS
        key = analysed.verbatim[0] if analysed.verbatim else analysed.stems[0]
        term = Term(key, value, kind, len(statement.sentences), in_subject, is_cue)
        statement.terms.append(term)
        statement.keys.update(analysed.stems, analysed.verbatim)
        numbered = kind == "number" and place == last_place + 1 and "".join(bare[place + 1 : place + 2]).isalpha()
        if in_subject and (numbered or (kind == "code" and place < 2)):
            statement.labels.add(value)
        elif _is_displaced(bare, place):
            statement.displaced.add(key)
        elif kind:
            statement.values.setdefault(kind, set()).add(value)
        if not is_cue and kind in ("", "name", "code"):
            named = True
            if last and place == last_place + 1:
                statement.modifiers.setdefault(key, last.key)
            elif last and place <= last_place + 3 and bare[last_place + 1] in ("for", "of"):
                statement.modifiers.setdefault(last.key, key)
            last, last_place = term, place


def _is_displaced(bare: list[str], place: int) -> bool:
    before = [entry for entry in bare[max(0, place - 3) : place] if entry not in ("the", "my", "our", "of", "in")]
    return bool(before) and before[-1] in wording.DISPLACING


@lru_cache(maxsize=60_000)
def _value(token: str, opens: bool) -> tuple[str, str]:
    """What kind of value a token is, if any, and its plain spelling."""
    analysed = word(token)
    plain = wording.NUMBERS.get(analysed.plain, analysed.plain)
    if quantity := _QUANTITY(plain):
        digits, unit = quantity.groups()
        if unit in ("st", "nd", "rd", "th"):
            return "date", digits
        return ("clock" if ":" in digits else wording.UNITS.get(unit, "number")), digits
    if plain.removesuffix("s") in wording.WEEKDAYS:
        return "weekday", plain.removesuffix("s")
    if plain in wording.MONTHS:
        return "date", plain
    if analysed.is_code:
        return "code", plain
    capitalised = token[0].isupper() and (not opens or token.endswith(("'s", "’s")))
    return ("name" if capitalised and plain not in NEVER_NAMES else ""), plain


def _about(tokens: list[str], names: set[str]) -> str:
    """The first person that a sentence mentions. A capitalised opening word counts if a verb seems to follow."""
    words = [word(token) for token in tokens]
    for place, analysed in enumerate(words):
        following = words[place + 1 : place + 3]
        if analysed.plain in wording.OTHERS:
            return analysed.plain
        if CUE_BITS.get(analysed.bare, 0) & (BIT["me"] | BIT["us"]):
            kin = [other.plain for other in following if other.plain in wording.OTHERS]
            return kin[0] if kin and analysed.bare in ("my", "our") else "me"
        if not place and analysed.stems and tokens[0][0].isupper() and analysed.bare not in CUE_BITS:
            verb = following[0].bare if following else ""
            acts = verb in ("got", "just") or CUE_BITS.get(verb, 0) & (NEWS | BIT["state"] | BIT["event"])
            could_be_name = analysed.plain not in NEVER_NAMES and not analysed.plain.endswith(("ally", "tly"))
            if could_be_name and (acts or analysed.plain in names):
                return analysed.plain
    return ""
