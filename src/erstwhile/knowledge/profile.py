"""Who a person is, in their own sentences: the lasting facts that still hold, and their standing rules."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

from erstwhile.index.engine import Engine
from erstwhile.knowledge import rules, unread
from erstwhile.knowledge.profile_reading import CONSTRAINT, SURE_CONSTRAINT
from erstwhile.language.excerpts import Span, covered
from erstwhile.language.sentences import typed_sentences
from erstwhile.language.terms import terms
from erstwhile.store import profile, records
from erstwhile.store.profile import DROPPED, PINNED, Choice, Claim
from erstwhile.store.records import Row
from erstwhile.store.where import Where
from erstwhile.types import Record, State
from erstwhile.versions import standing
from erstwhile.versions.standing import Standing

WHOLE_SENTENCE = 90
"""In characters. Of a longer sentence only the clause that states the fact is quoted."""
_RULE, _CHOSEN = 1.8, 2.0
"""The rank of a rule, and of words that the user vouched for though the reader saw no fact in them."""
_REPEATED = 0.1
"""What it adds to a fact's rank to have been said more than once."""


@dataclass(frozen=True, kw_only=True)
class Item:
    """One thing that the person said. `text` is the words at `span` of its record, and `at` is when."""

    id: str
    text: str
    at: datetime
    kind: str
    """`constraint`, `fact` or `rule`."""
    pinned: bool
    span: Span
    record: Record


class _Entry(NamedTuple):
    pinned: bool
    rank: float
    kind: str
    row: Row
    span: Span


def items(
    engine: Engine, scope: str, now: int | None, most: int, *, fresh: bool, where: Where, likely: bool = False
) -> list[Item]:
    """Up to `most` items, the weightiest first.

    With `fresh`, whatever waits to be read is read first. `likely` adds what may be a constraint, and may not be.
    """
    unsaved = chain(*unread.read_all(engine, unread.PROFILE, scope)) if fresh else ()
    listed = rules.read_and_list(engine, scope, now) if fresh else rules.current(engine, scope, now)
    with engine.store.reading():
        claims = {claim.key: claim for claim in chain(profile.facts(engine.store, scope), unsaved) if claim.weight}
        sure = [claim for claim in claims.values() if likely or claim.chance >= SURE_CONSTRAINT]
        person = _Person(engine, scope, now, sure, where)
        entries = [*person.facts(most), *person.chosen()]
        entries += islice(person.rules(listed), 0 if "operator_words" in engine.off else most)
        distinct: dict[str, _Entry] = {}
        for entry in sorted(entries, key=lambda one: (one.pinned, one.rank, one.row.at), reverse=True):
            distinct.setdefault(wording(entry.row, entry.span), entry)
        kept = list(distinct.values())[:most]
        described = standing.described(engine, [entry.row for entry in kept], now)
    return [
        Item(
            id=f"{row.id}.{a}-{b}",
            text=row.text[a:b],
            at=record.at,
            kind=kind,
            pinned=pinned,
            span=(a, b),
            record=record,
        )
        for (pinned, _, kind, row, (a, b)), record in zip(kept, described, strict=True)
    ]


def wording(row: Row, span: Span) -> str:
    """Some words without their case and punctuation, and with a space on each side of each."""
    return " ".join(["", *re.findall(r"\w+", row.text[slice(*span)].casefold()), ""])


def _rank(subject: Sequence[Claim]) -> float:
    """A constraint stands above all else, however unsure."""
    weight, chance = max(one.weight for one in subject), max(one.chance for one in subject)
    return weight * chance + CONSTRAINT * (weight >= CONSTRAINT) + _REPEATED * (len(subject) > 1)


