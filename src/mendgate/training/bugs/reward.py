"""Fitting the reward model's head to preferences, by Bradley and Terry's model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from mendgate.errors import MendgateError
from mendgate.hunt.reading import Numbers
from mendgate.hunt.reward import MADE_FOR
from mendgate.jobs import Failure, Runner, Station
from mendgate.training.bugs.preferences import Preference

_SHRINKAGE = 1.0
_NEWTON_STEPS = 30


@dataclass(frozen=True)
class _Margins:
    """For preferences on one piece, the better critique's features less the worse one's."""

    preferences: tuple[Preference, ...]
    made_for: str = MADE_FOR

    async def run(self, station: Station) -> list[list[float]]:
        said = list(dict.fromkeys(h for each in self.preferences for h in each.better + each.worse))
        features = station.parts.reward().features(self.preferences[0].piece, said)
        signs = [[p.better.count(h) - p.worse.count(h) for h in said] for p in self.preferences]
        margins: list[list[float]] = (np.array(signs) @ features).tolist()
        return margins


async def margins_of(runner: Runner, preferences: Sequence[Preference]) -> Numbers:
    jobs = [_Margins(tuple(group)) for _, group in groupby(preferences, lambda each: each.piece)]
    rows = []
    for result in await runner.run("reading the code", jobs, list[list[float]]):
        if isinstance(result, Failure):
            raise MendgateError(result.reason)
        rows += result
    return np.array(rows, np.float32)


def fit(margins: Numbers, preferences: Sequence[Preference]) -> dict[str, Numbers]:
    """Logistic regression. A small source counts for more than its size, so that it is heard."""
    sizes = Counter[str]()
    for each in preferences:
        sizes[each.source] += each.weight  # type: ignore[assignment]
    largest = max(sizes.values())
    weights = np.array([p.weight * (largest / sizes[p.source]) ** 0.5 for p in preferences])
    head = np.zeros(margins.shape[1])
    for _ in range(_NEWTON_STEPS):
        doubt = 1 / (1 + np.exp(margins @ head))
        slope = margins.T @ (weights * doubt) - _SHRINKAGE * head
        curvature = margins.T * (weights * doubt * (1 - doubt)) @ margins
        head += np.linalg.solve(curvature + _SHRINKAGE * np.eye(len(head)), slope)
    return {"weights": head.astype(np.float32)}
