"""Events that hooks have captured and the store has not taken yet: one small file each, in a folder beside the store.

An event is written here before anything else is done with it, so a locked store or a crash loses nothing. It is already
masked. Hooks use this module: standard library only.
"""

import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from erstwhile.disk import sync_folder
from erstwhile.errors import InputError
from erstwhile.language.secrets.masker import from_environment

REFUSED = ".refused"
"""The suffix of a file that the store cannot take."""
_ORDER_DIGITS = 20
_ABANDONED_SECONDS = 60
_YEAR_9000 = 221_845_392_000_000_000


class Event(NamedTuple):
    """Something that happened in an agent, in no vendor's terms."""

    kind: str
    """start, prompt, reply, tool, compact, end, or note for what a hook itself did."""
    at: int
    """By the system's clock, when the hook started."""
    session: str
    folder: str
    text: str = ""
    """What the operator typed or the agent replied, which becomes a record."""
    turn: str = ""
    """The agent's own id for the turn, if it gives one."""
    transcript: str = ""
    marks: tuple[str, ...] = ()
    """What later events must know: asked, searched and recalled for the reply check, and each `scheduled_mark`."""
    signals: tuple[str, ...] = ()
    documents: tuple[str, ...] = ()
    work: tuple[tuple[str, Any], ...] = ()
    """Changes to the working state, as `upkeep.working` names them."""
    calls: tuple[dict[str, Any], ...] = ()
    """The records of a tool call, each with its `text`, `meta`, `ref` and `key`."""

    @property
    def id(self) -> str:
        """The same whoever spools the event, and different for any other, even one of the same microsecond."""
        return _digest(json.dumps(self))

    def masked(self) -> "Event":
        """With the patterns of `ERSTWHILE_MASK` applied to all that was said or done."""
        masker = from_environment()
        work = tuple((name, masker.data(change, ("id", "status"))) for name, change in self.work)
        calls = tuple(masker.data(call, ("ref", "key")) for call in self.calls)
        return self._replace(text=masker(self.text), work=work, calls=calls)


def folder(location: str) -> Path:
    """Where the events for a store wait. For a server, the user name and password make no difference."""
    if "://" not in location:
        return Path(os.path.realpath(location) + ".spool")
    url = urlsplit(location)
    options = sorted(option for option in url.query.split("&") if option and "password=" not in option)
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    return state / "erstwhile" / f"{_digest(url.netloc.rpartition('@')[2], url.path, *options)}.spool"


def put(spool: Path, event: Event) -> None:
    """Keep an event durably, readable by its owner alone, behind those that are waiting."""
    try:
        _write(spool, event)
    except FileNotFoundError:  # the folder was deleted meanwhile, or this process stalled until its draft was swept
        _write(spool, event)


def holds(path: Path, event: Event) -> bool:
    """Whether a spooled file is this event's."""
    return path.stem.endswith(event.id)


def waiting(spool: Path, suffix: str = ".json") -> list[Path]:
    """The spooled files, oldest first."""
    try:
        return sorted(path for path in spool.iterdir() if path.suffix == suffix)
    except OSError:
        return []


def read(path: Path) -> Event | None:
    """The event in a file, or None if it is gone. Fields from a later release are passed over."""
    try:
        fields = json.loads(path.read_bytes())
        event = Event(**{name: fields[name] for name in Event._fields if name in fields})
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, RecursionError):
        raise InputError("file", "is not an event") from None
    for field, value in event._asdict().items():
        if not _SHAPES.get(field, _is_name)(value):
            raise InputError(field, "is not as a hook writes it")
    if event.text and event.kind not in ("prompt", "reply"):
        raise InputError("text", "belongs to no prompt or reply")
    return event


def sweep(spool: Path) -> None:
    """Remove what a killed hook left half-written, which `forget` could not otherwise reach."""
    for path in waiting(spool, ".part"):
        with suppress(OSError):
            if abs(time.time() - path.stat().st_mtime) > _ABANDONED_SECONDS:
                path.unlink()


def _is_name(value: object) -> bool:
    return isinstance(value, str) and not re.search("[\0\ud800-\udfff]", value)


def _all(fits: Callable[[Any], bool]) -> Callable[[object], bool]:
    return lambda values: isinstance(values, list | tuple) and all(map(fits, values))


def _has_names(value: object, *needed: str) -> bool:
    return isinstance(value, dict) and all(map(_is_name, value.values())) and all(name in value for name in needed)


def _is_change(change: object) -> bool:
    match change:
        case ["goal" | "artifact", text]:
            return _is_name(text)
        case ["plan", steps]:
            return _all(lambda step: _has_names(step, "text"))(steps)
        case ["delegate", delegate]:
            return _has_names(delegate, "task")
        case ["step" | "delegate_done", entry]:
            return _has_names(entry)
        case [str(), _]:
            return True
    return False


def _is_call(call: object) -> bool:
    match call:
        case {"text": str(), "meta": dict(), "ref": str(), "key": str()}:
            return True
    return False


_SHAPES: dict[str, Callable[[object], bool]] = {
    "at": lambda at: isinstance(at, int) and 0 <= at < _YEAR_9000,
    "text": lambda text: isinstance(text, str),
    "work": _all(_is_change),
    "calls": _all(_is_call),
    **dict.fromkeys(("marks", "signals", "documents"), _all(_is_name)),
}


def _write(spool: Path, event: Event) -> None:
    made = [path for path in (spool, *spool.parents) if not path.exists()]
    spool.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    spool.mkdir(mode=0o700, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=spool, suffix=".part")
    try:
        with os.fdopen(handle, "w", encoding="ascii") as file:
            file.write(json.dumps(event._asdict()))
            file.flush()
            os.fsync(handle)
        Path(draft).replace(spool / _file_name(spool, event))
    finally:
        Path(draft).unlink(missing_ok=True)
    for changed in (spool, *(path.parent for path in made)):
        sync_folder(changed)


def _file_name(spool: Path, event: Event) -> str:
    """Names sort in the order of arrival, even if the clock was set back in between."""
    names, ending = os.listdir(spool), f"-{event.id}.json"  # noqa: PTH208 (there may be thousands)
    orders = (int(start) + 1 for name in names if (start := name[:_ORDER_DIGITS]).isdecimal())
    new = f"{max(event.at, *orders, 0):0{_ORDER_DIGITS}d}{ending}"
    return next((name for name in names if name.endswith(ending)), new)


def _digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode("utf-8", "replace"), digest_size=6).hexdigest()
