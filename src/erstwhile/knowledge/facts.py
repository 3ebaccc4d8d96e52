"""Keyed values on both clocks: what held at some time, as it was known at some time."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from typing import Any

from erstwhile.errors import InputError
from erstwhile.index import writer
from erstwhile.index.drafts import make_draft
from erstwhile.index.engine import Engine
from erstwhile.index.facts import Span, fact_key, in_force, known, timeline
from erstwhile.language.fields import choice, storable
from erstwhile.language.secrets import mask_value
from erstwhile.recall.query import last_instant
from erstwhile.store import facts
from erstwhile.store.facts import Claim
from erstwhile.types import Source, State, When, from_micros, optional_instant, present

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
        written = _as_json(name, value)
        said = present() if at is None else engine.instant("at", at)
        start = said if valid_from is None else engine.instant("valid_from", valid_from)
        end = engine.optional_instant("valid_to", valid_to)
        if end is not None and end <= start:
            raise InputError("valid_to", f"ends ({valid_to}) no later than it starts ({from_micros(start)})")
        claim = Claim(
            0, self._engine.scope(scope), name, written, start, end, "", said, choice("source", source, Source).value, 0
        )
        number = self._write(claim)
        with engine.store.reading():
            claims = facts.in_scope(engine.store, name, claim.scope)
            counted = {*known(engine.store, claims, None), *(one for one in claims if one.n == number)}
        return next(_in_history(span, present()) for span in timeline(counted) if span.claim.n == number)

    def get(
        self, key: str, *, as_of: When | None = None, now: When | None = None, scope: str | None = None
    ) -> Fact | None:
        """The value that held at `as_of`, going by what had been said by `now`. A bare `as_of` date means its end."""
        return next(iter(self._holding([fact_key(key)], as_of, now, scope)), None)

    def all(self, *, as_of: When | None = None, now: When | None = None, scope: str | None = None) -> list[Fact]:
        """What `get` returns for every key that has a value, in the order of the keys."""
        return self._holding(None, as_of, now, scope)

    def history(self, key: str, *, now: When | None = None, scope: str | None = None) -> list[Fact]:
        """Every value claimed for `key`, in world-time order. One that lost to a stronger claim is `disputed`."""
        until = self._engine.optional_instant("now", now)
        spans = timeline(self._known([fact_key(key)], until, self._engine.scope(scope)))
        return [_in_history(span, present() if until is None else until) for span in spans]

    def _known(self, keys: list[str] | None, now: int | None, scope: str) -> list[Claim]:
        store = self._engine.store
        with store.reading():
            return known(store, facts.claims(store, keys, scope), now)

    def _holding(self, keys: list[str] | None, as_of: When | None, now: When | None, scope: str | None) -> list[Fact]:
        until, reader = self._engine.optional_instant("now", now), self._engine.scope(scope)
        moment = present() if until is None else until
        instant = moment if as_of is None else last_instant(self._engine, "as_of", as_of)
        by_key = defaultdict(list)
        for claim in self._known(keys, until, reader):
            by_key[claim.key].append(claim)
        contests = (in_force(timeline(by_key[key]), instant, reader) for key in sorted(by_key))
        return [_winner(spans, moment) for spans in contests if spans]

    def _write(self, claim: Claim) -> int:
        """Store a claim with its record, in one transaction, and return the record's number."""
        engine, value = self._engine, json.loads(claim.value)
        sameness = json.dumps([claim.key, claim.value, claim.valid_from, claim.valid_to, claim.at, claim.source])
        row = {
            "text": f"{claim.key}: {value if isinstance(value, str) else claim.value}",
            "ref": "fact:" + blake2b(sameness.encode(), digest_size=8).hexdigest(),
            "meta": {"fact": claim.key},
            **{"at": from_micros(claim.at), "source": claim.source, "scope": claim.scope},
        }
        entry = writer.Entry(make_draft(engine, row, "facts"))
        batch = writer.prepare(engine, [entry], wait=True, revive=True)
        with engine.store.writing():
            writer.commit(engine, batch, live=False, revive=True)
            facts.add(engine.store, claim._replace(n=entry.number))
        return entry.number


def _as_json(key: str, value: object) -> str:
    """A value as stored. It is masked as if under its key, which may be what shows it to be a secret."""
    try:
        written = storable(json.dumps(value, ensure_ascii=False, allow_nan=False))
        if len(written) <= MAX_VALUE:
            (masked,) = mask_value({key: json.loads(written)}).values()
            return json.dumps(masked, ensure_ascii=False, sort_keys=True)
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
