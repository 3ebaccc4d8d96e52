"""What Cline, Roo Code and Kilo Code sent to the model and got back, as the steps of a conversation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from erstwhile.ingest import calls
from erstwhile.ingest.json_items import Json, as_object, as_objects, as_text, parsed
from erstwhile.ingest.turns import text_of

# What was typed is in a tag that opens its block, or follows a line of the program's. Attached files come after it.
_TYPED = re.compile(
    r"\s*(?:\[[^\n]*\] Result:\s*)?"
    r"(?:The user [^\n]*\n\s*|\[TASK RESUMPTION\][^<]*|<mode_notice>[^<]*</mode_notice>\s*)?"
    r"<(task|feedback|answer|user_message|user_input)(?: [^<>]*)?>(.*?)</\1>",
    re.DOTALL,
)
_XML_CALL = re.compile(r"^<([a-z]+(?:_[a-z]+)+)>\s*(?=<)", re.MULTILINE)
_XML_ARGUMENTS = ("command", "path", "input", "result", "question", "response")
_ASKING = ("ask_followup_question", "ask_question")
_SPEAKING = (*_ASKING, "attempt_completion", "plan_mode_respond", "act_mode_respond")
_EXIT = re.compile(r"(?:Exit code:|Command (?:failed with exit|exited with) code) (-?\d{1,9})")
_REFUSED = ("The user denied this operation", '{"status":"denied"')
_FAILED = ("The tool execution failed", '{"status":"error"')


class Said(NamedTuple):
    """A turn."""

    source: str
    text: str
    asked: str | None = None
    """If it was said at a tool's prompt: the question, which is empty where leave was asked for a call."""


class Called(NamedTuple):
    """A tool call, which has not `ended` if the file stops before its result."""

    tool: str
    arguments: Json
    ended: calls.Result | None


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _ended(text: str, *, failed: bool = False) -> calls.Result:
    if text.startswith(_REFUSED):
        return calls.Result(calls.REFUSED, failed=True)
    head, _, output = text.partition("Output:\n")
    status = _EXIT.search(head, 0, 1_000)
    return calls.exited(output or text, status and int(status[1]), failed=failed or text.startswith(_FAILED))


def _typed(text: str, asked: str | None) -> Iterator[Said]:
    if found := _TYPED.match(text):
        is_prompt = found[1] in ("task", "user_input") or "[TASK RESUMPTION]" in text[: found.start(1)]
        yield Said("operator", found[2].strip(), None if is_prompt else asked)
    elif text.startswith('{"status":"'):
        yield Said("operator", as_text(as_object(parsed(text)).get("feedback")), asked)


class Steps:
    """Give it each message in turn, and then take what is `unfinished`."""

    def __init__(self) -> None:
        self._open: dict[str, Called] = {}
        self._asked: str | None = None

    def of(self, message: Json) -> Iterator[Said | Called]:
        """The steps that a message completes."""
        content = message.get("content")
        blocks = as_objects(content) or [{"type": "text", "text": content}]
        if message.get("role") == "assistant":
            yield from self.unfinished()
            yield from self._reply(blocks)
        elif message.get("role") == "user" and not message.get("isSummary"):
            texts = [text_of([block]) for block in blocks if block.get("type") == "text"]
            for block in (one for one in blocks if one.get("type") == "tool_result"):
                yield from self._result(as_text(block.get("tool_use_id")), block)
            heading, is_result, output = "\n".join(texts).partition("] Result:\n")
            if is_result and heading.startswith("["):
                yield from self._result("", {"content": output.partition("<environment_details>")[0]}, typed=False)
            yield from (typed := [said for text in texts for said in _typed(text, self._asked)])
            # The programs' own messages are bracketed or marked, or come with the environment's details.
            is_marked = message.get("metadata") or any("<environment_details>" in text for text in texts)
            if (
                len(texts) == len(blocks)
                and not (typed or is_marked)
                and not texts[0].lstrip().startswith(("[", "<", "{"))
            ):
                yield Said("operator", texts[0].strip())

    def unfinished(self) -> list[Called]:
        """The calls that have no result."""
        return [self._open.pop(name) for name in list(self._open)]

    def _reply(self, blocks: list[Json]) -> Iterator[Said]:
        first, *thoughts = text_of(blocks).split("<thinking>")
        text = first + "".join(thought.partition("</thinking>")[2] for thought in thoughts)
        uses = [block for block in blocks if block.get("type") == "tool_use"]
        if not uses and (xml := _XML_CALL.search(text)) and f"</{xml[1]}>" in text:
            uses = [{"name": xml[1], "input": {name: _inside(text[xml.end() :], name) for name in _XML_ARGUMENTS}}]
            text = text[: xml.start()]
        yield Said("agent", text.strip())
        self._asked = None
        for use in uses:
            name, given = as_text(use.get("name")), as_object(use.get("input"))
            self._asked = as_text(given.get("question")) if name in _ASKING else None if name in _SPEAKING else ""
            if self._asked is None:
                yield Said("agent", as_text(given.get("result") or given.get("response")))
            given = {"command": text_of(given["commands"], "\n")} if "commands" in given else given
            self._open[as_text(use.get("id"))] = Called(name, {} if name in _SPEAKING else given, None)

    def _result(self, call_id: str, block: Json, *, typed: bool = True) -> Iterator[Said | Called]:
        content, call = block.get("content"), self._open.pop(call_id, None)
        entries = [one for one in as_objects(parsed(as_text(content)) or content) if "success" in one]
        said = text_of([one.get(name) for one in entries for name in ("error", "result")], "\n") or text_of(content)
        if call:
            failed = bool(block.get("is_error")) or any(one["success"] is False for one in entries)
            yield call._replace(ended=_ended(said.strip(), failed=failed))
        if call and call.tool == "ask_question" and not block.get("is_error"):
            yield Said("operator", said, self._asked)
        elif typed and (not call or call.tool in _SPEAKING or said.startswith(("The user ", '{"status":"'))):
            yield from _typed(said, self._asked)
