"""Refit `recall/around_reader.npz` with the readers that `rebuild.py` left, as after a new first ranking."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import around_reader
import histories
import translations
import work

from erstwhile.bench.exams import load_all
from erstwhile.recall.weights import AROUND_READER, Weights


def refit(folder: Path, chats: Sequence[Path], coding: Sequence[Path]) -> None:
    """Write the shipped networks, and into `folder` those for measuring."""
    others = [*load_all(chats), *translations.histories()]
    trials = list(around_reader.collect(others, folder))
    general = around_reader.fit(trials)
    around_reader.write_unseen(trials, others, folder / "unseen")
    exams, stores = [histories.labelled(path) for path in coding], folder / "stores"
    unread = [list(work.trials(exam, stores)) for exam in exams]
    Weights(general | work.fit(exams, unread, [folder / exam.name for exam in exams], stores, general)).save(
        AROUND_READER
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder that rebuild.py worked in")
    parser.add_argument("--chats", type=Path, nargs="+", required=True, help="LoCoMo and REALTALK, as JSON")
    parser.add_argument("--histories", type=Path, nargs=2, required=True, help="the exams code-a and code-b")
    options = parser.parse_args()
    refit(options.work, options.chats, options.histories)
