"""Have the reader find the rules in the operator's records, and the later sentences that take them back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from erstwhile.index import cards
from erstwhile.index.engine import Engine
from erstwhile.language.excerpts import Span
from erstwhile.language.sentences import typed_sentences
from erstwhile.language.terms import terms
from erstwhile.models import Reader
from erstwhile.models.english import is_english
from erstwhile.models.reader_input import Input, Turn
from erstwhile.store import passages, records, rules
from erstwhile.store.protocol import PASSAGE_BITS, Period, Store, View
from erstwhile.store.records import Row
from erstwhile.types import Kind, Source

RULE, TAKEN_BACK = 0.65, 0.7
"""The reader's chance from which a sentence is a rule, and from which a later one ends it."""
_MOST_SENTENCES, _LONGEST_SENTENCE = 24, 400
_RIVALS, _RELATED = 2, 0.3
"""How many rules a sentence is read against, and the cosine or share of a rule's words that makes it one of them."""


class Found(NamedTuple):
    """The rules in some records, and each rule, old or new, with a record that ends it."""

    spans: list[rules.Span]
    ended: list[tuple[rules.Span, Row]]


def read(engine: Engine, reader: Reader, rows: Sequence[Row]) -> Found:
    """Read some of the operator's records of one scope, which may have been said at any time."""
    new = [
        rules.Span(row.n, start, stop)
        for row in rows
        for start, stop in sentences(row.text)
        if reader.read([Input(Turn("user", row.text[start:stop]))])[0].chance("rule") >= RULE
    ]
    numbers = {row.n for row in rows}
    with engine.store.reading():
        old = [span for span in rules.standing(engine.store, rows[0].scope, None) if span.record not in numbers]
        later = [row for row in _later_on_subject(engine, rows, new) if row.n not in numbers]
        ended = [*_taken_back(engine, reader, rows, [*old, *new]), *_taken_back(engine, reader, later, new)]
    return Found(new, ended)


def save(store: Store, numbers: Sequence[int], found: Found) -> None:
    """Inside a write: keep what was found in some records."""
    rules.replace(store, numbers, found.spans)
    for rule, by in found.ended:
        rules.end(store, rule, by)


def sentences(text: str) -> Iterator[Span]:
    """The sentences that may be rules."""
    found = (span for span in typed_sentences(text) if span[1] - span[0] <= _LONGEST_SENTENCE)
    for start, stop in islice((span for span in found if " " in text[slice(*span)]), _MOST_SENTENCES):
        if is_english(text[start:stop]):
            yield start, stop


def _later_on_subject(engine: Engine, rows: Sequence[Row], spans: Sequence[rules.Span]) -> list[Row]:
    """The likest things said after each rule. An import can bring an old rule in after its withdrawal."""
    if not spans:
        return []
    store, said, ids = engine.store, {row.n: row for row in rows}, set[int]()
    search = store.search(View(rows[0].scope, sources=(Source.OPERATOR,), kinds=(Kind.MESSAGE, Kind.NOTE)))
    for number, start, stop in spans:
        after, wanted = Period(said[number].at + 1, 2**62), list(set(terms(said[number].text[start:stop])))
        ids.update(search.matching(wanted, [1.0] * len(wanted), _RIVALS, after).tolist())
        if card := passages.first_encoded(engine.store, [number]).get(number):
            ids.update(search.nearest(np.frombuffer(card.vector or b"", np.int8), _RIVALS, after).tolist())
    later = records.by_numbers(store, [id >> PASSAGE_BITS for id in ids]).values()
    return [row for row in later if row.scope == rows[0].scope]


def _taken_back(
    engine: Engine, reader: Reader, rows: Sequence[Row], spans: Sequence[rules.Span]
) -> Iterator[tuple[rules.Span, Row]]:
    """Each of `spans` that one of `rows`, which share a scope, ends. A rule that was repeated ends in every copy."""
    if not rows or not spans:
        return
    held = records.by_numbers(engine.store, [span.record for span in spans])
    copies: dict[frozenset[int], list[rules.Span]] = defaultdict(list)
    for span in (span for span in spans if span.record in held and held[span.record].scope == rows[0].scope):
        copies[frozenset(terms(held[span.record].text[span.start : span.stop]))].append(span)
    encoded = passages.first_encoded(engine.store, [*held, *(row.n for row in rows)])
    for row in rows:
        earlier = {
            wording: some
            for wording, own in copies.items()
            if (some := [span for span in own if (held[span.record].at, span.record) < (row.at, row.n)])
        }
        cosines = {
            wording: cards.cosine(encoded[some[0].record], encoded[row.n])
            for wording, some in earlier.items()
            if {some[0].record, row.n} <= encoded.keys()
        }
        for start, stop in sentences(row.text) if earlier else ():
            own = frozenset(terms(row.text[start:stop]))
            near = {one: max(len(own & one) / len(one), cosines.get(one, 0)) for one in earlier}
            for wording in sorted(near, key=near.__getitem__, reverse=True)[:_RIVALS]:
                number, first, last = earlier[wording][0]
                rule, news = held[number].text[first:last], row.text[start:stop]
                pair = Input(Turn("user", news), earlier=Turn("user", rule))
                is_rival = near[wording] >= _RELATED and rule.casefold() != news.casefold()
                if is_rival and reader.read([pair])[0].chance("ends") >= TAKEN_BACK:
                    yield from ((span, row) for span in earlier[wording])
