"""What the suites ask of an engine, and erstwhile's answers, given through its public calls."""

from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from erstwhile.memory import Memory


class Claim(NamedTuple):
    """One write to a fact."""

    key: str
    value: str
    at: datetime
    valid_from: datetime
    source: str
    valid_to: datetime | None = None


class Answer(NamedTuple):
    """A value, with who said it and when."""

    value: str | None = None
    source: str | None = None
    at: datetime | None = None


class FactEngine(Protocol):
    """An engine that sits the suite for facts."""

    def set(self, claim: Claim) -> None:
        """Take a claim."""

    def get(self, key: str, as_of: datetime | None = None, now: datetime | None = None) -> Answer:
        """The value at `as_of`, as it was known at `now`."""


class IntentionEngine(Protocol):
    """An engine that sits the suite for intentions. An intention is known by its text."""

    def add(self, text: str, trigger: dict[str, Any]) -> None:
        """Take an intention. `trigger` holds keyword arguments of `intentions.add`."""

    def do(self, action: str, name: str) -> None:
        """`signal` an event, or `complete`, `cancel` or `trigger` an intention."""

    def set(self, key: str, value: int) -> None:
        """Set a fact."""

    def ask(self, question: str, now: datetime) -> list[str]:
        """The result of `tick`, `due` or `zombies`."""

    def hand_over(self, now: datetime) -> str:
        """Restart, and tell the next session what is open."""


class StoredFacts:
    """erstwhile as a `FactEngine`."""

    def __init__(self, path: Path) -> None:
        self._memory = Memory(path)

    def set(self, claim: Claim) -> None:
        self._memory.facts.set(**claim._asdict())

    def get(self, key: str, as_of: datetime | None = None, now: datetime | None = None) -> Answer:
        fact = self._memory.facts.get(key, as_of=as_of, now=now)
        return Answer(fact.value, fact.source, fact.at) if fact else Answer()

    def close(self) -> None:
        self._memory.close()


class StoredIntentions:
    """erstwhile as an `IntentionEngine`."""

    def __init__(self, path: Path) -> None:
        self._path, self._memory = path, Memory(path)
        self._ids: dict[str, str] = {}

    def add(self, text: str, trigger: dict[str, Any]) -> None:
        arguments: dict[str, Any] = trigger | {"after": [self._ids[other] for other in trigger.get("after", ())]}
        self._ids[text] = self._memory.intentions.add(text, **arguments).id

    def do(self, action: str, name: str) -> None:
        getattr(self._memory.intentions, action)(self._ids.get(name, name))

    def set(self, key: str, value: int) -> None:
        self._memory.facts.set(key, value)

    def ask(self, question: str, now: datetime) -> list[str]:
        return [one.text for one in getattr(self._memory.intentions, question)(now)]

    def hand_over(self, now: datetime) -> str:
        self.close()
        self._memory = Memory(self._path)
        found = self._memory.handover(session="next", now=now, budget=100_000)
        return "\n".join(item.text for item in found.items if item.open and item.text in found.text)

    def close(self) -> None:
        self._memory.close()
