"""A model's configuration and weights as its makers published them."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 - gives numpy the type bfloat16
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

FAMILIES = ("bert", "roberta", "xlm-roberta")


class Checkpoint:
    """Weights by name, read on demand, with the differences between BERT and RoBERTa smoothed over."""

    def __init__(self, config: Path, weights: Path) -> None:
        self.config: dict[str, Any] = dict(json.loads(config.read_bytes()))
        for key, allowed in (
            ("model_type", FAMILIES),
            ("hidden_act", ("gelu",)),
            ("position_embedding_type", ("absolute",)),
        ):
            if (value := self.config.get(key, allowed[0])) not in allowed:
                raise ValueError(f"its {key} is {value!r}, and only {', '.join(allowed)} can be run")
        self._bert = self.config.get("model_type", "bert") == "bert"
        self._file = safe_open(weights, "np")
        stored = self._file.keys()  # type: ignore[no-untyped-call]
        self._names = {name.removeprefix("bert.").removeprefix("roberta."): name for name in stored}

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        if name not in self._names:
            raise ValueError(f"its weights lack {name}")
        return np.asarray(self._file.get_tensor(self._names[name]), np.float32)  # type: ignore[no-untyped-call]

    def positions(self) -> NDArray[np.float32]:
        """Position embeddings from the first token's on; RoBERTa counts from after its padding id."""
        first = 0 if self._bert else self.config.get("pad_token_id", 1) + 1
        return self["embeddings.position_embeddings.weight"][first:]
