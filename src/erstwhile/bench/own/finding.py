"""Turn the paths on a command line into papers, whichever kind of exam each one is."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from erstwhile.bench.exams import load
from erstwhile.bench.exams.folder import MESSAGES, QUESTIONS, read_questions
from erstwhile.bench.own import layout, sealing
from erstwhile.bench.papers import Paper, exam_paper
from erstwhile.errors import FormatError, InputError


class Found(NamedTuple):
    """Papers, with what a reader of their results should be told."""

    papers: list[Paper]
    notices: list[str]


def find(
    paths: Iterable[Path], db: str | None, stores: Path, *, held_out_for: str | None = None, most: int | None = None
) -> Found:
    """A sealed exam gives its development part, or, counted under the purpose `held_out_for`, its held-out part.

    `most` takes only the first so many conversations of each path.
    """
    papers, counted = [], []
    for path in dict.fromkeys(paths):
        if (path / layout.SEAL).exists():
            papers.append(sealing.sealed_paper(path, "held-out" if held_out_for else "development", db, stores))
            counted.append(path)
        elif (path / layout.WORKSHEET).exists():
            raise FormatError(f"{path} is not sealed; fill in {layout.WORKSHEET}, then run `erstwhile bench seal`")
        elif held_out_for:
            raise InputError("--held-out", f"{path} is not a sealed exam, so it has no held-out part")
        elif (path / QUESTIONS).exists() and not (path / MESSAGES).exists():
            papers.append(sealing.paper_of(path, read_questions(path / QUESTIONS), db, stores))
        else:
            papers += [exam_paper(exam, stores) for exam in islice(load(path), most)]
    notices = [sealing.run_notice(sealing.count_run(path, held_out_for)) for path in counted] if held_out_for else []
    if any("(templated)" in paper.set for paper in papers):
        notices.append("A templated exam shows what breaks at scale. Its figures say nothing about real histories.")
    return Found(papers, notices)
