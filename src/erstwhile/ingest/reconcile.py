"""Write a file's rows in the light of what earlier imports stored."""

from collections.abc import Callable, Iterable

from erstwhile.index.engine import Engine
from erstwhile.ingest.corrections import Corrections
from erstwhile.ingest.format_1 import Format1
from erstwhile.ingest.reader import File, Reader, Row
from erstwhile.ingest.readers import documents, mem0
from erstwhile.ingest.rows import states_its_rows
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
    """`write` the rows that `rows.finished` gave, less those stored under format 1, and link the corrected ones."""
    earlier = Format1(engine, file, sections=reader is documents.READER, live=reader.live, dry_run=dry_run)
    corrections = Corrections(engine, file, across_files=reader is mem0.READER)
    if states_its_rows(reader) and not dry_run:
        rows = corrections.noted(rows)
    written = write(earlier.new(rows))
    written.unchanged += earlier.known
    corrections.finish()
    earlier.finish()
    return written
