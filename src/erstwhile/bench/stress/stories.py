"""One template for each family of question: the records that answer it, and near misses that do not."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

START = datetime(2025, 1, 6, 9, tzinfo=UTC)
DAYS = 360
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_PARTS = ("gateway", "scheduler", "indexer", "exporter", "cache", "worker")
_SETTINGS = (("retry limit", "attempts"), ("request timeout", "seconds"), ("batch size", "rows"), ("log age", "days"))
_FAULTS = ("the disk filled up", "a certificate expired", "the clock drifted", "a migration locked a table")
_REWORDED = (
    ("goes to sleep when nobody has used it for an hour", "What does {} do while it is idle?"),
    ("costs us far more than we budgeted", "Is {} expensive?"),
    ("must never be touched on a weekend", "Can I deploy {} on Saturday?"),
    ("drops whatever it is handed twice", "How does {} treat duplicates?"),
)


@dataclass
class Story:
    """Lines as (day, text), and questions as (family, text, evidence, stale) that cite lines by position."""

    lines: list[tuple[int, str]]
    questions: list[tuple[str, str, Sequence[int], Sequence[int]]] = field(default_factory=list)


class Teller:
    """Makes up stories in which no name or code is used by another."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._used: set[str] = set()
        self.templates: tuple[Callable[[], Story], ...] = (
            *(self._exact, self._paraphrase, self._association, self._multihop),
            *(self._causal, self._setting, self._event, self._fused),
        )

    def _name(self) -> str:
        length = 3
        while (name := "".join(self._chance.choices(_SYLLABLES, k=length))) in self._used:
            length += 1
        self._used.add(name)
        return name.title()

    def _service(self) -> str:
        return f"{self._name().lower()}-{self._chance.choice(_PARTS)}"

    def _days(self, count: int) -> list[int]:
        """Days in order, at least ten apart."""
        return sorted(self._chance.sample(range(0, DAYS, 10), count))

    def _day(self) -> int:
        return self._chance.randrange(DAYS)

    def _exact(self) -> Story:
        stem, digits = self._name().upper(), "".join(self._chance.sample("123456789", 4))
        codes = [f"ERR_{stem}_{number}" for number in (digits, digits[:2] + digits[:1:-1], digits[::-1])]
        faults = self._chance.sample(_FAULTS, 3)
        lines = [(self._day(), f"{code} means that {fault}.") for code, fault in zip(codes, faults, strict=True)]
        unknown = ("no_answer", f"What does ERR_{stem}_{digits[1:]}0 mean?", (), ())
        return Story(lines, [("exact", f"What does {codes[0]} mean?", [0], ()), unknown])

    def _paraphrase(self) -> Story:
        service, (said, other) = self._service(), self._chance.sample(_REWORDED, 2)
        texts = f"{service} {said[0]}.", f"{service} {other[0]}.", f"{self._service()} {said[0]}."
        return Story([(self._day(), text) for text in texts], [("paraphrase", said[1].format(service), [0], ())])

    def _association(self) -> Story:
        service, project = self._service(), self._name()
        texts = [f"The rewrite of {service} goes by {project}.", f"We paused {project} until the audit is over."]
        texts.append(f"The rewrite of {self._service()} is going well.")
        question = ("association", f"How is the rewrite of {service} going?", [0, 1], ())
        return Story(list(zip(self._days(3), texts, strict=True)), [question])

    def _multihop(self) -> Story:
        service, team, other, lead = self._service(), self._name(), self._name(), self._name()
        texts = [f"{service} belongs to the {team} team.", f"The {team} team is led by {lead}."]
        texts += [f"The {other} team sometimes calls {service}.", f"The {other} team is led by {self._name()}."]
        question = ("multihop", f"Who leads the team that owns {service}?", [0, 1], ())
        unknown = ("no_answer", f"What is the phone number of {lead}?", (), ())
        return Story([(self._day(), text) for text in texts], [question, unknown])

    def _causal(self) -> Story:
        service, upstream, day = self._service(), self._service(), self._day()
        fault, unrelated = self._chance.sample(_FAULTS, 2)
        lines = [(day, f"{service} stalled because {upstream} stopped answering.")]
        lines += [(day + 1, f"{upstream} went quiet because {fault}."), (self._day(), f"{service} passed its review.")]
        lines.append((day, f"{self._service()} stalled because {unrelated}."))
        return Story(lines, [("causal", f"What was the root cause when {service} stalled?", [0, 1], ())])

    def _setting(self) -> Story:
        service, (setting, unit), days = self._service(), self._chance.choice(_SETTINGS), self._days(3)
        first, second, third, other = self._chance.sample(range(2, 99), 4)
        lines = [
            (days[0], f"The {setting} of {service} is {first} {unit}."),
            (days[1], f"I changed the {setting} of {service} to {second} {unit}."),
            (days[2], f"From now on {service} runs with a {setting} of {third} {unit}."),
            (days[2] + 2, f"Maybe the {setting} of {service} could be {other} {unit} some day?"),
        ]
        questions: list[tuple[str, str, Sequence[int], Sequence[int]]] = [
            ("current", f"What is the {setting} of {service} now?", [2], [0, 1]),
            ("as_of", f"What was the {setting} of {service} as of {_date(days[1] + 5)}?", [1], [0, 2]),
            ("history", f"How has the {setting} of {service} changed over time?", [0, 1, 2], ()),
        ]
        return Story(lines, questions)

    def _event(self) -> Story:
        service, days = self._service(), self._days(3)
        faults, asked = self._chance.sample(_FAULTS, 3), self._chance.randrange(3)
        lines = [(day, f"{service} was down this morning: {fault}.") for day, fault in zip(days, faults, strict=True)]
        return Story(lines, [("event", f"What happened to {service} on {_date(days[asked])}?", [asked], ())])

    def _fused(self) -> Story:
        service, owner, port = self._service(), self._name(), self._chance.randrange(2000, 9000)
        texts = [f"{service} listens on port {port}.", f"Page {owner} when {service} is in trouble."]
        texts.append(f"{self._service()} listens on port {port + 1}.")
        question = ("fused", f"Which port does {service} use, and who do I page about it?", [0, 1], ())
        return Story([(self._day(), text) for text in texts], [question])


def _date(day: int) -> str:
    instant = START + timedelta(days=day)
    return f"{instant.day} {instant:%B %Y}"
