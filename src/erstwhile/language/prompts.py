"""What a prompt says, apart from the templates, status lines and pasted output around it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from erstwhile.language.boilerplate import strip_injected
from erstwhile.language.lexicon import CUES
from erstwhile.language.private import HELD_BACK
from erstwhile.language.questions import is_question
from erstwhile.language.terms import QUESTION_MARKS, terms, words

PART_LENGTH = 320
MOST_PARTS = 3
_MOST_LINES = 2_000
_LONGEST_LINE = 4_000
_THIN = 4
"""A request of so few content words that points at what was pasted with it takes its subject from there."""
_SHORT = PART_LENGTH // 2
_BORROWED = 8
_SUBJECT = 500

_TAG = re.compile(r"</?[A-Za-z][\w:-]{0,40}(?:\s[^<>\n]{0,500})?/?>")
_NOTICE = re.compile(
    r"<((?:[\w-]{0,20}[_-])?(?:system|session|status|meta|metadata|env|environment|context|notice|banner|log|logs|stdout"
    r"|stderr|output)(?:[_-][\w-]{1,20})?)(?:\s[^<>\n]{0,500})?>[^<]{0,20000}</\1>"
)
_LABEL = re.compile(r"\[[^\[\]\n]{1,80}\](?!\():?\s*")
_SETTING = re.compile(r"(?<![\w.-])[\w.-]{1,40}=(?:\"[^\"\n]{0,200}\"|[^\s,;|]+)")
_BANNER = re.compile(r"[-=*_#~+─━]{3}|(?:>>>|<<<|//) ")
_LOGGED = re.compile(
    r"\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d|\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d\d? \d\d:\d\d|\d{1,3}(?:\.\d{1,3}){3} -)"
    r"|\[?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERR|ERROR|CRIT|CRITICAL|FATAL|FAIL|FAILED|PASS|PASSED)\b"
    r"|Traceback \(|File \"[^\"]*\", line \d|at [^\s(]+ ?\(\S*\)$|at \S+:\d+"
    r"|[\w.]+(?:Error|Exception): |(?:error|fatal|panic)\S*: "
    r"|\$ |npm (?:ERR|WARN)|[\w./-]+:\d+:|@@ |diff --git |[{}\]]|\"[^\"]{1,60}\": |\|.*\|$"
)
_HEADER = re.compile(
    r"(?:from|to|cc|date|sent|time|status|priority|source|host|queue|run|job|id|session|model|cwd|branch|tokens|context"
    r"|channel|trigger|attempt|user|working directory|current (?:date|time)): \S+(?: \S+){0,5}$",
    re.IGNORECASE,
)
_TEMPLATE = re.compile(
    r"you are (?:an?|the) (?:[\w-]+ ){0,4}(?:assistant|agent|model|ai|bot)\b"
    r"|this (?:is an? (?:automat|scheduled)\w+"
    r"|(?:message|e-?mail|report|digest) (?:is|was) (?:auto|generated|sent auto))"
    r"|(?:please )?do not reply\b|sent from my |this session is being continued from",
    re.IGNORECASE,
)
_DIGEST = re.compile(
    r"\W{0,6}(?:(?:your |the )?(?:[\w-]+ ){0,2}(?:digest|heartbeat)|(?:daily|nightly|weekly|hourly|morning|evening"
    r"|automat\w+|auto-generated|scheduled) (?:[\w-]+ ){0,2}(?:summary|report|brief\w*|round-?up|status|message|check))"
    r"(?:\s*(?:[:\]|(#*—–\n-]|$)| (?:for|of) | \d)"
    r"|\[(?:cron|schedul|auto|bot|timer|system|pipeline|alert|monitor)",
    re.IGNORECASE,
)
_HEADING = re.compile(r"^#{1,2} (.+)", re.MULTILINE)
_STEERING = CUES["social"] | frozenset(
    """
    continue go ahead carry keep going proceed resume next try retry redo stop wait please pls yep yup y nope n alright
    right fine good perfect lgtm looks works get back finish rest commit push pull merge ship pr changes change work
    """.split()  # noqa: SIM905
)
_ASKS = re.compile(r"(?i)(?:wh(?:at|o|ere|y|ich)|how)\b(?! (?:I|we|you|to)\b)[^.!]*$")
_WH = re.compile(r"(?i)\W*(?:wh(?:at|o|en|ere|y|ich)|how)\b")
_CHOICE = re.compile(r"\d")
_ORDERS = re.compile(
    r"(?i)(?:\w+,? )?(?:can|could|would|will|shall) (?:you|u|we)\b(?! (?:tell|remind|remember|recall))"
)
_TELL_ME = re.compile(r"(?i)\b(?:tell|remind|show) (?:me|us)\b")
_ABOUT_ASKING = re.compile(r"(?i)\b(?:ask(?:ed|ing)?|questions?|wonder(?:ed|ing)?|want(?:ed)? to know)\b")
_POINTS = re.compile(r"\b(?:this|these|that|it|above|below|errors?|logs?|output|wrong|happen\w*)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?؟।])\s+|(?<=[。！？])")
_LEANS = re.compile(
    r"\b(?:(?:as|like|what|that|which|how|where) (?:we|I|you)(?:'ve| have| had)? (?:discussed|agreed|decided|said"
    r"|mentioned|settled|planned|chose|told|did|talked)|as (?:discussed|agreed|before|usual)|(?:did|had) (?:we|I) \w+"
    r"|we (?:discussed|agreed|decided|talked about|settled on)|I(?:'ve)? (?:already )?(?:told you|mentioned)"
    r"|last time|the other day|the usual|you (?:already know|remember|recall|said|told me)|remind me (?:wh|how|of))",
    re.IGNORECASE,
)
_ASSERTS = re.compile(
    r"\b(?:(?:is|are|'s|isn't|aren't) (?:still|now|already|currently|no longer|set to|running|configured|enabled"
    r"|disabled|deployed|hosted|pinned|down|broken|on port)|(?:runs|listens|lives) (?:on|in|at)"
    r"|we(?:'re| are)? (?:still )?(?:use|using))\b",
    re.IGNORECASE,
)


class Gist(NamedTuple):
    """A prompt as it is searched on."""

    parts: tuple[str, ...]
    """A few short pieces, each to be searched by itself. None if the prompt has no subject."""
    leans: bool = False
    """Whether it leans on the past or asserts the state of a system, so that memory is likelier to matter."""

    @property
    def text(self) -> str:
        """All the parts."""
        return " ".join(self.parts)


def read(prompt: str) -> Gist:
    """The gist of a prompt of any length."""
    return _gist(*_sorted_lines(prompt))


def _gist(own: list[str], pasted: list[str]) -> Gist:
    said = " ".join(own)
    if not has_subject(said) or only_steers(said):
        borrowed = _subject(pasted, 4 * _BORROWED)
        return Gist((f"{said[:_SHORT]} {borrowed}".strip()[:PART_LENGTH],) if borrowed else (), _leans(said))
    if pasted and len(words(said)) <= (_THIN if _POINTS.search(said) else 1):
        own = [f"{said} {_subject(pasted, _BORROWED)}".strip()]
    return Gist(_parts(own), _leans(said))


def subject(prompt: str) -> str:
    """What a prompt is about, in a few sentences: a plan's title and opening, or else its gist."""
    if is_plan(prompt) and (heading := _HEADING.search(prompt)):
        return " ".join(prompt[heading.start() : heading.start() + _LONGEST_LINE].replace("#", "").split())[:_SUBJECT]
    own, pasted = _sorted_lines(prompt)
    if not (gist := _gist(own, pasted)).parts:
        return ""
    said = " ".join(own)
    if len(said) <= _SHORT:  # it takes the rest of its subject from what was pasted with it
        said = f"{said} {_subject(pasted, 3 * _BORROWED)}".strip() or gist.text
    return said[:_SUBJECT]


