"""Write any number of rows, a batch at a time, and count what became of them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing

from erstwhile.errors import InputError
from erstwhile.index import sameness
from erstwhile.index.analyst import Analyst
from erstwhile.index.backlog import catch_up
from erstwhile.index.drafts import Draft, make_draft
from erstwhile.index.engine import Engine
from erstwhile.index.sameness import ADDED, FORGOTTEN, NEW, UNCHANGED
from erstwhile.index.writer import BACKLOG_PER_WRITE, Batch, Entry, commit, prepare
from erstwhile.language.private import held_back_notice
from erstwhile.types import Progress, Written

_BATCH_ROWS = 2_000
_BATCH_CHARACTERS = 400_000
MOST_PROBLEMS = 1_000
FORGOTTEN_NOTE = (
    "records that were forgotten earlier were not stored again; `erstwhile ingest --revive` (revive=True) takes them"
)


def write_many(
    engine: Engine,
    rows: Iterable[object],
    *,
    wait: bool = True,
    live: bool = False,
    revive: bool = False,
    origin: str = "api",
    progress: Progress | None = None,
) -> Written:
    """Store rows, or ready drafts, in batches that each commit alone. A bad row is reported and the rest go in.

    Only `live` rows are shown to the engine's listeners. `revive` lets forgotten records back.
    """
    written = Written()
    encoded = False
    with closing(Analyst(engine.settings)) as analyst:
        for entries in _read_ahead(_batches(_entries(engine, rows, origin, written)), analyst):
            batch = prepare(engine, entries, wait=wait, revive=revive)
            commit(engine, batch, live=live, revive=revive)
            _tally(batch, written)
            encoded = batch.encoder is not None
            if progress:
                progress(written.added + written.unchanged + written.skipped, None)
    if encoded:
        catch_up(engine, most=max(BACKLOG_PER_WRITE, written.added + written.unchanged))
    return written


class Preview:
    """Counts what `write_many` would do, over any number of calls, and stores nothing."""

    def __init__(self, engine: Engine, *, revive: bool) -> None:
        self._engine, self._revive = engine, revive
        self._counted: set[int] = set()

    def count(self, rows: Iterable[object]) -> Written:
        """Count some more rows."""
        written = Written()
        for entries, _ in _batches(_entries(self._engine, rows, "", written)):
            sameness.classify(self._engine, entries, revive=self._revive)
            for entry in (entry for entry in entries if entry.outcome == NEW):
                row = entry.draft.row
                keys = hash((row.id, row.speaker, row.source, entry.draft.dated and row.at)), *entry.draft.keys
                entry.outcome = ADDED if self._counted.isdisjoint(keys) else UNCHANGED
                self._counted.update(keys)
            _tally(Batch(entries), written)
        return written


def _entries(engine: Engine, rows: Iterable[object], origin: str, written: Written) -> Iterator[Entry]:
    engine.now()
    for index, given in enumerate(rows):
        if isinstance(given, Draft):
            yield Entry(given, given.row.origin or origin)
            continue
        named = given.get("origin") if isinstance(given, Mapping) else None
        place = named if isinstance(named, str) else f"row {index + 1} (index {index})"
        try:
            yield Entry(make_draft(engine, given, origin, engine.store.clock.next()), place)
        except InputError as error:
            _report(written, f"{place}: {error}")


def _batches(entries: Iterator[Entry]) -> Iterator[tuple[list[Entry], bool]]:
    """Each batch, and whether it is full."""
    batch: list[Entry] = []
    characters = 0
    for entry in entries:
        batch.append(entry)
        characters += len(entry.draft.row.text)
        if len(batch) >= _BATCH_ROWS or characters >= _BATCH_CHARACTERS:
            yield batch, True
            batch, characters = [], 0
    if batch:
        yield batch, False


def _read_ahead(batches: Iterator[tuple[list[Entry], bool]], analyst: Analyst) -> Iterator[list[Entry]]:
    """The batches in order. From the second on, each waits with the analyst while the one before is written."""
    held: list[Entry] = []
    repeating = False
    while True:
        try:
            batch, full = next(batches, ([], False))
        except Exception:
            if held:
                yield held  # a source that fails loses only the batch that it was in
            raise
        if full:
            analyst.start()
        for entry, made in zip(held, analyst.collect(), strict=False):
            entry.cards = made
        if held:
            if batch and not repeating:
                analyst.submit([entry.draft.row for entry in batch])
            yield held
            repeating = held[-1].outcome == UNCHANGED
        if not batch:
            return
        held = batch


def _notices(entry: Entry) -> list[str]:
    """How a write did other than the caller may think."""
    held_back = held_back_notice(entry.draft.row.text)
    return list(filter(None, (entry.notice, held_back and f"{entry.place}: {held_back}")))


def _tally(batch: Batch, written: Written) -> None:
    notes = [batch.notice]
    for entry in batch.entries:
        if len(written.notes) + len(notes) < MOST_PROBLEMS:
            notes += _notices(entry)
        if entry.error:
            _report(written, f"{entry.place}: {entry.error}")
        elif entry.outcome == FORGOTTEN:
            written.skipped += 1
            notes.append(FORGOTTEN_NOTE)
        elif entry.outcome == ADDED:
            written.added += 1
        else:
            written.unchanged += 1
    written.notes += [note for note in dict.fromkeys(notes) if note and note not in written.notes]


def _report(written: Written, problem: str) -> None:
    written.skipped += 1
    if len(written.problems) < MOST_PROBLEMS:
        written.problems.append(problem)
    elif len(written.problems) == MOST_PROBLEMS:
        written.problems.append(f"more than {MOST_PROBLEMS:,} problems: the rest are only counted")
