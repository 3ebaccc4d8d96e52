"""End the sections of documents that were deleted. They stay as history."""

import os
from collections.abc import Iterator
from pathlib import Path

from erstwhile.index.engine import Engine
from erstwhile.ingest.files import files_under
from erstwhile.ingest.keys import key
from erstwhile.ingest.reader import File
from erstwhile.ingest.rows import ROOT
from erstwhile.ingest.versions import held_elsewhere
from erstwhile.language.secrets import mask
from erstwhile.store import endings, imports, records
from erstwhile.store.protocol import Store


def is_missing(path: str | Path) -> bool:
    """Whether nothing is at a path. One that cannot be looked at is not missing."""
    try:
        Path(path).stat()
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError)
    return False


def is_unmounted(store: Store, folder: Path, *, note: bool) -> bool:
    """Whether a folder is empty and on another device than when it had files, as a mount point is without its drive."""
    identity, device = records.key_of(key(folder, "device", "of a folder")), str(folder.stat().st_dev)
    known = imports.stamp_of(store, identity)
    if not any(folder.iterdir()):
        return known not in (None, device)
    if note and known != device:
        imports.save_file(store, imports.ImportedFile(identity, device, 0, None, "", 0))
    return False


def deleted_documents(store: Store, root: Path, scope: str) -> Iterator[str]:
    """The documents at or under `root` that have sections in force at or under `scope`, and are gone."""
    # A zip is often thrown away once it has been imported.
    known = imports.documents_under(store, mask(str(root)), scope)
    if gone := [path for path in known if f".zip{os.sep}" not in path.lower() and is_missing(path)]:
        # A stored path is masked, so it may not be the file's own.
        present = {mask(entry.name) for entry in files_under(root) if isinstance(entry, File)}
        yield from (path for path in gone if path not in present)


def end_document(engine: Engine, path: str, scope: str) -> int:
    """End and count the sections of a deleted document that no other has. Import new files first: it may have moved."""
    store, now = engine.store, engine.now()
    with store.writing():
        sections = {row.n: row.scope for row in imports.sections_of(store, path, scope)}
        shared = held_elsewhere(store, list(sections), path)
        # A file that returns has its old size and time, and must be read all the same.
        names = {name for name, _ in imports.holders(store, [n for n in sections if n not in shared])} | {path}
        asked = {"", ROOT, scope, *sections.values()}
        imports.drop_files(store, [records.key_of(key(name, one)) for name in names for one in asked])
        imports.change_sections(store, path, [], list(shared))
        endings.add(store, [(number, now, now) for number in sections if number not in shared])
    return len(sections) - len(shared)
