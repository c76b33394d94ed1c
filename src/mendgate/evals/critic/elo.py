"""Elo ratings from pairwise preferences, with ties counting half."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import choix
import numpy as np
from numpy.typing import NDArray

Marks = Mapping[str, float]
"""How well each critic did on one program. The higher of two is preferred."""

_POINTS = 400 / np.log(10)
# Keeps the rating of a critic that never lost finite.
_PRIOR = 0.5
_RESAMPLES = 400


@dataclass(frozen=True)
class Rating:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:+.0f} ({self.low:+.0f} to {self.high:+.0f})"


def ratings(programs: Sequence[Marks]) -> dict[str, Rating]:
    """Centred on 0. The interval is from resampling programs, whose comparisons hang together."""
    names = list(dict.fromkeys(name for marks in programs for name in marks))
    wins = np.zeros((len(programs), len(names), len(names)))
    for at, marks in enumerate(programs):
        for ours, theirs in permutations(marks, 2):
            lead = np.sign(marks[ours] - marks[theirs])
            wins[at, names.index(ours), names.index(theirs)] = (1 + lead) / 2
    draws = np.random.default_rng(0).integers(len(programs), size=(_RESAMPLES, len(programs)))
    low, high = np.percentile([_fitted(wins[draw]) for draw in draws], [2.5, 97.5], axis=0)
    return dict(zip(names, map(Rating, _fitted(wins), low, high), strict=True))


def _fitted(wins: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.array(choix.ilsr_pairwise_dense(wins.sum(axis=0), alpha=_PRIOR) * _POINTS)
