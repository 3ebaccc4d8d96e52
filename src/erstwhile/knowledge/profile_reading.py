"""Have the personal reader find what people say of themselves, what they say again, and what they take back."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice

from erstwhile.errors import ModelError
from erstwhile.index import cards, stated
from erstwhile.index.engine import Engine
from erstwhile.language.excerpts import Span, word_spans
from erstwhile.language.sentences import typed_sentences
from erstwhile.language.terms import terms
from erstwhile.models import Reader, constraints
from erstwhile.models.english import is_english
from erstwhile.models.reader_input import PASSAGE_WORDS, Input, Turn
from erstwhile.models.reading import Output
from erstwhile.store import corrections, links, passages, profile, records
from erstwhile.store.passages import Card
from erstwhile.store.profile import Choice, Claim
from erstwhile.store.records import Row
from erstwhile.types import Source

FACT, NEWS, ENDS, REPEATS = 0.7, 0.1, 0.5, 0.6
"""The reader's chance from which a clause states a fact, is read against earlier facts, ends one, or repeats one."""
CONSTRAINT = 2.5
"""The weight from which a fact is a constraint. Weights run from 1, a taste, to 3, an allergy."""
SURE_CONSTRAINT, LIKELY_CONSTRAINT, ENDS_CONSTRAINT = 0.6, 0.2, 0.85
"""For a constraint, which does more harm missed than shown: `FACT` in the profile, `FACT` in a context, and `ENDS`."""
_LOOKED_INTO = 0.03
"""The chance from which the clauses of a sentence are read."""
_FOREIGN_CONSTRAINT = 0.5
"""`LIKELY_CONSTRAINT` in a language that the reader does not know, where only constraints are found, by vector."""
_MOST_SENTENCES, _WORDS_BEFORE = 200, 12
_MOST_CLAIMS = 1_000
"""Of a scope, that new ones are compared with."""
_RIVALS = 12
"""How many earlier facts, and later claims, a claim is read with."""
_SHARED_WORD = 0.15
"""What a word in common adds to a cosine, in choosing them."""


def sentences(text: str) -> Iterator[Span]:
    """The sentences that the reader is shown. One that runs on, as dictation does, comes in equal pieces."""
    for start, stop in islice(typed_sentences(text), _MOST_SENTENCES):
        spans = word_spans(text[start:stop])
        size = math.ceil(len(spans) / math.ceil(len(spans) / PASSAGE_WORDS))
        for first in range(0, len(spans), size):
            yield start + spans[first][0], start + spans[first : first + size][-1][1]


def speaker_of(row: Row) -> str:
    """To the reader, what an agent or an application saved is a note about the user."""
    return "user" if row.source == Source.OPERATOR else "note"


def turn_at(speaker: str, text: str, span: Span) -> Turn:
    """Some words of a text, with those before them."""
    return Turn(speaker, text[slice(*span)], " ".join(text[max(span[0] - 300, 0) : span[0]].split()[-_WORDS_BEFORE:]))


def read(engine: Engine, reader: Reader, rows: Sequence[Row]) -> list[Claim]:
    """The claims in some records of one scope, said at any time, and the claims of other records that they change."""
    store, numbers, scope = engine.store, [row.n for row in rows], rows[0].scope
    wrong = corrections.wrong(store, numbers)
    new = [claim for row in rows if row.n not in wrong for claim in _claims(engine, reader, row)]
    if not new and not corrections.among(store, numbers):
        return []
    with store.reading():
        stored = [claim for claim in profile.written_in(store, scope, _MOST_CLAIMS) if claim.record not in numbers]
        held = records.by_numbers(store, [n for claim in stored for n in (claim.record, claim.ended_by) if n])
        wrong, held = corrections.wrong(store, list(held)), held | {row.n: row for row in rows}
        encoded, choices = passages.first_encoded(store, list(held)), profile.choices(store, scope, None)
    # A text that was corrected has neither stated nor ended anything.
    stored = [claim for claim in stored if claim.record not in wrong]
    old = [replace(claim, ended_by=None if claim.ended_by in wrong else claim.ended_by) for claim in stored]
    comparison = _Comparison(reader, [*old, *new], held, encoded, choices)
    for claim in sorted(new, key=comparison.place):
        comparison.settle(claim, old)
    return [*new, *(claim for claim, was in zip(old, stored, strict=True) if claim != was)]


def _claims(engine: Engine, reader: Reader, row: Row) -> Iterator[Claim]:
    """Each clause that states a fact, and each other sentence that may end one."""
    speaker = speaker_of(row)
    for sentence in sentences(row.text):
        if not is_english(said := row.text[slice(*sentence)]):
            if (chance := _foreign_constraint(engine, said)) >= _FOREIGN_CONSTRAINT:
                yield Claim(row.n, *sentence, *sentence, row.scope, 3, chance)
            continue
        (whole,) = reader.read([Input(turn_at(speaker, row.text, sentence))])
        facts = list(_facts(reader, row, sentence, whole)) if whole.chance("fact") >= _LOOKED_INTO else []
        yield from facts
        if not facts and max(whole.chance("news"), whole.chance("fact")) >= NEWS:
            yield Claim(row.n, *sentence, *sentence, row.scope)


