"""Choose the scope of a file that states none: its git repository, else the folder that was imported."""

import filecmp
import os
from hashlib import blake2b
from pathlib import Path

from erstwhile.ingest.reader import File
from erstwhile.language.projects import in_repository
from erstwhile.language.secrets import mask
from erstwhile.store import file_scopes
from erstwhile.store.protocol import Store

_OPENING = 4_096
"""Characters by which a file is known again."""


def default_scope(store: Store, file: File, *, is_document: bool, dry_run: bool) -> str:
    """Outside a repository a file keeps the scope that it first got, wherever it moves, and so is not stored twice."""
    path, folder, openings = mask(file.name), (file.path or Path(file.name)).parent, _openings(file)
    if in_repository(folder):
        scope = file.project(str(folder), None)
    elif not (scope := file_scopes.of_path(store, path) or ""):
        alike = file_scopes.opening_with(store, openings)
        scope = next((its for earlier, its in alike if not on_disk(earlier)), "")
        # A copy of a history is the same history, until it changes. A copy of a document serves its own folder.
        for earlier, its in () if scope or is_document else alike:
            if _is_copy(file, earlier):
                return its
        scope = scope or file.project(str(file.root or folder), None)
    if not dry_run:
        file_scopes.save(store, path, openings[-1], scope)
    return scope


def on_disk(name: str) -> Path | None:
    """The file that a name stands for, or the zip that holds it. None if it is gone."""
    return next((path for path in (Path(name), *Path(name).parents) if os.path.isfile(path)), None)  # noqa: PTH113


def _openings(file: File) -> list[int]:
    """A hash of the start of the text up to each line's end: an earlier, shorter state of the file has one of them."""
    digest, hashes = blake2b(digest_size=8), []
    for line in mask(file.head[:_OPENING]).splitlines() or [file.name]:
        digest.update(line.encode(errors="replace") + b"\n")
        hashes.append(int.from_bytes(digest.digest(), signed=True))
    return hashes


def _is_copy(file: File, earlier: str) -> bool:
    try:
        return filecmp.cmp(on_disk(file.name) or file.name, on_disk(earlier) or earlier, shallow=False)
    except OSError:
        return False
