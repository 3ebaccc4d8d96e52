"""What Codex's `config.toml` needs beside the server: trust in our hooks, and time for the server to start."""

import hashlib
import json
import re
from collections.abc import Iterator, MutableMapping
from typing import Any, NamedTuple

import tomlkit

from erstwhile.agents.commands import is_our_hook
from erstwhile.agents.configured import Files
from erstwhile.agents.settings_file import SettingsFile
from erstwhile.agents.wiring import Agent

GRACE = "mcp_optional_startup_grace_ms"
"""How long the first turn waits for the servers. After its default of one second, it goes without their tools."""
_GRACE_MS, _OURS = 10_000, "for erstwhile"
_DEFAULT_TIMEOUT = 600


class _Hook(NamedTuple):
    """Codex notes trust under a hook's `place` in its file, as the `digest` of its definition."""

    place: str
    digest: str
    ours: bool


def _hooks(agent: Agent, data: Any) -> Iterator[_Hook]:
    events = data.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        name = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
        for first, group in _objects(groups):
            for second, hook in _objects(group.get("hooks")):
                definition = {"event_name": name, "hooks": [{"async": False, "timeout": _DEFAULT_TIMEOUT} | hook]}
                definition |= {"matcher": group["matcher"]} if "matcher" in group else {}
                text = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
                digest = "sha256:" + hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
                yield _Hook(f"{agent.hooks_file}:{name}:{first}:{second}", digest, is_our_hook(hook))


def _objects(listed: object) -> list[tuple[int, dict[str, Any]]]:
    return [pair for pair in enumerate(listed) if isinstance(pair[1], dict)] if isinstance(listed, list) else []


def is_trusted(agent: Agent, files: Files) -> bool:
    """Whether Codex runs all our hooks."""
    ours = (hook for hook in _hooks(agent, files.get_in(agent.hooks_file)) if hook.ours)
    states = ((hook, files.get_in(agent.servers_file, "hooks", "state", hook.place) or {}) for hook in ours)
    return all(
        isinstance(state, MutableMapping) and state.get("trusted_hash") == hook.digest and state.get("enabled", True)
        for hook, state in states
    )


def update_trust(agent: Agent, hooks: SettingsFile, config: SettingsFile, *, allow: bool | None) -> None:
    """Follow a change to `hooks`: trust ours as `set_up` has it, and keep the trust in others that have moved."""
    before, after = list(_hooks(agent, hooks.as_read())), list(_hooks(agent, hooks.data))
    states = config.table("hooks", "state")
    noted = {hook.place: states[hook.place] for hook in before if hook.place in states}
    places = {hook.digest: hook.place for hook in after if hook.ours}
    moves = {hook.place: places.get(hook.digest) for hook in before if hook.ours}
    theirs = ([hook.place for hook in listed if not hook.ours] for listed in (before, after))
    moves |= dict(zip(*map(_by_event, theirs), strict=True))
    wanted = {new: noted[old] for old, new in moves.items() if new and old in noted}
    for hook in (hook for hook in after if hook.ours and allow is not False):
        state = wanted.get(hook.place)
        wanted[hook.place] = (dict(state) if isinstance(state, MutableMapping) and not allow else {}) | {
            "trusted_hash": hook.digest
        }
    for place in noted.keys() - wanted.keys():
        del states[place]
    for place, state in wanted.items():
        if states.get(place) != state:
            states[place] = dict(state) if isinstance(state, MutableMapping) else state
    config.drop_empty("hooks", "state")


def _by_event(places: list[str]) -> list[str]:
    return sorted(places, key=lambda place: place.rsplit(":", 2)[0])


def update_grace(config: SettingsFile, *, remove: bool) -> None:
    """Give servers time to start, unless the user has said how much. The comment marks the line as ours."""
    if not remove and GRACE not in config.data:
        config.data[GRACE] = tomlkit.integer(_GRACE_MS).comment(_OURS)
    elif remove and re.search(rf"^{GRACE} = {_GRACE_MS} +# {_OURS}", config.before, re.MULTILINE):
        config.data.pop(GRACE, None)
