"""Run a graph on tokens: batch them by length, and spread the batches over the cores."""

import ctypes
import re
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from erstwhile.children import at_fork, cores
from erstwhile.errors import ModelError

MAX_TOKENS = 256
MAX_CHARACTERS = 64 * MAX_TOKENS  # Spares tokenising megabytes that truncation would drop.
BATCH_TOKENS = 256
MAX_THREADS = 8
_SHARING = 4  # The most threads that work on one batch.
_BRIEF = 4 * BATCH_TOKENS  # Up to so many tokens, a call is too short to keep every core busy with whole batches.
_SLACK = 24  # Tokens of padding that a small call may spend to give each core one batch.
_SURROGATE = re.compile("[\ud800-\udfff]")

Floats = NDArray[np.float32]


def readable(text: str) -> str:
    """The part of a text that a model can read, with every character in its place."""
    text = text[:MAX_CHARACTERS]
    return text if text.isascii() else _SURROGATE.sub(" ", text)


def load_tokenizer(path: Path, max_tokens: int = MAX_TOKENS) -> Any:
    """A compiled tokenizer that truncates and does not pad."""
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=max_tokens)
    return tokenizer.compile()


def batches(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Positions grouped longest first, so that each group holds at most `budget` tokens once padded."""
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    groups, start = [], 0
    while start < len(order):
        size = max(1, budget // lengths[order[start]])
        groups.append(order[start : start + size])
        start += size
    return groups


def _load(graph: Path | bytes, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # A pool that spins starves the work that follows a run, and doubles the run's time on a busy machine.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The graphs are already fused where that pays. Higher levels would fuse the layer norms, and slow them.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
    options.log_severity_level = 4  # Failures are raised, and need not be printed too.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class Runtime:
    """A loaded graph. Safe to share between threads and across a fork.

    In a brief call the cores share each batch. In a long one each takes its own, which gets more done. The results are
    the same to the bit.
    """

    def __init__(self, graph: Path | bytes) -> None:
        threads = min(cores(), _SHARING) if isinstance(graph, Path) else 1  # bytes are run only by a build
        self._single = _load(graph, 1)
        self._shared = _load(graph, threads) if threads > 1 else self._single
        _runtimes.add(self)

    def forked(self) -> None:
        """A child has none of its parent's threads, and freeing the session that owns them would wait for ever."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._shared))
        self._shared = self._single

    def run(self, encodings: Sequence[Any], batch_tokens: int = BATCH_TOKENS) -> list[Floats]:
        """The graph's output, a row a token, for each thing that has `ids` and `type_ids`."""
        outputs = dict(self.stream(encodings, batch_tokens))
        return [outputs[position] for position in range(len(encodings))]

    def stream(self, encodings: Sequence[Any], batch_tokens: int = BATCH_TOKENS) -> Iterator[tuple[int, Floats]]:
        """The same with their positions, longest first. The cores carry on while the caller uses each."""
        lengths = [len(encoding.ids) for encoding in encodings]
        groups = batches(lengths, min(batch_tokens, sum(lengths) // cores() + _SLACK))
        work = [[encodings[position] for position in group] for group in groups]
        threads = min(len(work), cores(), MAX_THREADS)
        run = partial(_run_batch, self._shared if sum(lengths) <= _BRIEF else self._single)
        with ThreadPoolExecutor(max(threads, 1), "erstwhile-model") as pool:
            for group, rows in zip(groups, (pool.map if threads > 1 else map)(run, work), strict=True):
                yield from ((position, own[: lengths[position]]) for position, own in zip(group, rows, strict=True))


def _after_fork() -> None:
    for runtime in _runtimes:
        runtime.forked()


_runtimes = weakref.WeakSet[Runtime]()
at_fork(in_child=_after_fork)


def _run_batch(session: Any, encodings: list[Any]) -> Floats:
    lengths = np.array([len(encoding.ids) for encoding in encodings], np.int32)
    ids, types = np.zeros((2, len(encodings), lengths.max()), np.int32)
    for row, encoding in enumerate(encodings):
        ids[row, : lengths[row]] = encoding.ids
        types[row, : lengths[row]] = encoding.type_ids
    try:
        (output,) = session.run(None, {"ids": ids, "types": types, "lengths": lengths})
    except Exception as error:  # onnxruntime's errors share no base class.
        raise ModelError(f"the model failed to run: {error}") from error
    # A copy, since a result that the caller keeps would pin onnxruntime's arena and make it grow.
    return np.array(output, np.float32)
