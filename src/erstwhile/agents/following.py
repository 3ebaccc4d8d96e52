"""Import the histories of agents whose hooks name no transcript, as those change.

Set-up notes in the agent's entry for the MCP server when this began. So nothing older is taken unasked, and it ends
with the entry, even in a process that is still running.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NoReturn

from filelock import FileLock, Timeout

from erstwhile.agents import channel
from erstwhile.agents.commands import option, words_of
from erstwhile.agents.configured import Files
from erstwhile.agents.logbook import surviving
from erstwhile.agents.wiring import FOLLOW, Agent, known_agents
from erstwhile.errors import FormatError
from erstwhile.index.engine import Engine
from erstwhile.ingest import spool
from erstwhile.ingest.files import files_under
from erstwhile.ingest.importer import Import, resolved
from erstwhile.ingest.layouts import places
from erstwhile.ingest.reader import File
from erstwhile.ingest.watch import Stamps, stamps_of
from erstwhile.upkeep import captured

PAUSE, REST = 2.0, 20
"""After a look comes a pause of this many seconds, and of `REST` times as long as the look took."""


class Follower:
    """Follows for one store. Of several processes, one imports at a time."""

    def __init__(self, engine: Engine, location: str, *, wait: bool) -> None:
        self._engine, self._location, self._wait = engine.unbound(), location, wait
        self._seen: Stamps = {}

    def look(self) -> None:
        """Import what has changed since the last look."""
        for agent, since in self._followed():
            files = [
                one for place in places(agent.title) for one in files_under(resolved(place)) if isinstance(one, File)
            ]
            # Hooks should get to a turn first: only a live turn can make a promise or pin a priority.
            files = [one for one in files if not agent.events or abs(time.time() - one.modified.timestamp()) > PAUSE]
            now = stamps_of(files)
            if changed := [one for one in files if one.modified >= since and self._seen.get(one.name) != now[one.name]]:
                folder = spool.folder(self._location)
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(Timeout), FileLock(folder / "following.lock", timeout=0):
                    captured.drain(self._engine)
                    Import(self._engine, wait=self._wait, since=since).take(changed, named=False)
                    self._seen |= {one.name: now[one.name] for one in changed}

    def run(self) -> NoReturn:
        """Look again and again."""
        while True:
            started = time.thread_time()
            with surviving("following histories"):
                self.look()
            time.sleep(PAUSE + min((time.thread_time() - started) * REST, 60))

    def _followed(self) -> Iterator[tuple[Agent, datetime]]:
        for agent in known_agents().values():
            with suppress(FormatError, ValueError):
                words = words_of(Files().server(agent)) if agent.followed else ()
                if (since := option(words, FOLLOW)) and channel.resolve(channel.db_option([*words])) == self._location:
                    yield agent, datetime.fromisoformat(since[1]).astimezone()
