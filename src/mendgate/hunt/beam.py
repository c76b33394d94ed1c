"""Force Sampling Beam Search: the critic is made to add highlights, and a reward keeps the best."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

from mendgate.hunt.claims import HIGHLIGHT_TOKENS, asking, highlights_in, written
from mendgate.hunt.pieces import Piece
from mendgate.hunt.settings import CriticSettings
from mendgate.prompts import render
from mendgate.types import Highlight, Message, Model, Sampling

Candidate = tuple[Highlight, ...]
Score = Callable[[Piece, Sequence[Highlight]], Awaitable[list[Highlight]]]

_TEMPERATURE = 0.8


def value_of(candidate: Candidate, modifier: float = 0) -> float:
    return sum(highlight.reward + modifier for highlight in candidate)


def best_of(candidates: Iterable[Candidate], modifier: float) -> Candidate:
    """Silence is a candidate too, so that correct code can pass."""
    return max([(), *candidates], key=lambda candidate: value_of(candidate, modifier))


@dataclass(frozen=True)
class Beam:
    model: Model
    score: Score
    settings: CriticSettings
    obeys_prefix: bool

    async def candidates(self, piece: Piece, failures: Sequence[str] = ()) -> list[Candidate]:
        """Every critique that the search met. It does not depend on the length modifier."""
        found: dict[Candidate, None] = {}
        kept: list[Candidate] = [()]
        for depth in range(self.settings.depth):
            additions = await asyncio.gather(
                *(self._additions(piece, failures, each, depth) for each in kept)
            )
            longer = [
                (*old, new) for old, more in zip(kept, additions, strict=True) for new in more
            ]
            found |= dict.fromkeys(longer)
            kept = sorted(dict.fromkeys(longer), key=value_of, reverse=True) or kept
            del kept[self.settings.keep :]
        return list(found)

    async def _additions(
        self, piece: Piece, failures: Sequence[str], earlier: Candidate, seed: int
    ) -> list[Highlight]:
        """Each sample ends with its highlight, so there is no closing paragraph to drop."""
        messages, opening = asking(piece, failures), f"{len(earlier) + 1}. `"
        if self.obeys_prefix:
            prefix, stop = written(earlier) + opening, ("\n",)
            sampling = Sampling(
                n=self.settings.samples,
                seed=seed,
                temperature=_TEMPERATURE,
                max_tokens=HIGHLIGHT_TOKENS,
                prefix=prefix,
                stop=stop,
            )
        else:
            # Reasoning models think before they write, and some reject a temperature or a stop.
            sampling = Sampling(n=self.settings.samples, seed=seed)
            messages += (Message("assistant", written(earlier)),) if earlier else ()
            messages += (Message("user", render("hunt", "more", opening=opening)),)
        taken = {line for highlight in earlier for line in highlight.lines}
        new = []
        for reply in (await self.model.complete(messages, sampling)).replies:
            said = highlights_in(reply.text, piece)
            new += [each for each in said if taken.isdisjoint(each.lines)][:1]
        return await self.score(piece, list(dict.fromkeys(new)))
