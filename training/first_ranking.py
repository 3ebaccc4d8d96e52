"""Refit the first ranking, `recall/weights.npz`, as after a change to the encoder, the analyser or a signal."""

import argparse
from pathlib import Path

import translations

from erstwhile.bench.exams import load_all
from erstwhile.bench.fitting import shipped
from erstwhile.models import Models
from erstwhile.recall.weights import SHIPPED, load
from erstwhile.settings import Settings

FOLDS = 4

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for stores, and for the weights of each fold")
    parser.add_argument("exams", type=Path, nargs="*", help="exams besides the project's own")
    parser.add_argument("--afresh", action="store_true", help="the shipped weights no longer fit; run again after it")
    options = parser.parse_args()
    for name in ("stores", "folds"):
        (options.work / name).mkdir(parents=True, exist_ok=True)
    exams = [*translations.own_exams(), *translations.histories(), *load_all(options.exams)]
    examples = shipped.gather(exams, options.work / "stores", None if options.afresh else load(SHIPPED))
    fitted = shipped.fit_all(
        examples, shipped.assign_folds(exams, FOLDS), Models(Settings()).encoder().fingerprint, print
    )
    fitted.weights.save(SHIPPED)
    for name, weights in fitted.unseen.items():
        weights.save(options.work / "folds" / f"{name}.npz")