def own_words(text: str) -> str:
    """What the writer of a message typed, on one line."""
    return " ".join(_sorted_lines(text)[0])


def has_subject(text: str) -> bool:
    """Whether there is more to a text than a greeting or an assent."""
    return any(word.bare not in CUES["social"] for word in words(text[:_LONGEST_LINE]))


def only_steers(text: str) -> bool:
    """Whether a message only tells an agent to go on, stop or wrap up, and so means nothing in another conversation."""
    if len(text) > _SHORT or _WH.match(text):
        return False
    return all(word.bare in _STEERING or _CHOICE.fullmatch(word.bare) for word in words(text))


def title(text: str) -> str:
    """What a request or a plan is about, on one line: its heading if it opens with one, else its writer's words."""
    heading = _HEADING.search(text, 0, PART_LENGTH)
    return heading[1].strip() if heading else own_words(text) or " ".join(text.split())


def is_plan(text: str) -> bool:
    """Whether a message is a document under headings, such as a plan that is handed to an agent."""
    return len(text) > PART_LENGTH and bool(_HEADING.search(text, 0, PART_LENGTH)) and text.count("\n#") > 1


def only_asks(text: str) -> bool:
    """Whether every sentence of a message that has a subject asks to be told something."""
    sentences = [one for one in _sentences(text.splitlines()) if has_subject(one)]
    asks = (one.endswith(QUESTION_MARKS) or _ASKS.match(one) for one in sentences)
    return bool(sentences) and all(asks) and not any(map(_ORDERS.match, sentences))


def asks_at(text: str, position: int) -> bool:
    """Whether the sentence at a position asks to be told something."""
    start = max((end.end() for end in _SENTENCE_END.finditer(text, 0, position)), default=0)
    sentence = _SENTENCE_END.split(text[start:], 1)[0]
    return bool(_TELL_ME.search(sentence)) or (is_question(sentence) and not sentence.endswith((".", "!")))


def asks_about_asking(question: str) -> bool:
    """Whether a question wants to know what was asked, so that an earlier question can answer it."""
    return bool(_ABOUT_ASKING.search(question))


