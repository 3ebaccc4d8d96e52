"""The facade: one object for everything a caller can do. It checks arguments and delegates."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

from erstwhile import features
from erstwhile.agenda import bridge
from erstwhile.context.trace import Trace
from erstwhile.errors import InputError, ScopeError
from erstwhile.index import backlog, batches, outranked, writer
from erstwhile.index.background import Rebuilder
from erstwhile.index.engine import Engine
from erstwhile.knowledge import beliefs
from erstwhile.language.fields import whole_number
from erstwhile.recall import listing, pipeline, sessions
from erstwhile.recall.query import make_query
from erstwhile.recall.results import Recall
from erstwhile.recall.sessions import Change, Session
from erstwhile.settings import Settings
from erstwhile.store import Location, census, open_store, records
from erstwhile.types import Progress, Record, When, Written
from erstwhile.versions import pairs, standing

if TYPE_CHECKING:
    from erstwhile.agenda.handover import Handover
    from erstwhile.agenda.intentions import Intentions
    from erstwhile.agenda.priorities import Priorities
    from erstwhile.agenda.work import Work
    from erstwhile.context.assembly import Context
    from erstwhile.context.profile import Profiles
    from erstwhile.knowledge.answers import Answer
    from erstwhile.knowledge.causes import Consequences
    from erstwhile.knowledge.consolidation import Consolidation
    from erstwhile.knowledge.facts import Facts
    from erstwhile.knowledge.links import Links
    from erstwhile.knowledge.rules import Rule
    from erstwhile.recall.neighbourhood import Neighbourhood
    from erstwhile.upkeep.export import Exported
    from erstwhile.upkeep.forget import Forgotten

Names = str | Sequence[str] | None
Filter = Mapping[str, Any] | None
PathLike = str | os.PathLike[str]


class Memory:
    """Long-term memory in one store. Safe to share between threads; several processes may open the same store.

    `location` is a file's path or a `postgresql://` URL; by default `ERSTWHILE_DB`, else the user's data folder.
    `off` names features to switch off. Every expected failure is an `ErstwhileError`.
    """

    def __init__(self, location: Location = None, off: Names = (), *, settings: Settings | None = None) -> None:
        switched_off, settings = features.switched_off(off), settings or Settings()
        self.engine = Engine(open_store(location), settings, switched_off)
        """The internals, for erstwhile's own ways in. Not covered by the promise that programs keep working."""
        self.engine.guards.append(beliefs.admit)
        self.engine.listeners.append(partial(bridge.notice, self.engine))
        self._rebuilder = Rebuilder(self.engine)
        self.trace = Trace(self.engine)
        """The query log, and what became of what was recalled."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Memory({self.location!r})" + (f".within({self.scope!r})" if self.scope else "")

    @property
    def location(self) -> str:
        """Where the store is, without any password."""
        return self.engine.store.location

    @property
    def scope(self) -> str | None:
        """The scope that `within` bound this memory to, if it did."""
        return self.engine.bound or None

    def within(self, scope: str) -> Self:
        """This memory, bound to a scope. It shares the store and the models, so make one for each request.

        A call with no scope uses the bound one, and a scope that is given must lie at or under it. What was written
        above it can be read but not changed. A sibling's id does not exist.
        """
        bound = object.__new__(type(self))
        bound.engine, bound.trace = self.engine.within(scope), self.trace.within(scope)
        return bound

    def close(self) -> None:
        """Release the store, unless this came from `within`. Everything that was written is already durable."""
        if not self.scope:
            self._rebuilder.close()
            self.trace.close()
            pairs.close(self.engine)
            self.engine.store.close()

    @cached_property
    def facts(self) -> "Facts":
        """Keyed values on both clocks."""
        from erstwhile.knowledge.facts import Facts

        return Facts(self.engine)

    @cached_property
    def beliefs(self) -> beliefs.Beliefs:
        """Conclusions, each with a subject and the records that support it."""
        return beliefs.Beliefs(self.engine)

    @cached_property
    def links(self) -> "Links":
        """Replacements and disputes, to inspect, confirm or undo."""
        from erstwhile.knowledge.links import Links

        return Links(self.engine)

    @cached_property
    def intentions(self) -> "Intentions":
        """Things to do when a time, an event or a state comes."""
        from erstwhile.agenda.intentions import Intentions

        return Intentions(self.engine)

    @cached_property
    def priorities(self) -> "Priorities":
        """What stays in view until it is closed with evidence."""
        from erstwhile.agenda.priorities import Priorities

        return Priorities(self.engine)

    @cached_property
    def work(self) -> "Work":
        """What each session was in the middle of."""
        from erstwhile.agenda.work import Work

        return Work(self.engine)

    @cached_property
    def profile(self) -> "Profiles":
        """Call it for who this person is, in their own sentences. It also pins, corrects and drops an item."""
        from erstwhile.context.profile import Profiles

        return Profiles(self.engine)

    def remember(
        self,
        text: str,
        *,
        at: When | None = None,
        speaker: str | None = None,
        session: str | None = None,
        source: str = "agent",
        kind: str = "note",
        scope: str | None = None,
        ref: str | None = None,
        supersedes: Names = None,
        caused_by: Names = None,
        ttl: timedelta | float | str | None = None,
        meta: Mapping[str, Any] | None = None,
        origin: str | None = None,
        wait: bool = True,
    ) -> Record:
        """Store `text` word for word, secrets masked, and return its record once it is durable and indexed.

        Repeating a write changes nothing and returns the earlier record. `supersedes` and `caused_by` take ids of
        records in the same scope. A record from a stronger source is disputed and not replaced, with a logged warning.
        `ttl` (seconds, a timedelta, or text such as "7d") is how long it counts as current. `wait=False` leaves the
        vectors to be caught up.
        """
        row = {
            **{"text": text, "at": at, "speaker": speaker, "session": session, "source": source, "kind": kind},
            **{"scope": scope, "ref": ref, "supersedes": supersedes, "caused_by": caused_by, "ttl": ttl},
            **{"meta": meta, "origin": origin},
        }
        (record,) = standing.described(self.engine, [writer.write_one(self.engine, row, wait=wait)])
        if supersedes:
            outranked.warn(self.engine, record)
        bridge.close_promises(self.engine)
        return record

    def remember_many(
        self, rows: Iterable[Mapping[str, Any]], *, wait: bool = True, progress: Progress | None = None
    ) -> Written:
        """Store dicts with the fields of `remember`. A bad row is reported in `.problems`; the rest go in."""
        if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
            raise InputError("rows", f"expected a list of dicts, not {type(rows).__name__}")
        written = batches.write_many(self.engine, rows, wait=wait, live=True, progress=progress)
        bridge.close_promises(self.engine, bridge.READ_PER_WRITE + (written.added if wait else 0))
        return written

    def add(
        self,
        messages: Sequence[Any],
        *,
        session: str | None = None,
        scope: str | None = None,
        at: When | None = None,
        meta: Mapping[str, Any] | None = None,
        wait: bool = True,
    ) -> Written:
        """Store a chat as the OpenAI and Anthropic APIs write it. Turns that were sent before are not stored again.

        System messages and parts that are not text are skipped. Nothing in a chat is pinned or scheduled.
        """
        from erstwhile.knowledge.chats import add

        return add(self.engine, messages, session=session, scope=scope, at=at, meta=meta, wait=wait)

    def ingest(
        self,
        path: PathLike,
        *,
        scope: str | None = None,
        shared: bool = False,
        wait: bool = True,
        dry_run: bool = False,
        revive: bool = False,
        progress: Progress | None = None,
    ) -> Written:
        """Import a file, folder or zip of histories or documents. Importing again adds only what is new.

        `shared` puts it in the root, which every scope sees. `revive` takes in records that were forgotten.
        """
        from erstwhile.ingest.importer import ingest
        from erstwhile.knowledge import unread

        options: dict[str, Any] = {"scope": scope, "shared": shared, "revive": revive, "progress": progress}
        result = ingest(self.engine, path, wait=wait, dry_run=dry_run, **options)
        if wait and not dry_run and result.added:
            unread.catch_up(self.engine, unread.MANY, self.engine.bound)
        return result

    def catch_up(self, *, most: int | None = None, progress: Progress | None = None) -> int:
        """Encode up to `most` of the records that were stored without vectors, and count them."""
        encoded = backlog.catch_up(self._unbound("catch_up"), most=most, progress=progress)
        bridge.close_promises(self.engine, most)
        return encoded

    def update(
        self, id: str | None = None, text: str = "", *, ref: str | None = None, scope: str | None = None
    ) -> Record:
        """Correct a record, named as for `get`, and return the correction.

        That is a new record with the old one's time, labels, `meta` and place. The old one is kept, superseded, and
        counts as never having held. For something that has changed since, use `remember(supersedes=)`.
        """
        from erstwhile.knowledge.corrections import update

        if ref is not None and not text:  # update("the new text", ref=...)
            id, text = None, id or ""
        corrected = update(self.engine, listing.require(self.engine, id, ref, scope), text)
        return standing.described(self.engine, [corrected])[0]

    def get(self, id: str | None = None, *, ref: str | None = None, scope: str | None = None) -> Record | None:
        """The record with this id, or the newest with this `ref`. None if a read in `scope` sees no such record.

        A `ref` may stand in place of the id. One that could be of several scopes is an error.
        """
        row = listing.find(self.engine, id, ref, scope)
        return standing.described(self.engine, [row])[0] if row else None

    def records(
        self,
        *,
        scope: str | None = None,
        session: str | None = None,
        kind: str | None = None,
        source: Names = None,
        between: Sequence[When | None] | None = None,
        where: Filter = None,
        limit: int | None = None,
        after: str | None = None,
        newest_first: bool = False,
    ) -> Iterator[Record]:
        """The records that a read in `scope` sees, whatever their state, in the order said or `newest_first`.

        `between` keeps those said in that time. For the next page of `limit`, give the last one's id as `after`.
        """
        filters = {"scope": scope, "session": session, "kind": kind, "source": source, "between": between}
        return listing.listed(self.engine, **filters, where=where, limit=limit, after=after, newest_first=newest_first)

    def scopes(self, *, scope: str | None = None) -> list[str]:
        """The scopes at or under `scope` that hold a record or something on the agenda, sorted."""
        return census.in_use(self.engine.store, self.engine.scope(scope))

    def around(
        self, id: str, *, before: int = 2, after: int = 2, scope: str | None = None, now: When | None = None
    ) -> list[Record]:
        """A record among the turns next to it in its session."""
        engine, until = self.engine, self.engine.optional_instant("now", now)
        reach = whole_number("before", before, 0, 1_000), whole_number("after", after, 0, 1_000)
        rows = records.around(engine.store, engine.require(id, self.engine.scope(scope)), *reach, until)
        return standing.described(engine, rows, until)

    def recall(
        self,
        question: str,
        *,
        k: int = 10,
        now: When | None = None,
        as_of: When | None = None,
        between: Sequence[When | None] | None = None,
        scope: str | None = None,
        speaker: Names = None,
        source: Names = None,
        kind: Names = None,
        session: Names = None,
        where: Filter = None,
        paths: Names = None,
        history: bool = True,
        deep: bool = False,
        answering: bool = False,
    ) -> Recall:
        """The `k` records most likely to answer `question`, with a verdict on whether any does.

        `now` hides whatever was said after it. `as_of` seeks how things stood at a time and `between` what
        happened in a stretch of it; a bare date means all of that day. `history=False` returns no superseded record.
        `where` keeps the records whose `meta` passes it: `{"topic": "billing", "n": [1, 2], "total": {"gte": 50}}`.
        `deep=True` has the reader read more candidates. `answering=True` says that the caller is an agent in the
        middle of its turn, whose own prompt is then no hit.
        """
        filters: dict[str, Any] = {
            "scope": scope,
            "speaker": speaker,
            "source": source,
            "kind": kind,
            "session": session,
            "where": where,
        }
        times: dict[str, Any] = {"now": now, "as_of": as_of, "between": between}
        manner: dict[str, Any] = {"history": history, "deep": deep, "answering": answering}
        query = make_query(self.engine, question, k=k, paths=paths, **manner, **filters, **times)
        result = bridge.answer(self.engine, query, pipeline.recall(self.engine, query))
        self.trace.queried(query, result)
        return result

    def sessions(
        self,
        *,
        scope: str | None = None,
        between: Sequence[When | None] | None = None,
        file: PathLike | None = None,
        limit: int = 20,
        now: When | None = None,
    ) -> list[Session]:
        """Conversations, the one with the latest turn first, each with what was asked, done and left open.

        `between` keeps those with a turn in that time. `file` keeps those that changed it: a path, the end of one, or
        a folder.
        """
        return sessions.sessions(self.engine, scope=scope, between=between, file=file, limit=limit, now=now)

    def blame(self, file: PathLike, *, scope: str | None = None, limit: int = 20) -> list[Change]:
        """The exchanges that changed a file, newest first, each with the request that says why."""
        return sessions.blame(self.engine, file, scope=scope, limit=limit)

    def rules(self, *, scope: str | None = None, now: When | None = None) -> "list[Rule]":
        """The operator's standing instructions and preferences that are in force, newest first, each as its turn."""
        from erstwhile.knowledge.rules import read_and_list

        return read_and_list(self.engine, self.engine.scope(scope), self.engine.optional_instant("now", now))

    def ask(self, question: str, **options: Any) -> "Answer":
        """Answer in words with citations, or decline. Without an LLM it quotes. Takes the options of `recall`."""
        from erstwhile.knowledge.answers import answer

        return answer(self.engine, question, self.recall(question, **options))

    def what_if(self, id: str, *, scope: str | None = None, now: When | None = None) -> "Consequences":
        """What depended on the event in this record, and which of that had another cause as well."""
        from erstwhile.knowledge.causes import what_if

        return what_if(self.engine, id, scope=scope, now=now)

    def neighbourhood(self, name: str, *, scope: str | None = None, now: When | None = None) -> "Neighbourhood":
        """The records that mention a name, and the other names in them."""
        from erstwhile.recall.neighbourhood import neighbourhood

        return neighbourhood(self.engine, name, scope=scope, now=now)

    def context(
        self,
        prompt: str | Sequence[Any],
        *,
        session: str | None = None,
        scope: str | None = None,
        now: When | None = None,
        budget: int = 1500,
        where: Filter = None,
    ) -> "Context":
        """What an agent should be shown before it acts on `prompt`, in at most `budget` characters.

        `prompt` may be a list of messages, as for `add`. Then, as without a `session`, no state is kept.
        """
        from erstwhile.context.assembly import context

        return context(
            self.engine, self.trace, prompt, session=session, scope=scope, now=now, budget=budget, where=where
        )

    def handover(
        self, *, session: str | None = None, scope: str | None = None, now: When | None = None, budget: int = 4000
    ) -> "Handover":
        """The open work that the next conversation inherits, most urgent first, in at most `budget` characters."""
        from erstwhile.agenda.handover import handover

        return handover(self.engine, session=session, scope=scope, now=now, budget=budget)

    def consolidate(
        self, *, budget: int | None = None, now: When | None = None, progress: Progress | None = None
    ) -> "Consolidation":
        """Notice what new records replace, judging at most `budget` pairs, and retire lapsed beliefs."""
        from erstwhile.knowledge.consolidation import consolidate

        bridge.close_promises(self._unbound("consolidate"), None)
        return consolidate(self.engine, budget=budget, now=now, progress=progress)

    def retire(self, id: str, *, scope: str | None = None, source: str = "operator") -> Record:
        """Take a record out of recall until it is restored. `source` cannot retire what outranks it."""
        from erstwhile.knowledge.retirement import retire

        return retire(self.engine, id, scope=scope, source=source)

    def restore(self, id: str, *, scope: str | None = None, source: str = "operator") -> Record:
        """Bring a retired record back."""
        from erstwhile.knowledge.retirement import restore

        return restore(self.engine, id, scope=scope, source=source)

    def forget(
        self,
        *ids: str,
        scope: str | None = None,
        session: str | None = None,
        origin: str | None = None,
        search: str | None = None,
        where: Filter = None,
        before: When | None = None,
        versions: bool = False,
        echoes: bool = False,
        dry_run: bool = False,
    ) -> "Forgotten":
        """Delete for good the records that meet every condition given, with all that was derived from them.

        `before` selects what was said earlier than a time. `versions` takes along the records' older versions, and
        `echoes` the assistant's turns that repeat them.
        """
        from erstwhile.upkeep.forget import forget

        selected: dict[str, Any] = {"scope": scope, "session": session, "origin": origin, "search": search}
        selected |= {"where": where, "before": before}
        return forget(self.engine, self.trace, ids, **selected, versions=versions, echoes=echoes, dry_run=dry_run)

    def export(
        self,
        path: PathLike,
        *,
        format: str | None = None,
        scope: str | None = None,
        where: Filter = None,
        overwrite: bool = False,
    ) -> "Exported":
        """Write the store as `jsonl`, which `ingest` rebuilds it from, or as `markdown`; by default as `path` ends."""
        from erstwhile.upkeep.export import export

        return export(self.engine, path, format=format, scope=scope, where=where, overwrite=overwrite)

    def _unbound(self, call: str) -> Engine:
        """The engine, for work on every scope at once."""
        if self.scope:
            raise ScopeError("scope", f"{call} works on the whole store, and this caller is limited to {self.scope}")
        return self.engine
