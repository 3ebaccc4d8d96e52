"""Write a file's rows in the light of what earlier imports stored."""

from collections.abc import Callable, Iterable

from erstwhile.index.engine import Engine
from erstwhile.ingest.corrections import Corrections
from erstwhile.ingest.edited_lines import EditedLines
from erstwhile.ingest.format_1 import Format1
from erstwhile.ingest.reader import File, Reader, Row
from erstwhile.ingest.readers import documents, mcp_memory, mem0
from erstwhile.ingest.states import State
from erstwhile.ingest.stored import Stored
from erstwhile.language.secrets import mask
from erstwhile.types import Written


def reconciled(
    engine: Engine,
    reader: Reader,
    file: File,
    rows: Iterable[Row],
    write: Callable[[Iterable[Row]], Written],
    *,
    dry_run: bool,
) -> Written:
    """`write` the rows that `rows.finished` gave, less those stored under format 1, and follow the edits."""
    earlier = Format1(engine, file, sections=reader is documents.READER, live=reader.live, dry_run=dry_run)
    written = Written()
    stored = Stored(engine, mask(file.name), earlier, lambda rows: written.absorb(write(rows)))
    followers: list[Corrections | EditedLines | State] = []
    if not dry_run and reader is mcp_memory.READER:
        followers = [State(stored, reader, file)]
    elif not dry_run and not reader.by_program:
        followers = [Corrections(stored, across_files=reader is mem0.READER), EditedLines(stored)]
    for follower in followers:
        rows = follower.noted(rows)
    written = write(earlier.new(rows))
    written.unchanged += earlier.known
    for follower in followers:
        follower.finish()
    earlier.finish()
    return written
