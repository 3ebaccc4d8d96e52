"""The operator's standing instructions and preferences. The reader finds them once, and the store keeps their spans."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from erstwhile.errors import ModelError, StoreError
from erstwhile.index import cards
from erstwhile.index.engine import Engine
from erstwhile.language import prompts
from erstwhile.language.excerpts import Span, covered
from erstwhile.language.terms import terms, words
from erstwhile.models import Reader
from erstwhile.models.reader_input import Input, Turn
from erstwhile.store import ledger, passages, records, rules, state
from erstwhile.store.protocol import PASSAGE_BITS
from erstwhile.store.records import Row
from erstwhile.types import Record, State
from erstwhile.versions import standing
from erstwhile.versions.pairs import reader_for

RULE, TAKEN_BACK = 0.7, 0.7
"""The reader's chance from which a sentence is a rule, and from which a later one ends it."""
_SENTENCE = re.compile(r"(?![-*•] )\S.*?(?:[.!?](?=\s|$)|$)", re.MULTILINE)
_LONGEST_MESSAGE, _MOST_SENTENCES, _LONGEST_SENTENCE = 20_000, 24, 400
_AT_ONCE, _FEW, _RIVALS = 16, 64, 2
_AFTER_IMPORT = 2_000
_TURN_SECONDS = 0.5
_PATIENCE, _LONG_PATIENCE = 0.05, 2.0
"""Seconds to wait for another writer."""
_RELATED = 0.3
"""The cosine from which a statement that shares no word with a rule is still read against it."""


@dataclass(frozen=True, kw_only=True)
class Rule(Record):
    """The turn in which a rule was given. `passage` is the part of `text` that states it."""

    passage: str


def current(engine: Engine, scope: str, now: int | None) -> list[Rule]:
    """The rules in force, newest first, as far as `notice` has read. One that was repeated comes once."""
    with engine.store.reading():
        spans = rules.standing(engine.store, scope, now)
        rows = records.by_numbers(engine.store, [span.record for span in spans])
        held = standing.standings(engine, list(rows), now) if rows else {}
        found: dict[int, list[str]] = {}
        seen = set[frozenset[int]]()
        for number, start, stop in spans:
            own, text = held.get(number, standing.Standing()), rows[number].text[start:stop]
            ended = any(link.ended and covered((start, stop), link.ended) > 0.5 for link in own.in_part)
            if own.state == State.CURRENT and not ended and (wording := frozenset(terms(text))) not in seen:
                seen.add(wording)
                found.setdefault(number, []).append(text)
        described = standing.described(engine, [rows[number] for number in found], now)
    return [Rule(**vars(one), passage=" ".join(texts)) for one, texts in zip(described, found.values(), strict=True)]


def read_and_list(engine: Engine, scope: str, now: int | None) -> list[Rule]:
    """`current`, once every waiting record has been read. `ModelError` says why they cannot be."""
    with suppress(StoreError):  # a read does not wait long for a writer
        notice(engine, wait=_LONG_PATIENCE)
    return current(engine, scope, now)


def waiting(engine: Engine, fingerprint: str, most: int) -> list[Row]:
    """Up to `most` of the records that this reader has yet to read."""
    return rules.unread(engine.store, ledger.bookmark(engine.store, f"rules {fingerprint}"), most)


def keep_up(engine: Engine, reader: Reader | None = None, *, opening: bool) -> None:
    """Read what was said lately, in the time that a turn allows. Only the `opening` of one starts on a long backlog."""
    if "operator_words" in engine.off:
        return
    with suppress(ModelError, StoreError):  # with no reader, or a busy store, the records go on waiting
        reader = reader or reader_for(engine)
        more = opening or len(waiting(engine, reader.fingerprint, _FEW + 1)) <= _FEW
        deadline = time.monotonic() + _TURN_SECONDS
        while more and time.monotonic() < deadline:
            more = read_some(engine, reader, _PATIENCE)


