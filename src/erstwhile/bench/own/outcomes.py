"""Where an agent worked with tools, reduce a turn to a matter and what came of it: a reason, a remedy or a rule."""

import re
from collections.abc import Iterator, Mapping, Sequence

from erstwhile.bench.own.cues import EMPTY_WORDS, READ_CHARACTERS, Cue
from erstwhile.bench.own.writing import copies
from erstwhile.episodes import calls, exchanges
from erstwhile.episodes.exchanges import is_call
from erstwhile.language.lexicon import CUES
from erstwhile.language.secrets import MASK
from erstwhile.language.statements import HEDGED, statements
from erstwhile.language.terms import content_spans, terms, word
from erstwhile.memory import Memory
from erstwhile.store import episodes
from erstwhile.types import Kind, Record

# A long call is stored cut short, perhaps within a word.
_HERE_DOCUMENT = r"<<-? ?['\"]?(\w+)['\"]?\n(?P<here>.*?)(?:\n\1\b|\s\S*\Z)"
_MESSAGE = re.compile(rf"\bcommit\b[^\n]*?(?:{_HERE_DOCUMENT}|-a?m (['\"])(?!\$\()(?P<quoted>.*?)\3)", re.DOTALL)
_COMMIT_TYPE = re.compile(r"^(?:\w+(?:\([^)\n]*\))?!?: ){1,2}")
_TRAILER = re.compile(r"^\w+(?:-\w+)+: .*", re.MULTILINE)
_MARKUP = re.compile(r"\]\([^)]*\)|\(\)|[`*\[]|https?://\S+")
_HINGES = (
    (re.compile(r"(?P<matter>.+?) (?:because|due to|caused by)(?: of)? (?P<outcome>.+)"), "reason"),
    (
        re.compile(r"(?P<outcome>.+?)(?:, so(?! that)|,? causing|,? which caused|,? which is why) (?P<matter>.+)"),
        "reason",
    ),
    (re.compile(r"(?P<matter>.+?)(?: [—–] | -- |: )(?P<outcome>.+)"), "outcome"),
    (re.compile(r"(?P<matter>.+?) (?P<outcome>(?:must|should always|should never) .+)"), "rule"),
)
_TELLING = CUES["change"] | CUES["cause"] | CUES["rule"] | CUES["trouble"] | CUES["revert"]
_PHRASE_WORDS, _PHRASES = 3, 4
_FEWEST_WORDS, _SHARED_TERMS = 4, 2


class Work:
    """The requests, commit messages and closing replies of every conversation that ran a command or changed a file."""

    def __init__(self, memory: Memory, scope: str | None) -> None:
        made = filter(is_call, memory.records(scope=scope))
        self._worked = {(each.scope, each.session) for each in made if each.text.startswith((calls.RAN, calls.CHANGED))}
        self.titles: dict[str, list[str]] = {}
        """By record id: the plan titles, commit subjects and request that may say what the work was about."""
        for within, session in self._worked:
            turns = episodes.preceding(
                memory.engine.store, within or "", session or "", None, 10**9, exchanges.OPENING
            )[::-1]
            for exchange in exchanges.split(turns):
                self.titles.update(_titles(exchange))

    def is_aside(self, record: Record) -> bool:
        """Whether it is narration, or a tool call that holds no commit message."""
        in_work = record.session and record.kind == Kind.MESSAGE and (record.scope, record.session) in self._worked
        return bool(in_work or is_call(record)) and record.id not in self.titles


def outcome(record: Record, titles: Sequence[str], frequencies: Mapping[int, int]) -> Cue | None:
    """The first matter in a record that is named fully enough to ask about, with what came of it as the value."""
    for matter, result, kind in _pairs(record):
        own = set(terms(f"{matter} {result}"))
        title = max(titles, key=lambda each: len(own.intersection(terms(each))), default="")
        related = title != matter and len(own.intersection(terms(title))) >= _SHARED_TERMS
        subject = _phrases(matter, "", frequencies)
        value = _phrases(result, matter, frequencies)
        topic = _phrases(title if related else "", f"{matter} {result}", frequencies)
        shown = [", ".join(each) for each in (subject, value, topic)]
        is_full = min(len(content_spans(each)) for each in shown[:2]) >= _FEWEST_WORDS
        if is_full and MASK not in matter + result + title and not any(copies(each, record.text) for each in shown):
            return Cue(subject, shown[1], kind, shown[2])
    return None


def _pairs(record: Record) -> Iterator[tuple[str, str, str]]:
    """Each matter, what came of it, and the kind of that. Reasons come first."""
    if is_call(record):
        subject, _, body = _message(record.text).partition("\n")
        yield subject, _MARKUP.sub("", " ".join(body.strip().partition("\n\n")[0].split())), "outcome"
        return
    said = [(_MARKUP.sub("", text), words) for text, _, words in statements(record.text[:READ_CHARACTERS])]
    firm = [(text, words) for text, words in said if "|" not in text and not HEDGED.search(words)]
    for hinge, kind in _HINGES:
        for text, words in firm:
            if (found := hinge.match(text)) and (kind == "reason" or _TELLING.intersection(words.split())):
                yield found["matter"], found["outcome"], kind


def _phrases(text: str, known: str, frequencies: Mapping[int, int]) -> tuple[str, ...]:
    """The rarest short runs of words that carry meaning and say more than `known` does, in alphabetical order."""
    runs: list[list[str]] = []
    last, taken = 0, set(terms(known))
    for start, end in content_spans(text):
        if not runs or text[last:start] != " " or len(runs[-1]) == _PHRASE_WORDS:
            runs.append([])
        runs[-1].append(text[start:end])
        last = end
    phrases = [" ".join(run) for run in runs if any(word(each).bare not in EMPTY_WORDS for each in run)]
    fresh = {each: new for each in phrases if (new := set(terms(each)) - taken)}
    rarest = sorted(fresh, key=lambda each: -sum((1 + frequencies.get(term, 0)) ** -0.25 for term in fresh[each]))
    kept = tuple(sorted(rarest[:_PHRASES], key=str.casefold))
    return kept[::-1] if copies(", ".join(kept), text) else kept  # the alphabet may restore the source's order


def _titles(exchange: exchanges.Exchange) -> Iterator[tuple[str, list[str]]]:
    titles = []
    for turn in filter(is_call, exchange.turns):
        if subject := _message(turn.text).partition("\n")[0]:
            titles.append(subject)
            yield turn.id, []
        elif turn.text.startswith(calls.PLANNED):
            titles.append(turn.text.removeprefix(calls.PLANNED).partition("\n")[0])
    if exchange.request:
        yield exchange.request.id, []
    if exchange.reply:
        yield exchange.reply.id, titles + ([exchange.request.text] if exchange.request else [])


def _message(call: str) -> str:
    """The commit message in a tool call, without its hash, type and trailers."""
    found = _MESSAGE.search(call) if calls.done(call).commits else None
    message = (found["here"] or found["quoted"] or "") if found else ""
    message = call.removeprefix(calls.COMMITTED) if call.startswith(calls.COMMITTED) else message
    return _TRAILER.sub("", _COMMIT_TYPE.sub("", message))
