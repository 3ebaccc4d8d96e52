"""Look into each question that was not answered as it should have been."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from erstwhile.bench import metrics
from erstwhile.bench.attempts import DEPTH, Attempt, Moment, attempt, name_in
from erstwhile.bench.configs import Config
from erstwhile.bench.papers import Paper
from erstwhile.memory import Memory
from erstwhile.types import Record

SEARCHED = 200
KINDS = ("not found", "stale first", "partly found", "false find", "refused", "not first")
_INSTEAD = 3


@dataclass(frozen=True)
class Miss:
    """`expected` pairs each evidence record with its rank, or None past `SEARCHED`. `instead` has ranks too."""

    kind: str
    attempt: Attempt
    expected: list[tuple[int | None, Moment]]
    instead: list[tuple[int | None, Moment]]


def kind_of(made: Attempt) -> str | None:
    """The worst thing about an answer, as one of `KINDS`, or None if nothing is wrong."""
    share = metrics.recall(made, DEPTH)
    if share is None:
        return "false find" if made.verdict == "found" else None
    faults = {
        "not found": share == 0,
        "stale first": metrics.stale_error(made),
        "partly found": share < 1,
        "refused": made.verdict == "nothing",
        "not first": not metrics.hit(made, 1),
    }
    return next((kind for kind, holds in faults.items() if holds), None)


def misses(papers: Sequence[Paper], attempts: Sequence[Attempt], config: Config) -> list[Miss]:
    """The misses among `attempts`, which answer the questions of `papers` in order. The worst kinds come first."""
    found: list[Miss] = []
    remaining = iter(attempts)
    for paper in papers:
        own = [next(remaining) for _ in paper.questions]
        if wrong := [(kind, made) for made in own if (kind := kind_of(made))]:
            with paper.open(config) as memory:
                found += _explained(memory, config, wrong)
    return sorted(found, key=lambda miss: KINDS.index(miss.kind))


def _explained(memory: Memory, config: Config, wrong: Sequence[tuple[str, Attempt]]) -> Iterator[Miss]:
    named = {name for _, made in wrong for name in made.question.evidence + made.ranked}
    records: dict[str, Record] = {name: record for name in named if (record := memory.get(name))}
    if refs := tuple(named - records.keys()):
        records |= {name_in(refs, record): record for record in memory.records() if record.ref in named}
    for kind, made in wrong:
        evidence, ranked = made.question.evidence, made.ranked
        if not set(evidence) <= set(ranked):
            ranked = tuple(dict.fromkeys(ranked + attempt(memory, config, made.question, SEARCHED).ranked))
        ranks: dict[str, int | None] = {name: rank for rank, name in enumerate(ranked, 1)}
        others = [name for name in made.ranked if name not in evidence][:_INSTEAD]
        expected, instead = (
            [(ranks.get(name), Moment.of(records[name], made.question.text)) for name in names if name in records]
            for names in (evidence, others)
        )
        yield Miss(kind, made, expected, instead)
