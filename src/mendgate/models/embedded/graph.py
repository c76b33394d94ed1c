"""The ONNX graph of a Llama-style decoder, written one tensor at a time to spare memory."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx
from onnx import helper

from mendgate.models import integer_products
from mendgate.models.embedded.checkpoint import Architecture
from mendgate.models.embedded.layout import (
    ACTIVATIONS,
    GRAPH_FILE,
    LANES,
    Precision,
    cache_names,
    updated,
)
from mendgate.models.operators import MICROSOFT, Array, Graph, value

Weights = Mapping[str, Callable[[], Array]]

WEIGHTS_FILE = "weights.bin"
# Offsets that every system can map into memory.
ALIGNMENT = 65_536


def write_graph(
    architecture: Architecture, weights: Weights, precision: Precision, folder: Path
) -> None:
    with (folder / WEIGHTS_FILE).open("wb") as data:
        model = _Graph(architecture, weights, precision, data).build()
    onnx.save(model, folder / GRAPH_FILE)


class _Graph(Graph):
    def __init__(
        self, architecture: Architecture, weights: Weights, precision: Precision, data: BinaryIO
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.weights = weights
        self.precision = precision
        self.dtype = np.dtype(ACTIVATIONS[precision])
        self.data = data

    def build(self) -> onnx.ModelProto:
        self.declare_inputs()
        rotation = self.rotation()
        embeddings = self.weights["model.embed_tokens.weight"]()
        state = self.node("Gather", self.constant(embeddings.astype(np.float16)), "tokens")
        state = self.node("Cast", state, to=helper.np_dtype_to_tensor_dtype(self.dtype))
        for layer in range(self.architecture.num_hidden_layers):
            state = self.node("Add", state, self.attention(state, layer, rotation))
            state = self.node("Add", state, self.feed_forward(state, layer))
        state = self.normalise(self.node("Gather", state, "predict", axis=1), "model.norm")
        if not self.architecture.tie_word_embeddings:
            embeddings = self.weights["lm_head.weight"]()
        logits = self.multiply(state, embeddings)
        self.nodes.append(helper.make_node("Cast", [logits], ["logits"], to=onnx.TensorProto.FLOAT))
        self.outputs.insert(0, value("logits", np.float32, [1, "predicted", len(embeddings)]))
        return self.model("decoder")

    def declare_inputs(self) -> None:
        self.inputs += [
            value("tokens", np.int64, [1, "tokens"]),
            value("predict", np.int64, ["predicted"]),
        ]
        for lane in range(LANES):
            self.inputs += [
                value(f"lane{lane}.rows", np.int64, [f"rows{lane}"]),
                value(f"lane{lane}.last", np.int32, [1]),
                value(f"lane{lane}.length", np.int32, [1]),
            ]
            shape = (1, self.architecture.cache_heads, f"room{lane}", self.architecture.head_size)
            for name in cache_names(self.architecture, lane):
                self.inputs.append(value(name, self.dtype, shape))
                self.outputs.append(value(updated(name), self.dtype, shape))
        self.inputs.append(value("used", np.int64, ["tokens"]))

    def rotation(self) -> tuple[str, str]:
        size = self.architecture.head_size
        base = self.architecture.rope_parameters.rope_theta or self.architecture.rope_theta
        positions = np.arange(self.architecture.max_position_embeddings)
        angles = np.outer(positions, base ** (-np.arange(0, size, 2) / size))
        return (
            self.constant(np.cos(angles).astype(self.dtype)),
            self.constant(np.sin(angles).astype(self.dtype)),
        )

    def attention(self, state: str, layer: int, rotation: tuple[str, str]) -> str:
        block = f"model.layers.{layer}"
        packed = self.project(
            self.normalise(state, f"{block}.input_layernorm"),
            *(f"{block}.self_attn.{part}_proj" for part in "qkv"),
        )
        attended = []
        for lane in range(LANES):
            cache = cache_names(self.architecture, lane)[2 * layer : 2 * layer + 2]
            rows = self.node("Gather", packed, f"lane{lane}.rows", axis=1)
            attended.append(f"{block}.lane{lane}")
            self.nodes.append(
                helper.make_node(
                    "GroupQueryAttention",
                    [rows, "", "", *cache, f"lane{lane}.last", f"lane{lane}.length", *rotation],
                    [attended[-1], *map(updated, cache)],
                    domain=MICROSOFT,
                    num_heads=self.architecture.num_attention_heads,
                    kv_num_heads=self.architecture.cache_heads,
                    do_rotary=1,
                )
            )
        # An idle lane cannot be empty, so it adds a row that is dropped here.
        joined = self.node("Gather", self.node("Concat", *attended, axis=1), "used", axis=1)
        return self.project(joined, f"{block}.self_attn.o_proj")

    def feed_forward(self, state: str, layer: int) -> str:
        block = f"model.layers.{layer}"
        state = self.normalise(state, f"{block}.post_attention_layernorm")
        both = self.project(state, f"{block}.mlp.gate_proj", f"{block}.mlp.up_proj")
        gate, up = f"{block}.gate", f"{block}.up"
        self.nodes.append(helper.make_node("Split", [both], [gate, up], axis=2, num_outputs=2))
        gate = self.node("QuickGelu", gate, domain=MICROSOFT, alpha=1.0)  # With alpha 1, SiLU.
        return self.project(self.node("Mul", gate, up), f"{block}.mlp.down_proj")

    def normalise(self, state: str, name: str) -> str:
        scale = self.constant(self.weights[f"{name}.weight"]().astype(self.dtype))
        epsilon = self.architecture.rms_norm_eps
        return self.node("SimplifiedLayerNormalization", state, scale, epsilon=epsilon, axis=-1)

    def project(self, state: str, *names: str) -> str:
        matrix = np.concatenate([self.weights[f"{name}.weight"]() for name in names])
        product = self.multiply(state, matrix)
        if f"{names[0]}.bias" not in self.weights:
            return product
        bias = np.concatenate([self.weights[f"{name}.bias"]() for name in names])
        return self.node("Add", product, self.constant(bias.astype(self.dtype)))

    def multiply(self, state: str, matrix: Array) -> str:
        if self.precision == "float16":
            return self.node("MatMul", state, self.constant(matrix.T.astype(np.float16)))
        return integer_products.multiply(self, state, matrix)

    def constant(self, array: Array) -> str:
        tensor = onnx.TensorProto(
            name=f"constant{len(self.constants)}",
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            dims=array.shape,
            data_location=onnx.TensorProto.EXTERNAL,
        )
        offset = self.data.seek(-self.data.tell() % ALIGNMENT, 1)
        length = self.data.write(array.tobytes())
        for key, entry in (("location", WEIGHTS_FILE), ("offset", offset), ("length", length)):
            tensor.external_data.add(key=key, value=str(entry))
        self.constants.append(tensor)
        return tensor.name
