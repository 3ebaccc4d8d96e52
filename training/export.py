"""Write a checkpoint as the int8 graph that the package ships."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from erstwhile.models.catalogue import CONFIG, TOKENIZER, WEIGHTS, fingerprint_of
from erstwhile.models.checkpoint import Checkpoint
from erstwhile.models.graph import activation_graph, build_graph
from erstwhile.models.reader_input import Input, Tokeniser
from erstwhile.models.reading import FINGERPRINT, GRAPH
from erstwhile.models.runtime import Runtime, load_tokenizer


def export(source: Path, folder: Path, samples: Sequence[Input]) -> None:
    """`samples` show which channels are loud."""
    checkpoint, tokenizer = Checkpoint(source / CONFIG, source / WEIGHTS), load_tokenizer(source / TOKENIZER)
    tokens = list(map(Tokeniser(tokenizer), samples))
    outputs = Runtime(activation_graph(checkpoint)).run(tokens)
    peaks = np.max(
        [np.abs(rows[: len(one.ids)]).max(axis=0) for one, rows in zip(tokens, outputs, strict=True)], axis=0
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / GRAPH).write_bytes(build_graph(checkpoint, peaks, head="heads"))
    (folder / FINGERPRINT).write_text(fingerprint_of(folder / GRAPH) + "\n")
