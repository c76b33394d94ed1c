"""What the converter and the decoder agree on.

One pass through the graph serves several sequences. Their new tokens are laid end to end, so
that each weight is read from memory once, and only attention is done lane by lane, each lane
with a KV cache of its own. Lanes can therefore differ in length and in tokens per pass.
"""

from __future__ import annotations

from typing import Literal

from mendgate.models.embedded.checkpoint import Architecture

FORMAT_VERSION = 2
LANES = 8
GRAPH_FILE = "model.onnx"

Precision = Literal["int8", "float16"]
"""int8 weights with float32 activations for a CPU; float16 throughout for a GPU."""

ACTIVATIONS: dict[Precision, str] = {"int8": "float32", "float16": "float16"}


def cache_names(architecture: Architecture, lane: int) -> list[str]:
    layers = range(architecture.num_hidden_layers)
    return [f"lane{lane}.{part}{layer}" for layer in layers for part in ("keys", "values")]


def updated(cache_name: str) -> str:
    return f"{cache_name}.updated"
