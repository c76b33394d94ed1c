"""A repair round's time against a first draft's: `python -m benchmarks.repair`."""

from __future__ import annotations

import argparse
import asyncio
import time
from itertools import pairwise

from mendgate import Event, Mendgate, Settings
from mendgate.types import Effort

# The tests ask for something that the request leaves unsaid, so that a draft needs repair.
JOBS = {
    "Write parse_duration(text), which turns '1h30m' into seconds.": (
        "assert parse_duration('1h30m') == 5400\nassert parse_duration('') is None"
    ),
    "Write a class Account with deposit, withdraw and a balance attribute.": (
        "assert Account().deposit(5) == 5\nassert Account().withdraw(1) is False"
    ),
    "Write word_counts(text), which counts how often each word occurs.": (
        "assert word_counts('A b, a') == [('a', 2), ('b', 1)]"
    ),
}


async def stage_seconds(mendgate: Mendgate, request: str, tests: str) -> dict[str, float]:
    starts: list[tuple[str, float]] = []

    def note(event: Event) -> None:
        starts.append((event.stage, time.perf_counter()))

    answer = await mendgate.generate(request, tests=tests, on_event=note)
    assert answer.rounds == 1, f"No repair was needed for: {request}"
    seconds: dict[str, float] = {}
    for (stage, start), (_, end) in pairwise([*starts, ("", time.perf_counter())]):
        seconds[stage] = seconds.get(stage, 0) + end - start
    return seconds


async def compare(spec: str, effort: Effort) -> None:
    drafts = rounds = 0.0
    async with Mendgate(Settings(model=spec, effort=effort, rounds=1)) as mendgate:
        await mendgate.generate("Print 1.")  # Loading is not measured.
        for request, tests in JOBS.items():
            seconds = await stage_seconds(mendgate, request, tests)
            mending = seconds["repair"] + seconds.get("critics", 0)
            print(f"  draft {seconds['draft']:.1f} s, repair {mending:.1f} s")
            drafts, rounds = drafts + seconds["draft"], rounds + mending
    print(f"The first round at {effort} effort: {rounds / drafts:.2f}x a draft (target: 0.5x)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local")
    for effort in ("fast", "standard"):
        asyncio.run(compare(parser.parse_args().model, effort))
