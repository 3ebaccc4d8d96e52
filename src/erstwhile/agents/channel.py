"""Where a store's resident process listens, and what is said there.

A hook sends one line, `edition time folder surroundings`, and then its input. It gets `TAKEN` once the event is safe on
disk, and then its output as one line; or `RETIRING` from a process that is making way for another.

A relay sends `WINDOW edition surroundings` and gets `TAKEN` or `OTHER_SETTINGS`. It sends its options and gets its
`home` or an `error`, each as a line of JSON; MCP follows. Every `PULSE` it also gets a line that is empty, or that is
`RETIRING`. A retiring process goes on answering until the relay hangs up.

Every prompt pays for this module's imports, so it does without `pathlib`, `hashlib` and `platformdirs`.
"""
# ruff: noqa: PTH100, PTH103, PTH111, PTH116, PTH118

import os
import stat
import sys
import zlib

import erstwhile

TAKEN, RETIRING, OTHER_SETTINGS, WINDOW = b"+", b"-", b"!", b"mcp"
PULSE = 1.0
READING_TOOLS = ("recall", "around", "sessions", "blame", "rules", "handover")
_FOLDERS = ("ERSTWHILE_CACHE", "ERSTWHILE_MODELS", "ERSTWHILE_WEIGHTS")
SURROUNDINGS = (
    *("HOME", "TZ", "LANG", "LC_ALL", "LC_TIME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *("XDG_STATE_HOME", "COPILOT_HOME", "OPENCODE_DB", "HF_ENDPOINT", "HF_HOME", "HF_HUB_OFFLINE", "HTTPS_PROXY"),
)
"""Other programs' variables that bear on an answer, as all of PostgreSQL's do."""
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
    """How long a resident process outlives its last hook or window. With 0 there is none."""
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
    settings = [item for item in os.environ.items() if item[0].startswith("ERSTWHILE_") and item[0] != "ERSTWHILE_DB"]
    return _checksum(repr((installation(), location, sorted(settings)))).encode()


def installation() -> list[tuple[str, int, int]]:
    """Changes with an upgrade. It is read from the disk, so a relay that was started before one goes along with it."""
    try:
        return [(path, (found := os.stat(path)).st_ino, found.st_mtime_ns) for path in (erstwhile.__file__, __file__)]
    except OSError:
        return []


def surroundings() -> bytes:
    """What else differs between two processes: a time zone, a locale, a database's user, a relative path's meaning."""
    named = [item for item in os.environ.items() if item[1] and (item[0] in SURROUNDINGS or item[0].startswith("PG"))]
    return _checksum(repr((sorted(named), folders()))).encode()


def folders() -> dict[str, str]:
    """The settings that name folders, as absolute paths."""
    try:
        return {name: os.path.abspath(os.path.expanduser(path)) for name in _FOLDERS if (path := os.environ.get(name))}
    except OSError:  # the working folder is gone
        return {}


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
