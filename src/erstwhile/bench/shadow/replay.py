"""Ask logged queries again, each against only the records that existed when it was first asked."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from erstwhile.bench.attempts import DEPTH, Moment
from erstwhile.bench.configs import DEFAULT, Config
from erstwhile.bench.metrics import MAX_DEPTH, average
from erstwhile.bench.papers import open_own
from erstwhile.errors import ErstwhileError, InputError
from erstwhile.memory import Memory
from erstwhile.recall.results import Hit
from erstwhile.types import Kind, Progress, Source

KINDS = ("recall", "context", "prompts")
"""Logged recalls; logged turns; or, for a history that was imported, the user's stored messages taken as prompts."""


@dataclass(frozen=True)
class Asked:
    """A real query. Records written after `written_by` were not there for it, whenever they were said."""

    text: str
    scope: str | None
    options: Mapping[str, Any]
    written_by: datetime | None = None
    used: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Pair:
    """What the baseline and the candidate returned for one query."""

    asked: Asked
    sides: tuple[list[Moment], list[Moment]]


@dataclass(frozen=True)
class Side:
    """`used_kept` is the share of the records that were used at the time which this configuration still returns."""

    config: str
    items_per_query: float | None
    used_kept: float | None


@dataclass(frozen=True)
class Replay:
    """`overlap` is the mean share of the two lists' records that both have, over queries that got any."""

    kind: str
    queries: int
    differing: int
    overlap: float | None
    same_first: float | None
    used: int
    sides: list[Side]
    _pairs: list[Pair] = field(repr=False)

    @property
    def pairs(self) -> list[Pair]:
        """Each query's results."""
        return self._pairs


def replay(
    location: str | None,
    baseline: Config,
    candidate: Config,
    *,
    kind: str = "recall",
    scope: str | None = None,
    most: int = 200,
    progress: Progress | None = None,
) -> Replay:
    """Replay the latest `most` queries of a kind. Nothing is logged, and no session's state changes."""
    if kind != "recall" and any(each.deep or each.paths or not each.history for each in (baseline, candidate)):
        raise InputError("configuration", "context takes only off= and weights=")
    with open_own(location, DEFAULT) as memory:
        queries = _stored_prompts(memory, scope, most) if kind == "prompts" else _logged(memory, kind, scope, most)
        if not queries:
            raise ErstwhileError(f"{memory.location} has nothing of the kind {kind!r} to replay")
    fetch, pairs = _recalled if kind == "recall" else _served, []
    with open_own(location, baseline) as old, open_own(location, candidate) as new:
        for done, asked in enumerate(queries, 1):
            before, after = fetch(old, baseline, asked), fetch(new, candidate, asked)
            pairs.append(Pair(asked, (_moments(before, asked), _moments(after, asked))))
            if progress:
                progress(done, len(queries))
    return _summary(kind, pairs, (baseline.name, candidate.name))


def _logged(memory: Memory, kind: str, scope: str | None, most: int) -> list[Asked]:
    return [
        Asked(
            each.question, each.scope, {"now": each.at, **each.options}, each.at, frozenset(each.used) & {*each.results}
        )
        for each in memory.trace.queries(scope=scope, kind=kind, limit=most)
        if each.question.strip()
    ]


def _stored_prompts(memory: Memory, scope: str | None, most: int) -> list[Asked]:
    said = (record for record in memory.records(scope=scope, kind=Kind.MESSAGE) if record.source == Source.OPERATOR)
    return [Asked(each.text, each.scope, {"now": each.at - timedelta(microseconds=1)}) for each in deque(said, most)]


def _existed(hits: Sequence[Hit], asked: Asked) -> list[Hit]:
    return [hit for hit in hits if asked.written_by is None or hit.recorded_at <= asked.written_by]


def _recalled(memory: Memory, config: Config, asked: Asked) -> list[Hit]:
    options = dict(asked.options)
    options |= {"paths": config.paths} if config.paths else {}
    options |= {"deep": True} if config.deep else {}
    options |= {} if config.history else {"history": False}
    depth = wanted = options.pop("k", DEPTH)
    while True:  # an import made since may hold older records, which `now` does not hide
        hits = memory.recall(asked.text, k=depth, scope=asked.scope, **options).hits
        kept = _existed(hits, asked)
        if len(kept) >= wanted or len(hits) < depth or depth == MAX_DEPTH:
            return kept[:wanted]
        depth = min(depth * 5, MAX_DEPTH)


def _served(memory: Memory, _: Config, asked: Asked) -> list[Hit]:
    return _existed(memory.context(asked.text, scope=asked.scope, now=asked.options["now"]).hits, asked)


def _moments(hits: Sequence[Hit], asked: Asked) -> list[Moment]:
    return [Moment.of(hit, asked.text) for hit in hits]


def _summary(kind: str, pairs: list[Pair], names: Sequence[str]) -> Replay:
    lists = [[[moment.id for moment in side] for side in pair.sides] for pair in pairs]
    used = sum(len(pair.asked.used) for pair in pairs)
    sides = []
    for side, name in enumerate(names):
        kept = sum(len(pair.asked.used.intersection(ids[side])) for pair, ids in zip(pairs, lists, strict=True))
        sides.append(Side(name, average(len(ids[side]) for ids in lists), kept / used if used else None))
    answered = [(old, new) for old, new in lists if old or new]
    overlap = average(len({*old} & {*new}) / len({*old, *new}) for old, new in answered)
    same_first = average(old[:1] == new[:1] for old, new in answered)
    return Replay(kind, len(pairs), sum(old != new for old, new in lists), overlap, same_first, used, sides, pairs)
