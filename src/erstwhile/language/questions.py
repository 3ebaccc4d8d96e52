"""What the wording of a question suggests: its cues, the kind of answer that it wants, and its separate parts."""

import re

from erstwhile.language import lexicon
from erstwhile.language.terms import QUESTION_MARKS, words

_CUES = {
    "current": r"now|currently|current|these days|nowadays|at the moment|at present|present|today|still|latest|anymore",
    "as_of": r"as of|as at|at the time|back then|back when|back in|then",
    "previous": r"previous(?:ly)?|before|prior|formerly|former|used to|use to|earlier|old|predecessor|replaced?",
    "original": r"original(?:ly)?|initial(?:ly)?|at first|to begin with|at the start|first|earliest",
    "sequence": r"history|timeline|in order|over time|over the|chang(?:ed|es)|evolv\w+|sequence|every|all|so far|ever",
    "until": r"until|till|how long|stop(?:ped)?|end(?:ed)?|quit|give up|gave up|bec[ao]me of",
    "event": r"happen(?:ed|s)?|go(?:ing)? on|went|up to|events?|anything|rundown|recap|did (?:i|we) do|broke|wrong",
    "why": r"why|caus\w+|reasons?|because|how come|led to|root|behind|trigger\w*|explain|backstory",
    "effect": r"results?|consequences?|fallout|impact|effects?|affect\w*|lead to|aftermath",
    "about": r"about|related|connected|tied|associated|mentions?|notes|everything|involved|know",
    "said": r"said|say|told|talk\w*|mention\w*|wrote|message|that time|the time|bit|remind|confess\w*|admit\w*",
    "when": r"^\W*when (?:did|was|were|is|are|does|do|will|has|have|had)|wh(?:at|ich) (?:day|date|month|year)|ago",
    "who": r"who|whos|whom|whose|name|named|called",
    "where": r"where|wheres",
    "which": r"which|what (?:kind|type|sort)",
    "amount": r"how (?:many|much|often|long|far|big|old)|number of|total",
    "yes_no": r"^\W*(?:is|are|was|were|do|does|did|can|could|has|have|am|will|would|should)",
    "past": r"did|was|were|had|\w{3,}ed|didn'?t|wasn'?t",
    "present": r"is|are|am|do|does|what'?s|who'?s|where'?s",
    "guess": r"would|might|likely|could",
    "me": r"i|my|me|i'm|i've",
    "us": r"we|our|us",
    "you": r"you|your",
}
CUES = tuple(_CUES)
_CUE_PATTERNS = {name: re.compile(rf"(?<!\w)(?:{pattern})\b") for name, pattern in _CUES.items()}

# What a question asks for, in words for the caller, and the traits of a passage that could hold it.
_KINDS = [
    ("a phone number", r"(?:phone|mobile|cell|telephone) (?:number|no)", ("address",)),
    ("an email address", r"e-?mail address", ("address",)),
    (
        "an amount of money",
        r"cost|price|fee|salary|wage|rent|budget|pa(?:y|id)|charge|spen[dt]|earn|balance|bill",
        ("number", "count"),
    ),
    ("a time of day", r"what time", ("clock", "number")),
    ("a number", r"how (?:many|much|long|old|far|big)|size|count|rate|ratio|limit|dose|score", ("number", "count")),
    ("a name", r"who|whos|whom|name|named|called|brand|vendor|provider|supplier", ("names", "code")),
    ("a place", r"where|wh(?:ich|at) (?:city|country|town)", ("names", "code")),
]
_KIND_PATTERNS = [(name, re.compile(rf"\b(?:{pattern})\b"), traits) for name, pattern, traits in _KINDS]

# Each version with the wording that asks for it in any tense, and the wording that does so in the past tense only.
_VERSIONS = [
    (name, re.compile(rf"\b(?:{plain})\b"), re.compile(rf"\b(?:{if_past})\b"))
    for name, plain, if_past in (
        (
            "sequence",
            r"history of|history\W*$|timeline|in order(?! to)|over time|so far|evolved|past values",
            r"all|every|each|list|change[sd]?|sequence",
        ),
        (
            "original",
            r"original(?:ly)?|initial(?:ly)?|at first|to begin with",
            r"first|earliest|at the (?:start|beginning)",
        ),
        ("previous", r"previous(?:ly)?|former(?:ly)?|predecessor", r"before|prior|old|earlier|use to|used to|replace"),
        (
            "past",
            r"back then|at the time|as of (?!now|today)\w+",
            r"when|until|till|how long|why|ever|happened|bec[ao]me",
        ),
    )
]
# These try only the first "have" of a line: trying each would cost the square of the line's length.
_HAS_CHANGED = re.compile(r"^(?>.*?\b(?=(?:have|has)\b))(.*\bchanged)\b", re.MULTILINE)
_PAST_TENSE = re.compile(
    r"\b(?:did|was|were|had|didn'?t|wasn'?t|happened|became|came|(?<!is )(?<!are )used to)\b"
    r"|^(?>.*?\b(?:have|has|'ve)\b).*\bbeen\b",
    re.MULTILINE,
)
_NOW = re.compile(
    r"\b(?:(?<!until )(?<!till )(?<!up to )now|currently|(?<!before the )current|nowadays|these days|at the moment)\b"
)
_ASKS_IN_PRESENT = re.compile(r"\b(?:wh(?:at|o|en|ere|ich)|how)(?:'s| (?:\w+ ){0,2}?(?:is|are|am|do|does))\b")

