"""Find promises in English. The rules would rather miss one than invent one."""

import re
from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import islice

from erstwhile.language import events
from erstwhile.language.statements import HEDGED, any_of, disowned, has_cue, statements

# Every rule holds one of these, and looking for them takes microseconds, which is all that most messages cost.
_PROMISE_CUES = (
    *("'ll ", "ill ", "shall ", "going to", "gonna", "promis", "commit to", "i'm ", "i am ", "we're ", "we are "),
    *("expect", "count on", "rely on", "let me", "guarantee", "consider it", "hold me", "hold us", "my word"),
    *("give me", "swear", "pledge", "undertake", "leave ", "can have", "can get", "'d ", " would "),
)
_ADVERBS = r"(?:(?:\w+ly|also|just|then|now|still|be sure to|make sure to|go ahead and) ){0,2}"
_WILL = re.compile(
    r"(?:\b(?:i|we)(?:'ll| will| shall|(?:'m|'re| am| are) (?:going to|gonna))"
    r"|(?:^|(?<=[,;:] )|(?<=ok )|(?<=okay )|(?<=and )|(?<=yes )|(?<=yeah )|(?<=sure ))ill"
    r"|^(?:(?:ok|okay|sure|yes|yep|yeah|right|noted|on it|got it|thanks|sorry)\W{1,3})?(?:will|gonna|im gonna)"
    r"|\b(?:i'm|i am|i can|we can)\b[^,;]{0,80} and will)"
    rf" {_ADVERBS}(?P<rest>.*)"
)
_NOT_AN_ACT = re.compile(
    r"(?:not|never|no longer|try|need|want|miss|feel|know|see(?! to| that| it)|turn \d|turn \w+ty|bet|admit|regret|die"
    r"|have to|have been|run out|lose|forget|hear|find out(?! wh| by)|get (?:paid|older|tired|bored)|is|has|was|said"
    r"|be(?! (?:back|there|done|ready|finished|home|over|in touch|with you|round|online)\b"
    r"| (?!sleep|fly|travel|wait|turn|miss|feel|driv|sit|ly|celebrat|work|liv|stay)\w+ing\b))\b"
)
# The speaker's own promise, told afterwards: "I told Sam I'd send it by Friday".
_RETOLD = re.compile(
    r"(?:^|\b(?<!\bas )(?<!like )(?:i|we)(?:'ve| have)? (?:also |just |already )?)"
    r"(?:(?:told|said|promised|swore to)(?: [\w.']+){0,4}? "
    r"(?:(?:i|we)(?:'d|'ll| would| will| shall)|(?:they|he|she)(?:'d| would)(?= have| get))"
    r"(?! not| never| be | been| had| \w+[^e]ed\b)|promised(?! nothing| on | at |\W*$))\b(?!.*\bbut\b)",
    re.IGNORECASE,
)
_VOW = any_of(
    r"(?:i|we)(?: hereby| do)? (?:promise|guarantee|commit to|swear|pledge|undertake)(?! (?:nothing|not))",
    r"(?:i'm|i am|we're|we are) committing to",
    r"you(?:'ll| will) (?:have|get|receive|hear)(?! to| been)",
    r"(?:count on|rely on|hold) (?:me|us)",
    r"you have my word",
    r"(?:i|we) can (?:have|get) (?:it|that|this|them|the \w+) (?:done|ready|to you|over to you)",
    r"consider it \w+",
    r"will do",
    r"(?:^|(?<=, )|(?<=you can ))expect\b[^,;]{0,60} from (?:me|us)",
    r"(?:^|(?<=, )|(?<=you can ))expect (?:my|our|it|an? (?:update|reply|answer|draft|fix|call|email|pr|patch))",
    r"let me (?!know|think|guess|see|explain)(?=.*\b(?:by|before|tomorrow|tonight|get back)\b)\w+",
    r"(?:will|'ll) be (?:in your \w+|on your desk|with you)",
    r"(?:leave (?:it|that|this) (?:with|to) me|give me (?:until|till))",
    r"(?:i'm|i am|we're|we are) (?:sending|submitting|delivering|shipping|pushing|deploying|paying|filing|posting)",
)
_TELLING = re.compile(
    rf"(?:ll|will|to) {_ADVERBS}(?:report|follow up|(?:get|write|circle|check) back|let \w+ know|keep \w+ posted"
    r"|tell|ping|notify|remind|e-?mail|text|phone|ring|send|pay|(?:call|message|update|give) (?:you|him|her|them))\b"
)
_OWN_WORK = re.compile(r"(?:i|we)\b|(?:this|that|these|those)(?:'s| is| are)\b")
# "Today's logs" says which logs, not when; "before tomorrow's meeting" does say when.
_NAMING_DAY = re.compile(r"(?<!before )(?<!by )(?<!after )(?<!at )(?<!in )\b\w*(?:day|morrow|night)'s\b", re.IGNORECASE)
_TIME_OPENER = re.compile(r"\b(?:by|before|within|in|at|on|this|until|no later than)\b", re.IGNORECASE)
_OTHER_EVENT = re.compile(r"(?:ll|will|going to) .*\b(?:that|which|who|what|why|from|(?:we|you|they|he|she|I) \w+ed)\b")
_LOOSE_TIMES = (
    (r"\b(?:with)?in the (?:next )?hour\b", "in 60 minutes"),
    (r"\b(?:with)?in the next\b|\bwithin\b", "in"),
    (r"\b(?:(?:by|before|in)(?: the)? morning|overnight)\b", "by tomorrow morning"),
    (r"\b(?:by|before|at|around) lunch(?:time)?\b", "by noon"),
    (r"\bafter lunch\b", "at 14:00"),
    (r"\b(?:by|before|at|after|in the) (?:evening|dinner(?:time)?|supper|sunset|dark|nightfall)\b", "by this evening"),
    (r"\b(?:by|before) (?:bed(?:time)?|the day is (?:out|over))\b", "by tonight"),
    (r"\b(?:by )?eow\b|\bbefore the week is out\b", "by the end of the week"),
    (r"\bthe first of (?:the|next) month\b", "the 1st"),
)


