"""What each agent's settings need, and where they are."""

import math
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from erstwhile.agents import activity, channel
from erstwhile.agents.commands import NAME, on_windows, shell_line
from erstwhile.ingest.calls import PLANNING
from erstwhile.ingest.layouts import agent_homes, applications, moved

FOLLOW = "--follow-since"
_SETTINGS = (
    "CACHE DATE_ORDER DB ENCODER HOOK_SECONDS IDLE_SECONDS LLM_FEATURES LLM_KEY LLM_MODEL LLM_TIMEOUT LLM_URL MASK "
    "MODELS OFF OFFLINE RUNTIME TZ WEIGHTS"
)
_SURROUNDINGS = (*channel.SURROUNDINGS, "XDG_RUNTIME_DIR", "PGPASSFILE", "PGPASSWORD")
VARIABLES = [*(f"ERSTWHILE_{name}" for name in _SETTINGS.split()), *_SURROUNDINGS]
"""Those that the MCP server reads. Codex passes on only the ones that it is told to."""
_SPARE_SECONDS = 3
"""How much longer an agent waits for a hook than the hook waits for its answer."""


@dataclass(frozen=True)
class Agent:
    """One program. `events` maps each hook event to the tools that it is wanted for, or to None for all."""

    name: str
    title: str
    folder: Path
    servers_file: Path
    hooks_file: Path | None = None
    events: dict[str, str | None] = field(default_factory=dict)
    program: str | None = None
    scoping: tuple[str, ...] = ("--project",)
    """The arguments that give its MCP server a scope."""
    servers_key: str = "mcpServers"
    server_fields: dict[str, Any] = field(default_factory=dict)
    """What its entry for the server needs beside the command."""
    without_shell: bool = False
    """Its hooks are written as a program and a list of arguments."""
    followed: bool = False
    """No hook names its transcripts, so its history is imported as it changes."""

    @property
    def installed(self) -> bool:
        """Whether there is any sign of it on this machine."""
        return self.folder.is_dir() or self.servers_file.is_file() or bool(self.program and shutil.which(self.program))

    def server(self, program: list[str], options: list[str]) -> dict[str, Any]:
        """Its entry for the MCP server."""
        return {"command": program[0], "args": [*program[1:], "mcp", *self.scoping, *options], **self.server_fields}

    def hooks(self, program: list[str], options: list[str]) -> dict[str, dict[str, Any]]:
        """Its group of hooks for each event."""
        words = [*program, "hook", *options]
        command = {"command": words[0], "args": words[1:]} if self.without_shell else {"command": shell_line(words)}
        groups = {}
        for event, matcher in self.events.items():
            seconds = 2 if event == "SessionEnd" else math.ceil(channel.deadline()) + _SPARE_SECONDS
            hook = {"type": "command", **command, "timeout": seconds * (1000 if self.name == "gemini" else 1)}
            groups[event] = {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}
        return groups


def known_agents() -> dict[str, Agent]:
    """Every agent that can be set up, by the name that `erstwhile setup` takes."""
    makers = _claude_code, _codex, _gemini, _opencode, _cursor, _copilot_chat, _copilot_cli, _claude_desktop
    return {agent.name: agent for agent in (make() for make in makers)}


def _tools(*names: str) -> str:
    return f"^({'|'.join(names)})$"


_WATCHED = _tools(*PLANNING, *activity.EDITING, *activity.SHELLS, *activity.DELEGATING, f"mcp_.*{NAME}.*")
_TURNS: dict[str, str | None] = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"))
_STDIO = {"type": "stdio"}


def _claude_code() -> Agent:
    folder = agent_homes()[".claude"]
    servers = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    events = _TURNS | {"PreToolUse": _tools("Task", "Agent", *activity.EDITING), "SubagentStop": None}
    events |= dict.fromkeys(("PostToolUse", "PostToolUseFailure"), _WATCHED)
    files = folder, servers, folder / "settings.json"
    # On Windows its shell is Git Bash or PowerShell, and no quoted line suits both.
    return Agent(
        "claude-code", "Claude Code", *files, events, "claude", server_fields=_STDIO, without_shell=on_windows()
    )


def _codex() -> Agent:
    folder = agent_homes()[".codex"]
    folder = folder.resolve() if os.environ.get("CODEX_HOME") else folder  # as Codex spells it when it notes trust
    events = _TURNS | {"PreToolUse": _tools("apply_patch"), "PostToolUse": _WATCHED}
    events |= {"SubagentStart": None, "SubagentStop": None}
    files, fields = (folder, folder / "config.toml", folder / "hooks.json"), {"env_vars": VARIABLES}
    return Agent("codex", "Codex", *files, events, "codex", servers_key="mcp_servers", server_fields=fields)


def _gemini() -> Agent:
    folder = agent_homes()[".gemini"]
    events: dict[str, str | None] = dict.fromkeys(("SessionStart", "BeforeAgent", "AfterAgent", "PreCompress"))
    events |= {"SessionEnd": None, "AfterTool": _WATCHED}
    settings = folder / "settings.json"
    return Agent("gemini", "Gemini CLI", folder, settings, settings, events, "gemini")


def _opencode() -> Agent:
    folder = moved("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"
    plugin = folder / "plugins" / f"{NAME}.js"
    return Agent(
        "opencode", "OpenCode", folder, plugin, plugin, {"all": None}, "opencode", without_shell=True, followed=True
    )


def _cursor() -> Agent:
    folder, scoping = Path.home() / ".cursor", ("--project", "${workspaceFolder}")
    return Agent("cursor", "Cursor", folder, folder / "mcp.json", program="cursor", scoping=scoping, followed=True)


def _copilot_chat() -> Agent:
    folders = [applications() / name / "User" for name in ("Code", "Code - Insiders", "VSCodium")]
    folder = next(filter(Path.is_dir, folders), folders[0])
    named = "copilot-chat", "Copilot Chat", folder, folder / "mcp.json"
    return Agent(*named, servers_key="servers", server_fields=_STDIO, followed=True)


def _copilot_cli() -> Agent:
    folder = agent_homes()[".copilot"]
    named = "copilot-cli", "Copilot CLI", folder, folder / "mcp-config.json"
    return Agent(*named, program="copilot", server_fields={"type": "local", "tools": ["*"]}, followed=True)


def _claude_desktop() -> Agent:
    # Installed from the Microsoft Store, it sees its package's folder in place of the user's.
    packages = moved("LOCALAPPDATA", Path.home() / "AppData/Local") / "Packages"
    packaged = packages.glob("*Claude_*") if on_windows() else ()
    folder = next((one / "LocalCache" / "Roaming" for one in packaged), applications()) / "Claude"
    # Personal chats stay out of projects: this is the scope that a Claude.ai export is imported into.
    scoping = "--scope", "claude-ai"
    return Agent("claude-desktop", "Claude Desktop", folder, folder / "claude_desktop_config.json", scoping=scoping)
