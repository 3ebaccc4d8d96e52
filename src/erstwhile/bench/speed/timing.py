"""The measurements of `erstwhile bench speed`."""

import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from erstwhile.bench.exams.stores import store_rows
from erstwhile.bench.speed import corpus
from erstwhile.bench.speed.large import LargeStore
from erstwhile.bench.speed.probe import WARM_UP
from erstwhile.errors import ErstwhileError, InputError
from erstwhile.memory import Memory

NEW_TURNS = 100
_COLD_RUNS = 5
_INDEXING_ROUNDS, _INDEXING_TURNS = 3, 1_000


@dataclass(frozen=True)
class Latency:
    """Milliseconds over `count` distinct questions."""

    count: int
    median: float
    p95: float

    @classmethod
    def of(cls, times: Sequence[float]) -> "Latency":
        """The summary of some times."""
        return cls(len(times), median(times), float(np.percentile(times, 95)))


@dataclass(frozen=True)
class Speed:
    """Rates are turns a second. `build_rate` and `consolidate_seconds` date from when the store was built."""

    hardware: str
    store: Path
    messages: int
    words_per_turn: float
    warm: Latency
    deep: Latency
    cold_seconds: float
    resident_bytes: int | None
    deep_resident_bytes: int | None
    bytes_per_turn: float
    indexing_rate: float
    encoder_rate: float
    build_rate: float
    consolidate_seconds: float | None
    consolidate_new_seconds: float | None


def hardware() -> str:
    """The processor, the cores that this process may use, and the software under it."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    processor = next(names, platform.processor() or platform.machine())
    return f"{processor}, {cores} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}"


def measure(store: LargeStore, material: corpus.Material, questions: int) -> Speed:
    """Time a built store. No question is asked twice in one process."""
    asked = material.questions[: questions + questions // 4 + 1 + 2 * WARM_UP]
    if len(asked) < 2 * WARM_UP + 5:
        raise InputError("questions", f"timing needs {2 * WARM_UP + 5} distinct questions, and there are {len(asked)}")
    cut = WARM_UP + min(questions, (len(asked) - 2 * WARM_UP) * 4 // 5)
    job = {"db": str(store.path), "plain": asked[:cut], "deep": asked[cut:]}
    probed = json.loads(_python(["erstwhile.bench.speed.probe"], json.dumps(job)))
    log, (ours, alone) = store.log, _indexing_rates(material.sentences, store)
    return Speed(
        hardware=hardware(),
        store=store.path,
        messages=log.stored,
        words_per_turn=log.words / log.stored,
        warm=Latency.of(probed["plain"][0]),
        deep=Latency.of(probed["deep"][0]),
        cold_seconds=median(_cold_seconds(store.path, question) for question in asked[:_COLD_RUNS]),
        resident_bytes=probed["plain"][1],
        deep_resident_bytes=probed["deep"][1],
        bytes_per_turn=store.file_bytes() / log.stored,
        indexing_rate=ours,
        encoder_rate=alone,
        build_rate=log.stored / log.storing_seconds,
        consolidate_seconds=log.consolidating_seconds if log.consolidated else None,
        consolidate_new_seconds=store.consolidate_new(NEW_TURNS) if log.consolidated else None,
    )


def _python(arguments: list[str], stdin: str = "") -> str:
    environment = dict(os.environ)
    if environment.get("OPENBLAS_NUM_THREADS") == "1":  # the command line's doing; a library's user has no such help
        del environment["OPENBLAS_NUM_THREADS"]
    command = [sys.executable, "-m", *arguments]
    done = subprocess.run(command, input=stdin, env=environment, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise ErstwhileError(f"timing {arguments[0]} failed: {done.stderr.strip()[-400:]}")
    return done.stdout


def _cold_seconds(path: Path, question: str) -> float:
    started = time.perf_counter()
    _python(["erstwhile", "recall", "--db", str(path), "--", question])
    return time.perf_counter() - started


def _indexing_rates(sentences: Sequence[str], store: LargeStore) -> tuple[float, float]:
    """Storing and indexing against merely encoding, in turns on the same texts, so that load affects both alike."""
    count = max(1, min(_INDEXING_TURNS, store.log.stored // _INDEXING_ROUNDS))
    # Spread over the whole history, since its parts come from different sets.
    stride = max(1, store.log.stored // (count * _INDEXING_ROUNDS))
    sample = list(islice(corpus.texts(sentences), 0, stride * count * _INDEXING_ROUNDS, stride))
    ours, alone = [], []
    with TemporaryDirectory(dir=store.path.parent) as scratch, Memory(Path(scratch) / "rate.db") as memory:
        memory.remember("This loads the encoder before the clock starts.")
        for start in range(_INDEXING_ROUNDS):
            texts = sample[start::_INDEXING_ROUNDS]
            rows = [corpus.turn(text, number, len(sample)) for number, text in enumerate(texts, start * count)]
            started = time.perf_counter()
            store_rows(memory, rows, "the sample")
            ours.append(count / (time.perf_counter() - started))
            started = time.perf_counter()
            memory.engine.encoder().encode(texts)
            alone.append(count / (time.perf_counter() - started))
    return median(ours), median(alone)
