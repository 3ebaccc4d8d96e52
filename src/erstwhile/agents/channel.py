"""Where a store's resident process listens, and what is said there.

A hook sends one line, `edition time folder`, and then its input. It gets `TAKEN` once the event is safe on disk, and
then its output as one line; or `RETIRING` from a process that is making way for another.

Every prompt pays for this module's imports, so it does without `pathlib`, `hashlib` and `platformdirs`.
"""
# ruff: noqa: PTH103, PTH111, PTH116, PTH118

import os
import stat
import sys
import zlib

from erstwhile import __version__

TAKEN, RETIRING = b"+", b"-"
LARGEST_INPUT = 32 << 20
_LONGEST_FOLDER = 75  # a socket's whole path may have 103 bytes on macOS


def db_option(words: list[str]) -> str | None:
    """The store that a command line names."""
    for word, following in zip(words, [*words[1:], None], strict=False):
        if word == "--db":
            return following
        if word.startswith("--db="):
            return word.partition("=")[2]
    return None


def resolve(location: str | None) -> str:
    """The store that `Memory(location)` would open, spelt one way."""
    named = location or os.environ.get("ERSTWHILE_DB") or _default_location()
    return named if "://" in named else os.path.realpath(os.path.expanduser(named))


def _default_location() -> str:
    data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    if sys.platform == "linux" and data.startswith(("/", "~/")) and "ANDROID_DATA" not in os.environ:
        return os.path.join(data, "erstwhile", "memory.db")
    if sys.platform == "darwin" and "XDG_DATA_HOME" not in os.environ and "/opt/python" not in sys.prefix:
        return "~/Library/Application Support/erstwhile/memory.db"
    from erstwhile.settings import default_location

    return default_location()


def idle_seconds() -> float:
    """How long a resident process outlives its last hook. With 0 there is none."""
    return _seconds("ERSTWHILE_IDLE_SECONDS", 600.0)


def deadline() -> float:
    """Seconds from a hook's start by which it has its answer or stays silent."""
    return min(_seconds("ERSTWHILE_HOOK_SECONDS", 0.0), 600.0) or 1.5


def _seconds(variable: str, default: float) -> float:
    try:
        seconds = float(os.environ.get(variable, ""))
    except ValueError:
        return default
    return seconds if seconds >= 0 else default


def address(location: str) -> str | None:
    """The path, less its suffix, of the `.sock`, `.lock` and `.log` of a store; None where none can be private."""
    if os.name != "posix":
        return None
    session_folder = os.environ.get("XDG_RUNTIME_DIR")
    choices = os.environ.get("ERSTWHILE_RUNTIME"), session_folder and f"{session_folder}/erstwhile"
    for folder in map(os.path.abspath, filter(None, (*choices, f"/tmp/erstwhile-{os.getuid()}"))):
        if len(os.fsencode(folder)) <= _LONGEST_FOLDER and _is_private(folder):
            return f"{folder}/{_checksum(location)}"
    return None


def edition(location: str) -> bytes:
    """Differs between two processes that would not give the same answers: after an upgrade, or a change of settings."""
    installed = os.stat(__file__)
    settings = [item for item in os.environ.items() if item[0].startswith("ERSTWHILE_") and item[0] != "ERSTWHILE_DB"]
    return _checksum(repr((__version__, __file__, installed.st_mtime_ns, location, sorted(settings)))).encode()


def _checksum(text: str) -> str:
    data = text.encode("utf-8", "replace")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"


def _is_private(folder: str) -> bool:
    try:
        if not os.path.lexists(folder):
            os.makedirs(folder, 0o700, exist_ok=True)
        found = os.lstat(folder)
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077
