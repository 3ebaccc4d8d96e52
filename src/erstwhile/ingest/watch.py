"""Follow files that are still being written."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from erstwhile.index.engine import Engine
from erstwhile.ingest.files import files_under
from erstwhile.ingest.importer import Import, Imported
from erstwhile.ingest.reader import File


def _files(roots: Sequence[Path]) -> list[File]:
    return [entry for root in roots for entry in files_under(root) if isinstance(entry, File)]


def stamps(roots: Sequence[Path]) -> dict[str, str]:
    """The state of the files under `roots`. Take it before the first import, so that nothing falls between."""
    return {file.name: file.stamp for file in _files(roots)}


def watch(
    engine: Engine, roots: Sequence[Path], seen: dict[str, str], *, scope: str, wait: bool, interval: float
) -> Iterator[Imported]:
    """Import the files that differ from `seen`, and yield each result, for ever.

    This polls, which also works on network drives and in containers.
    """
    while True:
        time.sleep(interval)
        files = _files(roots)
        if changed := [file for file in files if seen.get(file.name) != file.stamp]:
            yield Import(engine, scope, wait).take(changed, named=False)
        seen = {file.name: file.stamp for file in files}
