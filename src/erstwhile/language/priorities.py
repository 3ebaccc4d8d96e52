"""Find declared priorities in English. The rules would rather miss one than invent one.

Each pattern is one kind of phrasing: a rank, a place in a list, an order of work, undivided attention, or all other
work put second. What matches is then dropped if it is past, unreal, somebody else's, or about how a thing behaves.
"""

import re
from collections.abc import Iterator

from erstwhile.language.statements import HEDGED, any_of, clause_at, disowned, has_cue, statements

# Every rule holds one of these, and looking for them takes microseconds, which is all that most messages cost.
_CUES = (
    *("prio", "first", "thing", "else", "most", "p0", "#1", "number", "job one", "no. 1", "no.1", "all ", "other"),
    *("top", "front", "head", "paramount", "overrid", "the rest", "focus", "sole", "preced", "concentrate", "queue"),
    *("you're ", "you are ", "whatever", "sev", "import", "urgen", "critical", "concern", "attention", "exclusive"),
    *("above all", "entirely", "only", "before any", "main ", "primary", "chief", "biggest"),
    *("backlog", "the line", "wait", "hold", "it all", "current", "existing", "remaining"),
)

_OUR = r"(?:our|my|your)"
_ONE = r"number[ -](?:one|1)|no\. ?1|#1"
_TOP = rf"(?:top|highest|first|main|chief|{_ONE}|biggest|absolute|overriding|only|sole|primary|utmost)"
_PRESSING = r"(?:important|urgent|pressing|critical|crucial|vital|essential)"
_TASK = r"(?:thing|task|item|job|issue|problem|bug|ticket|goal|fix|work|matter|concern|deliverable|project|piece)"
_LIST = r"(?:list|queue|agenda|pile|backlog|stack|board|line|priorities|to-?dos?)"
_WORK = (
    r"(?:work|tasks?|tickets?|jobs?|projects?|stuff|things?|to-?dos?|goals?|items?|requests?|priorities|commitments)"
)
_DO = (
    r"(?:fix|do|handle|tackle|finish|solve|sort(?: out)?|resolve|address|deal with|work on|focus on|look (?:at|into)"
    r"|take care of|attend to|get to|ship|investigate)"
)
_DONE = r"(?:done|fixed|handled|finished|solved|sorted(?: out)?|resolved|addressed|dealt with|shipped|looked at)"
_IN_HAND = r"what(?:ever)?(?: else)? (?:you|we)(?:'re| are| have| had|'ve got)(?: (?:doing|working on|on|planned))"
_REST = (
    rf"(?:(?:everything|anything|all|whatever) else|the rest of (?:the|{_OUR}) (?:{_WORK}|{_LIST}|roadmap|sprint)"
    rf"|(?:all (?:of )?)?the (?:rest(?! of)|others)|all others"
    rf"|(?:all|any|every) (?:(?:of )?(?:the|{_OUR}) )?other(?: (?:\w+ )?(?:{_WORK}|{_TASK}s?|features?))?(?!s? \w+s\b)"
    rf"|(?:(?:all|any) (?:of )?)?{_OUR} (?:current|existing|remaining|open) {_WORK}"
    rf"|(?:(?:the|{_OUR}) )?other (?:\w+ )?{_WORK}|(?:all|any) (?:the )?\w+ work|{_IN_HAND}"
    rf"|(?:everything|anything) (?:on|in) (?:the|{_OUR}) (?:{_LIST}|plate|desk|sprint))"
)
_END = r"(?=[.!,;:]|$| [-—–] | right now| now| today| this| from now| until| and | then| please| for (?:me|us|now))"
_OPENS = r"(?:^|(?<=[,;:—-] )|(?<=please )|(?<=let's )|(?<=you to )|(?<=need to )|(?<=must )|(?<=so ))"

