"""Write a file that only its owner can read, and that appears whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from erstwhile.disk import sync_folder
from erstwhile.errors import InputError, StoreError
from erstwhile.settings import default_location
from erstwhile.store import Location

SQLITE_START = b"SQLite format 3\0"
SIDE_FILES = ("-wal", "-shm")
_PREFIX = ".erstwhile-"


def file_of(location: Location) -> Path | None:
    """The file that a location names, or None for a server."""
    where = default_location() if location is None else location
    return None if isinstance(where, str) and "://" in where else target_path(where, "location")


def require_store(location: Location) -> None:
    """Raise if there is no such file. Opening it would make an empty store, and a mistyped name would go unseen."""
    if (path := file_of(location)) and not path.exists():
        raise StoreError(f"there is no store at {path}")


def target_path(path: object, field: str = "path") -> Path:
    """The absolute path, through any links, of a file that need not exist."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fsdecode(path):
        raise InputError(field, f"{path!r:.80} is not the path of a file")
    if "://" in os.fsdecode(path):
        raise InputError(field, "must be a file, not a URL")
    return Path(os.path.realpath(os.path.expanduser(os.fsdecode(path))))  # noqa: PTH111 (which never raises)


def refuse_own(location: str, target: Path) -> None:
    """Raise if `target` is the store at `location`, or one of the files that SQLite keeps beside it."""
    own = file_of(location)
    if own and str(target) in (f"{own}{ending}" for ending in ("", *SIDE_FILES)):
        raise InputError("path", f"{target} is the store itself")


def unused_beside(path: Path, label: str) -> Path:
    """A name such as `memory.salvaged.db` that no file has."""
    names = (f"{path.stem}.{label}{f'-{number}' * (number > 1)}{path.suffix}" for number in count(1))
    return next(other for name in names if not (other := path.with_name(name)).exists())


@contextmanager
def writing(target: Path) -> Iterator[Path]:
    """An empty file to fill, which takes the place of `target` if the block ends well."""
    if target.exists() and not target.is_file():
        raise InputError("path", f"{target} is {'a folder' if target.is_dir() else 'a device'}; name a file")
    with drafting(target.parent, target) as draft:
        yield draft
        put_in_place(draft, target)


@contextmanager
def drafting(folder: Path, name: Path | None = None) -> Iterator[Path]:
    """An empty file for the length of the block. Those that killed processes have left in the folder are removed."""
    stem = folder / f"{_PREFIX}{secrets.token_hex(8)}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for other in {path.with_name(path.name.partition(".part")[0]) for path in folder.glob(f"{_PREFIX}*.part*")}:
            with suppress(OSError), _holding(other):  # the lock of a running process times out
                pass
        with _holding(stem) as draft:
            draft.touch(0o600)
            yield draft
    except OSError as error:
        raise StoreError(f"cannot write {name or folder}: {error.strerror or error}") from error


def put_in_place(draft: Path, target: Path) -> None:
    """Give a finished file its name, durably."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(target)
    sync_folder(target.parent)


@contextmanager
def _holding(stem: Path) -> Iterator[Path]:
    """Lock a draft, and afterwards remove it with its side files."""
    lock = Path(f"{stem}.part.lock")
    held = FileLock(lock, timeout=0, mode=0o600)
    held.acquire()
    try:
        yield Path(f"{stem}.part")
    finally:
        for ending in ("", "-journal", *SIDE_FILES):
            Path(f"{stem}.part{ending}").unlink(missing_ok=True)
        held.release()
        lock.unlink(missing_ok=True)
