"""Find the histories that coding agents keep on this machine."""

import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from erstwhile.ingest.files import files_under
from erstwhile.ingest.reader import File

# Each agent, the variable that moves its folder, the folder, and where in it the history is.
_AGENTS = (
    ("Claude Code", "CLAUDE_CONFIG_DIR", ".claude", ("projects", "CLAUDE.md", "rules")),
    ("Codex", "CODEX_HOME", ".codex", ("sessions", "archived_sessions")),
    ("Gemini CLI", "", ".gemini", ("tmp",)),
)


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
    for agent, variable, folder, places in _AGENTS:
        home = Path(os.environ.get(variable) or Path.home() / folder).expanduser()
        for path in (Path(os.path.realpath(home / place)) for place in places):
            if files := [entry for entry in files_under(path) if isinstance(entry, File)]:
                size, newest = sum(file.size for file in files), max(file.modified for file in files)
                found.append(History(agent, path, len(files), size, newest))
    return found
