"""The lines of a JSON Lines export: a header, then one object for each row, which names its table.

Times are ISO 8601, records are named by their ids, and a null column is left out. Hashes are hexadecimal text, since
many JSON tools round numbers that large. Whatever is read is checked and masked as any other input is.
"""

import json
import math
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from erstwhile import __version__
from erstwhile.errors import FormatError, InputError
from erstwhile.index.engine import Engine
from erstwhile.language.dates.recurrence import next_occurrence
from erstwhile.language.fields import MAX_TEXT, checked_text, masked_text, scope_path, storable, whole_number
from erstwhile.language.secrets import mask_name, mask_value
from erstwhile.store.intentions import ALWAYS
from erstwhile.store.tables import Holds, Table, Value
from erstwhile.types import from_micros, present, to_micros

MARK, VERSION = "erstwhile_export", 2
LONGEST_LINE = 7 * MAX_TEXT
"""Enough for the longest record with every character escaped."""

MARKDOWN_START = re.compile(r"# Memory(?: of .{1,2000})?\r?\n\r?\nTimes are in \S{1,100}\.\r?\n")

Line = dict[str, Any]

_ID = re.compile(r"[a-z2-7]{16}")
_HASH = re.compile(r"[0-9a-f]{16}")
_MASKED_UNDER = {"value": "name", "fact_value": "fact_key"}
"""A fact's key may be what shows its value to be a secret."""
_INSTANTS = to_micros(datetime(2, 1, 1, tzinfo=UTC)), to_micros(datetime(9998, 1, 1, tzinfo=UTC))
_OBJECTS = ("meta", "fields")
_LONGEST_LABEL, _LONGEST_JSON = 10_000, 2_000_000


class Header(NamedTuple):
    """What the first line says."""

    rows: int
    """How many follow, by which a file that was cut short is known."""
    scope: str
    from_format_1: bool
    """Some records were scoped and masked by the rules of format 1."""

    def line(self) -> Line:
        """As it is written."""
        line = {MARK: VERSION, "written_by": f"erstwhile {__version__}", "at": from_micros(present()).isoformat()}
        return line | {"scope": self.scope, "rows": self.rows} | ({"from_format_1": True} if self.from_format_1 else {})


def is_export(head: str) -> bool:
    """Whether a file that starts like this was written by `export`, in either format."""
    return bool(head.startswith(f'{{"{MARK}":') or MARKDOWN_START.match(head))


def read_header(text: str) -> Header:
    """An export's first line. One that this version cannot read raises `FormatError`."""
    try:
        found = parsed(text)
    except InputError:
        raise FormatError("an export must start with its header, all on the first line") from None
    version, rows = found.get(MARK), found.get("rows")
    if isinstance(version, int) and version > VERSION:
        raise FormatError(f"it is an export of format {version}, from a newer erstwhile; this one reads {VERSION}")
    if version not in range(1, VERSION + 1):
        raise FormatError(f"its header has {version!r:.40} where the number of its format should be")
    if not isinstance(scope := found.get("scope", ""), str):
        raise FormatError(f"its header has {scope!r:.40} where its scope should be")
    return Header(rows if isinstance(rows, int) else 0, scope, version == 1 or found.get("from_format_1") is True)


def parsed(text: str) -> Line:
    """The object on one line."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError("line", "is broken or half-written JSON") from None
    if not isinstance(found, dict):
        raise InputError("line", "is not a JSON object")
    return found


def written(table: Table, row: tuple[Any, ...], ids: Mapping[int, str]) -> Line:
    """The line for a row that holds the table's columns. `ids` names the records that it refers to."""
    line: Line = {"table": table.name}
    for (name, holds), value in zip(table.columns.items(), row, strict=True):
        if value is not None:
            line[name] = ids[value] if holds is Value.RECORD else _WRITERS.get(holds, _same)(value)
    return line


