"""The suite for intentions: a random schedule of happenings, and a ledger of what each should have brought about."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from erstwhile.bench.memory.subjects import IntentionEngine

TRIGGERS = ("time", "event", "state", "after", "manual")
METRICS = (*TRIGGERS, "once", "order", "cancellation", "zombies", "handover")
_ROUNDS = 14
_EVENTS, _KEYS = ("deploy", "review", "backup", "release"), ("disk", "queue")
_LEVELS = range(10)
# Written out, rather than borrowed from the engine under test: the levels at which each comparison holds.
_HOLDS_AT = {
    "==": lambda n: [n],
    "!=": lambda n: [*_LEVELS[:n], *_LEVELS[n + 1 :]],
    "<": lambda n: _LEVELS[:n],
    "<=": lambda n: _LEVELS[: n + 1],
    ">": lambda n: _LEVELS[n + 1 :],
    ">=": lambda n: _LEVELS[n:],
}


@dataclass
class _Entry:
    text: str
    kind: str
    trigger: dict[str, Any]
    met: bool = False
    ended: str | None = None
    owed: int = 0
    """1 once a tick has found it due."""


@dataclass
class _Ledger:
    clock: datetime
    entries: dict[str, _Entry] = field(default_factory=dict)
    levels: dict[str, int] = field(default_factory=dict)

    def open(self) -> list[_Entry]:
        return [entry for entry in self.entries.values() if not entry.ended]

    def update(self, event: str | None = None) -> None:
        """Called after every happening, so nothing passes unseen."""
        for entry in self.open():
            match entry.trigger:
                case {"due": due}:
                    entry.met |= due <= self.clock
                case {"on_event": wanted}:
                    entry.met |= wanted == event
                case {"when": {"key": key, "op": op, "value": value}}:
                    entry.met |= self.levels.get(key) in _HOLDS_AT[op](value)  # type: ignore[no-untyped-call]
                case {"after": others}:
                    entry.met |= all(self.entries[other].ended == "complete" for other in others)

    def stuck(self, entry: _Entry) -> bool:
        others = [self.entries[other] for other in entry.trigger.get("after", ())]
        return not entry.ended and any(other.ended == "cancel" or self.stuck(other) for other in others)


def examine(engine: IntentionEngine, random: Random) -> Iterator[tuple[str, bool]]:
    """Run a schedule of about two simulated days. Some rounds have no tick, and two end in a restart."""
    ledger, fires = _Ledger(datetime.now(UTC) + timedelta(hours=1)), Counter[str]()
    restarts = random.sample(range(3, _ROUNDS), 2)
    for number in range(_ROUNDS):
        for kind in random.sample(TRIGGERS, 4):
            _add(engine, ledger, kind, random)
        for _ in range(random.randint(3, 7)):
            _happen(engine, ledger, random)
        ledger.clock += timedelta(minutes=random.randint(20, 400))
        ledger.update()
        if number in restarts:
            text = engine.hand_over(ledger.clock)
            yield from (("handover", (one.text in text) == (not one.ended)) for one in ledger.entries.values())
        if random.random() < 0.6:
            fires.update(engine.ask("tick", ledger.clock) + engine.ask("tick", ledger.clock))
            for entry in ledger.open():
                entry.owed = int(entry.met)
        yield from _check_due(engine.ask("due", ledger.clock), ledger)
    for entry in ledger.entries.values():
        yield "cancellation" if entry.ended and not entry.owed else "once", fires[entry.text] == entry.owed
    for days in (0, 30):
        ledger.clock += timedelta(days=days)
        ledger.update()
        found = engine.ask("zombies", ledger.clock)
        for entry in ledger.open():
            yield "zombies", (entry.text in found) == (ledger.stuck(entry) or (days > 0 and entry.met))


def _add(engine: IntentionEngine, ledger: _Ledger, kind: str, random: Random) -> None:
    earlier = [entry.text for entry in ledger.open()][-6:]
    condition = {"key": random.choice(_KEYS), "op": random.choice(list(_HOLDS_AT)), "value": random.choice(_LEVELS)}
    triggers: dict[str, dict[str, Any]] = {
        "time": {"due": ledger.clock + timedelta(seconds=random.randint(60, 60_000))},
        "event": {"on_event": random.choice(_EVENTS)},
        "state": {"when": condition},
        "after": {"after": random.sample(earlier, min(len(earlier), random.randint(1, 2)))},
    }
    kind = "manual" if kind == "after" and not earlier else kind
    entry = _Entry(f"task {len(ledger.entries):03}", kind, triggers.get(kind, {}))
    ledger.entries[entry.text] = entry
    engine.add(entry.text, entry.trigger)
    ledger.update()


def _happen(engine: IntentionEngine, ledger: _Ledger, random: Random) -> None:
    action = random.choice(("signal", "signal", "set", "set", "set", "complete", "complete", "cancel", "trigger"))
    event = random.choice(_EVENTS) if action == "signal" else None
    candidates = [entry for entry in ledger.open() if action != "trigger" or entry.kind == "manual"]
    if event:
        engine.do(action, event)
    elif action == "set":
        key, level = random.choice(_KEYS), random.choice(_LEVELS)
        ledger.levels[key] = level
        engine.set(key, level)
    elif candidates:
        entry = random.choice(candidates[-10:])
        entry.met, entry.ended = (True, None) if action == "trigger" else (entry.met, action)
        engine.do(action, entry.text)
    ledger.update(event)


def _check_due(due: list[str], ledger: _Ledger) -> Iterator[tuple[str, bool]]:
    for entry in ledger.entries.values():
        yield ("cancellation", entry.text not in due) if entry.ended else (entry.kind, (entry.text in due) == entry.met)
    times = [ledger.entries[text].trigger["due"] for text in due if ledger.entries[text].kind == "time"]
    if len(times) > 1:
        yield "order", times == sorted(times)
