"""Copilot Chat in VS Code: `workspaceStorage/<id>/chatSessions/`, as one object or as a log of changes to one."""

import re
from collections.abc import Iterator
from itertools import filterfalse, groupby
from pathlib import PurePath
from typing import Any

from erstwhile.ingest import calls
from erstwhile.ingest.json_items import Json, as_object, as_objects, as_text, inside
from erstwhile.ingest.keys import key
from erstwhile.ingest.log import Log
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader, Row
from erstwhile.ingest.turns import Conversation, text_of
from erstwhile.ingest.workspaces import path_of, workspace_folder

_WHOLE, _SET, _PUSH, _DELETE = range(4)
_UNFINISHED = 0, 4
"""A request's states while it is answered, and while it waits for the user."""
_REFUSED = 0, 5
_BREAKS = ("toolInvocationSerialized", "textEditGroup", "notebookEditGroup", "questionCarousel")
_FENCE = re.compile(r"\s*`{3,}\s*")  # as a part by itself, it is one side of an edit


def _is_session(value: Json) -> bool:
    requests = value.get("requests")
    marked = not value.keys().isdisjoint(("responderUsername", "inputState", "creationDate", "initialLocation"))
    is_asked = any("message" in one and "response" in one and "requestId" in one for one in as_objects(requests))
    return isinstance(requests, list) and (marked or is_asked or {"version", "sessionId"} <= value.keys())


def _apply(session: Any, change: Json) -> None:
    *way, last = change["k"]
    for step in way:
        session = session[step]
    if change["kind"] == _PUSH:
        members = session.setdefault(last, []) if isinstance(session, dict) else session[last]
        members[change.get("i", len(members)) :] = change.get("v") or []
    else:
        session[last] = change.get("v") if change["kind"] == _SET else None


def _words(part: Json) -> str:
    if part.get("kind") == "inlineReference":
        target = as_object(part.get("inlineReference"))
        name = (
            as_text(part.get("name") or target.get("name"))
            or re.split(r"[/\\]", path_of(target.get("uri", target)))[-1]
        )
        return f"`{name}`" if name else ""
    if part.get("kind") in ("markdownContent", "markdownVuln"):
        return as_text(as_object(part.get("content")).get("value"))
    return "" if "kind" in part else as_text(part.get("value"))


def _step(chat: Conversation, part: Json, place: str) -> Iterator[Row]:
    data, confirmed = as_object(part.get("toolSpecificData")), part.get("isConfirmed")
    line, ended = as_object(data.get("commandLine")), None
    if part["kind"] == "questionCarousel":
        for question in as_objects(part.get("questions")):
            answer = None if part.get("autoReply") else as_object(part.get("data")).get(as_text(question.get("id")))
            said = [text_of(value, ", ") for value in answer.values()] if isinstance(answer, dict) else answer
            yield from chat.answer(
                place, as_text(question.get("message") or question.get("title")), text_of(said, ", ")
            )
    elif "uri" in part:
        chat.call(place, "edit", {"path": path_of(part["uri"])})
    elif data.get("kind") == "todoList":
        chat.call(place, "manage_todo_list", data)
    elif command := line.get("userEdited") or line.get("toolEdited") or line.get("original") or data.get("command"):
        chat.call(place, as_text(part.get("toolId")), {"command": command})
        if confirmed is False or as_object(confirmed).get("type") in _REFUSED:
            ended = calls.Result(calls.REFUSED, failed=True)
        else:
            output = as_text(as_object(data.get("terminalCommandOutput")).get("text"))
            ended = calls.exited(output, as_object(data.get("terminalCommandState")).get("exitCode"))
    yield from chat.result(place, ended)


def _request(file: File, chat: Conversation, request: Json) -> Iterator[Row]:
    ref, message = as_text(request.get("requestId")), request.get("message")
    if not (request.get("isSystemInitiated") or request.get("confirmation")):  # the second is a button's label
        typed = as_text(as_object(message).get("text", message))
        yield from chat.turn("operator", typed, ref=ref, identity=chat.within(ref))
    if file.growing and as_object(request.get("modelState")).get("value") in _UNFINISHED:
        file.waiting = True
        return
    for is_step, parts in groupby(as_objects(request.get("response")), lambda part: part.get("kind") in _BREAKS):
        if is_step:
            for part in parts:
                yield from _step(chat, part, key(chat.session, ref, chat.count(ref, "step")))
        else:
            yield from chat.turn("agent", "".join(filterfalse(_FENCE.fullmatch, map(_words, parts))).strip(), ref="")


def _read(file: File) -> Iterator[Found]:
    session: Json = {}
    for item in Log(file).items():
        if isinstance(item, Problem):
            yield item
        elif item.value.get("kind", _WHOLE) == _WHOLE:
            session = as_object(item.value.get("v", item.value))
        else:
            try:
                _apply(session, item.value)
            except (LookupError, TypeError, ValueError):
                yield Problem(item.origin, "the change does not fit the session as it stands")
    requests, name = as_objects(session.get("requests")), as_text(session.get("sessionId"))
    # An export has no id and no workspace, and every one is called chat.json.
    name = name or next((as_text(one.get("requestId")) for one in requests), "") or PurePath(file.name).stem
    bases = (path_of(part.get("baseUri")) for one in requests for part in as_objects(one.get("response")))
    chat = Conversation("copilot", name, at=session.get("creationDate"), hooked=True)
    folder = workspace_folder(file, "../workspace.json") or path_of(session.get("workingDirectory"))
    if folder := folder or next(filter(None, bases), ""):
        chat.scope = file.project(folder, chat.at)
    for number, request in enumerate(requests, 1):
        chat.origin, chat.at = inside(file.name, number), request.get("timestamp") or chat.at
        yield from _request(file, chat, request)
    if session.get("requests") == [] or file.waiting:
        yield UNDERSTOOD


def _recognises(file: File) -> bool:
    return any(_is_session(item.value) or _is_session(as_object(item.value.get("v"))) for item in file.sample)


READER = Reader("Copilot Chat", _recognises, _read, live=True, by_program=True)
