"""From the portable SQL of this package, and its values, to PostgreSQL's. The only place where they differ."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import count

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap
from psycopg.types.numeric import Int8BinaryDumper, NumericBinaryLoader

_PARAMETER = re.compile(r"'[^']*'|(?P<list>\b(?:NOT )?IN )?\?(?P<tested>(?= IS ))?")
_TYPES = {
    "TEXT": 'TEXT COLLATE "C"',  # compares bytes, as SQLite does, whatever the database's language
    "REAL": "DOUBLE PRECISION",
    "BLOB": "BYTEA",
    "INTEGER": "BIGINT",
    "WITHOUT ROWID": "",
}
_TYPE = re.compile(rf"'[^']*'|\b(?:{'|'.join(_TYPES)})\b")
_NUMBERED = re.compile(r"CREATE TABLE (\w+).*?(\w+) INTEGER PRIMARY KEY AUTOINCREMENT", re.DOTALL)


@lru_cache(maxsize=512)
def statement(sql: str) -> str:
    """A portable statement with numbered parameters."""
    numbers = count(1)

    def numbered(found: re.Match[str]) -> str:
        if found[0].startswith("'"):
            return found[0]
        mark = f"${next(numbers)}"
        if found["list"]:
            return f"<> ALL({mark})" if found["list"].startswith("NOT") else f"= ANY({mark})"
        return mark if found["tested"] is None else f"{mark}::text"  # a bare `? IS NULL` has no type

    return _PARAMETER.sub(numbered, sql)


def definition(sql: str) -> list[str]:
    """The statements that do what one of a migration does."""
    translated = _TYPE.sub(lambda found: _TYPES.get(found[0], found[0]), sql.replace(" AUTOINCREMENT", ""))
    numbered = _NUMBERED.match(sql)
    if not numbered:
        return [translated]
    table, column = numbered.groups()
    return [
        translated,
        f"CREATE SEQUENCE {table}_numbers OWNED BY {table}.{column}",
        f"CREATE FUNCTION next_in_{table}() RETURNS BIGINT LANGUAGE sql"
        f" RETURN next_number('{table}_numbers', (SELECT max({column}) FROM {table}))",
        f"ALTER TABLE {table} ALTER {column} SET DEFAULT next_in_{table}()",
    ]


def values(parameters: Sequence[object]) -> list[object]:
    """Parameters as the driver should send them."""
    return [_array(value) if isinstance(value, list) else value for value in parameters]


def _array(items: list[object]) -> object:
    # As text of no stated type, a list of numbers is sent ten times sooner and takes the type of its column.
    return f"{{{str(items)[1:-1]}}}" if set(map(type, items)) <= {int} else items


class _PlainNumber(NumericBinaryLoader):
    """Sums and means, which would be `Decimal`."""

    def load(self, data: Buffer) -> int | float:  # type: ignore[override]
        number = super().load(data)
        return int(number) if number.as_tuple().exponent == 0 else float(number)


ADAPTERS = AdaptersMap(psycopg.adapters)
ADAPTERS.register_dumper(int, Int8BinaryDumper)
ADAPTERS.register_dumper(bool, Int8BinaryDumper)
ADAPTERS.register_loader("numeric", _PlainNumber)
