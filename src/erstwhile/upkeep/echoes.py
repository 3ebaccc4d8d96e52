"""Find the assistant's turns that repeat what a record said. One in doubt is left, since these are deleted."""

import heapq
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

import numpy as np

from erstwhile.errors import ModelError
from erstwhile.index.engine import Engine
from erstwhile.language.terms import terms
from erstwhile.models.english import is_english
from erstwhile.models.reader_input import Input, Turn
from erstwhile.recall.pool import unit
from erstwhile.store import records, scopes
from erstwhile.store.records import Row
from erstwhile.types import Source
from erstwhile.versions.pairs import reader_for
from erstwhile.versions.statements import is_reply

_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.MULTILINE)
_NUMBER = re.compile(r"\d+")
_MOST_CLAIMS, _MOST_COMPARED, _MOST_CALLS = 200, 300, 200
_QUOTED, _FEWEST_TERMS = 0.8, 2
"""A sentence with this share of a claim's terms repeats it, unless the claim has fewer terms than this."""
_SAME, _NEAR, _ANSWERS = 0.66, 0.5, 0.2
"""So does one with the first cosine, or with the second if the reader gives it this chance of speaking to the claim."""


def echoes_of(engine: Engine, said: Sequence[Row]) -> list[int]:
    """The reply to each record, and the later turns in its scope that say the same: with no models, in its words."""
    found = [reply.n for row in said if (reply := _reply(engine, row))]
    for scope in {row.scope for row in said}:
        found += _repeats(engine, [row for row in said if row.scope == scope])
    return found


def _is_assistant(turn: Row, said: Row) -> bool:
    """`agent` is the default source, so where `said` has it too, the source does not tell a person's turn apart."""
    if turn.speaker is None or turn.source == Source.TOOL:
        return is_reply(turn)
    return turn.speaker.casefold() == "assistant" or (is_reply(turn) and said.source != Source.AGENT)


def _reply(engine: Engine, row: Row) -> Row | None:
    later = records.around(engine.store, row, 0, _MOST_CALLS)[1:]
    place = records.places(engine.store, [row.n, *(turn.n for turn in later)])
    own = place.get(row.n, row.n)
    turn = next((turn for turn in later if turn.source != Source.TOOL and place.get(turn.n) != own), None)
    return turn if turn and _is_assistant(turn, row) and not _is_assistant(row, row) else None


def _repeats(engine: Engine, said: list[Row]) -> Iterator[int]:
    """Of records in one scope. What is under the root belongs to other people, who may say the same of themselves."""
    first = min(said, key=lambda row: row.at)
    claims = {claim: set(terms(claim)) for claim in islice(chain.from_iterable(map(_claims, said)), _MOST_CLAIMS)}
    inside, values = scopes.at_or_under(first.scope) if first.scope else ("scope = ''", [])
    holders: dict[str, list[int]] = {}
    shared: dict[str, float] = {}
    for rows in records.pages(engine.store, (f"{inside} AND at >= ?", [*values, first.at])) if claims else ():
        for turn in (turn for turn in rows if _is_assistant(turn, first)):
            for sentence in _SENTENCE.findall(turn.text):
                held = set(terms(sentence))
                shares = {claim: len(own & held) / len(own) for claim, own in claims.items()}
                if any(share >= _QUOTED and _may_repeat(sentence, claim) for claim, share in shares.items()):
                    yield turn.n
                elif held and turn.source != Source.TOOL:
                    holders.setdefault(sentence, []).append(turn.n)
                    shared[sentence] = max(shares.values())
    with suppress(ModelError):
        for sentence in _reworded(engine, list(claims), heapq.nlargest(_MOST_COMPARED, shared, shared.__getitem__)):
            yield from holders[sentence]


def _claims(row: Row) -> list[str]:
    """What a record states; or what it asks, if it does nothing else."""
    sentences = [one for one in _SENTENCE.findall(row.text) if len(set(terms(one))) >= _FEWEST_TERMS]
    return [one for one in sentences if not one.endswith("?")] or sentences


def _may_repeat(sentence: str, claim: str) -> bool:
    """Not if each has numbers, and none in common."""
    one, other = (set(_NUMBER.findall(text)) for text in (sentence, claim))
    return not (one and other and one.isdisjoint(other))


def _reworded(engine: Engine, claims: list[str], sentences: list[str]) -> Iterator[str]:
    if not sentences:
        return
    vectors = unit(np.array([one.centred for one in engine.wanted_encoder().encode([*claims, *sentences])]))
    cosines = vectors[len(claims) :] @ vectors[: len(claims)].T
    doubtful = []
    for row, column in np.argwhere(cosines >= _NEAR).tolist():
        sentence, claim = sentences[row], claims[column]
        if not _may_repeat(sentence, claim):
            continue
        if cosines[row, column] >= _SAME:
            yield sentence
        elif is_english(sentence) and is_english(claim):
            doubtful.append((sentence, claim))
    read = (
        reader_for(engine).read([Input(Turn("assistant", one), claim) for one, claim in doubtful]) if doubtful else []
    )
    yield from (one for (one, _), output in zip(doubtful, read, strict=True) if output.chance("answers") >= _ANSWERS)
