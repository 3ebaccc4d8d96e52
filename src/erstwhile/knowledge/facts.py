"""Keyed values on both clocks: what held at some time, as it was known at some time."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from itertools import groupby
from typing import Any

from erstwhile.errors import InputError
from erstwhile.index import writer
from erstwhile.index.drafts import make_draft
from erstwhile.index.engine import Engine
from erstwhile.language.fields import choice, masked_text, storable
from erstwhile.language.secrets import mask_value
from erstwhile.recall.query import last_instant
from erstwhile.store import corrections, facts, records, scopes
from erstwhile.store.facts import Claim
from erstwhile.types import DAY, Source, State, When, from_micros, optional_instant
from erstwhile.versions.facts import AUTHORITY, Span, excerpt, fact_key, in_force, known, order, timeline

MAX_VALUE = 100_000
"""Characters, as JSON."""


@dataclass(frozen=True, kw_only=True)
class Fact:
    """One value of a key. `id` is that of the record by which `recall` finds it."""

    id: str
    key: str
    value: Any
    source: Source
    scope: str | None
    at: datetime
    valid_from: datetime
    valid_to: datetime | None
    state: State
    superseded_by: str | None = None
    disputes: tuple["Fact", ...] = ()
    """From `get` and `all`: the weaker claims to another value that stand against this one."""


class Facts:
    """`Memory.facts`. Values are anything that JSON can hold, and come back with their type."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def set(
        self,
        key: str,
        value: Any,
        *,
        valid_from: When | None = None,
        valid_to: When | None = None,
        source: str = "agent",
        at: When | None = None,
        scope: str | None = None,
    ) -> Fact:
        """Claim that `key` has `value` from `valid_from`, by default from when it is said, until before `valid_to`.

        It replaces earlier values of equal or lower authority. Against a stronger one it is kept, and the fact
        returned has the state `disputed`.
        """
        engine, name = self._engine, fact_key(key)
        written = _as_json(engine, name, value)
        moment = engine.now()
        said = moment if at is None else engine.instant("at", at)
        start = said if valid_from is None else engine.instant("valid_from", valid_from)
        end = engine.optional_instant("valid_to", valid_to)
        if end is not None and end <= start:
            raise InputError("valid_to", f"ends ({valid_to}) no later than it starts ({from_micros(start)})")
        claim = Claim(
            0, self._engine.scope(scope), name, written, start, end, "", said, choice("source", source, Source).value, 0
        )
        number = self._write(claim)
        if at is None and engine.store.clock.was_ahead:
            self._retire_misdated(claim)
        with engine.store.reading():
            wanted = facts.by_numbers(engine.store, [number])
            counted = {one.n: one for one in (*wanted, *excerpt(engine.store, wanted, None, moment))}
        return next(_in_history(span, moment) for span in timeline(counted.values()) if span.claim.n == number)

    def get(
        self, key: str, *, as_of: When | None = None, now: When | None = None, scope: str | None = None
    ) -> Fact | None:
        """The value that held at `as_of`, going by what had been said by `now`. A bare `as_of` date means its end.

        It is an error if only scopes under the reader's have a value, and they disagree.
        """
        held = self._holding(fact_key(key), as_of, now, scope)
        paths = {fact.scope or "" for fact in held}
        widest = [fact for fact in held if paths.isdisjoint(scopes.ancestors(fact.scope or "")[:-1])]
        if len({json.dumps(fact.value) for fact in widest}) > 1:
            named = ", ".join(fact.scope or "" for fact in widest[:3]) + ", ..." * (len(widest) > 3)
            raise InputError("scope", f"{key!r:.80} has different values in {named}; name one, or list all the facts")
        return max(widest, key=lambda fact: (fact.source.authority, fact.valid_from, fact.at), default=None)

    def all(self, *, as_of: When | None = None, now: When | None = None, scope: str | None = None) -> list[Fact]:
        """Every key's value, in the order of the keys. A key set only under the reader's scope has one for each."""
        return self._holding(None, as_of, now, scope)

    def history(self, key: str, *, now: When | None = None, scope: str | None = None) -> list[Fact]:
        """Every value claimed for `key`, in world-time order. One that lost to a stronger claim is `disputed`."""
        engine, store, until = self._engine, self._engine.store, self._engine.optional_instant("now", now)
        with store.reading():
            moment = engine.now() if until is None else until
            claims = known(store, facts.claims(store, [fact_key(key)], engine.scope(scope)), until)
        return [_in_history(span, moment) for span in timeline(claims)]

    def _holding(self, key: str | None, as_of: When | None, now: When | None, scope: str | None) -> list[Fact]:
        engine, store = self._engine, self._engine.store
        until, reader = engine.optional_instant("now", now), engine.scope(scope)
        with store.reading():
            moment = engine.now() if until is None else until
            instant = moment if as_of is None else last_instant(engine, "as_of", as_of)
            for under in (False, True) if key else (True,):
                near = facts.around_instant(store, facts.samples(store, key, reader, under=under), instant, until)
                if contests := list(_contests(known(store, near, until), instant, reader)):
                    break
        return [_winner(spans, moment) for spans in contests]

    def _write(self, claim: Claim) -> int:
        """Store a claim with its record, in one transaction, and return the record's number."""
        engine, ref = self._engine, self._ref(claim)
        batch = self._prepared(claim, ref)
        with engine.store.writing():
            if (latest := self._ref(claim)) != ref:  # another writer has been here since
                batch = self._prepared(claim, latest)
            writer.commit(engine, batch, live=False, revive=True)
            facts.add(engine.store, claim._replace(n=batch.entries[0].number))
        return batch.entries[0].number

    def _retire_misdated(self, claim: Claim) -> None:
        """Retire the values that a clock which was ahead dated after this one. They would replace it on that day."""
        store = self._engine.store
        with store.writing():
            for other in known(store, facts.in_scope(store, claim.key, claim.scope), None):
                misdated = min(other.at, other.recorded_at) > claim.at + DAY and other.valid_from == other.at
                if misdated and AUTHORITY[other.source] <= AUTHORITY[claim.source]:
                    records.set_retired(store, other.n, True, store.clock.later())

    def _ref(self, claim: Claim) -> str:
        """What makes a write the same as an earlier one: its content, unless that was replaced at the same instant."""
        store, ref = self._engine.store, _digest(*_content(claim))
        with store.reading():
            first = records.by_ref(store, ref, claim.scope)
            if not first or corrections.among(store, [first.n]):  # a repeat does not undo a correction
                return ref
            near = facts.around_instant(store, [first.n], claim.valid_from, None, claim.at)
            rivals = [
                one
                for one in known(store, near, None)
                if order(one)[:2] == order(claim)[:2] and AUTHORITY[one.source] >= AUTHORITY[claim.source]
            ]
            if not rivals:
                return ref
            last = max(rivals, key=order)
            (as_written,) = facts.by_numbers(store, [last.n])
            if _content(as_written) == _content(claim) and last.valid_to != last.valid_from:
                return records.by_numbers(store, [last.n])[last.n].ref or ref
        return _digest(*_content(claim), last.id)

    def _prepared(self, claim: Claim, ref: str) -> writer.Batch:
        row = {
            "text": _text(claim),
            "ref": ref,
            "meta": {"fact": claim.key},
            **{"at": from_micros(claim.at), "source": claim.source, "scope": claim.scope},
        }
        entry = writer.Entry(make_draft(self._engine.premasked(), row, "facts"))
        return writer.prepare(self._engine, [entry], wait=True, revive=True)


