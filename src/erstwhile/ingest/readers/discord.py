"""A Discord channel as DiscordChatExporter writes it in JSON."""

from collections.abc import Iterator

from erstwhile.ingest.chats import Chat, as_id
from erstwhile.ingest.fields import FORMERLY
from erstwhile.ingest.json_items import Item, as_object, as_text, json_items
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader, Row

_SPOKEN = ("", "Default", "Reply", "0", "19", "20", "23")
"""The other types are joins, pins, calls and the like. 20 and 23 are a bot's answers to commands."""


def _rows(item: Item) -> Iterator[Row]:
    message, channel, author = item.value, as_object(item.parent.get("channel")), as_object(item.value.get("author"))
    chat = Chat("discord", as_text(channel.get("name")), as_id(channel.get("id")))
    speaker = as_text(author.get("nickname")) or as_text(author.get("name"))
    formerly = {"scope": "", "session": str(channel), "speaker": as_text(author.get("name"))}
    at, ref = message.get("timestamp"), as_id(message.get("id"))
    for row in chat.said(as_text(message.get("content")), speaker=speaker, at=at, ref=ref, origin=item.origin):
        yield row | {FORMERLY: formerly}
    forwarded = as_text(as_object(message.get("forwardedMessage")).get("content"))
    yield from chat.said(forwarded, speaker="", at=at, ref=ref, origin=item.origin, meta={"forwarded_by": speaker})


def _read(file: File) -> Iterator[Found]:
    understood = True
    for item in json_items(file):
        if isinstance(item, Problem):
            yield item
            continue
        understood = understood and "content" in item.value
        if as_id(item.value.get("type")) in _SPOKEN:
            yield from _rows(item)
    if understood:
        yield UNDERSTOOD


def _recognises(file: File) -> bool:
    return any("guild" in item.parent and as_object(item.parent.get("channel")) for item in file.sample)


READER = Reader("DiscordChatExporter", _recognises, _read, by_program=True)
