"""The multilingual sentence encoder under the fast judge, with the judge's adapter merged in."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import helper
from safetensors import SafetensorError, safe_open
from sentencepiece import SentencePieceProcessor

from mendgate.errors import ModelError
from mendgate.models import integer_products
from mendgate.models.adapters import Tensors, adapted
from mendgate.models.hub import fetch
from mendgate.models.operators import MICROSOFT, Array, Graph, value

Vector = NDArray[np.float32]

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
LAYERS, HEADS, WIDTH = 12, 12, 384
LORA_SCALE = 2
_LAYERS_CRC = 0xFDF9C982
_VOCABULARY_CRC = 0xDE7A1F7E
_MAX_TOKENS = 128
# In so narrow a model, a wider turn costs as much as the product.
_TURN = 32
_START, _END, _UNKNOWN = 0, 2, 3


class Tokenizer:
    """SentencePiece itself: `tokenizers` takes three times the memory for this vocabulary."""

    def __init__(self) -> None:
        path = fetch(REPOSITORY, "sentencepiece.bpe.model", revision=REVISION)
        if zlib.crc32(vocabulary := path.read_bytes()) != _VOCABULARY_CRC:
            raise _mismatch(path)
        self._pieces = SentencePieceProcessor(model_proto=vocabulary)

    def encode(self, sentence: str) -> list[int]:
        # The model's numbers are one above SentencePiece's, whose 0 is the unknown piece.
        pieces = self._pieces.encode(sentence)[: _MAX_TOKENS - 2]
        return [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]


class Encoder:
    def __init__(self, adapter: Tensors) -> None:
        self._tokenizer = Tokenizer()
        path, crc = fetch(REPOSITORY, "model.safetensors", revision=REVISION), 0

        def weight(name: str) -> Array:
            nonlocal crc
            tensor = file.get_tensor(name)
            crc = zlib.crc32(tensor, crc)
            return adapted(name, tensor, adapter, LORA_SCALE)

        try:
            file: Any = safe_open(path, "numpy")
            graph = _Bert(weight).build()
            self._places = weight("embeddings.position_embeddings.weight")[:_MAX_TOKENS]
            self._places += weight("embeddings.token_type_embeddings.weight")[0]
            # Four fifths of the file, and a request needs a few rows of it.
            self._words = file.get_slice("embeddings.word_embeddings.weight")
        except SafetensorError:
            raise _mismatch(path) from None
        if crc != _LAYERS_CRC:
            raise _mismatch(path)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def encode(self, sentence: str) -> Vector:
        tokens = self._tokenizer.encode(sentence)
        embedded = np.stack([self._words[token] for token in tokens]) + self._places[: len(tokens)]
        mean: Vector = self._session.run(None, {"embedded": embedded[None]})[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


class _Bert(Graph):
    def __init__(self, weight: Callable[[str], Array]) -> None:
        super().__init__()
        self.weight = weight

    def build(self) -> bytes:
        self.inputs.append(value("embedded", np.float32, [1, "tokens", WIDTH]))
        state = self.normalise("embedded", "embeddings")
        for block in (f"encoder.layer.{layer}" for layer in range(LAYERS)):
            attended = self.attend(state, f"{block}.attention.self")
            state = self.join(state, attended, f"{block}.attention.output")
            widened = self.node("Gelu", self.project(state, f"{block}.intermediate.dense"))
            state = self.join(state, widened, f"{block}.output")
        self.outputs.append(value(state, np.float32, [1, "tokens", WIDTH]))
        return bytes(self.model("encoder").SerializeToString())

    def attend(self, state: str, name: str) -> str:
        # One product for all three, so that the state is turned and rounded once.
        parts = [f"{name}.{part}" for part in ("query", "key", "value")]
        joined = self.project(state, *parts)
        self.nodes.append(helper.make_node("Split", [joined], parts, axis=2, num_outputs=3))
        return self.node("MultiHeadAttention", *parts, domain=MICROSOFT, num_heads=HEADS)

    def join(self, state: str, branch: str, name: str) -> str:
        return self.normalise(self.node("Add", state, self.project(branch, f"{name}.dense")), name)

    def normalise(self, state: str, name: str) -> str:
        scale, bias = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.node(
            "LayerNormalization", state, self.constant(scale), self.constant(bias), epsilon=1e-12
        )

    def project(self, state: str, *names: str) -> str:
        pairs = [(self.weight(f"{name}.weight"), self.weight(f"{name}.bias")) for name in names]
        matrix, bias = map(np.concatenate, zip(*pairs, strict=True))
        product = integer_products.multiply(self, state, matrix, _TURN)
        return self.node("Add", product, self.constant(bias))


def _mismatch(path: Path) -> ModelError:
    return ModelError(
        f"{path.resolve()} is not the file that the judge was trained with: "
        "delete it to download it again."
    )
