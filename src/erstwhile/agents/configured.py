"""Read what an agent's settings say of erstwhile now."""

from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

from erstwhile.agents.commands import NAME, is_our_hook, words_of
from erstwhile.agents.plugin_file import PluginFile
from erstwhile.agents.settings_file import SettingsFile
from erstwhile.agents.wiring import Agent


class Files(dict[Path, SettingsFile]):
    """Settings files, each read when it is first asked for. One that cannot be read raises `FormatError`."""

    def __missing__(self, path: Path) -> SettingsFile:
        self[path] = PluginFile(path) if path.suffix == ".js" else SettingsFile(path)
        return self[path]

    def get_in(self, path: Path | None, *names: str) -> Any:
        """The value under some names in a file, or None."""
        value = self[path].data if path else None
        for name in names:
            value = value.get(name) if isinstance(value, Mapping) else None
        return value

    def list_in(self, path: Path, *names: str) -> list[Any]:
        """The list under some names in a file, or an empty one."""
        return value if isinstance(value := self.get_in(path, *names), list) else []

    def server(self, agent: Agent) -> MutableMapping[str, Any]:
        """Its entry for our MCP server, or an empty one."""
        entry = self.get_in(agent.servers_file, agent.servers_key, NAME)
        return entry if isinstance(entry, MutableMapping) else {}

    def hook_commands(self, agent: Agent) -> dict[str, list[tuple[str, ...]]]:
        """Our commands for each event that has any."""
        events = self.get_in(agent.hooks_file, "hooks")
        found = {event: our_hooks(groups) for event, groups in events.items()} if isinstance(events, dict) else {}
        return {event: list(map(words_of, hooks)) for event, hooks in found.items() if hooks}

    def has_plugin(self, agent: Agent) -> bool:
        """Whether Claude Code has our plugin, which brings the hooks and the server itself."""
        plugins = self.get_in(agent.hooks_file, "enabledPlugins")
        return isinstance(plugins, dict) and any(on and name.startswith(f"{NAME}@") for name, on in plugins.items())


def our_hooks(groups: object) -> list[dict[str, Any]]:
    """Our entries among the groups of hooks for one event."""
    listed = [group.get("hooks") for group in groups if isinstance(group, dict)] if isinstance(groups, list) else []
    return [hook for hooks in listed if isinstance(hooks, list) for hook in hooks if is_our_hook(hook)]
