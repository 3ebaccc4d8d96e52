"""Where coding agents keep their histories, and what beside those is passed over. Standard library only."""

import os
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

AGENTS = ("Claude Code", "Codex", "Gemini CLI", "Cursor", "Copilot Chat", "Copilot CLI", "OpenCode", "Cline")

_CLINES = ("saoudrizwan.claude-dev", "rooveterinaryinc.roo-cline", "kilocode.kilo-code")
_TASK = ("ui_messages.json", "api_conversation_history.json")
# An agent's own folders are mostly caches, settings and credentials. By how a folder's path ends, all that is taken.
_ONLY = {
    ".claude": ("projects", "rules", "CLAUDE.md"),
    ".codex": ("sessions", "archived_sessions", "AGENTS.md"),
    ".gemini": ("tmp", "GEMINI.md"),
    ".gemini/tmp/*": ("chats",),  # the logs and checkpoints beside it repeat the chats
    ".cursor": ("projects",),
    ".cursor/projects/*": ("agent-transcripts",),
    "agent-transcripts/*": ("*.jsonl", "*.txt"),
    ".copilot": ("session-state", "history-session-state"),
    "session-state/*": ("events.jsonl",),
    "workspaceStorage/*": ("chatSessions",),
    "User/globalStorage": ("state.vscdb", "emptyWindowChatSessions", *_CLINES),
    "share/opencode": ("opencode*.db", "storage"),
    "opencode/storage": ("message",),
    ".cline": ("data",),
    ".cline/data": ("tasks", "sessions"),
    ".cline/data/tasks/*": _TASK,
    ".cline/data/sessions/*": ("*.messages.json",),
    **dict.fromkeys(_CLINES, ("tasks",)),
    **{f"{extension}/tasks/*": _TASK for extension in _CLINES},
}
_ENDINGS = {tuple(ending.split("/")): names for ending, names in _ONLY.items()}
_HIDDEN_HISTORY = frozenset({*_ONLY, ".aider.chat.history.md"})
_NEVER_HISTORY = frozenset({"node_modules", "__pycache__", "site-packages", "__MACOSX", "tool-results", "tool-outputs"})
_PART_OF_DATABASE = (".db-wal", ".db-shm", ".vscdb-wal", ".vscdb-shm")


def moved(variable: str, usual: Path) -> Path:
    """The folder that a variable names, or else the usual one."""
    return Path(os.path.expanduser(os.environ.get(variable) or usual))  # noqa: PTH111 (which never raises)


def user_home() -> Path:
    """The user's home folder."""
    return Path(os.path.expanduser("~"))  # noqa: PTH111


def agent_homes() -> dict[str, Path]:
    """The agents' folders, by the names that they have unless they were moved."""
    user = user_home()
    cline = moved("CLINE_DATA_DIR", moved("CLINE_DIR", user / ".cline") / "data")
    return {
        ".claude": moved("CLAUDE_CONFIG_DIR", user / ".claude"),
        ".codex": moved("CODEX_HOME", user / ".codex"),
        ".gemini": moved("GEMINI_CLI_HOME", user) / ".gemini",
        ".cursor": moved("CURSOR_DATA_DIR", moved("CURSOR_CONFIG_DIR", user / ".cursor")),
        ".copilot": moved("COPILOT_HOME", user / ".copilot"),
        "share/opencode": moved("XDG_DATA_HOME", user / ".local/share") / "opencode",
        ".cline/data/sessions": moved("CLINE_SESSION_DATA_DIR", cline / "sessions"),
        ".cline/data": cline,
    }


def applications() -> Path:
    """Where desktop apps keep their settings."""
    user = user_home()
    return {
        "darwin": user / "Library/Application Support",
        "win32": moved("APPDATA", user / "AppData/Roaming"),
    }.get(sys.platform, moved("XDG_CONFIG_HOME", user / ".config"))


def _editors() -> dict[str, Path]:
    """The `User` folders of VS Code and its relatives."""
    user, data = user_home(), moved("VSCODE_APPDATA", applications())
    folders = {
        name: data / name for name in ("Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf")
    }
    folders |= {name: user / name / "data" for name in (".vscode-server", ".vscode-server-insiders", ".cursor-server")}
    if portable := os.environ.get("VSCODE_PORTABLE"):
        folders["portable"] = Path(portable, "user-data")
    return {name: folder / "User" for name, folder in folders.items()}


def places(agent: str) -> list[Path]:
    """The folders and files in which the history of one of `AGENTS` is or will be, in the order to import them."""
    homes, editors = agent_homes(), _editors()
    opencode = homes["share/opencode"]
    code = [folder for name, folder in editors.items() if name not in ("Cursor", ".cursor-server", "Windsurf")]
    found = {
        "Claude Code": [homes[".claude"] / name for name in ("projects", "CLAUDE.md", "rules")],
        "Codex": [homes[".codex"] / "sessions", homes[".codex"] / "archived_sessions"],
        "Gemini CLI": [homes[".gemini"] / "tmp"],
        # Of a chat that is in both, the database has the exact times and how each call ended.
        "Cursor": [editors["Cursor"] / "globalStorage/state.vscdb", homes[".cursor"] / "projects"],
        "Copilot Chat": [
            one / name for one in code for name in ("workspaceStorage", "globalStorage/emptyWindowChatSessions")
        ],
        "Copilot CLI": [homes[".copilot"] / name for name in _ONLY[".copilot"]],
        "OpenCode": [
            opencode / (os.environ.get("OPENCODE_DB") or "opencode.db"),
            *sorted(opencode.glob("opencode-*.db") if agent == "OpenCode" else ()),  # other release channels
            opencode / "storage/message",
        ],
        "Cline": [
            homes[".cline/data"] / "tasks",
            homes[".cline/data/sessions"],
            *(one / "globalStorage" / name / "tasks" for one in editors.values() for name in _CLINES),
        ],
    }
    return found.get(agent, [])


def usual_parts(folder: Path) -> tuple[str, ...]:
    """The parts of a folder's path as they would be if the agent's folder that holds it were not moved or linked."""
    for name, home in agent_homes().items():
        real = Path(os.path.realpath(home))
        if real in folder.parents or (real == folder and name.endswith("sessions")):
            return (*name.split("/"), *folder.relative_to(real).parts)
    return folder.parts


@lru_cache(maxsize=64)
def _only(parents: tuple[str, ...]) -> tuple[str, ...] | None:
    for ending, names in _ENDINGS.items():
        if len(parents) >= len(ending) and all(map(fnmatchcase, parents[-len(ending) :], ending)):
            return names
    return None


def is_wanted(parents: Sequence[str], name: str) -> bool:
    """Whether an entry of a folder or a zip is looked at."""
    if (only := _only(tuple(parents[-4:]))) is not None:
        return any(fnmatchcase(name, pattern) for pattern in only)
    return name in _HIDDEN_HISTORY or not (
        name.startswith(".") or name in _NEVER_HISTORY or name.endswith(_PART_OF_DATABASE)
    )