class _Person:
    """The claims and choices that one read sees."""

    def __init__(self, engine: Engine, scope: str, now: int | None, claims: list[Claim], where: Where) -> None:
        self._engine, self._now, self._where = engine, now, where
        self._rows: dict[int, Row] = {}
        self._standings: dict[int, Standing] = {}
        self._of_record: dict[int, list[Claim]] = defaultdict(list)
        subjects: dict[int, list[Claim]] = defaultdict(list)
        for claim in claims:
            self._of_record[claim.record].append(claim)
            subjects[claim.subject].append(claim)
        choices = profile.choices(engine.store, scope, now)
        self._load([choice.record for choice in choices])
        self._choices = [(one, wording(self._rows[one.record], (one.start, one.stop))) for one in reversed(choices)]
        self._subjects = sorted(subjects.values(), key=_rank, reverse=True)

    def facts(self, most: int) -> Iterator[_Entry]:
        """An entry for each subject that holds. Two in one short sentence share it."""
        picks: list[tuple[Claim, Choice | None, list[Claim]]] = []
        for start in range(0, len(self._subjects), 2 * most):
            some = self._subjects[start : start + 2 * most]
            if len(picks) >= most and not self._choices:
                break
            self._load([number for own in some for one in own for number in (one.record, one.ended_by) if number])
            picks += [(*pick, own) for own in some if (pick := self._pick(own))]
        shown = {claim.key for claim, _, _ in picks}
        for claim, choice, subject in picks:
            span = claim.sentence if claim.sentence_stop - claim.sentence_start <= WHOLE_SENTENCE else claim.span
            span = (choice.start, choice.stop) if choice and choice.keeps(claim) else span
            is_clean = all(one.key in shown for one in self._within(claim.record, span))
            kind = "constraint" if any(one.weight >= CONSTRAINT for one in subject) else "fact"
            pinned = bool(choice and choice.choice == PINNED)
            yield _Entry(pinned, _rank(subject), kind, self._rows[claim.record], span if is_clean else claim.span)

    def chosen(self) -> Iterator[_Entry]:
        """What the user pinned or corrected where the reader saw no fact."""
        for choice, _ in self._choices:
            row, span = self._rows[choice.record], (choice.start, choice.stop)
            is_last = self._choice(row, span) is choice and not choice.hides
            if is_last and not self._within(row.n, span) and self._is_shown(row) and not self._is_over(row, span):
                yield _Entry(choice.choice == PINNED, _CHOSEN, "fact", row, span)

    def rules(self, listed: Iterator[rules.Rule] | list[rules.Rule]) -> Iterator[_Entry]:
        """The sentences of rules that are not facts too."""
        for rule in listed:
            row = records.by_ids(self._engine.store, [rule.id]).get(rule.id)
            for span in typed_sentences(row.text) if row and self._is_shown(row) else ():
                assert row
                is_own = not self._within(row.n, span) and not self._choice(row, span)
                if is_own and row.text[slice(*span)] in rule.passage:
                    yield _Entry(False, _RULE, "rule", row, span)

    def _pick(self, subject: list[Claim]) -> tuple[Claim, Choice | None] | None:
        """The claim that speaks for a subject, unless that has ended or been dropped, and the user's last choice."""
        said = [(claim, row) for claim in subject if (row := self._rows.get(claim.record))]
        chosen = {claim.key: choice for claim, row in said if (choice := self._choice(row, claim.span))}
        last = max(chosen.values(), key=lambda choice: choice.at, default=None)
        if last and last.hides:
            # What is said afterwards shows, unless it only repeats what was dropped.
            dropped = self._terms(last.record, (last.start, last.stop))
            said = [(claim, row) for claim, row in said if row.recorded_at > last.at]
            said = [one for one in said if last.choice != DROPPED or self._terms(one[1].n, one[0].span) - dropped]
            last = None
        holding = []
        for claim, row in sorted(said, key=lambda pair: (pair[1].at, pair[1].n), reverse=True):
            if (self._now is not None and row.at > self._now) or self._standing(row).corrected:
                continue
            if self._is_over(row, claim.span) or self._was_ended(claim):
                break  # and what said the same before it is over too
            if self._is_shown(row):
                holding.append(claim)
        if not holding:
            return None
        best = max(holding, key=lambda one: (chosen.get(one.key) is last, round(one.chance, 1)))
        # "I'm allergic to peanuts and shellfish" repeats "I'm allergic to peanuts", and must not be hidden by it.
        own = self._terms(best.record, best.span)
        later = holding[: holding.index(best)]
        return next((one for one in later if self._terms(one.record, one.span) > own), best), last

    def _terms(self, record: int, span: Span) -> set[int]:
        return set(terms(self._rows[record].text[slice(*span)]))

    def _choice(self, row: Row, span: Span) -> Choice | None:
        """The last choice about these words, wherever in their scope they were said. So it outlasts a correction."""
        words = wording(row, span) if self._choices else ""
        return next((one for one, chosen in self._choices if one.scope == row.scope and words in chosen), None)

    def _was_ended(self, claim: Claim) -> bool:
        by = self._rows.get(claim.ended_by or 0)
        return (
            by is not None and (self._now is None or by.at <= self._now) and self._standing(by).state != State.RETIRED
        )

    def _is_over(self, row: Row, span: Span) -> bool:
        is_cut = any(link.ended and covered(span, link.ended) > 0.5 for link in self._standing(row).in_part)
        return is_cut or self._standing(row).state == State.SUPERSEDED

    def _is_shown(self, row: Row) -> bool:
        return self._standing(row).state == State.CURRENT and self._where.passes(row)

    def _standing(self, row: Row) -> Standing:
        return self._standings.get(row.n) or Standing()

    def _within(self, record: int, span: Span) -> list[Claim]:
        return [claim for claim in self._of_record.get(record, ()) if covered(claim.span, span) > 0.5]

    def _load(self, numbers: Sequence[int]) -> None:
        if new := list(set(numbers) - self._rows.keys()):
            self._rows |= records.by_numbers(self._engine.store, new)
            self._standings |= standing.standings(self._engine, new, self._now)
