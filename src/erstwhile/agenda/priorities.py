"""What matters most. A priority stays in view until it is closed with evidence."""

from dataclasses import dataclass
from datetime import datetime

from erstwhile.agenda.ids import new_id
from erstwhile.errors import InputError, NotFoundError
from erstwhile.index.engine import Engine
from erstwhile.language.fields import MAX_LABEL, checked_text, choice, label
from erstwhile.store import priorities as stored
from erstwhile.store import scopes
from erstwhile.store.priorities import Row
from erstwhile.types import Source, When, from_micros, optional_instant

MAX_TEXT = 100_000
_MAY_ACT = (Source.OPERATOR, Source.VERIFIED, Source.AGENT)


@dataclass(frozen=True, kw_only=True)
class Priority:
    """A pinned priority."""

    id: str
    text: str
    source: Source
    session: str | None
    scope: str | None
    record: str | None
    """The id of the message that declared it."""
    pinned_at: datetime
    closed_at: datetime | None
    evidence: str | None


class Priorities:
    """`Memory.priorities`. With a `scope`, a call reaches only what a read in that scope sees."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._store = engine.store

    def pin(
        self, text: str, *, scope: str | None = None, source: str = "operator", session: str | None = None
    ) -> Priority:
        """Keep `text` in view. Pinning the words of an open priority again returns that one."""
        words, path = self._engine.masked_text("text", text, MAX_TEXT), self._engine.scope(scope)
        actor, name = _actor(source), label("session", session)
        with self._store.writing():
            if twin := stored.open_twin(self._store, path, words, actor):
                return _priority(twin)
            row = Row(new_id(), path, words, actor, name, None, self._engine.now())
            stored.insert(self._store, row)
        return _priority(row)

    def close(
        self, id: str, evidence: str | None = None, *, scope: str | None = None, source: str = "operator"
    ) -> Priority:
        """Close a priority. `evidence` says what shows that it is dealt with; without any this is an error."""
        if evidence is None or (isinstance(evidence, str) and not evidence.strip()):
            raise InputError("evidence", "is missing; say what shows that it is done, such as a commit or a test run")
        shown, actor = self._engine.masked_text("evidence", evidence, MAX_TEXT), _actor(source)
        with self._store.writing():
            priority = self.get(id, scope=scope)
            self._engine.require_own(priority.scope or "", id)
            if priority.closed_at is None:
                stored.close(self._store, id, self._store.clock.later(), actor, shown)
            return self.get(id)

    def get(self, id: str, *, scope: str | None = None) -> Priority:
        """The priority with this id, open or closed."""
        row = stored.by_id(self._store, checked_text("id", id, MAX_LABEL))
        if row is None or not scopes.sees(self._engine.scope(scope), row.scope):
            raise NotFoundError("id", f"there is no priority {id!r:.80}")
        return _priority(row)

    def open(self, *, scope: str | None = None, now: When | None = None) -> list[Priority]:
        """The open priorities: the operator's first, and the newest first among equals."""
        rows = stored.open_at(self._store, self._engine.scope(scope), self._engine.optional_instant("now", now))
        return sorted(map(_priority, rows), key=lambda priority: -priority.source.authority)

    def closed(self, *, scope: str | None = None) -> list[Priority]:
        """The closed priorities with their evidence, newest first."""
        return [
            _priority(row) for row in stored.closed_between(self._store, self._engine.scope(scope), -(2**62), 2**62)
        ]


def _actor(source: object) -> str:
    chosen = choice("source", source, Source)
    if chosen not in _MAY_ACT:
        raise InputError("source", f"{chosen} text cannot pin or close a priority; only {', '.join(_MAY_ACT)} can")
    return chosen.value


def _priority(row: Row) -> Priority:
    return Priority(
        id=row.id,
        text=row.text,
        source=Source(row.source),
        session=row.session,
        scope=row.scope or None,
        record=row.record,
        pinned_at=from_micros(row.at),
        closed_at=optional_instant(row.closed_at),
        evidence=row.evidence,
    )
