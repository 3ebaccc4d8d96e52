"""Build an encoder's int8 graph, and keep it only if it agrees on this machine with its fp32 source."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx

from erstwhile.errors import ModelError
from erstwhile.models.cache import GRAPH, TABLE, Manifest
from erstwhile.models.catalogue import CONFIG, TOKENIZER, WEIGHTS, Source, fingerprint_of
from erstwhile.models.checkpoint import Checkpoint
from erstwhile.models.encoder import Encoded, Encoder
from erstwhile.models.graph import activation_graph, build_graph
from erstwhile.models.runtime import MAX_TOKENS, Floats, Runtime
from erstwhile.models.splitting import PIECES, Splitter, as_pieces, by_pieces, load_splitter
from erstwhile.models.usage import FIRST, Usage, usage_of
from erstwhile.models.worker import Built

TOLERANCE = 0.03
"""The worst probe's distance from fp32, as one minus the cosine."""
_SHARED = 0.25
"""The cosine between unrelated texts above which a model's vectors are centred."""
# Invented text, varied in kind. Calibration and check use different sentences.
_CALIBRATION = (
    "When did you adopt the puppy?",
    "Hey! We got him on 3 March, and honestly I've never been happier :)",
    "Which port does the proxy use?",
    "def main(argv): return serve(port=8443, retries=3)  # see src/app/net.py",
    "Prices rose by 4.5% in 2019.",
    "The committee found that wages had not kept up with the cost of housing.",
    "Wie spät fährt der Zug ab?",
    "Le train part à midi. Поезд уходит в полдень. 火车中午出发。",
    "yes",
    "No, I don't think so; she never said that, and nobody asked her why.",
    "A man is cooking dinner.",
    "Here are three recipes: 1. **Lentil soup** - quick, cheap. 2. Risotto. 3. Tacos",
    "What went wrong last night?",
    "ERROR 503: upstream timed out, so Priya rolled back and paged the on-call team.",
    "Who painted it?",
    "My grandmother loved art, music and long walks by the sea, and she taught me to paint.",
)
_PROBES = (
    "Where does Ines live?",
    "I moved to Porto last spring, and the flat looks over the river.",
    "What is the pool size?",
    "Set LEDGER_DB_POOL_MAX=40 in deploy/prod.yaml after INC-113 (v2.4.1).",
    "The meeting is on Monday.",
    "The meeting was moved to Thursday.",
    "She has two cats and a dog.",
    "She has pets.",
    "ok",
    "Thanks, that worked!",
    "¿Dónde está la estación?",
    "駅は川の近くにあります。",
    "Why was the release late?",
    "The build broke, then a reviewer fell ill, and we waited for the vendor. " * 6,
    "Tom likes tea.",
    "Tom bought a bicycle in June.",
)


def build(source: Source, files: dict[str, Path]) -> Built:
    """Build and check a model from its published files."""
    try:
        return _build(source.name, files)
    except Exception as error:  # Four libraries read these files, and two of them raise bare Exceptions.
        raise ModelError(
            f"the model {source.name} cannot be built: {error}. Choose another model, or if its files are damaged, "
            f"replace those in {files[WEIGHTS].parent}"
        ) from error


def _build(name: str, files: dict[str, Path]) -> Built:
    checkpoint, fingerprint = Checkpoint(files[CONFIG], files[WEIGHTS]), fingerprint_of(files[WEIGHTS])
    usage, max_tokens = usage_of(name, fingerprint, files), min(MAX_TOKENS, len(checkpoint.positions()))
    split, contents = _splitter(files[TOKENIZER], max_tokens)
    centres, first_only = np.zeros((2, checkpoint.config["hidden_size"]), np.float32), usage.pooling == FIRST

    def encoding(graph: bytes) -> Callable[[Sequence[str]], list[Encoded]]:
        return Encoder(name, fingerprint, usage, Runtime(graph), split, centres).encode

    exact = encoding(build_graph(checkpoint, first_only=first_only))
    sample = exact([*_CALIBRATION, *_PROBES])
    mean = np.mean([one.vector for one in sample], axis=0)
    if not np.isfinite(mean).all():
        raise ValueError("its weights give results that are not numbers")
    if mean @ mean > _SHARED:
        centres[:] = mean, np.concatenate([one.tokens for one in sample]).mean(axis=0)
    if usage != Usage() or centres.any():
        fingerprint = hashlib.sha256(ascii((fingerprint, usage, bool(centres.any()))).encode()).hexdigest()[:12]
    expected = exact(_PROBES)
    del exact

    graph, precision = build_graph(checkpoint, _peaks(checkpoint, split), first_only=first_only), "int8"
    error = 1 - min(float(a.centred @ b.centred) for a, b in zip(encoding(graph)(_PROBES), expected, strict=True))
    if not error <= TOLERANCE:
        graph, precision, error = build_graph(checkpoint, first_only=first_only), "fp32", 0.0
    manifest = Manifest(fingerprint, asdict(usage), centres.tolist(), max_tokens, precision, error)
    return manifest, contents | _with_table_apart(graph)


def _splitter(path: Path, max_tokens: int) -> tuple[Splitter, dict[str, bytes]]:
    """The tokenizer and its file: for SentencePiece, if that cuts the sample texts as the maker's does."""
    split = load_splitter(path, max_tokens)
    if len(split("").ids) != 2:
        raise ValueError("its tokenizer does not put one special token at each end of a text")
    if model := as_pieces(path):
        lighter = by_pieces(model, max_tokens)
        if all(lighter(text).ids == split(text.strip()).ids for text in (*_CALIBRATION, *_PROBES)):
            return lighter, {PIECES: model}
    return split, {TOKENIZER: path.read_bytes()}


def _peaks(checkpoint: Checkpoint, split: Splitter) -> Floats:
    results = Runtime(activation_graph(checkpoint)).run([split(text) for text in _CALIBRATION])
    return np.asarray(np.abs(np.concatenate(results)).max(axis=0))


def _with_table_apart(graph: bytes) -> dict[str, bytes]:
    model = onnx.load_from_string(graph)
    table = model.graph.initializer[0]
    content = table.raw_data
    onnx.external_data_helper.set_external_data(table, TABLE, 0, len(content))
    table.ClearField("raw_data")
    return {GRAPH: model.SerializeToString(), TABLE: content}
