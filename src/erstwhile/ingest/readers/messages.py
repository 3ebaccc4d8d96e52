"""Messages as JSON: our own JSON Lines, OpenAI-style lists, and other lines or arrays of messages."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from erstwhile.errors import FormatError
from erstwhile.ingest.fields import FORMERLY, Messages, are_message_fields, field_names
from erstwhile.ingest.json_items import Item, Json, as_object, as_objects, as_text, json_items, parsed
from erstwhile.ingest.keys import Occurrences, key, wording
from erstwhile.ingest.reader import File, Found, Problem, Reader, Row
from erstwhile.ingest.turns import Conversation, text_of

GUESSED = "chat-"
"""Starts the name of a session that has no id. The rest is taken from how it opens, which survives renaming."""


def _named_session(parent: Json) -> str | None:
    names = field_names(tuple(parent))
    named = parent.get(names.get("session") or names.get("ref", ""))
    return str(named) if named else None


def _opening_texts(opening: list[Item]) -> list[str]:
    turns = [item.value for item in opening if item.value.get("role") in ("user", "assistant")]
    return [text_of(turn.get("content")) for turn in turns[:2]]


def _tool_rows(chat: Conversation, message: Json, calls: Occurrences) -> Iterator[Row]:
    for call in as_objects(message.get("tool_calls")):
        function = as_object(call.get("function"))
        arguments = as_object(parsed(as_text(function.get("arguments"))))
        name = key(chat.session, call.get("id"))
        repeats = calls.count(name)  # some programs give no ids, or start them again in each turn
        chat.call(key(name, repeats) if repeats else name, as_text(function.get("name")), arguments)
    yield from chat.unfinished()


def _conversation(messages: Messages, items: Iterator[Item | Problem]) -> Iterator[Found]:
    first: list[Item | Problem] = []
    try:
        first.extend(islice(items, 8))
    except FormatError:  # what came before the break is kept
        yield from _rows(messages, first, ())
        raise
    yield from _rows(messages, first, items)


def _rows(messages: Messages, first: list[Item | Problem], rest: Iterable[Item | Problem]) -> Iterator[Found]:
    opening = [item for item in first if isinstance(item, Item)]
    parent = opening[0].parent if opening else {}
    named, at = _named_session(parent), parent.get(field_names(tuple(parent)).get("at", ""))
    texts = [] if named else _opening_texts(opening)
    session = GUESSED + key(*map(wording, texts))[:12] if texts else named
    tools, calls, scope = Conversation("messages", session or "", at=at), Occurrences(), None
    for item in chain(first, rest):
        if isinstance(item, Problem):
            yield item
            continue
        if row := messages.row(item.origin, item.value, session=session, at=at, named=bool(named)):
            tools.at, tools.session, scope = row["at"], as_text(row["session"]), row["scope"]
            yield row | {FORMERLY: {"opening": texts}}
        if "tool_calls" in item.value:
            tools.origin = item.origin
            scope = item.value.get("scope", scope)
            for row in _tool_rows(tools, item.value, calls):
                yield row | {"scope": scope, FORMERLY: {"scope": "", "opening": texts}}


def _read(file: File) -> Iterator[Found]:
    messages = Messages()
    parent: Json | None = None
    lists = 0

    def list_number(item: Item | Problem) -> int:
        nonlocal parent, lists
        if isinstance(item, Item) and item.parent is not parent:
            parent, lists = item.parent, lists + 1
        return lists

    for _, items in groupby(json_items(file), list_number):
        yield from _conversation(messages, items)


READER = Reader("messages", lambda file: any(are_message_fields(item.value) for item in file.sample), _read)