_RANK = any_of(
    rf"{_TOP}[ -]prio(?:rity|rities)?",
    r"(?:critical|maximum|urgent|immediate|(?:our|my|your|we have|i have|there's|there is|only|just) one) priority",
    r"prio(?:rity)? (?:one|number (?:one|1)|numero uno|no\. ?1|#1|zero)|^priority 1",
    r"(?:is|'s|as)(?: now)? prio(?:rity)? [01]",
    rf"(?:is|'s|are|be|becomes|remains)(?: now)? (?:the|{_OUR}) prio(?:rity)?",
    rf"(?:^|(?:the|{_OUR}|today's|week's) )priority(?: (?:right )?now| today| this \w+| here| for \w+(?: \w+)?)?"
    r"(?:(?<!^priority):| is(?! (?:set|stored|an? |\d|low|medium|normal|given|determined|based|not)))",
    rf"(?:make|making) [^,;]{{1,60}} (?:the|{_OUR}) priority",
    r"^(?:p0|sev[ -]?[01]|priority(?=: [a-z]{2,} \w))",
    r"(?:is|'s|as|(?:escalat|rais|bump|upgrad)\w+ [^,;]{0,60}to)(?: now)?(?: an?| our)? (?:p0|sev(?:erity)?[ -]?[01])",
    rf"(?:is|'s|as)(?: now)? (?:the |{_OUR} )?(?:number one|#1)(?: thing)?(?:{_END}| on \w+ list)",
    rf"(?:the|{_OUR}) (?:number[ -]one|#1|overriding|top|sole) (?:{_TASK}|focus|objective)",
    rf"{_OUR} (?:main|primary|only|chief|foremost) (?:focus|task|job|objective)",
    rf"(?:is|'s|are|as)(?: now)? {_OUR} (?:\w+ )?(?:biggest|chief|foremost|highest|main|most \w+)"
    r" (?:concern|task|goal|job)",
    rf"{_TOP} (?:concern|goal|focus|objective|task|job) (?:right now|now|today|this (?:week|sprint|month)|from now)",
    rf"most {_PRESSING} (?:\w+ )?{_TASK}(?! (?:i|we) (?:learn|ever)| about| to (?:know|remember))",
    rf"(?:is|'s|are) (?:the |what's )?most {_PRESSING}{_END}|^most {_PRESSING}(?=:)",
    rf"^most importantly,? (?:please|get|make sure|we need|i need|{_DO})|what (?:i|we) (?:need|want) most",
    rf"{_OUR} focus (?:right now|now|today|this \w+|from now on) (?:is|should be|must be|needs to be|has to be)",
    r"(?:utmost|highest|greatest|paramount) (?:importance|urgency)",
    r"(?:matters?|counts) (?:the )?most(?! (?:to|for) (?!me|us))|(?:is|are) paramount|job (?:one|#1|number one)",
    r"above all(?: else|(?=[,:]))|before all else",
    rf"{_OPENS}prioriti[sz]e",
    r"takes (?:top |absolute )?(?:priority|precedence(?! over| in| when))",
    rf"(?:gets|has|give \w+(?: \w+){{0,3}})(?<! a) (?:top |absolute )?(?:priority|precedence){_END}|gets top billing",
)
_PLACE = any_of(
    rf"(?:to|at|is|goes|'s)(?: now)? (?:the )?(?:very )?(?:top|front|head) of (?:the|{_OUR}) (?:[\w-]+ )?{_LIST}",
    rf"(?:it|this|that) (?:goes|moves|jumps)(?: straight| right)? to the (?:very )?(?:top|front){_END}",
    rf"(?:{_ONE}) (?:on|in) (?:the|{_OUR}) (?:[\w-]+ )?{_LIST}|ranks (?:first|highest) (?:among|of) {_OUR}",
    rf"(?<!the )(?<!on )top of (?:the|{_OUR}) (?:\w+ )?{_LIST}(?:{_END}| is| for)",
    rf"(?:tops|heads) (?:the|{_OUR}) {_LIST}(?! of)|first in line|first on (?:the|{_OUR}) {_LIST}",
    rf"jumps? the (?:queue|line){_END}|front burner",
)
_ORDER = any_of(
    r"first order of business|first things first",
    rf"first and foremost,? (?:we|i|you|please|get|make sure|{_DO})",
    rf"(?:comes?|goes) first{_END}",
    rf"{_DO} (?:this|that|it)(?: \w+){{0,2}} first",
    rf"{_OPENS}(?:(?!do |look |sort ){_DO}|put) (?!your )[^,;]{{1,60}} first(?!,? (?:and )?then){_END}",
    rf"(?:want|need|get) [^,;]{{1,60}} {_DONE} first",
    r"(?:must|needs to|has to|should) (?:be \w+(?: with| out| at)?|happen|come) first",
    r"(?:i'm|i am|we're|we are) putting (?:\w+ ){0,4}first",
    rf"first {_TASK} (?:(?:that )?(?:you|we) (?:should|must|need to|have to)|i (?:want|need) you to|to) {_DO}",
    r"(?:before|ahead of) (?:(?:you|we|i) (?:\w+ ){1,3}|\w+ing (?:on )?)?(?:anything|everything) else",
    rf"before (?:(?:you|we) (?:\w+ ){{1,3}}|\w+ing (?:on )?)?any other {_WORK}|before anything{_END}",
)
_ATTENTION = any_of(
    r"(?<!we )(?<!they )(?:focus|concentrate|work) (?:only|solely|entirely|exclusively) on",
    r"(?:focus|work) on nothing (?:but|else)|(?:focus|attention|work)\b[^,;]{1,60},? and (?:nothing|nowhere) else",
    rf"(?:all (?:of )?{_OUR} (?:effort|energy|attention|focus|time)s?|undivided attention) (?:on|to|into|goes|should)",
    r"(?:needs|gets|deserves|give \w+(?: \w+){0,3}) your (?:full|undivided|complete|whole) (?:attention|focus)",
    r"all hands on|(?:need|want) (?:you|everyone) all in on",
    rf"the (?:one|only) {_TASK} (?:that )?(?:matters|counts|must|has to|(?:i|we) (?:need|care about|must|want you))",
    rf"the (?:one|only) {_TASK} (?:that )?(?:you should|to) (?:be )?(?:work|focus|worry)\w*",
    r"all (?:that )?(?:i|we) care about|all that (?:matters|counts)|what (?:i|we) care about most",
    r"(?:only )?(?:do|get|finish|fix) (?:only |just )?(?:one thing|nothing else)[^,]{0,30},"
    r" (?:make|let|do|fix|get|please)",
)
_AHEAD_OF_THE_REST = any_of(
    rf"(?:comes?|goes|go|ranks|sits|jumps|moves|{_DONE}) (?:before|ahead of|above) (?:{_REST}|all the other)",
    rf"ahead of the rest{_END}",
    rf"{_OPENS}(?:put|move|bump|rank|push|keep|{_DO}) [^,;]{{1,60}} (?:above|ahead of|before)"
    rf" (?:{_REST}|everything{_END})",
    rf"(?:outranks|trumps|beats|outweighs|supersedes|pre-?empts|eclipses) (?:{_REST}|everything{_END})",
    rf"overrides (?:all |any |your |the )?other {_WORK}",
    rf"(?:(?:precedence|priority) over|(?:more {_PRESSING}|matters? more|higher priority) than)"
    rf" (?:{_REST}|(?:every|any)thing)",
    rf"(?:over|above|ahead of) (?:(?:everything|anything|all) else|(?:all|any|every|your) other {_WORK})",
    rf"(?:{_REST}|everything) (?:(?:can|must|will|should|has to|have to|will have to|just) ){{1,2}}"
    r"(?:wait(?! for)|slip|slide)",
    rf"(?:{_REST}|everything) (?:waits|stops|takes a back seat|comes (?:second|after|later)"
    r"|(?:is|are|goes|go)(?: now)? "
    r"(?:secondary|on hold|on ice|less important|lower priority|paused|frozen"
    r"|optional|(?:a )?nice[ -]to[ -]have|a distraction|noise))",
    rf"(?:consider|treat) {_REST} (?:as )?(?:frozen|paused|on hold|secondary|optional)|let {_REST} (?:wait|sit|slide)",
    rf"(?:drop|stop|pause|park|shelve|halt|suspend|abandon|cancel|hold off on) (?:everything|{_REST}|it all and)"
    r"(?! in| from| after| into| as)",
    rf"(?<!and )(?:put|set|push|leave) (?:everything|{_REST})"
    r" (?:aside|on hold|on ice|back|to one side|for (?:now|later))",
    rf"(?:set|put) aside (?:everything|{_REST})|leave (?!the rest){_REST} and",
    rf"(?:forget|ignore|never mind|postpone|defer)(?: about)? (?:everything else|(?:all|your|the) other {_WORK})"
    r"(?! in| from)",
    r"clear your (?:plate|desk|schedule|calendar|day) (?:and|for) (?:\w+ ){0,3}(?:focus|nothing else)",
)
# These hold a negative word of their own, so they are looked for first.
_NOTHING_ELSE = any_of(
    rf"nothing (?:else )?(?:matters|is (?:more|as) {_PRESSING}|comes (?:before|ahead|close)|outranks|takes pr\w+)",
    rf"(?:(?:there's|there is) nothing|no (?:other )?{_TASK}(?: is)?) (?:more|as) {_PRESSING}",
    r"nothing (?:else (?:\w+ ){0,4}|(?:ships|moves|merges|goes out) )(?:until|till|before)",
    r"(?:don't|do not|nobody|no one) (?:\w+ ){1,5}(?:anything (?:else|new)|other \w+) (?:until|till|before)",
    r"and nothing else (?:until|till|today|this week|for now)",
    rf"no other {_WORK} (?:until|till|before|matters)",
    r"(?:don't care|no matter) what else|whatever else (?:slips|happens)(?=,.{1,80} (?:must|has to|needs to) )",
)
_KINDS = (_NOTHING_ELSE, _RANK, _PLACE, _ORDER, _ATTENTION, _AHEAD_OF_THE_REST)

