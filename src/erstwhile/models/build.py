"""Build an encoder's int8 graph, and keep it only if it agrees on this machine with its fp32 source."""

from pathlib import Path
from typing import Any

import numpy as np

from erstwhile.errors import ModelError
from erstwhile.models.catalogue import CONFIG, TOKENIZER, WEIGHTS, Source, fingerprint_of
from erstwhile.models.checkpoint import Checkpoint
from erstwhile.models.encoder import pool
from erstwhile.models.graph import activation_graph, build_graph
from erstwhile.models.runtime import MAX_TOKENS, Floats, Runtime, load_tokenizer
from erstwhile.models.worker import Built

TOLERANCE = 0.03
"""The worst probe's distance from fp32, as one minus the cosine."""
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
        return _build(files)
    except Exception as error:  # Four libraries read these files, and two of them raise bare Exceptions.
        raise ModelError(
            f"the model {source.name} cannot be built: {error}. Choose another model, or if its files are damaged, "
            f"replace those in {files[WEIGHTS].parent}"
        ) from error


def _build(files: dict[str, Path]) -> Built:
    checkpoint = Checkpoint(files[CONFIG], files[WEIGHTS])
    max_tokens = min(MAX_TOKENS, len(checkpoint.positions()))
    tokenizer = load_tokenizer(files[TOKENIZER], max_tokens)
    if len(tokenizer.encode("")) != 2:
        raise ValueError("its tokenizer does not put one special token at each end of a text")
    about = (fingerprint_of(files[WEIGHTS]), checkpoint.config["hidden_size"], max_tokens)
    expected = _vectors(Runtime(build_graph(checkpoint), tokenizer))
    if not np.isfinite(expected).all():
        raise ValueError("its weights give results that are not numbers")
    graph = build_graph(checkpoint, _peaks(checkpoint, tokenizer))
    error = float(1 - (_vectors(Runtime(graph, tokenizer)) * expected).sum(axis=1).min())
    if error <= TOLERANCE:
        return Built(graph, "int8", error, *about)
    return Built(build_graph(checkpoint), "fp32", 0.0, *about)


def _peaks(checkpoint: Checkpoint, tokenizer: Any) -> Floats:
    results = Runtime(activation_graph(checkpoint), tokenizer).run(_CALIBRATION)
    return np.asarray(np.max([np.abs(rows[: len(ids)]).max(axis=0) for ids, rows in results], axis=0))


def _vectors(runtime: Runtime) -> Floats:
    return np.array([pool(states[: len(ids)]) for ids, states in runtime.run(_PROBES)])
