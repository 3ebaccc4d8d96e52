"""Merge an export into a store. The result is the union of the two, less what either has forgotten.

Rows commit in batches and a row that is already there changes nothing, so a restore that was killed is run again.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TextIO

from erstwhile.errors import InputError
from erstwhile.index import writer
from erstwhile.index.drafts import MAX_LINKS, Draft, record_id
from erstwhile.index.engine import Engine
from erstwhile.ingest import export_format
from erstwhile.ingest.export_format import LONGEST_LINE, Line
from erstwhile.store import activity, erasure, merging, records, state, tables
from erstwhile.store.links import Link
from erstwhile.store.tables import Table, Value
from erstwhile.types import Progress, Written, present

_BATCH_ROWS, _BATCH_CHARACTERS = 2_000, 1_000_000
_MOST_PROBLEMS = 1_000
_AGENDA = ("intentions", "priorities", "work_states", "work_items")


def restore_export(engine: Engine, lines: TextIO, name: str, progress: Progress | None = None) -> Written:
    """Merge the export in `lines`, leaving the vectors to be caught up. The counts are of records.

    A bad line is reported and the rest go in. An export from a newer version raises `FormatError`, changing nothing.
    """
    texts = iter(partial(lines.readline, LONGEST_LINE), "")
    announced = export_format.read_header(next(texts, ""))
    merge, seen = Merge(engine), 0
    try:
        for number, text in _numbered(texts):
            seen += 1
            try:
                merge.add(export_format.parsed(text), len(text))
            except InputError as error:
                merge.report(f"{name}:{number}: {error}")
            if progress and seen % _BATCH_ROWS == 0:
                progress(seen, announced)
    except (OSError, UnicodeError):
        merge.finish()  # what was read is kept
        raise
    if seen < announced:
        merge.report(f"{name}: it ends after {seen:,} of its {announced:,} rows")
    return merge.finish()


def _numbered(texts: Iterable[str]) -> Iterator[tuple[int, str]]:
    return ((number, text) for number, text in enumerate(texts, 2) if not text.isspace())


@dataclass
class Merge:
    """Takes an export's lines in order, and writes each run of one table's in batches."""

    engine: Engine
    result: Written = field(default_factory=Written)
    _table: Table = tables.FORGOTTEN
    _rows: list[Line] = field(default_factory=list)
    _characters: int = 0
    _has_intentions: bool = False

    def add(self, line: Line, characters: int = 0) -> None:
        """Take one line, or raise `InputError` for it."""
        name = line.get("table")
        if not isinstance(name, str) or name not in tables.BY_NAME:
            raise InputError("table", f"{name!r:.80} is not one of {', '.join(tables.BY_NAME)}")
        table = tables.BY_NAME[name]
        row = export_format.read(table, line)
        if table is tables.RECORDS:
            row["keys"] = _keys(line.get("keys", []))
        # Tombstones are small, and applying any number of them takes one pass over the store.
        full = table is not tables.FORGOTTEN and (
            len(self._rows) >= _BATCH_ROWS or self._characters > _BATCH_CHARACTERS
        )
        if table is not self._table or full:
            self._flush()
        self._table = table
        self._rows.append(row)
        self._characters += characters

    def report(self, problem: str) -> None:
        """Count a line that could not be taken."""
        self.result.skipped += 1
        if len(self.result.problems) < _MOST_PROBLEMS:
            self.result.problems.append(problem)

    def finish(self) -> Written:
        """Write what is left, and say what was done."""
        self._flush()
        if self._has_intentions:  # only now, or one might fire before the row that closes it arrives
            merging.requeue(self.engine.store)
        erasure.scrub(self.engine.store)
        self.result.notes = list(dict.fromkeys(self.result.notes))
        return self.result

    def _flush(self) -> None:
        table, rows = self._table, self._rows
        self._rows, self._characters = [], 0
        if rows and table is tables.FORGOTTEN:
            self._bury(rows)
        elif rows and table is tables.RECORDS:
            self._write_records(rows)
        elif rows:
            self._write_rows(table, rows)

    def _bury(self, rows: list[Line]) -> None:
        store, given = self.engine.store, {row["key"]: row["at"] for row in rows}
        with store.writing():
            if not (new := given.keys() - records.forgotten_keys(store, list(given))):
                return
            tables.insert(store, "forgotten", [(key, given[key]) for key in new])
            numbers, agenda = erasure.with_derived(store, *erasure.buried_by(store, new))
            if numbers or agenda:
                erasure.erase_questions(store, "", None, lambda _: True)  # any of them may quote what goes
                activity.note_scrub(store, present())
                erasure.erase(store, numbers, agenda)
                self.result.notes.append(
                    f"deleted here, since the other store forgot them: {len(numbers):,} records"
                    f" and {len(agenda):,} entries of the agenda"
                )

    def _write_records(self, rows: list[Line]) -> None:
        store, entries = self.engine.store, [writer.Entry(_draft(row)) for row in rows]
        batch = writer.prepare(self.engine, entries, wait=False)
        with store.writing():
            writer.commit(self.engine, batch, live=False)
            # A turn that both stores captured in their own way has two ids. Links and tombstones may use either.
            held = records.numbers_of(store, [row["id"] for row in rows])
            pairs = zip(rows, entries, strict=True)
            aliases = [(row["id"], entry.number) for row, entry in pairs if entry.number and row["id"] not in held]
            records.add_keys(store, [(records.key_of(id), number) for id, number in aliases])
        outcomes = [entry.outcome for entry in entries]
        self.result.added += outcomes.count("added")
        self.result.unchanged += outcomes.count("unchanged")
        self.result.skipped += outcomes.count("forgotten")
        self.result.notes += [writer.FORGOTTEN_NOTE] * ("forgotten" in outcomes)

    def _write_rows(self, table: Table, rows: list[Line]) -> None:
        store = self.engine.store
        self._has_intentions |= table.name.startswith("intention")
        with store.writing():
            values = [tuple(row.values()) for row in self._placed(table, self._wanted(table, rows))]
            if table is tables.LINKS:
                merging.merge_links(store, list(map(Link._make, values)))
            else:
                tables.insert(store, table.name, values, list(table.columns))
            state.mark_changed(store)

    def _wanted(self, table: Table, rows: list[Line]) -> list[Line]:
        """The rows that were not forgotten, and do not belong to something that was."""
        store = self.engine.store
        if table.name in _AGENDA:
            keys = [erasure.tombstone(table.name, row["id"], row["at"]) for row in rows]
            gone = records.forgotten_keys(store, keys)
            return [row for row, key in zip(rows, keys, strict=True) if key not in gone]
        if table.parent or table.name == "inheritances":
            column, parents = (table.parent[0], table.parent[1:]) if table.parent else ("item", _AGENDA)
            held = set().union(*(tables.existing(store, name, [row[column] for row in rows]) for name in parents))
            return [row for row in rows if row[column] in held]
        return rows

    def _placed(self, table: Table, rows: list[Line]) -> Iterator[Line]:
        """The rows whose records are here, with numbers in place of their ids."""
        referring = [name for name, holds in table.columns.items() if holds is Value.RECORD]
        numbers = merging.resolve(self.engine.store, [row[name] for row in rows for name in referring if row[name]])
        for row in rows:
            named = {name: row[name] for name in referring if row[name]}
            if all(id in numbers for id in named.values()):
                yield row | {name: numbers[id] for name, id in named.items()}


def _keys(given: object) -> tuple[int, ...]:
    if not isinstance(given, list) or len(given) > 100 * MAX_LINKS:
        raise InputError("keys", "expected a list of hashes")
    return tuple(export_format.read_hash("keys", key) for key in given)


def _draft(line: Line) -> Draft:
    """An id is a hash of its record. Where masking changed the text, the old id is kept only as a key."""
    row = records.Row(0, **{name: line[name] for name in tables.RECORDS.columns})
    id = record_id(row.scope, row.session, row.text, row.ref, row.at)
    former = () if id == row.id else (records.key_of(row.id),)
    return Draft(row._replace(id=id), keys=(*line["keys"], *former))
