"""A language model's LoRA adapter, which the embedded runtime merges and runs without torch."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from transformers import AutoModelForCausalLM

from mendgate.files import write_atomically
from mendgate.models import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from mendgate.models.adapters import sealed
from mendgate.models.embedded.checkpoint import Checkpoint
from mendgate.training.tuning import DEVICE

LORA = {"r": 8, "lora_alpha": 16, "target_modules": ["q_proj", "v_proj", "o_proj", "down_proj"]}


def with_adapter(checkpoint: Checkpoint) -> Any:
    folder = checkpoint.weight_files()[0].parent
    loaded = AutoModelForCausalLM.from_pretrained(folder, dtype="float32")
    return get_peft_model(loaded, LoraConfig(**LORA)).to(DEVICE).eval()  # type: ignore[arg-type]


def save_adapter(model: Any, checkpoint: Checkpoint, folder: Path) -> None:
    adapter = {name: each.cpu().numpy() for name, each in get_peft_model_state_dict(model).items()}
    source = str(checkpoint.source)
    settings = {"peft_type": "LORA", "base_model_name_or_path": source, **LORA}
    write_atomically(folder / ADAPTER_WEIGHTS, sealed(adapter, quote(source)))
    write_atomically(folder / ADAPTER_CONFIG, msgspec.json.encode(settings) + b"\n")
