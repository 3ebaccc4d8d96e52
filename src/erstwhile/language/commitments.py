"""Find promises and declared priorities in English. The rules would rather miss one than invent one."""

import re
from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import islice

LONGEST_SENTENCE = 500
SCANNED = 20_000
"""Characters read at each end of a text. What lies between, in anything longer, is pasted material."""


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w'-])(?:{'|'.join(patterns)})(?![\w'])")


# Every rule holds one of these, and looking for them takes microseconds, which is all that most messages cost.
_PROMISE_CUES = (
    *("'ll ", "ill ", "shall ", "going to", "gonna", "promis", "commit to", "i'm ", "i am ", "we're ", "we are "),
    *("expect", "count on", "rely on", "let me", "guarantee", "consider it", "hold me", "hold us", "my word"),
    *("give me", "swear", "pledge", "undertake", "leave ", "can have", "can get"),
)
_PRIORITY_CUES = (
    *("prio", "first", "thing", "else", "most", "p0", "#1", "number", "job one", "no. 1", "no.1", "all ", "above all"),
    *(
        "top ",
        "front of",
        "paramount",
        "overrid",
        "other",
        "the rest",
        "focus",
        "sole ",
        "preced",
        "concentrate",
        "you're doing",
        "queue",
    ),
)

_QUOTED = re.compile(r"\"[^\"\n]{0,600}\"|“[^”\n]{0,600}”|`[^`\n]{0,600}`|(?<!\w)['‘](?:[^'’\n]|(?<=\w)['’](?=\w)){1,300}['’](?!\w)")  # noqa: E501 # fmt: skip
_BREAK = re.compile(r"(?<=[.!?])(?<![ap]\.m\.)(?<!\b[nN]o\.)(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[ap]\.m\.)\s+(?=I\b|We\b)")
_MARKUP = re.compile(r"^(?:[-*+•#]{1,6}|\d{1,3}[.)])\s+")
_QUESTION = re.compile(
    r"(?:(?:is|are|was|were|does|did|should|shall|can|could|would|will|do) (?:i|you|we|they|he|she)\b"
    r"|(?:is|are|was|were|should|does|isn't) (?:this|that|it|the)\b|(?:what|which|when|who)(?: is| are| will|'s)\b)"
)
_SUPPOSED = _any(
    *("if", "unless", "suppos(?:e|ing)", "assuming", "imagine", "provided", "as long as", "in case", "depending"),
    *("hypothetically", "whether", "pretend", "let's say", "in theory", "otherwise", "should (?:you|it|the|they)"),
)
_HEDGED = _any(
    *("maybe", "perhaps", "probably", "possibly", "might", "hopefully", "likely", "doubt", "not sure", "no promises"),
    *("no guarantees?", "wish", "hope", "i guess", "with luck"),
)
_REPORTED = _any(
    *("said", "says", "saying", "told", "tells", "wrote", "writes", "reads", "claim(?:s|ed)", "according to"),
    *("thinks", "thought", "apparently", "supposedly", "promised", "insist(?:s|ed)", "believes", "heard", "quote"),
    *("(?:they|you|people) (?:say|think|claim)", "replied", "mentioned", "announced", "assumes", "reckons"),
)
_AS_AGREED = _any("(?:as|like) (?:i |we )?(?:said|promised|mentioned|told you)", "if that(?:'s| is) (?:ok|okay|fine)")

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
    r"|have to|have been|run out|lose|forget|hear|find out|get (?:paid|older|tired|bored)|is|has|was|said"
    r"|be(?! (?:back|there|done|ready|finished|home|over|in touch|with you|round|online)\b"
    r"| (?!sleep|fly|travel|wait|turn|miss|feel|driv|sit|ly|celebrat|work|liv|stay)\w+ing\b))\b"
)
_VOW = _any(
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
_DENIED = _any(r"\w+n't", "cannot", "never", "not", "no need", "no longer", "hardly", "nobody", "far from")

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

_TOP = r"(?:top|highest|first|main|chief|number[ -]one|no\. ?1|#1|biggest|absolute|overriding|only|sole|primary|utmost)"
_REST = (
    r"(?:(?:everything|anything|all|whatever) else|everything|all (?:of )?the (?:rest|others?)|the rest"
    r"|(?:all|any|every) (?:\w+ )?other(?: \w+)?|all \w+ work|other (?:work|tasks|things))"
)
_TASK = r"(?:thing|task|item|job|issue|problem|bug|ticket|goal|fix|work|matter|concern)"
# These hold a negative word of their own, so they are looked for before negation is.
_NOTHING_ELSE = _any(
    r"nothing (?:else )?(?:matters|is more (?:important|urgent|pressing|critical)|comes (?:before|ahead))",
    r"nothing (?:else (?:\w+ ){1,3}|(?:ships|moves|merges|goes out) )(?:until|till|before)",
    r"(?:don't|do not) (?:\w+ ){1,3}(?:anything else|any other \w+) (?:until|till|before)",
    r"and nothing else (?:until|till|today|this week|for now)",
    r"no other (?:work|tasks?) (?:until|till|before)",
)
_DECLARED = _any(
    rf"{_TOP} prio(?:rity|rities)?",
    r"priority (?:one|number one|no\. ?1|#1|zero)",
    r"(?:is|'s|are|be|becomes|remains)(?: now)? (?:the|our|my|your) prio(?:rity)?",
    r"(?:the|our|my|your) priority(?: (?:right )?now| today| this \w+| here)? is(?! (?:set|stored|an? |\d|low))",
    r"(?:make|making) [^,;]{1,60} (?:the|your|our|my) priority",
    r"^(?:p0|priority(?=: [a-z]{2,} \w))",
    r"(?:is|'s|as)(?: now)?(?: an?| our)? p0",
    r"(?:is|'s) (?:our|my|your) (?:#1|number one)(?=[.!,]|$)",
    rf"(?:our|my|your|the) (?:number[ -]one|#1|overriding|top|sole) (?:{_TASK}|focus|objective)",
    r"(?:our|my|your) (?:main|primary|only) focus",
    rf"most (?:important|urgent|pressing|critical) {_TASK}(?! (?:i|we) (?:learn|ever)| about| to (?:know|remember))",
    r"(?:matters|counts) (?:the )?most",
    r"the only thing that (?:matters|counts)",
    r"(?:is|are) paramount",
    r"job (?:one|#1)",
    r"first order of business",
    r"first and foremost,? (?:we|i|you|please|fix|get|do)",
    r"^(?:please )?prioriti[sz]e",
    r"(?:drop|stop|pause|park) (?:everything|all other \w+|what(?:ever)? you're doing)(?! in| from| after| into)",
    r"all hands on",
    r"above all(?: else|(?=[,:]))",
    r"(?:before|ahead of) (?:(?:you|we|i) \w+ (?:on )?|\w+ing (?:on )?)?(?:anything|everything) else",
    rf"(?:comes?|goes|go|done|handled|fixed) (?:before|ahead of) {_REST}",
    rf"(?:outranks|trumps|beats|outweighs|(?:precedence|priority) over|more (?:important|urgent) than) {_REST}",
    rf"{_REST} (?:can wait|waits|must wait|has to wait|is secondary|is on hold|goes on hold|stops|takes a back seat)",
    rf"(?<!and )(?:put|set) {_REST} (?:aside|on hold)",
    r"takes (?:top |absolute )?(?:priority|precedence(?! over| in| when))",
    r"(?:over|above|ahead of) (?:(?:everything|anything|all) else|(?:all|any|every) other (?:work|task|ticket|job)s?)",
    r"(?:is|'s|are) (?:the |what's )?most (?:important|urgent|pressing)(?=[.!,;]|$| right now| now| today| this week)",
    r"(?:forget|ignore|never mind|postpone|defer)(?: about)? (?:everything else|all other (?:work|tasks))",
    rf"{_REST} (?:comes (?:second|after|later)|is (?:less important|lower priority|paused))",
    r"^(?:please )?put (?:\w+ ){1,5}first(?=[.!,]|$)",
    r"(?:focus|concentrate) (?:only|solely|entirely|exclusively) on",
    r"(?:i'm|i am|we're|we are) putting (?:\w+ ){0,4}first",
    r"(?:comes?|goes) first(?=[.!,;]|$| now| today| this| from now| until)",
    r"(?:fix|do|handle|tackle|finish|solve|sort|resolve|address|deal with|work on) (?:this|that|it)(?: \w+){0,2} first",
    r"^(?:please )?(?:fix|tackle|resolve|address|deal with) [^,;]{1,60} first(?=[.!]|$)",
    r"(?:must|needs to|has to) (?:be \w+|happen|come) first",
    r"(?:to|at|is) the (?:very )?(?:top|front) of (?:the|your|my|our) (?:list|queue|agenda|pile|backlog|to-?do list)",
    r"jumps? the queue(?=[.!,]|$)",
)
# Priorities are declared in too many ways to list, but most ways name all other work and then put it second.
_OTHER_WORK = _any(
    r"(?:everything|anything|nothing|all|whatever) else",
    r"(?:(?:all|any|every|no|the|your|our|my) )?other (?:work|tasks?|tickets?|jobs?|projects?|stuff|to-?dos?|goals?)",
    r"the rest(?! of)|the rest of (?:the|your|our|my) (?:work|list|backlog|tasks|tickets|queue|roadmap)",
    r"whatever (?:you|we)(?:'re| are) (?:doing|working on)",
    r"(?:everything|anything) on (?:the|your|our|my) (?:list|plate|board|backlog|desk)",
)
_PUT_SECOND = _any(
    r"waits?(?! for)|on hold|second(?:ary)?|back ?burner|back seat|gives? way|(?:nothing else|no other \w+) \w+ until",
    r"(?:paus|park|shelv|postpon|suspend|deprioriti[sz])(?:e|ed|s)?|freeze|(?:as|more|less) (?:important|urgent)",
    r"(?:before|ahead of|blocks|trumps|outranks|drop|stop) (?:\w+ ){0,3}(?:other (?:work|tasks?|tickets?)|whatever)",
    r"before (?:\w+ ){1,4}(?:anything|everything) else",
)
# "This can wait until everything else is done" has the same parts the other way round.
_LOWLY = _any(
    r"(?:until|till|after|once|when|like|behind|unlike) (?:everything else|all else|the rest|(?:all |the )?other)",
    r"(?:everything else|the rest|other \w+) (?:comes?|goes|go) (?:first|before|ahead)",
    r"low|lowest|last",
)
_FOREMOST = _any(
    r"(?:is|'s|are|as)(?: now)? (?:my|our|your) (?:\w+ )?(?:biggest|chief|foremost|highest|most \w+)"
    r" (?:concern|task|goal|job)",
    r"(?:of (?:the )?)?(?:utmost|highest|greatest|paramount) (?:importance|urgency)",
    r"(?:is|'s|as) (?:the )?(?:number one|#1)(?: thing)?(?=[.!,;]|$| on \w+ list| for (?:me|us)| right now)",
    r"(?:the )?one thing (?:i|we) (?:need|care about|must)|the one thing that (?:matters|counts|must|has to)",
    r"(?:all|the only thing) (?:that )?(?:i|we) care about|all that (?:matters|counts)|what (?:i|we) care about most",
    r"(?<!the )top of (?:the|your|my|our) (?:\w+ )?(?:list|agenda|pile|priorities)(?=[.!,:;]|$| is| for| today)",
    r"(?:tops|heads|leads) (?:the|your|my|our) (?:list|agenda|priorities)|first in line|first on (?:the|your|my) list",
    r"first things first|^most (?:important|urgent)(?=:)",
    r"(?:gets|give \w+(?: \w+){0,3}) (?:top )?(?:priority|precedence)(?=[.!,;]|$| now| today| this| from)",
    r"(?:all (?:of )?(?:your|our|my) (?:effort|energy|attention|focus)|undivided attention) (?:on|to|into|goes)",
)
_PAST = _any("was", "were", "used to", "had been", "last (?:year|month|quarter|sprint)", "back in", "ago", "yesterday")
_NARRATED = _any(r"(?:i|we|they|he|she) (?:\w+[^e\W]ed|did|left)", "runs|loads|renders|executes|appears")
_UNREAL = _any("would", "could", "may", r"\w+'d")
_MACHINERY = _any(
    r"priority (?:queue|element|value|level|field|column|label|class|number|thread|process|inversion|flag|order)s?",
    *("heap", "scheduler (?:runs|picks|selects)", "sorts?(?: \\w+)? by", "returns", "pops", "css", "selectors?"),
    *(
        "alphabetical(?:ly)?",
        "dropdown",
        "in th(?:e|at) (?:file|folder)",
        "config(?:uration)?",
        "interrupts?",
        "operators?",
        "in the (?:array|dictionary|alphabet|sort)",
    ),
)


def promises(text: str, *, now: datetime, zone: tzinfo, order: str = "dmy") -> Iterator[tuple[str, datetime]]:
    """Each sentence in which the speaker commits to doing something at a time after `now`, with that time."""
    for written, unquoted, words in _statements(text) if _holds(text, _PROMISE_CUES) else ():
        found = _WILL.search(words)
        commitment = found if found and not _NOT_AN_ACT.match(found["rest"]) else _VOW.search(words)
        if not commitment or _HEDGED.search(words) or _disowned(words, commitment.start()):
            continue
        from erstwhile.language.dates import find_due

        readings = (find_due(one, now=now, zone=zone, order=order) for one in _timings(unquoted))
        if due := next(filter(None, readings), None):
            yield written, due


def priorities(text: str) -> Iterator[str]:
    """Each sentence that puts something ahead of all other work."""
    for written, _, words in _statements(text) if _holds(text, _PRIORITY_CUES) else ():
        found = _NOTHING_ELSE.search(words) or _DECLARED.search(words) or _FOREMOST.search(words) or _demoted(words)
        if not found or _disowned(words, found.start()) or _HEDGED.search(words) or _MACHINERY.search(words):
            continue
        clause = _clause(words, found.start())
        denied_after = re.match(r" (?:is not|isn't|no longer)", words[found.end() :])
        if not (_PAST.search(clause) or _NARRATED.search(clause) or _UNREAL.search(clause) or denied_after):
            yield written


def _demoted(words: str) -> re.Match[str] | None:
    """Where a sentence names all other work, if the same clause puts it second."""
    found = _OTHER_WORK.search(words)
    if not found or _LOWLY.search(words):
        return None
    return found if _PUT_SECOND.search(_clause(words, found.start())) else None


def _timings(sentence: str) -> Iterator[str]:
    """Wordings of a promise in which to look for its time, the most literal first."""
    sentence = _NAMING_DAY.sub("the", sentence.replace("’", "'"))
    yield sentence
    for pattern, plainer in _LOOSE_TIMES:
        sentence = re.sub(pattern, plainer, sentence, flags=re.IGNORECASE)
    # In "I'll have it posted by noon" the participle makes the time look past, so the time is read by itself.
    for found in islice(_TIME_OPENER.finditer(sentence), 6):
        if not _OTHER_EVENT.search(sentence[: found.start()]):
            yield "I will do it " + re.split(r"[,;]| (?:I|we)\b", sentence[found.start() :])[0]


def _holds(text: str, cues: tuple[str, ...]) -> bool:
    lowered = _ends(text).lower().replace("’", "'")
    return any(map(lowered.__contains__, cues))


def _ends(text: str) -> str:
    return text if len(text) <= 2 * SCANNED else f"{text[:SCANNED]}\n{text[-SCANNED:]}"


def _statements(text: str) -> Iterator[tuple[str, str, str]]:
    """Sentences that the speaker asserts outright: as written, with quotations blanked, and that in lower case."""
    for line in _own_lines(text):
        blanked, start = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), line), 0
        for stop in [*(found.end() for found in _BREAK.finditer(blanked)), len(line)]:
            written, unquoted, start = line[start:stop].strip(), blanked[start:stop].strip(), stop
            words = _AS_AGREED.sub("", unquoted.lower().replace("’", "'").replace("*", ""))
            asked = "?" in words[-3:] or _QUESTION.match(words)
            if len(written) <= LONGEST_SENTENCE and not asked and not _SUPPOSED.search(words):
                yield written, unquoted, words


def _own_lines(text: str) -> Iterator[str]:
    """The lines outside code blocks and block quotations."""
    fenced = False
    for line in map(str.strip, _ends(text).splitlines()):
        if line.startswith(("```", "~~~")):
            fenced = not fenced
        elif line and not fenced and not line.startswith(">"):
            yield _MARKUP.sub("", line)


def _clause_before(words: str, position: int) -> str:
    return re.split(r"[,;:—]| - | but | and ", words[:position])[-1]


def _clause(words: str, position: int) -> str:
    return _clause_before(words, position) + re.split("[,;:]", words[position:], maxsplit=1)[0]


def _disowned(words: str, position: int) -> bool:
    """Whether what starts at `position` is denied, or is somebody else's words."""
    return bool(_REPORTED.search(words, 0, position) or _DENIED.search(_clause_before(words, position)))
