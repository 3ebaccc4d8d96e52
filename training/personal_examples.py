"""Turn the chats of `people/` into what the personal reader is trained on."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from chats import ENDS, FACT, KEEPS, PROMISE, WITHDRAWS, Chat, Mark

from erstwhile.knowledge.profile_reading import sentences, turn_at
from erstwhile.language.excerpts import Span, covered, widened
from erstwhile.language.terms import terms
from erstwhile.models.english import is_english
from erstwhile.models.reader_input import PASSAGE_WORDS, Input, Turn
from examples import CaseExamples, Example, Lookalikes, cut, load, turns_of

SPEAKERS = {"u": "user", "a": "assistant", "n": "note"}
UNRELATED = 0.25
"""The share of a person's unrelated pairs that one draw holds. Those with a word in common are all taken."""
NOTED = 0.6
"""The share of fitting sentences that are also shown in the third person."""
_THIRD_PERSON = {"m": "is", "am": "is", "ve": "has", "have": "has", "don't": "doesn't", "do": "does", "go": "goes"}
_THIRD_PERSON |= {word: word for word in ("was", "had", "got", "can", "just", "never", "always", "only", "still")}
OF_WORK = ("coding", "developers", "engineering", "software", "projects", "work-fixes", "work-plans", "team-logs")
"""The reader's cases whose turns are about work on software, and so say next to nothing of the person."""
WORK_SENTENCES, REHEARSED = 1_200, 800


class Sentence(NamedTuple):
    speaker: str
    text: str  # of its whole turn
    span: Span
    marks: list[Mark]

    def of_kind(self, kind: str) -> list[Mark]:
        return [mark for mark in self.marks if mark.kind == kind]


def sentences_of(chat: Chat) -> list[Sentence]:
    return [
        Sentence(SPEAKERS[turn.speaker], turn.text, span, [m for m in turn.marks if covered(m[2:4], span) > 0.4])
        for turn in chat.turns
        if turn.speaker != "a"
        for span in sentences(turn.text)
        if is_english(turn.text[slice(*span)])
    ]


def of_facts(chat: Chat, chance: random.Random) -> Iterator[Example]:
    """Each sentence alone, and with the facts that stood when it was said."""
    standing: list[tuple[Mark, Turn]] = []
    for sentence in sentences_of(chat):
        facts = sentence.of_kind(FACT)
        whole, shift = turn_at(*sentence[:3]), sentence.span[0]
        spans = [(mark.start - shift, mark.stop - shift) for mark in facts]
        yield Example(Input(_varied(whole, chance)), _targets(sentence.marks), spans or None)
        if chance.random() < NOTED and (note := _as_note(whole.text, chance)) and len(facts) < 2:
            yield Example(Input(Turn("note", note)), _targets(sentence.marks), [(0, len(note))] if facts else None)
        shown = [(whole, sentence.marks)]
        for span in sorted(clauses) if len(clauses := {mark[2:4] for mark in facts}) > 1 else ():
            shown.append(
                (turn_at(sentence.speaker, sentence.text, span), [m for m in sentence.marks if m[2:4] == span])
            )
            yield Example(Input(shown[-1][0]), _targets(shown[-1][1]))
        later, own = chance.choice(shown)
        ended = {mark.name for mark in sentence.of_kind(ENDS)}
        for mark, earlier in standing:
            ends = any(one.name == mark.name and one.kind == ENDS for one in own)
            repeats = not ends and any(one.name == mark.name and one.kind == FACT for one in own)
            is_like = set(terms(earlier.text)) & set(terms(later.text)) or any(
                3 == m.weight == mark.weight for m in own
            )
            odds = (1 if is_like else UNRELATED) * (1 if own else 0.4)
            if ends or repeats or (mark.name not in ended and chance.random() < odds):
                yield Example(Input(later, earlier=earlier), {"ends": float(ends), "repeats": float(repeats)})
        standing = [(mark, turn) for mark, turn in standing if mark.name not in ended]
        standing += [(mark, Turn(sentence.speaker, sentence.text[mark.start : mark.stop])) for mark in facts]


