"""Matrix products in plain 8-bit integers, which processors do fastest.

One scale for a whole row rounds badly, since a few of a model's activations are huge. Turning
both sides by the same Hadamard matrix spreads those over their neighbours, and leaves the product
as it was. Each token has its own scale, so that no sequence in a batch affects another.
"""

from __future__ import annotations

import math

import numpy as np

from mendgate.models.operators import MICROSOFT, Array, Graph

WIDEST_TURN = 128
LARGEST_ACTIVATION = 127
# Without VNNI, x86 adds pairs of products in 16 bits, which larger weights would often overflow.
LARGEST_WEIGHT = 90
TINY = np.float32(1e-12)


def multiply(graph: Graph, state: str, matrix: Array, widest_turn: int = WIDEST_TURN) -> str:
    """`state`, shaped (1, tokens, columns), times the transpose of `matrix`."""
    columns = matrix.shape[1]
    turn = hadamard(math.gcd(columns, widest_turn))
    weights, weight_scales = _rounded((matrix.reshape(-1, len(turn)) @ turn).reshape(matrix.shape))

    blocks = graph.node("Reshape", state, graph.inline(np.array([-1, len(turn)])))
    turned = graph.node("MatMul", blocks, graph.inline(turn))
    turned = graph.node("Reshape", turned, graph.inline(np.array([1, -1, columns])))
    largest = graph.node("ReduceMax", graph.node("Abs", turned), graph.inline(np.array([2])))
    largest = graph.node("Add", largest, graph.inline(np.array(TINY)))
    step = graph.inline(np.array(1 / LARGEST_ACTIVATION, np.float32))
    centre = graph.inline(np.array(128, np.uint8))
    product = graph.node(
        "MatMulIntegerToFloat",
        graph.node("QuantizeLinear", graph.node("Div", turned, largest), step, centre),
        graph.constant(weights.T),
        step,
        graph.constant(weight_scales),
        centre,
        domain=MICROSOFT,
    )
    return graph.node("Mul", product, largest)


def hadamard(size: int) -> Array:
    """Sylvester's matrix, scaled to keep lengths. `size` is a power of two."""
    matrix = np.ones((1, 1), np.float32)
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return matrix / np.float32(math.sqrt(size))


def _rounded(matrix: Array) -> tuple[Array, Array]:
    scales = (np.abs(matrix).max(axis=1) + TINY) / np.float32(LARGEST_WEIGHT)
    matrix /= scales[:, None]
    return np.rint(matrix, out=matrix).astype(np.int8), scales
