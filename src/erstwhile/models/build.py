"""Build the fastest graph of a model that agrees, on this machine, with its fp32 source."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from erstwhile.errors import ModelError
from erstwhile.models.catalogue import CONFIG, TOKENIZER, WEIGHTS, Role, Source
from erstwhile.models.checkpoint import Checkpoint
from erstwhile.models.cross import softmax
from erstwhile.models.encoder import pool
from erstwhile.models.graph import build_graph
from erstwhile.models.runtime import MAX_TOKENS, Floats, Runtime, load_tokenizer

QUANTISED = ("int8", "int8-rows")
# The worst probe's distance from fp32: one minus the cosine; a logit; a probability.
TOLERANCE: dict[Role, float] = {"encoder": 0.02, "reranker": 0.5, "nli": 0.1}
_PROBES = (
    ("Where does Ines live?", "I moved to Porto last spring, and the flat looks over the river."),
    ("What is the pool size?", "Set LEDGER_DB_POOL_MAX=40 in deploy/prod.yaml after INC-113 (v2.4.1)."),
    ("The meeting is on Monday.", "The meeting was moved to Thursday."),
    ("She has two cats and a dog.", "She has pets."),
    ("ok", "Thanks, that worked!"),
    ("¿Dónde está la estación?", "駅は川の近くにあります。"),
    ("Why was the release late?", "The build broke, then a reviewer fell ill, and we waited for the vendor. " * 6),
    ("Tom likes tea.", "Tom bought a bicycle in June."),
)


@dataclass(frozen=True)
class Built:
    """A checked graph and what was learnt in building it."""

    graph: bytes
    precision: str
    error: float
    fingerprint: str
    dimensions: int
    max_tokens: int


def build(source: Source, files: dict[str, Path]) -> Built:
    """Build and check a model from its published files."""
    try:
        return _build(source.role, files)
    except Exception as error:  # Four libraries read these files, and two of them raise bare Exceptions.
        raise ModelError(
            f"the model {source.name} cannot be built: {error}. Choose another model, or if its files are damaged, "
            f"replace those in {files[WEIGHTS].parent}"
        ) from error


def _build(role: Role, files: dict[str, Path]) -> Built:
    checkpoint = Checkpoint(files[CONFIG], files[WEIGHTS])
    max_tokens = min(MAX_TOKENS, len(checkpoint.positions()))
    tokenizer = load_tokenizer(files[TOKENIZER], max_tokens)
    if len(tokenizer.encode("")) != 2:
        raise ValueError("its tokenizer does not put one special token at each end of a text")
    with files[WEIGHTS].open("rb") as weights:
        fingerprint = hashlib.file_digest(weights, "sha256").hexdigest()[:12]
    about = (fingerprint, checkpoint.config["hidden_size"], max_tokens)
    exact = build_graph(checkpoint, "fp32", classify=role != "encoder")
    expected = _answers(role, Runtime(exact, tokenizer))
    if not np.isfinite(expected).all():
        raise ValueError("its weights give results that are not numbers")
    for precision in QUANTISED:
        graph = build_graph(checkpoint, precision, classify=role != "encoder")
        try:
            error = _distance(role, _answers(role, Runtime(graph, tokenizer)), expected)
        except Exception:  # noqa: BLE001 - an onnxruntime without the operator; the next precision may run
            continue
        if error <= TOLERANCE[role]:
            return Built(graph, precision, error, *about)
    return Built(exact, "fp32", 0.0, *about)


def _answers(role: Role, runtime: Runtime) -> Floats:
    if role == "encoder":
        results = runtime.run([text for pair in _PROBES for text in pair])
        return np.array([pool(states[: len(ids)]) for ids, states in results])
    logits = np.array([row for _, row in runtime.run(_PROBES)])
    return softmax(logits) if role == "nli" else logits


def _distance(role: Role, answers: Floats, expected: Floats) -> float:
    if role == "encoder":
        return float(1 - (answers * expected).sum(axis=1).min())
    return float(np.abs(answers - expected).max())
