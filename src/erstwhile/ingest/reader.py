"""What a reader is given and what it yields. Other packages' readers build on this module."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any, TextIO

from erstwhile.errors import FormatError
from erstwhile.ingest.decoding import encoding_of
from erstwhile.language.projects import project_scope

HEAD_SIZE = 65_536
AT_REST = timedelta(hours=1)
"""After this long without a change, nothing more is awaited in a transcript."""

Row = dict[str, Any]
"""The fields of `Memory.remember`, with `origin` ("path:line" or "path#position") and `keys` (see `keys.py`)."""


@dataclass(frozen=True)
class Problem:
    """A part of a file that could not be read. The rest goes in."""

    origin: str
    reason: str


@dataclass(frozen=True)
class Note:
    """Something that the user should know and that is no fault."""

    origin: str
    reason: str


UNDERSTOOD = Note("", "it holds nothing to remember")
"""Yielded by a reader that knew everything in the file. Without it, a file that gives no rows is a failure."""

Found = Row | Problem | Note


@dataclass(frozen=True)
class ResumePoint:
    """A line of a transcript from which it can be read on, with what that takes. See `log.py`."""

    offset: int = 0
    line: int = 1
    rows: int = 0
    """How many rows came before it."""
    steps: int = 0
    """How many counts came before it."""
    kept: dict[str, tuple[int, int]] = field(default_factory=dict)
    state: dict[str, Any] = field(default_factory=dict)


@dataclass
class File:
    """A file on disk or in a zip. It can be read more than once."""

    name: str
    """The absolute path; for a member of a zip, the zip's path and the member's."""
    size: int
    modified: datetime
    open: Callable[[], IO[bytes]]
    stamp: str = ""
    """Changes whenever the content may have."""
    path: Path | None = None
    """None inside a zip."""
    root: Path | None = None
    """The folder or zip that is being imported, if the file was not named itself."""
    sample: list[Any] = field(default_factory=list)
    """While the format is being detected: the first few `json_items.Item`s, if the file is JSON."""
    project: Callable[[str, object], str] = field(default_factory=lambda: lambda folder, _: project_scope(folder))
    """The scope of a working folder at a time, or with None now. An import has its store answer."""
    start: ResumePoint | None = None
    """Where a `Log` starts. A reader that must go back to the top clears it."""
    counted_before: Callable[[int], int] = lambda _: 0
    """How often a hash was counted before `start`."""
    reached: ResumePoint | None = None
    counts: list[tuple[int, int, int]] = field(default_factory=list)
    """What was counted from `start` to `reached`."""
    waiting: bool = False
    """The reader held something back until more is written, or the file is at rest."""
    _streams: list[IO[bytes]] = field(default_factory=list)

    @property
    def suffix(self) -> str:
        """The extension in lower case, with its dot."""
        return PurePath(self.name).suffix.lower()

    @property
    def growing(self) -> bool:
        """Whether a program may still be writing it."""
        return self.path is not None and abs(datetime.now(UTC) - self.modified) < AT_REST

    @cached_property
    def encoding(self) -> str | None:
        """None if the file is not text."""
        with self.open() as stream:
            return encoding_of(stream)

    @cached_property
    def head(self) -> str:
        """The start of the text; empty if the file is not text."""
        if self.encoding is None:
            return ""
        with self.text() as stream:
            return stream.read(HEAD_SIZE)

    @property
    def position(self) -> int:
        """How many bytes the reading in progress has taken."""
        return self._streams[0].tell() if self._streams else 0

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Open the file as text, in whatever encoding it has. Bytes that do not fit it become lone surrogates."""
        if self.encoding is None:
            raise FormatError("it is not a text file")
        with self.open() as raw, io.TextIOWrapper(raw, self.encoding, "surrogateescape") as stream:
            self._streams.append(raw)
            try:
                yield stream
            finally:
                self._streams.remove(raw)


@dataclass(frozen=True)
class Reader:
    """One format. `read` raises `FormatError` where it cannot go on; what it yielded until then is kept."""

    name: str
    recognises: Callable[[File], bool]
    read: Callable[[File], Iterator[Found]]
    live: bool = False
    """An agent appends to such files, so the store can fall behind them."""
    by_program: bool = False
    """One program writes such files. Otherwise ids and scopes are the file's own, and may be different people's."""
