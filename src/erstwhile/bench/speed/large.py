"""Build the large store in steps that survive an interruption, keeping the time that each took."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from hashlib import blake2b
from itertools import islice
from pathlib import Path

from erstwhile.bench.exams.files import read_json, reading, write_text
from erstwhile.bench.exams.stores import store_rows
from erstwhile.bench.speed import corpus
from erstwhile.memory import Memory
from erstwhile.types import Progress

_STEP = 2_000


@dataclass
class Log:
    """What has been done to the store so far, over all runs."""

    stored: int = 0
    words: int = 0
    storing_seconds: float = 0.0
    consolidated: bool = False
    consolidating_seconds: float = 0.0


class LargeStore:
    """A store of `size` turns in `folder`, named after its size and its sentences."""

    def __init__(self, sentences: Sequence[str], size: int, folder: Path) -> None:
        digest = blake2b("\n".join(sentences).encode(errors="replace"), digest_size=4).hexdigest()
        self.path = folder / f"speed-{size}-{digest}.db"
        self._log_path = self.path.with_suffix(".json")
        self._sentences, self._size = sentences, size
        with reading(self._log_path):
            self.log = Log(**read_json(self._log_path)) if self.path.exists() and self._log_path.exists() else Log()

    def build(self, progress: Progress | None = None) -> None:
        """Store the turns that are still missing."""
        if self.log.stored < self._size:
            with Memory(self.path) as memory:
                self._add(memory, self._size - self.log.stored, progress)

    def consolidate(self, progress: Progress | None = None) -> None:
        """Consolidate the whole store, unless an earlier run did."""
        if self.log.consolidated:
            return
        with Memory(self.path) as memory:
            started = time.perf_counter()
            try:
                memory.consolidate(progress=progress)
                self.log.consolidated = True
            finally:
                self.log.consolidating_seconds += time.perf_counter() - started
                self._save()

    def consolidate_new(self, count: int) -> float:
        """Add `count` turns, which stay, and give the seconds that consolidating then takes."""
        with Memory(self.path) as memory:
            self._add(memory, count, None)
            started = time.perf_counter()
            memory.consolidate()
            return time.perf_counter() - started

    def file_bytes(self) -> int:
        """The size of the store with its write-ahead log."""
        return sum(path.stat().st_size for path in (self.path, Path(f"{self.path}-wal")) if path.exists())

    def _add(self, memory: Memory, count: int, progress: Progress | None) -> None:
        log, goal = self.log, self.log.stored + count
        remaining = islice(corpus.texts(self._sentences), log.stored, goal)
        while texts := list(islice(remaining, _STEP)):
            rows = [corpus.turn(text, number, self._size) for number, text in enumerate(texts, log.stored)]
            started = time.perf_counter()
            store_rows(memory, rows, self.path.name)
            log.storing_seconds += time.perf_counter() - started
            log.stored += len(rows)
            log.words += sum(len(text.split()) for text in texts)
            self._save()
            if progress:
                progress(log.stored, goal)

    def _save(self) -> None:
        write_text(self._log_path, json.dumps(asdict(self.log)))
