"""Read the messages of an application's chat as a prompt."""

import re
from itertools import chain
from typing import NamedTuple

from erstwhile.context.blocks import RECOGNISED
from erstwhile.index.engine import Engine
from erstwhile.language import messages as chat_format
from erstwhile.language import prompts
from erstwhile.language.fields import checked_text
from erstwhile.language.prompts import PART_LENGTH, Gist
from erstwhile.language.secrets import mask
from erstwhile.language.terms import words
from erstwhile.types import Source

_FEW_WORDS = 4
"""A turn with fewer content words may take its subject from those before it."""
_PRONOUN = re.compile(r"(?i)\b(?:it|its|they|them|their|he|him|his|she|her)\b")
_POINTER = re.compile(r"(?i)\b(?:that|this|those|these|there|then|ones?|same|too|else)\b")
_LOOKED_BACK = 6
"""In turns."""


class Prompt(NamedTuple):
    """The user's last turn, what is searched for it, and the openings of all turns."""

    text: str
    gist: Gist
    given: frozenset[str]


def read(engine: Engine, messages: object) -> Prompt:
    """Where the last turn leans on earlier ones, it is also searched together with the user's and the assistant's."""
    turns = [
        (one.source, mask(checked_text(one.place, one.text))) for one in chain(*chat_format.read(messages, "prompt"))
    ]
    given = frozenset(engine.masker(text)[:RECOGNISED] for _, text in turns)
    last = max((place for place, (source, _) in enumerate(turns) if source == Source.OPERATOR), default=None)
    if last is None:
        return Prompt("", Gist(()), given)
    text = turns[last][1]
    gist = prompts.read(text)
    is_brief, has_pronoun = len(words(text[:PART_LENGTH])) < _FEW_WORDS, _PRONOUN.search(text)
    if len(text) > PART_LENGTH or not (is_brief or has_pronoun or _POINTER.search(text)):
        return Prompt(text, gist, given)
    earlier = [(source, prompts.read(said).parts) for source, said in reversed(turns[:last][-_LOOKED_BACK:])]
    joined = []
    for wanted, fewest in (Source.OPERATOR, 2), (Source.AGENT, _FEW_WORDS):
        subjects = [
            parts[0] for source, parts in earlier if source == wanted and parts and len(words(parts[0])) >= fewest
        ]
        joined += [" ".join([subject[-PART_LENGTH // 2 :], *gist.parts[:1]]) for subject in subjects[:1]]
    # "When was it serviced?" alone would find whatever was serviced.
    alone = () if joined and is_brief and has_pronoun else gist.parts
    return Prompt(text, gist._replace(parts=(*joined, *alone)[: prompts.MOST_PARTS]), given)