# Priorities are declared in too many ways to list, but most ways name all other work and then put it second.
_OTHER_WORK = any_of(
    r"(?:everything|anything|nothing|all|whatever) else",
    r"(?:(?:all|any|every|no|the|your|our|my) )?other (?:work|tasks?|tickets?|jobs?|projects?|stuff|to-?dos?|goals?)",
    r"the rest(?! of)|the rest of (?:the|your|our|my) (?:work|list|backlog|tasks|tickets|queue|roadmap)",
    r"whatever (?:you|we)(?:'re| are) (?:doing|working on)",
    r"(?:everything|anything) on (?:the|your|our|my) (?:list|plate|board|backlog|desk)",
)
_PUT_SECOND = any_of(
    r"waits?(?! for| in)|on hold|second(?:ary)?|back ?burner|back seat|gives? way",
    r"(?:nothing else|no other \w+) \w+ until",
    r"(?:paus|park|shelv|postpon|suspend|deprioriti[sz])(?:e|ed|s)?|freeze|(?:as|more|less) (?:important|urgent)",
    r"(?:before|ahead of|blocks|trumps|outranks|drop|stop) (?:\w+ ){0,3}(?:other (?:work|tasks?|tickets?)|whatever)",
    r"before (?:\w+ ){1,4}(?:anything|everything) else",
)
# "This can wait until everything else is done" has the same parts the other way round.
_LOWLY = any_of(
    r"(?:until|till|after|once|when|like|behind|unlike) (?:everything else|all else|the rest|(?:all |the )?other)",
    r"low|lowest|last",
)

