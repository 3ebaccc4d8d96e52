"""Stop the capture that outlives an agent's hooks: the resident process, and the files that it follows."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from erstwhile.agents import channel, cold
from erstwhile.agents.configured import Files
from erstwhile.agents.responder import open_cold
from erstwhile.agents.wiring import Agent, known_agents
from erstwhile.errors import FormatError
from erstwhile.ingest import spool
from erstwhile.store import hooks
from erstwhile.upkeep import captured


def stores_of(agents: Iterable[Agent], db: str | None) -> list[str]:
    """The stores that these agents' hooks report to, and the one that `db` names. Ask before the hooks are removed."""
    named = []
    for agent in (agent for agent in agents if agent.hooks_file):
        named.append(db)
        with suppress(FormatError):  # set-up reports it
            for commands in Files().hook_commands(agent).values():
                named += [channel.db_option(list(words)) for words in commands]
    return list(dict.fromkeys(map(channel.resolve, named)))


def stop_capture(location: str, removed: Iterable[Agent]) -> None:
    """Store what hooks have already reported, and follow only the other agents' own files from then on.

    Nothing says which agent named a project's document, so those are dropped too, until a hook names them again.
    """
    if address := channel.address(location):
        cold.stop_resident(address)
    if "://" not in location and not Path(location).exists() and not spool.waiting(spool.folder(location)):
        return
    others = known_agents().keys() - {agent.name for agent in removed}
    folders = [known_agents()[name].folder for name in others]
    with open_cold(location) as memory:
        captured.drain(memory.engine)  # or a waiting event would have its files followed again
        paths = [file.path for file in hooks.followed(memory.engine.store, 0)]
        hooks.unfollow(
            memory.engine.store, [path for path in paths if not any(map(Path(path).is_relative_to, folders))]
        )
