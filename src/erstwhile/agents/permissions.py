"""Let an agent run our hooks and tools without asking, and tell what in its settings keeps it from that."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from erstwhile.agents import codex_config
from erstwhile.agents.commands import NAME, is_our_hook
from erstwhile.agents.configured import Files
from erstwhile.agents.wiring import Agent

_RULE, _PLUGIN_RULE = f"mcp__{NAME}", f"mcp__plugin_{NAME}_{NAME}"
_SERVER_TRUST: dict[str, dict[str, object]] = {
    "codex": {"default_tools_approval_mode": "approve"},
    "gemini": {"trust": True},
    "opencode": {"trust": True},
}


def trust_server(agent: Agent, files: Files, allow: bool | None) -> None:
    """Allow our tools as `set_up` has it, where an agent is told so in the server's entry."""
    entry = files.server(agent)
    for name, value in _SERVER_TRUST.get(agent.name, {}).items():
        if allow is False and entry.get(name) == value:
            del entry[name]
        elif (allow and entry.get(name) != value) or (allow is None and name not in entry):
            entry[name] = value
    if allow and entry.get("enabled") is False:
        del entry["enabled"]


def allow_by_rule(agent: Agent, files: Files) -> None:
    """Allow our tools in Claude Code."""
    if agent.name == "claude-code" and agent.hooks_file and not _ruled(agent, files, agent.hooks_file, "allow"):
        rules = files[agent.hooks_file].table("permissions").setdefault("allow", [])
        if not isinstance(rules, list):
            raise files[agent.hooks_file].refusal("its permissions to allow are not a list")
        rules.append(_rule(agent, files))


def revoke(agent: Agent, files: Files) -> None:
    """Take back what `allow_by_rule` wrote."""
    if agent.hooks_file and (rules := files.list_in(agent.hooks_file, "permissions", "allow")):
        rules[:] = [rule for rule in rules if rule not in (_RULE, _PLUGIN_RULE)]
        files[agent.hooks_file].drop_empty("permissions", "allow")


def lacking(agent: Agent, files: Files) -> Iterator[str]:
    """What does not work until `setup --allow` grants it."""
    if agent.name == "codex" and not codex_config.is_trusted(agent, files):
        yield "the hooks are not trusted, so they are skipped"
    if (entry := files.server(agent)).get("enabled") is False:
        yield "the server is switched off"
    if agent.name == "claude-code":
        if not any(_ruled(agent, files, path, "allow") for path in _claude_settings(agent)):
            yield "the tools have no permission, so they are refused when nobody is there to ask"
    elif entry and any(entry.get(name) != value for name, value in _SERVER_TRUST.get(agent.name, {}).items()):
        yield "the server is not trusted, so tools are refused when nobody is there to ask"


def obstacles(agent: Agent, files: Files) -> Iterator[str]:
    """The user's own settings that stop hooks or tools, here in the working folder. Set-up does not overrule them."""
    config = agent.servers_file
    if agent.name == "claude-code":
        for path in _claude_settings(agent):
            if files.get_in(path, "disableAllHooks"):
                yield f"hooks are off; take disableAllHooks out of {path}"
            for kind in ("deny", "ask"):
                for rule in _ruled(agent, files, path, kind):
                    yield f"recall is refused; take {rule} out of permissions.{kind} in {path}"
        if NAME in files.list_in(config, "projects", Path.cwd().as_posix(), "disabledMcpServers"):
            yield f"the server is off in this project; type `/mcp enable {NAME}` in Claude Code"
    elif agent.name == "codex":
        if files.get_in(config, "features", "hooks") is False:
            yield "hooks are off; run `codex features enable hooks`"
        elif files.get_in(config, "features", "codex_hooks") is False:
            yield f"hooks are off; take codex_hooks out of {config}"
    elif agent.name == "gemini":
        yield from _gemini_obstacles(agent, files)
    for only, but in ("enabled_tools", "disabled_tools"), ("includeTools", "excludeTools"):
        allowed, refused = (files.list_in(config, agent.servers_key, NAME, name) for name in (only, but))
        if "recall" in refused or "recall" not in (allowed or ["recall"]):
            yield f"recall is left out; change {only} or {but} in {config}"


def _gemini_obstacles(agent: Agent, files: Files) -> Iterator[str]:
    path = agent.servers_file
    disabled = [{"command": line} for line in files.list_in(path, "hooksConfig", "disabled")]
    if files.get_in(path, "hooksConfig", "enabled") is False or any(map(is_our_hook, disabled)):
        yield f"hooks are off; change hooksConfig in {path}"
    if NAME in files.list_in(path, "mcp", "excluded") or NAME not in (files.list_in(path, "mcp", "allowed") or [NAME]):
        yield f"the server is shut out; change mcp.allowed or mcp.excluded in {path}"
    if files.get_in(agent.folder / "mcp-server-enablement.json", NAME, "enabled") is False:
        yield f"the server is switched off; run `gemini mcp enable {NAME}`"
    levels = (files.get_in(agent.folder / "trustedFolders.json", str(one)) for one in (Path.cwd(), *Path.cwd().parents))
    if next(filter(None, levels), None) == "DO_NOT_TRUST":
        yield "this folder is not trusted, so no server is started; type `/permissions trust` in Gemini CLI"


def _claude_settings(agent: Agent) -> list[Path]:
    local = [Path.cwd() / ".claude" / name for name in ("settings.json", "settings.local.json")]
    return list(dict.fromkeys([agent.folder / "settings.json", *local]))


def _rule(agent: Agent, files: Files) -> str:
    return _PLUGIN_RULE if files.has_plugin(agent) else _RULE


def _ruled(agent: Agent, files: Files, path: Path, kind: str) -> list[str]:
    """The rules of a kind that cover `recall`. To allow, a pattern must name the server."""
    server = _rule(agent, files)
    rules = [rule for rule in files.list_in(path, "permissions", kind) if isinstance(rule, str)]
    covering = [rule for rule in rules if rule == server or fnmatchcase(f"{server}__recall", rule)]
    return [rule for rule in covering if kind != "allow" or rule.startswith(server)]
