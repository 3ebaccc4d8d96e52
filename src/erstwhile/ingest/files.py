"""Find the files under a path: itself, a folder's tree, or a zip's members. Nothing is unpacked to disk."""

import os
import stat
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath

from erstwhile.errors import FormatError
from erstwhile.ingest.layouts import is_wanted, usual_parts
from erstwhile.ingest.reader import File, Note, Problem

LARGEST_EXPANSION = 8 << 30
"""Bytes that a zip may expand to, with the zips inside it."""
LARGEST_RATIO, RATIO_FROM = 500, 64 << 20
"""Past `RATIO_FROM` bytes, a zip may not expand more than this many times. Conversations shrink about tenfold."""
MOST_MEMBERS = 100_000
DEEPEST_ZIP = 2
_MOST_SECONDS = 30e9
"""A file's time that is further from 1970, some 950 years, is damaged. It counts as 1970, as a missing one does."""

READ_ERRORS = (OSError, EOFError, UnicodeError, zipfile.BadZipFile, zlib.error, NotImplementedError, FormatError)
"""What reading a damaged or unreadable file can raise."""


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
    return File(
        name=str(path).encode("utf-8", "replace").decode(),
        size=status.st_size,
        modified=datetime.fromtimestamp(status.st_mtime if abs(status.st_mtime) < _MOST_SECONDS else 0, UTC),
        open=lambda: path.open("rb"),
        stamp=f"{status.st_size}:{status.st_mtime_ns}",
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
            self._charge(archive.infolist())
            for info in sorted(archive.infolist(), key=lambda info: info.filename):
                parts = [part for part in PurePosixPath(info.filename).parts if part not in ("..", "/")]
                if info.filename.endswith("/") or not all(is_wanted(parts[:i], p) for i, p in enumerate(parts)):
                    continue
                name = "/".join([file.name, *parts])
                member = File(name, info.file_size, _time_of(info, file), partial(archive.open, info))
                member.root = file.root or file.path
                if info.flag_bits & 1:
                    yield Problem(name, "it is encrypted; unpack the zip first")
                elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    # The other methods cannot be stopped at the size that the zip declares.
                    yield Problem(name, "it is not compressed with deflate; unpack the zip first")
                elif member.suffix == ".zip":
                    yield from self._files(member, depth + 1)
                else:
                    yield member
                self._read += info.file_size

    def _charge(self, members: list[zipfile.ZipInfo]) -> None:
        self._members += len(members)
        self._expanded += sum(member.file_size for member in members)
        if self._members > MOST_MEMBERS:
            raise FormatError(f"the zip holds more than the limit of {MOST_MEMBERS:,} files")
        limit = min(LARGEST_EXPANSION, max(RATIO_FROM, self._file.size * LARGEST_RATIO))
        if self._expanded > limit:
            raise FormatError(
                f"the zip expands to {self._expanded >> 20:,} MB, past the limit of {LARGEST_EXPANSION >> 30} GB or "
                f"{LARGEST_RATIO} times its size; if you trust it, unpack it and import the folder"
            )


def _time_of(info: zipfile.ZipInfo, archive: File) -> datetime:
    try:
        moment = datetime(*info.date_time).astimezone(UTC)
    except ValueError:
        return archive.modified
    return moment if moment.year > 1980 else archive.modified  # 1980 is how a zip says that it has no date
