"""What an agent is shown at the start of a session, and before each prompt."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from erstwhile.context import blocks, chat, memories
from erstwhile.context.blocks import Turn
from erstwhile.context.fence import attribution, excerpt, fenced, inert
from erstwhile.context.layout import Block, Line, fit, share_out
from erstwhile.context.trace import Trace, Window
from erstwhile.errors import ModelError
from erstwhile.index.engine import Engine
from erstwhile.knowledge import unread
from erstwhile.language import prompts
from erstwhile.language.fields import checked_text, label, whole_number
from erstwhile.language.prompts import Gist
from erstwhile.language.secrets import mask
from erstwhile.recall.query import Query
from erstwhile.recall.results import Hit
from erstwhile.store import records
from erstwhile.store.activity import MEMORIES, Item
from erstwhile.store.protocol import View
from erstwhile.store.where import parse_where
from erstwhile.types import When, present

_WEIGHTS = {
    **{"priorities": 2, "intentions": 2, "profile": 5, MEMORIES: 6},
    **{"own_record": 2, "handover": 3, "operator_words": 2},
}
"""The blocks in the order shown, each with its claim on a budget that cannot hold everything."""
_MEMORY_WIDTH = 620
_PROFILE_ROOM = 1_000
"""In characters, however large the budget."""
_WAITED_FOR = 1_000
"""The most unread records that a turn with no session waits for."""
_MOST_BYTES = 9_500
"""Of the blocks that open a session. Codex cuts short a hook's text at 10,000 bytes of UTF-8."""
_FENCE = len(fenced("")) - 1


@dataclass(frozen=True)
class Context:
    """`text` is ready to put in front of an agent, and empty if there is nothing to say."""

    text: str
    hits: list[Hit]
    """The memories in it that were chosen for the prompt, most relevant first."""
    blocks: tuple[str, ...] = ()
    """The names of the blocks that it holds."""
    notices: tuple[str, ...] = ()
    """Anything that made the choice less than it should be, such as a missing model."""


def context(
    engine: Engine,
    trace: Trace,
    prompt: str | Sequence[object],
    *,
    session: str | None = None,
    scope: str | None = None,
    now: When | None = None,
    budget: int = 1500,
    where: object = None,
) -> Context:
    """The context for one prompt. A session that has not had its opening blocks gets them too.

    A list of messages shows by itself what the model has in view, so no state is kept for it.
    """
    room, is_chat = whole_number("budget", budget, 0, 10**9), isinstance(prompt, list | tuple)
    turn, window = _turn(engine, trace, None if is_chat else session, scope, now)
    turn = turn._replace(where=parse_where(where))
    if is_chat:
        label("session", session)
        text, gist, given = chat.read(engine, prompt)
        return _assemble(turn._replace(given=given), trace, window, text, gist, room)
    blank = isinstance(prompt, str) and not prompt.strip("\0 \t\r\n").strip()
    text = "" if blank else mask(checked_text("prompt", prompt))
    return _assemble(turn, trace, window, text, prompts.read(text), room)


def session_start(
    engine: Engine,
    trace: Trace,
    *,
    session: str | None,
    scope: str | None = None,
    compacted: bool = False,
    now: When | None = None,
    budget: int = 6000,
) -> Context:
    """The blocks that open a session, once, and once more each time that it is `compacted`."""
    room = whole_number("budget", budget, 0, 10**9)
    if compacted and session:
        trace.compacted(session, scope=scope)
    turn, window = _turn(engine, trace, session, scope, now)
    if turn.session and window.opened:
        return Context("", [])
    return _assemble(turn, trace, window._replace(opened=False), "", Gist(()), room, _MOST_BYTES)


def _turn(engine: Engine, trace: Trace, session: object, scope: object, now: object) -> tuple[Turn, Window]:
    name, path = label("session", session), engine.scope(scope)
    window = trace.window(name, path) if name else Window(True, frozenset(), None)
    return Turn(engine, name, path, engine.optional_instant("now", now), window.since), window


