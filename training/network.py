"""The reader in torch: BERT, under the names of its checkpoint, with four token types and a layer of heads."""

import json
from pathlib import Path

import onnx
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file
from torch.nn import functional

from erstwhile.models.reader_input import HEADS

BASE, REVISION = "cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a"
FROZEN = ("embeddings.word_embeddings.weight",)
Weights = dict[str, torch.Tensor]


def base_folder(name: str = BASE) -> Path:
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    return Path(snapshot_download(name, revision=REVISION if name == BASE else None, allow_patterns=files))


def initial(folder: Path) -> Weights:
    """The base model. `answers` starts as its relevance score, and every type but the question's as its passage's."""
    stored = {name.removeprefix("bert."): value for name, value in load_file(folder / "model.safetensors").items()}
    weights = {name: value for name, value in stored.items() if name.startswith(("embeddings.", "encoder."))}
    weights.pop("embeddings.position_ids", None)
    types = weights["embeddings.token_type_embeddings.weight"][[0, 1, 1, 1]]
    types[2:] += 0.01 * torch.randn_like(types[2:])
    types[3] = (types[3] + types[0]) / 2
    heads = 0.01 * torch.randn(len(HEADS), types.shape[1])
    relevance = (stored["classifier.weight"] @ stored["pooler.dense.weight"])[0]
    heads[0] = 0.25 * relevance / relevance.norm()
    added = {"embeddings.token_type_embeddings.weight": types, "heads.weight": heads}
    return weights | added | {"heads.bias": torch.zeros(len(HEADS))}


def restored(graph: Path, base: Path) -> Weights:
    """The weights of a shipped int8 reader, to train on from. It undoes `erstwhile.models.graph`, node by node."""
    model, weights = onnx.load(graph), initial(base)
    constants = {one.name: torch.tensor(onnx.numpy_helper.to_array(one)) for one in model.graph.initializer}
    layers = sum(node.op_type == "QAttention" for node in model.graph.node)
    parts = ("attention.output", "intermediate", "output")
    denses = (f"encoder.layer.{layer}.{part}.dense" for layer in range(layers) for part in parts)
    norms = iter(["embeddings", *(f"encoder.layer.{layer}.{part}" for layer in range(layers) for part in parts[::2])])
    for node in model.graph.node:
        own = [constants[name] for name in node.input if name in constants]
        if node.op_type == "Mul" and own:
            smoothing = own[0]
        elif node.op_type == "Slice" and own[0].ndim == 2:
            weights["embeddings.position_embeddings.weight"] = own[0]
        elif node.op_type == "Gather" and "types" in node.input:
            weights["embeddings.token_type_embeddings.weight"] = own[0]
        elif node.op_type == "LayerNormalization":
            name = f"{next(norms)}.LayerNorm"
            weights[f"{name}.weight"], weights[f"{name}.bias"] = own
        elif node.op_type == "DynamicQuantizeMatMul":
            name = next(denses)
            weights[f"{name}.weight"], weights[f"{name}.bias"] = (own[0] * own[1]).T * smoothing, own[2]
        elif node.op_type == "QAttention":
            matrices, biases = ((own[0] * own[2]).T * smoothing).chunk(3), own[1].chunk(3)
            for part, matrix, bias in zip(("query", "key", "value"), matrices, biases, strict=True):
                name = node.input[0].replace("values", part)
                weights[f"{name}.weight"], weights[f"{name}.bias"] = matrix, bias
        elif node.op_type == "MatMul":
            weights["heads.weight"] = own[0].T
    weights["heads.bias"] = own[0]
    return {name: value.contiguous().clone() for name, value in weights.items()}


def save(weights: Weights, base: Path, folder: Path) -> None:
    """Write a checkpoint that `load_file` and erstwhile's graph builder both read."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("config.json", "tokenizer.json"):
        (folder / name).write_text(json.dumps(json.loads((base / name).read_text())))
    save_file({name: value.detach().clone() for name, value in weights.items()}, folder / "draft")
    (folder / "draft").replace(folder / "model.safetensors")


def forward(weights: Weights, ids: torch.Tensor, types: torch.Tensor, heads: int = 12) -> torch.Tensor:
    """Logits by example, token and head. Id 0 is padding. As in the graph, only the first token has a last layer."""

    def dense(states: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(states, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def norm(states: torch.Tensor, name: str) -> torch.Tensor:
        scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(states, scale.shape, scale, shift, 1e-12)

    states = weights["embeddings.word_embeddings.weight"][ids]
    states = states + weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
    states = norm(
        states + functional.embedding(types, weights["embeddings.token_type_embeddings.weight"]), "embeddings"
    )
    mask, layers = (ids > 0)[:, None, None], sum(name.endswith("intermediate.dense.bias") for name in weights)
    for layer in range(layers):
        name, below = f"encoder.layer.{layer}", states
        states = states[:, :1] if layer == layers - 1 else states
        parts = (
            dense(source, f"{name}.attention.self.{part}")
            for source, part in ((states, "query"), (below, "key"), (below, "value"))
        )
        attended = functional.scaled_dot_product_attention(
            *(part.unflatten(2, (heads, -1)).transpose(1, 2) for part in parts), mask
        )
        attended = dense(attended.transpose(1, 2).flatten(2), f"{name}.attention.output.dense")
        states = norm(states + attended, f"{name}.attention.output")
        inner = functional.gelu(dense(states, f"{name}.intermediate.dense"))
        states = norm(states + dense(inner, f"{name}.output.dense"), f"{name}.output")
    return dense(torch.cat([states, below[:, 1:]], 1), "heads")
