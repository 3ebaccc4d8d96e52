"""Codex CLI rollouts, in all three generations: `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`."""

import re
from collections.abc import Iterator

from erstwhile.ingest import calls
from erstwhile.ingest.json_items import Item, Json, as_object, as_objects, as_text, parsed
from erstwhile.ingest.keys import key, wording
from erstwhile.ingest.log import Log
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader, Row
from erstwhile.ingest.turns import LiveConversation, text_of
from erstwhile.ingest.typed import typed

_EVENT_SOURCES = {
    "user_message": "operator",
    "UserMessage": "operator",
    "agent_message": "agent",
    "AgentMessage": "agent",
}
# Injected user items are wholly inside a tag in snake case, such as <environment_context>.
_INJECTED = re.compile(r"\s*(?:# AGENTS\.md instructions|<(?:[a-z]+(?:[_ ][a-z]+)+|skill)>.*>\s*\Z)", re.DOTALL)
_PICKER = "request_user_input"
_RUNNING = re.compile(r"^Process running with session ID", re.MULTILINE)
_CWD = re.compile(r"<cwd>([^<]+)</cwd>")
_EXIT = re.compile(r"(?:Exit code:|Process exited with code) (-?\d{1,9})")


def _is_header(record: Json) -> bool:
    return (
        "type" not in record and {"id", "timestamp"} <= record.keys() and ("instructions" in record or "git" in record)
    )


def _is_record(record: Json) -> bool:
    if "payload" in record:
        return record.get("type") in ("session_meta", "response_item", "event_msg", "turn_context")
    return record.get("record_type") == "state" or _is_header(record)


def _event(record: Json) -> tuple[str, str] | None:
    """The source and text, if the record is a message event."""
    if record.get("type") != "event_msg":
        return None
    payload = as_object(record.get("payload"))
    event = as_object(payload.get("item")) if payload.get("type") == "item_completed" else payload
    source = _EVENT_SOURCES.get(as_text(event.get("type")))
    return (source, text_of(event.get("message") or event.get("content"), "")) if source else None


def _response(payload: Json) -> tuple[str, str] | None:
    """The source and text, if the response item is something said."""
    if payload.get("type") != "message":
        return None
    content = payload.get("content")
    if payload.get("role") == "user":
        blocks = content if isinstance(content, list) else [content]
        return "operator", text_of([block for block in blocks if not _INJECTED.match(text_of([block]))], "")
    return ("agent", text_of(content, "")) if payload.get("role") == "assistant" else None


def _ended(output: object) -> calls.Result:
    text = text_of(output)
    result = as_object(parsed(text) if text.startswith("{") else output)
    status = as_object(result.get("metadata")).get("exit_code")
    if status is not None or "success" in result:
        said = as_text(result.get("output") or result.get("content"))
        return calls.exited(said, status, failed=bool(status) or result.get("success") is False)
    status = int(code[1]) if (code := _EXIT.search(text, 0, 200)) else None
    return calls.exited(text.partition("Output:\n")[2] or text, status)


