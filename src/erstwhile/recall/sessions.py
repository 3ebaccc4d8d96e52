"""Conversations as callers see them: listed, traced from a file, or as the answer to "where did we leave off?"."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from erstwhile.episodes import conversations
from erstwhile.episodes.conversations import Conversation, commits_of, is_file
from erstwhile.index.engine import Engine
from erstwhile.language.fields import checked_text, whole_number
from erstwhile.recall.query import read_between
from erstwhile.store import records
from erstwhile.store.records import Row
from erstwhile.types import Record, from_micros
from erstwhile.versions import standing

MOST_LISTED = 100_000


@dataclass(frozen=True, kw_only=True)
class Session:
    """One conversation. Every word of it is quoted from its records."""

    id: str
    scope: str | None
    started: datetime
    ended: datetime
    request: Record | None
    """The first thing asked that has a subject."""
    outcome: Record | None
    """The agent's last reply."""
    files: list[str]
    commits: list[str]
    commands: list[str]
    failures: list[str]
    """The commands that failed."""
    open: list[str]
    """Unfinished to-dos, a plan that no edit followed, and a last request that got no reply."""


@dataclass(frozen=True, kw_only=True)
class Change:
    """One exchange that changed a file: `request` says why, and `outcome` what came of it."""

    session: str
    scope: str | None
    at: datetime
    files: list[str]
    request: Record | None
    outcome: Record | None
    commits: list[str]
    """Those made from then until the next exchange that changed anything."""


def sessions(
    engine: Engine, *, scope: object, between: object, file: object, limit: object, now: object
) -> list[Session]:
    """See `Memory.sessions`."""
    most, until = whole_number("limit", limit, 0, MOST_LISTED), engine.optional_instant("now", now)
    during = None if between is None else read_between(engine, between)
    path = None if file is None else _path(file)
    with engine.store.reading():
        found = conversations.latest(engine.store, engine.scope(scope), until, during, path)
        return [described(engine, one, until) for one in islice(found, most)]


def blame(engine: Engine, file: object, *, scope: object, limit: object) -> list[Change]:
    """See `Memory.blame`."""
    path, most = _path(file), whole_number("limit", limit, 0, MOST_LISTED)
    with engine.store.reading():
        found = islice(conversations.latest(engine.store, engine.scope(scope), None, None, path), most)
        changes = [change for one in found for change in _changes(engine, one, path)]
    return sorted(changes, key=lambda change: change.at, reverse=True)[:most]


def described(engine: Engine, conversation: Conversation, now: int | None) -> Session:
    """A conversation as callers see it."""
    first, calls = conversation.turns[0], conversation.calls
    request, outcome = _whole(engine, (conversation.request, conversation.outcome), now)
    return Session(
        id=first.session or "",
        scope=first.scope or None,
        started=from_micros(first.at),
        ended=from_micros(conversation.turns[-1].at),
        request=request,
        outcome=outcome,
        files=list(dict.fromkeys(file for call in calls for file in call.files)),
        commits=conversation.commits,
        commands=list(dict.fromkeys(call.command for call in calls if call.command)),
        failures=list(dict.fromkeys(call.command for call in calls if call.command and call.error is not None)),
        open=[words for _, words in conversation.left_open],
    )


def _changes(engine: Engine, conversation: Conversation, path: str) -> Iterable[Change]:
    commits: list[str] = []
    for exchange in reversed(conversation.exchanges):
        commits = [*commits_of(exchange), *commits]
        edits = [turn for turn in exchange.turns if turn.n in exchange.calls]
        if edits := [turn for turn in edits if any(is_file(path, file) for file in exchange.calls[turn.n].files)]:
            request, outcome = _whole(engine, (conversation.asked_for(exchange), exchange.reply), None)
            yield Change(
                session=edits[-1].session or "",
                scope=edits[-1].scope or None,
                at=from_micros(edits[-1].at),
                files=[file for file in exchange.files if is_file(path, file)],
                request=request,
                outcome=outcome,
                commits=commits,
            )
        commits = [] if exchange.files else commits


def _whole(engine: Engine, turns: tuple[Row | None, ...], now: int | None) -> list[Record | None]:
    rows = records.by_numbers(engine.store, [turn.n for turn in turns if turn])
    by_number = dict(zip(rows, standing.described(engine, list(rows.values()), now), strict=True))
    return [by_number[turn.n] if turn else None for turn in turns]


def _path(file: object) -> str:
    return checked_text("file", os.fspath(file) if isinstance(file, os.PathLike) else file, 4_096)
