"""Follow a file that holds a state and not a log: what it no longer says has ended."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from erstwhile.ingest.fields import FORMERLY
from erstwhile.ingest.files import READ_ERRORS
from erstwhile.ingest.keys import key, wording
from erstwhile.ingest.reader import File, Problem, Reader, Row
from erstwhile.ingest.rows import ROOT
from erstwhile.ingest.stored import Stored
from erstwhile.store import endings
from erstwhile.store.records import Row as Record
from erstwhile.types import from_micros


class State:
    """Pass the rows of an MCP memory server's file through `noted`, write them, then `finish`."""

    def __init__(self, stored: Stored, reader: Reader, file: File) -> None:
        self._stored, self._reader, self._file = stored, reader, file
        self._held: dict[str, list[Record]] = {}
        self._said: set[str] = set()
        self._names: set[str] = set()

    def noted(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The same rows. One that has come back is a new record, and the old one stays as history."""
        ended: Counter[str] | None = None
        for row in rows:
            ended = self._load(row["scope"]) if ended is None else ended
            self._said.add(words := wording(row["text"]))
            self._names.add(str(row["meta"].get("name")))
            if ended[words] and words not in self._held:
                keys, now = [key(name, "again", ended[words]) for name in row["keys"]], self._stored.engine.now()
                row |= {"keys": keys, "at": from_micros(now), FORMERLY: {"scope": ROOT}}
            yield row

    def finish(self) -> None:
        """End what the file has lost, unless a line is broken or it names none of the entities that it had."""
        held, taken = self._held, self._stored.format_1.taken
        lost = [record.n for words in held.keys() - self._said for record in held[words] if record.n not in taken]
        names = (json.loads(record.meta or "{}").get("name") for same in held.values() for record in same)
        with suppress(*READ_ERRORS):
            if lost and any(name and name in self._names for name in names) and self._is_whole():
                self._stored.end(lost)

    def _load(self, scope: str) -> Counter[str]:
        """Keep the file's records that have not ended, and count the others, by their wording."""
        found, ended = list(self._stored.records(scope)), Counter[str]()
        over = endings.known(self._stored.engine.store, [record.n for record in found], None)
        for record in found:
            if record.n in over:
                ended[wording(record.text)] += 1
            else:
                self._held.setdefault(wording(record.text), []).append(record)
        return ended

    def _is_whole(self) -> bool:
        return not any(isinstance(found, Problem) for found in self._reader.read(self._file))
