"""WhatsApp's "Export chat": `date, time - Name: text` from Android, `[date, time] Name: text` from an iPhone."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from erstwhile.ingest.chat_logs import is_talk, names_people
from erstwhile.ingest.chats import Chat
from erstwhile.ingest.keys import Occurrences, key, wording
from erstwhile.ingest.line_times import Entry, Stamp, date_order, entries
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, Reader

# A notice can have a colon too, but inside quotes: Ada changed the subject to "Re: lunch"
_SAID = re.compile(r'((?:[^:\n"“”„«»]|["“„«][^:\n"“”„«»]{0,80}["”“»]){1,100}):(?:[ \xa0]|(?=\n)|\Z)(.*)', re.DOTALL)
_NAME = re.compile("WhatsApp|واتساب", re.IGNORECASE)
_TITLE = re.compile(
    rf"(?:{_NAME.pattern})(?:[ -]\w+)? (?:-|with|mit|met|con|com|avec|med|dengan|z|с|مع) (.+)"
    r"|(?:\A[与與])?(.+?) ?(?: ile|님과의|的|との) ?WhatsApp"
)
_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_NOT_TYPED = re.compile(
    r"\A\u200e.*\.\w{2,5} \([^()\n]+\)$|\A\u200e(?s:.*)"  # an iPhone marks its own words, Android a file's name
    r"|\A.* \(file attached\)$|\A[A-Z]{3}-\d{8}-WA\d+\.\w+ \(.*\)$|\A.* • \u200e.*"
    r"|\A\u200f?<(?![a-z]+>)[^\W\d][^<>=\n]{1,100}>$|\u200e<[^<>\n]{1,200}>| <[A-Z]\w+(?: \w+){1,4} [a-z]\w+\.?>\Z"
    r"|(?:\A|\u200e)(?:image|video|audio|sticker|GIF|document|Contact card) omitted\Z"
    r"|\A(?:This message was deleted|You deleted this message|Missed (?:voice|video) call|null)\.?\Z"
    r"|\AMessages (?:and calls|to this \w+) are .*end-to-end encrypt.*",
    re.MULTILINE,
)


class _Message(NamedTuple):
    line: int
    stamp: Stamp
    speaker: str
    text: str
    mark: str
    """What another export keeps of it, whatever its layout and its order of day and month."""


def _label(file: File) -> str:
    """The name that WhatsApp gave the export, less a second download's number. An iPhone gives it to the zip."""
    path = PurePath(file.name)
    name = path.parent.name.removesuffix(".zip") if path.stem.startswith("_chat") else path.stem
    return re.sub(r" ?\(\d+\)\Z", "", _MARKS.sub("", name)) if _NAME.search(name) else ""


def _recognises(file: File) -> bool:
    """Programs write logs in much the same layouts, so a renamed file must read as talk."""
    if file.suffix not in (".txt", ""):
        return False
    lines = list(entries(file.head.split("\n", 200)[:200]))
    if _label(file) or PurePath(file.name).stem == "_chat":
        return any(one.stamp for one in lines)
    if not lines or not (first := lines[0]).stamp:
        return False
    opening = _MARKS.sub("", first.opening)
    if not (re.match(r"\W*\d+[./]", opening) if "[" in opening else first.stamp.second is None):
        return False
    said = [(found[1], found[2]) for one in lines if (found := _SAID.match(one.text))]
    is_plain = re.search(r"\A[^[]*\d[,،] .* - ", opening)  # programs do not write a time so
    is_chat = names_people(said) if is_plain else is_talk(said)
    # Entries with no speaker are dropped as notices, which a diary must be spared.
    return "end-to-end encrypt" in first.text or (is_chat and len(said) * 2 > len(lines))


def _typed(lines: list[Entry]) -> Iterator[_Message]:
    for one in lines:
        if one.stamp and (found := _SAID.match(one.text)):
            speaker, text = (_MARKS.sub("", part).strip() for part in (found[1], _NOT_TYPED.sub("", found[2])))
            if text:
                mark = key(sorted(number % 100 for number in one.stamp.numbers), one.stamp.minute, wording(text))
                yield _Message(one.number, one.stamp, " ".join(speaker.removeprefix("~").split()), text, mark)


def _read(file: File) -> Iterator[Found]:
    with file.text() as stream:
        lines = list(entries(stream))
    if lines and not lines[0].stamp:
        yield Problem(f"{file.name}:1", "text above the first message is left out")
    order, messages = date_order([one.stamp for one in lines if one.stamp]), list(_typed(lines))
    title = found[1] or found[2] if (found := _TITLE.search(label := _label(file))) else ""
    speakers = {one.speaker for one in messages}
    owners = speakers - {title} if title in speakers and len(speakers) == 2 else {"You"}  # it is named after the other
    # A renamed file is known by how it opens. Given more to go by, a contact may have been renamed too.
    openings = [key(*((one.speaker, one.mark) for one in messages[:2])), key(*(one.mark for one in messages[:5]))]
    session = f"WhatsApp chat with {title}" if title else label or f"WhatsApp chat {openings[0][:8]}"
    chat, repeats = Chat("whatsapp", session), Occurrences()
    names = [chat.session, *openings[: (len(messages) >= 2) + (len(messages) >= 5)]]
    for number, stamp, speaker, text, mark in messages:
        count, origin = repeats.count(mark), f"{file.name}:{number}"
        ref, own = f"repeat-{count}" if count else "", speaker in owners
        for row in chat.said(text, speaker=speaker, at=stamp.text(order), ref=ref, origin=origin, own=own):
            yield row | {"keys": [key(name, mark, count) for name in names]}
    yield UNDERSTOOD


READER = Reader("WhatsApp", _recognises, _read, by_program=True)
