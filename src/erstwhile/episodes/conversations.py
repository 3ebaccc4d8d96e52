"""A conversation as a piece of work: what was asked, what came of it, and what was left open."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from erstwhile.episodes import calls, exchanges
from erstwhile.episodes.exchanges import Exchange
from erstwhile.language import prompts
from erstwhile.language.display import one_line
from erstwhile.store import episodes, records
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.types import Source

_READ = 4_000
"""Characters of each turn."""
_NAMED_COMMIT = re.compile(
    r"(?:(?i:commit|pushed)\w*[^\n]{0,60}?[ (]|[`*])((?=[a-f]*\d)[0-9a-f]{7,12}|[0-9a-f]{40})\b(?![-/.]\w)"
)
_OPEN_WIDTH, _ALL = 200, 10**9


@dataclass
class Conversation:
    """Its turns in order, each cut to its first few thousand characters. There is at least one."""

    turns: list[Row]

    @cached_property
    def exchanges(self) -> list[Exchange]:
        """In order."""
        return exchanges.split(self.turns)

    @property
    def request(self) -> Row | None:
        """The first thing asked that has a subject."""
        asked = [one.request for one in self.exchanges if one.request]
        return next((turn for turn in asked if not prompts.only_steers(turn.text)), next(iter(asked), None))

    @property
    def outcome(self) -> Row | None:
        """The last closing reply."""
        return next((one.reply for one in reversed(self.exchanges) if one.reply), None)

    @property
    def calls(self) -> list[calls.Done]:
        """What each tool call did, in order."""
        return [call for one in self.exchanges for call in one.calls.values()]

    @property
    def commits(self) -> list[str]:
        """The hashes of its commits."""
        found = [commit for one in self.exchanges for commit in commits_of(one)]
        return list({commit[:7]: commit for commit in found}.values())

    @property
    def left_open(self) -> list[tuple[Row, str]]:
        """Unfinished to-dos, a plan that no edit followed, and a last request with no reply, each with its turn."""
        steps: dict[object, list[tuple[Row, str]]] = {}
        for turn in filter(exchanges.is_call, self.turns):
            meta = json.loads(turn.meta or "{}")
            if "task" in meta:
                words = turn.text.removeprefix(calls.TO_DO).strip()
                steps[str(meta["task"]) or turn.n] = [(turn, words)] if meta.get("open") else []
            elif turn.text.startswith(calls.TO_DO):
                steps[calls.TO_DO] = [(turn, line) for line in turn.text.split("\n- ")[1:]]
            elif turn.text.startswith(calls.PLANNED):
                title = prompts.title(turn.text.removeprefix(calls.PLANNED))
                steps[calls.PLANNED] = [] if meta.get("refused") else [(turn, title)]
            elif calls.done(turn.text, turn.meta).files:
                steps.pop(calls.PLANNED, None)
        last = self.exchanges[-1]
        if last.request and not last.reply and not prompts.only_steers(last.request.text):
            steps[Source.OPERATOR] = [(last.request, prompts.title(last.request.text))]
        return [(turn, one_line(words, _OPEN_WIDTH)) for entries in steps.values() for turn, words in entries]

    def asked_for(self, exchange: Exchange) -> Row | None:
        """An exchange's request or, where that only says to go on, the last one that says what about."""
        earlier = self.exchanges[: self.exchanges.index(exchange) + 1]
        asked = (one.request for one in reversed(earlier) if one.request)
        return next((turn for turn in asked if not prompts.only_steers(turn.text)), exchange.request)


def commits_of(exchange: Exchange) -> Iterator[str]:
    """The hashes that git printed or, where its output was cut or swallowed, that the agent then reported."""
    awaited = False
    for turn in exchange.turns:
        printed = json.loads(turn.meta or "{}").get("commit") if turn.n in exchange.calls else None
        if printed or (turn.n in exchange.calls and exchange.calls[turn.n].commits):
            awaited = not printed
            yield from [str(printed)] if printed and not turn.text.startswith(calls.COMMITTED) else []
        elif awaited and turn.source == Source.AGENT and (named := _NAMED_COMMIT.search(turn.text)):
            awaited = False
            yield named[1]


def load(store: Store, scope: str, session: str, now: int | None, most: int = _ALL) -> Conversation | None:
    """A conversation's last `most` turns at `now`, less those that are retired. None if no turn is left."""
    turns = episodes.preceding(store, scope, session, now, most, _READ)[::-1]
    retired = records.retired(store, now, [turn.n for turn in turns]) if turns else set()
    kept = [turn for turn in turns if turn.n not in retired]
    return Conversation(kept) if kept else None


def latest(
    store: Store,
    scope: str,
    now: int | None,
    between: tuple[int, int] | None = None,
    file: str | None = None,
    most: int = _ALL,
) -> Iterator[Conversation]:
    """The conversations that a read in `scope` sees, newest first: with a turn `between`, that changed `file`."""
    since, stop = between or (None, None)
    until = min((at for at in (now, stop and stop - 1) if at is not None), default=None)
    if file is None:
        names = episodes.conversations(store, records.stretch(store, scope, since, until))
    else:
        selected = records.selection(scope, since=since, until=until)
        edits = episodes.calls_with(store, selected, calls.CHANGED, max(_levels(file), key=len, default=""))
        changing = (row for row in edits if any(is_file(file, one) for one in calls.done(row.text, row.meta).files))
        names = iter(dict.fromkeys((row.scope, row.session or "") for row in changing))
    return filter(None, (load(store, *name, now, most) for name in names))


def is_file(wanted: str, recorded: str) -> bool:
    """Whether a path names a recorded file or a folder above it. Either may be given from the project's folder."""
    asked, held = _levels(wanted), _levels(recorded)
    if not asked or not held:
        return False
    if not is_absolute(recorded) and is_absolute(wanted):
        return asked[-len(held) :] == held
    starts = [0] if is_absolute(wanted) else range(len(held))
    return any(held[start : start + len(asked)] == asked for start in starts)


def in_project(path: str, scope: str) -> str:
    """A recorded path from its project's folder on, as far as the scope, "api" or "api-3f9c2e", names that."""
    levels, name = _levels(path), scope.rpartition("/")[2].casefold()
    above = [place for place, level in enumerate(levels[:-1]) if level.casefold() in (name, name.rpartition("-")[0])]
    return "/".join(levels[above[0] + 1 :]) if above and is_absolute(path) else path


def _levels(path: str) -> list[str]:
    return [level for level in re.split(r"[/\\]", path.strip()) if level not in ("", ".")]


def is_absolute(path: str) -> bool:
    """On any system, since a history may come from another."""
    return bool(re.match(r"[/\\]|[A-Za-z]:[/\\]", path))
