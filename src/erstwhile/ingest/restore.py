"""Merge an export into a store. The result is the union of the two, less what either has forgotten.

Rows commit in batches and a row that is already there changes nothing, so a merge that was killed is run again.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TextIO

from erstwhile.errors import InputError
from erstwhile.index import batches, ids, sameness, writer
from erstwhile.index.drafts import MAX_LINKS, Draft
from erstwhile.index.engine import Engine
from erstwhile.ingest import deletions, export_format
from erstwhile.ingest.export_format import LONGEST_LINE, Line
from erstwhile.language.display import one_line
from erstwhile.store import (
    corrections,
    endings,
    erasure,
    facts,
    imported_rows,
    merging,
    records,
    state,
    tables,
    tombstones,
)
from erstwhile.store.links import Link
from erstwhile.store.tables import Table, Value
from erstwhile.store.tombstones import Tombstone
from erstwhile.types import Progress, Written

_BATCH_ROWS, _BATCH_CHARACTERS = 2_000, 1_000_000
_MOST_SHOWN = 20
_AGENDA = ("intentions", "priorities", "work_states", "work_items")


def restore_export(merge: "Merge", lines: TextIO, name: str, progress: Progress | None = None) -> Written:
    """Merge the export in `lines`, leaving the vectors to be caught up. The counts are of records.

    A bad line is reported and the rest go in. An export from a newer version raises `FormatError`, changing nothing.
    """
    texts = iter(partial(lines.readline, LONGEST_LINE), "")
    announced, merge.scope, merge.from_format_1 = export_format.read_header(next(texts, ""))
    seen = 0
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
    deletes: bool = True
    """Whether what the other store forgot is deleted here."""
    dry_run: bool = False
    revive: bool = False
    scope: str = ""
    """What the export is of. Nothing outside it is deleted."""
    from_format_1: bool = False
    deleted: int = 0
    result: Written = field(default_factory=Written)
    _table: Table = tables.FORGOTTEN
    _rows: list[Line] = field(default_factory=list)
    _characters: int = 0
    _has_intentions: bool = False
    _renamed: dict[str, int] = field(default_factory=dict)
    """The numbers of the records whose ids belong to other records here; 0 for one that was not stored."""

    def add(self, line: Line, characters: int = 0) -> None:
        """Take one line, or raise `InputError` for it."""
        name = line.get("table")
        if not isinstance(name, str) or name not in tables.BY_NAME:
            raise InputError("table", f"{name!r:.80} is not one of {', '.join(tables.BY_NAME)}")
        table = tables.BY_NAME[name]
        row = export_format.read(self.engine, table, line)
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
        if len(self.result.problems) < batches.MOST_PROBLEMS:
            self.result.problems.append(problem)

    def finish(self) -> Written:
        """Write what is left, and say what was done."""
        self._flush()
        if self._has_intentions:  # only now, or one might fire before the row that closes it arrives
            merging.requeue(self.engine.store)
        if not self.dry_run:
            erasure.scrub(self.engine.store)
        self.result.notes = list(dict.fromkeys(self.result.notes))
        return self.result

    def _flush(self) -> None:
        table, rows = self._table, self._rows
        self._rows, self._characters = [], 0
        if rows and table is tables.FORGOTTEN:
            self._delete([Tombstone(**row) for row in rows])
        elif rows and table is tables.RECORDS:
            self._write_records(rows)
        elif rows and not self.dry_run:
            self._write_rows(table, rows)

    def _delete(self, given: list[Tombstone]) -> None:
        engine, store = self.engine, self.engine.store
        with store.reading() if self.dry_run else store.writing():
            planned = deletions.plan(engine, given, self.scope)
            amount = f"{len(planned.records):,} records and {len(planned.agenda):,} entries of the agenda"
            if not (planned.records or planned.agenda):
                pass
            elif not self.deletes:
                self.result.notes.append(f"the other store forgot {amount}; they go only if you name the export itself")
                planned = deletions.plan(engine, given, None)
            else:
                verb = "would be deleted" if self.dry_run else "deleted"
                self.result.notes.append(f"{verb} here, since the other store forgot them: {amount}")
                self.deleted += len(planned.records)
            if not self.dry_run:
                deletions.apply(engine, planned, self.scope)
                return
            shown = [f"{row.id} {row.text}" for row in records.rows_of(store, planned.records[:_MOST_SHOWN])]
            shown += [entry.texts[0] for entry in planned.agenda[:_MOST_SHOWN] if entry.texts]
            self.result.notes += [f"would delete: {one_line(text, 120)}" for text in shown]

    def _write_records(self, rows: list[Line]) -> None:
        engine, store = self.engine, self.engine.store
        held = records.by_ids(store, [row["id"] for row in rows])
        entries = [writer.Entry(_draft(row, held.get(row["id"]))) for row in rows]
        if self.dry_run:
            sameness.classify(engine, entries, revive=self.revive)
        else:
            batch = writer.prepare(engine, entries, wait=False, revive=self.revive)
            with store.writing():
                writer.commit(engine, batch, live=False, revive=self.revive, amend=False)
                self._note_other_ids(rows, entries)
                if self.from_format_1:
                    added = [entry.number for entry in entries if entry.outcome == sameness.ADDED]
                    imported_rows.note_format_1(store, max(added, default=0))
        outcomes = [entry.outcome for entry in entries]
        self.result.added += outcomes.count(sameness.ADDED) + outcomes.count(sameness.NEW)
        self.result.unchanged += outcomes.count(sameness.UNCHANGED)
        self.result.skipped += outcomes.count(sameness.FORGOTTEN)
        self.result.notes += [batches.FORGOTTEN_NOTE] * (sameness.FORGOTTEN in outcomes)

    def _note_other_ids(self, rows: list[Line], entries: list[writer.Entry]) -> None:
        """A turn that both stores captured in their own way has two ids. Links and tombstones may use either."""
        store = self.engine.store
        held = records.numbers_of(store, [row["id"] for row in rows])
        aliases = []
        for row, entry in zip(rows, entries, strict=True):
            if row["id"] not in held:
                aliases += [(records.key_of(row["id"]), entry.number)] if entry.number else []
            elif held[row["id"]] != entry.number:
                self._renamed[row["id"]] = entry.number
        records.add_keys(store, aliases)

    def _write_rows(self, table: Table, rows: list[Line]) -> None:
        store = self.engine.store
        self._has_intentions |= table.name.startswith("intention")
        with store.writing():
            values = [tuple(row.values()) for row in self._placed(table, self._wanted(table, rows))]
            if table is tables.LINKS:
                merging.merge_links(store, list(map(Link._make, values)))
            elif table is tables.AMENDMENTS:
                for amendment in values:
                    records.amend(store, *amendment)
            elif table.name == "endings":
                endings.add(store, values)
            else:
                tables.insert(store, table.name, values, list(table.columns))
                facts.complete(store)
                corrections.complete(store)
            state.mark_changed(store)

    def _wanted(self, table: Table, rows: list[Line]) -> list[Line]:
        """The rows that were not forgotten, and do not belong to something that was."""
        store = self.engine.store
        if table.name in _AGENDA:
            keys = [tombstones.key_of_entry(table.name, row["id"], row["at"]) for row in rows]
            gone = tombstones.in_force(store, keys)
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
            placed = {name: self._renamed.get(id, numbers.get(id)) for name in referring if (id := row[name])}
            if all(placed.values()):
                yield row | placed


def _keys(given: object) -> tuple[int, ...]:
    if not isinstance(given, list) or len(given) > 100 * MAX_LINKS:
        raise InputError("keys", "expected a list of hashes")
    return tuple(export_format.read_hash("keys", key) for key in given)


def _draft(line: Line, held: records.Row | None) -> Draft:
    """An id is a hash of its record. Where masking changed the text, the old id is kept only as a key."""
    row = records.Row(0, **{name: line[name] for name in tables.RECORDS.columns})
    if held and not ids.is_intact(row):  # it is here as it was stored, before masking knew that kind of secret
        row = row._replace(**{name: getattr(held, name) for name in ("text", "scope", "session", "ref")})
    usual = ids.record_id(row.scope, row.session, row.text, row.ref, row.at)
    if row.id in (usual, ids.repeated_id(row)):
        return Draft(row, keys=line["keys"])
    alternatives = list(ids.alternatives(row))
    former = () if row.id in alternatives else (records.key_of(row.id),)
    return Draft(row._replace(id=usual), keys=(*line["keys"], *former), dated=row.id == alternatives[-1])
