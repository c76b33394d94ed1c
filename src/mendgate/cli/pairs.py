"""`mendgate pairs`: mining the examples that `--strategy aupair` repairs with."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from mendgate import config
from mendgate.cli import long_runs, options
from mendgate.cli.output import print_progress, printable
from mendgate.errors import InputError, MendgateError
from mendgate.files import read_record, write_atomically

if TYPE_CHECKING:
    from mendgate.jobs import Runner
    from mendgate.repair.pairs import Pair
    from mendgate.tasks import Task

app = typer.Typer(no_args_is_help=True, add_completion=False)

Output = Annotated[Path, typer.Option(help="The file to write.")]


@app.callback()
def pairs() -> None:
    """Mine golden pairs: examples of a flawed guess and its fix."""


@app.command()
def collect(
    output: Output,
    task_set: Annotated[
        str | None, typer.Argument(metavar="[TASKS]", help=long_runs.TASKS_HELP)
    ] = None,
    data: long_runs.Data = None,
    count: long_runs.Count = None,
    skip: long_runs.Skip = 0,
    attempts: Annotated[
        Path | None, typer.Option(help="Start from these logged attempts at repair.")
    ] = None,
    stored: Annotated[bool, typer.Option("--stored", help="Start from the stored runs.")] = False,
    fixes: Annotated[int, typer.Option(min=0, help="How many fixes to ask the model for.")] = 64,
    examples: Annotated[int, typer.Option(min=0, help="How many pairs each call shows.")] = 2,
    model: options.ModelSpec = None,
    max_tokens: options.MaxTokens = None,
    max_cost: long_runs.MaxCost = None,
    prices: long_runs.Prices = None,
    scheduler: long_runs.Scheduler = None,
) -> None:
    """Find fixes that score higher than their guesses. Run it again to resume."""
    from mendgate.store import Query, open_store
    from mendgate.training.pairs.collection import Collection
    from mendgate.training.pairs.histories import add_logged, stored_pairs

    if not (task_set or attempts or stored):
        raise InputError("There is nothing to collect from: give tasks, --attempts or --stored.")
    settings = config.load(config.Settings, model=model, max_tokens=max_tokens)
    tasks = _tested(task_set, data, count, skip) if task_set else []
    collection = Collection()
    if stored:
        with open_store() as store:
            collection.pairs += stored_pairs(store.export(Query()))

    async def gather(runner: Runner) -> None:
        if attempts:
            await add_logged(collection, runner, attempts, count)
        await collection.guess_at(runner, tasks)
        await collection.ask_for_fixes(runner, fixes, examples)

    run = long_runs.LongRun(settings, _beside(output), max_cost, prices, scheduler)
    run(gather, tasks, command="pairs collect", examples_shown=examples)
    _name_skipped(collection.skipped)
    _write(collection.pairs, output, "No fix scored higher than its guess: raise --fixes.")


@app.command()
def matrix(
    collected: Annotated[Path, typer.Argument(metavar="PAIRS", help="What `collect` wrote.")],
    task_set: long_runs.TaskSet,
    output: Output,
    data: long_runs.Data = None,
    count: long_runs.Count = None,
    skip: long_runs.Skip = 0,
    rows: Annotated[int | None, typer.Option(min=1, help="How many pairs to draw.")] = None,
    model: options.ModelSpec = None,
    max_tokens: options.MaxTokens = None,
    max_cost: long_runs.MaxCost = None,
    prices: long_runs.Prices = None,
    scheduler: long_runs.Scheduler = None,
    at_once: long_runs.AtOnce = long_runs.AT_ONCE,
) -> None:
    """Score each pair as the only example for each validation task. Run it again to resume."""
    from mendgate.jobs.journal import digest
    from mendgate.repair.pairs import read_pairs
    from mendgate.training.pairs.matrix import measure
    from mendgate.training.pairs.overlap import check_apart

    settings = config.load(config.Settings, model=model, max_tokens=max_tokens)
    found, tasks = read_pairs(collected), _tested(task_set, data, count, skip)
    drawn = random.Random(0).sample(found, len(found))[:rows]
    check_apart(drawn, tasks)
    run = long_runs.LongRun(settings, _beside(output), max_cost, prices, scheduler, at_once)
    measured, skipped = run(
        lambda runner: measure(runner, drawn, tasks),
        tasks,
        command="pairs matrix",
        mined=digest(drawn),
    )
    _name_skipped(skipped)
    write_atomically(output, msgspec.json.encode(measured))
    print_progress(f"Wrote {output}: {len(drawn)} pairs by {len(measured.task_ids)} tasks.")


@app.command()
def select(
    measured: Annotated[Path, typer.Argument(metavar="MATRIX", help="What `matrix` wrote.")],
    output: Output,
    tolerance: Annotated[
        float, typer.Option(min=0, help="Stop when the best pair adds less than this.")
    ] = 1e-3,
    spares: Annotated[
        int, typer.Option(min=0, help="How many pairs to add after those, as further tries.")
    ] = 0,
) -> None:
    """Order the pairs by what each adds to those before it."""
    from mendgate.training.pairs import matrix

    scores = read_record(measured, matrix.Matrix)
    gains = matrix.select(scores.scores, tolerance)
    for row, gain in gains.items():
        print(f"+{gain:.3f}  {printable(scores.pairs[row].task_id)}")
    rows = [*gains, *islice(matrix.spares(scores.scores, gains, tolerance), spares)]
    chosen = [replace(scores.pairs[row], chosen_on=tuple(scores.task_ids)) for row in rows]
    _write(chosen, output, "No pair helps with any of the tasks.")


def _tested(task_set: str, data: Path | None, count: int | None, skip: int) -> list[Task]:
    from mendgate.tasks import load_tasks

    tasks = load_tasks(task_set, data, count, skip)
    if untested := next((task for task in tasks if not task.tests), None):
        raise InputError(f"The task {untested.id!r} has no `tests` to score a fix by.")
    return tasks


def _name_skipped(skipped: dict[str, str]) -> None:
    for task_id, reason in skipped.items():
        print_progress(f"Skipped {task_id}: {reason}")


def _beside(output: Path) -> Path:
    if output.is_dir():
        raise InputError(f"{output} is a folder: name the file to write.")
    return output.with_name(f"{output.name}.run")


def _write(found: Sequence[Pair], output: Path, if_none: str) -> None:
    if not found:
        raise MendgateError(if_none)
    write_atomically(output, msgspec.json.Encoder().encode_lines(found))
    print_progress(f"Wrote {len(found)} pairs to {output}.")
