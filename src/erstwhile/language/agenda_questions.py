"""Read an English question about the agenda: which kinds of item it means, in which state, and on what subject."""

import re
from typing import NamedTuple

from erstwhile.language.statements import any_of
from erstwhile.language.terms import Word, words

PROMISE, REMINDER, INTENTION, PRIORITY, WORK = "promise", "reminder", "intention", "priority", "work"
OPEN, DUE, DONE, DROPPED = "open", "due", "done", "dropped"

_SAID_WOULD = r"(?:say|said|tell|told)(?= (?:\w+ )?(?:i|we|you)(?:'d| would))"
_KINDS = (
    (any_of(r"promis\w+", "commitments?", "committed to", "(?<=[iue] )commit to", "owe", _SAID_WOULD), (PROMISE,)),
    (any_of("reminders?", "reminded", "to remind"), (REMINDER,)),
    (any_of("intentions?", "intend(?:ed)?"), (PROMISE, REMINDER)),
    (any_of("(?:top |highest |main )?priorit(?:y|ies)", "pinned"), (PRIORITY,)),
    (any_of("work items?"), (WORK,)),
)
_ANY_KIND = any_of("agenda", "tasks?", "to-?dos?(?: list)?", "to do list", "status", "progress", "deadlines?")
_DONE = r"(?:finish(?:ed)?|done|completed?|closed|kept|keep|fulfill?(?:ed)?|resolved)"
_OPEN = any_of(
    rf"(?:\w+n't|not|never|yet to|still to)(?: (?:i|we|you|been|be|yet|got))* {_DONE}",
    *("open", "outstanding", "pending", "unfinished", "undone", "remain(?:s|ing)?", "waiting", "in progress"),
    *("loose ends", "on (?:my|our|your) plate", "(?:are we|am i|are you) working on", "needs? doing"),
    "(?:left|needs?|ha(?:ve|s)|supposed|meant|got|still) to (?:do|be done|finish)",
    "(?:(?<='s )|(?<=is )|(?<=still ))left",
)
_STATES = (
    (any_of("overdue", "due(?! to)"), DUE),
    (_OPEN, OPEN),
    (any_of("cancell?(?:ed)?", "withdr[ae]wn?", "dropped", "called off"), DROPPED),
    (any_of(_DONE), DONE),
)
# A shop is open and a passport is kept, so beside a subject these speak of the agenda only with "still" or "yet".
_EVERYDAY = frozenset(["open", "closed", "kept", "keep", "waiting", "dropped", "left", "remain", "remains"])
_SO_FAR = any_of("still", "yet", "already", "left open")
_NOT_OF_STATE = any_of("where", "who", "why", "how(?! many| much| far)", "it", "they", "he", "she")
_FILLERS = any_of(
    *("still", "yet", "already", "ever", "ma[kd]e", "set", "get", "got", "list", "show", "tell", "remind me", "please"),
    *("(?:any|every|some)(?:thing|one|body)", "things?", "items?", "stuff", "else", "current(?:ly)?", "right now"),
    *("so far", "at the moment", "happened", r"work(?=\W*(?:is|$))", "ask(?:ed)?", "ok(?:ay)?", "hey", "need", "left"),
)


class Asked(NamedTuple):
    """`worded` says whether it speaks of the agenda at all. No `kinds` and no `state` mean any."""

    worded: bool
    kinds: frozenset[str]
    state: str | None
    subject: list[Word]
    names: list[Word]
    """The names and identifiers in the subject."""


def read(question: str) -> Asked:
    """What a question without its dates asks of the agenda."""
    whole = rest = question.lower().replace("’", "'")
    kinds: set[str] = set()
    for pattern, meant in _KINDS:
        rest, count = pattern.subn(" ", rest)
        kinds.update(meant if count else ())
    kinds |= {INTENTION} if kinds & {PROMISE, REMINDER} else set()  # either may have been added by a call
    states: dict[str, str] = {}
    for pattern, state in _STATES:
        states |= dict.fromkeys(pattern.findall(rest), state)
        rest = pattern.sub(" ", rest)
    rest, named = _ANY_KIND.subn(" ", rest)
    subject = _distinct(_FILLERS.sub(" ", rest))
    plainly = states.keys() - _EVERYDAY or (states and (not subject or _SO_FAR.search(whole)))
    worded = bool(kinds or named or (plainly and not _NOT_OF_STATE.search(whole)))
    subject = subject if worded else _distinct(_FILLERS.sub(" ", whole))
    capitals = {word.plain for word in words(" ".join(re.findall(r"(?<=[\w,] )[A-Z]\S*", question)))}
    names = [word for word in subject if word.is_code or word.plain in capitals]
    meant_states = {*states.values()} - ({OPEN} if DUE in states.values() else set())
    return Asked(worded, frozenset(kinds), meant_states.pop() if len(meant_states) == 1 else None, subject, names)


def _distinct(text: str) -> list[Word]:
    return list({word.plain: word for word in words(text)}.values())