_ASKS = r"(?:wh(?:at|o|en|ere|y|ich|ose)'?s?|how|is|are|was|were|do|does|did|can)\b"
_JOINTS = re.compile(
    rf"[;?]\s+(?:(?:and|also)\b,?)?|\s\+\s|,\s+(?:oh,? )?(?:and also|also|plus)\b"
    rf"|(?:,|(?<!\s)|(?<=\+\s))\s++and\s+(?={_ASKS})",
    re.I,
)
_REFERS_BACK = re.compile(r"\b(?:it|its|that|they|them|their|he|she|his|her|him|there|this|those|then)\b", re.I)
_MOST_PARTS = 3
_WE = r"(?:we|i|you)"
_DOING = r"(?:do|doing|done|work(?:ed|ing)? on|up to|get done|got done|finish(?:ed)?|talk(?:ed|ing)? about)"
_LEFT_OFF = re.compile(
    rf"where (?:did |had |have )?{_WE} (?:le(?:ave|ft)(?: things| it)? off|le(?:ave|ft) (?:things|it)"
    r"|stop(?:ped)?|g[eo]t to)"
    rf"|where were we|what (?:were|was) {_WE} (?:last |just )?(?:{_DOING}|in the middle of)|catch me up"
    rf"|what (?:did|have) {_WE} (?:last {_DOING}"
    rf"|(?:been )?{_DOING} (?:in )?(?:our |the )?(?:last|previous|lately|recently))"
)
_DID = re.compile(rf"what (?:did|have|had) {_WE} (?:been )?{_DOING}")
_OF_A_RECAP = frozenset(
    word.plain
    for word in words("ok okay hi hey so remind tell last time session conversation chat project repo pick continue")
)


def find_cues(question: str) -> frozenset[str]:
    """The names of the cues in a question."""
    lowered = question.lower().replace("’", "'")
    return frozenset(name for name, pattern in _CUE_PATTERNS.items() if pattern.search(lowered))


def is_question(text: str) -> bool:
    """Whether it is worded as a question, and not as an order or as keywords."""
    return any(mark in text for mark in QUESTION_MARKS) or bool(re.match(_ASKS, text.lstrip(), re.I))


def kind_wanted(question: str) -> tuple[str, tuple[str, ...]] | None:
    """The kind of thing asked for, if the wording says, with the traits that show it in a passage."""
    lowered = question.lower()
    return next(((name, traits) for name, pattern, traits in _KIND_PATTERNS if pattern.search(lowered)), None)


def split_parts(question: str) -> list[str]:
    """The questions within a question that can each be answered alone; otherwise just the whole."""
    parts = [part.strip() for part in _JOINTS.split(question) if part.strip()]
    alone = all(map(words, parts)) and all(len(words(part)) > 1 and not _REFERS_BACK.search(part) for part in parts[1:])
    return parts if 1 < len(parts) <= _MOST_PARTS and alone else [question]


def wants_recap(question: str, *, timed: bool) -> bool:
    """Whether it asks where things were left or, if it is `timed`, what was done then, and names no subject."""
    lowered = question[:300].lower()
    found = _LEFT_OFF.search(lowered) or (_DID.search(lowered) if timed else None)
    rest = lowered.replace(found[0], " ") if found else ""
    return bool(found) and all(word.plain in _OF_A_RECAP or word.plain in lexicon.CUES["time"] for word in words(rest))


def may_want_recap(question: str) -> bool:
    """Whether it is worded as `wants_recap` needs, before its dates are known."""
    return any(pattern.search(question[:300].lower()) for pattern in (_LEFT_OFF, _DID))


def without_recap(question: str) -> str:
    """The subject of "Where did we leave off with the vent?", in which the rest is not to be searched for."""
    found = _LEFT_OFF.search(question[:300].lower())
    rest = question[: found.start()] + question[found.end() :] if found else question
    return rest if words(rest) else question


def wants_present(question: str) -> bool:
    """Whether it asks in so many words how things are now, whatever else it says of the past."""
    lowered = question.lower().replace("’", "'")
    return bool(_NOW.search(lowered) and _ASKS_IN_PRESENT.search(lowered))


def version_wanted(question: str, answer: str = "") -> str | None:
    """Which earlier version is asked for, if one plainly is: `sequence`, `original`, `previous`, or just `past`.

    In the present tense, wording that a likely `answer` has too is the name of a thing: "the initial retry delay".
    """
    lowered, told = question.lower().replace("’", "'"), answer.lower()
    past = bool(_PAST_TENSE.search(lowered))
    for name, plain, if_past in _VERSIONS:
        cues = [found[0].rstrip("?.! ") for found in plain.finditer(lowered)]
        if name == "sequence":
            cues += _HAS_CHANGED.findall(lowered)
        if (past and (cues or if_past.search(lowered))) or any(cue not in told for cue in cues):
            return name
    return None
