"""What each agent's settings need, and where they are."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from erstwhile.agents import activity
from erstwhile.ingest.calls import PLANNING

NAME = "erstwhile"
_OUR_HOOK = re.compile(r"\berstwhile(?:\.exe)?[\"']? hook\b")
_TIMEOUT = 5


@dataclass(frozen=True)
class Agent:
    """One program. `events` maps each hook event to the tools that it is wanted for, or to None for all."""

    name: str
    title: str
    folder: Path
    servers_file: Path
    scoping: tuple[str, ...]
    """The arguments that give its MCP server a scope."""
    hooks_file: Path | None = None
    events: dict[str, str | None] | None = None
    program: str | None = None
    afterwards: str = "Restart it."

    @property
    def installed(self) -> bool:
        """Whether there is any sign of it on this machine."""
        return self.folder.is_dir() or self.servers_file.is_file() or bool(self.program and shutil.which(self.program))

    @property
    def servers_key(self) -> str:
        """The table of MCP servers in `servers_file`."""
        return "mcp_servers" if self.servers_file.suffix == ".toml" else "mcpServers"

    def server(self, program: list[str], options: list[str]) -> dict[str, Any]:
        """Its entry for the MCP server."""
        transport = {"type": "stdio"} if self.name == "claude-code" else {}
        return {**transport, "command": program[0], "args": [*program[1:], "mcp", *self.scoping, *options]}

    def hooks(self, program: list[str], options: list[str]) -> dict[str, dict[str, Any]]:
        """Its group of hooks for each event."""
        command = shell_line([*program, "hook", *options])
        groups = {}
        for event, matcher in (self.events or {}).items():
            seconds = 2 if event == "SessionEnd" else _TIMEOUT
            hook = {"type": "command", "command": command, "timeout": seconds * (1000 if self.name == "gemini" else 1)}
            groups[event] = {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}
        return groups


def known_agents() -> dict[str, Agent]:
    """Every agent that can be set up, by the name that `erstwhile setup` takes."""
    makers: tuple[Callable[[], Agent], ...] = (_claude_code, _codex, _gemini, _cursor, _claude_desktop)
    return {agent.name: agent for agent in (make() for make in makers)}


def own_program() -> list[str]:
    """The command that runs this installation. It is absolute, since desktop apps do not see the shell's PATH."""
    started = Path(sys.argv[0]).absolute()
    script = Path(sysconfig.get_path("scripts"), NAME + (".exe" if os.name == "nt" else ""))
    for path in (script, started):
        if path.stem == NAME and path.is_file() and os.access(path, os.X_OK):
            return [path.as_posix()]
    return [Path(sys.executable).as_posix(), "-P", "-m", NAME]


def shell_line(words: list[str]) -> str:
    """Words as one command line."""
    if os.name == "nt":  # cmd.exe knows no single quotes
        return " ".join(word if shlex.quote(word) == word else f'"{word}"' for word in words)
    return shlex.join(words)


def shell_words(line: str) -> list[str]:
    """A command line as words, or as one word if it does not parse."""
    try:
        return shlex.split(line)
    except ValueError:
        return [line]


def is_our_hook(hook: object) -> bool:
    """Whether an entry in a group of hooks runs `erstwhile hook`, from whichever installation."""
    return isinstance(hook, dict) and bool(_OUR_HOOK.search(str(hook.get("command"))))


def _tools(*names: str) -> str:
    return f"^({'|'.join(names)})$"


def _home(variable: str, name: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / name).expanduser()


_WATCHED = _tools(*PLANNING, *activity.EDITING, *activity.SHELLS, *activity.DELEGATING, f"mcp_.*{NAME}.*")
_TURNS: dict[str, str | None] = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"))


def _claude_code() -> Agent:
    folder = _home("CLAUDE_CONFIG_DIR", ".claude")
    servers = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    events = _TURNS | {"PreToolUse": _tools("Task", "Agent", *activity.EDITING), "SubagentStop": None}
    events |= dict.fromkeys(("PostToolUse", "PostToolUseFailure"), _WATCHED)
    hooks = folder / "settings.json"
    return Agent("claude-code", "Claude Code", folder, servers, ("--project",), hooks, events, "claude")


def _codex() -> Agent:
    folder = _home("CODEX_HOME", ".codex")
    events = _TURNS | {"PostToolUse": _WATCHED, "SubagentStart": None, "SubagentStop": None}
    files = folder / "config.toml", ("--project",), folder / "hooks.json"
    trust = "Restart it, and trust the new hooks in /hooks: until then it skips them."
    return Agent("codex", "Codex", folder, *files, events, "codex", trust)


def _gemini() -> Agent:
    folder = Path.home() / ".gemini"
    events: dict[str, str | None] = dict.fromkeys(("SessionStart", "BeforeAgent", "AfterAgent", "PreCompress"))
    events |= {"SessionEnd": None, "AfterTool": _WATCHED}
    settings = folder / "settings.json"
    return Agent("gemini", "Gemini CLI", folder, settings, ("--project",), settings, events, "gemini")


def _cursor() -> Agent:
    folder = Path.home() / ".cursor"
    return Agent("cursor", "Cursor", folder, folder / "mcp.json", ("--project", "${workspaceFolder}"), program="cursor")


def _claude_desktop() -> Agent:
    if sys.platform == "darwin":
        folder = Path.home() / "Library" / "Application Support" / "Claude"
    else:
        folder = (
            _home("APPDATA", "AppData/Roaming") if os.name == "nt" else _home("XDG_CONFIG_HOME", ".config")
        ) / "Claude"
    # Personal chats stay out of projects: this is the scope that a Claude.ai export is imported into.
    scoping = "--scope", "claude-ai"
    return Agent("claude-desktop", "Claude Desktop", folder, folder / "claude_desktop_config.json", scoping)
