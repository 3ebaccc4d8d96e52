"""Engines that are wrong in the ways that first attempts are. A metric that none of them fails shows nothing."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from typing import Any

from erstwhile.agenda.conditions import compare
from erstwhile.bench.memory.subjects import Answer, Claim, FactEngine, IntentionEngine


class _Log:
    """Keeps every claim, and answers with the last to arrive."""

    def __init__(self) -> None:
        self._claims: dict[str, list[Claim]] = defaultdict(list)

    def set(self, claim: Claim) -> None:
        self._claims[claim.key].append(claim)

    def get(self, key: str, as_of: datetime | None = None, now: datetime | None = None) -> Answer:
        claim = self._choose(self._claims[key], as_of, now)
        return Answer(claim.value, claim.source, claim.at) if claim else Answer()

    def _choose(self, claims: list[Claim], as_of: datetime | None, now: datetime | None) -> Claim | None:
        return claims[-1]


class _FirstWrite(_Log):
    """Never updates."""

    def _choose(self, claims: list[Claim], as_of: datetime | None, now: datetime | None) -> Claim | None:
        return claims[0]


class _SaidTime(_Log):
    """Takes when a thing was said for when it held."""

    def _choose(self, claims: list[Claim], as_of: datetime | None, now: datetime | None) -> Claim | None:
        limit = as_of or now
        return max((one for one in claims if not limit or one.at <= limit), key=lambda one: one.at, default=None)


class _WorldTime(_Log):
    """Knows when things held, but not when it learnt of them, nor whose word counts."""

    def _choose(self, claims: list[Claim], as_of: datetime | None, now: datetime | None) -> Claim | None:
        limit = as_of or now
        held = (one for one in claims if not limit or one.valid_from <= limit)
        return max(held, key=lambda one: one.valid_from, default=None)


class _TodoList:
    """Has no triggers: whatever is open is due, at every tick, in the order added."""

    def __init__(self) -> None:
        self._open: dict[str, dict[str, Any]] = {}
        self._levels: dict[str, int] = {}
        self._last: dict[str, str] = {}

    def add(self, text: str, trigger: dict[str, Any]) -> None:
        self._open[text] = trigger

    def do(self, action: str, name: str) -> None:
        self._last[action] = name
        if action in ("complete", "cancel"):
            self._open.pop(name, None)

    def set(self, key: str, value: int) -> None:
        self._levels[key] = value

    def ask(self, question: str, now: datetime) -> list[str]:
        return [] if question == "zombies" else [text for text in self._open if self._met(text, now)]

    def hand_over(self, now: datetime) -> str:
        return "\n".join(self._open)

    def _met(self, text: str, now: datetime) -> bool:
        return True


class _Poller(_TodoList):
    """Looks at how things stand when asked, so it misses whatever came and went."""

    def _met(self, text: str, now: datetime) -> bool:
        match self._open[text]:
            case {"due": due}:
                return bool(due <= now)
            case {"on_event": event}:
                return bool(event == self._last.get("signal"))
            case {"when": {"key": key, "op": op, "value": value}}:
                return key in self._levels and compare(self._levels[key], op, value)
            case {"after": others}:
                return not any(other in self._open for other in others)
        return text == self._last.get("trigger")


class _Timers(_Poller):
    """Lives in one process, and cannot take back a timer once it is set."""

    def do(self, action: str, name: str) -> None:
        if action != "cancel":
            super().do(action, name)

    def hand_over(self, now: datetime) -> str:
        self._open.clear()
        return ""


FACTS: dict[str, Callable[[], FactEngine]] = {
    **{"last write": _Log, "first write": _FirstWrite},
    **{"said time": _SaidTime, "world time": _WorldTime},
}
INTENTIONS: dict[str, Callable[[], IntentionEngine]] = {"to-do list": _TodoList, "poller": _Poller, "timers": _Timers}