def restated(engine: Engine, claim: Claim, text: str) -> tuple[Claim, str]:
    """A claim with the value that a correction of its record gives, with or without the key, and that record's text."""
    value = words = text.removeprefix(f"{claim.key}:").strip()
    if not isinstance(json.loads(claim.value), str):
        with suppress(ValueError, RecursionError):
            value = json.loads(words)
    claim = claim._replace(value=_as_json(engine, claim.key, value))
    return claim, masked_text("text", _text(claim))


def _text(claim: Claim) -> str:
    value = json.loads(claim.value)
    return f"{claim.key}: {value if isinstance(value, str) else claim.value}"


def _content(claim: Claim) -> list[object]:
    return [claim.key, claim.value, claim.valid_from, claim.valid_to, claim.at, claim.source]


def _digest(*parts: object) -> str:
    return "fact:" + blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()


def _contests(claims: list[Claim], instant: int, reader: str) -> Iterator[list[Span]]:
    """For each key, the claims in force, winner first. Scopes under the reader's do not compete with each other."""
    for _, group in groupby(sorted(claims, key=lambda claim: claim.key), lambda claim: claim.key):
        spans = in_force(timeline(group), instant, reader)
        if spans and scopes.contains(spans[0].claim.scope, reader):
            yield spans
        else:
            spans.sort(key=lambda span: span.claim.scope)
            yield from (list(own) for _, own in groupby(spans, lambda span: span.claim.scope))


def _as_json(engine: Engine, key: str, value: object) -> str:
    """A value as stored. It is masked as if under its key, which may be what shows it to be a secret."""
    try:
        written = storable(json.dumps(value, ensure_ascii=False, allow_nan=False))
        if len(written) <= MAX_VALUE:
            (masked,) = mask_value({key: json.loads(written)}).values()
            return storable(json.dumps(engine.masker.data(masked), ensure_ascii=False, sort_keys=True))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError("value", f"cannot be kept as JSON: {error}") from None
    raise InputError("value", f"{len(written):,} characters is over the limit of {MAX_VALUE:,}")


def _winner(spans: list[Span], moment: int) -> Fact:
    first = spans[0]
    authority = Source(first.claim.source).authority
    losers = [
        _fact(span, State.DISPUTED)
        for span in spans[1:]
        if span.claim.value != first.claim.value
        and Source(span.claim.source).authority < authority
        and len(span.claim.scope) >= len(first.claim.scope)  # a wider scope's value is overridden, not in conflict
    ]
    return _fact(first, _ended(first, moment), tuple(losers))


def _in_history(span: Span, moment: int) -> Fact:
    opposed = span.never_held or any(other.covers(moment) for other in span.outranked_by)
    return _fact(span, State.DISPUTED if opposed else _ended(span, moment))


def _ended(span: Span, moment: int) -> State:
    return State.SUPERSEDED if span.end is not None and span.end <= moment else State.CURRENT


def _fact(span: Span, state: State, disputes: tuple[Fact, ...] = ()) -> Fact:
    claim = span.claim
    return Fact(
        id=claim.id,
        key=claim.key,
        value=json.loads(claim.value),
        source=Source(claim.source),
        scope=claim.scope or None,
        at=from_micros(claim.at),
        valid_from=from_micros(claim.valid_from),
        valid_to=optional_instant(span.end),
        state=state,
        superseded_by=span.replaced_by.id if span.replaced_by else None,
        disputes=disputes,
    )
