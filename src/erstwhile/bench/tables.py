"""Results as rows of text, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from erstwhile.bench.metrics import Scores
from erstwhile.bench.scoring import ORACLE, Scored

_COUNTS = ("answerable", "unanswerable", "prompts")
_VERDICTS = (
    *("unanswerable", "false_finds", "right_refusals", "wrong_refusals", "found_and_right", "right_when_found"),
    *("auroc_answerable", "auroc_right", "calibration_error", "provenance"),
)


class Table(NamedTuple):
    """The first column holds labels."""

    header: Sequence[str]
    rows: list[list[str]]


def figure(value: float | None, *, signed: bool = False) -> str:
    """A score to three places, or a dash where it does not apply."""
    return "-" if value is None else f"{value:+.3f}" if signed else f"{value:.3f}"


def grid(label: str, scores: Mapping[str, Scores], names: Sequence[str]) -> Table:
    """A row for each entry and a column for each of `names` that applies to any."""
    shown = [name for name in names if any(row.get(name) is not None for row in scores.values())]
    rows = [[title, *(_cell(name, row.get(name)) for name in shown)] for title, row in scores.items()]
    return Table([label, *("n" if name == "answerable" else name for name in shown)], rows)


def tables(scored: Scored) -> Iterator[Table]:
    """Families beside the baselines, verdicts, flagged questions, context, and whole systems."""
    recall, tested = f"recall@{scored.k}", scored.systems[scored.tested]
    beside = [name for name in ("bm25", "vector", ORACLE) if name in scored.systems and name != scored.tested]
    families = {
        family: scores | {f"{name} R@{scored.k}": scored.systems[name][family][recall] for name in beside}
        for family, scores in tested.items()
        if scores["answerable"]
    }
    others = [f"{name} R@{scored.k}" for name in beside]
    yield grid("family", families, ["answerable", recall, "hit@1", "stale_error", "regret", *others])
    yield _listing("verdicts", {name: tested["all"][name] for name in _VERDICTS})
    if scored.flagged:
        yield grid("questions", scored.flagged, ["answerable", recall, "hit@1"])
    if scored.context:
        yield _listing("context", scored.context)
    ranking = [recall, "hit@1", *(f"{name}@{scored.k}" for name in ("ndcg", "mrr", "support"))]
    overall = {system: scores["all"] for system, scores in scored.systems.items()}
    yield grid("system", overall, [*ranking, "stale_error", "as_of_accuracy", "regret"])


def _listing(label: str, scores: Scores) -> Table:
    return Table([label, ""], [[name, _cell(name, value)] for name, value in scores.items() if value is not None])


def _cell(name: str, value: float | None) -> str:
    return f"{value:,.0f}" if name in _COUNTS else figure(value)
