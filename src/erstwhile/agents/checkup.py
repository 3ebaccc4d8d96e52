"""Check the chain from each agent's settings to the store, for `erstwhile doctor`."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from erstwhile.agents import channel, cold
from erstwhile.agents.settings_file import SettingsFile
from erstwhile.agents.setup import our_hooks
from erstwhile.agents.wiring import NAME, Agent, known_agents, shell_words
from erstwhile.errors import ErstwhileError, FormatError
from erstwhile.ingest import spool
from erstwhile.store import Location, hooks, open_store
from erstwhile.types import from_micros

Finding = tuple[str, str, str]
"""A name; `ok`, `note` or `damage`; and the detail."""

_PATIENCE = 30


def check(location: Location = None) -> list[Finding]:
    """Run the commands that agents are set up to run on this store. What is not set up is a note, not damage."""
    where = channel.resolve(None if location is None else str(location))
    probe = _Probe(where)
    agents = [agent for agent in known_agents().values() if agent.installed]
    found = [finding for agent in agents for finding in _agent(agent, probe)]
    absent = ("agents", "note", "none found; `erstwhile setup --help` names those that it knows")
    return [*(found or [absent]), _resident(where), _capture(where)]


class _Probe:
    """Tries each distinct command once."""

    def __init__(self, location: str) -> None:
        self._location = location
        self.outcome = cache(self._outcome)

    def _outcome(self, words: tuple[str, ...]) -> tuple[str, str]:
        own = words[: next((at for at, word in enumerate(words) if word in ("hook", "mcp")), 0)]
        if not own or NAME not in own[-1] or "=" in own[0]:
            return "note", "its command was changed by hand, and was not tried"
        if not shutil.which(own[0]):
            return "damage", f"{own[0]} is gone; run `erstwhile setup` again"
        if channel.resolve(channel.db_option(list(words))) != self._location:
            return "note", "set up for another store"
        if not _exists(self._location):
            return "ok", "set up; the store will be made on first use"
        return _try_hook(words) if words[len(own)] == "hook" else _try_server(words)


def _agent(agent: Agent, probe: _Probe) -> Iterator[Finding]:
    try:
        by_plugin = _has_plugin(agent)
        commands = {"hooks": _hook_commands(agent)} if agent.hooks_file else {}
        commands["MCP"] = _server_commands(agent)
    except FormatError as error:
        yield agent.title, "note", str(error)
        return
    if not any(commands.values()):
        if not by_plugin:
            yield agent.title, "note", f"not set up; run `erstwhile setup {agent.name}`"
        else:
            yield f"{agent.title} plugin", *probe.outcome((NAME, "hook"))
        return
    if by_plugin:
        yield agent.title, "note", f"the plugin is on as well; run `erstwhile setup --remove {agent.name}`"
    for part, listed in commands.items():
        if not listed or () in listed:
            yield f"{agent.title} {part}", "note", f"incomplete; run `erstwhile setup {agent.name}`"
        for words in filter(None, listed):
            yield f"{agent.title} {part}", *probe.outcome(words)


def _has_plugin(agent: Agent) -> bool:
    plugins = SettingsFile(agent.hooks_file).table("enabledPlugins") if agent.hooks_file else {}
    return any(on and name.startswith(f"{NAME}@") for name, on in plugins.items())


def _hook_commands(agent: Agent) -> list[tuple[str, ...]]:
    """The distinct commands, with an empty one if only some of the events have any."""
    events = SettingsFile(agent.hooks_file).table("hooks") if agent.hooks_file else {}
    ours = [our_hooks(events.get(event)) for event in agent.events or ()]
    commands = list(dict.fromkeys(tuple(shell_words(str(hook["command"]))) for hooks in ours for hook in hooks))
    return commands if all(ours) or not commands else [*commands, ()]


def _server_commands(agent: Agent) -> list[tuple[str, ...]]:
    entry = SettingsFile(agent.servers_file).table(agent.servers_key).get(NAME)
    if not isinstance(entry, Mapping):
        return []
    arguments = entry.get("args")
    return [tuple(map(str, [entry.get("command"), *(arguments if isinstance(arguments, list) else [])]))]


def _try_hook(words: tuple[str, ...]) -> tuple[str, str]:
    try:
        for _ in range(3):  # the first call may only start the resident process
            event = b'{"hook_event_name": "ErstwhileCheck"}'
            done = subprocess.run(words, input=event, capture_output=True, timeout=_PATIENCE, check=True)
            with suppress(ValueError, KeyError, TypeError):
                return "ok", str(json.loads(done.stdout)["systemMessage"])
    except (OSError, subprocess.SubprocessError) as error:
        return "damage", f"{words[0]} does not run ({type(error).__name__}); run `erstwhile setup` again"
    return "note", "the hook runs but gave no answer in time"


def _try_server(words: tuple[str, ...]) -> tuple[str, str]:
    import asyncio

    import mcp

    async def count_tools() -> int:
        server = mcp.StdioServerParameters(command=words[0], args=list(words[1:]), env=dict(os.environ))
        with Path(os.devnull).open("w") as unheard:
            async with asyncio.timeout(_PATIENCE), mcp.Client(mcp.stdio_client(server, unheard)) as client:
                return len((await client.list_tools()).tools)

    try:
        return "ok", f"answers with {asyncio.run(count_tools())} tools"
    except (OSError, ExceptionGroup, mcp.MCPError):
        return "damage", f"`{shlex.join(words)}` does not answer"


def _resident(location: str) -> Finding:
    name = "resident process"
    if not channel.idle_seconds() or not (address := channel.address(location)):
        return name, "note", "there can be none here, so hooks answer from keywords only"
    pid, log = cold.resident_pid(address), Path(f"{address}.log")
    state = f"running as process {pid}" if pid else "not running; the next hook starts it"
    with suppress(OSError):
        if log.stat().st_size:
            return name, "note", f"{state}; it has logged problems in {log}"
    return name, "ok", state


def _capture(location: str) -> Finding:
    folder = spool.folder(location)
    if waiting := len(spool.waiting(folder)):
        return "capture", "note", f"{waiting:,} events wait in {folder}; the next hook stores them"
    if refused := len(spool.waiting(folder, spool.REFUSED)):
        return (
            "capture",
            "note",
            f"{refused:,} events could not be stored; they are the {spool.REFUSED} files in {folder}",
        )
    with suppress(ErstwhileError):  # the store's own checks say why
        if _exists(location):
            with closing(open_store(location)) as store:
                if at := hooks.last_event(store):
                    return "capture", "ok", f"a hook last reported at {from_micros(at):%Y-%m-%d %H:%M} UTC"
    return "capture", "note", "no hook has reported to this store"


def _exists(location: str) -> bool:
    return "://" in location or Path(location).exists()
