"""Read what can still be read of a damaged file, without writing to it."""

import sqlite3
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from erstwhile.store.sqlite.database import APPLICATION_ID

_PAGE_SIZE = 8192
_TABLE_LEAF = 13
_INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}


def is_ours(path: Path) -> bool:
    """Whether the file's header says that it is a store."""
    with path.open("rb") as file:
        return int.from_bytes(file.read(72)[68:]) == APPLICATION_ID


class Wreck:
    """A file that SQLite may be able to read in part. `broken` names the tables that it could not read through."""

    def __init__(self, path: Path) -> None:
        self._uri = path.as_uri() + ("?mode=ro" if Path(f"{path}-wal").exists() else "?immutable=1")
        self.broken: set[str] = set()

    def rows(self, table: str, key: Sequence[str], columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """The rows up to the first damage, and from the other end back to the last. Some may come twice."""
        query = f"SELECT {', '.join(columns)} FROM {table} ORDER BY "
        try:
            yield from self._query(query + ", ".join(key))
        except sqlite3.Error:
            self.broken.add(table)
            with suppress(sqlite3.Error):
                yield from self._query(query + ", ".join(f"{column} DESC" for column in key))

    def _query(self, query: str) -> Iterator[tuple[Any, ...]]:
        connection = sqlite3.connect(self._uri, uri=True)
        try:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("PRAGMA writable_schema = ON")  # or a file that was cut short is refused whole
            yield from connection.execute(query)
        finally:
            connection.close()


def carved(path: Path, width: int) -> Iterator[tuple[Any, ...]]:
    """Every row of `width` columns on any leaf page, with its row id first, whatever became of the pages above it.

    It follows SQLite's file format. The rows may be of any table, or garbled.
    """
    with path.open("rb") as file:
        size = path.stat().st_size
        for number in range(2, size // _PAGE_SIZE + 1):
            page = _page(file, number)
            cells = min(int.from_bytes(page[3:5]), _PAGE_SIZE // 4) if page[0] == _TABLE_LEAF else 0
            for start in struct.unpack_from(f">{cells}H", page, 8):
                with suppress(IndexError, KeyError, ValueError):
                    if row := _cell(file, page, start, width, size):
                        yield row


def _page(file: BinaryIO, number: int) -> bytes:
    file.seek((number - 1) * _PAGE_SIZE)
    return file.read(_PAGE_SIZE)


def _cell(file: BinaryIO, page: bytes, start: int, width: int, longest: int) -> tuple[Any, ...] | None:
    length, start = _varint(page, start)
    rowid, start = _varint(page, start)
    header, at = _varint(page, start)
    types: list[int] = []
    while at < start + header and len(types) <= width:
        kind, at = _varint(page, at)
        types.append(kind)
    if len(types) != width or length > longest:
        return None
    return rowid, *_values(_payload(file, page, start, length), header, types)[1:]


def _payload(file: BinaryIO, page: bytes, start: int, length: int) -> bytes:
    most, least = _PAGE_SIZE - 35, (_PAGE_SIZE - 12) * 32 // 255 - 23
    if length <= most:
        return page[start : start + length]
    local = least + (length - least) % (_PAGE_SIZE - 4)
    local = local if local <= most else least
    payload, following = bytearray(page[start : start + local]), int.from_bytes(page[start + local :][:4])
    while len(payload) < length and following and len(overflow := _page(file, following)) == _PAGE_SIZE:
        payload += overflow[4:]
        following = int.from_bytes(overflow[:4])
    return bytes(payload[:length])


def _values(payload: bytes, at: int, types: Sequence[int]) -> list[Any]:
    values: list[Any] = []
    for kind in types:
        if kind in _CONSTANTS:
            values.append(_CONSTANTS[kind])
            continue
        is_text = kind >= 13 and kind % 2
        size = (kind - 13) // 2 if is_text else _INTEGER_SIZES[kind]
        data, at = payload[at : at + size], at + size
        values.append(data.decode() if is_text else int.from_bytes(data, signed=True))
    return values


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for offset in range(8):
        value = value << 7 | data[at + offset] & 0x7F
        if data[at + offset] < 0x80:
            return value, at + offset + 1
    return value << 8 | data[at + 8], at + 9
