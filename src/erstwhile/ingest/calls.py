"""Read a tool call and its result, as a hook's event or a transcript's line has them. Standard library only."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from erstwhile.episodes import calls as wording
from erstwhile.ingest.keys import key
from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.secrets import mask, without_colours

Json = dict[str, Any]
Step = dict[str, str]
"""One to-do, with those of `id`, `text` and `status` that the call gives."""

PLANNING = ("TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode", "update_plan", "write_todos")
_PLANNING_UNWATCHED = ("todowrite", "todo_write", "manage_todo_list")
"""Those of agents whose hooks are not set up by tool name."""
MOST_STEPS = 100
REFUSED = "The user refused it."
"""The output of a call that the operator did not let run, whatever the agent says of it."""
_LONGEST_COMMAND, _ERROR_HEAD, _ERROR_TAIL, _LONGEST_PLAN = 500, 300, 700, 20_000
_STATUSES = {"in_progress": "doing", "completed": "done", "cancelled": "dropped", "deleted": "dropped"}
_EDITING_TOOL = re.compile(
    r"edit|write|replace|create_file|^(?:create|delete(?:_file)?)$|apply_diff|insert_content", re.IGNORECASE
)
_PATHS = ("file_path", "notebook_path", "path", "filePath", "target_file", "relativeWorkspacePath")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|(Move) to): (.+)", re.MULTILINE)
_OUR_COMMAND = re.compile(
    r"\berstwhile (?:recall|show|export|handover|facts|forget|remember|sessions|blame|rules)\b",
)
_EXIT = re.compile(r"^(?:Exit [Cc]ode:?|Process exited with code) (-?\d{1,9})\b", re.MULTILINE)
_COMMIT = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.*)", re.MULTILINE)
_GEMINI_TRAILER = re.compile(
    r"(?:(?:\A|\n)Exit Code: (-?\d{1,9}))?(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\s*\Z"
)
_TASK = re.compile(r"Task #(\d{1,9}) created")


class Call(NamedTuple):
    """What a tool was asked to do. Nothing in it is masked yet, except the to-dos."""

    tool: str
    command: str = ""
    files: tuple[str, ...] = ()
    """Those that it changes."""
    brief: str = ""
    """The call as a record words it; empty for one that only looks around or plans."""
    plan: str = ""
    steps: list[Step] | None = None
    """A whole to-do list."""
    step: Step | None = None
    """A new or changed entry of one."""


class Result(NamedTuple):
    """How a call ended."""

    output: str = ""
    failed: bool = False
    exit: int | None = None


class Entry(NamedTuple):
    """The text and fields of a record, and which of a call's records it is."""

    name: str
    text: str
    meta: Json


def short(value: object, length: int = 300) -> str:
    """A value on one masked line. It is masked before it is cut: half a secret would no longer be known for one."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return ""
    text = mask(strip_injected(str(value)[: length * 40])).replace("\0", " ")
    return " ".join(text.encode("utf-8", "replace").decode().split())[:length]


def read(tool: str, arguments: Json) -> Call:
    """A call from its tool's name and arguments."""
    if tool in PLANNING or tool in _PLANNING_UNWATCHED:
        return _planning(tool, arguments)
    command = arguments.get("command") or arguments.get("cmd")
    if isinstance(command, list):
        words = list(map(_text, command))
        command = words[-1] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)
    command = _text(command)
    path = _first(arguments, *_PATHS)
    patched = _PATCHED.findall(command or _first(arguments, "input", "patchText", "patch"))
    if named := [name for moved, name in patched if not moved]:
        brief = wording.CHANGED + _head(", ".join(named), _LONGEST_COMMAND)
        return Call(tool, files=tuple(name.strip() for _, name in patched), brief=brief)
    if path and _EDITING_TOOL.search(tool) and command != "view":
        return Call(tool, files=(path,), brief=wording.CHANGED + _head(path, _LONGEST_COMMAND))
    if command and not path:
        return Call(tool, command, brief=wording.RAN + _head(command, _LONGEST_COMMAND))
    return Call(tool)


def result(output: str, *, failed: bool | None = None) -> Result:
    """A result from its text. Where the agent does not say whether the call `failed`, a status in the text does."""
    stated = _EXIT.search(output) if failed is not False else None
    status = int(stated[1]) if stated else None if failed else 0
    return Result(output, bool(status) if failed is None else failed, status)


def exited(output: str, status: object, *, failed: bool = False) -> Result:
    """A result from an agent that gives a command's status apart from its output."""
    status = status if type(status) is int else None
    return Result(output, failed or bool(status), status)


def from_gemini(text: str) -> Result:
    """A result as Gemini CLI words it for the model: the output, and under it a status unless that is 0."""
    text = strip_injected(text).removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    trailer = _GEMINI_TRAILER.search(text, max(len(text) - 300, 0))
    output = text[: trailer.start()] if trailer else text
    return exited(output.removeprefix("Output: "), int((trailer and trailer[1]) or 0))


