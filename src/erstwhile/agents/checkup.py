"""Check the chain from each agent's settings to the store, for `erstwhile doctor`."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from erstwhile.agents import channel, codex_config, cold, permissions
from erstwhile.agents.commands import NAME, option, shell_line, words_of
from erstwhile.agents.configured import Files
from erstwhile.agents.wiring import FOLLOW, Agent, known_agents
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
            return "damage", f"{own[0]} is gone"
        if channel.resolve(channel.db_option(list(words))) != self._location:
            return "note", "set up for another store"
        if not _exists(self._location):
            return "ok", "set up; the store will be made on first use"
        return _try_hook(words) if words[len(own)] == "hook" else _try_server(words)


def _agent(agent: Agent, probe: _Probe) -> Iterator[Finding]:
    try:
        yield from _chain(agent, Files(), probe)
    except FormatError as error:
        yield agent.title, "note", str(error)


def _chain(agent: Agent, files: Files, probe: _Probe) -> Iterator[Finding]:
    """Each link from the agent's settings to the store: hooks, server, permissions."""
    events, entry, by_plugin = files.hook_commands(agent), files.server(agent), files.has_plugin(agent)
    parts = {"hooks": list(dict.fromkeys(words for listed in events.values() for words in listed))}
    parts = (parts if agent.hooks_file else {}) | {"MCP": [words_of({"args": [], **entry})] if entry else []}
    commands = [words for listed in parts.values() for words in listed]
    # Without the store's name, set-up would point the agent at the default one.
    store = option(commands[0], "--db") if commands else []
    mend = f"run `{shell_line([NAME, 'setup', agent.name, *store])}`"
    if by_plugin:
        yield f"{agent.title} plugin", *probe.outcome((NAME, "hook"))
        if commands:
            yield agent.title, "note", f"it is set up beside the plugin, so hooks run twice; {mend}"
    elif not commands:
        yield agent.title, "note", f"not set up; {mend}"
        return
    else:
        whole = {"hooks": events.keys() >= agent.events.keys(), "MCP": _is_current(agent, files)}
        for part, listed in parts.items():
            for state, detail in map(probe.outcome, listed):
                yield f"{agent.title} {part}", state, f"{detail}; {mend}" if state == "damage" else detail
            if not whole[part]:
                yield f"{agent.title} {part}", "note", f"{'out of date' if listed else 'missing'}; {mend}"
    allow = f"run `{shell_line([NAME, 'setup', agent.name, '--allow', *store])}`"
    faults = [
        *(f"{fault}; {allow}" for fault in permissions.lacking(agent, files)),
        *permissions.obstacles(agent, files),
    ]
    yield from ((f"{agent.title} permissions", "note", fault) for fault in faults)
    if not faults and agent.hooks_file:
        yield f"{agent.title} permissions", "ok", "hooks and tools may run unasked"


def _is_current(agent: Agent, files: Files) -> bool:
    """Whether the server's entry has all that this release's set-up gives it."""
    entry, file = files.server(agent), files[agent.servers_file]
    if agent.name == "codex":
        passed = files.list_in(file.path, agent.servers_key, NAME, "env_vars")
        return codex_config.GRACE in file.data and all(name in passed for name in agent.server_fields["env_vars"])
    return bool(entry) and file.after() == file.before and (FOLLOW in words_of(entry) or not agent.followed)


def _try_hook(words: tuple[str, ...]) -> tuple[str, str]:
    try:
        for _ in range(3):  # the first call may only start the resident process
            event = b'{"hook_event_name": "ErstwhileCheck"}'
            done = subprocess.run(words, input=event, capture_output=True, timeout=_PATIENCE, check=True)
            with suppress(ValueError, KeyError, TypeError):
                return "ok", str(json.loads(done.stdout)["systemMessage"])
    except (OSError, subprocess.SubprocessError) as error:
        return "damage", f"{words[0]} does not run ({type(error).__name__})"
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
