"""The reward model: a small head on a frozen language model."""

from __future__ import annotations

import asyncio
import hashlib
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mendgate.hunt.pieces import Piece
from mendgate.models.adapters import Tensors, sealed, unsealed
from mendgate.types import Highlight

if TYPE_CHECKING:
    from mendgate.hunt.reading import Numbers, Reader

SHIPPED = Path(__file__).with_name("reward.safetensors")
MADE_FOR = "highlight-features-1"


def rewards_of(features: Numbers, head: Tensors) -> Numbers:
    rewards: Numbers = features @ head["weights"]
    return rewards


def saved(head: Tensors) -> bytes:
    return sealed(head, MADE_FOR)


class RewardModel:
    """It loads its language model on first use."""

    def __init__(self, path: str | Path | None = None, threads: int | None = None) -> None:
        self._path, self._threads = Path(path).expanduser() if path else SHIPPED, threads
        self._turn = threading.Lock()

    async def score(self, piece: Piece, highlights: Sequence[Highlight]) -> list[Highlight]:
        if not highlights:
            return []
        rewards = rewards_of(await asyncio.to_thread(self.features, piece, highlights), self.head)
        pairs = zip(highlights, rewards.tolist(), strict=True)
        return [replace(highlight, reward=round(reward, 3)) for highlight, reward in pairs]

    def features(self, piece: Piece, highlights: Sequence[Highlight]) -> Numbers:
        from mendgate.hunt.features import features_of

        with self._turn:
            rows = features_of(self._reader, piece, highlights)
        return np.array([list(row.values()) for row in rows], np.float32)

    @cached_property
    def head(self) -> Tensors:
        return unsealed(self._path, MADE_FOR)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.head["weights"].tobytes()).hexdigest()

    @cached_property
    def _reader(self) -> Reader:
        from mendgate.hunt.reading import Reader

        return Reader(self._threads)
