"""Find requests to be reminded in English, and the replies that only agree to them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import NamedTuple

from erstwhile.errors import InputError
from erstwhile.language import events
from erstwhile.language.commitments import due_in
from erstwhile.language.statements import any_of, disowned, has_cue, statements

_CUES = ("remind", " forget", "nudge me", "ping me", "warn me", "alert me")
_REQUEST = re.compile(
    r"(?:^|[,;:—-] |\b(?:and|also|so|then|please|pls|just|ok|okay|hey|(?:can|could|will|would) you|you to) "
    r"|(?<!you)(?<!they)(?<!ll)(?<!would)(?<! to)(?<!always)(?<!often) (?=remind me to ))"
    r"(?P<verb>(?:remind|nudge|ping|warn|alert) (?:me|us)"
    r"|(?:don'?t|do not) let (?:me|us) forget|make sure (?:i|we) don'?t forget"
    r"|(?:set|add|create|give me|send me)(?: up)? a reminder)\b,? ?(?P<rest>.*)"
)
# "Remind me what we decided on Friday" wants an answer now.
_ASKS = re.compile(
    r"(?:again,? |please,? )?(?:(?:of|about) )?(?:wh(?:at|o|ere|y|ich|ether|ose)|how|did|do|does|is|was|are|were)\b"
    r"|(?:again,? )?when(?:'s| (?:is|was|are|were|did|do|does|will|should)\b| .* (?:is|was|are|were)\W*$)|of \D*$"
)
_TASK = re.compile(r"(?:^| )to (?!the |an? |my |our )\w")
_REPEAT = re.compile(r"\b(?:every|each|daily|weekly|monthly|on \w+days)\b.*?(?= (?:to|that|about)\b|[;!?]|\.?$|, \D)")
_REMINDING = any_of("remind(?:er)?", "ping", "nudge", "notify", "alert", "let you know", "(?:prompt|tell|message) you")


class Reminder(NamedTuple):
    """A request, with its time and RFC 5545 rule, or its event, or neither."""

    sentence: str
    due: datetime | None = None
    repeat: str | None = None
    event: str | None = None


def reminders(text: str, *, now: datetime, zone: tzinfo, order: str = "dmy") -> Iterator[Reminder]:
    """Each sentence in which the speaker asks to be reminded of something later."""
    for written, unquoted, words in statements(text, requests=True) if has_cue(text, _CUES) else ():
        found = _REQUEST.search(words)
        if not found or _ASKS.match(found["rest"]) or disowned(words, found.start("verb")):
            continue
        task = _TASK.search(found["rest"])
        # "Ping me when you're done" only asks for a reply.
        waits = found["verb"].startswith(("ping", "nudge", "warn", "alert")) and " you" in found["rest"]
        if repeating := _repeating(written, words, now, zone, order):
            yield repeating
        elif due := due_in(unquoted, now=now, zone=zone, order=order):
            yield Reminder(written, due)
        elif not waits and (event := _event(words, found.start("rest"), tasked=bool(task))):
            yield Reminder(written, event=event)
        elif found["rest"].startswith(("to ", "later")) or (found["verb"].endswith("forget") and found["rest"][1:]):
            yield Reminder(written)


def offers_reminding(sentence: str) -> bool:
    """Whether what a sentence promises is to remind."""
    return bool(_REMINDING.search(sentence.lower()))


def _repeating(written: str, words: str, now: datetime, zone: tzinfo, order: str) -> Reminder | None:
    from erstwhile.language.dates import parse_due

    with suppress(InputError):
        if found := _REPEAT.search(words):
            due = parse_due(re.split(r",? (?:please |remind )", found[0])[0], now=now, zone=zone, order=order)
            return Reminder(written, due.at, due.repeat)
    return None


def _event(words: str, rest: int, *, tasked: bool) -> str | None:
    for clause in events.clauses(words):
        if clause.span[0] != rest:
            return clause.event
        if tasks := list(_TASK.finditer(clause.event)):  # in "when I get to work to call Sam" the last opens the task
            return clause.event[: tasks[-1].start()]
        if tasked or clause.plain:
            return clause.event
    return None