def _assemble(
    turn: Turn, trace: Trace, window: Window, prompt: str, gist: Gist, budget: int, most_bytes: float = math.inf
) -> Context:
    notices: list[str] = []
    # A hook cannot wait. An application would rather wait once than miss an allergy.
    most = unread.AT_ONCE if turn.session else _WAITED_FOR
    is_shown = turn.session is None or not window.opened
    fresh = is_shown and not any(unread.are_more(turn.engine, stage, turn.scope, most) for stage in unread.STAGES)
    if not fresh or "profile" in turn.engine.off:
        unread.keep_up(turn.engine, turn.scope, opening=not window.opened)
    makers: dict[str, Callable[[], list[Line]]] = {
        "priorities": lambda: blocks.priorities(turn),
        "intentions": lambda: blocks.intentions(turn),
        "profile": lambda: _profile(turn, budget, notices, fresh=fresh) if is_shown else [],
        MEMORIES: lambda: _memories(turn, window, memories.choose(turn, prompt, gist, notices)),
    }
    if not window.opened:
        inherited = cache(lambda: [] if "handover" in turn.engine.off else blocks.handed_over(turn, budget))
        makers["own_record"] = lambda: blocks.last_work(turn, inherited())
        makers["handover"] = inherited
        makers["operator_words"] = lambda: blocks.standing_rules(turn)
    made = {name: _passing(turn, make()) for name, make in makers.items() if name not in turn.engine.off}
    weighted = list(zip(_unrepeated(list(made.values())), map(_WEIGHTS.__getitem__, made), strict=True))
    fitted = _without_echo(_fitted(weighted, max(budget - _FENCE, 0), most_bytes))
    lines = [line for block in fitted for line in block.lines]
    if turn.session and (turn.now is None or turn.now <= present()):  # a look ahead uses up nothing
        query = Query(gist.text, View(turn.scope, turn.now), history=False)
        trace.injected(query, turn.session, list(map(_item, lines)), opened=not window.opened)
    body = "".join(block.text for block in fitted).removesuffix("\n")
    hits = [replace(hit, rank=rank) for rank, hit in enumerate(filter(None, (line.hit for line in lines)), 1)]
    shown = tuple(dict.fromkeys(line.block for line in lines))
    return Context(fenced(body) if body else "", hits, shown, tuple(dict.fromkeys(notices)))


def _fitted(weighted: Sequence[tuple[Sequence[Line], float]], room: int, most_bytes: float) -> list[Block]:
    """The blocks in `room` characters, or in fewer if those are more than `most_bytes` with their fence."""
    while True:
        fitted = share_out(weighted, room)
        text = "".join(block.text for block in fitted)
        size = _FENCE + len(text.encode("utf-8", "replace"))
        if size <= most_bytes:
            return fitted
        room = int(len(text) * most_bytes / size * 0.98)


def _profile(turn: Turn, budget: int, notices: list[str], *, fresh: bool) -> list[Line]:
    try:
        lines = blocks.person(turn, min(budget, _PROFILE_ROOM), fresh=fresh)
    except ModelError as error:
        notices.append(f"what was said lately is not in the profile: {error}")
        lines = blocks.person(turn, min(budget, _PROFILE_ROOM), fresh=False)
    return list(fit(lines, _PROFILE_ROOM).lines)


def _without_echo(fitted: list[Block]) -> list[Block]:
    """Without the items of the profile that a memory shows too. Only now is it known which memories have room."""
    shown = "".join(block.text for block in fitted if block.lines and block.lines[0].hit)
    return [
        fit([line for line in block.lines if inert(line.text, line.width) not in shown], len(block.text))
        if shown and block.lines and block.lines[0].block == "profile"
        else block
        for block in fitted
    ]


def _memories(turn: Turn, window: Window, chosen: Sequence[memories.Chosen]) -> list[Line]:
    zone = turn.engine.settings.zone
    # Left out only now: what the agent was shown before must not make room for something less relevant.
    groups = ((heading, [hit for hit in hits if hit.id not in window.shown]) for heading, hits in chosen)
    lines = [
        Line(MEMORIES, heading, hit.id, note, text, _MEMORY_WIDTH, hit, hit is not group[-1])
        for heading, group in groups
        for hit in group
        for note, text in [(attribution(hit, zone), excerpt(hit, _MEMORY_WIDTH))]
    ]
    return list({line.id: line for line in lines}.values())


def _passing(turn: Turn, lines: list[Line]) -> list[Line]:
    """Without the records that fail the filter. A search leaves them out, but rules and neighbours are not searched."""
    rows = records.without_text(turn.engine.store, [line.id for line in lines]) if turn.where else {}
    return [line for line in lines if line.id not in rows or turn.where.passes(rows[line.id])]


def _unrepeated(made: Sequence[list[Line]]) -> list[list[Line]]:
    """Each block without what an earlier one holds. Memories are kept, since they are the caller's `hits`."""
    seen: set[str] = set()
    kept = []
    for lines in made:
        kept.append([line for line in lines if line.hit or line.whole or seen.isdisjoint((line.id, line.text))])
        seen.update(
            key for line in lines for key in ((line.text,) if line.block == "profile" else (line.id, line.text))
        )
    return kept


def _item(line: Line) -> Item:
    hit = line.hit
    return Item(line.id, line.block, " ".join(hit.paths), hit.span[0]) if hit else Item(line.id, line.block)
