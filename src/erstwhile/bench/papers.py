"""A paper is what a configuration sits: questions and prompts, with a way to open the store that they are about."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from erstwhile.bench.attempts import DEPTH, Attempt, Serving, attempt, serving
from erstwhile.bench.configs import Config
from erstwhile.bench.exams import Exam, Prompt, Question, open_exam
from erstwhile.bench.exams.stores import exam_settings
from erstwhile.errors import StoreError
from erstwhile.memory import Memory
from erstwhile.settings import Settings, default_location
from erstwhile.types import Progress

_UNLOGGED = ("tracing",)  # an exam's questions must not pass for real use in the query log


@dataclass(frozen=True)
class Paper:
    """Results are pooled over the papers of one `set`."""

    set: str
    open: Callable[[Config], Memory]
    questions: Sequence[Question]
    prompts: Sequence[Prompt] = ()


@dataclass
class Sitting:
    """What one configuration answered in one set, in the order asked."""

    attempts: list[Attempt] = field(default_factory=list)
    servings: list[Serving] = field(default_factory=list)


def exam_paper(exam: Exam, folder: Path) -> Paper:
    """An exam that brings its own messages, whose store is kept in `folder`."""
    return Paper(exam.set, partial(_open_exam, exam, folder), exam.questions, exam.prompts)


def open_own(location: str | None, config: Config) -> Memory:
    """A user's existing store under a configuration."""
    where = location or default_location()
    if "://" not in where and not Path(where).expanduser().exists():
        raise StoreError(f"there is no store at {where}; name yours with --db")
    return Memory(where, config.off + _UNLOGGED, settings=_weighted(Settings(), config))


def sit(
    papers: Sequence[Paper],
    configs: Sequence[Config],
    *,
    depth: int = DEPTH,
    asks: Callable[[Config], bool] = lambda _: True,
    serves: Callable[[Config], bool] = lambda _: False,
    progress: Progress | None = None,
) -> dict[str, list[Sitting]]:
    """For each set, one sitting a configuration. `asks` and `serves` say which get the questions and the prompts."""
    sittings = {paper.set: [Sitting() for _ in configs] for paper in papers}
    for done, (paper, place, config) in enumerate(_turns(papers, configs)):
        if progress:
            progress(done, len(papers) * len(configs))
        sitting = sittings[paper.set][place]
        with paper.open(config) as memory:
            sitting.attempts += [attempt(memory, config, asked, depth) for asked in paper.questions if asks(config)]
            sitting.servings += [serving(memory, prompt) for prompt in paper.prompts if serves(config)]
    return sittings


def by_family(attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    """Attempts grouped by family in alphabetical order, then under `all`."""
    everything = list(attempts)
    names = sorted({each.question.family for each in everything})
    return {name: [each for each in everything if each.question.family == name] for name in names} | {"all": everything}


def _turns(papers: Sequence[Paper], configs: Sequence[Config]) -> Iterator[tuple[Paper, int, Config]]:
    return ((paper, place, config) for paper in papers for place, config in enumerate(configs))


def _weighted(settings: Settings, config: Config) -> Settings:
    return replace(settings, weights=config.weights or settings.weights)


def _open_exam(exam: Exam, folder: Path, config: Config) -> Memory:
    if config.weights and config.weights.is_dir():
        config = replace(config, weights=config.weights / f"{exam.name}.npz")
    return open_exam(exam, folder, config.off + _UNLOGGED, settings=_weighted(exam_settings(), config))
