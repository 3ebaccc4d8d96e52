"""The sentences that a speaker asserts as their own: not asked, supposed, quoted or reported."""

import re
from collections.abc import Iterator

LONGEST_SENTENCE = 500
SCANNED = 20_000
"""Characters read at each end of a text. What lies between, in anything longer, is pasted material."""


def any_of(*patterns: str) -> re.Pattern[str]:
    """A pattern for any of these, as whole words."""
    return re.compile(rf"(?<![\w'-])(?:{'|'.join(patterns)})(?![\w'])")


_QUOTED = re.compile(r"\"[^\"\n]{0,600}\"|“[^”\n]{0,600}”|`[^`\n]{0,600}`|(?<!\w)['‘](?:[^'’\n]|(?<=\w)['’](?=\w)){1,300}['’](?!\w)")  # noqa: E501 # fmt: skip
_BREAK = re.compile(r"(?<=[.!?])(?<![ap]\.m\.)(?<!\b[nN]o\.)(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[ap]\.m\.)\s+(?=I\b|We\b)")
_MARKUP = re.compile(r"^(?:[-*+•#]{1,6}|\d{1,3}[.)])\s+")
_QUESTION = re.compile(
    r"(?:(?:is|are|was|were|does|did|should|shall|can|could|would|will|do) (?:i|you|we|they|he|she)\b"
    r"|(?:is|are|was|were|should|does|isn't) (?:this|that|it|the)\b|(?:what|which|when|who)(?: is| are| will|'s)\b)"
)
_POLITE = any_of("(?:can|could|will|would) you", "please", "ok(?:ay)?(?=\\?)")
_SUPPOSED = any_of(
    *("if", "unless", "suppos(?:e|ing)", "assuming", "imagine", "provided", "as long as", "in case", "depending"),
    *("hypothetically", "whether", "pretend", "let's say", "in theory", "otherwise", "should (?:you|it|the|they)"),
)
HEDGED = any_of(
    *("maybe", "perhaps", "probably", "possibly", "might", "hopefully", "likely", "doubt", "not sure", "no promises"),
    *("no guarantees?", "wish", "hope", "i guess", "with luck"),
)
_REPORTED = any_of(
    *("said", "says", "saying", "told", "tells", "wrote", "writes", "reads", "claim(?:s|ed)", "according to"),
    *("thinks", "thought", "apparently", "supposedly", "promised", "insist(?:s|ed)", "believes", "heard", "quote"),
    *("(?:they|you|people) (?:say|think|claim)", "replied", "mentioned", "announced", "assumes", "reckons"),
)
# These look like reports and conditions, but take nothing back.
_ASIDE = any_of(
    "(?:as|like) (?:i |we )?(?:said|promised|mentioned|told you)",
    "if that(?:'s| is) (?:ok|okay|fine)",
    r"if (?=you (?:only )?(?:do|get|finish|fix) (?:only |just )?(?:one thing|nothing else))you",
)
_DENIED = any_of(r"\w+n't", "cannot", "never", "not", "no need", "no longer", "hardly", "nobody", "far from")


def has_cue(text: str, cues: tuple[str, ...]) -> bool:
    """Whether the part of `text` that is read holds one of these lower-case cues."""
    lowered = _ends(text).lower().replace("’", "'")
    return any(map(lowered.__contains__, cues))


def _ends(text: str) -> str:
    return text if len(text) <= 2 * SCANNED else f"{text[:SCANNED]}\n{text[-SCANNED:]}"


def statements(text: str, *, requests: bool = False) -> Iterator[tuple[str, str, str]]:
    """Sentences that the speaker asserts outright: as written, with quotations blanked, and that in lower case.

    `requests` lets in those that are questions only out of politeness: "Could you ...?"
    """
    for line in _own_lines(text):
        blanked, start = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), line), 0
        for stop in [*(found.end() for found in _BREAK.finditer(blanked)), len(line)]:
            written, unquoted, start = line[start:stop].strip(), blanked[start:stop].strip(), stop
            words = _ASIDE.sub("", unquoted.lower().replace("’", "'").replace("*", ""))
            asked = ("?" in words[-3:] or _QUESTION.match(words)) and not (requests and _POLITE.search(words))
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


def clause_at(words: str, position: int) -> str:
    """The clause in which `position` lies."""
    return _clause_before(words, position) + re.split("[,;:]", words[position:], maxsplit=1)[0]


def disowned(words: str, position: int) -> bool:
    """Whether what starts at `position` is denied, or is somebody else's words."""
    return bool(_REPORTED.search(words, 0, position) or _DENIED.search(_clause_before(words, position)))
