"""Sample moments from a store, and write the worksheet that a writer turns into questions."""

import json
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from erstwhile.bench.exams.files import write_lines, write_text
from erstwhile.bench.own import layout
from erstwhile.bench.own.cues import Cue, cue
from erstwhile.bench.own.outcomes import Work, outcome
from erstwhile.errors import ErstwhileError, InputError
from erstwhile.language.terms import terms
from erstwhile.memory import Memory
from erstwhile.types import Kind, Record, State

_OVERSAMPLING = 8
_READ_CHARACTERS = 20_000


@dataclass
class _Candidate:
    record: Record
    cue: Cue
    rivalled: bool = False
    """Another record has the same subject and value, so no one moment would be the answer."""
    foretold: bool = False
    """An earlier record may hold the answer too."""
    derivable: bool = False
    value: set[int] = field(init=False)
    subject: list[set[int]] = field(init=False)

    def __post_init__(self) -> None:
        self.value, self.subject = set(terms(self.cue.value)), [set(terms(word)) for word in self.cue.subject]


def draft(
    memory: Memory, folder: Path, count: int, *, seed: int = 0, scope: str | None = None, sources: Sequence[str] = ()
) -> int:
    """Write a worksheet of at most `count` moments, with its private list of sources, and say how many there are."""
    if taken := [name for name in (layout.WORKSHEET, layout.SEAL) if (folder / name).exists()]:
        raise InputError("folder", f"{folder} already holds {taken[0]}; name a new folder")
    chance = random.Random(seed)
    work, settings = Work(memory, scope), memory.engine.settings

    def wanted(record: Record) -> bool:
        return (not sources or record.source in sources) and not work.is_aside(record)

    def reduced(record: Record) -> Cue | None:
        if record.id in work.titles:
            return outcome(record, work.titles[record.id], frequencies)
        return cue(record, frequencies, settings)

    pool, frequencies, latest = _sample(memory.records(scope=scope), count * _OVERSAMPLING, wanted, chance)
    cued = [_Candidate(record, found) for record in pool if (found := reduced(record))]
    _look_for_others(cued, memory.records(scope=scope), frequencies)
    # Names, numbers and dates make better questions than a rare word does.
    chosen = sorted((each for each in cued if not each.rivalled), key=lambda each: each.cue.kind == "word")[:count]
    if not chosen:
        raise ErstwhileError(f"{memory.location} holds no statement that a question could be written about")
    chance.shuffle(chosen)
    numbered = {f"q{number:03}": each for number, each in enumerate(chosen, 1)}
    about = {"store": findable(memory.location), "scope": scope, "asked_at": latest.isoformat()}
    write_text(folder / layout.ABOUT, json.dumps(about))
    write_lines(folder / layout.SOURCES, (_source(name, each) for name, each in numbered.items()))
    write_lines(folder / layout.WORKSHEET, (_blank(name, each.cue) for name, each in numbered.items()))
    return len(chosen)


def findable(location: str) -> str | None:
    """A file's whole path. A URL is shown without its password, and so cannot be opened again."""
    return None if "://" in location else str(Path(location).resolve())


def _is_derived(record: Record) -> bool:
    return record.kind == Kind.BELIEF or "fact" in record.meta


def _sample(
    records: Iterable[Record], size: int, wanted: Callable[[Record], bool], chance: random.Random
) -> tuple[list[Record], Counter[int], datetime]:
    """In one pass: a uniform sample, how many records hold each term, and an instant by which all had been said."""
    pool: list[Record] = []
    frequencies: Counter[int] = Counter()
    latest, seen = datetime.now(UTC), 0
    for record in records:
        frequencies.update(set(terms(record.text[:_READ_CHARACTERS])))
        latest = max(latest, record.at)
        if record.state == State.CURRENT and not _is_derived(record) and wanted(record):
            seen += 1
            if len(pool) < size:
                pool.append(record)
            elif (place := chance.randrange(seen)) < size:
                pool[place] = record
    chance.shuffle(pool)
    return pool, frequencies, latest


def _look_for_others(candidates: Sequence[_Candidate], records: Iterable[Record], frequencies: Counter[int]) -> None:
    waiting: dict[int, list[_Candidate]] = {}
    for candidate in candidates:
        waiting.setdefault(min(candidate.value, key=frequencies.__getitem__), []).append(candidate)
    for record in records:
        held = set(terms(record.text[:_READ_CHARACTERS]))
        for candidate in (each for term in held & waiting.keys() for each in waiting[term]):
            if record.id != candidate.record.id and candidate.value <= held:
                _note(candidate, record, sum(word <= held for word in candidate.subject))


def _note(candidate: _Candidate, other: Record, shared: int) -> None:
    """`other` holds the candidate's value, and `shared` words of its subject."""
    if _is_derived(other):
        candidate.derivable |= shared > 0
    else:
        candidate.rivalled |= shared >= max(2, len(candidate.subject) - 1)
    candidate.foretold |= shared > 0 and other.at <= candidate.record.at


def _source(name: str, candidate: _Candidate) -> dict[str, object]:
    found = {"id": name, "record": candidate.record.id, "family": candidate.cue.kind, "value": candidate.cue.value}
    # What came of some work was nearly always said on the way, in other words.
    first = not candidate.foretold and candidate.cue.topic is None
    return {**found, "derivable": candidate.derivable, "first_mention": first}


def _blank(name: str, found: Cue) -> dict[str, object]:
    hints = {} if found.topic is None else {"topic": found.topic, "wanted": found.kind}
    return {"id": name, "subject": ", ".join(found.subject), "value": found.value, **hints, "question": ""}