def shows_ending(output: str) -> bool:
    """Whether a command's output alone says how it ended."""
    return bool(_EXIT.search(output) or _COMMIT.search(without_colours(output)))


def entries(call: Call, ended: Result | None) -> Iterator[Entry]:
    """The records to make of a call, which may never have `ended`."""
    if "erstwhile" in call.tool.lower() or _OUR_COMMAND.search(call.brief):
        return
    meta: Json = {"tool": call.tool}
    if call.command:
        meta["command"] = call.brief.removeprefix(wording.RAN)
        meta |= {"exit": ended.exit} if ended and ended.exit is not None else {}
    if call.files:
        meta["files"] = [_head(name, 1_000) for name in call.files[:MOST_STEPS]]
    if call.plan.strip():
        refused = {"refused": True} if ended and ended.failed else {}
        yield Entry("plan", wording.PLANNED + _head(call.plan, _LONGEST_PLAN), meta | refused)
    if ended and ended.failed:
        yield from _of_failure(call, ended.output, meta)
        return
    made = _COMMIT.search(without_colours(ended.output)) if ended and wording.Done(call.command).commits else None
    if call.brief:
        yield Entry("call", call.brief, meta | ({"commit": made[1]} if made else {}))
    if made:
        yield Entry("commit", f"{wording.COMMITTED}{made[1]}: {short(made[2])}", {"tool": call.tool, "commit": made[1]})
    yield from _of_steps(call, ended.output if ended else "", meta)


def shared_key(session: str, call_id: str, call: Call, entry: Entry) -> str:
    """The key that a hook and an import both give to one of a call's records."""
    # Codex gives a hook the paths as the model wrote them, and logs them whole and in another order.
    names = sorted(re.split(r"[/\\]", path)[-1] for path in call.files)
    return key("call", session, call_id, names or call.brief, entry.name)


def _of_failure(call: Call, output: str, meta: Json) -> Iterator[Entry]:
    what = wording.TRIED + call.brief.removeprefix(wording.CHANGED) if call.files else call.brief
    head = _head(output, _ERROR_HEAD)
    yield Entry("failed", f"{what or wording.CALLED + call.tool}\n{wording.FAILED}{head}".rstrip(": "), meta)
    # A program's last lines usually say what went wrong.
    if call.command and head.endswith(" …"):
        whole = mask(without_colours(strip_injected(output))).strip()
        tail = whole[max(len(whole) - _ERROR_TAIL, _ERROR_HEAD // 2) :]
        if tail := tail.partition("\n")[2].strip() or tail.strip():
            yield Entry("end", wording.ENDED + tail, meta)


def _of_steps(call: Call, output: str, meta: Json) -> Iterator[Entry]:
    if call.steps is not None:
        left = [f"\n- {step['text']}" for step in call.steps if step["status"] in ("todo", "doing")]
        yield Entry("steps", wording.TO_DO + ("".join(left) or " nothing is left."), meta)
    elif step := call.step:
        made = _TASK.search(output)
        id = step.get("id") or (made[1] if made else "")
        if step.get("status") in ("done", "dropped"):
            yield Entry("step", f"{wording.TASK}{id} is {step['status']}.", meta | {"task": id, "open": False})
        elif "text" in step:
            yield Entry("step", f"{wording.TO_DO} {step['text']}", meta | {"task": id, "open": True})


def _planning(tool: str, arguments: Json) -> Call:
    listed = arguments.get("todos", arguments.get("todoList", arguments.get("plan")))
    if isinstance(listed, list):
        steps = (_step(entry, "todo") for entry in listed[:MOST_STEPS] if isinstance(entry, dict))
        return Call(tool, steps=[step for step in steps if "text" in step])
    if tool in ("TaskCreate", "TaskUpdate"):
        step = _step(arguments | {"description": None}, "todo" if tool == "TaskCreate" else "")
        task = short(arguments.get("taskId"))
        return Call(tool, step=step | ({"id": task} if task else {}))
    return Call(tool, plan=_text(listed))


def _step(entry: Json, status: str) -> Step:
    text = short(entry.get("content") or entry.get("step") or entry.get("subject") or entry.get("description"))
    text = short(entry.get("title")) or text
    if stated := short(entry.get("status")).replace("-", "_"):
        status = _STATUSES.get(stated, "todo")
    return {name: value for name, value in (("text", text), ("status", status)) if value}


def _head(text: str, length: int) -> str:
    text = mask(strip_injected(text)[: length * 40]).strip()
    return text if len(text) <= length else text[:length].rstrip() + " …"


def _first(arguments: Json, *names: str) -> str:
    return _text(next(filter(None, map(arguments.get, names)), ""))


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
