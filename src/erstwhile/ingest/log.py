"""Read a transcript that an agent appends to, from where its last import left off.

A reader saves no text with a resume point. It names the few lines that it needs again, such as the header, and has them
read to it first. What it must remember of every turn, it counts by hash.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from erstwhile.ingest.json_items import Item, Json, is_lines, json_items, line_items, read_line
from erstwhile.ingest.reader import File, Found, Problem, ResumePoint
from erstwhile.store.records import key_of


class Place(NamedTuple):
    """The start of a line."""

    offset: int
    """As the text stream's `tell` gives it."""
    line: int


class Log:
    """One reading of a file. `finish` leaves the last `pause` in `file.reached`."""

    def __init__(self, file: File) -> None:
        if not (file.encoding or "").startswith("utf"):
            file.encoding = "utf-8"  # agents write nothing else, and one torn character must not pass for a code page
        self.file, self._resumed = file, file.start is not None
        self._start = self._paused = file.start or ResumePoint()
        self._rows, self._kept = self._start.rows, dict(self._start.kept)
        self._times: dict[int, int] = {}
        self._counts: list[tuple[int, int, int]] = []
        self._line: Place | None = None
        self.state = self._start.state
        """What the reader gave to `pause`, at the point where this reading starts."""
        self.place: Place | None = None
        """Where the present item starts, if a reading could start there."""

    def kept(self) -> Iterator[Item]:
        """The items of the lines that the reader asked to `keep` before the starting point."""
        with self.file.text() as stream:
            for offset, line in sorted(set(map(tuple, self._start.kept.values())), key=lambda place: place[1]):
                stream.seek(offset)
                items = line_items(read_line(stream), f"{self.file.name}:{line}", {})
                yield from (item for item in items if isinstance(item, Item))

    def items(self) -> Iterator[Item | Problem]:
        """Every object from the starting point on."""
        if not self._resumed and not is_lines(self.file):
            yield from json_items(self.file)
            return
        with self.file.text() as stream:
            place = Place(stream.seek(self._start.offset), self._start.line)
            while (line := read_line(stream)) != "":
                self.place = self._line = place
                for item in line_items(line, f"{self.file.name}:{place.line}", {}):
                    yield item
                    self.place = None
                place = Place(stream.tell(), place.line + 1)

    def keep(self, name: str) -> None:
        """Have the present line read again on resuming, in place of the one last kept under `name`."""
        if self._line:  # not while the kept lines themselves are read
            self._kept[name] = self._line

    def count(self, *parts: object) -> int:
        """Note one more of a thing, and return how many came before it in the whole file."""
        name = key_of("\x1f".join(map(str, parts)))
        before = self._times.get(name) or (self.file.counted_before(name) if self._resumed else 0)
        self._times[name] = before + 1
        self._counts.append((name, self._start.steps + len(self._counts), before + 1))
        return before

    def came_before(self, *parts: object) -> bool:
        """Whether a thing was counted before the starting point."""
        return self._resumed and self.file.counted_before(key_of("\x1f".join(map(str, parts)))) > 0

    def lines_since_pause(self, place: Place) -> int:
        """How many lines the next reading would go over again, to get to `place`."""
        return place.line - self._paused.line

    def pause(self, place: Place, state: Json) -> None:
        """Say that all before `place` has given its rows, or will by the end, and that `state` carries on from it."""
        steps = self._start.steps + len(self._counts)
        self._paused = ResumePoint(*place, self._rows, steps, dict(self._kept), state)

    def finish(self, found: Iterable[Found]) -> Iterator[Found]:
        """Pass on what the reader finds, and at its end tell the file how far it came."""
        for one in found:
            self._rows += isinstance(one, dict)
            yield one
        if self._paused.offset:
            self.file.reached = self._paused
            self.file.counts = self._counts[: self._paused.steps - self._start.steps]
