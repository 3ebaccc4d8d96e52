"""Import the transcripts, memory files and documents that hooks name, as they change.

A transcript holds what no hook reports: text typed in the middle of a turn, interrupted replies, commands run.
"""

import time
from contextlib import suppress
from pathlib import Path

from erstwhile.index import batches
from erstwhile.index.engine import Engine
from erstwhile.ingest import projects
from erstwhile.ingest.deleted import deleted_documents, end_document, is_missing
from erstwhile.ingest.drafting import drafted
from erstwhile.ingest.fields import FORMERLY
from erstwhile.ingest.files import READ_ERRORS, file_at
from erstwhile.ingest.importer import ingest, resolved
from erstwhile.ingest.keys import key
from erstwhile.ingest.reader import AT_REST, File
from erstwhile.ingest.readers import documents
from erstwhile.ingest.spool import Event
from erstwhile.ingest.versions import Version
from erstwhile.language.projects import in_repository
from erstwhile.language.secrets import mask
from erstwhile.store import hooks, imports
from erstwhile.types import DAY, present

INSTRUCTION_FILES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md", "GEMINI.md")
FOLLOWED_FOR = 7 * DAY
LARGEST_DOCUMENT = 2 << 20
_ABSENT, _DELETED = "absent", "deleted"


def name_files(engine: Engine, event: Event, scope: str) -> None:
    """Inside a write: follow the files that an event names or implies. A transcript gives its own scope."""
    store = engine.store
    own = Path(event.transcript).parent / "memory"
    for document in map(Path, event.documents):
        placed = document.parent != own and in_repository(document.parent)
        hooks.follow(store, str(document), projects.scope_of(store, document.parent) if placed else scope, event.at)
    if event.transcript and event.kind != "tool":
        hooks.follow(store, event.transcript, "", event.at)
    if event.kind in ("start", "reply"):
        memories = [own] if own.parts[-3:-2] == ("projects",) else []
        for path in memories + [Path(event.folder, name) for name in INSTRUCTION_FILES]:
            stamp = _stamp(path, document=True)[0]
            if stamp != _ABSENT and (stamp != _DELETED or any(deleted_documents(store, resolved(path), scope))):
                hooks.follow(store, str(path), scope, event.at)
    if event.kind != "start":
        return
    for file in hooks.followed(store, 0):
        if file.scope == scope and _stamp(Path(file.path), document=True)[0] != file.stamp:
            hooks.follow(store, file.path, scope, event.at)  # it may have been last named long ago
    for _, path in _moved(engine, scope, event.folder):
        hooks.follow(store, str(path), scope, event.at)
        hooks.set_stamp(store, str(path), "")


def _moved(engine: Engine, scope: str, folder: str | Path) -> list[tuple[str, Path]]:
    """The instruction files in force at places that a project has left, each with the path that it would have now."""
    return [
        (path, new / Path(path).relative_to(mask(str(old))))
        for old, new in projects.places_left(engine.store, scope, folder)
        for path in imports.documents_under(engine.store, mask(str(old)), scope)
        if Path(path).name in INSTRUCTION_FILES
    ]


def import_changed(engine: Engine, *, rested: float, transcripts: bool = True) -> None:
    """Import each followed file that has changed. A transcript must have `rested` for so many seconds."""
    documents_changed = []
    for file in hooks.followed(engine.store, present() - FOLLOWED_FOR):
        stamp, changed_at = _stamp(Path(file.path), document=bool(file.scope))
        # The hook should get to a turn first: only a live turn can make a promise or pin a priority.
        early = not file.scope and (not transcripts or 0 <= time.time() - changed_at < rested)
        if stamp == file.stamp or early:
            continue
        is_there = stamp != _ABSENT and not projects.has_left(engine.store, file.scope, Path(file.path).parent)
        if is_there and stamp != _DELETED:
            _import(engine, file)
        if file.scope and is_there:
            documents_changed.append((file, stamp))
        else:
            hooks.set_stamp(engine.store, file.path, stamp)
    for file, stamp in documents_changed:  # last, since a file that is gone may be one of the others under a new name
        moved = [old for old, new in _moved(engine, file.scope, Path(file.path).parent) if new == Path(file.path)]
        for path in [*deleted_documents(engine.store, resolved(file.path), file.scope), *moved]:
            end_document(engine, path, file.scope)
        hooks.set_stamp(engine.store, file.path, stamp)


def _import(engine: Engine, followed: hooks.Followed) -> None:
    path = resolved(followed.path)
    with suppress(*READ_ERRORS):  # gone or unreadable since it was looked at
        if followed.scope and path.is_file() and Path(followed.path).name not in INSTRUCTION_FILES:
            _import_as_agents(engine, file_at(path), followed.scope)
        else:
            ingest(engine, path, scope=followed.scope or None, wait=False, deletions=False)


def _import_as_agents(engine: Engine, file: File, scope: str) -> None:
    """The importer takes a document for external, since it cannot know who wrote it. A hook saw who did."""
    sections = [row | {"source": "agent"} for row in documents.READER.read(file) if isinstance(row, dict)]
    version = Version(engine, file, sections, scope)
    for row in version.rows:
        row.pop(FORMERLY, None)
    batches.write_many(engine, drafted(engine, version.rows), wait=False)
    version.finish()


def _stamp(path: Path, *, document: bool) -> tuple[str, float]:
    """What changes when the content does, and when that last happened."""
    try:
        files = (
            sorted(file for file in path.iterdir() if file.suffix == ".md") if document and path.is_dir() else [path]
        )
        states = [(file.name, file.stat()) for file in files if file.is_file()]
    except (OSError, ValueError):
        return _ABSENT, 0
    if not states:
        return _DELETED if document and _is_deleted(path) else _ABSENT, 0
    if document and any(state.st_size > LARGEST_DOCUMENT for _, state in states):
        return _ABSENT, 0
    parts: list[object] = [(name, state.st_size, state.st_mtime_ns) for name, state in states]
    changed_at = max(state.st_mtime for _, state in states)
    if not document and time.time() - changed_at < AT_REST.total_seconds():
        parts.append("growing")  # it is looked at once more, for what its import held back
    return key(*parts), changed_at


def _is_deleted(path: Path) -> bool:
    """Whether an instruction file, or all of a memory folder, is gone from a project that is still there.

    Any other file that is gone may have been moved, and no hook would say where.
    """
    project = path.parents[1] if path.parent.name == ".claude" else path.parent
    is_memory = "memory" in path.parts[-2:] and "projects" in path.parts[-4:-2]
    return (is_memory or path.name in INSTRUCTION_FILES) and project.is_dir() and (path.is_dir() or is_missing(path))
