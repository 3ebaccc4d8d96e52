"""Rebuild the shipped reader and the networks around it. A run that was stopped carries on from its last pass."""

import argparse
import shutil
from functools import partial
from pathlib import Path

import histories
import networks
import passes
import work
from history_examples import of_history

from erstwhile.models import reading
from erstwhile.recall.weights import SHIPPED, Weights, load

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for checkpoints and stores")
    parser.add_argument("--longmemeval", type=Path, required=True, help="questions of LongMemEval-S, as JSON")
    parser.add_argument("--chats", type=Path, nargs="+", required=True, help="LoCoMo and REALTALK, as JSON")
    parser.add_argument("--histories", type=Path, nargs=2, required=True, help="the exams code-a and code-b")
    options = parser.parse_args()
    (options.work / "stores").mkdir(parents=True, exist_ok=True)
    for number in range(len(passes.RATES)):
        trained = passes.run_pass(number, options.work, options.longmemeval)
    exams, stores = [histories.labelled(folder) for folder in options.histories], options.work / "stores"
    unread = [list(work.trials(exam, stores)) for exam in exams]
    first = [work.fit_first(own) for own in unread]
    readers = []
    for exam, own, arrays in zip(exams, unread, first, strict=True):
        examples = partial(of_history, exam, own, Weights(load(SHIPPED).arrays | arrays))
        readers.append(passes.run_history(trained, options.work / exam.name, options.longmemeval, examples))
    shutil.copytree(passes.averaged(readers, options.work / "shipped") / "int8", reading.FOLDER, dirs_exist_ok=True)
    reading.shipped.cache_clear()

    networks.refit(options.work, options.chats, options.histories)
