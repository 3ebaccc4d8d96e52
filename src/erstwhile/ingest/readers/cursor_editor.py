"""The chats in the Cursor editor's database: `Cursor/User/globalStorage/state.vscdb`."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

from erstwhile.ingest import calls
from erstwhile.ingest.databases import Query, changed, has_tables, opened, stored_object
from erstwhile.ingest.files import READ_ERRORS, beside
from erstwhile.ingest.json_items import Json, as_object, as_objects, as_text, parsed
from erstwhile.ingest.reader import File, Found, Problem, Reader, Row
from erstwhile.ingest.turns import Conversation, text_of
from erstwhile.ingest.workspaces import path_of, workspace_folder

_USER, _ASSISTANT = 1, 2
_VALUE = "SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE key = ?"
_MARKS = """
    SELECT substr(key, 14), concat_ws(' ', rowid, octet_length(value), (
        SELECT count(*) || ' ' || total(rowid) || ' ' || total(octet_length(value)) FROM cursorDiskKV
        WHERE key > 'bubbleId:' || substr(chat.key, 14) || ':' AND key < 'bubbleId:' || substr(chat.key, 14) || ';'
    )) FROM cursorDiskKV chat WHERE key > 'composerData:' AND key < 'composerData;'"""


def _workspaces(file: File) -> dict[str, str]:
    """The folder of each chat, from the databases of the workspaces."""
    folders: dict[str, str] = {}
    for other in beside(file, "../workspaceStorage/*/state.vscdb"):
        with suppress(*READ_ERRORS), opened(other) as query:
            for (value,) in query("SELECT CAST(value AS TEXT) FROM ItemTable WHERE key = 'composer.composerData'"):
                chats = as_objects(as_object(parsed(as_text(value))).get("allComposers"))
                names = [as_text(one.get("composerId")) for one in chats]
                folders |= dict.fromkeys(names, workspace_folder(other, "workspace.json"))
    return folders


def _folder(composer: Json, bubble: Json) -> str:
    uris, stated = bubble.get("workspaceUris"), as_text(bubble.get("workspaceProjectDir"))
    named = as_object(composer.get("workspaceIdentifier")).get("uri") or (isinstance(uris, list) and uris and uris[0])
    return path_of(named) or ("" if ".cursor" in stated else stated)


def _tool(chat: Conversation, tool: Json) -> Iterator[Row]:
    params, given, result = (as_object(parsed(as_text(tool.get(name)))) for name in ("params", "rawArgs", "result"))
    call_id = chat.unnamed_call(as_text(tool.get("name")), params | given)
    refused = result.get("rejected") is True or tool.get("userDecision") == "rejected"
    error = as_text(as_object(parsed(as_text(tool.get("error")))).get("clientVisibleErrorMessage") or tool.get("error"))
    output = calls.REFUSED if refused else as_text(result.get("output")) or error
    ended = calls.exited(
        output, result.get("exitCodeV2", result.get("exitCode")), failed=refused or tool.get("status") == "error"
    )
    yield from chat.result(call_id, ended if ended.failed or tool.get("status") == "completed" else None)
    answers = {as_text(answer.get("questionId")): answer for answer in as_objects(result.get("answers"))}
    for question in as_objects(params.get("questions")):
        answer = answers.get(as_text(question.get("id")), {})
        picked = text_of(answer.get("selectedOptionIds"), "\n").split("\n")
        labels = [as_text(one.get("label")) for one in as_objects(question.get("options")) if one.get("id") in picked]
        said = text_of([*labels, answer.get("freeformText")], ", ")
        yield from chat.answer(call_id, as_text(question.get("prompt")), said)


def _chat(file: File, query: Query, workspaces: Callable[[], dict[str, str]], name: str) -> Iterator[Found]:
    def stored(key: str) -> Json | Problem:
        return next((stored_object(value, f"{file.name}#{key}") for (value,) in query(_VALUE, key)), {})

    if isinstance(composer := stored(f"composerData:{name}"), Problem):
        yield composer
        return
    if composer.get("subagentInfo") or name.startswith("task-"):
        return
    chat = Conversation("cursor", name, at=composer.get("createdAt"), hooked=True)
    headers = as_objects(composer.get("fullConversationHeadersOnly"))
    if file.growing and (composer.get("status") == "generating" or composer.get("generatingBubbleIds")):
        file.waiting = True
        while headers and headers[-1].get("type") != _USER:
            headers.pop()
    for number, header in enumerate(headers or as_objects(composer.get("conversation")), 1):
        ref, chat.origin = as_text(header.get("bubbleId")), f"{file.name}#{name}.{number}"
        if isinstance(bubble := stored(f"bubbleId:{name}:{ref}") if headers else header, Problem):
            yield bubble
            continue
        sent = as_object(bubble.get("timingInfo")).get("clientRpcSendTime")
        chat.at = bubble.get("createdAt") or bubble.get("timestamp") or sent or chat.at
        if not chat.scope and (folder := _folder(composer, bubble) or workspaces().get(name)):
            chat.scope = file.project(folder, chat.at)
        if bubble.get("type") in (_USER, _ASSISTANT) and not (bubble.get("isSimulatedMsg") or bubble.get("isThought")):
            source = "operator" if bubble["type"] == _USER else "agent"
            text = as_text(bubble.get("text") or bubble.get("rawText") or bubble.get("content"))
            yield from chat.turn(source, text, ref=ref, identity=chat.within(ref))
        if (tool := as_object(bubble.get("toolFormerData"))).get("name"):
            yield from _tool(chat, tool)


def _read(file: File) -> Iterator[Found]:
    with opened(file) as query:
        yield from changed(file, query(_MARKS), partial(_chat, file, query, cache(lambda: _workspaces(file))))


READER = Reader("Cursor editor", lambda file: has_tables(file, "cursorDiskKV"), _read, by_program=True)
