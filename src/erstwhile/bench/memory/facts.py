"""The suite for facts. Each history is written so that its answers are known by construction."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from random import Random

from erstwhile.bench.memory.subjects import Claim, FactEngine

METRICS = ("current value", "world time", "belief time", "authority", "provenance", "no resurrection")
_SOURCES = ("external", "inferred", "agent", "tool", "verified", "operator")
_KEYS = 6
_HOUR = timedelta(hours=1)


def examine(engine: FactEngine, random: Random) -> Iterator[tuple[str, bool]]:
    """Write random histories, interleaved and some out of order, then ask about them."""
    histories = [_history(f"setting {number}", random) for number in range(_KEYS)]
    writes = [claim for history in histories for claim in history]
    for claim in sorted(writes, key=lambda claim: claim.at + timedelta(days=random.choice((0, 0, 0, 60)))):
        engine.set(claim)
    for history in histories:
        yield from _clocks(engine, history)
        yield from _resurrection(engine, history, random)
        yield from _authority(engine, history[-1], random)


def _history(key: str, random: Random) -> list[Claim]:
    """Values from one source, ten days or more apart, each reported up to a week after it took effect."""
    start, source, claims = datetime(2024, 1, 1, tzinfo=UTC), random.choice(_SOURCES[1:-1]), []
    for number in range(random.randint(3, 6)):
        start += timedelta(hours=random.randint(240, 900))
        claims.append(Claim(key, f"value {number}", start + random.randint(3, 160) * _HOUR, start, source))
    return claims


def _clocks(engine: FactEngine, history: list[Claim]) -> Iterator[tuple[str, bool]]:
    key, last = history[0].key, history[-1]
    yield "current value", engine.get(key).value == last.value
    yield "provenance", engine.get(key)[1:] == (last.source, last.at)
    yield "world time", engine.get(key, as_of=history[0].valid_from - _HOUR).value is None
    for old, new in pairwise(history):
        unreported = new.valid_from + _HOUR
        yield "world time", engine.get(key, as_of=unreported).value == new.value
        yield "world time", engine.get(key, as_of=new.valid_from - _HOUR).value == old.value
        yield "provenance", engine.get(key, as_of=unreported)[1:] == (new.source, new.at)
        yield "belief time", engine.get(key, as_of=unreported, now=new.at - _HOUR).value == old.value
        yield "belief time", engine.get(key, now=new.at + _HOUR).value == new.value


def _resurrection(engine: FactEngine, history: list[Claim], random: Random) -> Iterator[tuple[str, bool]]:
    old, last = random.choice(history[:-1]), history[-1]
    engine.set(old)  # an import that is run twice
    yield "no resurrection", engine.get(last.key).value == last.value
    engine.set(old._replace(at=last.at + _HOUR))  # a late report of what used to hold
    yield "no resurrection", engine.get(last.key).value == last.value
    key = f"{last.key}, temporary"
    engine.set(old._replace(key=key))
    engine.set(last._replace(key=key, valid_to=last.at + _HOUR))
    yield "no resurrection", engine.get(key).value != old.value


def _authority(engine: FactEngine, last: Claim, random: Random) -> Iterator[tuple[str, bool]]:
    rank = _SOURCES.index(last.source)
    for days, source, wins in ((1, random.choice(_SOURCES[:rank]), False), (2, random.choice(_SOURCES[rank:]), True)):
        moment = last.at + timedelta(days=days)
        claim = Claim(last.key, f"claim {days}", moment, moment, source)
        engine.set(claim)
        holder = claim if wins else last
        yield "authority", engine.get(last.key).value == holder.value
        yield "provenance", engine.get(last.key)[1:] == (holder.source, holder.at)
