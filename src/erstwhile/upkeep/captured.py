"""Move what hooks have spooled into the store. Each event takes effect once, however often it is delivered."""

import os
import threading
from contextlib import suppress
from pathlib import Path

from erstwhile.agenda.intentions import Intentions
from erstwhile.agenda.work import Work
from erstwhile.episodes.calls import CHANGED, TO_DO
from erstwhile.errors import InputError, StoreError
from erstwhile.index import writer
from erstwhile.index.drafts import make_draft
from erstwhile.index.engine import Engine
from erstwhile.ingest import projects, replies, spool
from erstwhile.ingest.keys import scheduled_mark, worded_turn_key, wording
from erstwhile.ingest.spool import Event
from erstwhile.ingest.turns import SPEAKERS
from erstwhile.store import hooks, records
from erstwhile.types import from_micros, present
from erstwhile.upkeep import followed, working

_SOURCES = {"prompt": "operator", "reply": "agent"}
_ECHO = 10_000_000
"""The same turn twice within this many microseconds, with none between, is one turn that two hooks reported."""


def settle(engine: Engine) -> None:
    """Store all that hooks have left waiting. `forget` does this first, so that nothing arrives after it."""
    drain(engine)
    followed.import_changed(engine.unbound(), rested=0)


def discard_refused(engine: Engine) -> None:
    """Delete the spooled files that could not be stored. `forget` does, since they may hold what it deletes."""
    for path in spool.waiting(spool.folder(engine.store.location), spool.REFUSED):
        path.unlink(missing_ok=True)


def drain(engine: Engine, *, before: Event | None = None, wait: float | None = None) -> None:
    """Apply spooled events in order, up to `before`. If the store is still busy after `wait`, `StoreError` says so."""
    folder = spool.folder(engine.store.location)
    engine = engine.unbound()  # the events are every project's, whoever happens to store them
    lock = engine.caches.setdefault(f"spool of process {os.getpid()}", threading.Lock())
    if not lock.acquire(timeout=-1 if wait is None else wait):
        raise StoreError(f"{engine.store.location}: earlier events are still being stored")
    try:
        for path in spool.waiting(folder):
            if before and spool.holds(path, before):
                break
            _take(engine, path, wait)
        spool.sweep(folder)
    finally:
        lock.release()


def scope_of(engine: Engine, event: Event) -> str:
    """The scope of an event that has just happened."""
    return projects.find(engine.store, _start_folder(engine, event)).scope


def _start_folder(engine: Engine, event: Event) -> Path:
    """The folder that the session began in, for as long as the agent stays inside it, as importers have it too."""
    here = Path(event.folder)
    began = hooks.first_noted(engine.store, event.session, "folder", map(str, (here, *here.parents)))
    return Path(began) if began and event.session else here


def _take(engine: Engine, path: Path, wait: float | None) -> None:
    try:
        if event := spool.read(path):
            _apply(engine, event, wait)
    except StoreError:
        raise
    except InputError as error:  # it would be refused again
        engine.warn_once(f"a captured event was set aside in {path.parent} for its {error.field}")
        with suppress(FileNotFoundError):
            path.replace(path.with_suffix(spool.REFUSED))
    except Exception as error:  # noqa: BLE001 (one event must not hold up all that follow; it stays for another try)
        engine.warn_once(f"{path} could not be stored: {type(error).__name__}")
    else:
        path.unlink(missing_ok=True)


def _apply(engine: Engine, event: Event, wait: float | None) -> None:
    store, at = engine.store, _stamp(engine, event)
    # The folder may have changed hands while the event waited. A clock that was set back cannot tell.
    project = projects.find(store, _start_folder(engine, event), at if at == event.at else None)
    scope = project.scope
    marks = [(event.kind, event.id), *((kind, "") for kind in event.marks)]
    if not hooks.times_noted(store, event.session, "folder", str(Path(event.folder))):
        marks.append(("folder", str(Path(event.folder))))
    turn = _turn(engine, event, at, scope, marks) if event.text else _calls(engine, event, at, scope, marks)
    with store.writing(wait):
        if hooks.times_noted(store, event.session, event.kind, event.id):
            return
        at = max(at, _next_in(engine, event.session))  # another process may have stored one meanwhile
        hooks.note(store, event.session, at, marks, event.at)
        projects.note(store, project)
        if turn:
            writer.commit(engine, turn, live=True)
            _name_joined(engine, turn.entries[0])
        if event.session:
            working.update(Work(engine), event, scope)
        for signal in event.signals:
            Intentions(engine).signal(signal, scope=scope)
        followed.name_files(engine, event._replace(at=at), scope)


