"""The converted graph against a plain numpy transformer, on a tiny random checkpoint."""

import json
import threading

import numpy as np
import pytest
from safetensors.numpy import save_file

from mendgate import InputError, ModelError
from mendgate.models.embedded.checkpoint import Checkpoint
from mendgate.models.embedded.decoder import Decoder, Feed
from mendgate.models.embedded.prepare import prepare

WIDTH, HEADS, CACHE_HEADS, HEAD, VOCABULARY = 64, 4, 2, 16, 96
CONFIG = {
    "model_type": "qwen2",
    "hidden_size": WIDTH,
    "num_hidden_layers": 2,
    "num_attention_heads": HEADS,
    "num_key_value_heads": CACHE_HEADS,
    "max_position_embeddings": 512,
    "rms_norm_eps": 1e-6,
    "eos_token_id": 0,
}
random = np.random.default_rng(0)


def draw(*shape):
    return (random.normal(size=shape) / np.sqrt(shape[-1])).astype(np.float32)


WEIGHTS = {
    "model.embed_tokens.weight": 8 * draw(VOCABULARY, WIDTH),
    "lm_head.weight": draw(VOCABULARY, WIDTH),
    "model.norm.weight": 1 + draw(WIDTH),
}
for layer in range(2):
    for part, tensor in {
        "input_layernorm.weight": 1 + draw(WIDTH),
        "post_attention_layernorm.weight": 1 + draw(WIDTH),
        "self_attn.q_proj.weight": draw(WIDTH, WIDTH),
        "self_attn.q_proj.bias": 4 * draw(WIDTH),
        **{f"self_attn.{x}_proj.weight": draw(CACHE_HEADS * HEAD, WIDTH) for x in "kv"},
        **{f"self_attn.{x}_proj.bias": 4 * draw(CACHE_HEADS * HEAD) for x in "kv"},
        "self_attn.o_proj.weight": draw(WIDTH, WIDTH),
        **{f"mlp.{x}_proj.weight": draw(128, WIDTH) for x in ("gate", "up")},
        "mlp.down_proj.weight": draw(WIDTH, 128),
    }.items():
        WEIGHTS[f"model.layers.{layer}.{part}"] = tensor


def reference(tokens):
    def linear(x, name):
        return x @ WEIGHTS[f"{name}.weight"].T + WEIGHTS.get(f"{name}.bias", 0)

    def norm(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6) * WEIGHTS[f"{name}.weight"]

    def heads(x):
        split = x.reshape(len(tokens), -1, HEAD).transpose(1, 0, 2)
        return split.repeat(HEADS // len(split), axis=0)

    def rotate(x):
        angles = np.outer(np.arange(len(tokens)), 10_000 ** (-np.arange(0, HEAD, 2) / HEAD))
        turned = (x[..., : HEAD // 2] + 1j * x[..., HEAD // 2 :]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], -1)

    x = WEIGHTS["model.embed_tokens.weight"][tokens]
    for block in ("model.layers.0", "model.layers.1"):
        normal = norm(x, f"{block}.input_layernorm")
        q, k, v = (heads(linear(normal, f"{block}.self_attn.{p}_proj")) for p in "qkv")
        scores = np.tril(np.exp(rotate(q) @ rotate(k).transpose(0, 2, 1) / np.sqrt(HEAD)))
        mixed = (scores / scores.sum(-1, keepdims=True)) @ v
        x = x + linear(mixed.transpose(1, 0, 2).reshape(-1, WIDTH), f"{block}.self_attn.o_proj")
        normal = norm(x, f"{block}.post_attention_layernorm")
        gate, up = (linear(normal, f"{block}.mlp.{p}_proj") for p in ("gate", "up"))
        x = x + linear(gate / (1 + np.exp(-gate)) * up, f"{block}.mlp.down_proj")
    return linear(norm(x, "model.norm"), "lm_head")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MENDGATE_HOME", str(tmp_path / "home"))
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    shards = {name: f"part{index % 2}.safetensors" for index, name in enumerate(WEIGHTS)}
    for shard in set(shards.values()):
        save_file(
            {name: WEIGHTS[name] for name in shards if shards[name] == shard}, tmp_path / shard
        )
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    return tmp_path


def load(folder, precision="int8", closing=None):
    checkpoint = Checkpoint(folder)
    converted = prepare(checkpoint, precision, closing or threading.Event())
    return Decoder(converted, checkpoint.architecture, precision, threads=1)


def converted_models(folder):
    return [path for path in (folder / "home" / "models").iterdir() if path.is_dir()]


@pytest.mark.parametrize(("precision", "tolerance"), [("int8", 0.2), ("float16", 0.02)])
def test_lanes_of_different_lengths_each_match_the_reference(folder, precision, tolerance):
    decoder = load(folder, precision)
    long, short = (random.integers(VOCABULARY, size=n).tolist() for n in (200, 9))
    first, second = decoder.copy(None, 0), decoder.copy(None, 0)
    decoder.forward([Feed(first, long[:100], 0), Feed(second, short[:8], 0)])
    # The lanes swap, and the long one outgrows its cache.
    last, rest = decoder.forward([Feed(second, short[8:], 1), Feed(first, long[100:], 100)])
    np.testing.assert_allclose(last, reference(short)[-1:], atol=tolerance)
    np.testing.assert_allclose(rest, reference(long)[100:], atol=tolerance)


def test_a_copied_or_rewound_cache_forgets_its_tail(folder):
    decoder = load(folder)
    cache = decoder.copy(None, 0)
    decoder.forward([Feed(cache, [5, 6, 7, 8, 9], 0)])
    copy = decoder.copy(cache, 3)
    del cache.tokens[2:]
    copied, rewound = decoder.forward([Feed(copy, [40], 1), Feed(cache, [50], 1)])
    np.testing.assert_allclose(copied[0], reference([5, 6, 7, 40])[-1], atol=0.2)
    np.testing.assert_allclose(rewound[0], reference([5, 6, 50])[-1], atol=0.2)


def test_an_abandoned_conversion_leaves_nothing_and_can_be_repeated(folder):
    closing = threading.Event()
    closing.set()
    with pytest.raises(ModelError, match="closed"):
        load(folder, closing=closing)
    assert converted_models(folder) == []
    load(folder)
    assert len(converted_models(folder)) == 1


def test_damaged_weights_are_named(folder):
    (folder / "part0.safetensors").write_bytes(b"half a download")
    with pytest.raises(InputError, match="damaged"):
        load(folder)
    assert converted_models(folder) == []


def test_a_damaged_conversion_says_how_to_rebuild_it(folder):
    load(folder)
    (converted_models(folder)[0] / "model.onnx").write_bytes(b"scribble")
    with pytest.raises(ModelError, match="delete that folder"):
        load(folder)


def test_another_architecture_is_pointed_to_a_server(folder):
    (folder / "config.json").write_text(json.dumps(CONFIG | {"model_type": "gpt2"}))
    with pytest.raises(InputError, match=r"gpt2.*openai:NAME"):
        Checkpoint(folder)


def test_a_lane_gets_the_same_logits_whatever_shares_its_pass(folder):
    decoder = load(folder)
    (alone,) = decoder.forward([Feed(decoder.copy(None, 0), [5, 6, 7], 3)])
    feeds = [Feed(decoder.copy(None, 0), tokens, 3) for tokens in ([90, 1, 2, 3], [5, 6, 7])]
    np.testing.assert_allclose(decoder.forward(feeds)[1], alone, atol=1e-4)
