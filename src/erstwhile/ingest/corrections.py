"""Let a corrected row supersede the record that an earlier import made under the same id."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from erstwhile.errors import InputError
from erstwhile.index.drafts import make_draft
from erstwhile.ingest.drafting import OTHER_READING, UNDATED
from erstwhile.ingest.keys import LONG_ID
from erstwhile.ingest.reader import Row
from erstwhile.ingest.readers.messages import GUESSED
from erstwhile.ingest.repeats import REPEAT
from erstwhile.ingest.rows import fields_of
from erstwhile.ingest.stored import Stored, alike
from erstwhile.store import imported_rows, records
from erstwhile.store.records import Row as Record

_BATCH = 200

Place = tuple[str, str | None, str | None]


def _place(record: Record) -> Place:
    return record.scope, record.session, record.ref


def _content(record: Record, *, dated: bool) -> int:
    return hash((record.scope, record.session, record.speaker, record.text, record.at if dated else None))


class Corrections:
    """Pass a file's rows through `noted`, write them, then `finish`. After a crash, doing so again ends alike."""

    def __init__(self, stored: Stored, *, across_files: bool) -> None:
        """`across_files`: the rows are versions with an `updated_at`, which any later dump of them can replace."""
        self._stored, self._engine, self._path, self._across_files = stored, stored.engine, stored.path, across_files
        self._rows: dict[Place, tuple[int, bool, int]] = {}
        """For each id in the file: its row's content, whether that has a time, and when it was updated."""
        self._other_readings: dict[Place, int] = {}
        self._unique = True

    def noted(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The same rows. Nothing is kept of a file whose first ids the store does not know."""
        remaining, store = iter(rows), self._engine.store
        first: list[Row] = list(islice(remaining, _BATCH))
        refs = [record.ref or "" for row in first if (record := self._drafted(row))]
        known = bool(refs) and (self._across_files or imported_rows.any_from_file(store, self._path, refs))
        for part in (first, remaining):
            for row in part:
                if known and (record := self._drafted(row)):
                    dated = not row.get(UNDATED)
                    seen = _content(record, dated=dated), dated, self._updated(record)
                    self._unique &= self._rows.setdefault(_place(record), seen) == seen
                    if other := row.get(OTHER_READING):
                        self._other_readings[_place(record)] = other
                yield row

    def finish(self) -> None:
        """Link each record that the file no longer has to the one that it has in its place."""
        pairs = self._versions() if self._across_files else self._corrected() if self._unique else ()
        for later, earlier, at in list(pairs):
            self._stored.replace(later, earlier, at)

    def _drafted(self, row: Row) -> Record | None:
        if row.get("ref") and not REPEAT.fullmatch(str(row["ref"])):
            with suppress(InputError):  # the writer reports it
                return make_draft(self._engine, fields_of(row), "").row
        return None

    def _updated(self, record: Record) -> int:
        with suppress(InputError, KeyError):
            if self._across_files:
                return self._engine.instant("at", json.loads(record.meta or "{}")["updated_at"])
        return 0

    def _is_in_file(self, record: Record) -> bool:
        content, dated, _ = self._rows.get(_place(record), (None, False, 0))
        return content == _content(record, dated=dated)

    def _corrected(self) -> Iterator[tuple[Record, Record, int]]:
        kept: dict[Place, int] = {}
        others: list[Record] = []
        for scope in {scope for scope, _, _ in self._rows}:
            for record in self._stored.records(scope):
                if self._is_in_file(record):
                    kept[_place(record)] = record.n
                elif record.ref and record.n not in self._stored.format_1.taken:
                    others.append(record)
        gone = self._stored.standing(others)
        yield from self._reopened(gone, kept)
        changed = [record for record in gone if _place(record) in kept]
        if not changed or self._is_renumbered(others, changed, kept):
            return
        heirs = records.by_numbers(self._engine.store, [kept[_place(record)] for record in changed])
        # Where most ids kept their rows this is the file that it was. Otherwise it may be another under the same name.
        first_heir = min(heirs)
        unchanged = sum(number < first_heir for number in kept.values())
        for record in changed:
            heir, dated = heirs[kept[_place(record)]], self._rows[_place(record)][1]
            same_time = dated and record.at in (heir.at, self._other_readings.get(_place(record)))
            same_turn = heir.speaker == record.speaker and (same_time if dated else alike(heir, record))
            # If every row has the same words on another date, this is the next period's file.
            same_words = heir.text == record.text and (same_time or unchanged or len(gone) == len(self._rows) == 1)
            if unchanged >= len(heirs) or same_turn or same_words:
                yield heir, record, 0

    def _reopened(self, gone: list[Record], kept: dict[Place, int]) -> Iterator[tuple[Record, Record, int]]:
        """A conversation that is named after its opening was stored again whole when that was corrected."""
        sessions, numbers = {session for _, session, _ in self._rows}, defaultdict(list)
        lost: dict[str | None, list[Record]] = defaultdict(list)
        for record in gone:
            if (record.session or "").startswith(GUESSED) and record.session not in sessions:
                lost[record.session] += [record] if record.source != "tool" else []
        for (scope, session, ref), number in kept.items() if lost else ():
            if (session or "").startswith(GUESSED):
                numbers[scope, ref].append(number)
        for turns in lost.values():
            if all(len(numbers[turn.scope, turn.ref]) == 1 for turn in turns):
                heirs = records.by_numbers(self._engine.store, [numbers[turn.scope, turn.ref][0] for turn in turns])
                pairs = [(heirs[numbers[turn.scope, turn.ref][0]], turn) for turn in turns]
                same = sum(heir.text == turn.text for heir, turn in pairs)
                on_time = all(heir.at == turn.at or not self._rows[_place(heir)][1] for heir, turn in pairs)
                if on_time and (2 * same > len(pairs) or all(alike(*pair) for pair in pairs)):
                    yield from ((heir, turn, 0) for heir, turn in pairs)

    def _is_renumbered(self, gone: list[Record], changed: list[Record], kept: dict[Place, int]) -> bool:
        """Whether a row has turned up under another id, which shows that the ids are only positions."""
        newest = Counter[int]()
        for place, (content, _, _) in self._rows.items():
            newest[content] = max(newest[content], kept.get(place, 0))
        # A row that merely says the same was stored with the rest, before any of the changes.
        first_change = min(max(kept[_place(record)], record.n) for record in changed)
        return any(newest[_content(one, dated=dated)] >= first_change for one in gone for dated in (True, False))

    def _versions(self) -> Iterator[tuple[Record, Record, int]]:
        places = iter(self._rows)
        while refs := [ref or "" for _, _, ref in islice(places, _BATCH)]:
            versions = defaultdict(list)
            for record in imported_rows.with_refs(self._engine.store, refs):
                versions[_place(record)].append(record)
            for place, found in versions.items():
                if len(found) > 1 and (mine := next(filter(self._is_in_file, found), None)):
                    yield from self._ordered(mine, [one for one in found if one is not mine], *self._rows[place][1:])

    def _ordered(
        self, mine: Record, others: list[Record], dated: bool, updated: int
    ) -> Iterator[tuple[Record, Record, int]]:
        for other in self._stored.standing(others):
            theirs = self._updated(other)
            is_here = (other.origin or "").startswith((self._path + ":", self._path + "#"))
            same_start = other.at == mine.at if dated else is_here
            is_version = theirs != updated or (is_here and self._unique)
            if len(mine.ref or "") >= LONG_ID or (same_start and is_version):
                yield (other, mine, theirs) if theirs > updated else (mine, other, updated)
