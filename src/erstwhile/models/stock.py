"""The default encoder's stock fp32 ONNX export: the yardstick for speed, and an independent check of accuracy."""

import time
from collections.abc import Sequence

import numpy as np

from erstwhile.errors import InputError
from erstwhile.models.catalogue import STOCK_EXPORT, TOKENIZER, Source
from erstwhile.models.encoder import pool
from erstwhile.models.fetch import download
from erstwhile.models.runtime import Floats, batches, load_tokenizer, readable
from erstwhile.settings import Settings

STOCK = Source(STOCK_EXPORT)
BATCH_TOKENS = 1024


class StockEncoder:
    """The export as most programs run it: onnxruntime's default options, batches of similar length."""

    def __init__(self, settings: Settings | None = None) -> None:
        import onnxruntime

        settings = settings or Settings()
        self._tokenizer = load_tokenizer(download(STOCK, TOKENIZER, settings))
        graph = download(STOCK, "onnx/model.onnx", settings)
        self._session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])

    def vectors(self, texts: Sequence[str]) -> Floats:
        """One unit vector a text, in input order."""
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch([readable(text) for text in texts])]
        vectors = {}
        for group in batches([len(ids) for ids in tokens], BATCH_TOKENS):
            ids, types, mask = np.zeros((3, len(group), len(tokens[group[0]])), np.int64)
            for row, position in enumerate(group):
                ids[row, : len(tokens[position])] = tokens[position]
                mask[row, : len(tokens[position])] = 1
            states = self._session.run(None, {"input_ids": ids, "token_type_ids": types, "attention_mask": mask})[0]
            for row, position in enumerate(group):
                vectors[position] = pool(states[row, : len(tokens[position])])
        return np.array([vectors[position] for position in range(len(texts))], np.float32)


def stock_encoder_rate(texts: Sequence[str], settings: Settings | None = None) -> float:
    """Texts a second that the stock export encodes, not counting its download, loading or warming up."""
    if not texts:
        raise InputError("texts", "there is nothing to time")
    encoder = StockEncoder(settings)
    encoder.vectors(texts[:8])
    started = time.perf_counter()
    encoder.vectors(texts)
    return len(texts) / (time.perf_counter() - started)
