"""Follow files that are still being written."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from erstwhile.index.engine import Engine
from erstwhile.ingest.files import files_under
from erstwhile.ingest.importer import Import, Imported
from erstwhile.ingest.reader import File

Stamps = dict[str, tuple[str, bool]]
"""By name, each file's stamp and whether it is growing: one that comes to rest gives what was held back."""


def _files(roots: Sequence[Path]) -> list[File]:
    return [entry for root in roots for entry in files_under(root) if isinstance(entry, File)]


def stamps_of(files: Sequence[File]) -> Stamps:
    """The state of some files."""
    return {file.name: (file.stamp, file.growing) for file in files}


def stamps(roots: Sequence[Path]) -> Stamps:
    """The state of the files under `roots`. Take it before the first import, so that nothing falls between."""
    return stamps_of(_files(roots))


def watch(
    engine: Engine, roots: Sequence[Path], seen: Stamps, *, scope: str, wait: bool, interval: float
) -> Iterator[Imported]:
    """Import the files that differ from `seen`, end the deleted ones, and yield each result, for ever.

    This polls, which also works on network drives and in containers.
    """
    while True:
        time.sleep(interval)
        files = _files(roots)
        now = stamps_of(files)
        if now != seen:
            run = Import(engine, scope, wait)
            run.take([file for file in files if seen.get(file.name) != now[file.name]], named=False)
            for root in roots if now.keys() != seen.keys() else ():
                if root.is_dir() or (str(root) in seen and root.parent.is_dir()):
                    run.end_deleted(root)
            yield run.result
        seen = now
