"""What a tool call says about the work in hand: plans, files, delegates, and events that intentions can wait for."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from erstwhile.episodes.calls import GIT, PROGRAM
from erstwhile.ingest import calls
from erstwhile.ingest.calls import MOST_STEPS, Call, Json, Result, short
from erstwhile.language.secrets import mask

SIGNALS = (
    *("session_start", "session_end", "compaction", "turn_end", "file_edited", "plan_updated"),
    *("delegate_started", "delegate_finished", "git_commit", "git_push", "tests_run"),
)
"""The events that hooks raise."""

EDITING = ("Write", "Edit", "MultiEdit", "NotebookEdit", "apply_patch", "write_file", "replace")
SHELLS = ("Bash", "PowerShell", "shell", "exec_command", "run_shell_command")
DELEGATING = ("Task", "Agent", "delegate_to_agent", "invoke_agent")
SEARCHING = re.compile(
    r"erstwhile\w{0,20}?[_./](?:recall|around|sessions|blame|rules|facts|handover|intentions|priorities|working_state)\b"
)

_LONGEST_COMMAND, _LONGEST_ACTION, _TAIL = 20_000, 8_000, 1 << 18
_LOOKS_AT_TRANSCRIPT, _BETWEEN_LOOKS = 5, 0.03
_LOGGED_STATUS = re.compile(r'(?<!\\)"exit_code": ?(-?\d{1,9})')
_TESTS = (
    r"pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest"
    r"|(?:npm|pnpm|yarn|bun)(?: run)? test|(?:cargo|go|make|mvn|gradlew?|dotnet|swift|mix) test"
)
_COMMANDS = {
    "git_commit": rf"{GIT} commit\b",
    "git_push": rf"{GIT} push\b",
    "tests_run": rf"{PROGRAM}(?:{_TESTS})\b",
}
OUR_SEARCH = r"\berstwhile[\"']? (?:recall|ask|show|sessions|blame|rules|facts|handover)\b"


class Activity:
    """The parts of an `Event` that one tool call fills in."""

    def __init__(self) -> None:
        self.marks: list[str] = []
        self.signals: list[str] = []
        self.documents: list[str] = []
        self.work: list[tuple[str, Any]] = []
        self.action = ""
        self.call: Call | None = None
        self.ended: Result | None = None
        """None before the call has run, if it was interrupted, and if the agent does not say how it went."""


def read(event: str, payload: Json, folder: Path, transcript: str) -> Activity:
    """What the tool event named `event` shows."""
    seen, tool = Activity(), short(payload.get("tool_name"))
    given, result = _object(payload.get("tool_input")), _object(payload.get("tool_response"))
    if event.startswith("Subagent") or tool in (*DELEGATING, "task"):
        _delegation(seen, event, payload, given, result)
    elif SEARCHING.search(tool):
        seen.marks += ["searched"] * (event != "PreToolUse")
    else:
        arguments = given or {"command": payload.get("tool_input")}
        seen.call = call = calls.read(tool, {"plan": result.get("plan")} | arguments)
        seen.ended = None if event == "PreToolUse" else _ended(event, payload, call, transcript)
        if seen.ended is None or seen.ended.failed:
            return seen
        if not payload.get("agent_id"):
            _planning(seen, call, result)
        _editing(seen, call.files, folder)
        _running(seen, call.command[:_LONGEST_COMMAND])
    seen.action = " ".join([tool, *(text[:_LONGEST_ACTION] for text in _texts(given))])[:_LONGEST_ACTION]
    return seen


def _ended(event: str, payload: Json, call: Call, transcript: str) -> Result | None:
    response = payload.get("tool_response")
    fields = _object(response)
    if payload.get("is_interrupt") or fields.get("interrupted"):
        return None
    if event == "PostToolUseFailure":
        return calls.result("\n".join(_texts(payload.get("error"))), failed=True)
    printed = "\n".join(_texts([fields.get(name) for name in ("stdout", "stderr", "output", "llmContent")]))
    if fields.get("error") or fields.get("success") is False:
        error = _object(fields.get("error")).get("message") or fields.get("error")
        return calls.result(calls.from_gemini(printed).output or "\n".join(_texts(error)), failed=True)
    if "llmContent" in fields:
        return calls.from_gemini(printed)
    if "exit_code" in fields:
        return calls.exited(printed, fields["exit_code"])
    if not isinstance(response, str):  # Claude Code has an event of its own for a failure
        return calls.result(printed, failed=False if "stdout" in fields else None)
    if not (call.command and "turn_id" in payload):  # only Codex gives that id
        return calls.result(response)
    if (status := _logged_status(transcript, payload)) is not None:
        return calls.exited(response, status)
    return calls.result(response) if calls.shows_ending(response) else None


def _logged_status(transcript: str, payload: Json) -> int | None:
    """Codex tells a hook only what a command printed. Its status is in the transcript, or about to be."""
    call_id = short(payload.get("tool_use_id"))
    for _ in range(_LOOKS_AT_TRANSCRIPT if call_id else 0):
        for line in (lines := last_lines(transcript)):
            if call_id in line and (status := _LOGGED_STATUS.search(line)):
                return int(status[1])
        if not lines or '"ordinal"' not in lines[0]:  # without these, commands are not logged before the hook runs
            break
        time.sleep(_BETWEEN_LOOKS)
    return None


def last_lines(transcript: str) -> list[str]:
    """The end of a transcript, last line first; nothing if it cannot be read."""
    with suppress(OSError):
        if transcript and Path(transcript).is_file():
            with Path(transcript).open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
                return file.read(_TAIL).decode("utf-8", "replace").rstrip().split("\n")[::-1]
    return []


def _delegation(seen: Activity, event: str, payload: Json, given: Json, result: Json) -> None:
    if event.startswith("Subagent"):
        id = short(payload.get("agent_id"))
        delegate = {"id": id} if event == "SubagentStop" else {"id": id, "task": short(payload.get("agent_type")) or id}
        finished = event == "SubagentStop"
        if not id:
            return
    else:
        described = (given.get(name) for name in ("description", "objective", "prompt", "subagent_type", "agent_name"))
        delegate = {"task": next(filter(None, (short(value, 120) for value in described)), "a delegate")}
        background = given.get("run_in_background") or result.get("status") == "async_launched"
        finished = event != "PreToolUse" and not background
        if background and event != "PreToolUse":
            delegate["id"] = short(result.get("agentId") or payload.get("tool_use_id")) or "background"
    seen.work.append(("delegate_done" if finished else "delegate", delegate))
    seen.signals.append("delegate_finished" if finished else "delegate_started")


def _planning(seen: Activity, call: Call, result: Json) -> None:
    if call.steps is not None:
        seen.work.append(("plan", [step for step in call.steps if step["status"] != "dropped"]))
    elif call.step is not None:
        id = call.step.get("id") or short(_object(result.get("task")).get("id"))
        seen.call = call._replace(step=call.step | ({"id": id} if id else {}))
        seen.work.append(("step", seen.call.step))
    elif title := short(mask(call.plan[:_LONGEST_COMMAND]).strip().partition("\n")[0].lstrip("# ")):
        seen.work.append(("goal", title))
    if seen.work:
        seen.signals.append("plan_updated")


def _editing(seen: Activity, names: tuple[str, ...], folder: Path) -> None:
    usable = [name.strip() for name in names if 0 < len(name.strip()) <= 1000]
    for path in [folder / name for name in usable if name.isprintable()][:MOST_STEPS]:
        if shown := short(str(path.relative_to(folder) if path.is_relative_to(folder) else path), 1000):
            seen.work.append(("artifact", shown))
        if path.suffix.lower() in (".md", ".markdown", ".mdx"):
            seen.documents.append(str(path))
    if any(change == "artifact" for change, _ in seen.work):
        seen.signals.append("file_edited")


def _running(seen: Activity, command: str) -> None:
    seen.signals += [signal for signal, pattern in _COMMANDS.items() if re.search(pattern, command, re.MULTILINE)]
    if re.search(OUR_SEARCH, command):
        seen.marks.append("searched")


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _texts(value: object, depth: int = 3) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, dict | list):
        for item in list(value.values() if isinstance(value, dict) else value)[:MOST_STEPS]:
            yield from _texts(item, depth - 1)
