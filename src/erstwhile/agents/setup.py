"""Put the hooks and the MCP server into agents' settings, or take them out. Nothing else in those files changes."""

import difflib
import os
from collections.abc import MutableMapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from erstwhile.agents import channel, codex_config, permissions
from erstwhile.agents.commands import NAME, is_our_hook, option, own_program, words_of
from erstwhile.agents.configured import Files, our_hooks
from erstwhile.agents.settings_file import SettingsFile
from erstwhile.agents.wiring import FOLLOW, Agent
from erstwhile.errors import FormatError, InputError
from erstwhile.language.secrets import mask


@dataclass(frozen=True)
class Change:
    """What set-up does to one file. `diff` is empty if it is already as wanted, or if there is a `problem`."""

    agent: str
    path: Path
    diff: str = ""
    problem: str | None = None


def store_options(db: str | None) -> list[str]:
    """The arguments that name the store, unless it is the one that an agent finds without this shell's variables."""
    if not (db or os.environ.get("ERSTWHILE_DB") or os.environ.get("XDG_DATA_HOME")):
        return []
    location = channel.resolve(db)
    if "://" in location and (":" in urlsplit(location).netloc.rpartition("@")[0] or "password=" in location):
        raise InputError("db", "holds a password, which would show in process lists; put it in ~/.pgpass instead")
    return ["--db", location]


def set_up(
    agent: Agent, options: list[str], *, remove: bool = False, allow: bool | None = None, dry_run: bool = False
) -> list[Change]:
    """Change an agent's files, each as it is at this moment, and say what was or would be done.

    The agent is also told to run the hooks and tools without asking, except those that the user has switched off.
    `allow` switches those on too, or if it is false has the agent ask before a tool runs.
    """
    files, changes = Files(), []
    for path in dict.fromkeys(filter(None, (agent.hooks_file, agent.servers_file))):
        try:
            _edit(agent, files, path, None if remove else options, allow)
            diff = _diff(files[path])
            if diff and not dry_run:
                files[path].save()
            changes.append(Change(agent.name, path, diff))
        except FormatError as error:
            files.pop(path, None)
            changes.append(Change(agent.name, path, problem=str(error)))
    return changes


def _edit(agent: Agent, files: Files, path: Path, options: list[str] | None, allow: bool | None) -> None:
    """Change the data of one file: with no `options`, take ours out."""
    file, hooks = files[path], files.get(agent.hooks_file) if agent.hooks_file else None
    wanted = None if hooks and files.has_plugin(agent) else options
    if path == agent.hooks_file:
        _merge_hooks(file, {} if wanted is None else agent.hooks(own_program(), wanted))
        if options is None or allow is False:
            permissions.revoke(agent, files)
        else:
            permissions.allow_by_rule(agent, files)
    if path == agent.servers_file:
        if wanted is not None and agent.followed:
            begun = option(words_of(files.server(agent)), FOLLOW)
            wanted = [*(begun or [FOLLOW, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"]), *wanted]
        _merge_server(file, agent.servers_key, None if wanted is None else agent.server(own_program(), wanted))
        permissions.trust_server(agent, files, allow)
        if agent.name == "codex":
            codex_config.update_grace(file, remove=options is None)
            if hooks:
                codex_config.update_trust(agent, hooks, file, allow=allow)


def _merge_hooks(file: SettingsFile, wanted: dict[str, dict[str, Any]]) -> None:
    if not wanted and not file.data.get("hooks"):
        return
    events = file.table("hooks")
    for event in [event for event in events if our_hooks(events[event])] + list(wanted):
        groups, group = events.get(event) or [], wanted.get(event)
        if not isinstance(groups, list):
            raise file.refusal(f"its hooks for {event} are not a list")
        if group and group in groups and len(our_hooks(groups)) == 1:
            continue
        events[event] = [kept for old in groups for kept in _without_ours(old)] + ([group] if group else [])
        if not events[event]:
            del events[event]
    file.drop_empty("hooks")


def _without_ours(group: Any) -> list[Any]:
    if not our_hooks([group]):
        return [group]
    others = [hook for hook in group["hooks"] if not is_our_hook(hook)]
    return [group | {"hooks": others}] if others else []


def _merge_server(file: SettingsFile, key: str, wanted: dict[str, Any] | None) -> None:
    if wanted is None:
        if file.data.get(key) and NAME in (servers := file.table(key)):
            del servers[NAME]
            file.drop_empty(key)
        return
    servers = file.table(key)
    entry = servers.get(NAME)
    if isinstance(entry, MutableMapping) and "command" in entry:  # keep what the user added, such as `env`
        if "env_vars" in wanted and isinstance(added := entry.get("env_vars"), list):
            wanted = wanted | {"env_vars": [*added, *(name for name in wanted["env_vars"] if name not in added)]}
        wanted = wanted | ({"tools": entry["tools"]} if "tools" in entry else {})
        entry.update({name: value for name, value in wanted.items() if entry.get(name) != value})
    else:
        servers[NAME] = wanted


def _diff(file: SettingsFile) -> str:
    """The lines around a change may hold other servers' keys, so they are masked."""
    name = str(file.path)
    lines = difflib.unified_diff(file.before.splitlines(), file.after().splitlines(), name, name, n=2, lineterm="")
    return mask("\n".join(lines))
