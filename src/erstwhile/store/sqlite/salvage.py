"""Read a file that may be damaged, without writing to it."""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, BinaryIO

import apsw

from erstwhile.errors import StoreError
from erstwhile.store.sqlite.database import APPLICATION_ID, copy_pages

_PAGE_SIZE = 8192
_TABLE_LEAF = 13
_INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}
_UNREADABLE = apsw.Error, UnicodeDecodeError
_READ: dict[str, Callable[[bytes], object]] = {
    **{"null": lambda _: None, "integer": int, "real": float, "blob": bytes},
    "text": lambda data: data.decode(errors="replace"),
}


def is_ours(path: Path) -> bool:
    """Whether the file's header says that it is a store."""
    with path.open("rb") as file:
        return int.from_bytes(file.read(72)[68:]) == APPLICATION_ID


def copy_whole(path: Path, target: Path) -> None:
    """Copy a store of any format into an empty file, leaving it as it is."""
    try:
        with closing(_read_only(path)) as source:
            if source.pragma("application_id") != APPLICATION_ID:
                raise StoreError(f"{path} is not an erstwhile store")
            copy_pages(source, target)
    except _UNREADABLE as error:
        raise StoreError(f"{path} cannot be read as an erstwhile store: {error}") from error


def _read_only(path: Path) -> apsw.Connection:
    uri = path.as_uri() + ("?mode=ro" if Path(f"{path}-wal").exists() else "?immutable=1")
    return apsw.Connection(uri, flags=apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READONLY)


class Wreck:
    """A file that SQLite may be able to read in part. `broken` names the tables that it could not read through."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.broken: set[str] = set()

    def rows(self, table: str, key: Sequence[str], columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """The rows up to the first damage, and from the other end back to the last. Some may come twice.

        A column that the file's format lacks is read as null.
        """
        with suppress(*_UNREADABLE):
            if table not in self._names("SELECT name FROM sqlite_master") and self._names("PRAGMA user_version") == {1}:
                return
        try:
            held = self._names(f"SELECT name FROM pragma_table_info('{table}')")
            # As bytes with their type, since damaged text must not end the reading.
            listed = [f"typeof({name}), CAST({name} AS BLOB)" if name in held else "'null', NULL" for name in columns]
            query, order = f"SELECT {', '.join(listed)} FROM {table} ORDER BY ", [name for name in key if name in held]
            try:
                yield from map(_typed, self._query(query + ", ".join(order)))
            except _UNREADABLE:
                self.broken.add(table)
                yield from map(_typed, self._query(query + ", ".join(f"{column} DESC" for column in order)))
        except _UNREADABLE:
            self.broken.add(table)

    def _names(self, query: str) -> set[Any]:
        return {name for (name,) in self._query(query)}

    def _query(self, query: str) -> Iterator[tuple[Any, ...]]:
        with closing(_read_only(self._path)) as connection:
            connection.execute("PRAGMA writable_schema = ON")  # or a file that was cut short is refused whole
            yield from connection.execute(query)


def _typed(row: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(_READ[kind](data) for kind, data in zip(row[::2], row[1::2], strict=True))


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
