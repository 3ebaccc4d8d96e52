"""The query log, what each session has been shown, and whether it was used."""

import copy
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

from erstwhile.context import entries
from erstwhile.context.entries import MOST_QUERIES, Asked, Entry, Marked
from erstwhile.context.usage import MOST_READ, Observed
from erstwhile.errors import InputError
from erstwhile.index.engine import Engine
from erstwhile.language.fields import label, storable, whole_number
from erstwhile.recall.query import Query
from erstwhile.recall.results import Recall
from erstwhile.store import activity, scopes
from erstwhile.store.activity import ACTION, CONTEXT, MEMORIES, RECALL, Item
from erstwhile.store.outbox import Outbox
from erstwhile.store.records import Row
from erstwhile.types import When, present

if TYPE_CHECKING:
    from erstwhile.context.reports import Logged, Shares

MOST_RESULTS = 50
OPENED, COMPACTED = "opened", "compacted"


class Window(NamedTuple):
    """What an agent still has in front of it: whatever came after `since`, its last compaction."""

    opened: bool
    shown: frozenset[str]
    since: int | None


class Trace:
    """`Memory.trace`. Its writes are queued, so they never delay or fail a read; a kill loses the last few."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._store = engine, engine.store
        self._logging = "tracing" not in engine.off
        self._outbox: Outbox[Entry] = Outbox(engine.store, partial(entries.write, engine))

    def within(self, scope: str) -> Self:
        """The same log and queue, bound to a scope."""
        bound = copy.copy(self)
        bound._engine = self._engine.within(scope)
        return bound

    def queried(self, query: Query, result: Recall) -> None:
        """Log a recall."""
        if self._logging:
            items = [Item(hit.id, RECALL, " ".join(hit.paths), hit.span[0]) for hit in result.hits[:MOST_RESULTS]]
            self._outbox.put(Asked(present(), RECALL, query, None, result.verdict.value, items))

    def injected(self, query: Query, session: str, items: Sequence[Item], *, opened: bool) -> None:
        """Note what a turn was given. The session's own state is kept even with tracing off."""
        if names := [item.item for item in items if item.block == MEMORIES] + [OPENED] * opened:
            self._outbox.put(Marked(present(), session, query.view.scope, names))
        if self._logging:
            self._outbox.put(Asked(present(), CONTEXT, query, session, None, items))

    def acted(self, query: Query, session: str, items: Sequence[Item], marks: Sequence[str]) -> None:
        """Note what an agent was given at a tool call, and `marks` by which it is not given the same again."""
        self._outbox.put(Marked(present(), session, query.view.scope, marks))
        if self._logging and items:
            self._outbox.put(Asked(present(), ACTION, query, session, None, items))

    def compacted(self, session: str, *, scope: str | None = None) -> None:
        """Note that a session has lost its earlier turns, and with them everything that it was shown."""
        if name := label("session", session):
            self._outbox.put(Marked(present(), name, self._engine.scope(scope), [COMPACTED]))

    def observed(
        self, session: str, *, scope: str | None = None, reply: str = "", tools: Iterable[str] = (), ended: bool = False
    ) -> None:
        """Report what the agent said or gave its tools, to label what it was shown. `ended` closes the turn."""
        if self._logging and (name := label("session", session)):
            inputs = [tools] if isinstance(tools, str) else list(tools)
            cut = [storable(tool[: MOST_READ // len(inputs)]) for tool in inputs]
            self._outbox.put(
                Observed(present(), name, self._engine.scope(scope), storable(reply[:MOST_READ]), cut, ended)
            )

    def window(self, session: str, scope: str) -> Window:
        """What a session has been shown, by any process."""
        scope = self._engine.scope(scope)
        queued = self._outbox.waiting()  # before the store is read, or an entry could pass between the two unseen
        marks = activity.marks(self._store, session, scope)
        for entry in queued:
            if isinstance(entry, Marked) and (entry.session, entry.scope) == (session, scope):
                marks |= {name: max(entry.at, marks.get(name, 0)) for name in entry.names}
        since = marks.pop(COMPACTED, None)
        shown = frozenset(name for name, at in marks.items() if since is None or at > since)
        return Window(OPENED in shown, shown, since)

    def searched_since(self, instant: int, *, scope: str | None = None, session: str | None = None) -> bool:
        """Whether anything that `scope` sees was searched since `instant`, or memories were shown to `session`."""
        path = self._engine.scope(scope)
        for entry in self._outbox.waiting():
            if isinstance(entry, Asked) and entry.at >= instant and scopes.sees(path, entry.query.view.scope):
                shown = entry.session == session and any(item.block == MEMORIES for item in entry.items)
                if shown or entry.kind == RECALL:
                    return True
        return activity.searched(self._store, path, session, instant)

    def queries(
        self,
        *,
        scope: str | None = None,
        kind: str | None = None,
        session: str | None = None,
        limit: int | None = 100,
        offset: int = 0,
    ) -> "list[Logged]":
        """What was asked in `scope` or under it, newest first.

        `kind` is `recall`, `context` for agents' turns, or `action` for their tool calls.
        """
        from erstwhile.context.reports import logged

        if kind not in (None, RECALL, CONTEXT, ACTION):
            raise InputError("kind", f"{kind!r:.80} is not one of {RECALL}, {CONTEXT}, {ACTION}")
        most = MOST_QUERIES if limit is None else whole_number("limit", limit, 0, 10**9)
        page = self._engine.scope(scope), most, whole_number("offset", offset, 0, 10**9)
        self.flush()
        with self._store.reading():
            rows = activity.latest(self._store, *page, kind=kind, session=label("session", session))
            return logged(self._store, rows)

    def shares(self, *, scope: str | None = None, since: When | None = None) -> "Shares":
        """How much of what was surfaced was used, consulted or ignored, by block and by path."""
        from erstwhile.context.reports import shares

        self.flush()
        return shares(self._store, self._engine.scope(scope), self._engine.optional_instant("since", since) or 0)

    def scrub(self, rows: Iterable[Row], scope: str | None = None, session: str | None = None) -> int:
        """Drop and count the queries that give away `rows`, which are about to be deleted in this same write.

        With `scope` or `session`, all that was asked there goes too. So does whatever any process still has queued.
        The siblings of `scope` keep their queries.
        """
        from erstwhile.context.scrubbing import scrub

        path = self._engine.scope(scope)
        with self._store.writing():
            self._outbox.discard(lambda entry: isinstance(entry, Asked) and scopes.sees(path, entry.query.view.scope))
            activity.note_scrub(self._store, present())
            whole = scope is not None or session is not None
            dropped = activity.drop_within(self._store, path, session) if whole else 0
            return dropped + scrub(self._store, rows, path)

    def flush(self, wait: float = 0.1) -> bool:
        """Write what is queued, waiting up to `wait` seconds for another writer, and say whether that worked."""
        return self._outbox.flush(wait)

    def close(self) -> None:
        """Write what is queued if the store is free, and stop. A bound log leaves the queue to its parent."""
        if not self._engine.bound:
            self._outbox.close()
