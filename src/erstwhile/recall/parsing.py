"""Read one question: who it names, what time it is about, and what is left to search for."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from erstwhile.language.dates import Anchor, Mention, find_anchor, find_dates
from erstwhile.language.lexicon import CUES, NEVER_NAMES
from erstwhile.language.prompts import asks_at
from erstwhile.language.questions import find_cues, without_recap
from erstwhile.language.terms import TOKEN, fold, word
from erstwhile.recall.scene import Scene
from erstwhile.types import DAY, Source, from_micros, to_micros

UNSIGNED = ("", "user")
_ROLE_NAMES = frozenset(("user", "assistant", "agent", "human", "operator", "system", "tool", "model", "bot"))
_CALENDAR_WORDS = (
    NEVER_NAMES | CUES["time"] | CUES["length"] | CUES["count"] | {"early", "mid", "late", "end", "full", "past"}
)
_ONWARDS = re.compile(r"\b(?:since|starting|beginning|onwards?)\b", re.I)
"""In a question, "the payment from 24 June" and "as of 24 June" are about that day alone."""
_THE_USER = re.compile(r"\bthe (user|operator)(['’]s)?(?![\w-])(?=\s*(\w*))", re.I)
_MOST_HOLDERS = 500
_FAR = 36_500 * DAY


@dataclass(frozen=True)
class Window:
    """A stretch of world time that a question may be about, and how likely that is."""

    start: int
    end: int
    belief: float = 1.0


@dataclass
class Asked:
    """One question, or one part of one. `windows` and the anchor's fields are completed by `recall.anchoring`."""

    text: str
    subject: str
    """The text to search for: without dates, and with a named speaker speaking for themselves."""
    cues: frozenset[str]
    speakers: frozenset[str]
    """Named speakers, as the store spells them."""
    conversants: tuple[int, ...]
    """Terms for the names of those who take part in the conversation, which were taken out of `subject`."""
    dates: list[Mention]
    anchor: Anchor | None
    undated: str
    """The text without its dates."""
    operator: str = ""
    """The operator's first name, if they have one and the question uses it. Unsigned turns are then theirs too."""
    windows: list[Window] = field(default_factory=list)
    target: int | None = None
    """The instant whose state is wanted, if this asks for a state at all and not the present one."""
    anchors: dict[int, float] = field(default_factory=dict)
    """The records that may tell of the anchor event, likeliest first."""
    anchor_at: int | None = None


def read(scene: Scene, text: str, *, anchored: bool = True) -> Asked:
    """Read a question. `as_of=` and `between=` outrank any time that it names."""
    query, settings = scene.query, scene.engine.settings
    timed = not {"timeline", "as_of"} <= scene.off
    dates = find_dates(text, from_micros(scene.moment), zone=settings.zone, order=settings.date_order, question=True)
    dates = dates if timed else []
    stated = query.between is not None or query.as_of is not None
    anchor = find_anchor(text) if anchored and timed and not stated else None
    if anchor and query.prompt and not asks_at(text, anchor.span[0]):
        anchor = None  # in an order or a story, "after the move" seldom names a time to look up
    cuts = [(*mention.span, _topic_words(mention.text) if mention.language == "en" else "") for mention in dates]
    undated = _without(text, cuts)
    if anchor and (anchor.precise or anchor.relation == "between"):
        cuts = [cut for cut in cuts if cut[1] <= anchor.span[0] or cut[0] >= anchor.span[1]] + [(*anchor.span, "")]
    subject = _without(text, cuts)
    cues = find_cues(subject)
    subject = _in_first_person(scene, without_recap(subject) if subject.strip(" ?.,") else text)
    subject, speakers, conversants = _speakers(scene, subject)
    asked = Asked(text, subject, cues, speakers, conversants, dates, anchor, undated if undated.strip(" ?.,") else text)
    signed = {voice.speaker for voice in scene.voices.values() if voice.source == Source.OPERATOR} - {*UNSIGNED}
    if len(signed) == 1 and signed <= speakers:
        asked.operator = signed.pop().split()[0]
    if query.between and anchored:
        asked.windows = [Window(*query.between)]
    elif dates and not (stated and anchored):
        asked.windows = [_window(mention, scene.moment) for mention in dates[:3]]
    asked.target = query.as_of if query.as_of is not None and anchored else state_time(asked.windows, scene.moment)
    return asked


def state_time(windows: list[Window], moment: int) -> int | None:
    """The instant that stands for a window when a state is asked for: the end of a day, the middle of a month."""
    if not windows:
        return None
    start, end = windows[0].start, windows[0].end
    if start <= moment < end:
        return moment
    return end - 1 if end - start <= 3 * DAY or end - start >= _FAR else (start + end) // 2


def span_of(window: Window) -> tuple[datetime, datetime]:
    """A window as callers see it."""
    return from_micros(window.start), from_micros(window.end)


def _window(mention: Mention, moment: int) -> Window:
    start, end = to_micros(mention.start), to_micros(mention.end)
    belief = 0.5 if mention.vague else 1.0
    if mention.role == "before":
        return Window(start - _FAR, start, belief)
    if mention.role == "after" or (mention.role == "from" and _ONWARDS.search(mention.text)):
        return Window(end if mention.role == "after" else start, max(moment, end) + DAY, belief)
    return Window(start, end, belief)


def _without(text: str, cuts: list[tuple[int, int, str]]) -> str:
    for start, end, kept in sorted(cuts, reverse=True):
        text = text[:start] + kept + text[end:]
    return text


def _topic_words(date: str) -> str:
    """A date such as "Christmas" or "the summer" may be the subject too."""
    tokens = TOKEN.findall(date)
    return " ".join(t for t in tokens if t.isalpha() and word(t).stems and word(t).plain not in _CALENDAR_WORDS)


def _in_first_person(scene: Scene, text: str) -> str:
    """An agent asks about "the user", who said "I". The words stay where a record has them: "the user table"."""

    def reworded(found: re.Match[str]) -> str:
        keys = [*word(found[1]).stems[:1], *(word(found[3]).stems[:1] if found[3] else ())]
        holders = [set(ids.tolist()) for ids in scene.search.holding(keys, _MOST_HOLDERS)]
        return found[0] if set.intersection(*holders) else "my" if found[2] else "I"

    return _THE_USER.sub(reworded, text)


def _speakers(scene: Scene, text: str) -> tuple[str, frozenset[str], tuple[int, ...]]:
    """People seldom say their own name, so a conversant's name is matched against who spoke, not against the text."""
    if "speaker" in scene.off:
        return text, frozenset(), ()
    said = {word(token).plain: token for token in TOKEN.findall(text)}
    named: set[str] = set()
    taking_part: set[str] = set()
    for speaker, source in {(voice.speaker, voice.source) for voice in scene.voices.values()}:
        parts = [part for part in fold(speaker).split() if part not in NEVER_NAMES and part not in _ROLE_NAMES]
        if parts and parts[0] in said and len(parts[0]) > 1:
            named.add(speaker)
            taking_part.update(said[part] for part in parts if part in said and source == Source.OPERATOR)
    subject = text
    for token in taking_part:
        pronoun = "" if len(named) > 1 else "my" if token.endswith(("'s", "’s")) else "I"
        subject = re.sub(rf"(?<!\w){re.escape(token)}(?!\w)", pronoun, subject)
    if not any(word(token).stems for token in TOKEN.findall(subject)):
        subject = text
    return subject, frozenset(named), tuple(term for token in taking_part for term in word(token).stems)