def _stamp(engine: Engine, event: Event) -> int:
    """An event's own time, however long it has waited, unless a clock that was set back puts it too early."""
    now, last = engine.now(), hooks.last_event(engine.store) or 0
    now = now if engine.store.clock.was_ahead else max(now, last + 1)
    clock = present()
    set_back_by, waited = now - clock, clock - event.at
    return max(event.at, now if waited < set_back_by else 0, _next_in(engine, event.session))


def _next_in(engine: Engine, session: str) -> int:
    return (hooks.last_event(engine.store, session) or 0) + 1


def _turn(engine: Engine, event: Event, at: int, scope: str, marks: list[tuple[str, str]]) -> writer.Batch | None:
    """The event's record, ready to commit, unless it is an echo. Adds to `marks` what later turns must know."""
    source, words = _SOURCES[event.kind], wording(event.text)
    if source == "operator" and _was_scheduled(engine, event):
        return None
    identity = f"{source} {words} {event.turn}"
    last = hooks.latest(engine.store, event.session, "turn", identity)
    if last and last.of_subject and (event.turn or abs(event.at - last.clock) < _ECHO):
        return None
    marks.append(("turn", identity))
    text = event.text
    if source == "agent" and event.session:
        text = replies.beyond(text, hooks.imported_replies(engine.store, event.session, event.transcript or "hook"))
        if not text:
            return None
        words = wording(text)
    occurrence = hooks.times_noted(engine.store, event.session, source, words)
    marks.append((source, words))
    row = {
        **{"text": text, "at": from_micros(at), "kind": "message", "scope": scope},
        **{"source": source, "speaker": SPEAKERS[source], "session": event.session, "origin": event.transcript},
        "keys": [worded_turn_key(event.session, source, words, occurrence)] if event.session else [],
    }
    return writer.prepare(engine, [writer.Entry(make_draft(engine, row, "hook"))], wait=False)


def _was_scheduled(engine: Engine, event: Event) -> bool:
    """If the operator did type the same words, the transcript says so and they are stored from there."""
    mark = scheduled_mark(event.text)
    return mark in event.marks or hooks.latest(engine.store, event.session, mark) is not None


def _calls(engine: Engine, event: Event, at: int, scope: str, marks: list[tuple[str, str]]) -> writer.Batch | None:
    """The records of a tool call. As in a transcript, an edit or a to-do list that repeats the last is left out."""
    if not event.calls:
        return None
    text = event.calls[0]["text"]
    last, turn = (hooks.latest(engine.store, event.session, kind, text) for kind in ("call", "turn"))
    if text.startswith((CHANGED, TO_DO)) and last and last.of_subject and (turn is None or turn.at < last.at):
        return None
    marks.append(("call", text))
    place = {"at": from_micros(at), "kind": "message", "scope": scope, "session": event.session}
    place |= {"source": "tool", "speaker": SPEAKERS["tool"], "origin": event.transcript}
    rows = [
        place | {name: call[name] for name in ("text", "meta", "ref")} | {"keys": [call["key"]]} for call in event.calls
    ]
    return writer.prepare(engine, [writer.Entry(make_draft(engine, row, "hook")) for row in rows], wait=False)


def _name_joined(engine: Engine, entry: writer.Entry) -> None:
    """Let an import know a reply by its parts. This is no key of the draft, since the same reply may come again."""
    row = entry.draft.row
    if entry.number and row.source == "agent" and row.session:
        (name,) = replies.joined_keys(row.session, [row.text])
        records.add_keys(engine.store, [(records.key_of(name), entry.number)])
