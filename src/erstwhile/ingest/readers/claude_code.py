"""Claude Code transcripts: `~/.claude/projects/<project>/<session>.jsonl`."""

import re
from collections.abc import Iterator

from erstwhile.ingest import calls
from erstwhile.ingest.json_items import Json, as_object, as_objects, as_text
from erstwhile.ingest.log import Log
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader, Row
from erstwhile.ingest.turns import Conversation, LiveConversation, text_of
from erstwhile.ingest.typed import split_pastes, typed
from erstwhile.language.boilerplate import strip_injected

_NOT_SAID = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")
_COMMAND_NAME = re.compile(r"<command-name>([^<]*)<")
# `/model opus` sets something; `/review the retry logic` asks for something.
_WORDS_IN_A_REQUEST = 3
_REFUSAL = re.compile(
    r"(?:The user doesn't want to proceed with this tool use|Permission for this tool use was denied)\."
    r"[^\n]{0,300}?(?:[Tt]he user said|reason for the rejection):"
)
_AFTER_REFUSAL = "\n\nNote: The user's next message"


def _is_record(record: Json) -> bool:
    if "type" not in record or "role" in record or "text" in record:  # other programs' messages have a sessionId too
        return False
    has_envelope = any(name in record for name in ("parentUuid", "sessionId", "leafUuid", "snapshot"))
    return has_envelope or ("uuid" in record and isinstance(record.get("message"), dict))


def _read(file: File) -> Iterator[Found]:
    log = Log(file)
    return log.finish(_found(file, log))


def _found(file: File, log: Log) -> Iterator[Found]:
    chat = LiveConversation("claude-code", log)
    for kept in log.kept():
        _follow(chat, log, kept.value, kept.origin)
    chat.resume()
    understood = log.state.get("understood", True)
    for item in log.items():
        chat.pause(log.place, understood=understood)
        if isinstance(item, Problem):
            yield item
            continue
        record, uuid = item.value, as_text(item.value.get("uuid"))
        if any(record.get(flag) for flag in _NOT_SAID) or (uuid and log.count(uuid)):
            continue
        understood = understood and _is_understood(record)
        _follow(chat, log, record, item.origin)
        yield from _rows(chat, record, uuid)
    yield from chat.close(file)
    if understood:
        yield UNDERSTOOD


def _is_understood(record: Json) -> bool:
    """False for a message in a shape that this reader does not know, which must not pass for an idle session."""
    if record.get("type") not in ("user", "assistant"):
        return not as_object(record.get("message")).get("role")
    content = as_object(record.get("message")).get("content")
    known = ("text", "thinking", "redacted_thinking", "image", "document", "tool_use", "tool_result")
    return isinstance(content, str) or any(block.get("type") in known for block in as_objects(content))


def _follow(chat: Conversation, log: Log, record: Json, origin: str) -> None:
    chat.origin = origin
    chat.at = record.get("timestamp") or chat.at
    # History that a fork copied still belongs to the session in which it was said.
    if session := as_text(as_object(record.get("forkedFrom")).get("sessionId") or record.get("sessionId")):
        chat.session = session
        log.keep("session")
    # The first folder is the project; later ones follow the agent's `cd`.
    if not chat.scope and (cwd := as_text(record.get("cwd"))):
        chat.scope = log.file.project(cwd, chat.at)
        log.keep("folder")
    if branch := as_text(record.get("gitBranch")):
        chat.meta["branch"] = branch
        log.keep("branch")


def _rows(chat: Conversation, record: Json, uuid: str) -> Iterator[Row]:
    message, attachment = as_object(record.get("message")), as_object(record.get("attachment"))
    content = message.get("content")
    blocks = as_objects(content)
    if record.get("type") == "assistant" and message.get("model") != "<synthetic>":
        yield from chat.turn("agent", text_of(content), ref=uuid)
        for block in blocks:
            if block.get("type") == "tool_use":
                chat.call(as_text(block.get("id")), as_text(block.get("name")), as_object(block.get("input")))
    elif record.get("type") == "user":
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in results:
            yield from _result(chat, record, block)
        if not results and _is_human(record):
            yield from _prompt(chat, text_of(content), uuid)
    elif attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
        text = text_of(attachment.get("prompt"))
        if _is_human(record) and _is_human(attachment) and not attachment.get("isMeta"):
            yield from _prompt(chat, text, uuid, None if uuid else record.get("timestamp"))


def _prompt(chat: Conversation, text: str, uuid: str, identity: object = None) -> Iterator[Row]:
    yield from chat.turn("operator", typed(_request(text)), ref=uuid, identity=identity)
    for paste in split_pastes(text)[1]:
        yield from chat.attachment(paste, uuid)


def _result(chat: Conversation, record: Json, block: Json) -> Iterator[Row]:
    """A tool's result, and what the operator said through it: the answers to its questions, or why not to run it."""
    call_id, failed = as_text(block.get("tool_use_id")), bool(block.get("is_error"))
    output, tool = re.sub("</?tool_use_error>", "", text_of(block.get("content"))), chat.tool(call_id)
    ran = as_object(record.get("permissionDecision")).get("decision") == "accept"
    refusal = _REFUSAL.match(output) if failed and not ran else None
    yield from chat.result(call_id, calls.result(calls.REFUSED if refusal else output, failed=failed))
    if refusal:
        reason = as_text(record.get("userFeedback")) or output[refusal.end() :].partition(_AFTER_REFUSAL)[0]
        yield from chat.answer(call_id, "", typed(reason.strip()))
    elif tool == "AskUserQuestion":
        given = as_object(record.get("toolUseResult"))
        for question, answer in as_object(given.get("answers")).items():
            note = as_object(as_object(given.get("annotations")).get(question)).get("notes")
            yield from chat.answer(call_id, question, text_of([text_of(answer, ", "), as_text(note)], "\n"))


def _is_human(record: Json) -> bool:
    return bool(as_object(record.get("origin")).get("kind", "human") == "human")


def _request(text: str) -> str:
    """A slash command as it was typed, if it asks for something. Any other text is returned as it is."""
    start = strip_injected(text).lstrip()
    if start.startswith(("<command-name>", "<command-message>", "<command-args>")):
        name = _COMMAND_NAME.search(start)
        request = start.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
        is_request = len(request.split()) >= _WORDS_IN_A_REQUEST or (len(request) > 8 and not request.isascii())
        return f"{name[1] if name else ''} {request}".strip() if is_request else ""
    return text


READER = Reader(
    "Claude Code", lambda file: any(_is_record(item.value) for item in file.sample), _read, live=True, by_program=True
)
