"""Whether a clause looks back or ahead, and which of several possible dates that picks."""

from datetime import date

from erstwhile.language.dates.periods import Period
from erstwhile.language.dates.ranges import RESCHEDULING
from erstwhile.language.dates.tokens import WEEKLY, Utterance
from erstwhile.language.dates.words import words

PAST, UNMARKED, PRESENT, FUTURE = -2, -1, 1, 2
_REACH = 24

_FUTURE = words(
    "will 'll shall gonna due upcoming coming planning hoping hope expecting expect expires remind "
    "deadline tomorrow wanna intend aiming lets"
)
_ASKS_AHEAD = words("will 'll shall gonna due upcoming tomorrow")
_FUTURE_PAIRS = {
    ("going", "to"), ("won", "'t"), ("looking", "forward"), ("'t", "wait"), ("let", "'s"), ("plan", "to"),
    ("plans", "to"), ("plans", "for"), ("coming", "up"),
}  # fmt: skip
_ARRANGED = words("booked scheduled planned expected slated rescheduled postponed pencilled penciled")
_PAST = words(
    "was were wasn weren had hadn did didn been went came got took made saw said told gave found left met ran bought "
    "brought sold sent spent paid lost won broke fell felt drove flew ate drank slept woke wrote began became kept "
    "held heard caught taught thought threw wore sang swam rode built forgot spoke stood sat knew chose drew grew hung "
    "blew bit dug fought froze hid led lit rang rose shot stole stuck tore done gone seen taken ago yesterday couldn"
)
_PRESENT = words(
    "is are am 'm 're isn aren have has can could would should must need needs want wants start starts begin begins "
    "leave leaves fly flies arrive arrives open opens close closes end ends go goes come comes move moves see "
    "meet meets take takes get gets run runs land lands turn turns finish finishes please do does renews ships "
    "launches becomes"
)
_BE = words("is are am 'm 're 's be being get gets getting")
_NOT_VERBS = words("need bed red feed speed seed indeed hundred proceed exceed succeed shed wed weed tired excited")
_TIMELESS = words(
    "put set cut hit quit read shut split hurt beat cost burst just also then never even still both all now first "
    "almost already only think guess know mean remember love like don"
)
_SENTENCE_ENDS = words(". ! ? ;") | {""}
_CLAUSE_ENDS = words(", but and so because though although while then : — – (")
_RETURNING = words("go going goes come coming comes fly flying flies head heading get getting be is are 'm 're 's am")
_HABITS = words("every each usually always normally typically weekly monthly yearly annually often generally")


def cue(said: Utterance, at: int) -> int:
    """The tense that one word signals, or 0."""
    word, before, after = said.words[at], said.words[at - 1], said.words[at + 1]
    if word in _ARRANGED:
        return PAST if before in ("was", "were", "had") else PRESENT if after == "it" else FUTURE
    if word in (_ASKS_AHEAD if said.question else _FUTURE) or (word, after) in _FUTURE_PAIRS:
        return PAST if before in ("was", "were") else FUTURE
    if word in _PAST or (word.endswith("ed") and word not in _NOT_VERBS):
        if before in ("the", "a", "an", "my", "our"):
            return 0
        if word == "got" and before in ("'ve", "have", "has", "'s"):
            return PRESENT
        return (0 if before in ("'s", "be") else PRESENT) if before in _BE and word != "been" else PAST
    if word in _PRESENT or (word == "'s" and (before in ("it", "that", "there", "he", "she") or after.endswith("ing"))):
        return PRESENT
    if said.question and (before, word, after) == ("what", "'s", "on"):
        return PRESENT
    # Whatever follows "I" or "we" is a verb, and the past ones are known.
    return (
        PRESENT
        if before in ("i", "we", "they") and word.isalpha() and word not in _TIMELESS and word[-2:] != "ly"
        else 0
    )


def _scan(said: Utterance, positions: range, ends: frozenset[str]) -> int:
    """The nearest firm cue, or else a present tense. "Did you go" is past, though "go" is nearer."""
    found = 0
    for at in positions:
        if said.words[at] in ends:
            break
        signal = cue(said, at)
        if signal in (PAST, FUTURE):
            return signal
        if signal and said.words[at] in _BE and positions.step < 0 and not said.question:
            return signal
        found = found or signal
    return found


