"""Changes to a file that were taken back, and the words that say why."""

import re
from itertools import islice

from erstwhile.episodes import calls, conversations
from erstwhile.episodes.conversations import Conversation, in_project, is_absolute, is_file
from erstwhile.episodes.exchanges import Exchange
from erstwhile.store.protocol import Store
from erstwhile.store.records import Row
from erstwhile.types import Source

_CONVERSATIONS, _TURNS = 12, 2_000
"""How many of the last conversations that changed the file are looked through, and how much of each."""
_UNDOES_ALL = re.compile(rf"{calls.GIT} (?:revert\b|reset --hard|(?:checkout|restore)(?: --)? \.(?!\S))", re.MULTILINE)
_UNDOES = re.compile(rf"{calls.GIT} (?:restore(?! --staged)|checkout)((?: [^\s;&|]+)+)", re.MULTILINE)
_TAKES_BACK = re.compile(
    r"(?i)\b(?:revert(?:ed|ing)?|undo|undid|undone|roll(?:ed|ing)? (?:\w+ )?back|back(?:ed|ing) (?:\w+ )?out)\b"
)
_NEAR = 2
"""Turns from words about taking something back to the edit that does it."""


def find(store: Store, scope: str, now: int | None, file: str, but: str | None) -> list[Row]:
    """What was asked and said when a change to `file` was last taken back, in a conversation other than `but`.

    `file` is given from the project's folder.
    """
    for conversation in islice(conversations.latest(store, scope, now, file=file, most=_TURNS), _CONVERSATIONS):
        if conversation.turns[0].session != but and (told := _taken_back(conversation, file)):
            return told
    return []


def _taken_back(conversation: Conversation, file: str) -> list[Row]:
    told: list[Row] = []
    tried: Exchange | None = None
    pending = False
    for exchange in conversation.exchanges:
        for place, turn in enumerate(exchange.turns):
            call = exchange.calls.get(turn.n, calls.Done())
            if tried and _undoes(exchange, place, file, pending=pending):
                said = [one for one in exchange.turns[: place + 1] if one.source != Source.TOOL][-1:]
                turns = (conversation.asked_for(tried), *said, exchange.reply)
                told, tried = list({one.n: one for one in turns if one}.values()), None
            if _changes(call, file, turn.scope):
                tried, pending = exchange, True
            pending &= not call.commits
    return told


def _undoes(exchange: Exchange, place: int, file: str, *, pending: bool) -> bool:
    """`pending` says that the file's last change is not committed, so that undoing everything undoes it too."""
    turn = exchange.turns[place]
    if call := exchange.calls.get(turn.n):
        named = [path for paths in _UNDOES.findall(call.command) for path in paths.split() if "." in path[1:]]
        undone = any(is_file(path.strip("'\""), file) for path in named) or (
            pending and _UNDOES_ALL.search(call.command)
        )
        return bool(undone) and call.error is None
    if not (found := _TAKES_BACK.search(turn.text)):
        return False
    sentence = turn.text[max(found.start() - 80, 0) : found.end() + 120]
    beside = exchange.turns[place + 1 : place + 1 + _NEAR] if len(turn.text) <= 400 else []
    return re.split(r"[/\\]", file)[-1] in sentence or any(
        _changes(exchange.calls.get(one.n, calls.Done()), file, turn.scope) for one in beside
    )


def _changes(call: calls.Done, file: str, scope: str) -> bool:
    """Where the project's folder cannot be told in a recorded path, its end has to do."""
    inside = (in_project(one, scope) for one in call.files)
    return any(is_file(file, one) and (is_absolute(one) or is_file(one, file)) for one in inside)
