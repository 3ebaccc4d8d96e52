"""A BERT or RoBERTa checkpoint as an ONNX graph of fused operators, in one of three precisions.

`int8` quantises activations once per batch and is the fastest. `int8-rows` quantises them per token and block, which
suits checkpoints with outlying activations. `fp32` is the reference that both are checked against.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from erstwhile.models.checkpoint import Checkpoint

FUSED = "com.microsoft"
BLOCK = 128

Array = NDArray[Any]


def build_graph(checkpoint: Checkpoint, precision: str, *, classify: bool) -> bytes:
    """The serialised graph. It maps ids, types and lengths to hidden states, or to logits if `classify`."""
    graph = _Graph(checkpoint, precision)
    states = graph.embeddings()
    for layer in range(checkpoint.config["num_hidden_layers"]):
        states = graph.layer(states, f"encoder.layer.{layer}")
    return graph.serialise(graph.classifier(states) if classify else states)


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

    def __init__(self, checkpoint: Checkpoint, precision: str) -> None:
        self.checkpoint = checkpoint
        self.config: Mapping[str, Any] = checkpoint.config
        self.precision = precision
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | Array, domain: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], name=output, domain=domain, **attributes))
        return output

    def constant(self, value: Array) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def parameters(self, name: str) -> tuple[Array, Array]:
        return self.checkpoint[f"{name}.weight"], self.checkpoint[f"{name}.bias"]

    def embeddings(self) -> str:
        table = self.checkpoint["embeddings.word_embeddings.weight"]
        if self.precision == "fp32":
            words = self.op("Gather", table, "ids")
        else:
            rows, scale = _quantise_rows(table)
            words = self.op("Cast", self.op("Gather", rows, "ids"), to=TensorProto.FLOAT)
            words = self.op("Mul", words, self.op("Gather", scale, "ids"))
        width = self.op("Shape", "ids", start=1)
        positions = self.op("Slice", self.checkpoint.positions(), np.zeros(1, np.int64), width)
        types = self.op("Gather", self.checkpoint.types(), "types")
        return self.add_norm(words, self.op("Add", types, positions), "embeddings")

    def layer(self, states: str, name: str) -> str:
        attended = self.attention(states, f"{name}.attention.self")
        attended = self.dense(attended, *self.parameters(f"{name}.attention.output.dense"))
        states = self.add_norm(attended, states, f"{name}.attention.output")
        inner = self.op("Gelu", self.dense(states, *self.parameters(f"{name}.intermediate.dense")), domain=FUSED)
        return self.add_norm(self.dense(inner, *self.parameters(f"{name}.output.dense")), states, f"{name}.output")

    def attention(self, states: str, name: str) -> str:
        parts = [self.parameters(f"{name}.{part}") for part in ("query", "key", "value")]
        heads = self.config["num_attention_heads"]
        if self.precision != "int8":
            projected = [self.dense(states, *part) for part in parts]
            return self.op("MultiHeadAttention", *projected, "", "lengths", domain=FUSED, num_heads=heads)
        weight, scale = quantise_columns(np.concatenate([weight for weight, _ in parts]).T)
        bias = np.concatenate([bias for _, bias in parts])
        values, step, zero = (f"{name}.{output}" for output in ("values", "step", "zero"))
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [states], [values, step, zero]))
        return self.op("QAttention", values, weight, bias, step, scale, "lengths", zero, domain=FUSED, num_heads=heads)

    def dense(self, states: str, weight: Array, bias: Array) -> str:
        outputs, inputs = weight.shape
        if self.precision == "int8":
            return self.op("DynamicQuantizeMatMul", states, *quantise_columns(weight.T), "", bias, domain=FUSED)
        if self.precision == "fp32" or inputs % BLOCK:
            return self.op("Add", self.op("MatMul", states, weight.T), bias)
        blocks, scale = _quantise_rows(weight.reshape(outputs, -1, BLOCK))
        unsigned = (blocks.astype(np.int16) + 128).astype(np.uint8)
        layout = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        return self.op("MatMulNBits", states, unsigned, scale[..., 0], "", "", bias, domain=FUSED, **layout)

    def add_norm(self, states: str, skip: str, name: str) -> str:
        norm = self.parameters(f"{name}.LayerNorm")
        epsilon = self.config.get("layer_norm_eps", 1e-12)
        return self.op("SkipLayerNormalization", states, skip, *norm, domain=FUSED, epsilon=epsilon)

    def classifier(self, states: str) -> str:
        pooler, output = self.checkpoint.head
        first = self.op("Gather", states, np.array(0, np.int64), axis=1)
        pooled = self.op("Tanh", self.op("Gemm", first, *self.parameters(pooler), transB=1))
        return self.op("Gemm", pooled, *self.parameters(output), transB=1)

    def serialise(self, output: str) -> bytes:
        shapes = {"ids": ["batch", "tokens"], "types": ["batch", "tokens"], "lengths": ["batch"]}
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT32, shape) for name, shape in shapes.items()]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "transformer", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())
