"""Cursor's agent transcripts: `~/.cursor/projects/<folder>/agent-transcripts/`, as JSON Lines or as text."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePath

from erstwhile.ingest.json_items import Item, Json, as_object, as_objects, as_text
from erstwhile.ingest.keys import key
from erstwhile.ingest.log import Log
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader
from erstwhile.ingest.turns import Conversation, text_of

_TIME = re.compile(r"<timestamp>\w+, ([^<(]{1,40}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")
_BLOCKS = ("text", "thinking", "image", "tool_use", "tool_result")
_SPEAKER = re.compile(r"(?:\A|(?<=\n\n))(user(?=:\s*<)|assistant|A):[ \t]*\n")
_STEP = re.compile(r"^\[(Thinking|Tool call|Tool result)\](.*(?:\n[ \t].*)*)", re.MULTILINE)


def _is_text(file: File) -> bool:
    return file.head.lstrip("\ufeff \n").startswith("user:") and "<user_query>" in file.head


def _recognises(file: File) -> bool:
    turns = [
        item.value for item in file.sample if "role" in item.value and item.value.keys().isdisjoint(("uuid", "type"))
    ]
    return _is_text(file) or any(
        isinstance(as_object(turn.get("message")).get("content"), list | str) for turn in turns
    )


def _text_items(file: File) -> Iterator[Item]:
    """A transcript in text, in the shape of one in JSON."""
    with file.text() as stream:
        pieces = _SPEAKER.split(stream.read().lstrip("\ufeff \n"))
    for number, (role, text) in enumerate(zip(pieces[1::2], pieces[2::2], strict=True), 1):
        blocks: list[Json] = [{"text": text if role == "user" else _STEP.sub("", text)}]
        for name, _, given in (body.partition("\n") for kind, body in _STEP.findall(text) if kind == "Tool call"):
            arguments = dict(reversed(re.findall(r"^  (\w+): (.*)", given, re.MULTILINE)))
            blocks.append({"type": "tool_use", "name": name.strip(), "input": arguments})
        record = {"role": "user" if role == "user" else "assistant", "message": {"content": blocks}}
        yield Item(f"{file.name}#{number}", record, {})


def _folders(folder: Path, slug: str) -> Iterator[Path]:
    """The folders under this one that Cursor names `slug`: it writes a dash for all but letters and digits."""
    with suppress(OSError):
        for entry in sorted(folder.iterdir()):
            name = "-".join(re.findall("[A-Za-z0-9]+", entry.name))
            if name == slug and entry.is_dir():
                yield entry
            elif name and slug.startswith(f"{name}-"):
                yield from _folders(entry, slug[len(name) + 1 :])


def _project(file: File, at: object) -> str:
    slug = next((one.parent.name for one in PurePath(file.name).parents if one.name == "agent-transcripts"), "")
    found = _folders(Path(f"{slug[:1]}:/"), slug[2:]) if os.name == "nt" else _folders(Path("/"), slug)
    return file.project(str(next(found, f"/{slug}")), at) if slug else ""


def _typed(chat: Conversation, text: str) -> str:
    """The words in a user's turn, which also moves the conversation's time on."""
    context, tagged, rest = f"\n{text}".rpartition("\n<user_query>")  # attached files come first, and may quote it
    if not tagged:
        context, tagged, rest = text.partition("<user_query>")
    if stamp := _TIME.search(context):
        with suppress(ValueError):
            offset = f"{stamp[2] or '+'}{int(stamp[3] or 0):02}{stamp[4] or '00'}"
            chat.at = datetime.strptime(stamp[1] + offset, "%b %d, %Y, %I:%M %p%z")
    if not tagged:
        return "" if text.lstrip().startswith(("<", "[Previous conversation summary]")) else text.strip()
    return "" if "<system_notification>" in context else rest.rsplit("</user_query>", 1)[0].strip()


def _is_understood(role: object, content: object) -> bool:
    known = (block.get("type", "text") in _BLOCKS for block in as_objects(content))
    return role in ("user", "assistant", "system", "tool") and (isinstance(content, str) or not content or any(known))


def _read(file: File) -> Iterator[Found]:
    path = PurePath(file.name)
    chat = Conversation("cursor", path.name.partition(".")[0], hooked=True)
    if path.parent.name == "subagents":
        yield UNDERSTOOD
        return
    for item in _text_items(file) if _is_text(file) else Log(file).items():
        if isinstance(item, Problem):
            yield item
            continue
        role, content = item.value.get("role"), as_object(item.value.get("message")).get("content")
        chat.origin, chat.at = item.origin, item.value.get("timestamp") or chat.at
        if role and not _is_understood(role, content):
            yield Problem(item.origin, "the turn's role or content is of no known kind")
        said = _typed(chat, text_of(content)) if role == "user" else ""
        chat.scope = chat.scope or _project(file, chat.at)
        yield from chat.turn("operator", said, ref="")
        if role == "assistant":
            yield from chat.turn("agent", text_of(content).strip().removesuffix("[REDACTED]").strip(), ref="")
            for block in (one for one in as_objects(content) if one.get("type") == "tool_use"):
                arguments = as_object(block.get("input")) or {"input": block.get("input")}
                for row in chat.result(chat.unnamed_call(as_text(block.get("name")), arguments)):
                    # No result is written here. The database may have told that the call failed.
                    yield row | {"keys": [*row["keys"], key(row["keys"][0], "failed")]}


READER = Reader("Cursor", _recognises, _read, live=True, by_program=True)
