"""The event that an English sentence waits for, and the signals that report it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from erstwhile.language.terms import stem

_CLAUSE = re.compile(
    r"\b(?<!\bat )(?<!\bfor )(?<!\blook )(?P<opener>once|as soon as|the moment|when|after) "
    r"(?P<event>(?!(?:i|we)(?:'ll| will)\b)\S.*?)"
    r"(?=[,;:!?(—]|\.(?:\s|$)| - | (?:and|but|so|then|because|please|remind|don't let)\b| (?:i|we)(?:'ll| will)\b|$)"
)
_ENDINGS = "finish finishes finished complete completes completed done end ends ended over ready succeeds succeeded"
_HAPPENS = re.compile(
    r"(?<=\S)(?<!\bthe)(?<!\ban)(?<!\ba)(?:"
    r" (?:finish|complete|end|land|pass|arrive|return|reply|replie|respond|succeed|merge|ship|deploy|clear|approve)"
    r"(?:e?s|e?d)?(?: \w+ly)?$| (?:comes?|gets?|goes|go|turns?) (?:back|in|home|live|out|through|green)\b"
    r"|(?:'s|'re|'m| is| are| am| has| have)(?: been| all)? "
    r"(?:done|finished|completed?|over|ready|back|in$|out$|up$|live|green|merged|deployed|approved|signed))"
)
# Worded as events, these only say "later" or "sometimes".
_NO_EVENT = re.compile(
    r"(?:(?:i|we) (?:can|am able|are able|(?:get|have|find) (?:an? |the |some )?(?:chance|time|moment|minute|sec\w*))"
    r"|(?:it's |it is )?(?:possible|needed|necessary|appropriate|convenient)|(?:this|that|all|more|again)$"
    r"|(?:an?|per|each|every) (?:day|week|month|year|while)|each|every|per|upon|and|or|in|on|for|with|at|to|by)\b"
)
_PAST = re.compile(r"^(?:i|we|you) \w+[^e]ed\b|\b(?:was|were|did)\b")
# After "when", a state is a condition, and so is what a program does: "show it when the `id` is missing".
_STATE = re.compile(r"(?:'s|'re|\bis|\bare)\b(?! \w+ed\b)|\bundefined\b|n't\b|\bnot?\b|__|^\w+ing\b|\busers?\b")
_WONDERS = re.compile(r"\b(?:ask|check|see|know|find out|look up|decide|confirm|log|record|show)(?: \w+)? $")
_ENDED = frozenset(_ENDINGS.split())
_END = "end"
_GRAMMAR = frozenset(["the", "a", "an", "my", "our", "your", "is", "are", "was", "has", "have", "been", "s", "ve"])


class Clause(NamedTuple):
    """Words after "once", "when" or the like. `after this edit` and `when it is null` are not `plain` events."""

    event: str
    plain: bool
    span: tuple[int, int]


def clauses(words: str) -> Iterator[Clause]:
    """What a lower-case sentence may wait for. A noun, as in "after the meeting", stands for its end."""
    for found in _CLAUSE.finditer(words):
        opener, event = found["opener"], found["event"].strip()
        if _NO_EVENT.match(event) or _PAST.search(event) or not event.strip("_ "):
            continue
        happens = bool(_HAPPENS.search(event))
        if opener == "after" and not happens and re.fullmatch(r"(?:the|my|our|your)(?: \S+){1,2}", event):
            event += " ends"
        if " " in event or "'" in event:
            timed = opener == "when" and not _STATE.search(event) and not _WONDERS.search(words, 0, found.start())
            yield Clause(event, happens or timed or opener not in ("when", "after"), found.span())


def reports(signal: str, event: str) -> bool:
    """Whether a signal says nothing that the event does not: `deploy_done` for "the deploy finishes"."""
    said = _meaning(signal)
    return signal == event or (bool(said - {_END}) and said <= _meaning(event))


def _meaning(text: str) -> set[str]:
    return {_END if word in _ENDED else stem(word) for word in re.findall(r"[^\W_]+", text) if word not in _GRAMMAR}
