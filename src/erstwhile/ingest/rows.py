"""Finish a reader's rows: give each its scope and a time that can be read one way only."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from erstwhile.errors import InputError
from erstwhile.index.engine import Engine
from erstwhile.ingest.drafting import FORGOTTEN_WITH, FORMER_SESSION, OTHER_READING, UNDATED, UNMASKED, UNSCOPED_KEYS
from erstwhile.ingest.fields import EXPIRES, FORMERLY
from erstwhile.ingest.files import READ_ERRORS
from erstwhile.ingest.keys import key, wording
from erstwhile.ingest.placing import default_scope
from erstwhile.ingest.reader import File, Found, Note, Problem, Reader, Row
from erstwhile.ingest.readers import documents, mem0, messages, table
from erstwhile.ingest.repeats import Repeats
from erstwhile.language.instants import file_time, is_whole_day, parse_time
from erstwhile.settings import Settings
from erstwhile.store.scopes import contains
from erstwhile.types import to_micros

ROOT = "/"
"""Stands for the root where an import is asked for it. No caller's scope can be spelled so."""
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([-/.])(\d\d?)\2\d\d")
_IMPORTERS_OWN = frozenset({UNDATED, FORGOTTEN_WITH, UNSCOPED_KEYS, FORMERLY, FORMER_SESSION, OTHER_READING, UNMASKED})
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


def _note_both_readings(row: Row, order: str, settings: Settings) -> None:
    """Let the row be known again by an import that takes day and month in the other order."""
    readings = {one: _dated(row, one, settings) for one in _ORDERS}
    if isinstance(row.get("text"), str) and all(isinstance(at, datetime) for at in readings.values()):
        names = [row.get(name) for name in ("scope", "session", "speaker", "source", "ref")]
        as_written = key("date", to_micros(readings["dmy"]), *names, wording(row["text"]))
        row["keys"] = [*(row.get("keys") or ()), as_written]
        row[OTHER_READING] = to_micros(readings["mdy" if order == "dmy" else "dmy"])


def _lifetime(row: Row, expires: object, settings: Settings) -> timedelta:
    """From the row's time to its expiry. A day is lived to its end."""
    start, end = (
        parse_time(value, field=name, zone=settings.zone, order=settings.date_order)
        for name, value in (("at", row["at"]), ("expiration_date", expires))
    )
    return max(end + timedelta(days=is_whole_day(expires)) - start, timedelta(microseconds=1))


def fields_of(row: Row) -> Row:
    """The row without what only the importer reads."""
    return {name: value for name, value in row.items() if name not in _IMPORTERS_OWN}


class _Scopes:
    """Gives the rows of one file their scopes."""

    def __init__(self, engine: Engine, reader: Reader, file: File, given: str, *, dry_run: bool) -> None:
        self._reader, self._file, self._given = reader, file, given
        is_document = reader is documents.READER
        self._nests = not reader.by_program
        self._default = cache(lambda: default_scope(engine.store, file, is_document=is_document, dry_run=dry_run))
        self._chosen: dict[str | None, str] = {}
        self._owners: dict[str, str] = {}

    def of(self, own: str | None) -> str:
        """The scope for a row to which the reader gave `own`."""
        if own not in self._chosen:
            scope = self._choose(own)
            if own and self._owners.setdefault(scope, own) != own and self._nests:
                raise InputError("scope", f"{own!r:.80} and {self._owners[scope]!r:.80} would both become {scope}")
            self._chosen[own] = scope
        return self._chosen[own]

    def _choose(self, own: str | None) -> str:
        given, reader = self._given, self._reader
        if not given:
            return own or ("" if own == "" and reader is documents.READER else self._default())
        given = "" if given == ROOT else given
        if not own or not self._nests:
            return given
        if reader is mem0.READER and given:
            return given + own.removeprefix(mem0.SCOPE)
        return own if contains(given, own) else f"{given}/{own}"

    def place(self, row: Row) -> None:
        """Set the row's scope, and note the one that format 1 gave it."""
        own, given = row.get("scope"), self._given
        if not isinstance(own, str | None):
            return  # the writer reports it
        scope, formerly = self.of(own), row.setdefault(FORMERLY, {})
        was = formerly.get("scope", own or "")
        if self._reader is documents.READER:
            was = documents.former_scope(self._file, own)
        if given == ROOT:
            was = scope
        elif given:
            was = self.of(was) if was and self._reader in (messages.READER, table.READER) else given
        row[FORMERLY] = formerly | {"scope": was}
        if scope != (own or ""):
            # Keys hold across the store, and a file imported into two scopes belongs in both.
            row[UNSCOPED_KEYS] = list(row.get("keys") or ())
            row["keys"] = [key(scope, name) for name in row[UNSCOPED_KEYS]]
            if others := row.get(FORGOTTEN_WITH):
                row[FORGOTTEN_WITH] = [*others, *(key(scope, name) for name in others)]
        row["scope"] = scope


def scope_of_document(engine: Engine, file: File, scope: str, *, dry_run: bool) -> str:
    """The scope that `finished` gives a document's sections, for one that has none."""
    return _Scopes(engine, documents.READER, file, scope, dry_run=dry_run).of(documents.scope_of(file))


def finished(engine: Engine, reader: Reader, file: File, scope: str, *, dry_run: bool) -> Iterator[Found]:
    """What the reader finds. `scope` replaces a project or a vendor, and goes above a scope that a row states."""
    order, settings = None, engine.settings
    scopes, repeats = _Scopes(engine, reader, file, scope, dry_run=dry_run), Repeats()
    marks_repeats = not reader.by_program and reader not in (messages.READER, table.READER)
    for row in reader.read(file):
        if not isinstance(row, dict):
            yield row
            continue
        row.setdefault("origin", file.name)
        if marks_repeats:
            repeats.mark(row, reader.name, dated=row.get("at") is not None)
        if row.get("at") is None:
            row["at"], row[UNDATED] = file.modified, True
        elif (numbers := _day_and_month(row)) and max(numbers) <= 12 and numbers[0] != numbers[1]:
            if not (order := order or _date_order(reader, file)):
                order = settings.date_order
                advice = "set ERSTWHILE_DATE_ORDER to dmy or mdy"
                yield Note(row["origin"], f"dates such as {row['at']!r:.40} are read as {_ORDERS[order]}; {advice}")
            _note_both_readings(row, order, settings)
            row["at"] = _dated(row, order, settings)
        else:
            row["at"] = file_time(row["at"])
        if expires := row.pop(EXPIRES, None):
            try:
                row["ttl"] = _lifetime(row, expires, settings)
            except InputError as error:
                yield Note(row["origin"], f"it will not expire: {error}")
        try:
            scopes.place(row)
        except InputError as error:
            yield Problem(row["origin"], str(error))
        else:
            yield row
