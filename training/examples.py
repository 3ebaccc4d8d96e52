"""Turn cases into what the reader is trained on."""

import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from cases import FOLDER, Case, Place, read

from erstwhile.language.excerpts import Span, covered, excerpt, widened
from erstwhile.language.terms import terms
from erstwhile.models.reader_input import PASSAGE_WORDS, STATEMENT_WORDS, TURN_WORDS, Input, Turn

HELD_ONE_IN = 12
"""Cases kept out of training, on which the weights around the reader are fitted."""
SHORT = 25
"""Words in a turn that its writer did not have to mark."""
NAMES = ("Ada", "Bo", "Chidi", "Dara", "Emre", "Farah", "Gus", "Hana", "Ivo", "Jun", "Kofi", "Lena", "Mateo", "Nia")
_THIRD_PERSON = (
    *((rf"\b{own} I\b", f"{other} @") for own, other in (("do", "does"), ("am", "is"), ("have", "has"))),
    (r"\b(did|was|will|can|should|would) I\b", r"\1 @"),
    (r"\bmy\b", "@'s"),
)


@dataclass
class Example:
    """`targets` holds the heads that have a label. `marks` are the statement's spans, where they are known."""

    input: Input
    targets: dict[str, float]
    marks: Sequence[Span] | None = None


def load(*, held: bool) -> tuple[list[Case], list[tuple[str, str]]]:
    """The cases and sentences on one side of the split."""
    files = [read(path) for path in sorted(FOLDER.glob("*.txt"))]

    def chosen(text: str) -> bool:
        return (zlib.crc32(text.encode()) % HELD_ONE_IN == 0) == held

    cases = [case for cases, _, _ in files for case in cases if case.turns and chosen(case.turns[0].text)]
    return cases, [one for _, sentences, _ in files for one in sentences if chosen(one[1])]


def ended(case: Case) -> set[tuple[Place, Place]]:
    """Every pair in which the later statement follows the earlier in a chain of changes."""
    pairs = set(case.links["x"])
    while more := {(a, d) for a, b in pairs for c, d in pairs if b == c and a != d} - pairs:
        pairs |= more
    return pairs


def answering(turn: Turn, question: str, label: float, marks: Sequence[Span] | None = None) -> Iterator[Example]:
    """A turn cut as recall would cut it. Nothing, if the cut loses the answer."""
    start, stop = excerpt(turn.text, set(terms(question)), TURN_WORDS)
    inside = [(a - start, b - start) for a, b in marks or () if covered((a, b), (start, stop)) > 0.7]
    if not marks or inside:
        cut = Turn(turn.speaker, turn.text[start:stop], "" if start else turn.before)
        yield Example(Input(cut, question), {"answers": label}, inside or None)


class Lookalikes:
    """Turns of other histories that share some of a text's words, and too few to be about the same thing."""

    def __init__(self, turns: Sequence[Turn], chance: random.Random) -> None:
        self._turns, self._chance = turns, chance
        self._terms = [set(terms(turn.text)) for turn in turns]
        self._holders = defaultdict(list)
        for number, held in enumerate(self._terms):
            for term in held:
                self._holders[term].append(number)

    def any(self) -> Turn:
        """One taken at random. Without such turns the reader takes any news of a change for an oblique answer."""
        return cut(self._chance.choice(self._turns), 30)

    def like(self, text: str, own: set[str]) -> Turn:
        wanted = set(terms(text))
        for term in self._chance.sample(sorted(wanted), len(wanted)):
            number = self._chance.choice(self._holders.get(term) or [0])
            if 2 * len(wanted & self._terms[number]) <= len(wanted) and self._turns[number].text not in own:
                return self._turns[number]
        return self._chance.choice(self._turns)


def turns_of(case: Case, user: str = "user") -> list[Turn]:
    turns, said = [], []
    for turn in case.turns:
        said = [] if turn.opens else said[-2:]
        turns.append(Turn({"u": user, "a": "assistant"}.get(turn.speaker, turn.speaker), turn.text, " ".join(said)))
        said.append(turn.text)
    return turns


