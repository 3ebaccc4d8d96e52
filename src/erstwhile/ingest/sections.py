"""Split Markdown or plain text on its structure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

SECTION_SIZE = 2000
"""A longer section is split between paragraphs. A paragraph or a code block is never split."""

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})[ \t]*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_FRONT_MATTER = re.compile(
    r"---[ \t]*\n((?:[\w-]+:.*\n)(?:(?:[\w-]+:.*|[ \t#-].*|)\n){0,200}?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
)
_LONGEST_HEADING = 200


class Section(NamedTuple):
    """Text under one heading."""

    line: int
    headings: tuple[str, ...]
    body: str


def front_matter(text: str) -> tuple[dict[str, str], str]:
    """The top-level entries of YAML front matter, and the text with blank lines in their place."""
    found = _FRONT_MATTER.match(text)
    if not found:
        return {}, text
    entries = re.findall(r"^([\w-]+):(.*)", found[1], re.MULTILINE)
    values = {name.lower(): value.strip().strip("\"'") for name, value in entries if value.strip()}
    return values, "\n" * found[0].count("\n") + text[found.end() :]


def _blocks(text: str) -> Iterator[tuple[int, int, str]]:
    """The first line, level and text of each heading and (at level 0) each paragraph or code block."""
    lines: list[str] = []
    fence, start = "", 1
    for number, line in enumerate([*text.split("\n"), ""], 1):
        marker = _FENCE.match(line)
        if not lines:
            start = number
        if fence or (marker and "`" not in line[marker.end() :]):
            if marker and (not fence or (marker[1].startswith(fence) and not line[marker.end() :].strip())):
                fence = "" if fence else marker[1]
            lines.append(line)
        elif len(lines) == 1 and len(lines[0]) <= _LONGEST_HEADING and (rule := _UNDERLINE.fullmatch(line)):
            yield start, 1 if "=" in rule[1] else 2, lines.pop().strip()
        elif (heading := len(line) <= _LONGEST_HEADING and _HEADING.match(line)) or not line.strip():
            if lines:
                yield start, 0, "\n".join(lines)
                lines = []
            if heading:
                yield number, len(heading[1]), re.sub(r"\s#+\Z", "", heading[2].strip()).strip()
        else:
            lines.append(line)
    if lines:
        yield start, 0, "\n".join(lines).rstrip()


def sections(text: str) -> Iterator[Section]:
    """The sections of a text, each with the path of headings above it."""
    path: list[tuple[int, str]] = []
    body: list[str] = []
    start = size = 0
    for line, level, block in [*_blocks(text), (0, 1, "")]:
        # A heading with nothing under it, not even a subheading, may be all that a note says.
        bare = level and path and start and level <= path[-1][0]
        if (body and (level or size + len(block) > SECTION_SIZE)) or bare:
            yield Section(start, tuple(title for _, title in path), "\n\n".join(body))
            body, start, size = [], 0, 0
        if level:
            path = [*(entry for entry in path if entry[0] < level), (level, block)]
            start = line
        else:
            body.append(block)
            start, size = start or line, size + len(block)