def promises(text: str, *, now: datetime, zone: tzinfo, order: str = "dmy") -> Iterator[tuple[str, datetime]]:
    """Each sentence in which the speaker commits to doing something at a time after `now`, with that time."""
    for written, unquoted, _ in _commitments(text):
        if due := due_in(unquoted, now=now, zone=zone, order=order):
            yield written, due


def event_promises(text: str, *, narrates: bool) -> Iterator[tuple[str, str]]:
    """Each sentence in which the speaker commits to doing something once an event has come, with that event.

    One who `narrates` their work says what comes next in the same words: "I'll commit once I've fixed the test".
    """
    for written, _, words in _commitments(text):
        for clause in events.clauses(words):
            tells = _TELLING.search(f"{words[: clause.span[0]]} {words[clause.span[1] :]}")
            if tells or (not narrates if _OWN_WORK.match(clause.event) else clause.plain):
                yield written, clause.event
                break


def only_promises(text: str) -> bool:
    """Whether every sentence opens with what its speaker will do, so that none can tell of something done."""
    said = [words for _, _, words in statements(text)]
    return bool(said) and all(map(_WILL.match, said))


def due_in(sentence: str, *, now: datetime, zone: tzinfo, order: str) -> datetime | None:
    """The time after `now` for which a sentence says that something is to be done."""
    from erstwhile.language.dates import find_due

    return next(filter(None, (find_due(one, now=now, zone=zone, order=order) for one in _timings(sentence))), None)


def _commitments(text: str) -> Iterator[tuple[str, str, str]]:
    for written, unquoted, words in statements(text) if has_cue(text, _PROMISE_CUES) else ():
        found = _WILL.search(words)
        commitment = found if found and not _NOT_AN_ACT.match(found["rest"]) else _VOW.search(words)
        retold = _RETOLD.search(plain := unquoted.replace("’", "'"))
        if HEDGED.search(words):
            continue
        if commitment and not disowned(words, commitment.start()):
            yield written, unquoted, words
        elif retold and not disowned(plain.lower(), retold.start()):  # a time before it is when it was made
            yield written, f"I will{plain[retold.end() :]}", words


def _timings(sentence: str) -> Iterator[str]:
    """Wordings of a promise in which to look for its time, the most literal first."""
    sentence = _NAMING_DAY.sub("the", sentence.replace("’", "'"))
    yield sentence
    for pattern, plainer in _LOOSE_TIMES:
        sentence = re.sub(pattern, plainer, sentence, flags=re.IGNORECASE)
    # In "I'll have it posted by noon" the participle makes the time look past, so the time is read by itself.
    for found in islice(_TIME_OPENER.finditer(sentence), 6):
        if found[0].lower() == "by" or not _OTHER_EVENT.search(sentence[: found.start()]):
            yield "I will do it " + re.split(r"[,;]| (?:I|we)\b", sentence[found.start() :])[0]