class CaseExamples:
    """The examples of one case. They are drawn anew for each pass."""

    def __init__(self, case: Case, others: Lookalikes, chance: random.Random) -> None:
        self.case, self.others, self.chance = case, others, chance
        self.user = chance.choice(NAMES) if chance.random() < 0.25 else "user"
        self.turns = turns_of(case, self.user)
        self.own = {turn.text for turn in self.turns}
        self.ended = ended(case)
        # Where a value comes back, the chain ends its first telling though the last one agrees with it.
        self.unsure = self.ended - case.links["x"] if case.kind == "return" else set()

    def __iter__(self) -> Iterator[Example]:
        for kind, question, listed in self.case.asks:
            about = listed | {place for pair in self.ended if listed & set(pair) for place in pair}
            yield from self._answers(kind, question, listed, about)
            if kind == "q" or (about and self.chance.random() < 0.3):
                yield from self._rivals(question, about)
        yield from self.pairs()

    def _marks(self, place: Place) -> list[Span]:
        turn = self.case.turns[place[0]]
        if turn.marks:
            return [turn.marks[place[1]]]
        return [(0, len(turn.text))] if len(turn.text.split()) <= SHORT else []

    def _closest(self, text: str, numbers: Sequence[int], count: int) -> list[int]:
        wanted = set(terms(text))
        shared = {n: len(wanted & set(terms(self.turns[n].text))) + 1.5 * self.chance.random() for n in numbers}
        return sorted(numbers, key=shared.__getitem__, reverse=True)[:count]

    def _answers(self, kind: str, question: str, listed: set[Place], about: set[Place]) -> Iterator[Example]:
        chance, numbers = self.chance, sorted({turn for turn, _ in about})
        if chance.random() < 0.2:
            asked_of = "the user" if self.user == "user" or chance.random() < 0.2 else self.user
            if (stranger := _about(question, chance.choice([n for n in NAMES if n != self.user]))) != question:
                for number in numbers[:1] if _about(question, "") != question and chance.random() < 0.5 else ():
                    yield from answering(self.turns[number], stranger, 0.0)
                question = _about(question, asked_of)
        for number in numbers:
            places = [place for place in about if place[0] == number]
            # One turn seldom shows whether it is the version that a question about the past means.
            label = 0.55 if kind == "h" and not listed.intersection(places) else 1.0
            yield from answering(self.turns[number], question, label, [m for p in places for m in self._marks(p)])
        wrong = [number for number in range(len(self.turns)) if number not in numbers]
        for number in self._closest(question, wrong, 1 + (chance.random() < (0.3 if kind == "n" else 0.6))):
            yield from answering(self.turns[number], question, 0.0)
        # The turn after an answer is shown the answer as its context, and must not take the credit.
        for number in [n + 1 for n in numbers if n + 1 in wrong and self.turns[n + 1].before][:1]:
            yield from answering(self.turns[number], question, 0.0)
        # News of a change to something else is what the reader most often takes for an answer.
        if news := sorted({later[0] for _, later in self.ended}.intersection(wrong)):
            yield from answering(self.turns[chance.choice(news)], question, 0.0)
        if chance.random() < (0.2 if kind == "n" else 0.5):
            yield from answering(self.others.like(question, self.own), question, 0.0)
        if chance.random() < 0.45:
            yield from answering(self.others.any(), question, 0.0)

    def _statement(self, place: Place, question: str, size: int) -> tuple[Turn, list[Span]]:
        turn, marks = self.turns[place[0]], self._marks(place)
        around = marks[0] if marks else excerpt(turn.text, set(terms(question)), size)
        shift = self.chance.randint(-size, size) if marks else 0
        start, stop = widened(turn.text, (around[0] + shift, around[1] + shift), size)
        return Turn(turn.speaker, turn.text[start:stop], turn.before), [(a - start, b - start) for a, b in marks]

    def _located(self, *places: Place) -> bool:
        return all(self._marks(place) or len(self.turns[place[0]].text.split()) <= 34 for place in places)

    def _rivals(self, question: str, about: set[Place]) -> Iterator[Example]:
        """Pairs of statements that answer the question, and one of an answer with a turn that only looks like one."""
        pairs = [pair for pair in combinations(sorted(about), 2) if pair[0][0] != pair[1][0]]
        pairs = self.chance.sample(pairs, min(3, len(pairs)))
        wrong = [number for number in range(len(self.turns)) if number not in {turn for turn, _ in about}]
        for number in self._closest(question, wrong, 2):
            other = number, self.chance.randrange(max(1, len(self.case.turns[number].marks)))
            pair = tuple(sorted((max(about) if number < max(about)[0] else self.chance.choice(sorted(about)), other)))
            pairs += [pair] if self.chance.random() < 0.75 else []
        for pair in pairs:
            if pair not in self.unsure and self._located(*pair):
                (earlier, _), (later, _) = (self._statement(place, question, STATEMENT_WORDS) for place in pair)
                yield Example(Input(later, question, earlier), {"ends": float(pair in self.ended)})
        if self._located(place := self.chance.choice(sorted(about))) and self.chance.random() < 0.45:
            earlier, _ = self._statement(place, question, STATEMENT_WORDS)
            stranger = self.chance.choice([self.others.any(), self.others.like(earlier.text, self.own)])
            yield Example(Input(cut(stranger, STATEMENT_WORDS), question, earlier), {"ends": 0.0})

    def pairs(self) -> Iterator[Example]:
        """Two turns with no question, as consolidation reads them."""
        case, chance = self.case, self.chance
        linked = {tuple(sorted((a[0], b[0]))) for pairs in (self.ended, *case.links.values()) for a, b in pairs}
        chosen = [pair for kind in "xkw" for pair in sorted(case.links[kind]) if kind != "x" or chance.random() < 0.7]
        free = [(a, b) for a, b in combinations(range(len(self.turns)), 2) if (a, b) not in linked]
        free.sort(key=lambda pair: -len(set(terms(self.turns[pair[0]].text)) & set(terms(self.turns[pair[1]].text))))
        chosen += [((a, 0), (b, 0)) for a, b in free[:1] if not self.ended or chance.random() < 0.5]
        for pair in chosen:
            if all(self._marks(p) or len(self.turns[p[0]].text.split()) <= PASSAGE_WORDS for p in pair):
                (earlier, marks), (later, _) = (self._statement(place, "", PASSAGE_WORDS) for place in pair)
                ends = pair in case.links["x"]
                targets = {"ends": float(ends), "keeps": 0.0, "withdraws": 0.0} if not case.links["c"] else {}
                targets |= {
                    head: 1.0 for kind, head in (("k", "keeps"), ("w", "withdraws")) if pair in case.links[kind]
                }
                if targets.get("keeps") or targets.get("withdraws"):
                    targets.pop("ends", None)
                if targets:
                    yield Example(Input(later, "", earlier), targets, marks if ends and marks else None)
        yield from self._causes()
        if chance.random() < 0.4:
            turn = chance.choice(self.turns)
            first, second = chance.sample([turn, self.others.like(turn.text, self.own)], 2)
            # Few cases have causes. Denied in all the others, a cause would be told by its writer's style.
            heads = ("ends", "keeps", "causes") if case.links["c"] or chance.random() < 0.1 else ("ends", "keeps")
            yield Example(Input(cut(second), "", cut(first)), dict.fromkeys(heads, 0.0))

    def _causes(self) -> Iterator[Example]:
        links = sorted({(cause[0], effect[0]) for cause, effect in self.case.links["c"]})
        chain = {number for link in links for number in link}
        for cause, effect in links:
            yield Example(Input(cut(self.turns[effect]), "", cut(self.turns[cause])), {"causes": 1.0})
            idle = [turn for number, turn in enumerate(self.turns) if number not in chain]
            other = self.chance.choice([*idle, *idle, self.others.like(self.turns[effect].text, self.own)])
            yield Example(Input(cut(self.turns[effect]), "", cut(other)), {"causes": 0.0, "ends": 0.0})


def cut(turn: Turn, size: int = PASSAGE_WORDS) -> Turn:
    return turn._replace(text=turn.text[slice(*excerpt(turn.text, set(), size))])


def _about(question: str, person: str) -> str:
    """A first-person question asked about `person`. Unchanged if that would leave an "I" behind."""
    reworded = question
    for pattern, replacement in _THIRD_PERSON:
        reworded = re.sub(pattern, replacement, reworded, flags=re.IGNORECASE)
    return question if re.search(r"(?i)\b(i|me|myself|mine)\b", reworded) else reworded.replace("@", person)


def of_sentences(sentences: Sequence[tuple[str, str]]) -> Iterator[Example]:
    for label, text in sentences:
        yield Example(Input(Turn("user", text)), {head: float(label in (head, "both")) for head in ("rule", "fact")})
