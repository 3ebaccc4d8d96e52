"""Obsidian's notes, whose subject is in the file's name and whose facts are often in its properties."""

import os
import re
from pathlib import PurePath
from typing import NamedTuple

from erstwhile.ingest.files import beside
from erstwhile.ingest.reader import File
from erstwhile.ingest.sections import front_matter
from erstwhile.language.secrets import mask

# Wider than the front matter of other documents: a property's name may have spaces.
_PROPERTIES = re.compile(r"---[ \t]*\n((?:[^\s:#-][^:\n]{0,80}:.*\n(?:[ \t#-].*\n|\n)*?){1,200}?)---[ \t]*(?:\n|\Z)")
_LINK = re.compile(r"!?\[\[(?![\s\d,.-]*\]|\s)([^\[\]|\n]{1,200})(?:\|([^\[\]\n]{0,200}))?\]\]")
_CODE = re.compile(r"^[ \t]*(?:```|~~~)(?s:.*?)(?:^[ \t]*(?:```|~~~)|\Z)|`[^`\n]*`|^(?: {4}|\t)[^-*\n]*$", re.MULTILINE)
_OF_ANY_DOCUMENT = ("title", "name", "date", "created", "modified", "updated")


class Note(NamedTuple):
    """A note's parts. The properties are a line each."""

    name: str
    properties: str
    body: str


def _in_vault(file: File) -> bool:
    if file.path:
        return any(os.path.isdir(folder / ".obsidian") for folder in file.path.parents)  # noqa: PTH112
    depth = min(20, file.name.rpartition(".zip/")[2].count("/"))
    return any(any(beside(file, "../" * up + ".obsidian/*")) for up in range(depth + 1))


def _plain(value: str) -> str:
    value = _LINK.sub(lambda link: f"{link[2]} ({link[1]})" if link[2] else link[1], value.strip().removeprefix("- "))
    if value[:1] + value[-1:] == "[]":
        return ", ".join(item.strip(" \"'") for item in value[1:-1].split(","))
    return "" if value in ("|", ">", "|-", ">-") else value[1:-1] if value[:1] + value[-1:] in ('""', "''") else value


def _lines(block: str) -> list[tuple[str, str]]:
    """Each property that has a value. The text is kept as typed, which a YAML parser would not do."""
    lines = []
    for name, value in re.findall(r"^([^\s:#-][^:\n]*):(.*(?:\n(?:[ \t-].*)?$)*)", block, re.MULTILINE):
        separator = ", " if value.lstrip().startswith("- ") else " "
        lines.append((name.strip(), separator.join(filter(None, map(_plain, value.split("\n"))))))
    return [line for line in lines if line[1]]


def note_in(file: File, text: str, title: str | None) -> Note | None:
    """The note, if it lies in a vault, has wiki links, or has properties and nothing but its file to name it."""
    if file.suffix != ".md":
        return None
    found = _PROPERTIES.match(text)
    lines = _lines(found[1]) if found else []
    body = "\n" * found[0].count("\n") + text[found.end() :] if found else front_matter(text)[1]
    own = {name.lower() for name, _ in lines}.difference(_OF_ANY_DOCUMENT)
    is_unnamed = not body.strip() or not (title or body.lstrip().startswith("# "))
    if not ((own - {"description"} and is_unnamed) or _LINK.search(_CODE.sub("", text)) or _in_vault(file)):
        return None
    name = mask(PurePath(file.name).stem)
    shown = [line for line in lines if line[0].lower() not in ("modified", "updated")] if own else []
    return Note(name, "\n".join(f"{name}: {value}" for name, value in shown), body)
