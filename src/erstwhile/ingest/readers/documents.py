"""Markdown and text documents, and the memory files of coding agents."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePath

from erstwhile.errors import FormatError, InputError
from erstwhile.ingest.chat_logs import is_chat_log
from erstwhile.ingest.fields import FORMERLY
from erstwhile.ingest.files import READ_ERRORS, Archive, file_at
from erstwhile.ingest.json_items import Item, as_text, json_items
from erstwhile.ingest.keys import key
from erstwhile.ingest.layouts import agent_homes, user_home
from erstwhile.ingest.obsidian import note_in
from erstwhile.ingest.placing import on_disk
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Note, Reader, Row
from erstwhile.ingest.sections import front_matter, sections
from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.instants import parse_time
from erstwhile.language.projects import in_repository
from erstwhile.language.secrets import mask

SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".org", ".adoc")
LARGEST_DOCUMENT = 64 << 20
_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md")
# The instructions in each agent's folder.
_GLOBAL = {".claude": ("CLAUDE.md", "rules"), ".codex": ("AGENTS.md",), ".gemini": ("GEMINI.md",)}
_CHAT_LOG = (
    "it looks like a chat log in a layout that is not known, so it is stored as a document, without speakers or times; "
    "to keep those, export it as JSON or make it a table with the columns at, speaker and text"
)
_INDEX_LINE = re.compile(r"^[ \t]*[-*] .{0,200}?\]\(([^()\n/\\\0]{1,200}\.md)\).*", re.MULTILINE)


def _is_agent_memory(path: Path) -> bool:
    """Whether Claude Code wrote the file, in `projects/<project>/memory/`."""
    return path.parent.name == "memory" and path.parts[-4:-3] == ("projects",)


def _is_for_agents(path: Path) -> bool:
    """Whether an agent reads the file, in which case its front matter is settings."""
    return _is_agent_memory(path) or path.name in _INSTRUCTIONS or not {".claude", ".codex"}.isdisjoint(path.parts)


def _working_folder(transcripts: Iterable[File]) -> str | None:
    for transcript in transcripts:
        with suppress(*READ_ERRORS):
            for item in islice(json_items(transcript), 50):
                if isinstance(item, Item) and (cwd := as_text(item.value.get("cwd"))):
                    return cwd
    return None


def _slug(project: Path) -> str:
    return "claude-code/" + (re.sub(r"\W+", "-", project.name).strip("-")[-80:] or "root")


@lru_cache(maxsize=64)
def _working_folder_in_zip(project: Path, archive: Path, _stamp: str) -> str | None:
    members = (member for member in Archive(file_at(archive)).files() if isinstance(member, File))
    return _working_folder(one for one in members if one.suffix == ".jsonl" and Path(one.name).parent == project)


def _project_of_memory(file: File) -> str:
    """The folder's name cannot be turned back into a path, but the transcripts in it name one."""
    project = (file.path or Path(file.name)).parents[1]
    if file.path is None and (archive := on_disk(file.name)):
        cwd = _working_folder_in_zip(project, archive, file_at(archive).stamp)
    else:
        cwd = _working_folder(file_at(path) for path in sorted(project.glob("*.jsonl")) if path.is_file())
    if cwd:
        return file.project(cwd, file.modified)
    slug = _slug(project)
    return slug if project.name.removeprefix("-") == slug.partition("/")[2] else f"{slug}~{key(project.name)[:12]}"


def _is_global(path: Path) -> bool:
    """Whether this user's agents read the file as their instructions for every project."""
    homes = agent_homes()
    places = [homes[folder] / name for folder, names in _GLOBAL.items() for name in names]
    places += [user_home() / name for name in ("CLAUDE.md", "CLAUDE.local.md")]
    return any(path.is_relative_to(os.path.realpath(place)) for place in places)


def scope_of(file: File) -> str | None:
    """The project that a document belongs to by its place. The empty text is every project, and None is none."""
    path = file.path or Path(file.name)
    if _is_agent_memory(path):
        return _project_of_memory(file)
    if file.path is None:
        return None
    folder = path.parents[1] if path.parent.name == ".claude" else path.parent
    if in_repository(folder):
        return file.project(str(folder), None)
    if _is_global(path):
        return ""
    return file.project(str(folder), None) if path.name in _INSTRUCTIONS else None


def former_scope(file: File, scope: str | None) -> str:
    """Where format 1 put the document that `scope_of` puts in `scope`."""
    path = file.path
    if not path or not scope:
        return ""
    if _is_agent_memory(path):
        return _slug(path.parents[1]) if scope.startswith("claude-code/") else scope
    return scope if path.name.startswith("CLAUDE.") or in_repository(path.parent) else ""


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
        whole = mask(strip_injected(stream.read()))
    (matter, text), path = front_matter(whole), file.path
    if is_chat_log(text):
        yield Note(file.name, _CHAT_LOG)
    if path and path.name == "MEMORY.md":  # an index of topic files, which are read in their own right
        text = _INDEX_LINE.sub(lambda line: "" if (path.parent / line[1]).is_file() else line[0], text)
    common = {
        "at": _written(file, matter),
        "source": "agent" if _is_agent_memory(Path(file.name)) else "external",
        "kind": "doc",
        "scope": scope_of(file),
    }
    title = matter.get("title") or matter.get("name")
    note = None if _is_for_agents(Path(file.name)) else note_in(file, whole, title)

    def section(line: int, headings: tuple[str, ...], body: str, title: str | None) -> Row:
        heading = " > ".join((title, *headings) if title and title not in headings[:1] else headings)
        meta = {**matter, "heading": heading} if heading else matter
        return {**common, "text": f"{heading}\n\n{body}".strip("\n"), "meta": meta, "origin": f"{file.name}:{line}"}

    if note and note.properties:
        yield section(1, (), note.properties, note.name)
    text = note.body if note else text
    for part in sections(text if text.strip() else matter.get("description", "")):
        if path and path.name == "MEMORY.md" and not part.body:
            continue
        row = section(*part, title)
        yield section(*part, note.name) | {FORMERLY: {"text": row["text"]}} if note and not title else row
    yield UNDERSTOOD


READER = Reader("document", lambda file: file.suffix in SUFFIXES and file.encoding is not None, _read, by_program=True)
