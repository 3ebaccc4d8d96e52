"""How a tool call is worded as a record, and what such a record says. Hooks use this: standard library only."""

import json
import re
from typing import NamedTuple

RAN, CHANGED, TRIED, CALLED = "Ran: ", "Changed ", "Tried to change ", "Called "
FAILED, ENDED, COMMITTED = "Failed: ", "The output ended: ", "Committed "
PLANNED, TO_DO, TASK = "Planned: ", "To do:", "Task "
OPENINGS = (RAN, CHANGED, TRIED, CALLED, FAILED, ENDED, COMMITTED, PLANNED, TO_DO, TASK)

# At the start of a command or after a runner, so that `grep pytest` and `echo git push` count for nothing.
_RUNS = r"(?:^|[;&|(])[ \t]{0,20}(?:(?:\w{1,40}=\S{0,200}|(?:uv|poetry|pdm) run|uvx|npx|time|bundle exec) ){0,6}"
PROGRAM = rf"{_RUNS}(?:[\w./~-]{{0,200}}/)?(?:python[\d.]{{0,5}} -m )?"
GIT = rf"{PROGRAM}git(?: -[Cc] \S{{1,200}}){{0,4}}"
_FAILURE = re.compile(rf"(?:\A|\n)(?:{FAILED}|{FAILED.rstrip(': ')}\Z)")
_COMMITS = re.compile(r"\bgit(?: -[Cc] \S{1,200}){0,4} commit\b")


class Done(NamedTuple):
    """What one record says that a tool did."""

    command: str = ""
    files: tuple[str, ...] = ()
    """Those that it changed."""
    error: str | None = None
    """None unless it failed."""

    @property
    def commits(self) -> bool:
        """Whether it made a commit."""
        return self.error is None and bool(_COMMITS.search(self.command))


def done(text: str, meta: str | None = None) -> Done:
    """Read a tool's record. Its words are enough, so records from before calls had fields are understood too."""
    fields = json.loads(meta) if meta else {}
    split = None if fields.get("exit") == 0 else _FAILURE.search(text)
    what, error = (text[: split.start()], text[split.end() :]) if split else (text, None)
    files: list[str] = []
    if what.startswith(CHANGED) and error is None:
        stated = fields.get("files")
        files = list(map(str, stated)) if isinstance(stated, list) else what.removeprefix(CHANGED).split(", ")
    command = what.removeprefix(RAN) if what.startswith(RAN) else ""
    return Done(command, tuple(files), error)
