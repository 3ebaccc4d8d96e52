"""Read what an agent gives a hook. All text is masked here, before it can touch a disk."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from erstwhile.agents import activity, schedules
from erstwhile.agents.cues import expects_memory
from erstwhile.ingest import calls, spool
from erstwhile.ingest.calls import Json, short
from erstwhile.ingest.spool import Event
from erstwhile.ingest.typed import in_opencode, only_sets, split_pastes, typed
from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.secrets import mask

KINDS = {
    **{"SessionStart": "start", "SessionEnd": "end", "PreCompact": "compact", "PreCompress": "compact"},
    **{"UserPromptSubmit": "prompt", "BeforeAgent": "prompt", "Stop": "reply", "AfterAgent": "reply"},
    **dict.fromkeys(("PreToolUse", "PostToolUse", "PostToolUseFailure", "AfterTool"), "tool"),
    **dict.fromkeys(("SubagentStart", "SubagentStop"), "tool"),
    "ErstwhileCheck": "check",  # from `erstwhile doctor`
}
_NO_REPLY = "[no response text]"


class Report(NamedTuple):
    """An event, and what is needed to answer it but is not kept."""

    name: str
    event: Event
    cause: str = ""
    """Why a session starts: startup, resume, clear, compact or fork."""
    prolonged: bool = False
    """A hook has already kept this turn going."""
    action: str = ""
    """A tool call's arguments, in which recalled text may be put to use."""
    editing: tuple[str, ...] = ()
    """The files that a tool is about to change."""
    failure: tuple[str, ...] = ()
    """The records of a command that has failed."""
    pasted: str = ""
    """What was pasted into a prompt. It is searched on too."""

    def keep(self, location: str) -> None:
        """Spool the event for the store at `location`."""
        if self.event.kind != "check":
            spool.put(spool.folder(location), self.event)


def read(given: bytes, at: int, folder: str) -> Report | None:
    """The event in a hook's input, or None if there is none that matters here."""
    try:
        payload = json.loads(given.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None
    name = _text(payload, "hook_event_name") if isinstance(payload, dict) else ""
    kind = KINDS.get(name)
    # A delegate's "user" is the parent agent, and its conversation is not the session's.
    if kind is None or (payload.get("agent_id") and kind != "tool"):
        return None
    # Gemini CLI reports this before every request, ahead of looking whether there is anything to compress.
    if name == "PreCompress" and payload.get("trigger") == "auto":
        return None
    here = Path(os.fsencode(folder).decode(errors="backslashreplace"), _path(payload, "cwd"))
    transcript = _path(payload, "transcript_path")
    event = Event(kind, at, short(payload.get("session_id"), 900), str(here))
    event = event._replace(
        turn=short(payload.get("prompt_id") or payload.get("turn_id")),
        transcript=str(here / transcript) if transcript else "",
    )
    report = _READERS[kind](Report(name, event), payload)
    return report._replace(event=report.event.masked())


def _start(report: Report, payload: Json) -> Report:
    cause = short(payload.get("source")) or "startup"
    return _with(report, signals=("compaction" if cause == "compact" else "session_start",))._replace(cause=cause)


def _prompt(report: Report, payload: Json) -> Report:
    raw = _text(payload, "prompt") or in_opencode(payload.get("parts"))
    prompt = _storable(typed(raw))
    own = "" if only_sets(prompt) else prompt
    marks = schedules.saved_in(report.event.folder) + (("asked",) if expects_memory(own) else ())
    return _with(report, text=own, marks=marks)._replace(pasted=_storable("\n".join(split_pastes(raw)[1])))


def _reply(report: Report, payload: Json) -> Report:
    text = _storable(_text(payload, "last_assistant_message") or _text(payload, "prompt_response"))
    ended = _with(report, text="" if text == _NO_REPLY else text, signals=("turn_end",), work=(("turn_over", None),))
    ended = _with(ended, marks=schedules.marks(payload.get("session_crons")))
    return ended._replace(prolonged=bool(payload.get("stop_hook_active")))


def _tool(report: Report, payload: Json) -> Report:
    seen = activity.read(report.name, payload, Path(report.event.folder), report.event.transcript)
    lists = {name: tuple(getattr(seen, name)) for name in ("marks", "signals", "documents", "work")}
    report, call = _with(report, **lists)._replace(action=seen.action), seen.call
    if call is None or seen.ended is None:
        return report._replace(editing=tuple(map(short, call.files)) if call and report.name == "PreToolUse" else ())
    entries = list(calls.entries(call, seen.ended))
    if call.command and (errors := [entry.text for entry in entries if entry.name in ("failed", "end")]):
        report = report._replace(failure=tuple(errors))
    call_id, session = short(payload.get("tool_use_id")), report.event.session
    # Without an id the transcript's copy could not be told from a second call, so it is left to the transcript.
    # Of a delegate's work, only the edits belong to the conversation.
    if not session or (report.event.transcript and not call_id) or (payload.get("agent_id") and not call.files):
        return report
    keyed = [(entry, calls.shared_key(session, call_id or str(report.event.at), call, entry)) for entry in entries]
    return _with(
        report, calls=tuple({"text": one.text, "meta": one.meta, "ref": call_id, "key": k} for one, k in keyed)
    )


_READERS: dict[str, Callable[[Report, Json], Report]] = {
    "start": _start,
    "prompt": _prompt,
    "reply": _reply,
    "tool": _tool,
    "check": lambda report, _: report,
    "compact": lambda report, _: _with(report, signals=("compaction",)),
    "end": lambda report, _: _with(report, signals=("session_end",)),
}


def _with(report: Report, **changes: object) -> Report:
    return report._replace(event=report.event._replace(**changes))  # type: ignore[arg-type]


def _text(payload: Json, name: str) -> str:
    value = payload.get(name)
    return value if isinstance(value, str) else ""


def _path(payload: Json, name: str) -> str:
    value = _text(payload, name)
    return value if len(value) <= 4096 and value.isprintable() else ""


def _storable(text: str) -> str:
    kept = mask(strip_injected(text))
    return kept if kept.replace("\0", "").strip() else ""
