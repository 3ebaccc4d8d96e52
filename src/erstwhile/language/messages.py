"""A chat as the OpenAI and Anthropic APIs write it, read into its turns of text."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from erstwhile.errors import InputError
from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.fields import storable
from erstwhile.types import Source

MOST_MESSAGES = 20_000
_SOURCES = {
    **{"user": Source.OPERATOR, "assistant": Source.AGENT, "tool": Source.TOOL, "function": Source.TOOL},
    **{"system": None, "developer": None},
}
"""The last two hold the application's own instructions, which are no part of anybody's history."""
_TEXT_PARTS = ("text", "input_text", "output_text")


class Said(NamedTuple):
    """The words of one message. `place` names it in an error."""

    place: str
    speaker: str
    source: Source
    text: str


def read(messages: object, field: str = "messages") -> list[list[Said]]:
    """For each message, what it says: nothing, its text, or also the results of tools that it carries."""
    if not isinstance(messages, list | tuple):
        raise InputError(field, f"expected a list of dicts with a role and content, not {type(messages).__name__}")
    if len(messages) > MOST_MESSAGES:
        raise InputError(field, f"{len(messages):,} messages is over the limit of {MOST_MESSAGES:,}")
    return [list(_said(f"{field}[{index}]", message)) for index, message in enumerate(messages)]


def _said(place: str, given: object) -> Iterator[Said]:
    message = _fields(place, given)
    role, kind = message.get("role"), message.get("type")
    if role is None and isinstance(kind, str) and kind.endswith(("_call", "_call_output", "reasoning")):
        # An item of OpenAI's Responses API.
        output = message.get("output") if kind == "function_call_output" else None
        yield from _turn(place, "tool", Source.TOOL, _parts(place, output))
        return
    if not isinstance(role, str) or role not in _SOURCES:
        raise InputError(place, f"the role {role!r:.80} is not one of {', '.join(_SOURCES)}")
    if "content" not in message and not message.keys() & {"tool_calls", "function_call", "refusal", "audio"}:
        raise InputError(place, f"has no content, only {', '.join(map(str, message))!s:.200}")
    parts = _parts(place, message.get("content"))
    for part in parts:  # Anthropic sends a tool's result in the user's name
        if part["type"] == "tool_result":
            yield from _turn(place, "tool", Source.TOOL, _parts(place, part.get("content")))
    if source := _SOURCES[role]:
        yield from _turn(place, message.get("name") or role, source, parts)


def _parts(place: str, content: object) -> list[Mapping[str, Any]]:
    if content is not None and not isinstance(content, str | list | tuple):
        raise InputError(place, f"expected text or a list of parts as its content, not {type(content).__name__}")
    listed = [content] if isinstance(content, str) else content or []
    parts = [{"type": "text", "text": part} if isinstance(part, str) else _fields(place, part) for part in listed]
    for part in parts:
        if not isinstance(part.get("type"), str):
            raise InputError(place, "a part of its content has no type")
        if part["type"] in _TEXT_PARTS and not isinstance(part.get("text"), str):
            raise InputError(place, f"a part of type {part['type']} has no text")
    return parts


def _turn(place: str, speaker: str, source: Source, parts: list[Mapping[str, Any]]) -> Iterator[Said]:
    """Without the block of memories that an application may have put into it."""
    text = "\n".join(part["text"] for part in parts if part["type"] in _TEXT_PARTS)
    if (text := strip_injected(storable(text))).strip():
        yield Said(place, speaker, source, text)


def _fields(place: str, given: Any) -> Mapping[str, Any]:
    """A dict, or an object of either SDK."""
    fields = given.model_dump() if hasattr(given, "model_dump") else given
    if not isinstance(fields, Mapping):
        raise InputError(place, f"expected a dict, not {type(given).__name__}")
    return fields
