"""The tasks of Cline, Roo Code and Kilo Code as they were shown: `tasks/<id>/ui_messages.json`."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import PurePath

from erstwhile.ingest import calls
from erstwhile.ingest.chats import objects_near
from erstwhile.ingest.cline_steps import Called, Said, Steps
from erstwhile.ingest.files import beside
from erstwhile.ingest.json_items import Json, as_object, as_text, parsed
from erstwhile.ingest.keys import key
from erstwhile.ingest.log import Log
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader, Row
from erstwhile.ingest.turns import Conversation, text_of
from erstwhile.ingest.workspaces import object_beside, objects_in

SENT = "api_conversation_history.json"
_EDITS = ("editedExistingFile", "newFileCreated", "fileDeleted", "appliedDiff", "insertContent", "searchAndReplace")
_APPROVALS = ("command", "command_output", "tool", "use_mcp_server", "browser_action_launch")
_FOLDER = re.compile(r"# Current Work(?:ing|space) Directory \((.{1,1000})\) Files")


def is_shown(message: Json) -> bool:
    """Whether it is an entry of `ui_messages.json`."""
    return {"type", "say"} <= message.keys() or {"type", "ask", "ts"} <= message.keys()


def task(file: File, at: object) -> Conversation | None:
    """The conversation of the task that a file belongs to, unless an agent set the task."""
    name, about = PurePath(file.name).parent.name, object_beside(file, "history_item.json")
    listed = objects_near(file, "../../state/taskHistory.json").get(name, {})
    folder = as_text(listed.get("cwdOnTaskInitialization") or about.get("workspace"))
    at = at or about.get("ts") or (int(name) if re.fullmatch("[0-9]{13}", name) else None)  # Cline's ids are times
    if not folder and (told := _FOLDER.search(text_of(object_beside(file, SENT).get("content")))):
        folder = told[1]
    chat = Conversation("cline", name, folder and file.project(folder, at), at, hooked=True)
    return None if about.get("parentTaskId") else chat


def step_rows(chat: Conversation, step: Said | Called) -> Iterator[Row]:
    """The rows of a step, under ids that both files of a task give it."""
    if isinstance(step, Called):
        return chat.result(chat.unnamed_call(step.tool, step.arguments), step.ended)
    if step.asked is None:
        return chat.turn(step.source, step.text, ref="")
    return chat.answer(key(chat.session, chat.count("answer", step.asked, step.text)), step.asked, step.text)


def _results(file: File) -> dict[str, deque[calls.Result]]:
    """How the calls ended, which only the model was told."""
    results: dict[str, deque[calls.Result]] = defaultdict(deque)
    steps = Steps()
    for message in (one for other in beside(file, SENT) for one in objects_in(other)):
        for step in steps.of(message):
            if isinstance(step, Called) and (brief := calls.read(step.tool, step.arguments).brief):
                results[brief].append(step.ended or calls.Result())
    return results


def read(file: File) -> Iterator[Found]:
    """The rows of a `ui_messages.json`."""
    items = list(Log(file).items())
    yield from (item for item in items if isinstance(item, Problem))
    shown = [item for item in items if not isinstance(item, Problem)]
    if not shown or (chat := task(file, shown[0].value.get("ts"))) is None:
        yield UNDERSTOOD
        return
    results, is_told, asked = _results(file), any(beside(file, SENT)), None
    last_request = max((n for n, item in enumerate(shown) if item.value.get("say") == "api_req_started"), default=0)
    for number, (origin, message, _) in enumerate(shown):
        kind, text = as_text(message.get("say") or message.get("ask")), as_text(message.get("text"))
        chat.origin, chat.at, stated = origin, message.get("ts") or chat.at, as_object(parsed(text))
        if kind == "followup":
            asked = as_text(stated.get("question")) if stated else text
        elif message.get("ask") or kind == "api_req_started":
            asked = "" if kind in _APPROVALS else None
        if message.get("partial") and file.growing and number > last_request:
            file.waiting = True
        elif kind in ("task", "user_feedback") or (kind == "text" and number == 0):
            yield from step_rows(chat, Said("operator", text, asked))
        elif kind in ("text", "completion_result"):
            yield from chat.turn("agent", text.removesuffix("HAS_CHANGES"), ref="")
        elif kind in ("followup", "plan_mode_respond"):
            if asked is None:
                yield from chat.turn("agent", as_text(stated.get("response")) if stated else text, ref="")
            yield from step_rows(chat, Said("operator", as_text(stated.get("selected")), asked))
        elif kind == "command" or (kind == "tool" and stated.get("tool") in _EDITS):
            is_command = kind == "command"
            given = {"command": text.removesuffix("REQ_APP")} if is_command else {"path": stated.get("path")}
            call = Called("execute_command" if is_command else "edit", given, None)
            if ended := results.get(calls.read(call.tool, given).brief):
                yield from step_rows(chat, call._replace(ended=ended.popleft()))
            elif is_told and file.growing and number >= last_request - 3:  # its result is about to be sent
                file.waiting = True
            else:
                yield from step_rows(chat, call)


READER = Reader(
    "Cline", lambda file: any(is_shown(item.value) for item in file.sample), read, live=True, by_program=True
)
