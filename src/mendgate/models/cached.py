"""A cache of model calls, which makes a long evaluation or training resumable."""

from __future__ import annotations

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

import msgspec

from mendgate.files import recall, remember
from mendgate.types import Completion, Message, Model, Sampling

FORMAT_VERSION = 1

# Strategies that run side by side ask for the same first draft, which is then written once.
_under_way: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class CachedModel:
    model: Model
    folder: Path

    @property
    def name(self) -> str:
        return self.model.name

    async def complete(
        self,
        messages: Sequence[Message],
        sampling: Sampling,
        on_text: Callable[[str], None] | None = None,
    ) -> Completion:
        key = hashlib.sha256(msgspec.json.encode([self.name, list(messages), sampling]))
        path = self.folder / f"v{FORMAT_VERSION}" / f"{key.hexdigest()}.json"
        async with _under_way.setdefault(path, asyncio.Lock()):
            completion = recall(path, Completion)
            if not (completion and completion.replies):
                completion = await self.model.complete(messages, sampling)
                remember(path, completion)
        if on_text:
            on_text(completion.reply.text)
        return completion
