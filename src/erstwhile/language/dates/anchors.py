"""Find the event that sets a question's time: "the week after I moved", "while I still had the van"."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from erstwhile.language.dates.mentions import resolve
from erstwhile.language.dates.relative import measure
from erstwhile.language.dates.tense import PAST, cue
from erstwhile.language.dates.tokens import Tokens, Utterance
from erstwhile.language.dates.windows import Anchor, Reach
from erstwhile.language.dates.words import CLOCK_UNITS, DAY_PARTS, FUNCTION_WORDS, SEASONS, UNITS, WEEKDAYS, words

LONGEST_QUESTION = 2_000
# Only where dates stand matters here, so any day serves as the present.
_ANY_DAY = datetime(2024, 6, 12, tzinfo=UTC)

_MARKERS = {
    ("after",): "after", ("following",): "after", ("before",): "before", ("prior", "to"): "before",
    ("ahead", "of"): "before", ("leading", "up", "to"): "before", ("preceding",): "before", ("since",): "since",
    ("during",): "during", ("throughout",): "during", ("while",): "during", ("whilst",): "during",
    ("in", "the", "middle", "of"): "during", ("when",): "at", ("as", "of"): "at", ("between",): "between",
}  # fmt: skip
_MARKER_WORDS = frozenset(marker[0] for marker in _MARKERS)
_NEARNESS = {"just": 3, "right": 3, "immediately": 2, "straight": 2, "directly": 2, "shortly": 14, "soon": 14}
_ASKING = words("what which who whom whose where why how")
_AUXILIARIES = words("did do does was were is are am will would has have had should can could 's")
_SUBJECTS = words("i we you he she they")
_PRONOUNS = words("that then this it now when which them these those me us all what long")
_NOT_TIME = {
    "after": words("look looks looked looking named take takes took sought modelled modeled"),
    "following": words("the am is are was were 'm be been start started stop stopped i"),
    "while": words("a worth"),
    "when": words(
        "remember recall know me and or until till since of about by from exactly forget forgot say said ask"
    ),
    "between": words(
        "difference differences choose chose choosing decide decided pick picked link connection relationship "
        "distance split switch torn conflict agreement compare relation route"
    ),
}
_STATES = words("still lived living worked working had used owned ran stayed staying")
_ADVICE = words("should must can shall will need")


class _Found(NamedTuple):
    first: int
    events: tuple[tuple[int, int], ...]
    stop: int
    relation: str
    reach: Reach


def find_anchor(question: str) -> Anchor | None:
    """The event that the question's time depends on, if any. One with a stated distance wins over one without."""
    said = Utterance(question[:LONGEST_QUESTION], _ANY_DAY, UTC, "dmy", question=True)
    if _asks_for_advice(said):
        return None
    candidates = list(_candidates(said))
    if not candidates:
        return None
    dates = [(found.at, found.expression.stop) for found in resolve(said)]
    candidates = [found for found in candidates if not _is_date(said, found, dates)]
    # "The day I turned down the job", with nothing else asked, seeks the event itself.
    candidates = [found for found in candidates if found.relation not in ("at", "during") or _asks_more(said, found)]
    if not candidates:
        return None
    found = min(candidates, key=lambda found: not found.reach.shape)
    if said.words[found.events[0][0]] in ("there", "here"):
        found = found._replace(events=_place(said, found, candidates))
    spans = tuple(said.span(*event) for event in found.events)
    phrases = tuple(question[start:end] for start, end in spans)
    span = said.span(found.first, found.stop)
    return Anchor(phrases, spans, span, found.relation, bool(found.reach.shape), found.reach)


def _asks_for_advice(said: Utterance) -> bool:
    """ "What should I check before a release?" is about every release."""
    general = _ADVICE.intersection(said.words[:4]) and said.words[1] != "you"
    general = general or (said.words[0] == "how" and said.words[1] in ("do", "to"))
    return bool(general) and not _is_past(said, 0, said.count)


def _asks_more(said: Tokens, found: _Found) -> bool:
    return found.first > 0 or any(word.isalnum() for word in said.words[found.stop :])


def _is_past(said: Utterance, first: int, stop: int) -> bool:
    unchanging = ("quit", "put", "set", "cut", "hit", "shut", "split", "hurt", "read", "let", "burst")
    return any(cue(said, at) == PAST or said.words[at] in unchanging for at in range(first, stop))