def _targets(marks: Sequence[Mark]) -> dict[str, float]:
    weight = max((mark.weight for mark in marks), default=0)
    targets = {"fact": weight > 0, "news": any(mark.kind == ENDS for mark in marks)}
    targets |= {"constraint": weight == 3, "core": weight >= 2} if weight else {}
    return {head: float(holds) for head, holds in targets.items()}


def _as_note(sentence: str, chance: random.Random) -> str | None:
    """A short sentence that opens with "I", as an application would note it: "User is ...", or "Is ..."."""
    found = re.fullmatch(r"(?i)i(['’]?m|['’]?ve| [a-z']+) (.{3,60})", sentence)
    if not found or re.search(r"(?i)\bi\b|\?", found[2]):
        return None
    verb = found[1].lower().strip(" '’")
    verb = _THIRD_PERSON.get(verb) or (verb if verb.endswith(("ed", "ly", "'t")) else f"{verb}s")
    rest = re.sub(r"(?i)\bmy\b", "their", found[2])
    return chance.choice([f"User {verb} {rest}", f"The customer {verb} {rest}", f"{verb.title()} {rest}"])


def _varied(turn: Turn, chance: random.Random) -> Turn:
    """At times as a note, or without the words before it or its full stop, so that none of these is needed."""
    turn = turn._replace(speaker="note") if chance.random() < 0.1 else turn
    turn = turn._replace(before="") if chance.random() < 0.15 else turn
    return turn._replace(text=turn.text.rstrip(".")) if chance.random() < 0.15 else turn


def of_promises(chat: Chat, chance: random.Random) -> Iterator[Example]:
    """Each turn with the promises that were open when it was said."""
    waiting: dict[str, Turn] = {}
    for place, turn in enumerate(chat.turns):
        speaker, before = SPEAKERS[turn.speaker], chat.turns[place - 1].text if place else ""
        before = "" if len(turn.text.split()) > 3 and chance.random() < 0.35 else before
        closing = {mark.name: mark for mark in turn.marks if mark.kind in (KEEPS, WITHDRAWS)}
        for name, promise in waiting.items():
            mark = closing.get(name)
            if mark or closing or set(terms(promise.text)) & set(terms(turn.text)) or chance.random() < 0.35:
                span = widened(turn.text, mark[2:4] if mark else (0, 1), PASSAGE_WORDS)
                kinds = {"keeps": KEEPS, "withdraws": WITHDRAWS}
                targets = {head: float(bool(mark and mark.kind == kind)) for head, kind in kinds.items()}
                yield Example(Input(Turn(speaker, turn.text[slice(*span)], before), earlier=promise), targets)
        waiting = {name: promise for name, promise in waiting.items() if name not in closing}
        for mark in (mark for mark in turn.marks if mark.kind == PROMISE):
            span = next((span for span in sentences(turn.text) if covered(mark[2:4], span) > 0.5), mark[2:4])
            waiting.setdefault(mark.name, Turn(speaker, turn.text[slice(*span)]))


def of_cases(chance: random.Random) -> Iterator[Example]:
    """From the first reader's cases: labelled sentences, talk of work, and changes, so that no style is lost."""
    cases, labelled = load(held=False)
    for label, text in labelled:
        if label != "rule":
            yield Example(Input(Turn("user", text)), {"fact": float(label != "none")})
    work = [turn for case in cases if case.file in OF_WORK for turn in turns_of(case)]
    for turn in chance.sample(work, WORK_SENTENCES):
        for span in list(sentences(turn.text))[:1]:
            yield Example(
                Input(turn_at("note" if turn.speaker == "assistant" else "user", turn.text, span)), {"fact": 0}
            )
    others = Lookalikes([cut(turn) for case in cases for turn in turns_of(case)], chance)
    pairs = [one for case in cases for one in CaseExamples(case, others, chance).pairs() if "ends" in one.targets]
    for one in chance.sample([one for one in pairs if len(one.input.turn.text.split()) <= 30], REHEARSED):
        yield Example(one.input, {"ends": one.targets["ends"]} | ({"repeats": 0.0} if one.targets["ends"] else {}))
