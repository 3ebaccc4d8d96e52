"""Back a store up, or move it between SQLite and PostgreSQL."""

import os
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

from erstwhile.errors import InputError, StoreError
from erstwhile.store import Location, inspection, open_store, passages, state, tables
from erstwhile.store.passages import Card
from erstwhile.store.protocol import Store
from erstwhile.store.sqlite.database import Database
from erstwhile.types import Progress
from erstwhile.upkeep import files

_KEYS = {table.name: table.key for table in tables.EXPORTED} | tables.COPIED
_Page = list[tuple[Any, ...]]


@dataclass(frozen=True, kw_only=True)
class Copied:
    """A copy that was read back and found whole. Neither location holds a password."""

    source: str
    target: str
    records: int


def backup(
    location: Location, path: str | os.PathLike[str], *, overwrite: bool = False, progress: Progress | None = None
) -> Copied:
    """Write the store as it stands at one instant to a file, which is itself a store. Writers may go on meanwhile."""
    files.require_store(location)
    target = files.target_path(path)
    file = files.file_of(location)
    with closing(Database(str(file), migrate=False) if file else open_store(location)) as store:
        files.refuse_own(store.location, target)
        if target.is_file() and not overwrite:
            raise StoreError(f"{target} exists; name another file, or pass --force to replace it")
        if Path(f"{target}-wal").exists():  # it would be replayed over the new file
            raise StoreError(f"{target} is in use, or was not closed: {target.name}-wal lies beside it")
        return Copied(source=store.location, target=str(target), records=write_backup(store, target, progress))


def write_backup(store: Store | Database, target: Path, progress: Progress | None = None) -> int:
    """Write an open store to a file, and count its records. A file keeps its format."""
    with files.writing(target) as draft:
        if isinstance(store, Database):
            store.copy_to(draft)
            with closing(Database(str(draft), migrate=False)) as copied:
                return tables.count(copied, "records")
        with closing(open_store(draft)) as file:
            return copy_rows(store, file, progress)


def copy(source: Location, target: Location, *, progress: Progress | None = None) -> Copied:
    """Copy one snapshot of a store, vectors included, into a new or empty one. It commits only once verified."""
    files.require_store(source)
    with closing(open_store(source)) as old, closing(open_store(target)) as new:
        if old.location == new.location:
            raise InputError("target", f"{new.location} is the store to be copied")
        return Copied(source=old.location, target=new.location, records=copy_rows(old, new, progress))


def copy_rows(old: Store, new: Store, progress: Progress | None) -> int:
    """Fill an empty store from another in one transaction, and count the records."""
    with new.writing(), old.reading():
        if any(tables.count(new, name) for name in (*tables.BY_NAME, "passages", "voices")):
            raise StoreError(f"{new.location} is not empty; to merge two stores, export one and ingest it in the other")
        total, done = sum(tables.count(old, name) for name in _KEYS), 0
        for name, key in _KEYS.items():
            tables.clear(new, name)  # an empty store may have been asked questions, and the journal has filled itself
            sent = 0
            for page in tables.pages(old, name, key):
                _insert(new, name, page)
                sent, done = sent + _checksum([page]), done + len(page)
                if progress:
                    progress(done, total)
            if sent != _checksum(tables.pages(new, name, key)):
                raise StoreError(f"{name} did not arrive in {new.location} as it was sent, so nothing was kept")
        if faults := inspection.index_faults(new):
            raise StoreError(f"in {new.location} {faults[0]}, so nothing was kept")
        state.advance(new, "records", max(0, state.counters(old)["records"] - state.counters(new)["records"]))
        new.clock.follow(old.clock)
        state.advance(new, "generation")
        state.mark_changed(new)
        return tables.count(new, "records")


def _insert(store: Store, name: str, page: _Page) -> None:
    if name == "passages":
        passages.insert(store, list(map(Card._make, page)))
    else:
        tables.insert(store, name, page)


def _checksum(pages: Iterable[_Page]) -> int:
    """A sum over the rows that does not depend on their order."""
    return sum(int.from_bytes(blake2b(repr(row).encode(), digest_size=16).digest()) for page in pages for row in page)
