"""A Llama checkpoint as an 8-bit GGUF file, so that llama.cpp runs the weights that we do."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
from safetensors import safe_open

from mendgate.models.embedded.checkpoint import Checkpoint

Q8 = gguf.GGMLQuantizationType.Q8_0


def export(checkpoint: Checkpoint, path: Path) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    _describe(checkpoint, writer)
    _add_tokenizer(checkpoint, writer)
    _add_weights(checkpoint, writer)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe(checkpoint: Checkpoint, writer: gguf.GGUFWriter) -> None:
    shape = checkpoint.architecture
    writer.add_block_count(shape.num_hidden_layers)
    writer.add_context_length(shape.max_position_embeddings)
    writer.add_embedding_length(shape.hidden_size)
    writer.add_feed_forward_length(checkpoint.read("config.json", dict)["intermediate_size"])
    writer.add_head_count(shape.num_attention_heads)
    writer.add_head_count_kv(shape.cache_heads)
    writer.add_layer_norm_rms_eps(shape.rms_norm_eps)
    writer.add_rope_freq_base(shape.rope_parameters.rope_theta or shape.rope_theta)


def _add_tokenizer(checkpoint: Checkpoint, writer: gguf.GGUFWriter) -> None:
    tokenizer = checkpoint.read("tokenizer.json", dict[str, Any])
    numbers = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.get)
    special = {each["content"] for each in tokenizer["added_tokens"] if each["special"]}
    merges, kinds = tokenizer["model"]["merges"], gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_eos_token_id(checkpoint.architecture.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(checkpoint.read("tokenizer_config.json", dict)["chat_template"])


def _add_weights(checkpoint: Checkpoint, writer: gguf.GGUFWriter) -> None:
    shape = checkpoint.architecture
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, shape.num_hidden_layers)
    for file in (safe_open(path, "numpy") for path in checkpoint.weight_files()):
        for name in file.offset_keys():
            weight = file.get_tensor(name).astype("float32")
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                # llama.cpp rotates neighbouring values, where the checkpoint rotates halves.
                halves = weight.reshape(-1, 2, shape.head_size // 2, shape.hidden_size)
                weight = halves.swapaxes(1, 2).reshape(weight.shape)
            theirs = names.get_name(name, try_suffixes=[".weight"])
            if weight.ndim == 1:
                writer.add_tensor(theirs, weight)
            else:
                writer.add_tensor(theirs, gguf.quants.quantize(weight, Q8), raw_dtype=Q8)