def notice(engine: Engine, most: int = 10**9, wait: float | None = None) -> None:
    """Read about `most` waiting records, unless rules are switched off. `ModelError` says why there is no reader."""
    for _ in range(0, 0 if "operator_words" in engine.off else most, _AT_ONCE):
        if not read_some(engine, reader_for(engine), wait):
            return


def after_import(engine: Engine) -> None:
    """Read a fair share of what came in. Consolidation and the resident process read the rest."""
    with suppress(ModelError):  # whoever asks for the rules is told why
        notice(engine, _AFTER_IMPORT)


def read_some(engine: Engine, reader: Reader, wait: float | None) -> bool:
    """Read the next few waiting records, and say whether more may wait."""
    store = engine.store
    with store.reading():
        last, rows = state.counters(store)["records"], waiting(engine, reader.fingerprint, _AT_ONCE)
    if not rows:
        return False
    said = {row.n: list(sentences(row.text, reader)) for row in rows}
    found = {row.n: [span for span in said[row.n] if _is_rule(reader, row.text[slice(*span)])] for row in rows}
    ended = list(_taken_back(engine, reader, rows, said, found))
    with store.writing(wait):
        for number, spans in found.items():
            rules.replace(store, number, spans)
        for rule, by in ended:
            rules.end(store, rule, by)
        ledger.set_bookmark(store, f"rules {reader.fingerprint}", rows[-1].n if len(rows) == _AT_ONCE else last)
    return len(rows) == _AT_ONCE


def sentences(text: str, reader: Reader) -> Iterator[Span]:
    """The sentences that may be rules: typed by a person, and not part of a plan for one piece of work."""
    if len(text) > _LONGEST_MESSAGE or prompts.is_automated(text) or prompts.is_plan(text):
        return
    own = prompts.own_words(text)
    found = [one for one in _SENTENCE.finditer(text) if len(one[0]) <= _LONGEST_SENTENCE]
    for one in [one for one in found if " ".join(one[0].split()) in own and " " in one[0]][:_MOST_SENTENCES]:
        if words(one[0]) and reader.can_read(one[0]):
            yield one.span()


def _is_rule(reader: Reader, sentence: str) -> bool:
    return reader.read([Input(Turn("user", sentence))])[0].chance("rule") >= RULE


def _taken_back(
    engine: Engine, reader: Reader, rows: Sequence[Row], said: dict[int, list[Span]], found: dict[int, list[Span]]
) -> Iterator[tuple[rules.Span, int]]:
    """Each rule, stored or among `rows`, that one of `rows` ends. Only the nearest in subject are read against it."""
    store = engine.store
    for scope in {row.scope for row in rows}:
        spans = [span for span in rules.standing(store, scope, None) if span.record not in found]
        spans += [rules.Span(number, *span) for number, own in found.items() for span in own]
        held = records.by_numbers(store, [span.record for span in spans]) if spans else {}
        wording = {s: held[s.record].text[s.start : s.stop] for s in spans if s.record in held}
        subjects = {span: set(terms(text)) for span, text in wording.items() if held[span.record].scope == scope}
        first = [number << PASSAGE_BITS for number in (*held, *found)] if subjects else []
        encoded = {card.record: card for card in passages.by_ids(store, first) if card.vector}
        for row in (row for row in rows if row.scope == scope and subjects):
            earlier = [span for span in subjects if (held[span.record].at, span.record) < (row.at, row.n)]
            for start, stop in said[row.n]:
                own, near = set(terms(row.text[start:stop])), {}
                for span in earlier:
                    near[span] = len(own & subjects[span]) / max(len(subjects[span]), 1)
                    with suppress(KeyError):
                        near[span] = max(near[span], cards.cosine(encoded[span.record], encoded[row.n]))
                for span in sorted(near, key=near.__getitem__, reverse=True)[:_RIVALS]:
                    pair = Input(Turn("user", row.text[start:stop]), earlier=Turn("user", wording[span]))
                    is_rival = span in subjects and near[span] >= _RELATED and own != subjects[span]
                    if is_rival and reader.read([pair])[0].chance("ends") >= TAKEN_BACK:
                        yield span, row.n
