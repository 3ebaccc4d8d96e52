"""Fit weights on the development part of an exam, and keep them only if they win on the held-out part."""

from dataclasses import dataclass
from pathlib import Path

from erstwhile.bench.comparing import Difference, difference
from erstwhile.bench.configs import DEFAULT, Config
from erstwhile.bench.exams.folder import MESSAGES
from erstwhile.bench.fitting import refit
from erstwhile.bench.metrics import Metric, metric
from erstwhile.bench.own import sealing
from erstwhile.bench.papers import sit
from erstwhile.recall.weights import adopt
from erstwhile.types import Progress

WEIGHTS = "weights.npz"
_GUARDS = ("recall@10", "stale_error", "false_finds", "wrong_refusals")


@dataclass(frozen=True)
class Refit:
    """`differences` are on the held-out part, by metric, with the deciding one first."""

    weights: Path
    won: bool
    adopted: bool
    run: int
    differences: dict[str, Difference]


def fit(
    folder: Path, db: str | None, stores: Path, deciding: Metric, *, keep: bool = True, progress: Progress | None = None
) -> Refit:
    """To win, the new weights must be better on `deciding` and not worse on recall, staleness or verdicts."""
    development, held = (sealing.sealed_paper(folder, split, db, stores) for split in ("development", "held-out"))
    with development.open(DEFAULT) as memory:
        weights = refit(memory, development.questions)
    path = folder / WEIGHTS
    weights.save(path)
    number = sealing.count_run(folder, "fit")
    configs = [DEFAULT, Config("refitted", weights=path)]
    before, after = sit([held], configs, depth=deciding.depth, progress=progress)[held.set]
    measured = (deciding, *map(metric, _GUARDS))
    differences = {m.name: found for m in measured if (found := difference(before.attempts, after.attempts, m))}
    outcomes = {name: found.outcome for name, found in differences.items()}
    won = outcomes.get(deciding.name) == "better" and "worse" not in outcomes.values()
    adopted = won and keep and not (folder / MESSAGES).exists()  # such an exam has no store but a scratch one
    if adopted:
        with development.open(DEFAULT) as memory:
            adopt(memory.engine, weights)
    return Refit(path, won, adopted, number, differences)
