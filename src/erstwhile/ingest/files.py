"""Find the files under a path: itself, a folder's tree, or a zip's members. Nothing is unpacked to disk."""

import os
import stat
import sys
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, cast

from erstwhile.errors import FormatError
from erstwhile.ingest.layouts import is_wanted, usual_parts
from erstwhile.ingest.reader import File, Note, Problem

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LARGEST_EXPANSION = 8 << 30
"""Bytes that a zip may expand to, with the zips inside it."""
LARGEST_RATIO, RATIO_FROM = 500, 64 << 20
"""Past `RATIO_FROM` bytes, a zip may not expand more than this many times. Conversations shrink about tenfold."""
MOST_MEMBERS = 100_000
DEEPEST_ZIP = 2
_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
_MOST_SECONDS = 30e9
"""A file's time that is further from 1970, some 950 years, is damaged. It counts as 1970, as a missing one does."""

READ_ERRORS = (
    OSError,
    EOFError,
    UnicodeError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
    NotImplementedError,
    FormatError,
)
"""What reading a damaged or unreadable file can raise."""

_DATABASES = (".db", ".vscdb", ".sqlite", ".sqlite3")


@dataclass
class _Member(File):
    """A file in a zip, which knows the others."""

    others: dict[PurePath, dict[str, File | None]] = field(default_factory=dict, repr=False, compare=False)
    """The entries of each folder. A folder's own entry is None."""


class _Decompressed(File):
    """What is in a `.zst` file."""

    @property
    def suffix(self) -> str:
        return PurePath(self.name).with_suffix("").suffix.lower()


def reason_of(error: Exception) -> str:
    """One of `READ_ERRORS` in words."""
    if isinstance(error, FormatError):
        return str(error)
    return f"it cannot be read ({getattr(error, 'strerror', None) or error})"


def file_at(path: Path) -> File:
    """The regular file at an absolute path."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise FormatError("it is not a regular file; save it to one first")
    stamp, changed = f"{status.st_size}:{status.st_mtime_ns}", status.st_mtime
    if path.suffix in _DATABASES:
        with suppress(OSError):  # SQLite writes here first, and may leave the file itself as it is for days
            if (log := path.with_name(f"{path.name}-wal").stat()).st_size:
                stamp, changed = f"{stamp}:{log.st_size}:{log.st_mtime_ns}", max(changed, log.st_mtime)
    return File(
        name=str(path).encode("utf-8", "replace").decode(),
        size=status.st_size,
        modified=datetime.fromtimestamp(changed if abs(changed) < _MOST_SECONDS else 0, UTC),
        open=lambda: path.open("rb"),
        stamp=stamp,
        path=path,
    )


def files_under(root: Path) -> Iterator[File | Problem | Note]:
    """The files of a folder's tree in order of name. Hidden entries are passed over, and links are not followed."""
    waiting, top = [root], usual_parts(root)
    while waiting:
        path = waiting.pop()
        try:
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(root):
                yield Note(str(path), "a link that leads out of the folder")
            elif path.is_symlink():
                continue  # its target is met in its own place
            elif path.is_dir():
                parents = (*top, *path.parts[len(root.parts) :])
                waiting += sorted((entry for entry in path.iterdir() if is_wanted(parents, entry.name)), reverse=True)
            elif path.is_file():
                yield replace(file_at(path), root=None if path == root else root)
        except OSError as error:
            yield Problem(str(path), reason_of(error))


def beside(file: File, relative: str) -> Iterator[File]:
    """The files at a path from a file's folder, on disk or in its zip. A part of the path may be `..` or `*`."""
    others = file.others if isinstance(file, _Member) else None

    def names(folder: PurePath) -> list[str]:
        with suppress(OSError):
            return sorted(os.listdir(folder) if others is None else others.get(folder, ()))  # noqa: PTH208
        return []

    paths = [PurePath(file.path or file.name).parent]
    for part in relative.split("/"):
        if part == "..":
            paths = [path.parent for path in paths]
        else:
            paths = [path / name for path in paths for name in (names(path) if part == "*" else [part])]
    for path in paths:
        found = None
        with suppress(OSError, ValueError, FormatError):
            found = file_at(Path(path)) if others is None else others.get(path.parent, {}).get(path.name)
        if found:
            yield replace(found)


