"""Stop the capture that outlives an agent's hooks: the resident process, and the files that it follows."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from erstwhile.agents import channel, cold
from erstwhile.agents.responder import open_cold
from erstwhile.agents.settings_file import SettingsFile
from erstwhile.agents.setup import our_hooks
from erstwhile.agents.wiring import Agent, known_agents, shell_words
from erstwhile.errors import FormatError
from erstwhile.ingest import spool
from erstwhile.store import hooks
from erstwhile.upkeep import captured


def stores_of(agents: Iterable[Agent], db: str | None) -> list[str]:
    """The stores that these agents' hooks report to, and the one that `db` names. Ask before the hooks are removed."""
    named = []
    for path in filter(None, (agent.hooks_file for agent in agents)):
        named.append(db)
        with suppress(FormatError):  # set-up reports it
            for groups in SettingsFile(path).table("hooks").values():
                named += [channel.db_option(shell_words(str(hook["command"]))) for hook in our_hooks(groups)]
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
