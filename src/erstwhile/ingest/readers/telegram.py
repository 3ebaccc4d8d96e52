"""Telegram Desktop's `result.json`, for one chat or the whole account."""

import re
from collections.abc import Iterator

from erstwhile.ingest.chats import Chat, as_id
from erstwhile.ingest.json_items import Json, as_object, as_text, nested_items
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader, Row

_PATH = ("chats", "left_chats", "list", "messages")
_CHAT_TYPE = r"(?:personal|bot)_chat|saved_messages|(?:private|public)_(?:(?:super)?group|channel)"
# Told by its start, since a whole account can be too large to sample.
_SIGN = re.compile(
    rf'"type"\s*:\s*"(?:{_CHAT_TYPE})"|"(?:personal_information|frequent_contacts|left_chats)"\s*:\s*\{{'
)


def _recognises(file: File) -> bool:
    top = file.sample[0].value if file.sample else {}
    if not top:
        return file.suffix == ".json" and bool(_SIGN.search(file.head))
    is_chat = "messages" in top and re.fullmatch(_CHAT_TYPE, as_text(top.get("type")))
    is_message = "messages" in file.sample[0].parent and top.keys() & {"date_unixtime", "text_entities"}
    return bool(is_chat or is_message) or any("list" in as_object(top.get(name)) for name in _PATH[:2])


def _piece(entity: object) -> str:
    text, link = (as_text(as_object(entity).get(name)) for name in ("text", "href"))
    return as_text(entity) or (f"{text} ({link})" if link and link != text else text)


def _is_owner(message: Json, chat: Json) -> bool:
    """An account names its owner. A chat between two has the other's id and name."""
    sender = as_id(message.get("from_id")).removeprefix("user")
    if owner := as_id(as_object(chat.get("personal_information")).get("user_id")):
        return sender == owner
    if chat.get("type") in ("personal_chat", "bot_chat") and (other := as_id(chat.get("id"))):
        return sender not in ("", other) and message.get("from") != chat.get("name")
    return chat.get("type") == "saved_messages"


def _rows(origin: str, message: Json, about: Json) -> Iterator[Row]:
    chat = Chat("telegram", as_text(about.get("name")) or as_text(about.get("type")), as_id(about.get("id")))
    text = message.get("text") or message.get("text_entities")
    speaker = as_text(message.get("from")) or as_id(message.get("from_id"))
    own, meta = _is_owner(message, about) and not message.get("via_bot"), {}
    if "forwarded_from" in message:
        own, speaker, meta = False, as_text(message["forwarded_from"]), {"forwarded_by": speaker}
    yield from chat.said(
        "".join(map(_piece, text)) if isinstance(text, list) else as_text(text),
        speaker=speaker,
        at=message.get("date_unixtime") or message.get("date"),
        ref=as_id(message.get("id")),
        origin=origin,
        own=own,
        meta=meta,
    )


def _read(file: File) -> Iterator[Found]:
    understood = True
    for item in nested_items(file, _PATH):
        if isinstance(item, Problem):
            yield item
            continue
        understood = understood and "text" in item.value
        if item.value.get("type") != "service":
            yield from _rows(item.origin, item.value, item.parent)
    if understood:
        yield UNDERSTOOD


READER = Reader("Telegram", _recognises, _read, by_program=True)
