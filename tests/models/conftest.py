"""Real models from the user's cache, and a tiny invented checkpoint for tests that build."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from erstwhile.models import Models
from erstwhile.settings import Settings

WIDTH, INNER, POSITIONS = 32, 64, 64
LETTERS = "abcdefghijklmnopqrstuvwxyz"
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *LETTERS, *(f"##{letter}" for letter in LETTERS)]


@pytest.fixture(scope="session")
def models():
    return Models(Settings(encoder=None), patience=30)


@pytest.fixture(scope="session")
def tiny_model():
    """Writes a one-layer BERT with random weights into a folder."""

    def write(folder, seed=0, **config):
        folder.mkdir(parents=True, exist_ok=True)
        shape = {"model_type": "bert", "hidden_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 2}
        (folder / "config.json").write_text(json.dumps(shape | config))
        (folder / "tokenizer.json").write_text(json.dumps(_tokenizer()))
        (folder / "1_Pooling").mkdir(exist_ok=True)
        (folder / "1_Pooling" / "config.json").write_text(json.dumps({"pooling_mode_mean_tokens": True}))
        save_file(_weights(np.random.default_rng(seed)), folder / "model.safetensors")
        return folder

    return write


def _tokenizer():
    return {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: number for number, token in enumerate(VOCABULARY)},
        },
    }


def _weights(random):
    layer = "encoder.layer.0"
    tables = {"word": len(VOCABULARY), "position": POSITIONS, "token_type": 2}
    shapes = {f"embeddings.{table}_embeddings.weight": (rows, WIDTH) for table, rows in tables.items()}
    dense = dict.fromkeys(("self.query", "self.key", "self.value", "output.dense"), (WIDTH, WIDTH))
    dense = {f"attention.{name}": shape for name, shape in dense.items()}
    for name, shape in (dense | {"intermediate.dense": (INNER, WIDTH), "output.dense": (WIDTH, INNER)}).items():
        shapes |= {f"{layer}.{name}.weight": shape, f"{layer}.{name}.bias": shape[:1]}
    weights = {name: random.normal(0, 0.1, shape).astype(np.float32) for name, shape in shapes.items()}
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights[f"{name}.LayerNorm.weight"] = np.ones(WIDTH, np.float32)
        weights[f"{name}.LayerNorm.bias"] = np.zeros(WIDTH, np.float32)
    return weights
