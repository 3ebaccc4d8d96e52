"""Slack exports: a folder for each channel with a file for each day, beside `users.json` and `channels.json`."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from erstwhile.ingest.chats import Chat, as_id, objects_near
from erstwhile.ingest.fields import FORMERLY
from erstwhile.ingest.json_items import Item, Json, as_object, as_objects, as_text, json_items
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Note, Problem, Reader, Row
from erstwhile.ingest.turns import text_of

_USERS, _CHANNELS = ("users", "org_users"), ("channels", "groups", "mpims", "dms")
_METADATA = (*_USERS, *_CHANNELS, "integration_logs", "canvases", "file_conversations", "huddle_transcripts", "lists")
_SPOKEN = ("", "bot_message", "me_message", "thread_broadcast", "reply_broadcast", "file_share", "file_comment")
_MARKUP = re.compile(r"<((?:[@#!]|\w{1,20}:)[^<>|]+)(?:\|([^<>]*))?>|&(amp|lt|gt);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">"}


def _name(named: object) -> str:
    one = as_object(named)
    names = one.get("real_name"), as_object(one.get("profile")).get("real_name"), one.get("name")
    return next(filter(None, map(as_text, names)), "")


def _plain(known: Mapping[str, Json], text: str) -> str:
    def resolved(found: re.Match[str]) -> str:
        if found[3]:
            return _ENTITIES[found[3]]
        target, label = _plain(known, found[1]), _plain(known, found[2] or "")
        sign, name = target[0], target[1:]
        if sign in "@#":
            return sign + (_name(known.get(name)) or label or name)
        if sign == "!":
            return label if "^" in name and label else f"@{name}"
        return label if label and target.endswith(label) else f"{label} ({target})" if label else target

    return _MARKUP.sub(resolved, text)


def _attached(part: Json) -> str:
    text = as_text(part.get("text"))
    return text_of([part.get("pretext"), part.get("title"), text], "\n") if text else as_text(part.get("fallback"))


def _rows(known: Mapping[str, Json], chat: Chat, item: Item) -> Iterator[Row]:
    message, shared = item.value, as_object(item.value.get("file"))
    if shared and as_text(message.get("text")).startswith("<@"):  # Slack's own "@Ada uploaded a file"
        message = message | {"text": ""}
    message = message | as_object(message.get("comment") or shared.get("initial_comment"))
    text, user = as_text(message.get("comment")) or as_text(message.get("text")), as_id(message.get("user"))
    if not text and message.get("bot_id"):  # what a person attaches is somebody else's
        text = "\n".join(map(_attached, as_objects(message.get("attachments"))))
    people = user and known.get(user), message.get("user_profile"), message.get("bot_profile")
    alias = "Slackbot" if user == "USLACKBOT" else (message.get("bot_id") or not user) and message.get("username")
    names = alias, *map(_name, people), user, message.get("bot_id")
    speaker, ts = next(filter(None, map(as_text, names)), ""), as_id(message.get("ts"))
    for row in chat.said(_plain(known, text), speaker=speaker, at=ts, ref=ts, origin=item.origin, written=text):
        if thread := as_id(message.get("thread_ts")):
            row["session"] += f" thread {thread}"
        former_speaker = message.get("username") or message.get("user")
        yield row | {FORMERLY: {"scope": "", "session": None, "ref": None, "speaker": former_speaker, "text": text}}


def _is_metadata(file: File) -> bool:
    if PurePath(file.name).name.removesuffix(".json") not in _METADATA:
        return False
    return all(any(objects_near(file, f"{name}.json") for name in lists) for lists in (_USERS, _CHANNELS))


def _read(file: File) -> Iterator[Found]:
    if _is_metadata(file):
        yield UNDERSTOOD
        return
    folder, understood = PurePath(file.name).parent.name, True
    known = ChainMap(*(objects_near(file, f"../{name}.json") for name in (*_CHANNELS, *_USERS)))
    channel = known.get(folder, {})
    members = map(as_id, channel["members"] if isinstance(channel.get("members"), list) else ())
    people = (_name(known.get(member)) or member for member in members)
    chat = Chat("slack", _name(channel) or ", ".join(sorted(people)) or folder, as_id(channel.get("id")))
    if not known:
        yield Note(
            str(PurePath(file.name).parent.parent), "users.json is missing here, so some people are known only by id"
        )
    for item in json_items(file):
        if isinstance(item, Problem):
            yield item
        elif as_text(item.value.get("subtype")) in _SPOKEN:
            understood = understood and "text" in item.value
            yield from _rows(known, chat, item)
    if understood:
        yield UNDERSTOOD


def _recognises(file: File) -> bool:
    """A day's file is told by its name too: elsewhere the folder says nothing of the channel."""
    is_day = re.fullmatch(r"\d{4}-\d\d-\d\d.*\.json", PurePath(file.name).name.lower())
    stamped = (item.value for item in file.sample if re.fullmatch(r"\d{9,10}\.\d+", as_id(item.value.get("ts"))))
    is_slack = (
        one.get("type") == "message" or re.fullmatch(r"[UW][A-Z\d]+", as_id(one.get("user"))) for one in stamped
    )
    return bool(is_day and any(is_slack)) or _is_metadata(file)


READER = Reader("Slack", _recognises, _read, by_program=True)