def read(engine: Engine, table: Table, line: Line) -> Line:
    """A line's values as they are stored, except that records are still named by their ids."""
    row: Line = {}
    for name, holds in table.columns.items():
        if holds is Value.JSON and name in line:
            row[name] = _json(engine, name, line[name], row.get(_MASKED_UNDER.get(name, "")))
        elif holds is Value.TEXT and line.get(name) is not None:
            row[name] = engine.masked_text(name, line[name])
        elif line.get(name) is not None:
            row[name] = (
                _READERS[holds](name, line[name]) if isinstance(holds, Value) else _one_of(name, line[name], holds)
            )
        elif name in table.optional or name in table.defaults:
            row[name] = table.defaults.get(name)
        else:
            raise InputError(name, "is missing")
    if row.get("speaker") and engine.masker:
        row["speaker"] = engine.speaker(row["speaker"])
    return row


def hash_text(key: int) -> str:
    """A stored hash as an export spells it."""
    return key.to_bytes(8, signed=True).hex()


def read_hash(field: str, value: object) -> int:
    """The reverse of `hash_text`."""
    if not isinstance(value, str) or not _HASH.fullmatch(value):
        raise InputError(field, "is not 16 hexadecimal digits")
    return int.from_bytes(bytes.fromhex(value), signed=True)


def _same(value: Any) -> Any:
    return value


def _id(field: str, value: object) -> str:
    if not isinstance(value, str) or not _ID.fullmatch(value):
        raise InputError(field, "is not an id")
    return value


def _one_of(field: str, value: object, allowed: tuple[str, ...]) -> object:
    if value not in allowed:
        raise InputError(field, f"{value!r:.80} is not one of {', '.join(allowed)}")
    return value


def _time(field: str, value: Any) -> int:
    try:
        micros = to_micros(datetime.fromisoformat(value))
        from_micros(micros)
    except (TypeError, ValueError, OverflowError):
        raise InputError(field, f"{value!r:.80} is not an ISO 8601 time with its offset") from None
    return micros


def _number(field: str, value: object) -> int:
    return ALWAYS if value == ALWAYS else whole_number(field, value, *_INSTANTS)


def _rule(field: str, value: object) -> str:
    """A rule that cannot be followed would fail every later look at the agenda."""
    rule, now = checked_text(field, value, _LONGEST_LABEL), from_micros(present())
    next_occurrence(rule, now, now, UTC)
    return rule


def _real(field: str, value: object) -> float:
    if not isinstance(value, int | float) or abs(value) > 1e300 or math.isnan(value):
        raise InputError(field, f"{value!r:.80} is not a number")
    return float(value)


def _json(engine: Engine, field: str, value: Any, key: str | None) -> str:
    if field in _OBJECTS and not isinstance(value, dict):
        raise InputError(field, f"expected an object, not {type(value).__name__}")
    try:
        masked = mask_value(value) if key is None else next(iter(mask_value({key: value}).values()))
        text = storable(json.dumps(engine.masker.data(masked), ensure_ascii=False, allow_nan=False))
    except (ValueError, RecursionError) as error:
        raise InputError(field, f"cannot be kept as JSON: {error}") from None
    return checked_text(field, text, _LONGEST_JSON)


_WRITERS: dict[Holds, Callable[[Any], Any]] = {
    Value.TIME: lambda micros: from_micros(micros).isoformat(),
    Value.JSON: json.loads,
    Value.HASH: hash_text,
}
_READERS: dict[Value, Callable[[str, Any], Any]] = {
    Value.LABEL: lambda field, value: "" if value == "" else masked_text(field, value, _LONGEST_LABEL, mask_name),
    Value.ID: _id,
    Value.RECORD: _id,
    Value.SCOPE: lambda field, value: scope_path(value, field),
    Value.TIME: _time,
    Value.NUMBER: _number,
    Value.RULE: _rule,
    Value.REAL: _real,
    Value.HASH: read_hash,
}
