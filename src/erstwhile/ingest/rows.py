"""Finish a reader's rows: give each its scope and a time that can be read one way only."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from erstwhile.errors import InputError
from erstwhile.ingest.buried import UNDATED, UNSCOPED_KEYS
from erstwhile.ingest.files import READ_ERRORS
from erstwhile.ingest.keys import Occurrences, key, wording
from erstwhile.ingest.reader import File, Found, Note, Reader, Row
from erstwhile.ingest.readers import messages, table
from erstwhile.language.instants import parse_time
from erstwhile.settings import Settings
from erstwhile.store.scopes import contains

_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([-/.])(\d\d?)\2\d\d")
_ORDERS = {"dmy": "day/month/year", "mdy": "month/day/year"}


def _day_and_month(row: Found) -> tuple[int, int] | None:
    """The two numbers of a date such as 03/04/2026, in the order written."""
    at = row.get("at") if isinstance(row, dict) else None
    found = _NUMERIC_DATE.search(at, 0, 100) if isinstance(at, str) and at[4:5] != "-" else None
    return (int(found[1]), int(found[3])) if found else None


def _date_order(reader: Reader, file: File) -> str | None:
    """The order that the file's dates show: a single 25/03 settles every 03/04."""
    with suppress(*READ_ERRORS):
        for numbers in map(_day_and_month, reader.read(file)):
            if numbers and min(numbers) <= 12 < max(numbers):
                return "dmy" if numbers[0] > 12 else "mdy"
    return None


def _dated(row: Row, order: str, settings: Settings) -> Any:
    try:
        return parse_time(row["at"], field="at", zone=settings.zone, order=order)
    except InputError:
        return row["at"]  # the writer reports it


def _rescope(row: Row, scope: str, *, nest: bool) -> None:
    own = row.get("scope")
    if nest and isinstance(own, str) and own:
        scope = own if contains(scope, own) else f"{scope}/{own}"
    if scope != own:
        # Keys hold across the store, and a file imported into two scopes belongs in both.
        row[UNSCOPED_KEYS] = list(row.get("keys") or ())
        row["scope"], row["keys"] = scope, [key(scope, name) for name in row[UNSCOPED_KEYS]]


def finished(reader: Reader, file: File, scope: str, settings: Settings) -> Iterator[Found]:
    """What the reader finds. `scope` replaces a scope that the reader chose, and goes above one that a row states."""
    order = None
    occurrences = Occurrences()
    for row in reader.read(file):
        if not isinstance(row, dict):
            yield row
            continue
        row.setdefault("origin", file.name)
        if row.get("at") is None:
            row["at"], row[UNDATED] = file.modified, True
            if not row.get("keys") and not row.get("ref") and isinstance(row.get("text"), str):
                name = key(reader.name, row.get("scope"), row.get("session"), wording(row["text"]))
                row["keys"] = [key(name, occurrences.count(name))]
        elif (numbers := _day_and_month(row)) and max(numbers) <= 12 and numbers[0] != numbers[1]:
            if not (order := order or _date_order(reader, file)):
                order = settings.date_order
                advice = "set ERSTWHILE_DATE_ORDER to dmy or mdy"
                yield Note(row["origin"], f"dates such as {row['at']!r:.40} are read as {_ORDERS[order]}; {advice}")
            row["at"] = _dated(row, order, settings)
        if scope:
            _rescope(row, scope, nest=reader in (messages.READER, table.READER))
        yield row
