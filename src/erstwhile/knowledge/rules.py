"""The operator's standing instructions and preferences. The reader finds them once, and the store keeps their spans."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from erstwhile.index.engine import Engine
from erstwhile.knowledge import unread
from erstwhile.knowledge.rule_reading import Found
from erstwhile.language.excerpts import covered
from erstwhile.language.terms import terms
from erstwhile.store import records, rules
from erstwhile.store.rules import Span
from erstwhile.types import Record, State
from erstwhile.versions import standing

_AT_ONCE = 16


@dataclass(frozen=True, kw_only=True)
class Rule(Record):
    """The turn in which a rule was given. `passage` is the part of `text` that states it."""

    passage: str


def current(engine: Engine, scope: str, now: int | None, unsaved: Sequence[Found] = ()) -> Iterator[Rule]:
    """The rules in force, newest first, as far as they have been read."""
    spans = rules.standing(engine.store, scope, now)
    if unsaved:
        until = math.inf if now is None else now
        ended = {span for found in unsaved for span, by in found.ended if by.at <= until}
        spans = [span for span in chain(*(found.spans for found in unsaved), spans) if span not in ended]
        said = {n: row.at for n, row in records.by_numbers(engine.store, [span.record for span in spans]).items()}
        spans = sorted((span for span in spans if span.record in said), key=lambda span: -said[span.record])
        spans = [span for span in spans if said[span.record] <= until]
    return (rule for _, rule in in_force(engine, by_record(spans), now))


def by_record(spans: Iterable[Span]) -> dict[int, list[Span]]:
    """Each record's spans, in the order given."""
    grouped: dict[int, list[Span]] = {}
    for span in spans:
        grouped.setdefault(span.record, []).append(span)
    return grouped


def in_force(engine: Engine, spans: Mapping[int, list[Span]], now: int | None) -> Iterator[tuple[int, Rule]]:
    """Those that still hold, each with its record's number, looked up a few at a time. A repeated one comes once."""
    numbers, seen = iter(spans), set[frozenset[int]]()
    while some := list(islice(numbers, _AT_ONCE)):
        found: dict[int, list[str]] = {}
        with engine.store.reading():
            rows, held = records.by_numbers(engine.store, some), standing.standings(engine, some, now)
            for number, start, stop in chain.from_iterable(spans[n] for n in some if n in rows):
                own, text = held.get(number, standing.Standing()), rows[number].text[start:stop]
                is_over = any(link.ended and covered((start, stop), link.ended) > 0.5 for link in own.in_part)
                if own.state == State.CURRENT and not is_over and (wording := frozenset(terms(text))) not in seen:
                    seen.add(wording)
                    found.setdefault(number, []).append(text)
            described = standing.described(engine, [rows[number] for number in found], now)
        for (number, texts), record in zip(found.items(), described, strict=True):
            yield number, Rule(**vars(record), passage=" ".join(texts))


def read_and_list(engine: Engine, scope: str, now: int | None) -> list[Rule]:
    """`current`, once every waiting record has been read. `ModelError` says why they cannot be."""
    return list(current(engine, scope, now, unread.read_all(engine, unread.RULES, scope)))
