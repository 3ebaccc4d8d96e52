"""Markdown and text documents, and the memory files of coding agents."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from itertools import islice
from pathlib import Path, PurePath

from erstwhile.errors import FormatError, InputError
from erstwhile.ingest.files import READ_ERRORS, file_at
from erstwhile.ingest.json_items import Item, as_text, json_items
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Reader
from erstwhile.ingest.sections import front_matter, sections
from erstwhile.ingest.turns import scope_of_folder
from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.instants import parse_time
from erstwhile.language.projects import in_repository
from erstwhile.language.secrets import mask

SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".org", ".adoc")
LARGEST_DOCUMENT = 64 << 20
_INDEX_LINE = re.compile(r"^[ \t]*[-*] .{0,200}?\]\(([^()\n/\\\0]{1,200}\.md)\).*", re.MULTILINE)


def _is_agent_memory(path: Path) -> bool:
    """Whether Claude Code wrote the file, in `projects/<project>/memory/`."""
    return path.parent.name == "memory" and path.parts[-4:-3] == ("projects",)


def _project_of_memory(project: Path) -> str:
    """The folder's name cannot be turned back into a path, but the transcripts in it name one."""
    for transcript in sorted(project.glob("*.jsonl")):
        with suppress(*READ_ERRORS):
            for item in islice(json_items(file_at(transcript)), 50):
                if isinstance(item, Item) and (cwd := as_text(item.value.get("cwd"))):
                    return scope_of_folder(cwd)
    return "claude-code/" + (re.sub(r"\W+", "-", project.name).strip("-")[-80:] or "root")


def scope_of(path: Path | None) -> str | None:
    """The project that a document belongs to, if any."""
    if path is None:
        return None
    if _is_agent_memory(path):
        return _project_of_memory(path.parents[1])
    folder = path.parents[1] if path.parent.name == ".claude" else path.parent
    instructs = path.name in ("CLAUDE.md", "CLAUDE.local.md") and folder != Path.home()
    return scope_of_folder(str(folder)) if instructs or in_repository(folder) else None


def _written(file: File, matter: dict[str, str]) -> object:
    """When the document says it was written, else when the file was."""
    dated = re.match(r"\d{4}-\d\d-\d\d", PurePath(file.name).name)
    for value in (*map(matter.get, ("modified", "updated", "date", "created")), dated and dated[0]):
        with suppress(InputError):
            parse_time(value, field="date", zone=UTC)
            return value
    return file.modified


def _read(file: File) -> Iterator[Found]:
    if file.size > LARGEST_DOCUMENT:
        raise FormatError(f"a document may be {LARGEST_DOCUMENT >> 20} MB at most")
    with file.text() as stream:
        # Masked whole: a private span or a key can run across sections.
        matter, text = front_matter(mask(strip_injected(stream.read())))
    path = file.path
    if path and path.name == "MEMORY.md":  # an index of topic files, which are read in their own right
        text = _INDEX_LINE.sub(lambda line: "" if (path.parent / line[1]).is_file() else line[0], text)
    common = {
        "at": _written(file, matter),
        "source": "agent" if path and _is_agent_memory(path) else "external",
        "kind": "doc",
        "scope": scope_of(path),
    }
    title = matter.get("title") or matter.get("name")
    for line, headings, body in sections(text if text.strip() else matter.get("description", "")):
        if path and path.name == "MEMORY.md" and not body:
            continue
        heading = " > ".join((title, *headings) if title and title not in headings[:1] else headings)
        meta = {**matter, "heading": heading} if heading else matter
        yield {**common, "text": f"{heading}\n\n{body}".strip("\n"), "meta": meta, "origin": f"{file.name}:{line}"}
    yield UNDERSTOOD


READER = Reader("document", lambda file: file.suffix in SUFFIXES and file.encoding is not None, _read)
