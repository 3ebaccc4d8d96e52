"""Run a graph on tokens: batch them by length, and spread the batches over the cores."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from erstwhile.children import cores
from erstwhile.errors import ModelError

MAX_TOKENS = 256
MAX_CHARACTERS = 64 * MAX_TOKENS  # Spares tokenising megabytes that truncation would drop.
BATCH_TOKENS = 256
MAX_THREADS = 8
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


class Runtime:
    """A loaded graph. Safe to share between threads."""

    def __init__(self, graph: Path | bytes) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # One thread a batch: onnxruntime's own pool spins after each run, which starves the work that follows.
        options.intra_op_num_threads = 1
        # The graphs are already fused where that pays. Higher levels would fuse the layer norms, and slow them.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
        options.log_severity_level = 4  # Failures are raised, and need not be printed too.
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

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
        with ThreadPoolExecutor(max(threads, 1), "erstwhile-model") as pool:
            for group, rows in zip(groups, (pool.map if threads > 1 else map)(self._run_batch, work), strict=True):
                yield from ((position, own[: lengths[position]]) for position, own in zip(group, rows, strict=True))

    def _run_batch(self, encodings: list[Any]) -> Floats:
        lengths = np.array([len(encoding.ids) for encoding in encodings], np.int32)
        ids, types = np.zeros((2, len(encodings), lengths.max()), np.int32)
        for row, encoding in enumerate(encodings):
            ids[row, : lengths[row]] = encoding.ids
            types[row, : lengths[row]] = encoding.type_ids
        try:
            (output,) = self._session.run(None, {"ids": ids, "types": types, "lengths": lengths})
        except Exception as error:  # onnxruntime's errors share no base class.
            raise ModelError(f"the model failed to run: {error}") from error
        # A copy, since a result that the caller keeps would pin onnxruntime's arena and make it grow.
        return np.array(output, np.float32)