def _facts(reader: Reader, row: Row, sentence: Span, whole: Output) -> Iterator[Claim]:
    """Each clause is read again alone, which gives it its own weight. The two readings count alike."""
    clauses = [(sentence[0] + start, sentence[0] + stop) for start, stop in whole.statements()] or [sentence]
    for clause in clauses:
        (own,) = reader.read([Input(Turn(speaker_of(row), row.text[slice(*clause)]))])
        chance = (own.chance("fact") + whole.chance("fact")) / 2
        weight = 1 + own.chance("core") + own.chance("constraint")
        if chance >= (LIKELY_CONSTRAINT if weight >= CONSTRAINT else FACT):
            yield Claim(row.n, *clause, *sentence, row.scope, weight, chance)


def _foreign_constraint(engine: Engine, sentence: str) -> float:
    with suppress(ModelError):  # what the reader does know is not held up for want of an encoder
        if engine.models.cached("encoder"):
            return constraints.chance(engine.wanted_encoder(), sentence)
    return 0.0


class _Comparison:
    """The claims of one scope, which `settle` changes in place."""

    def __init__(
        self, reader: Reader, claims: list[Claim], rows: dict[int, Row], encoded: dict[int, Card], choices: list[Choice]
    ) -> None:
        self._reader, self._claims, self._rows, self._encoded, self._choices = reader, claims, rows, encoded, choices
        self._terms = cache(lambda record, start, stop: frozenset(terms(rows[record].text[start:stop])))

    def place(self, claim: Claim) -> tuple[int, int, int]:
        """Where its sentence stands in said order."""
        return self._rows[claim.record].at, claim.record, claim.sentence_start

    def settle(self, claim: Claim, old: Sequence[Claim]) -> None:
        """Read a new claim with the facts before it, and with those of the `old` claims that were said after it."""
        earlier = [one for one in self._claims if one.weight and self.place(one) < self.place(claim)]
        for one in self._likest(claim, [one for one in earlier if self._held_at(one, claim)]):
            self._compare(one, claim)
        later = [one for one in old if claim.weight and self.place(one) > self.place(claim)]
        for one in sorted(self._likest(claim, later), key=self.place):
            if claim.ended_by is None:
                self._compare(claim, one)

    def _held_at(self, fact: Claim, claim: Claim) -> bool:
        end = self._rows.get(fact.ended_by or 0)
        return fact.ended_by is None or (end is not None and (end.at, end.n) > self.place(claim)[:2])

    def _likest(self, claim: Claim, others: Sequence[Claim]) -> list[Claim]:
        """Of those by the same person, the nearest one of each of a few subjects."""
        own, row = self._terms(claim.record, *claim.sentence), self._rows[claim.record]

        def likeness(other: Claim) -> float:
            pair = [self._encoded[one.record] for one in (claim, other) if one.record in self._encoded]
            shared = own & self._terms(other.record, *other.span)
            return _SHARED_WORD * len(shared) + (cards.cosine(*pair) if pair[1:] else 0)

        subjects: dict[int, Claim] = {}
        for other in sorted(others, key=likeness, reverse=True):
            if len({_name(row), _name(self._rows[other.record])} - {None}) < 2:
                subjects.setdefault(other.subject, other)
        return list(subjects.values())[:_RIVALS]

    def _compare(self, earlier: Claim, later: Claim) -> None:
        old, new = self._rows[earlier.record], self._rows[later.record]
        has_company = any(self.place(one) == self.place(later) and one is not later for one in self._claims)
        said = later.span if has_company else later.sentence
        fact = Turn(speaker_of(old), old.text[earlier.start : earlier.stop])
        if fact.text.casefold() == new.text[later.start : later.stop].casefold():
            ends, repeats = 0.0, 1.0
        elif not is_english(old.text[slice(*earlier.sentence)]) or not is_english(new.text[slice(*later.sentence)]):
            return
        else:
            (output,) = self._reader.read([Input(turn_at(speaker_of(new), new.text, said), earlier=fact)])
            ends, repeats = output.chance("ends"), output.chance("repeats")
        if ends >= (ENDS_CONSTRAINT if earlier.weight >= CONSTRAINT else ENDS):
            for one in (one for one in self._claims if one.subject == earlier.subject):
                # Against a stronger source, both stand.
                link = stated.link_to(new, (links.SUPERSEDES, self._rows[one.record]), new.at)
                is_overruled = any(choice.at > new.recorded_at and choice.keeps(one) for choice in self._choices)
                is_open = self.place(one) < self.place(later) and self._held_at(one, later)
                if is_open and link.kind == links.SUPERSEDES and not is_overruled:
                    one.ended_by = later.record
        elif repeats >= REPEATS and later.weight:
            # A claim joins one subject only, or it would make one of two facts that it is like.
            host, joiner = sorted((earlier, later), key=lambda one: one.key)
            joiner.subject = host.subject if joiner.subject == joiner.key else joiner.subject


def _name(row: Row) -> str | None:
    """Who a record speaks of, if it says."""
    return row.speaker if row.source == Source.OPERATOR and row.speaker != "user" else None
