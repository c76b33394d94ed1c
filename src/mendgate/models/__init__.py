"""The models that write, criticise and judge. Each kind is imported only when it is opened."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Protocol

from mendgate.config import Settings
from mendgate.errors import InputError
from mendgate.types import Model

LOCAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"


class OpenModel(Model, Protocol):
    async def aclose(self) -> None: ...


def open_model(spec: str, settings: Settings) -> OpenModel:
    """The model that `--model` names. Weights are fetched and loaded on its first call."""
    scheme, _, name = spec.partition(":")
    if scheme == "openai" and name:
        from mendgate.models.openai import OpenAIModel

        return OpenAIModel(name, settings)
    if scheme == "anthropic" and name:
        from mendgate.models.anthropic import AnthropicModel

        return AnthropicModel(name, settings)

    from mendgate.models.embedded.model import EmbeddedModel

    return EmbeddedModel(spec, embedded_source(spec), settings)


def check_spec(spec: str) -> None:
    """Refuse a name of no known kind, without opening anything."""
    if not is_hosted(spec):
        embedded_source(spec)


def is_hosted(spec: str) -> bool:
    return bool(re.fullmatch("(openai|anthropic):.+", spec))


def is_adapter(spec: str | Path) -> bool:
    """Whether it names a folder that `mendgate train` wrote."""
    return (Path(spec).expanduser() / ADAPTER_CONFIG).is_file()


def embedded_source(spec: str) -> str | Path:
    """The hub repository or the folder that holds an embedded model."""
    if spec == "local":
        return LOCAL_MODEL
    if spec.startswith("hf:"):
        return spec.removeprefix("hf:")
    if spec and (folder := Path(spec).expanduser()).is_dir():
        return folder.resolve()
    raise InputError(
        f"Unknown model {spec!r}: expected local, hf:OWNER/NAME, a model folder, "
        "openai:NAME or anthropic:NAME."
    )
