"""Events that hooks have captured and the store has not taken yet: one small file each, in a folder beside the store.

An event is written here before anything else is done with it, so a locked store or a crash loses nothing. It is already
masked. Hooks use this module: standard library only.
"""

import hashlib
import json
import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit


class Event(NamedTuple):
    """Something that happened in an agent, in no vendor's terms."""

    kind: str
    """start, prompt, reply, tool, compact, end, or note for what a hook itself did."""
    at: int
    session: str
    folder: str
    text: str = ""
    """What the operator typed or the agent replied, which becomes a record."""
    turn: str = ""
    """The agent's own id for the turn, if it gives one."""
    transcript: str = ""
    marks: tuple[str, ...] = ()
    """What the reply check needs to know later: asked, searched, recalled."""
    signals: tuple[str, ...] = ()
    documents: tuple[str, ...] = ()
    work: tuple[tuple[str, Any], ...] = ()
    """Changes to the working state, as `upkeep.working` names them."""

    @property
    def file_name(self) -> str:
        """Sorts by time, and is the same whoever spools the event."""
        return f"{self.at:020d}-{self.kind}-{_digest(self.session)}.json"


def folder(location: str) -> Path:
    """Where the events for a store wait. For a server, the user name and password make no difference."""
    if "://" not in location:
        return Path(os.path.realpath(location) + ".spool")
    url = urlsplit(location)
    options = sorted(option for option in url.query.split("&") if option and "password=" not in option)
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    return state / "erstwhile" / f"{_digest(url.netloc.rpartition('@')[2], url.path, *options)}.spool"


def put(spool: Path, event: Event) -> None:
    """Keep an event durably, readable by its owner alone."""
    spool.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    spool.mkdir(mode=0o700, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=spool, suffix=".part")
    try:
        with os.fdopen(handle, "w", encoding="ascii") as file:
            file.write(json.dumps(event._asdict()))
            file.flush()
            os.fsync(handle)
        Path(draft).replace(spool / event.file_name)
    finally:
        Path(draft).unlink(missing_ok=True)


def waiting(spool: Path, suffix: str = ".json") -> list[Path]:
    """The spooled files, oldest first."""
    try:
        return sorted(path for path in spool.iterdir() if path.suffix == suffix)
    except OSError:
        return []


def read(path: Path) -> Event | None:
    """The event in a file, or None if it is gone or is not one. Fields from a later release are passed over."""
    try:
        fields = json.loads(path.read_bytes())
        return Event(**{name: fields[name] for name in Event._fields if name in fields})
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode("utf-8", "replace"), digest_size=6).hexdigest()
