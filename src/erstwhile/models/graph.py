"""A BERT or RoBERTa checkpoint as an ONNX graph of fused operators, in fp32 or int8.

An int8 product rounds all of a batch's activations on one scale, so a few huge channels would leave the others almost
no precision. Such channels are scaled down first and their weights scaled up to match, as in SmoothQuant.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from erstwhile.models.checkpoint import Checkpoint

FUSED = "com.microsoft"
SMOOTHING = 0.5  # The power of a channel's peak that moves into the weights.

Array = NDArray[Any]


def build_graph(
    checkpoint: Checkpoint, peaks: Array | None = None, *, head: str | None = None, first_only: bool = False
) -> bytes:
    """A graph from ids, types and lengths to hidden states, or to what the linear layer `head` makes of each.

    It is int8 when given `peaks`, the largest magnitude seen in each channel of `activation_graph`. With a head or
    `first_only`, only the first token goes through the last layer, which saves an eighth of the time. With `first_only`
    each other token gets the sum of its two states before that: a model that is pooled on its first token leaves little
    of the words in its last layer.
    """
    graph = _Graph(checkpoint, peaks)
    *inner, states = graph.layers(first_only=first_only or bool(head))
    if first_only or head:
        words = inner[-1] if head or len(inner) < 2 else graph.op("Add", *inner[-2:])
        states = graph.op("Concat", states, graph.tokens(words, 1), axis=1)
    if head:
        weight, bias = graph.parameters(head)
        states = graph.op("Add", graph.op("MatMul", states, weight.T), bias)
    return graph.serialise(states)


def activation_graph(checkpoint: Checkpoint) -> bytes:
    """An fp32 graph whose output is, for each token, the inputs of all matrix products side by side."""
    graph = _Graph(checkpoint, None)
    graph.layers()
    return graph.serialise(graph.op("Concat", *graph.activations, axis=-1))


def quantise_columns(matrix: Array) -> tuple[Array, Array]:
    """int8 weights and one scale per column, chosen so that no CPU saturates.

    Without VNNI, x86 multiplies two adjacent weights by bytes up to 255 and adds the products in 16 bits. Keeping the
    sum of each such pair within 128 rules out overflow, at a smaller cost than giving up a whole bit.
    """
    pairs = matrix[:-1:2] + matrix[1::2]
    scale = _scale(np.maximum(np.abs(matrix).max(axis=0), np.abs(pairs).max(axis=0)))
    return np.rint(matrix / scale).astype(np.int8), scale


def _quantise_rows(matrix: Array) -> tuple[Array, Array]:
    scale = _scale(np.abs(matrix).max(axis=-1, keepdims=True))
    return np.rint(matrix / scale).astype(np.int8), scale


def _scale(peak: Array) -> Array:
    return np.asarray(np.maximum(peak, 1e-12) / 127, np.float32)


class _Graph:
    """Collects nodes and constants. Each method returns the name of the value that it computes."""

    def __init__(self, checkpoint: Checkpoint, peaks: Array | None) -> None:
        self.checkpoint = checkpoint
        self.config: Mapping[str, Any] = checkpoint.config
        self.peaks = peaks
        self.activations: list[str] = []
        # Filled in place, since every copy of the weights costs hundreds of megabytes.
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        self.model = helper.make_model(helper.make_graph([], "transformer", [], []), opset_imports=opsets, ir_version=9)
        self.nodes = self.model.graph.node
        self.constants = self.model.graph.initializer

    def op(self, kind: str, *inputs: str | Array, domain: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], name=output, domain=domain, **attributes))
        return output

    def constant(self, value: Array) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def parameters(self, name: str) -> tuple[Array, Array]:
        return self.checkpoint[f"{name}.weight"], self.checkpoint[f"{name}.bias"]

    def layers(self, *, first_only: bool = False) -> list[str]:
        """The states before the first layer and after each."""
        found, count = [self.embeddings()], self.config["num_hidden_layers"]
        for layer in range(count):
            name, states = f"encoder.layer.{layer}", found[-1]
            attended = self.attention(states, f"{name}.attention.self")
            if first_only and layer == count - 1:
                attended, states = self.tokens(attended, 0, 1), self.tokens(states, 0, 1)
            found.append(self.feed_forward(attended, states, name))
        return found

    def tokens(self, states: str, start: int, stop: int = 1 << 30) -> str:
        return self.op("Slice", states, *(np.array([value], np.int64) for value in (start, stop, 1)))

    def embeddings(self) -> str:
        table = self.checkpoint["embeddings.word_embeddings.weight"]
        if self.peaks is None:
            words = self.op("Gather", table, "ids")
        else:
            rows, scale = _quantise_rows(table)
            words = self.op("Cast", self.op("Gather", rows, "ids"), to=TensorProto.FLOAT)
            words = self.op("Mul", words, self.op("Gather", scale, "ids"))
        width = self.op("Shape", "ids", start=1)
        positions = self.op("Slice", self.checkpoint.positions(), np.zeros(1, np.int64), width)
        types = self.op("Gather", self.checkpoint["embeddings.token_type_embeddings.weight"], "types")
        return self.add_norm(words, self.op("Add", types, positions), "embeddings")

    def feed_forward(self, attended: str, states: str, name: str) -> str:
        attended = self.dense(attended, *self.parameters(f"{name}.attention.output.dense"))
        states = self.add_norm(attended, states, f"{name}.attention.output")
        inner = self.op("Gelu", self.dense(states, *self.parameters(f"{name}.intermediate.dense")), domain=FUSED)
        return self.add_norm(self.dense(inner, *self.parameters(f"{name}.output.dense")), states, f"{name}.output")

    def attention(self, states: str, name: str) -> str:
        parts = [self.parameters(f"{name}.{part}") for part in ("query", "key", "value")]
        weight, bias = (np.concatenate(pieces) for pieces in zip(*parts, strict=True))
        heads = self.config["num_attention_heads"]
        states, matrix = self.smooth(states, weight.T)
        if self.peaks is None:
            return self.op("Attention", states, matrix, bias, "lengths", domain=FUSED, num_heads=heads)
        matrix, scale = quantise_columns(matrix)
        values, step, zero = (f"{name}.{output}" for output in ("values", "step", "zero"))
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [states], [values, step, zero]))
        return self.op("QAttention", values, matrix, bias, step, scale, "lengths", zero, domain=FUSED, num_heads=heads)

    def dense(self, states: str, weight: Array, bias: Array) -> str:
        states, matrix = self.smooth(states, weight.T)
        if self.peaks is None:
            return self.op("Add", self.op("MatMul", states, matrix), bias)
        return self.op("DynamicQuantizeMatMul", states, *quantise_columns(matrix), "", bias, domain=FUSED)

    def smooth(self, states: str, matrix: Array) -> tuple[str, Array]:
        """The two sides of a product, rebalanced for int8. Peaks are used up in the order of `activations`."""
        self.activations.append(states)
        if self.peaks is None:
            return states, matrix
        peaks, self.peaks = np.split(self.peaks, [len(matrix)])
        # Only loud channels are turned down: one that was quiet in calibration may be loud on other text.
        factor = np.maximum(peaks / max(float(np.median(peaks)), 1e-6), 1).astype(np.float32) ** SMOOTHING
        return self.op("Mul", states, 1 / factor), matrix * factor[:, None]

    def add_norm(self, states: str, skip: str, name: str) -> str:
        norm = self.parameters(f"{name}.LayerNorm")
        epsilon = self.config.get("layer_norm_eps", 1e-12)
        # Six times faster than the fused SkipLayerNormalization, whose CPU kernel is not vectorised.
        return self.op("LayerNormalization", self.op("Add", states, skip), *norm, epsilon=epsilon)

    def serialise(self, output: str) -> bytes:
        shapes = {"ids": ["batch", "tokens"], "types": ["batch", "tokens"], "lengths": ["batch"]}
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT32, shape) for name, shape in shapes.items()]
        self.model.graph.input.extend(inputs)
        self.model.graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        return bytes(self.model.SerializeToString())
