"""What a tool call says about the work in hand: plans, files, delegates, and events that intentions can wait for."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.secrets import mask

Json = dict[str, Any]

SIGNALS = (
    *("session_start", "session_end", "compaction", "turn_end", "file_edited", "plan_updated"),
    *("delegate_started", "delegate_finished", "git_commit", "git_push", "tests_run"),
)
"""The events that hooks raise."""

PLANNING = ("TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode", "update_plan", "write_todos")
EDITING = ("Write", "Edit", "MultiEdit", "NotebookEdit", "apply_patch", "write_file", "replace")
SHELLS = ("Bash", "PowerShell", "shell", "exec_command", "run_shell_command")
DELEGATING = ("Task", "Agent", "delegate_to_agent", "invoke_agent")
SEARCHING = re.compile(r"erstwhile\w{0,20}?[_./](?:recall|around|facts|handover|intentions|priorities|working_state)\b")

_STATUSES = {"in_progress": "doing", "completed": "done", "cancelled": "dropped", "deleted": "dropped"}
_MOST_STEPS, _LONGEST_COMMAND, _LONGEST_ACTION = 100, 20_000, 8_000
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update) File|Move to): (.{1,1000})$", re.MULTILINE)
# At the start of a command or after a runner, so that `grep pytest` and `echo git push` raise nothing.
_RUNS = r"(?:^|[;&|(])[ \t]{0,20}(?:(?:\w{1,40}=\S{0,200}|(?:uv|poetry|pdm) run|uvx|npx|time|bundle exec) ){0,6}"
_PROGRAM = rf"{_RUNS}(?:[\w./~-]{{0,200}}/)?(?:python[\d.]{{0,5}} -m )?"
_GIT = rf"{_PROGRAM}git(?: -[Cc] \S{{1,200}}){{0,4}}"
_TESTS = (
    r"pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest"
    r"|(?:npm|pnpm|yarn|bun)(?: run)? test|(?:cargo|go|make|mvn|gradlew?|dotnet|swift|mix) test"
)
_COMMANDS = {
    "git_commit": rf"{_GIT} commit\b",
    "git_push": rf"{_GIT} push\b",
    "tests_run": rf"{_PROGRAM}(?:{_TESTS})\b",
}
OUR_SEARCH = r"\berstwhile[\"']? (?:recall|ask|show|facts|handover)\b"


class Activity:
    """The parts of an `Event` that one tool call fills in."""

    def __init__(self) -> None:
        self.marks: list[str] = []
        self.signals: list[str] = []
        self.documents: list[str] = []
        self.work: list[tuple[str, Any]] = []
        self.action = ""


def short(value: object, length: int = 300) -> str:
    """A value on one masked line. It is masked before it is cut: half a secret would no longer be known for one."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return ""
    text = mask(strip_injected(str(value)[: length * 40])).replace("\0", " ")
    return " ".join(text.encode("utf-8", "replace").decode().split())[:length]


def read(event: str, payload: Json, folder: Path) -> Activity:
    """What the tool event named `event` shows."""
    seen, tool = Activity(), short(payload.get("tool_name"))
    given, result = _object(payload.get("tool_input")), _object(payload.get("tool_response"))
    if event.startswith("Subagent") or tool in DELEGATING:
        _delegation(seen, event, payload, given, result)
    elif event == "PreToolUse":
        return seen
    elif SEARCHING.search(tool):
        seen.marks.append("searched")
    elif result.get("error") or result.get("success") is False or result.get("interrupted"):
        return seen
    elif tool in PLANNING and not payload.get("agent_id"):
        _planning(seen, tool, given, result)
    elif tool in EDITING or tool in SHELLS:
        command = given.get("command") or given.get("cmd") or given.get("input") or payload.get("tool_input")
        text = "\n".join(_texts(command)) if isinstance(command, str | list) else ""
        named = [given.get("file_path") or given.get("notebook_path")] if tool in EDITING else []
        _editing(seen, [*named, *_PATCHED.findall(text)], folder)
        if tool in SHELLS:
            _running(seen, text[:_LONGEST_COMMAND])
    seen.action = " ".join([tool, *(text[:_LONGEST_ACTION] for text in _texts(given))])[:_LONGEST_ACTION]
    return seen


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


def _planning(seen: Activity, tool: str, given: Json, result: Json) -> None:
    listed = given.get("todos", given.get("plan"))
    if isinstance(listed, list):
        steps = [step for entry in listed[:_MOST_STEPS] if "text" in (step := _step(_object(entry), "todo"))]
        seen.work.append(("plan", [step for step in steps if step["status"] != "dropped"]))
    elif tool == "ExitPlanMode":
        prose = next((text for text in (listed, result.get("plan")) if isinstance(text, str)), "")
        if title := short(mask(prose[:_LONGEST_COMMAND]).strip().partition("\n")[0].lstrip("# ")):
            seen.work.append(("goal", title))
    elif tool in ("TaskCreate", "TaskUpdate"):
        step = _step(given | {"description": None}, "todo" if tool == "TaskCreate" else "")
        id = short(given.get("taskId") or _object(result.get("task")).get("id"))
        seen.work.append(("step", step | {"id": id} if id else step))
    if seen.work:
        seen.signals.append("plan_updated")


def _step(entry: Json, status: str) -> dict[str, str]:
    text = short(entry.get("content") or entry.get("step") or entry.get("subject") or entry.get("description"))
    if stated := short(entry.get("status")):
        status = _STATUSES.get(stated, "todo")
    return {name: value for name, value in (("text", text), ("status", status)) if value}


def _editing(seen: Activity, names: list[object], folder: Path) -> None:
    usable = [name.strip() for name in names if isinstance(name, str) and 0 < len(name.strip()) <= 1000]
    for path in [folder / name for name in usable if name.isprintable()][:_MOST_STEPS]:
        if shown := short(str(path.relative_to(folder) if path.is_relative_to(folder) else path), 1000):
            seen.work.append(("artifact", shown))
        if path.suffix.lower() in (".md", ".markdown", ".mdx"):
            seen.documents.append(str(path))
    if seen.work:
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
        for item in list(value.values() if isinstance(value, dict) else value)[:_MOST_STEPS]:
            yield from _texts(item, depth - 1)
