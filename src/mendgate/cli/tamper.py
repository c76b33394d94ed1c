"""`mendgate tamper`: subtle bugs for training and testing a critic, each proven by a test."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import typer

from mendgate import config
from mendgate.cli import long_runs, options
from mendgate.cli.output import print_progress, printable
from mendgate.errors import ExitCode, InputError, MendgateError
from mendgate.files import read_text, write_atomically

if TYPE_CHECKING:
    from mendgate.training.bugs.tampering import Original

app = typer.Typer(add_completion=False)


@app.command()
def tamper(
    source: Annotated[
        str,
        typer.Argument(help="A Python file, with --tests; or a set of tasks with references."),
    ],
    output: Annotated[Path, typer.Option(help="The JSON Lines file to write.")],
    tests: Annotated[Path | None, typer.Option(help="Tests that the Python file passes.")] = None,
    by: Annotated[
        Literal["syntax", "model"], typer.Option(help="Who makes the change.")
    ] = "syntax",
    each: Annotated[int, typer.Option(min=1, max=100, help="Tampers for each program.")] = 3,
    adversarial: Annotated[
        bool, typer.Option("--adversarial", help="Keep only those that the critic can miss.")
    ] = False,
    data: long_runs.Data = None,
    count: long_runs.Count = None,
    skip: long_runs.Skip = 0,
    model: options.ModelSpec = None,
    critic_model: options.CriticModel = None,
    python: options.Python = None,
    max_cost: long_runs.MaxCost = None,
    prices: long_runs.Prices = None,
    scheduler: long_runs.Scheduler = None,
) -> None:
    """Put subtle bugs into copies of working code. Run it again to resume."""
    from mendgate.jobs import Failure
    from mendgate.training.bugs.records import Bug
    from mendgate.training.bugs.tampering import Tampering

    settings = config.load(config.Settings, model=model, critic_model=critic_model, python=python)
    if not output.parent.is_dir() or output.is_dir() or output.suffix == ".py":
        raise InputError(f"Cannot write {output}: name a .jsonl file in a folder that exists.")
    originals = _of_file(Path(source), tests) if tests else _of_tasks(source, data, count, skip)
    jobs = [Tampering(original, by, each, adversarial) for original in originals]
    run = long_runs.LongRun(settings, None, max_cost, prices, scheduler)
    results = run(lambda runner: runner.run("programs", jobs, list[Bug]), [])
    bugs = [bug for result in results if isinstance(result, list) for bug in result]
    for original, result in zip(originals, results, strict=True):
        if isinstance(result, Failure):
            if len(originals) == 1:
                raise (InputError if result.lasting else MendgateError)(result.reason)
            print_progress(f"Skipped {original.problem}: {result.reason}")
    if not bugs:
        raise MendgateError("No subtle change made a test fail: add tests, or try the other --by.")
    write_atomically(output, msgspec.json.Encoder().encode_lines(bugs))
    for bug in bugs if tests else ():
        print(printable(f"line {bug.line}, {bug.kind}: {bug.description}\n  {bug.failure}"))
    print_progress(f"Wrote {len(bugs)} tampers to {output}.")
    if any(isinstance(result, Failure) and not result.lasting for result in results):
        raise typer.Exit(ExitCode.NOT_CHECKED)


def _of_file(path: Path, tests: Path) -> list[Original]:
    from mendgate.sandbox import parse_suite
    from mendgate.training.bugs.tampering import Original

    if not (suite := parse_suite(read_text(tests), tests.name)).source:
        raise InputError(f"{tests} must be Python: asserts, pytest or unittest.")
    return [Original(path.name, read_text(path), suite.source)]


def _of_tasks(name: str, data: Path | None, count: int | None, skip: int) -> list[Original]:
    from mendgate.tasks import load_tasks
    from mendgate.training.bugs.tampering import Original

    if name.endswith(".py"):
        raise InputError(f"Give --tests for {name}: each bug is proven by a test that fails.")
    originals = [
        Original(task.id, _with(task.setup, task.reference), _with(task.tests, task.safety_tests))
        for task in load_tasks(name, data, count, skip)
        if task.reference and task.tests
    ]
    if not originals:
        raise InputError(f"No task of {name} has both a `reference` and `tests`.")
    return originals


def _with(*sources: str) -> str:
    return "\n\n".join(source.strip("\n") for source in sources if source) + "\n"