def _candidates(said: Utterance) -> Iterator[_Found]:
    for at, word in enumerate(said.words):
        found = None
        if word in _MARKER_WORDS:
            found = _marked(said, at)
        elif word in UNITS or word in DAY_PARTS or word in WEEKDAYS or word in SEASONS or word == "time":
            found = _first_or_last(said, at) or _same(said, at)
        if found:
            yield found


def _event(said: Tokens, first: int) -> tuple[int, int] | None:
    """The words that name an event: up to the end of the clause, or to where the question proper resumes."""
    stop = first
    while True:
        word, following = said.words[stop], said.words[stop + 1]
        if word in ("", "?", "!", ",", ";", ":", "—", "–", "(", ")") or (word in _ASKING and stop > first):
            break
        if word == "." and said.words[stop - 1] not in ("dr", "mr", "mrs", "ms", "st"):
            break
        if word in ("and", "or", "but") and (following in _ASKING or following in _AUXILIARIES or following == "when"):
            break
        if word in _AUXILIARIES and following in _SUBJECTS and word != "'s" and said.words[stop - 1] not in _SUBJECTS:
            break
        stop += 1
    named = [word for word in said.words[first:stop] if (word not in _PRONOUNS and word.isalnum()) or len(word) > 5]
    return (first, stop) if named else None


def _marked(said: Utterance, at: int) -> _Found | None:
    marker = next((words for words in _MARKERS if tuple(said.words[at : at + len(words)]) == words), None)
    if marker is None or said.words[at - 1] in _NOT_TIME.get(marker[0], ()):
        return None
    relation, event = _MARKERS[marker], _event(said, at + len(marker))
    if event is None:
        return None
    if relation == "between":
        return _between(said, at, *event)
    first, reach = at - (said.words[at - 1] in ("back", "ever")), Reach()
    opening = said.words[event[0]]
    if marker == ("when",):
        if opening in _AUXILIARIES or opening in ("exactly", "to", "in", "about") or not _is_past(said, *event):
            return None
        state = not _STATES.isdisjoint(said.words[event[0] : event[0] + 3])
        state = state or (
            opening in _SUBJECTS and said.words[event[0] + 1] in ("was", "were") and cue(said, event[0] + 2) != PAST
        )
        relation, reach = ("during", reach) if state else ("at", Reach(vague=True))
    elif relation in ("before", "after"):
        first, reach = _distance(said, at)
    return _Found(first, (event,), event[1], relation, reach)


def _between(said: Utterance, at: int, first: int, stop: int) -> _Found | None:
    opening = at - (said.words[at - 1] == "in")
    if "and" in said.words[first + 1 : stop - 1]:
        middle = said.words.index("and", first + 1)
        events = tuple((said.skip(start, "when"), end) for start, end in ((first, middle), (middle + 1, stop)))
        if all(start < end and not said.words[start].isdecimal() for start, end in events):
            return _Found(opening, events, stop, "between", Reach())
        return None
    # "Between the two jobs" names both events at once.
    return _Found(opening, ((first, stop),), stop, "during", Reach()) if said.words[stop - 1].endswith("s") else None


def _distance(said: Utterance, marker: int) -> tuple[int, Reach]:
    """The distance stated before "after" or "before", and where its words start."""
    stop = marker - (said.words[marker - 1] in _NEARNESS)
    for at in range(max(0, stop - 6), stop):
        if (found := measure(said, at)) and found[0].stop == stop and said.words[at - 1] != "many":
            count, unit = found
            within = said.words[at - 1] in ("the", "within", "first", "last") or said.words[at] in UNITS
            return _opening(said, at), Reach("within" if within else "away", unit, count.value, count.vague)
    stop -= said.words[stop - 1] in DAY_PARTS and said.words[stop - 2] in WEEKDAYS
    name = said.words[stop - 1]
    if said.words[stop - 2] != "many" and (named := _unit(name)):
        at = stop - 1 - (said.words[stop - 2] == "full")
        nth = said.ordinal(at - 1)
        at -= bool(nth) or said.words[at - 1] in ("last", "next")
        return _opening(said, at), Reach("nth", named, nth[0] if nth else 1)
    if said.words[marker - 1] in _NEARNESS:
        return marker - 1, Reach("within", "day", _NEARNESS[said.words[marker - 1]])
    if said.words[marker - 2 : marker] == ["not", "long"]:
        return marker - 2, Reach("within", "day", 21)
    return marker, Reach("within", "day", 14) if said.words[marker] == "leading" else Reach()


