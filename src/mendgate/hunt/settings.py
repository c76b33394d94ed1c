"""The `[critic]` table of `mendgate.toml`."""

from typing import Annotated

import msgspec

from mendgate.config import Positive, Section

Width = Annotated[int, msgspec.Meta(ge=1, le=16)]


class CriticSettings(Section, frozen=True, kw_only=True):
    thoroughness: Annotated[float, msgspec.Meta(ge=-100, le=100)] = 0
    samples: Width = 2
    keep: Width = 1
    depth: Width = 2
    run: bool = True
    reward: str | None = None
    most_pieces: Positive = 200
