"""The operator's standing instructions and preferences. The reader finds them once, and the store keeps their spans."""

import math
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from erstwhile.errors import ModelError, StoreError
from erstwhile.index.engine import Engine
from erstwhile.knowledge import rule_reading
from erstwhile.knowledge.rule_reading import Found
from erstwhile.language.excerpts import covered
from erstwhile.language.terms import terms
from erstwhile.models import Reader, reading
from erstwhile.store import ledger, records, rules, state
from erstwhile.store.records import Row
from erstwhile.store.rules import Span
from erstwhile.store.scopes import sees
from erstwhile.types import Record, State
from erstwhile.versions import standing
from erstwhile.versions.pairs import reader_for

_AT_ONCE, _FEW, _AFTER_IMPORT = 16, 64, 2_000
"""In records."""
_TURN_SECONDS, _PATIENCE = 0.5, 0.05
"""How long a turn spends on reading, and how long a read waits for a writer."""
_LAST_READ, _REST_SECONDS = "rules last read", 60


@dataclass(frozen=True, kw_only=True)
class Rule(Record):
    """The turn in which a rule was given. `passage` is the part of `text` that states it."""

    passage: str


def current(engine: Engine, scope: str, now: int | None, unsaved: Found | None = None) -> Iterator[Rule]:
    """The rules in force, newest first, as far as they have been read."""
    spans = rules.standing(engine.store, scope, now)
    if unsaved:
        ended = {span for span, by in unsaved.ended if now is None or by.at <= now}
        spans = [span for span in (*unsaved.spans, *spans) if span not in ended]
        rows = records.by_numbers(engine.store, [span.record for span in spans])
        spans = sorted((span for span in spans if span.record in rows), key=lambda span: -rows[span.record].at)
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
    if "operator_words" in engine.off or not waiting(engine, reading.fingerprint(), 1):
        return list(current(engine, scope, now))
    try:
        notice(engine, wait=_PATIENCE)
    except StoreError:  # the store is busy or read-only, so what is read now is read again next time
        rows = waiting(engine, reading.fingerprint(), _AFTER_IMPORT)
        rows = [row for row in rows if sees(scope, row.scope) and (now is None or row.at <= now)]
        return list(current(engine, scope, now, rule_reading.read(engine, reader_for(engine), rows)))
    return list(current(engine, scope, now))


def waiting(engine: Engine, fingerprint: str, most: int) -> list[Row]:
    """Up to `most` of the records that this reader has yet to read."""
    return rules.unread(engine.store, ledger.bookmark(engine.store, f"rules {fingerprint}"), most)


def keep_up(engine: Engine, reader: Reader | None = None, *, opening: bool) -> None:
    """Read what was said lately, in the time that a turn allows. The `opening` of one takes on a longer backlog.

    One that a turn would hardly shorten gets its time only if this process has not read any of it lately.
    """
    if "operator_words" in engine.off:
        return
    with suppress(ModelError, StoreError):  # with no reader, or a busy store, the records go on waiting
        reader = reader or reader_for(engine)
        most = _AFTER_IMPORT if opening else _FEW
        rested = time.monotonic() > engine.caches.get(_LAST_READ, -math.inf) + _REST_SECONDS
        more = (opening and rested) or len(waiting(engine, reader.fingerprint, most + 1)) <= most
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
    found, engine.caches[_LAST_READ] = rule_reading.read(engine, reader, rows), time.monotonic()
    with store.writing(wait):
        rules.replace(store, [row.n for row in rows], found.spans)
        for rule, by in found.ended:
            rules.end(store, rule, by)
        ledger.set_bookmark(store, f"rules {reader.fingerprint}", rows[-1].n if len(rows) == _AT_ONCE else last)
    return len(rows) == _AT_ONCE
