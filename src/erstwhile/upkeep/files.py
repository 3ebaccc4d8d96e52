"""Write a file that only its owner can read, and that appears whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from erstwhile.errors import InputError, StoreError
from erstwhile.settings import default_location
from erstwhile.store import Location

SQLITE_START = b"SQLite format 3\0"
SIDE_FILES = ("-wal", "-shm")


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


@contextmanager
def writing(target: Path) -> Iterator[Path]:
    """An empty file to fill, which takes the place of `target` if the block ends well."""
    draft = None
    try:
        if target.exists() and not target.is_file():
            raise InputError("path", f"{target} is {'a folder' if target.is_dir() else 'a device'}; name a file")
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(dir=target.parent, prefix=".erstwhile-", suffix=".part")
        os.close(handle)
        yield (draft := Path(name))
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise StoreError(f"cannot write {target}: {error.strerror or error}") from error
    finally:
        for ending in ("", "-journal", *SIDE_FILES) if draft else ():
            Path(f"{draft}{ending}").unlink(missing_ok=True)
