"""Let a corrected row supersede the record that an earlier import made under the same id."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from erstwhile.errors import InputError
from erstwhile.index.drafts import make_draft
from erstwhile.index.engine import Engine
from erstwhile.ingest.drafting import UNDATED
from erstwhile.ingest.keys import LONG_ID
from erstwhile.ingest.reader import File, Row
from erstwhile.ingest.repeats import REPEAT
from erstwhile.ingest.rows import fields_of
from erstwhile.language.secrets import mask
from erstwhile.store import imported_rows, links, records
from erstwhile.store.records import Row as Record

_BATCH = 200

Place = tuple[str, str | None, str | None]


def _place(record: Record) -> Place:
    return record.scope, record.session, record.ref


def _content(record: Record, *, dated: bool) -> int:
    return hash((record.scope, record.session, record.speaker, record.text, record.at if dated else None))


class Corrections:
    """Pass a file's rows through `noted`, write them, then `finish`. After a crash, doing so again ends alike."""

    def __init__(self, engine: Engine, file: File, *, across_files: bool) -> None:
        """`across_files`: the rows are versions with an `updated_at`, which any later dump of them can replace."""
        self._engine, self._path, self._across_files = engine, mask(file.name), across_files
        self._rows: dict[Place, tuple[int, bool, int]] = {}
        """For each id in the file: its row's content, whether that has a time, and when it was updated."""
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
                yield row

    def finish(self) -> None:
        """Link each record that the file no longer has to the one that it has in its place."""
        pairs = self._versions() if self._across_files else self._corrected() if self._unique else ()
        for later, earlier, at in list(pairs):
            self._link(later, earlier, max(at, later.at, earlier.at))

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
        store = self._engine.store
        kept: dict[Place, int] = {}
        gone: list[Record] = []
        for scope in {scope for scope, _, _ in self._rows}:
            for record in imported_rows.from_file(store, self._path, scope):
                if self._is_in_file(record):
                    kept[_place(record)] = record.n
                else:
                    gone.append(record)
        changed = [record for record in self._standing(gone) if _place(record) in kept]
        if not changed or self._is_renumbered(gone, changed, kept):
            return
        heirs = records.by_numbers(store, [kept[_place(record)] for record in changed])
        # Where most ids kept their rows this is the file that it was. Otherwise it may be another under the same name.
        first_heir = min(heirs)
        is_edit = sum(number < first_heir for number in kept.values()) >= len(heirs)
        for record in changed:
            heir, dated = heirs[kept[_place(record)]], self._rows[_place(record)][1]
            if is_edit or (
                heir.speaker == record.speaker and (heir.at == record.at if dated else _alike(heir, record))
            ):
                yield heir, record, 0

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
            for place, alike in versions.items():
                if len(alike) > 1 and (mine := next(filter(self._is_in_file, alike), None)):
                    yield from self._ordered(mine, [one for one in alike if one is not mine], *self._rows[place][1:])

    def _ordered(
        self, mine: Record, others: list[Record], dated: bool, updated: int
    ) -> Iterator[tuple[Record, Record, int]]:
        for other in self._standing(others):
            theirs = self._updated(other)
            is_here = (other.origin or "").startswith((self._path + ":", self._path + "#"))
            same_start = other.at == mine.at if dated else is_here
            is_version = theirs != updated or (is_here and self._unique)
            if len(mine.ref or "") >= LONG_ID or (same_start and is_version):
                yield (other, mine, theirs) if theirs > updated else (mine, other, updated)

    def _standing(self, rows: list[Record]) -> list[Record]:
        replaced = {link.earlier for link in self._replacements([row.n for row in rows])}
        return [row for row in rows if row.n not in replaced]

    def _replacements(self, numbers: list[int]) -> list[links.Link]:
        found = links.touching(self._engine.store, numbers)
        return [link for link in found if (link.kind, link.basis) == (links.SUPERSEDES, links.STATED)]

    def _link(self, later: Record, earlier: Record, at: int) -> None:
        store = self._engine.store
        link = links.Link(later.n, earlier.n, links.SUPERSEDES, links.STATED, at, at)
        with store.writing():
            if not links.leads_to(store, later.n, earlier.n, links.SUPERSEDES):
                links.add(store, [link])
                return
            # The row has gone back to an earlier text, which therefore stands again.
            for step in links.touching(store, [later.n]):
                if (step.earlier, step.kind) == (later.n, links.SUPERSEDES):
                    links.replace(store, step._replace(review=links.UNDONE, reviewed_at=self._engine.now()))
            links.replace(store, link)


def _alike(one: Record, other: Record) -> bool:
    """Whether at least half the words of the longer text are in both."""
    mine, theirs = set(one.text.lower().split()), set(other.text.lower().split())
    return 2 * len(mine & theirs) >= max(len(mine), len(theirs))
