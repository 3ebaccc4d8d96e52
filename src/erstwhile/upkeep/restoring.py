"""Put a backup in the place of a store, and keep what was there."""

import os
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from erstwhile.errors import InputError, StoreError
from erstwhile.index.engine import Engine
from erstwhile.settings import Settings
from erstwhile.store import Location, inspection, open_store, tables, tokens
from erstwhile.store.protocol import Store
from erstwhile.store.sqlite.database import DamagedError
from erstwhile.store.sqlite.salvage import copy_whole
from erstwhile.types import Progress
from erstwhile.upkeep import copying, files
from erstwhile.upkeep.integrity import examine
from erstwhile.upkeep.salvage import holds_a_store


@dataclass(frozen=True, kw_only=True)
class Restored:
    """`kept` is the file that holds the store as it was before, if there was one."""

    source: str
    target: str
    records: int
    kept: str | None


def restore(path: str | os.PathLike[str], location: Location = None, *, progress: Progress | None = None) -> Restored:
    """Make the store at `location` what the backup at `path` is. The backup is checked first, and is not changed.

    A store that works is refilled in one transaction, so whoever has it open goes on with the restored data.
    """
    source, file = files.target_path(path), files.file_of(location)
    files.require_store(source)
    if source == file:
        raise InputError("path", f"{source} is the store itself")
    kept = files.unused_beside(file or source, f"before-restore-{datetime.now(UTC):%Y%m%d-%H%M%S}")
    with files.drafting(kept.parent) as draft:
        records = _checked_copy(source, draft, progress)
        existed = file is None or file.exists()
        try:
            with closing(open_store(location)) as store, closing(open_store(draft)) as backup:
                _refill(store, backup, kept if existed else None, progress)
                target = store.location
        except DamagedError:
            if file is None or _is_another_database(file):
                raise
            _swap(file, draft, kept)
            target = str(file)
    return Restored(source=str(source), target=target, records=records, kept=str(kept) if existed else None)


def _checked_copy(source: Path, draft: Path, progress: Progress | None) -> int:
    """Copy the backup, bring the copy to this format, and count its records."""
    copy_whole(source, draft)
    with closing(open_store(draft)) as store:
        faults = examine(Engine(store, Settings(), frozenset()), progress)
    if found := faults.primary + faults.derived:
        raise StoreError(f"{source} is damaged ({found[0]}), so nothing was restored; see `erstwhile doctor --db`")
    return faults.records


def _refill(store: Store, backup: Store, kept: Path | None, progress: Progress | None) -> None:
    if faults := inspection.file_faults(store):
        raise DamagedError(faults[0])
    with store.writing():  # from before the old data is copied, so that no write falls between
        if kept:
            copying.write_backup(store, kept, progress)
        valid = tokens.every(store)
        store.drop_postings(None)
        for name in (*reversed(tables.BY_NAME), *tables.COPIED, "imported_files"):
            tables.clear(store, name)
        store.run("UPDATE hook_files SET stamp = ''")
        copying.copy_rows(backup, store, progress)
        for digest in tokens.every(store) if kept else ():  # one that was revoked must not come back
            tokens.drop(store, digest)
        for digest, limits in valid.items():
            tokens.save(store, digest, limits)


def _is_another_database(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(files.SQLITE_START)) == files.SQLITE_START and not holds_a_store(file)


def _swap(file: Path, draft: Path, kept: Path) -> None:
    """A damaged file cannot be written to, so it is moved. A process that has it open notices, and stops writing."""
    with closing(open_store(draft)) as backup:
        for digest in tokens.every(backup):  # which of them have been revoked since cannot be told
            tokens.drop(backup, digest)
    try:
        for ending in (*files.SIDE_FILES, ""):
            if Path(f"{file}{ending}").exists():
                Path(f"{file}{ending}").replace(f"{kept}{ending}")
        files.put_in_place(draft, file)
    except OSError as error:
        raise StoreError(f"cannot replace {file}: {error.strerror}") from error
