"""Rebuild the shipped reader and the networks around it. A run that was stopped carries on from its last pass."""

import argparse
import shutil
from pathlib import Path

import around_reader
import passes

from erstwhile.bench.exams import load_all
from erstwhile.models import reading
from erstwhile.recall.weights import AROUND_READER, Weights

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for checkpoints and stores")
    parser.add_argument("--longmemeval", type=Path, required=True, help="questions of LongMemEval-S, as JSON")
    parser.add_argument("--chats", type=Path, nargs="+", required=True, help="LoCoMo and REALTALK, as JSON")
    options = parser.parse_args()
    (options.work / "stores").mkdir(parents=True, exist_ok=True)
    for number in range(len(passes.RATES)):
        trained = passes.run_pass(number, options.work, options.longmemeval)
    shutil.copytree(trained, reading.FOLDER, dirs_exist_ok=True)
    public = list(load_all(options.chats))
    trials = list(around_reader.collect(public, options.work))
    Weights(around_reader.fit(trials)).save(AROUND_READER)
    around_reader.write_unseen(trials, public, options.work / "unseen")
