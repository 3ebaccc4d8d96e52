"""Score a configuration beside the baselines, for each set and family."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from erstwhile.bench import metrics
from erstwhile.bench.attempts import DEPTH, Attempt
from erstwhile.bench.configs import BASELINES, SINGLE_PATHS, Config
from erstwhile.bench.metrics import Scores
from erstwhile.bench.papers import Paper, Sitting, by_family, sit
from erstwhile.types import Progress

ORACLE = "oracle"


@dataclass(frozen=True)
class Scored:
    """One set's results. `systems` maps each system, the one under test first, to its scores by family."""

    set: str
    k: int
    systems: dict[str, dict[str, Scores]]
    context: Scores | None
    flagged: dict[str, Scores]
    """The system under test on the questions with each flag, and under `unflagged` on the rest."""
    _attempts: dict[str, list[Attempt]] = field(repr=False)

    @property
    def tested(self) -> str:
        """The name of the system under test."""
        return next(iter(self.systems))

    def attempts(self, system: str) -> list[Attempt]:
        """What one of `systems` answered."""
        return self._attempts[system]


def score(
    papers: Sequence[Paper],
    config: Config,
    *,
    k: int = DEPTH,
    baselines: bool = True,
    each_path: bool = False,
    progress: Progress | None = None,
) -> list[Scored]:
    """With `each_path`, also every path alone, the oracle that picks the best of them, and regret against it."""
    others = (BASELINES if baselines else ()) + (SINGLE_PATHS if each_path else ())
    configs = [config, *(other for other in others if other.name != config.name)]
    sittings = sit(papers, configs, depth=max(k, DEPTH), serves=lambda each: each is config, progress=progress)
    return [_scored(name, configs, sat, k, each_path) for name, sat in sittings.items()]


def _scored(name: str, configs: Sequence[Config], sittings: Sequence[Sitting], k: int, each_path: bool) -> Scored:
    attempts = {config.name: sitting.attempts for config, sitting in zip(configs, sittings, strict=True)}
    if each_path:
        attempts[ORACLE] = metrics.oracle([attempts[single.name] for single in SINGLE_PATHS], k)
    groups = {system: by_family(made) for system, made in attempts.items()}
    systems: dict[str, dict[str, Scores]] = {system: {} for system in groups}
    for system, families in groups.items():
        for family, made in families.items():
            regret = {"regret": metrics.regret(made, groups[ORACLE][family], k)} if each_path else {}
            systems[system][family] = metrics.summary(made, k) | regret
    tested = sittings[0]
    context = metrics.context_summary(tested.servings) if tested.servings else None
    return Scored(name, k, systems, context, _flagged(tested.attempts, k), attempts)


def _flagged(attempts: Sequence[Attempt], k: int) -> dict[str, Scores]:
    flags = sorted({flag for each in attempts for flag in each.question.flags})
    groups = {flag: [each for each in attempts if flag in each.question.flags] for flag in flags}
    if groups:
        groups["unflagged"] = [each for each in attempts if each.question.evidence and not each.question.flags]
    return {flag: metrics.summary(made, k) for flag, made in groups.items()}
