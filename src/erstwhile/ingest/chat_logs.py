"""Tell a chat log from prose and from a program's log, so that it is not taken for a document in silence."""

import re
from collections.abc import Sequence

_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp]\.?[Mm]\.?)?"
_TIME = rf"(?:[\d./-]{{6,10}}[,T]? ?|\w{{3,9}} \d\d?(?:, \d{{4}})?,? |\w+ at )?{_CLOCK}"
_BRACKETED = rf"[\[(][^\[\]()]{{0,30}}{_CLOCK}[^\[\]()]{{0,15}}[\])]"
_NAME = r"(?P<name>[^\W\d_][\w'’.-]{0,30}(?:,? [^\W\d_][\w'’.-]{0,30}){0,3})"
# Layouts that little else has, and then those that agendas and diaries have too.
_TYPICAL = (
    rf"(?:(?:{_BRACKETED}|{_TIME})\s+)?<[ @+]?{_NAME}> (?!.*</)",
    rf"{_BRACKETED}\s*(?:- )?{_NAME}(?:#\d{{4}})?(?::\s|:?$)",
    rf"{_NAME},?\s*{_BRACKETED}(?::\s|:?$)",
    rf"\[{_NAME}\] {_BRACKETED} ",
    rf"{_TIME}\s+From\s+{_NAME}(?:\s+to\s[^:]+)?\s?:",
    rf"{_TIME}\t[@+]?{_NAME}\t",
    r"(?:\d{1,4}\D{1,2}){2}\d{1,4}\D{1,12}\d\d?[:.]\d\d[^\d:]{0,12}?(?: [-–]|,) (?P<name>[^:]{1,40}?) ?: ",
)
_POSSIBLE = (rf"{_TIME}\s+(?:[-–|] )?{_NAME}:\s", rf"{_NAME}\s+(?:[-–—] )?{_TIME}(?::\s|$)", rf"{_NAME}:(?:\s|$)")
_NOBODY = re.compile(
    r"\b(?:trace|debug|info|notice|warn(?:ing)?|error|fatal|critical|severe|log|todo|notes?|q|question|answer"
    r"|added|fixed|changed|removed|feat|fix|example|input|output|prompt|scenario|content)\b",
    re.IGNORECASE,
)
_LOGGED = re.compile(
    r"\w=\S|\s/\w+/|\d ?ms\b|\b(?:start(?:ed|ing)|stopp(?:ed|ing)|(?:dis)?connect(?:ed|ing)|listening|load(?:ed|ing)"
    r"|initiali[sz]\w+|completed?|failed|finished|exited|timeout)\b",
    re.IGNORECASE,
)
_SPOKEN = re.compile(r"[?？¿]|\b(?:I|[Yy]ou|[Ww]e|[Mm]y|me|[Hh]i|[Hh]ey|[Hh]ello|[Tt]hanks|[Yy]es|lol)\b")
_PAGE = re.compile(r'<div class="(?:(chatlog)(?:__[\w-]+)?|message default clearfix[^"]{0,20})"')


def _sounds_spoken(said: Sequence[tuple[str, str]]) -> bool:
    return sum(bool(_SPOKEN.search(text)) for _, text in said) * 5 >= len(said)


def names_people(said: Sequence[tuple[str, str]]) -> bool:
    """Whether most of these speakers could be people, and are not a log's levels or a document's labels."""
    return sum(bool(_NOBODY.search(name)) for name, _ in said) * 2 < len(said)


def is_talk(said: Sequence[tuple[str, str]]) -> bool:
    """Whether these speakers and texts are people's, and not those of a program's parts."""
    names = {name for name, _ in said}
    if len(names) < 2 or not names_people(said):
        return False
    is_logged = sum(bool(_LOGGED.search(text)) for _, text in said) * 3 >= len(said)
    is_coded = all(name.islower() or re.search(r"\w\w[._]\w", name) for name in names)
    return _sounds_spoken(said) or not (is_logged or is_coded)


def is_chat_log(text: str) -> bool:
    """Whether a good part of the text's opening lines each name a speaker."""
    prose = re.sub(r"(?ms)^(?:```|~~~).*?(?:^(?:```|~~~)|\Z)|[\u200e\u200f]", "", text[:100_000])
    lines = [line for raw in prose.split("\n", 400)[:400] if (line := raw[:300].replace("**", "").strip("#> \t"))]
    for layout in (*_TYPICAL, *_POSSIBLE):
        # Where the name has a line to itself, the words are on the next.
        said = [
            (found["name"], line[found.end() :] or following)
            for line, following in zip(lines, [*lines[1:], ""], strict=False)
            if (found := re.match(layout, line))
        ]
        if len(said) < 2 or len(said) * 6 < len(lines):
            continue
        if layout is _TYPICAL[0] and not _NOBODY.search(said[0][0]):
            return True
        takes_turns = len({name for name, _ in said}) * 3 <= len(said) * 2
        if is_talk(said) and (layout in _TYPICAL or (takes_turns and _sounds_spoken(said))):
            return True
    return False


def exported_page(html: str) -> str | None:
    """The program whose chat an HTML page shows."""
    found = _PAGE.search(html)
    return found and ("Discord" if found[1] else "Telegram")