def tense(said: Utterance, first: int, stop: int) -> int:
    """The tense of the clause around the words from `first` up to `stop`, or failing that, of the sentence."""
    before, after = range(first - 1, max(-1, first - _REACH), -1), range(stop, min(said.count, stop + _REACH))
    clause = _SENTENCE_ENDS | _CLAUSE_ENDS
    return (
        _scan(said, before, clause)
        or _scan(said, after, clause)
        or _scan(said, before, _SENTENCE_ENDS)
        or _scan(said, after, _SENTENCE_ENDS)
        or UNMARKED
    )


def leaning(said: Utterance, first: int, stop: int, lead: list[str], kind: str) -> int:
    """Which way a date looks, from its clause and from `lead`, the prepositions that bring it in."""
    found, lead = tense(said, first, stop), [word for word in lead if word != "the"]
    if "since" in lead or ("back" in lead and found != FUTURE and said.words[first - 1] not in _RETURNING):
        return PAST
    if said.question:
        asks_ahead = found == FUTURE or (found == PRESENT and (kind == "this" or _asks_about_plans(said, first)))
        return FUTURE if asks_ahead and not {"did", "was", "were"}.intersection(said.words[:3]) else PAST
    if said.words[first - 1] == "to" and RESCHEDULING.intersection(said.words[max(0, first - 8) : first]):
        return FUTURE
    if "as" in lead:
        return 0 if found == PRESENT else found
    if found == PAST and "for" in lead:
        return 0  # "got tickets for Saturday", "cooked for Easter"
    if found == PAST and lead and lead[0] in ("starting", "effective", "beginning", "commencing"):
        return 0
    if found == PAST and lead[:1] in (["from"], ["until"]) and "'ve" in said.words[max(0, first - 12) : first]:
        return 0  # "I've taken a flat from the 16th"
    if found == UNMARKED and (
        kind == "this" or (lead and lead[0] not in ("on", "in", "at", "over", "during", "around"))
    ):
        return PRESENT
    return found


def _asks_about_plans(said: Utterance, first: int) -> bool:
    """ "What am I doing on Friday?" does. "What is the thing from Friday?" and "Do you recall Friday?" do not."""
    clause = said.words[max(0, first - _REACH) : first]
    if {"remember", "recall", "from", "about"}.intersection(clause):
        return False
    progressive = {"am", "is", "are", "'s"}.intersection(clause[:3]) and any(word[-3:] == "ing" for word in clause[2:5])
    opening = " ".join([*clause, said.words[first]])
    diary = any(phrase in opening for phrase in ("do i have", "do we have", "'s on", "is on", "i free"))
    return said.words[first] not in ("from", "as") and bool(progressive or diary)


def is_habit(said: Utterance, first: int, stop: int) -> bool:
    """Whether the clause speaks of what happens again and again."""
    for positions in (range(first - 1, max(-1, first - 8), -1), range(stop, stop + 3)):
        for at in positions:
            if said.words[at] in _SENTENCE_ENDS or said.words[at] in (
                "but",
                "so",
                "until",
                "since",
                "from",
                "starting",
            ):
                break
            if said.words[at] in _HABITS:
                return tense(said, first, stop) not in (PAST, FUTURE) or (
                    said.words[at] == "every" and 0 < first - at < 4
                )
    return False


def choose(periods: list[Period], today: date, lean: int, cycle: int, strict: bool) -> Period:
    """The period that a speaker most likely means.

    The wrong side of today is costly, not barred: "it applies from 1 April", said on the 3rd, is not about next year.
    `strict` bars it.
    """
    penalty = 10_000 if strict or (lean and cycle <= WEEKLY) else {0: 1, 1: 4, 2: 40}[abs(lean)]

    def cost(period: Period) -> float:
        if period.start > today:
            return (period.start - today).days * (penalty if lean < 0 else 1)
        return max(0, (today - period.last).days) * (penalty if lean > 0 else 1)

    return min(periods, key=cost)
