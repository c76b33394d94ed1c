"""What each pair is worth on each validation problem, and the few that cover the most."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from mendgate.errors import InputError
from mendgate.jobs import Failure, Runner
from mendgate.repair.pairs import Pair
from mendgate.tasks import Task
from mendgate.training.pairs.collection import Collection, skip
from mendgate.training.pairs.guesses import Fix, Guess

TOLERANCE = 1e-3


@dataclass(frozen=True, kw_only=True)
class Matrix:
    version: Literal[1]
    pairs: list[Pair]
    task_ids: list[str]
    scores: list[list[float]]
    """A row for each pair, and a column for each task."""

    def __post_init__(self) -> None:
        widths = {len(row) for row in self.scores}
        if len(self.scores) != len(self.pairs) or widths != {len(self.task_ids)} or 0 in widths:
            raise ValueError("`scores` needs a row for each pair and a column for each task")


async def measure(
    runner: Runner, pairs: list[Pair], tasks: Sequence[Task]
) -> tuple[Matrix, dict[str, str]]:
    """The matrix, and the tasks skipped. A task that needs no repair gets no column either."""
    first = Collection()
    await first.guess_at(runner, tasks)
    # Task by task, so that the calls under way share the start of their prompts.
    jobs = [Fix(task, guess.code, (pair,)) for task, guess in first.guesses for pair in pairs]
    columns: dict[str, list[float]] = {}
    for job, fix in zip(jobs, await runner.run("matrix", jobs, Guess), strict=True):
        if isinstance(fix, Failure):
            skip(job.task, fix, first.skipped)
        else:
            columns.setdefault(job.task.id, []).append(fix.score)
    whole = {name: column for name, column in columns.items() if name not in first.skipped}
    if not whole:
        cause = next(iter(first.skipped.values()), "The model solves them all at once.")
        raise InputError(f"None of these tasks can test a repair. {cause}")
    scores = [list(row) for row in zip(*whole.values(), strict=True)]
    return Matrix(version=1, pairs=pairs, task_ids=list(whole), scores=scores), first.skipped


def select(scores: Sequence[Sequence[float]], tolerance: float = TOLERANCE) -> dict[int, float]:
    """The rows to use, in order, each with what it adds to the mean of the best scores."""
    left = [list(row) for row in scores]
    gains: dict[int, float] = {}
    while True:
        best = max(range(len(left)), key=lambda at: fmean(left[at]))
        taken = left[best]
        if (gain := fmean(taken)) < tolerance or gain <= 0:
            return gains
        gains[best] = gain
        left = [[max(0, a - b) for a, b in zip(row, taken, strict=True)] for row in left]


def spares(
    scores: Sequence[Sequence[float]], taken: Container[int], tolerance: float = TOLERANCE
) -> Iterator[int]:
    """The other rows that help, by selecting again among them: a new task may need more tries."""
    others = [at for at in range(len(scores)) if at not in taken]
    while others and (gains := select([scores[at] for at in others], tolerance)):
        yield from (others[row] for row in gains)
        others = [at for row, at in enumerate(others) if row not in gains]
