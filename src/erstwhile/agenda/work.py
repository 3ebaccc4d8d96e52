"""What each session was in the middle of."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from os import PathLike
from typing import Any

from erstwhile.agenda import items
from erstwhile.agenda.ids import new_id
from erstwhile.agenda.items import Progress, WorkItem
from erstwhile.errors import InputError, NotFoundError
from erstwhile.index.engine import Engine
from erstwhile.language.fields import choice, label, storable
from erstwhile.language.secrets import mask_value
from erstwhile.store import work as stored
from erstwhile.store.work import FOREVER, StateRow
from erstwhile.types import Source, When, from_micros

FIELDS = ("goal", "plan", "in_progress", "delegates", "artifacts")
MAX_FIELD = 100_000
MAX_ENTRIES = 1_000
_KEPT_BY_ADD = 50

Entry = str | Mapping[str, Any]
Field = Entry | Sequence[Entry] | None


@dataclass(frozen=True, kw_only=True)
class WorkState:
    """One version of a session's working state. Each field is as it was given, secrets masked."""

    id: str
    session: str
    scope: str | None
    source: Source
    version: int
    saved_at: datetime
    goal: Any = None
    plan: Any = None
    in_progress: Any = None
    delegates: Any = None
    artifacts: Any = None


class Work:
    """`Memory.work`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._store = engine.store

    def save(
        self,
        *,
        session: str,
        goal: Field = None,
        plan: Field = None,
        in_progress: Field = None,
        delegates: Field = None,
        artifacts: Field = None,
        done: Field = None,
        scope: str | None = None,
        source: str = "agent",
    ) -> WorkState | None:
        """Update the fields that are named, and return the session's state, or None if it has none.

        A field is text or a list; an empty one clears it. Entries of `plan` and `in_progress` become work items, and
        may be `{"text": ..., "status": ...}`. `done` names items that are finished. A save that changes nothing
        writes nothing.
        """
        name, path, voice = _session(session), self._engine.scope(scope), choice("source", source, Source).value
        given = zip(FIELDS, (goal, plan, in_progress, delegates, artifacts), strict=True)
        named = {field: _checked(self._engine, field, value) for field, value in given if value is not None}
        finished = [text for text, _ in items.entries(_checked(self._engine, "done", done))]
        if not named and not finished:
            return self.get(name, scope=scope)
        with self._store.writing():
            last = stored.versions(self._store, path, name, limit=1)
            before = json.loads(last[0].fields) if last else {}
            after = {field: value for field, value in (before | named).items() if value}
            if after != before:
                at = max([self._store.clock.later(), *(row.at + 1 for row in last)])
                last = [StateRow(new_id(), path, name, voice, at, json.dumps(after, ensure_ascii=False))]
                stored.add_state(self._store, last[0])
                items.follow(self._engine, path, name, before, after)
            for text in finished:
                self.mark(text, Progress.DONE, session=name, scope=path)
            return self._state(last[0]) if last else None

    def add(self, field: str, entry: str, *, session: str, scope: str | None = None, source: str = "agent") -> None:
        """Add one entry, such as an artifact or a delegate, to a field that lacks it. The last 50 are kept."""
        with self._store.writing():
            listed, wanted = self._listed(field, session, scope), self._engine.masked_text("entry", entry, MAX_FIELD)
            if wanted not in listed:
                self.save(session=session, scope=scope, source=source, **{field: [*listed, wanted][-_KEPT_BY_ADD:]})

    def remove(self, field: str, entry: str, *, session: str, scope: str | None = None, source: str = "agent") -> None:
        """Take one entry out of a field, if it is there."""
        with self._store.writing():
            listed, unwanted = self._listed(field, session, scope), self._engine.masked_text("entry", entry, MAX_FIELD)
            if unwanted in listed:
                self.save(session=session, scope=scope, source=source, **{field: [e for e in listed if e != unwanted]})

    def get(self, session: str, *, scope: str | None = None, now: When | None = None) -> WorkState | None:
        """A session's latest state."""
        return next(iter(self.latest(session=_session(session), scope=scope, now=now, limit=1)), None)

    def latest(
        self, *, session: str | None = None, scope: str | None = None, now: When | None = None, limit: int = 10
    ) -> list[WorkState]:
        """The latest state of each of the last sessions to have saved, newest first."""
        store, until = self._store, self._until(now)
        with store.reading():
            savers = stored.savers(store, self._engine.scope(scope), until, limit, label("session", session))
            return [self._state(stored.versions(store, *saver, until, 1)[0]) for saver in savers]

    def history(self, session: str, *, scope: str | None = None) -> list[WorkState]:
        """Every version of a session's state, oldest first."""
        with self._store.reading():
            savers = stored.savers(self._store, self._engine.scope(scope), FOREVER, MAX_ENTRIES, _session(session))
            runs = [stored.versions(self._store, *saver)[::-1] for saver in savers]
        found = [_state(row, version) for run in runs for version, row in enumerate(run, 1)]
        return sorted(found, key=lambda state: state.saved_at)

    def items(self, *, scope: str | None = None, now: When | None = None, status: str | None = None) -> list[WorkItem]:
        """Work items, oldest first."""
        statuses = None if status is None else [items.read_status(status).value]
        rows = stored.items(self._store, self._engine.scope(scope), self._until(now), statuses=statuses)
        return [items.work_item(row) for row in rows]

    def mark(self, item: str, status: str, *, session: str | None = None, scope: str | None = None) -> WorkItem:
        """Give an item, named by its id or its words, a status. Words that name none make a new item."""
        text, path, wanted = (
            self._engine.masked_text("item", item, MAX_FIELD),
            self._engine.scope(scope),
            items.read_status(status),
        )
        with self._store.writing():
            row = next(iter(stored.items(self._store, path, ids=[text, items.item_id(path, text)])), None)
            if row:
                self._engine.require_own(row.scope, row.id, "item")
            elif re.fullmatch("[a-z2-7]{16}", text):  # by its shape: a look-up would tell what a sibling holds
                raise NotFoundError("item", f"there is no work item {text!r:.80}")
            return items.work_item(items.move(self._engine, row, path, text, wanted, label("session", session)))

    def _listed(self, field: str, session: str, scope: str | None) -> list[Any]:
        if field not in FIELDS[1:]:
            raise InputError("field", f"{field!r:.80} is not one of {', '.join(FIELDS[1:])}")
        last = stored.versions(self._store, self._engine.scope(scope), _session(session), limit=1)
        value = json.loads(last[0].fields).get(field, []) if last else []
        return value if isinstance(value, list) else [value]

    def _until(self, now: When | None) -> int:
        return FOREVER if now is None else self._engine.instant("now", now)

    def _state(self, row: StateRow) -> WorkState:
        return _state(row, stored.count_versions(self._store, row))