def _check_expansion(what: str, expanded: int, size: int) -> None:
    if expanded > min(LARGEST_EXPANSION, max(RATIO_FROM, size * LARGEST_RATIO)):
        raise FormatError(
            f"the {what} expands to {expanded >> 20:,} MB or more, past the limit of {LARGEST_EXPANSION >> 30} GB or "
            f"{LARGEST_RATIO} times its size; if you trust it, unpack it and import what was in it"
        )


def decompressed(file: File, archive: "Archive | None") -> File:
    """The text in a `.zst` file, which is measured first. Any other file is returned as it is."""
    if file.suffix != ".zst":
        return file
    inner = _Decompressed(file.name, 0, file.modified, lambda: cast("IO[bytes]", zstd.open(file.path or file.open())))
    inner.root, inner.project = file.root, file.project
    if inner.encoding is None:
        return file
    with inner.open() as stream:
        while size := len(stream.read(1 << 20)):
            inner.size += size
            if archive:
                archive.charge(size)
            _check_expansion("file", inner.size, file.size)
    return inner


def is_zip(file: File) -> bool:
    """Whether the file is a zip of files, and not an office document or a package that happens to be one."""
    if file.suffix in (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".epub", ".jar", ".whl", ".apk"):
        return False
    with file.open() as stream:
        return stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


class Archive:
    """A zip and the zips inside it, which share its limits."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._expanded = self._members = self._read = 0

    def position(self, in_member: int) -> int:
        """How far through the zip's own bytes the reading is."""
        return self._file.size * (self._read + in_member) // max(1, self._expanded)

    def files(self) -> Iterator[File | Problem]:
        """Each member, readable until the next is asked for. Raises `FormatError` past a limit."""
        return self._files(self._file, 1)

    def _files(self, file: File, depth: int) -> Iterator[File | Problem]:
        if depth > DEEPEST_ZIP:
            raise FormatError(f"zips are nested deeper than the limit of {DEEPEST_ZIP}")
        with file.open() as stream:
            try:
                archive = zipfile.ZipFile(stream)
            except (zipfile.BadZipFile, ValueError) as error:
                raise FormatError(f"the zip is damaged or not fully downloaded ({error})") from None
            self._members += len(archive.infolist())
            if self._members > MOST_MEMBERS:
                raise FormatError(f"the zip holds more than the limit of {MOST_MEMBERS:,} files")
            self.charge(sum(info.file_size for info in archive.infolist()))
            for info, member in _wanted_members(archive, file):
                name = member.name
                if info.flag_bits & 1:
                    yield Problem(name, "it is encrypted; unpack the zip first")
                elif info.compress_type not in _METHODS:
                    # The other methods cannot be stopped at the size that the zip declares.
                    yield Problem(name, "it is not compressed with deflate; unpack the zip first")
                elif member.suffix == ".zip":
                    yield from self._files(member, depth + 1)
                else:
                    yield replace(member)  # a copy, so that what is read of it is not kept
                self._read += info.file_size

    def charge(self, size: int) -> None:
        """Count bytes that the zip expands to. Raises `FormatError` past the limit."""
        self._expanded += size
        _check_expansion("zip", self._expanded, self._file.size)


def _wanted_members(archive: zipfile.ZipFile, file: File) -> list[tuple[zipfile.ZipInfo, File]]:
    others: dict[PurePath, dict[str, File | None]] = defaultdict(dict)
    wanted: list[tuple[zipfile.ZipInfo, File]] = []
    for info in sorted(archive.infolist(), key=lambda info: info.filename):
        parts = [part for part in PurePosixPath(info.filename).parts if part not in ("..", "/")]
        if info.filename.endswith("/"):
            continue
        name = "/".join([file.name, *parts])
        member = _Member(name, info.file_size, _time_of(info, file), partial(archive.open, info), others=others)
        member.root, path = file.root or file.path, PurePath(name)
        if not info.flag_bits & 1 and info.compress_type in _METHODS:
            others[path.parent][path.name] = member
            others[path.parent.parent].setdefault(path.parent.name, None)
        if all(is_wanted(parts[:i], part) for i, part in enumerate(parts)):
            wanted.append((info, member))
    return wanted


def _time_of(info: zipfile.ZipInfo, archive: File) -> datetime:
    try:
        moment = datetime(*info.date_time).astimezone(UTC)
    except ValueError:
        return archive.modified
    return moment if moment.year > 1980 else archive.modified  # 1980 is how a zip says that it has no date