def restates(earlier: str, prompt: str) -> bool:
    """Whether an earlier text only asks or orders what `prompt` does. "I ski" is an answer to "Do I ski?"."""
    own, asked = set(terms(earlier)), set(terms(prompt))
    if all(sentence.endswith(QUESTION_MARKS) for sentence in _SENTENCE_END.split(earlier.strip()) if sentence):
        return 2 * len(own & asked) >= len(own)
    return earlier.strip() == prompt or (own == asked and "?" not in prompt and len(own) > 2)


def is_automated(text: str) -> bool:
    """Whether a message reads as a program's: a digest, a scheduled job, or words wrapped in status lines."""
    opening = strip_injected(text).lstrip()[:_LONGEST_LINE]
    first = opening.partition("\n")[0]
    wrapped = bool(_TAG.match(first) or _BANNER.match(first) or _LABEL.match(first)) and bool(_SETTING.search(first))
    return wrapped or bool(_DIGEST.match(opening)) or any(map(_TEMPLATE.match, _SENTENCE_END.split(first)))


def _leans(said: str) -> bool:
    text = _ends(said, _LONGEST_LINE).replace("’", "'")
    return bool(_LEANS.search(text) or _ASSERTS.search(text))


def _ends(text: str, most: int) -> str:
    """A request stands before or after a long paste, seldom inside it."""
    return text if len(text) <= most else f"{text[: most // 2]}\n{text[-most // 2 :]}"


def _sorted_lines(prompt: str) -> tuple[list[str], list[str]]:
    """The lines that somebody wrote, and those of pasted output. Status lines count as pasted only if alone."""
    text = _NOTICE.sub("\n", _ends(strip_injected(prompt).removesuffix(HELD_BACK), 100 * _MOST_LINES))
    lines = list(_unfenced(text.splitlines()))
    labels = [found[0] for line, _ in lines if (found := _LABEL.match(line))]
    counts = Counter(labels)
    repeated = {label for label in labels[:_MOST_LINES] if counts[label] > 1}
    own, pasted, status = [], [], []
    for line, is_output in lines:
        label = _LABEL.match(line)
        bare = " ".join(_TAG.sub(" ", line[label.end() if label else 0 :]).split())
        if is_output or _LOGGED.match(line) or _LOGGED.match(bare):
            pasted.append(bare)
        elif _is_status(bare, labelled=bool(label)) or (label and label[0] in repeated):
            status.append(bare)
        elif said := " ".join(one for one in _SENTENCE_END.split(bare) if not _TEMPLATE.match(one)).strip():
            own.append(said)
    return own, pasted if own or pasted else status


def _unfenced(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Each visible line, and whether it is in a code block or indented under a stack frame."""
    fenced = framed = False
    for line in lines:
        text = line.strip()
        if text.startswith(("```", "~~~")) and text.count("```") < 2:
            fenced = not fenced
        elif text:
            framed = line[0].isspace() and (framed or bool(_LOGGED.match(text)))
            for piece in _ends(text, _LONGEST_LINE).split("\n"):
                yield piece, fenced or framed


def _is_status(line: str, *, labelled: bool) -> bool:
    settings = len(_SETTING.findall(line))
    prose = sum(piece.isalpha() for piece in line.split())
    crowded = settings > 0 and (prose <= 2 * settings + 2 if labelled else prose <= settings * (settings > 1))
    return crowded or bool(_BANNER.match(line) or _HEADER.match(line)) or (line.count(" | ") > 1 and prose < 8)


def _subject(pasted: list[str], most: int) -> str:
    """The first distinct words of the last lines of output, where the error usually is, without times and counts."""
    pieces = (piece for line in pasted[-2:] for piece in _SETTING.sub(" ", line).split())
    worded = (piece for piece in pieces if not piece[0].isdigit() and not (piece.isalpha() and _LOGGED.match(piece)))
    subject = " ".join(list(dict.fromkeys(piece[:80] for piece in worded))[:most])
    return subject if has_subject(subject) else ""


def _parts(lines: list[str]) -> tuple[str, ...]:
    """A short text whole. Of a long one the last sentences, where the request usually is, then the first and more."""
    whole = " ".join(lines)
    if len(whole) <= _SHORT or len(sentences := _sentences(lines)) == 1:
        return (whole,) if len(whole) <= PART_LENGTH else (whole[-PART_LENGTH:], whole[:PART_LENGTH])
    last = sentences.pop()
    while sentences and len(words(last)) < _THIN:
        last = f"{sentences.pop()} {last}"
    if len(whole) <= PART_LENGTH:
        return tuple(dict.fromkeys((whole, last)))
    rest = " ".join(sentences)
    pieces = last[-PART_LENGTH:], rest[:_SHORT], rest[_SHORT:][-PART_LENGTH:]
    return tuple(filter(has_subject, pieces))


def _sentences(lines: list[str]) -> list[str]:
    return list(dict.fromkeys(one for line in lines for one in _SENTENCE_END.split(line) if one))
