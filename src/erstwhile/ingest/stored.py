"""The records that earlier imports made of one file's rows, and how one takes another's place."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from erstwhile.index.engine import Engine
from erstwhile.ingest.format_1 import Format1
from erstwhile.ingest.reader import Row
from erstwhile.store import endings, imported_rows, links, records
from erstwhile.store.records import Row as Record
from erstwhile.types import from_micros

_COPIED = ("text", "speaker", "session", "source", "kind", "ref", "origin")


@dataclass
class Stored:
    """What the store has of the file at `path`."""

    engine: Engine
    path: str
    format_1: Format1
    write: Callable[[Iterable[Row]], None]

    def records(self, scope: str, times: tuple[int, int] | None = None) -> Iterator[Record]:
        """Its records in a scope, said within `times`. Those that format 1 put in the root are given as in it too."""
        store = self.engine.store
        if scope in self.format_1.left_root:
            in_root = imported_rows.from_file(store, self.path, "", times)
            yield from (record._replace(scope=scope) for record in in_root if record.n <= self.format_1.last)
        yield from imported_rows.from_file(store, self.path, scope, times)

    def standing(self, found: list[Record]) -> list[Record]:
        """Those that have neither ended nor been replaced."""
        store, numbers = self.engine.store, [record.n for record in found]
        stated = links.SUPERSEDES, links.STATED
        over = {link.earlier for link in links.touching(store, numbers) if (link.kind, link.basis) == stated}
        over.update(endings.known(store, numbers, None))
        return [record for record in found if record.n not in over]

    def end(self, numbers: Iterable[int]) -> None:
        """End records as of now."""
        now = self.engine.now()
        endings.add(self.engine.store, [(number, now, now) for number in numbers])

    def replace(self, later: Record, earlier: Record, at: int = 0) -> None:
        """Have `later` supersede `earlier`. No link joins two scopes, so across them `earlier` ends."""
        store, at = self.engine.store, max(at, later.at, earlier.at)
        if later.scope != earlier.scope and endings.known(store, [later.n], None):
            later = self._written_again(later, earlier.scope)
        if len(set(records.scopes_of(store, [later.n, earlier.n]).values())) > 1:
            self.end([earlier.n])
            return
        link = links.Link(later.n, earlier.n, links.SUPERSEDES, links.STATED, at, at)
        with store.writing():
            if not links.leads_to(store, later.n, earlier.n, links.SUPERSEDES):
                links.add(store, [link])
                return
            # The row has gone back to an earlier text, which therefore stands again.
            for step in links.touching(store, [later.n]):
                if (step.earlier, step.kind) == (later.n, links.SUPERSEDES):
                    links.replace(store, step._replace(review=links.UNDONE, reviewed_at=self.engine.now()))
            links.replace(store, link)

    def _written_again(self, record: Record, scope: str) -> Record:
        """An ending is final, so a row that goes back to an ended record in the root gets a new one."""
        row = {name: getattr(record, name) for name in _COPIED}
        self.write([row | {"scope": scope, "at": from_micros(record.at), "meta": json.loads(record.meta or "{}")}])
        found = imported_rows.from_file(self.engine.store, self.path, scope, (record.at, record.at))
        return max((one for one in found if (one.text, one.ref) == (record.text, record.ref)), default=record)


def alike(one: Record, other: Record) -> bool:
    """Whether at least half the words of the longer text are in both."""
    mine, theirs = set(one.text.lower().split()), set(other.text.lower().split())
    return 2 * len(mine & theirs) >= max(len(mine), len(theirs))
