"""What a hook prints for each event. The event itself is already spooled; it is stored here if the store is free."""

import json
from contextlib import suppress
from typing import Any

from erstwhile.agents import reply_check
from erstwhile.agents.events import Report
from erstwhile.agents.logbook import surviving
from erstwhile.context import actions
from erstwhile.context.assembly import session_start
from erstwhile.context.blocks import Turn
from erstwhile.errors import ModelError, StoreError
from erstwhile.index.engine import Engine
from erstwhile.ingest import spool
from erstwhile.knowledge import unread
from erstwhile.memory import Memory
from erstwhile.models import Encoder, Models, Reader
from erstwhile.upkeep import captured, followed

_WAIT = 0.1
"""Seconds to wait for another writer. After that the event stays in the spool, and the answer goes out regardless."""

Output = dict[str, Any] | None


class _Unloaded(Models):
    """Loading could mean a download, which no hook can wait for."""

    def encoder(self, name: str | None = None) -> Encoder:
        raise ModelError("the models are not loaded yet")

    def reranker(self) -> Reader:
        raise ModelError("the models are not loaded yet")

    personal = reranker


def open_cold(location: str) -> Memory:
    """A memory that works from keywords until its engine is given other models."""
    memory = Memory(location)
    memory.engine.models = _Unloaded(memory.engine.settings)
    return memory


def respond(memory: Memory, report: Report) -> bytes:
    """One line of JSON, in ASCII so that no locale matters, or nothing."""
    engine, event = memory.engine, report.event
    output = None
    # A prompt is stored after it is searched on, or it would be its own best match.
    with suppress(StoreError):
        captured.drain(engine, before=event if event.kind == "prompt" else None, wait=_WAIT)
        if event.kind == "start":  # the store was free just now, and the session must not open on outdated files
            with surviving("indexing documents"):
                followed.import_changed(engine, rested=0, transcripts=False)
    with surviving(f"answering {report.name}"):
        if answer := _ANSWERS.get(event.kind):
            output = answer(memory, report, captured.scope_of(engine, event))
    with suppress(StoreError):
        captured.drain(engine, wait=_WAIT)
    return json.dumps(output).encode() + b"\n" if output else b""


def _start(memory: Memory, report: Report, scope: str) -> Output:
    session, emptied = report.event.session or None, report.cause in ("compact", "clear")
    _read_new(memory.engine, memory.engine.scope(scope))
    return _shown(
        report, session_start(memory.engine, memory.trace, session=session, scope=scope, compacted=emptied).text
    )


def _read_new(engine: Engine, scope: str) -> None:
    """The readers come with the package, so a process that has no models yet loads them if a record is waiting."""
    if isinstance(engine.models, _Unloaded):
        unread.keep_up(Engine(engine.store, engine.settings, engine.off), scope, opening=True)


def _compact(memory: Memory, report: Report, scope: str) -> Output:
    """Not every agent reports a start afterwards; then the next prompt carries the opening blocks."""
    memory.trace.compacted(report.event.session, scope=scope)
    return None


def _tool(memory: Memory, report: Report, scope: str) -> Output:
    event = report.event
    if report.action:
        memory.trace.observed(event.session, scope=scope, tools=[report.action])
    turn = Turn(memory.engine, event.session or None, scope, None)
    if report.editing:
        _read_new(memory.engine, memory.engine.scope(scope))
        return _shown(report, actions.before_edit(turn, memory.trace, report.editing, event.folder))
    return _shown(report, actions.after_failure(turn, memory.trace, report.failure)) if report.failure else None


def _prompt(memory: Memory, report: Report, scope: str) -> Output:
    event = report.event
    context = memory.context(f"{event.text}\n{report.pasted}".strip(), session=event.session or None, scope=scope)
    if context.hits and "asked" in event.marks:
        note = spool.Event("note", event.at + 1, event.session, event.folder, marks=("recalled",))
        spool.put(spool.folder(memory.location), note)
    return _shown(report, context.text)


def _reply(memory: Memory, report: Report, scope: str) -> Output:
    caught_up = not spool.waiting(spool.folder(memory.location))  # or a search may have gone unnoticed so far
    held = False
    with suppress(StoreError):
        held = caught_up and reply_check.holds(memory, report, scope, _WAIT)
    memory.trace.observed(report.event.session, scope=scope, reply=report.event.text, ended=not held)
    if held:
        return {"decision": "deny" if report.name == "AfterAgent" else "block", "reason": reply_check.REQUEST}
    return None


def _check(memory: Memory, report: Report, scope: str) -> Output:
    return {"systemMessage": f"answers from {memory.location}"}


_ANSWERS = {"start": _start, "prompt": _prompt, "reply": _reply, "tool": _tool, "compact": _compact, "check": _check}


def _shown(report: Report, text: str) -> Output:
    return {"hookSpecificOutput": {"hookEventName": report.name, "additionalContext": text}} if text else None
