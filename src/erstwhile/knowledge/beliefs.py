"""Beliefs: short conclusions, each with a subject, the records that support it and perhaps a lifetime."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from erstwhile.errors import InputError
from erstwhile.index import outranked, writer
from erstwhile.index.drafts import MAX_LINKS, make_draft
from erstwhile.index.engine import Engine
from erstwhile.language.fields import label
from erstwhile.store import beliefs, records, scopes
from erstwhile.store.records import Row
from erstwhile.types import Kind, Record, State, When
from erstwhile.versions import standing

MAX_CHARACTERS = 1_000
MAX_LINES = 8

# Compiled on first use, by `re`'s own cache: most processes never write a belief.
_PREDICTS = (
    r"\b(?:(?:is|are) (?:expected|projected|predicted|forecast|forecasted) to|(?:i|we) (?:predict|forecast)"
    r"|(?:will|won['’]t|['’]ll) (?:probably|likely|most likely)|(?:probably|likely) (?:will|won['’]t|going to))\b"
    r"|^\W*(?:forecast|prediction|projection)\s*:"
)
_FUTURE = r"\b(?:will|won['’]t|going to|likely to)\b|['’]ll\b"
_AHEAD = (
    r"\b(?:tomorrow|tonight|soon|eventually|next \w+|(?:by|in) (?:20\d\d|q[1-4]|the future)|by (?:the )?end"
    r"|by (?:\w+day|january|february|march|april|may|june|july|august|september|october|november|december)"
    r"|(?:in|within) \w+ (?:days|weeks?|months?|years?))\b"
)


@dataclass(frozen=True, kw_only=True)
class Belief(Record):
    """A record of the kind `belief`. `support` holds the ids of the records behind it."""

    subject: str | None
    support: tuple[str, ...]


def admit(row: Row) -> None:
    """Refuse, as a belief, a whole document or a forecast."""
    if row.kind != Kind.BELIEF:
        return
    if len(row.text) > MAX_CHARACTERS or row.text.strip().count("\n") >= MAX_LINES:
        limit = f"{MAX_CHARACTERS:,} characters and {MAX_LINES} lines"
        raise InputError("text", f"a belief is one claim of at most {limit}; store a document with the kind doc")
    text = row.text.lower()
    if re.search(_PREDICTS, text) or (re.search(_FUTURE, text) and re.search(_AHEAD, text)):
        raise InputError("text", "a forecast is not a belief; store it with the kind note, or add an intention")


class Beliefs:
    """`Memory.beliefs`. A belief past its lifetime is superseded, and a day later consolidation retires it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def add(
        self,
        text: str,
        *,
        subject: str | None = None,
        support: str | Sequence[str] | None = None,
        ttl: timedelta | float | str | None = None,
        source: str = "agent",
        at: When | None = None,
        scope: str | None = None,
        supersedes: str | Sequence[str] | None = None,
        origin: str | None = None,
    ) -> Belief:
        """Store a belief. `support` takes ids of records in its scope or above it."""
        engine, about = self._engine, label("subject", subject)
        given = {"text": text, "ttl": ttl, "source": source, "at": at, "scope": scope, "supersedes": supersedes}
        entry = writer.Entry(make_draft(engine, {**given, "kind": Kind.BELIEF, "origin": origin}, "api"))
        home = entry.draft.row.scope
        batch = writer.prepare(engine, [entry], wait=True, revive=True)
        with engine.store.writing():
            cited = self._cited(support, home)
            writer.commit(engine, batch, live=False, revive=True)
            if entry.error:
                raise entry.error
            beliefs.add(engine.store, entry.number, home, about, [n for n in cited if n != entry.number])
            row = records.by_numbers(engine.store, [entry.number])[entry.number]
        (belief,) = self._described([row], None)
        if supersedes:
            outranked.warn(engine, belief)
        return belief

    def all(
        self, *, subject: str | None = None, scope: str | None = None, now: When | None = None, history: bool = False
    ) -> list[Belief]:
        """The beliefs that stand at `now`, in said order; with `history`, superseded and retired ones too."""
        until, about = self._engine.optional_instant("now", now), label("subject", subject)
        selected = records.selection(self._engine.scope(scope), until=until, kind=Kind.BELIEF.value)
        return [
            belief
            for rows in records.pages(self._engine.store, selected)
            for belief in self._described(rows, until)
            if (history or belief.state in (State.CURRENT, State.DISPUTED))
            and (about is None or about.casefold() == (belief.subject or "").casefold())
        ]

    def _cited(self, support: object, scope: str) -> list[int]:
        ids = [] if support is None else list(support) if isinstance(support, list | tuple | set) else [support]
        if len(ids) > MAX_LINKS:
            raise InputError("support", f"{len(ids):,} entries is over the limit of {MAX_LINKS:,}")
        rows = [self._engine.require(id, scope, "support") for id in ids]
        for row in rows:
            if not scopes.contains(row.scope, scope):
                raise InputError("support", f"{row.id} is in {row.scope}, which not all readers of this belief see")
        return [row.n for row in rows]

    def _described(self, rows: Sequence[Row], now: int | None) -> list[Belief]:
        store, numbers = self._engine.store, [row.n for row in rows]
        with store.reading():
            subjects, support = beliefs.subjects(store, numbers), beliefs.support(store, numbers)
            described = standing.described(self._engine, rows, now)
        return [
            Belief(**vars(record), subject=subjects.get(number), support=tuple(support.get(number, ())))
            for number, record in zip(numbers, described, strict=True)
        ]
