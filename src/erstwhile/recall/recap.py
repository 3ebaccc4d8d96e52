"""Answer "Where did we leave off?" and "What did we do on Tuesday?" with conversations."""

from itertools import islice

from erstwhile.episodes import conversations
from erstwhile.episodes.conversations import Conversation
from erstwhile.language.questions import wants_recap
from erstwhile.recall.inquiry import Inquiry
from erstwhile.recall.presenting import plain_hit
from erstwhile.recall.results import Hit
from erstwhile.recall.scene import Scene
from erstwhile.store import records
from erstwhile.store.protocol import View
from erstwhile.store.records import Row
from erstwhile.types import Source, State
from erstwhile.versions.standing import standings

PATH = "sessions"
"""What such a hit gives as its path."""
_LAST = 3
"""Conversations that answer where things were left."""
_TURNS = 5_000


def asked_for(scene: Scene, inquiry: Inquiry) -> list[Conversation]:
    """The conversations of the time that a question names, or the last few. None if it has a subject of its own."""
    asked, query = inquiry.asked, scene.query
    filtered = query.view != View(query.view.scope, query.view.now) or query.paths or query.as_of
    if (
        filtered
        or "exchanges" in scene.off
        or not (wants_recap(asked.undated, timed=bool(asked.windows)) or inquiry.only_when)
    ):
        return []
    during = (asked.windows[0].start, asked.windows[0].end) if asked.windows else None
    found = conversations.latest(scene.engine.store, query.view.scope, query.view.now, during, most=_TURNS)
    return list(islice(filter(tells_something, found), query.k if during else min(_LAST, query.k)))


def tells_something(conversation: Conversation) -> bool:
    """False for one that holds no more than a recap, such as the one in which a recap is being asked for."""
    asked = [one.request.text for one in conversation.exchanges if one.request]
    edited = any(one.files for one in conversation.exchanges)
    return edited or not asked or not all(wants_recap(text, timed=True) for text in asked)


def hits(scene: Scene, inquiry: Inquiry, found: list[Conversation]) -> list[Hit]:
    """What came of each conversation and what was asked in it, within the time that the question names."""
    window = inquiry.asked.windows[0] if inquiry.asked.windows else None
    # What happened on a day is told all through ordinary chats, and often on other days. The ranking finds that.
    if window and not any(one.calls for one in found):
        return []
    turns: list[Row | None] = []
    for one in found:
        inside = [turn for turn in one.turns if not window or window.start <= turn.at < window.end]
        part = Conversation([turn for turn in inside if turn.source != Source.TOOL] or one.turns)
        turns += [part.outcome, part.request]
    numbers = [turn.n for turn in turns if turn and turn.n not in scene.query.unseen]
    if not scene.query.history:
        held = standings(scene.engine, numbers, scene.query.view.now)
        numbers = [number for number in numbers if number not in held or held[number].state != State.SUPERSEDED]
    rows = records.by_numbers(scene.engine.store, numbers := numbers[: scene.query.k])
    return [plain_hit(scene, rows[number], rank, 1 / rank, (PATH,)) for rank, number in enumerate(numbers, 1)]
