"""Find the histories that coding agents keep on this machine."""

import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from erstwhile.ingest.files import files_under
from erstwhile.ingest.layouts import AGENTS, places
from erstwhile.ingest.reader import File


@dataclass(frozen=True)
class History:
    """A place that holds an agent's transcripts or memory files."""

    agent: str
    path: Path
    files: int
    size: int
    newest: datetime


def discover() -> list[History]:
    """The histories in the user's home folder. No file is opened."""
    found = []
    for agent in AGENTS:
        for path in dict.fromkeys(Path(os.path.realpath(place)) for place in places(agent)):
            if files := [entry for entry in files_under(path) if isinstance(entry, File)]:
                size, newest = sum(file.size for file in files), max(file.modified for file in files)
                found.append(History(agent, path, len(files), size, newest))
    return found
