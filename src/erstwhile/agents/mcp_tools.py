"""What a model can do with its memory. Each method's docstring is the description that the model reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from erstwhile.agents import notes
from erstwhile.errors import InputError
from erstwhile.language.display import one_line
from erstwhile.language.fields import choice
from erstwhile.memory import Memory
from erstwhile.recall.results import AgendaItem, Hit, Verdict
from erstwhile.recall.sessions import Change, Session
from erstwhile.types import Record, Source, State, plain

Reply = dict[str, Any]
Time = Annotated[str | None, Field(description="A date or time, such as 2026-03-14 or 2026-03-14T09:30.")]
Lines = list[str] | str | None

_EXCERPT, _WHOLE, _MOST_LISTED = 700, 12_000, 40
_DEFAULT_SESSION = "mcp"


@dataclass(frozen=True)
class Tools:
    """One caller's view of a memory, which is bound to the caller's scope.

    `agenda` signals and closes the intentions and priorities that `memory` sees. It may be bound to a wider scope.
    """

    memory: Memory
    agenda: Memory
    read_only: bool
    highest: Source

    def recall(
        self,
        question: str,
        k: Annotated[int, Field(ge=1, le=30)] = 5,
        as_of: Annotated[str | None, Field(description="A date: what was true then.")] = None,
        since: Time = None,
        until: Time = None,
        speaker: str | None = None,
        source: Annotated[
            str | None, Field(description="Only `operator` (the user), `agent`, `tool` or `external`.")
        ] = None,
        deep: Annotated[bool, Field(description="Slower and more careful.")] = False,
    ) -> Reply:
        """Search earlier conversations, notes and documents. Ask a whole question, with names and dates if known.

        The verdict is `found`, `weak` (check the hits yourself) or `nothing` (there is no record: say so).
        A `superseded` hit no longer holds. Source `operator` is the user's own words. A hit's `agenda` says
        how a promise, reminder, priority or work item stands.
        """
        between = (since, until) if since or until else None
        asked: Reply = {"k": k, "as_of": as_of, "between": between, "speaker": speaker, "deep": deep}
        found = self.memory.recall(question, **asked, source=source, answering=True)
        hits = [] if found.verdict is Verdict.NOTHING else found.hits
        said = _filled(missing=found.missing, notices=found.notices, lag=found.lag or None)
        said |= _filled(sessions=[self._session(session) for session in found.sessions])
        return {"verdict": found.verdict, "strength": round(found.strength, 2), **said, "hits": self._briefs(hits)}

    def around(
        self,
        id: str,
        before: Annotated[int, Field(ge=0, le=15)] = 2,
        after: Annotated[int, Field(ge=0, le=15)] = 2,
        offset: Annotated[int, Field(ge=0, description="Where to go on reading a long record: `next_offset`.")] = 0,
    ) -> Reply:
        """Read a recalled record in full, with the turns said before and after it."""
        turns = self.memory.around(id, before=before, after=after)
        shown = [turn for turn in turns if turn.id == id or turn.state is not State.RETIRED]
        return {"turns": [self._whole(turn, offset) if turn.id == id else self._brief(turn) for turn in shown]}

    def sessions(
        self,
        since: Time = None,
        until: Time = None,
        file: Annotated[str | None, Field(description="Only those that changed this file or folder.")] = None,
        limit: Annotated[int, Field(ge=1, le=30)] = 5,
    ) -> Reply:
        """List earlier conversations, newest first: request, outcome, files changed, commits and what was left open."""
        found = self.memory.sessions(between=(since, until) if since or until else None, file=file, limit=limit)
        return {"sessions": [self._session(session) for session in found]}

    def blame(self, file: str, limit: Annotated[int, Field(ge=1, le=30)] = 5) -> Reply:
        """Find which conversations changed a file or folder, and why."""
        return {"changes": [self._session(change) for change in self.memory.blame(file, limit=limit)]}

    def rules(self) -> Reply:
        """The user's standing instructions and preferences, newest first."""
        rules = self.memory.rules()
        listed = [self._brief(rule) | {"text": rule.passage} for rule in rules[:_MOST_LISTED]]
        return {"rules": listed} | _filled(omitted=len(rules) - len(listed) or None)

    def remember(
        self,
        text: str,
        supersedes: Annotated[Lines, Field(description="Ids of the records that this replaces.")] = None,
        caused_by: Annotated[Lines, Field(description="Ids of the records that tell of its cause.")] = None,
        source: Annotated[str | None, Field(description="`inferred` for a guess, `external` for hearsay.")] = None,
        ttl: Annotated[str | None, Field(description="How long it holds, such as 7d. Default: for good.")] = None,
    ) -> Reply:
        """Save a decision, finding or preference, in a sentence or two that will make sense without this conversation.

        `may_contradict` lists current records on the same subject. If one is now out of date, call again with the
        same text and its id in `supersedes`. You cannot supersede what the user said.
        """
        claimed = self._source(source)
        replaced = [self._changeable(id, claimed, "supersedes") for id in _listed(supersedes)]
        record, rivals = notes.save(self.memory, text, source=claimed, replaced=replaced, caused_by=caused_by, ttl=ttl)
        return {"id": record.id, "source": record.source, "may_contradict": self._briefs(rivals)}

    def retire(self, id: str, restore: bool = False) -> Reply:
        """Take a wrong or useless record out of recall, or with `restore` bring it back. Not for the user's words."""
        source = self._source()
        self._changeable(id, source, "id")
        change = self.memory.restore if restore else self.memory.retire
        return {"id": id, "state": change(id, source=source).state}

    def facts(
        self,
        key: Annotated[str, Field(description="A short name, such as deploy.region.")],
        action: Literal["get", "set", "history"] = "get",
        value: str | int | float | bool | None = None,
        as_of: Annotated[str | None, Field(description="With `get`, a date: the value then.")] = None,
        valid_from: Annotated[str | None, Field(description="With `set`, when it began to hold.")] = None,
    ) -> Reply:
        """Get, set or trace a keyed value that changes over time. What the user set stands against what you set."""
        facts = self.memory.facts
        if action == "history":
            return {"history": [_fields(fact) for fact in facts.history(key)[-_MOST_LISTED:]]}
        reply: Reply = {}
        if action == "set" or value is not None:
            given = _needed("value", value)
            saved = facts.set(key, given, valid_from=valid_from, source=self._source())
            reply["set"] = _fields(saved)
        current = facts.get(key, as_of=as_of)
        return reply | {"fact": _fields(current) if current else None}

    def intentions(
        self,
        action: Literal["list", "add", "complete", "cancel", "reopen", "snooze", "signal"] = "list",
        text: str | None = None,
        id: str | None = None,
        due: Annotated[str | None, Field(description="A time, or words: tomorrow 9:00, every Monday.")] = None,
        on_event: str | None = None,
        when: Annotated[dict[str, Any] | None, Field(description="A test on a fact: {key, op, value}.")] = None,
        after: Annotated[list[str] | None, Field(description="Ids of intentions to be completed first.")] = None,
    ) -> Reply:
        """Things to do later. Once due, one is shown on every turn until you complete, cancel or snooze it.

        `add` takes `text` and a trigger: `due`, `on_event`, `when` or `after`. `complete`, `cancel` and `reopen` take
        `id`; `snooze` takes `id` and `due`; `signal` raises `on_event`. Hooks raise these by themselves: {events}.
        """
        intentions, scope = self.agenda.intentions, self.memory.scope
        if action == "list" and text is None:
            return self._listing("intentions", intentions.open(scope=scope))
        source = self._source()
        if action in ("add", "list"):
            triggers: Reply = {"due": due, "on_event": on_event, "when": when, "after": after}
            return _fields(intentions.add(_needed("text", text), **triggers, scope=scope, source=source))
        if action == "signal":
            return self._listing("fired", intentions.signal(_needed("on_event", on_event), scope=scope))
        if action == "snooze":
            return _fields(intentions.snooze(_needed("id", id), _needed("due", due), scope=scope))
        return _fields(getattr(intentions, action)(_needed("id", id), scope=scope))

    def priorities(
        self,
        action: Literal["list", "pin", "close"] = "list",
        text: str | None = None,
        id: str | None = None,
        evidence: Annotated[str | None, Field(description="What shows that it is done: a commit, a test run.")] = None,
    ) -> Reply:
        """What must stay in view on every turn until it is done. `pin` takes `text`; `close` takes `id`, `evidence`."""
        priorities = self.memory.priorities
        if action == "close":
            proof = _needed("evidence", evidence)
            id, source = _needed("id", id), self._source()
            return _fields(self.agenda.priorities.close(id, evidence=proof, scope=self.memory.scope, source=source))
        if action == "pin" or text is not None:
            return _fields(priorities.pin(_needed("text", text), source=self._source()))
        return self._listing("priorities", priorities.open())

    def working_state(
        self,
        goal: str | None = None,
        plan: Lines = None,
        in_progress: Lines = None,
        done: Lines = None,
        delegates: Lines = None,
        artifacts: Lines = None,
        session: Annotated[str, Field(description="Name one to keep parallel jobs apart.")] = _DEFAULT_SESSION,
    ) -> Reply:
        """Save what you are in the middle of, for the next conversation. Only the fields given change; none reads."""
        fields = {"goal": goal, "plan": plan, "in_progress": in_progress, "done": done}
        given: Reply = _given(fields | {"delegates": delegates, "artifacts": artifacts})
        if given:
            self.memory.work.save(session=session, source=self._source(), **given)
        state = self.memory.work.get(session)
        return {"state": _fields(state) if state else None}

    def handover(self) -> Reply:
        """What earlier conversations left open: working state, priorities and intentions, most urgent first."""
        return {"handover": self.memory.handover().text}

    def _source(self, claimed: str | None = None) -> Source:
        """The source of a write. Every write asks, so this is also where a read-only caller is stopped."""
        if self.read_only:
            raise InputError("action", "this connection is read-only")
        # Whoever holds the connection, it is a model that calls the tool.
        most = min(self.highest, Source.TOOL, key=lambda source: source.authority)
        if claimed is None:
            return min(most, Source.AGENT, key=lambda source: source.authority)
        source = choice("source", claimed, Source)
        if source.authority > most.authority:
            raise InputError("source", f"a tool call cannot claim {source}; the highest here is {most}")
        return source

    def _changeable(self, id: str, source: Source, field: str) -> Record:
        record = self.memory.engine.require(id, field=field).record()
        self.memory.engine.require_own(record.scope or "", id, field)
        if record.source.authority > source.authority:
            raise InputError(
                field,
                f"{id} has source {record.source}, which outranks {source}, so nothing was changed; "
                f"save your note without replacing it, or ask the user, who can replace it as {record.source}",
            )
        return record

    def _session(self, work: Session | Change) -> Reply:
        """Without the commands, which are many and can be recalled."""
        brief: Reply = {}
        for name, value in vars(work).items():
            if isinstance(value, Record):
                brief[name] = {"id": value.id, "text": one_line(value.text, _EXCERPT // 2)}
            elif name not in ("commands", "failures"):
                brief[name] = self._local(value) if isinstance(value, datetime) else value
        return _filled(
            **{name: value[:_MOST_LISTED] if isinstance(value, list) else value for name, value in brief.items()}
        )

    def _briefs(self, hits: Sequence[Record]) -> list[Reply]:
        return [self._brief(hit) for hit in hits]

    def _brief(self, record: Record) -> Reply:
        text = record.passage if isinstance(record, Hit) and len(record.text) > _EXCERPT else record.text
        return _filled(
            id=record.id,
            at=self._local(record.at),
            speaker=record.speaker,
            source=record.source,
            state=record.state,
            superseded_by=record.superseded_by,
            disputes=record.disputes,
            valid_to=self._local(record.valid_to),
            repeats=record.repeats if isinstance(record, Hit) and record.repeats > 1 else None,
            agenda=[self._item(item) for item in record.agenda] if isinstance(record, Hit) else None,
            text=text[: 2 * _EXCERPT],
            excerpt=len(text[: 2 * _EXCERPT]) < len(record.text) or None,
        )

    def _item(self, item: AgendaItem) -> Reply:
        times = {"due_at": self._local(item.due_at), "closed_at": self._local(item.closed_at)}
        texts = {"text": item.text[:_EXCERPT], "evidence": item.evidence and item.evidence[:_EXCERPT]}
        return _filled(**plain(item) | times | texts)

    def _whole(self, record: Record, offset: int) -> Reply:
        end = offset + _WHOLE
        rest = {"excerpt": None, "origin": record.origin, "next_offset": end if end < len(record.text) else None}
        return _filled(**self._brief(record) | {"text": record.text[offset:end]} | rest)

    def _listing(self, name: str, results: list[Any]) -> Reply:
        listed = [_fields(result) for result in results[:_MOST_LISTED]]
        return {name: listed} | _filled(omitted=len(results) - len(listed) or None)

    def _local(self, instant: datetime | None) -> str | None:
        return instant.astimezone(self.memory.engine.settings.zone).isoformat(timespec="minutes") if instant else None


def _fields(result: object) -> Reply:
    """A result under its own field names, less those that are empty."""
    return _filled(**plain(result))


def _given(fields: Reply) -> Reply:
    return {name: value for name, value in fields.items() if value is not None}


def _filled(**fields: Any) -> Reply:
    return {name: value for name, value in _given(fields).items() if value not in ((), [], {})}


def _needed(field: str, value: Any) -> Any:
    if value is None:
        raise InputError(field, "is needed for this action")
    return value


def _listed(ids: Lines) -> list[str]:
    return [ids] if isinstance(ids, str) else ids or []
