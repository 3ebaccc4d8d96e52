"""Read other programs' SQLite files: never written to, also while they are in use, and only where they changed."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import apsw

from erstwhile.errors import FormatError
from erstwhile.ingest.json_items import Json, parsed
from erstwhile.ingest.reader import UNDERSTOOD, File, Found, Problem, ResumePoint

Query = Callable[..., list[Any]]
"""Takes SQL and its parameters. It gives all rows at once, so that no lock is held against the file's owner."""

_MAGIC, _WAL_MODE = b"SQLite format 3\0", b"\2\2"
_BUSY_MILLISECONDS = 2_000


def _header(file: File) -> bytes:
    with file.open() as stream:
        return stream.read(20)


def is_database(file: File) -> bool:
    """Whether it is a SQLite file."""
    return _header(file).startswith(_MAGIC)


@contextmanager
def opened(file: File) -> Iterator[Query]:
    """Open a database to read. SQLite's errors become `FormatError`."""
    if file.path is None:
        raise FormatError(
            "it is a SQLite database inside an archive; unpack it first, with its -wal file if it has one"
        )
    # Even a reader makes a -wal and a -shm file and leaves them behind, unless it is told that nobody writes.
    is_closed = _header(file).endswith(_WAL_MODE) and not file.path.with_name(f"{file.path.name}-wal").exists()
    address = f"{file.path.as_uri()}?{'immutable=1' if is_closed else 'mode=ro'}"
    try:
        with closing(apsw.Connection(address, apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)) as database:
            database.set_busy_timeout(_BUSY_MILLISECONDS)
            yield lambda sql, *parameters: database.execute(sql, parameters).fetchall()
    except apsw.Error as error:
        raise FormatError(f"the SQLite database cannot be read ({error})") from None


def has_tables(file: File, *names: str) -> bool:
    """Whether it is a database with all these tables."""
    if file.encoding is not None or not is_database(file):
        return False
    if file.path is None:  # its reader will say what to do
        with file.open() as stream:
            start = stream.read(1 << 20)
        return all(re.search(rb"(?i)CREATE TABLE \W?%b\b" % name.encode(), start) for name in names)
    with opened(file) as query:
        return {name for (name,) in query("SELECT name FROM sqlite_schema WHERE type = 'table'")} >= set(names)


def stored_object(value: object, origin: str) -> Json | Problem:
    """The object in a column of JSON. Select it as a BLOB, or one torn character stops the query."""
    found = parsed(value.decode(errors="surrogateescape")) if isinstance(value, bytes) else {}
    return found if isinstance(found, dict) else Problem(origin, "the row is not a JSON object")


def changed(file: File, marks: Iterable[tuple[str, str]], read: Callable[[str], Iterator[Found]]) -> Iterator[Found]:
    """`read` each conversation whose mark is not what it was at the last import.

    One that gave a problem, or set `file.waiting`, is read again the next time.
    """
    before, state = file.start.state if file.start else {}, {}
    passed_over, waiting = 0, False
    for name, mark in marks:
        if name in before and before[name][0] == mark:
            state[name] = before[name]
            passed_over += before[name][1]
            continue
        rows, file.waiting, is_sound = 0, False, True
        for found in read(name):
            rows += isinstance(found, dict)
            is_sound = is_sound and not isinstance(found, Problem)
            yield found
        waiting = waiting or file.waiting
        if is_sound and not file.waiting:
            state[name] = mark, rows
    file.waiting, file.reached = waiting, ResumePoint(state=state)
    file.start = ResumePoint(rows=passed_over) if file.start else None
    yield UNDERSTOOD
