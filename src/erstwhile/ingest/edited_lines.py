"""Let a corrected row that has no id supersede the record that an earlier import made of its line."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from erstwhile.errors import InputError
from erstwhile.index.drafts import make_draft
from erstwhile.ingest.drafting import UNDATED
from erstwhile.ingest.reader import Row
from erstwhile.ingest.repeats import REPEAT
from erstwhile.ingest.rows import fields_of
from erstwhile.ingest.stored import Stored, alike
from erstwhile.store import imported_rows, records
from erstwhile.store.records import Row as Record
from erstwhile.types import from_micros

_SAMPLE = 20


def _setting(record: Record) -> tuple[object, ...]:
    return record.scope, record.session, record.speaker, record.at


def _content(record: Record) -> int:
    return hash((_setting(record), record.text))


def _has_no_id(ref: object, source: object) -> bool:
    return source != "tool" and (not ref or bool(REPEAT.fullmatch(str(ref))))


class EditedLines:
    """Pass a file's rows through `noted`, write them, then `finish`."""

    def __init__(self, stored: Stored) -> None:
        self._stored, self._engine = stored, stored.engine
        self._lines: dict[str | None, int] = {}
        self._times: dict[str, tuple[int, int]] = {}

    def noted(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The same rows. Nothing is kept of a file whose first times the store does not know."""
        remaining = iter(rows)
        first = list(islice(remaining, _SAMPLE))
        times = [record.at for row in first if (record := self._drafted(row))]
        known = bool(times) and imported_rows.any_said_at(self._engine.store, self._stored.path, times)
        for part in (first, remaining):
            for row in part:
                if known and (record := self._drafted(row)):
                    self._lines[record.origin] = _content(record)
                    start, stop = self._times.get(record.scope, (record.at, record.at))
                    self._times[record.scope] = min(start, record.at), max(stop, record.at)
                yield row

    def finish(self) -> None:
        """Replace the records whose lines have another text, unless any row has moved, gone or changed otherwise."""
        stored, kept, others = self._stored, {}, []
        for scope, times in self._times.items():
            for record in stored.records(scope, times):
                if self._lines.get(record.origin) == _content(record):
                    kept[record.origin] = record.n
                elif _has_no_id(record.ref, record.source) and record.n not in stored.format_1.taken:
                    others.append(record)
        gone, contents = stored.standing(others), set(self._lines.values())
        if not gone or any(record.origin not in kept or _content(record) in contents for record in gone):
            return
        heirs = records.by_numbers(self._engine.store, [kept[record.origin] for record in gone])
        pairs = [(heirs[kept[record.origin]], record) for record in gone]
        if any(_setting(heir)[1:] != _setting(record)[1:] for heir, record in pairs):
            return
        newest = min(max(heir.n, record.n) for heir, record in pairs)
        most_are_kept = sum(number < newest for number in kept.values() if number not in heirs) >= len(heirs)
        for heir, record in pairs:
            moment = from_micros(record.at).astimezone(self._engine.settings.zone)
            if most_are_kept + alike(heir, record) + bool(moment.hour or moment.minute) >= 2:
                stored.replace(heir, record)

    def _drafted(self, row: Row) -> Record | None:
        if not row.get(UNDATED) and _has_no_id(row.get("ref"), row.get("source")):
            with suppress(InputError):  # the writer reports it
                return make_draft(self._engine, fields_of(row), "").row
        return None
