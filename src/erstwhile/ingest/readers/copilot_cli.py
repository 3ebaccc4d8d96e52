"""Copilot CLI's events, which VS Code's agent writes too: `~/.copilot/session-state/<session>/events.jsonl`."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from erstwhile.ingest import calls
from erstwhile.ingest.json_items import Item, Json, as_object, as_objects, as_text, parsed
from erstwhile.ingest.log import Log
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader, Row
from erstwhile.ingest.turns import Conversation, LiveConversation
from erstwhile.ingest.workspaces import workspace_folder

_SOURCES = {
    "user.message": "operator",
    "userpromptsubmitted": "operator",
    "assistant.message": "agent",
    "assistantresponse": "agent",
    "session.task_complete": "agent",
}
_EXIT = re.compile(r"<[^<>\n]{0,80}(?:exited|completed) with exit code (-?\d{1,9})>\s*\Z")
_ANSWER = re.compile(r"User (?:responded|selected): (.*)", re.DOTALL)
_FEEDBACK = re.compile(
    r"(?:The user rejected this tool call|Plan not approved)\. User feedback:\s+"
    r"(.*?)(?:\n\nPlease update the plan.*)?\Z",
    re.DOTALL,
)
_NOT_TYPED = ("<system_", "<skill-context")


def _recognises(file: File) -> bool:
    kinds = [(as_text(item.value.get("type")), as_object(item.value.get("data"))) for item in file.sample]
    is_flat = any("session_id" in item.value and as_text(item.value.get("type")) in _SOURCES for item in file.sample)
    return is_flat or any(
        data and (kind in _SOURCES or (kind == "session.start" and "sessionId" in data)) for kind, data in kinds
    )


def _follow(chat: Conversation, log: Log, item: Item) -> Json:
    """Move the conversation to an event, and return the event's data."""
    data = as_object(item.value.get("data")) or item.value
    chat.origin, chat.at = item.origin, item.value.get("timestamp") or chat.at
    is_start = item.value.get("type") == "session.start"
    if session := as_text(data.get("sessionId") if is_start else item.value.get("session_id")):
        chat.session = session
        log.keep("session")
    context = as_object(data.get("context")) or item.value
    if (cwd := as_text(context.get("cwd"))) and not chat.scope:
        chat.scope = log.file.project(cwd, chat.at)
        chat.meta |= {"branch": branch} if (branch := as_text(context.get("branch"))) else {}
        log.keep("folder")
    return data


def _result(chat: Conversation, questions: dict[str, str], data: Json) -> Iterator[Row]:
    call_id, result = as_text(data.get("toolCallId")), as_object(data.get("result"))
    output = as_text(
        as_object(data.get("error")).get("message") or result.get("content") or result.get("text_result_for_llm")
    )
    is_refused_plan = chat.tool(call_id) == "ExitPlanMode" and output.startswith("Plan not approved")
    failed = data.get("success") is False or is_refused_plan
    typed = _FEEDBACK.match(output) if failed else _ANSWER.match(output) if call_id in questions else None
    status = _EXIT.search(output, max(0, len(output) - 200))
    output = calls.REFUSED if typed and failed else output[: status.start()] if status else output
    code = int(status[1]) if status else as_object(data.get("shellExecution")).get("exitCode")
    yield from chat.result(call_id, calls.exited(output, code, failed=failed))
    yield from chat.answer(call_id, questions.pop(call_id, ""), typed[1] if typed else "")


def _rows(chat: Conversation, questions: dict[str, str], event: Json, data: Json) -> Iterator[Row]:
    kind, ref = as_text(event.get("type")), as_text(event.get("id"))
    if source := _SOURCES.get(kind):
        if source == "agent":  # so every result has come, though VS Code may not have written it
            yield from chat.unfinished()
        text = as_text(next(filter(None, map(data.get, ("content", "prompt", "output", "result", "summary"))), ""))
        is_typed = (data.get("source") or "user") == "user" and not data.get("isAutopilotContinuation")
        if source == "agent" or (is_typed and not text.lstrip().startswith(_NOT_TYPED)):
            yield from chat.turn(source, text, ref=ref, identity=chat.within(ref))
    for call in (
        [data] if kind in ("tool.execution_start", "tool.user_requested") else as_objects(data.get("toolRequests"))
    ):
        call_id, given = as_text(call.get("toolCallId")), call.get("arguments")
        name = as_text(call.get("toolName") or call.get("name"))
        arguments = as_object(given) or as_object(parsed(as_text(given))) or {"input": given}
        if name == "exit_plan_mode":
            name, arguments = "ExitPlanMode", {"plan": arguments.get("summary")}
        chat.call(call_id, name, arguments)
        if name == "ask_user":
            questions[call_id] = as_text(arguments.get("question") or arguments.get("message"))
    if kind == "tool.execution_complete":
        yield from _result(chat, questions, data)


def _found(file: File, log: Log) -> Iterator[Found]:
    chat, path = LiveConversation("copilot", log), PurePath(file.name)
    chat.session = path.parent.name if path.stem == "events" else path.stem
    if folder := workspace_folder(file, "../../workspace.json"):
        chat.scope = file.project(folder, None)
    for kept in log.kept():
        _follow(chat, log, kept)
    chat.resume()
    is_idle = True
    questions: dict[str, str] = {}
    for item in log.items():
        chat.pause(log.place)
        if isinstance(item, Problem):
            yield item
            continue
        data = _follow(chat, log, item)
        is_idle = is_idle and as_text(item.value.get("type")) not in _SOURCES
        if not (data.get("parentToolCallId") or item.value.get("agentId")):  # those are a subagent's
            yield from _rows(chat, questions, item.value, data)
    yield from chat.close(file)
    if is_idle:
        yield UNDERSTOOD


def _read(file: File) -> Iterator[Found]:
    log = Log(file)
    return log.finish(_found(file, log))


READER = Reader("Copilot CLI", _recognises, _read, live=True, by_program=True)