class _Rollout:
    def __init__(self, log: Log, has_events: bool) -> None:
        self._log, self._has_events = log, has_events
        self.chat = LiveConversation("codex", log)
        self.subagent = False
        self.has_messages: bool = log.state.get("has_messages", False)
        self._lineage: list[str] = []
        self._questions: list[Json] = []
        self._so_far: str = log.state.get("so_far", "")
        for item in log.kept():
            self._follow(item.value, as_object(item.value.get("payload", item.value)))
        self.chat.resume()

    def found(self, file: File) -> Iterator[Found]:
        for item in self._log.items():
            if self._lineage:  # with no header, the session's name depends on the first turn
                state = {"has_events": self._has_events, "has_messages": self.has_messages, "so_far": self._so_far}
                self.chat.pause(self._log.place, **state)
            yield from [item] if isinstance(item, Problem) else self._rows(item)
        yield from self.chat.close(file)
        if not self.has_messages:
            yield UNDERSTOOD

    def _rows(self, item: Item) -> Iterator[Row]:
        record, chat = item.value, self.chat
        payload = as_object(record.get("payload", record))
        chat.origin = item.origin
        self._follow(record, payload)
        if self.subagent:
            return
        kind, call_id = as_text(payload.get("type")), as_text(payload.get("call_id"))
        self.has_messages |= payload.get("role") == "assistant" or "message" in payload or "item" in payload
        # Each message is there twice, and only the response items have injected text among them.
        if said := _event(record) if self._has_events else _response(payload):
            yield from self._turn(*said)
        elif kind == "item_completed":
            yield from self._completed(as_object(payload.get("item")))
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            arguments = as_object(parsed(as_text(payload.get("arguments"))) or payload.get("action") or payload)
            name = as_text(payload.get("namespace")) + as_text(payload.get("name"))
            if name.endswith(_PICKER):
                self._questions = as_objects(arguments.get("questions"))
            # `exec` runs a script, whose commands and edits a paginated rollout lists by themselves.
            if name != "exec" or "ordinal" not in record:
                chat.call(call_id, name or "shell", arguments)
        elif kind.endswith("_call_output"):
            if chat.tool(call_id).endswith(_PICKER):
                yield from self._answers(call_id, as_object(parsed(text_of(payload.get("output")))))
            # A paginated rollout says later how a command ended that is still running.
            if "ordinal" not in record or not _RUNNING.search(text_of(payload.get("output")), 0, 200):
                yield from chat.result(call_id, _ended(payload.get("output")))

    def _completed(self, item: Json) -> Iterator[Row]:
        """A command or an edit. If the model called it directly, the call is known already under the same id."""
        call_id, failed = as_text(item.get("id")), item.get("status") in ("failed", "declined")
        if item.get("type") == "CommandExecution":
            words = item.get("command")
            is_script = isinstance(words, list) and words[-2:-1] in (["-c"], ["-lc"], ["-Command"])
            tool, arguments = "exec_command", {"cmd": words[-1] if isinstance(words, list) and is_script else words}
        elif item.get("type") == "FileChange":
            lines = [
                f"*** Update File: {path}\n*** Move to: {as_text(as_object(change).get('move_path'))}"
                for path, change in as_object(item.get("changes")).items()
            ]
            tool, arguments = "apply_patch", {"input": "\n".join(lines)}
        else:
            return
        if not self.chat.tool(call_id):
            self.chat.call(call_id, tool, arguments)
        output = as_text(item.get("aggregated_output") or item.get("stderr") or item.get("stdout"))
        ended = calls.exited(output, item.get("exit_code"), failed=failed)
        yield from self.chat.result(call_id, None if ended.exit == -1 else ended)  # it was still running at the end

    def _answers(self, call_id: str, output: Json) -> Iterator[Row]:
        for question in self._questions:
            given = as_object(as_object(output.get("answers")).get(as_text(question.get("id"))))
            answer = re.sub("(?m)^user_note: ", "", text_of(given.get("answers"), "\n"))
            yield from self.chat.answer(
                call_id, as_text(question.get("question")), "" if question.get("isSecret") else answer
            )

    def _follow(self, record: Json, payload: Json) -> None:
        chat = self.chat
        chat.at = record.get("timestamp") or chat.at
        if record.get("type") == "session_meta" or _is_header(record):
            if not chat.session:
                chat.session = as_text(payload.get("id"))
                self.subagent = isinstance(payload.get("source"), dict)
            named = (as_text(payload.get("id")), as_text(payload.get("forked_from_id")))
            lineage = list(dict.fromkeys(filter(None, [*self._lineage, *named])))[:20]
            if lineage != self._lineage:
                self._lineage = lineage
                self._log.keep(f"header {len(lineage)}")
        if not chat.scope:
            stated = _CWD.search(text_of(payload.get("content")))
            if cwd := as_text(payload.get("cwd")) or (stated and stated[1]):
                chat.scope = self._log.file.project(cwd, chat.at)
                self._log.keep("folder")

    def _turn(self, source: str, text: str) -> Iterator[Row]:
        text = typed(text) if source == "operator" else text
        self.chat.session = self.chat.session or "codex-" + key(self.chat.at)
        for row in self.chat.turn(source, text, ref=""):
            # Turns have no ids, and a fork repeats its parent's at new times. What both share is all that was said
            # up to the turn.
            self._so_far = key(self._so_far, source, wording(text))
            row["keys"] += [key("codex", session, self._so_far) for session in self._lineage]
            yield row


def _read(file: File) -> Iterator[Found]:
    log = Log(file)
    has_events = log.state.get("has_events", False)
    if not has_events and (has_events := any(_event(record) for record in _records(log))):
        file.start = None  # what came before was read from its response items
    elif not has_events and file.growing and not log.state.get("has_messages") and _awaits_event(log):
        file.waiting = True
        return iter([UNDERSTOOD])
    log = Log(file)
    return log.finish(_Rollout(log, has_events).found(file))


def _records(log: Log) -> Iterator[Json]:
    return (item.value for item in log.items() if isinstance(item, Item))


def _awaits_event(log: Log) -> bool:
    """Whether all that is said so far is a prompt as a response item, which its event is about to repeat."""
    said = (_response(as_object(record.get("payload"))) for record in _records(log))
    return {one[0] for one in said if one and one[1]} == {"operator"}


READER = Reader(
    "Codex", lambda file: any(_is_record(item.value) for item in file.sample), _read, live=True, by_program=True
)
