"""Run a graph on texts: tokenise, batch by length, and spread the batches over the cores."""

import re
from collections.abc import Sequence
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
    """A loaded graph and its tokenizer. Safe to share between threads."""

    def __init__(self, graph: Path | bytes, tokenizer: Any) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # One thread a batch: onnxruntime's own pool spins after each run, which starves the work that follows.
        options.intra_op_num_threads = 1
        # The graphs are already fused where that pays. Higher levels would fuse the layer norms, and slow them.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
        options.log_severity_level = 4  # Failures are raised, and need not be printed too.
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.tokenizer = tokenizer

    def run(self, texts: Sequence[str]) -> list[tuple[list[int], Floats]]:
        """Each text's token ids and the graph's output for it, in input order."""
        # Text that spells "[SEP]" stays text.
        encodings = [self.tokenizer.encode(text, encode_special_tokens=True) for text in texts]
        return list(zip((encoding.ids for encoding in encodings), self.run_tokens(encodings), strict=True))

    def run_tokens(self, encodings: Sequence[Any], batch_tokens: int = BATCH_TOKENS) -> list[Floats]:
        """The graph's output, padding included, for each thing that has `ids` and `type_ids`."""
        lengths = [len(encoding.ids) for encoding in encodings]
        groups = batches(lengths, min(batch_tokens, sum(lengths) // cores() + _SLACK))
        work = [[encodings[position] for position in group] for group in groups]
        outputs: dict[int, Floats] = {}
        for group, rows in zip(groups, self._run_all(work), strict=True):
            outputs.update(zip(group, rows, strict=True))
        return [outputs[position] for position in range(len(encodings))]

    def _run_all(self, work: list[list[Any]]) -> list[Floats]:
        threads = min(len(work), cores(), MAX_THREADS)
        if threads <= 1:
            return [self._run_batch(batch) for batch in work]
        with ThreadPoolExecutor(threads, "erstwhile-model") as pool:
            return list(pool.map(self._run_batch, work))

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