def _unit(name: str) -> str | None:
    if name in WEEKDAYS or name in CLOCK_UNITS:
        return name
    return "day" if name in DAY_PARTS else UNITS.get(name)


def _opening(said: Tokens, at: int) -> int:
    """Step back over the article, hedge and preposition that bring a phrase in."""
    for optional in ("first last same", "the my our his her their your that", "about around roughly exactly just",
                     "in on at during over within for by"):  # fmt: skip
        at -= said.words[at - 1] in optional.split()
    return at


def _first_or_last(said: Utterance, at: int) -> _Found | None:
    """ "Our first weekend in Leeds", "my last two days at the firm"."""
    unit = _unit(said.words[at])
    for start in range(at - 1, max(-1, at - 5), -1):
        nth = said.ordinal(start)
        if unit and (nth or said.words[start] in ("last", "final")):
            break
    else:
        return None
    count = said.quantity(start + 1)
    if at != (count.stop if count else said.skip(start + 1, "full")) or unit is None:
        return None
    if said.words[start - 1] not in ("my", "our", "his", "her", "their", "your", "'s", "the"):
        return None
    word = said.words[at + 1]
    joined = word in ("at", "in", "of", "with", "as", "on", "back", "there", "here") or word.endswith("ing")
    event = (
        _event(said, at + 1 + (word == "of")) if joined and word not in ("following", "preceding", "leading") else None
    )
    if event is None or (said.words[start - 1] == "the" and not nth and word != "of"):
        return None
    if said.words[_opening(said, start) - 1] in ("was", "is", "'s", "between", "and", "after", "before", "since"):
        return None  # "When was my first day at the firm?" asks for the event itself
    reach = Reach("nth", unit, nth[0] if nth else 1)
    if unit not in WEEKDAYS and unit != "weekend" and reach.count == 1:
        reach = Reach("within", unit, count.value if count else 1, bool(count and count.vague))
    return _Found(_opening(said, start), (event,), event[1], "after" if nth else "before", reach)


def _same(said: Utterance, at: int) -> _Found | None:
    """ "The week classes began", "the same day as the audit", "at the time of the outage"."""
    name, word = said.words[at], said.words[at + 1]
    if said.words[at - 1] not in ("the", "same", "at") or word in _MARKER_WORDS - {"when", "as"} or word in _NEARNESS:
        return None
    first = _opening(said, at)
    linked = word in ("of", "that", "when", "as")
    event = _event(said, at + 1 + linked)
    if event is None or said.words[first - 1] in ("is", "'s") or (name[-1] == "s" and name != "days"):
        return None
    if word not in ("of", "as") and (word in _AUXILIARIES or not _is_past(said, event[0] + 1, min(event[1], at + 7))):
        return None
    if not linked and word in FUNCTION_WORDS - _SUBJECTS - {"the", "my", "our", "his", "her", "their", "it"}:
        return None
    if name == "time":
        preposition = said.words[first]
        if preposition not in ("at", "around", "about", "by", "during"):
            return None
        reach = Reach(count=7 if preposition in ("around", "about") else 1, vague=True)
        return _Found(first, (event,), event[1], {"by": "before", "during": "during"}.get(preposition, "at"), reach)
    if name == "days":
        return _Found(first, (event,), event[1], "during", Reach())
    if said.words[event[0] : event[1]] in (["the", "week"], ["the", "month"], ["the", "year"]):
        return None
    reach = Reach(count=60, vague=True) if name in SEASONS else Reach("same", UNITS.get(name, "day"))
    return _Found(first, (event,), event[1], "at", reach)


def _is_date(said: Tokens, found: _Found, dates: list[tuple[int, int]]) -> bool:
    """Whether the "event" is itself a date, as in "after 3 May"; "after the March audit" is an event."""
    start, stop = found.events[0]
    for at, end in dates:
        if at <= said.skip(start, "the") < end:
            following = said.words[end]
            if end >= stop or not following.isalpha() or following in FUNCTION_WORDS or said.words[start] != "the":
                return True
    return False


def _place(said: Utterance, found: _Found, candidates: list[_Found]) -> tuple[tuple[int, int], ...]:
    """What "there" stands for: another event in the question, or a name in it, or else the phrase itself."""
    for other in candidates:
        if other.stop <= found.first or other.first >= found.stop:
            return other.events[:1]
    names = [at for at in range(1, found.first) if said.is_capital(at) and said.words[at] not in FUNCTION_WORDS]
    return ((names[0], names[-1] + 1),) if names else ((found.first, found.stop),)