def _state(row: StateRow, version: int) -> WorkState:
    return WorkState(
        id=row.id,
        session=row.session,
        scope=row.scope or None,
        source=Source(row.source),
        version=version,
        saved_at=from_micros(row.at),
        **{field: value for field, value in json.loads(row.fields).items() if field in FIELDS},
    )


def _session(value: object) -> str:
    if name := label("session", value):
        return name
    raise InputError("session", "is missing; working state is kept for each session")


def _checked(engine: Engine, field: str, value: object) -> Any:
    """A field as plain, masked data without blank entries."""
    if isinstance(value, bool | int | float):
        raise InputError(field, f"expected text or a list, not {type(value).__name__}")
    try:
        written = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_as_json)
        if len(written) > MAX_FIELD:
            raise ValueError(f"{len(written):,} characters is over the limit of {MAX_FIELD:,}")
        data = engine.masker.data(mask_value(json.loads(storable(written))), ("id", "status"))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(field, f"cannot be kept: {error}") from None
    if not isinstance(data, list):
        return _tidy(data)
    if len(data) > MAX_ENTRIES:
        raise InputError(field, f"{len(data):,} entries is over the limit of {MAX_ENTRIES:,}")
    return [entry for entry in map(_tidy, data) if entry]


def _tidy(entry: Any) -> Any:
    if isinstance(entry, dict):
        return {name: _tidy(part) for name, part in entry.items()}
    return (storable(entry) if entry.strip("\0").strip() else "") if isinstance(entry, str) else entry


def _as_json(value: object) -> object:
    if isinstance(value, PathLike | datetime):
        return str(value)
    raise TypeError(f"expected text or a list, not {type(value).__name__}")
