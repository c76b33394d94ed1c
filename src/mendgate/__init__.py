"""A gate, critics and repair around any code-writing model.

The names here are the whole public API. Each is imported on first use, so that a command loads
only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mendgate.errors import ContextWindowError, InputError, MendgateError, ModelError
from mendgate.types import (
    Answer,
    Case,
    Completion,
    Critic,
    Event,
    Finding,
    Highlight,
    Message,
    Model,
    Reply,
    Sampling,
    Usage,
    Verdict,
)

if TYPE_CHECKING:
    from mendgate.api import Mendgate
    from mendgate.config import Settings
    from mendgate.models.function import FunctionModel
    from mendgate.review import ReviewSettings, review_paths, review_text

__all__ = [
    "Answer",
    "Case",
    "Completion",
    "ContextWindowError",
    "Critic",
    "Event",
    "Finding",
    "FunctionModel",
    "Highlight",
    "InputError",
    "Mendgate",
    "MendgateError",
    "Message",
    "Model",
    "ModelError",
    "Reply",
    "ReviewSettings",
    "Sampling",
    "Settings",
    "Usage",
    "Verdict",
    "review_paths",
    "review_text",
]

_LAZY = {
    "FunctionModel": "models.function",
    "Mendgate": "api",
    "ReviewSettings": "review",
    "Settings": "config",
    "review_paths": "review",
    "review_text": "review",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'mendgate' has no attribute {name!r}")
    return getattr(import_module(f"mendgate.{_LAZY[name]}"), name)