_PAST = any_of(
    "was", "were", "used to", "had been", "last (?:year|month|quarter|sprint)", "back in", "ago", "yesterday"
)
_NARRATED = any_of(r"(?:i|we|they|he|she) (?:\w+[^e\W]ed|did|left)", "runs|loads|renders|executes|appears")
_UNREAL = any_of("would(?! like)", "could", "may", r"\w+'d(?! like)")
_MACHINERY = any_of(
    r"priority (?:queue|element|value|level|field|column|label|class|number|thread|process|inversion|flag|order)s?",
    *(
        "heap",
        "scroll",
        "cursor",
        "scheduler (?:runs|picks|selects)",
        "sorts?(?: \\w+)? by",
        "returns",
        "pops",
        "css",
        "selectors?",
    ),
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
# What holds whenever something happens is a rule or a design, and no task.
_STANDING = any_of(
    r"so that|when(?:ever)? \w+ing|by default|usually|often|typically|generally|tends? to|in life",
    r"^(?:the|an?|each) \w+ with the \w+est",
    r"means|stands for|is defined as",
)
_OCCASION = any_of(r"(?:when|whenever|once)(?! you)", r"in (?:an?|any|the event of an?) \w+(?=,)")
_REST_WINS = any_of(
    rf"{_REST} (?:(?:comes?|goes|go) (?:first|before|ahead)|(?:takes?|has|have) (?:priority|precedence))"
)
_ATTRIBUTED = re.compile(r", (?:as )?(?:[\w']+ ){1,5}(?:says?|said|claims|wrote|reads|puts it)\W*$")
_THEIRS = re.compile(r"\b(?:his|her|their|its|(?!today|week|month|sprint|quarter|team|it|that|here|let)\w+'s) $")
_OWNS_A_RANK = re.compile(rf"{_TOP}[ -](?:prio|concern|goal|focus|objective|task|job)")
_OVER = re.compile(
    rf"(?: \w+)? (?:is not|isn't|no longer|(?:is|has been)(?: now| finally)? (?:{_DONE}|closed|over)\W*$)"
)


def priorities(text: str) -> Iterator[str]:
    """Each sentence that puts something ahead of all other work."""
    for written, _, words in statements(text) if has_cue(text, _CUES) else ():
        found = next(filter(None, (kind.search(words) for kind in _KINDS)), None) or _demoted(words)
        if found and _is_meant(words, found):
            yield written


def _demoted(words: str) -> re.Match[str] | None:
    """Where a sentence names all other work, if the same clause puts it second."""
    found = _OTHER_WORK.search(words)
    if not found or _LOWLY.search(words):
        return None
    return found if _PUT_SECOND.search(clause_at(words, found.start())) else None


def _is_meant(words: str, found: re.Match[str]) -> bool:
    """Whether the matched words are the speaker's own, and about work that is still to do."""
    start = found.start()
    clause = clause_at(words, start)
    return not (
        disowned(words, start)
        or any(sign.search(words) for sign in (HEDGED, _MACHINERY, _ATTRIBUTED, _REST_WINS))
        or any(sign.search(clause) for sign in (_PAST, _NARRATED, _UNREAL))
        or _STANDING.search(clause)
        or _OCCASION.match(words)
        or (_OWNS_A_RANK.match(found[0]) and _THEIRS.search(words, 0, start))
        or _OVER.match(words, found.end())
    )
