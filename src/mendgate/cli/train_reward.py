"""`mendgate train reward`: the model that ranks the critic's highlights."""

from __future__ import annotations

from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated

import typer

from mendgate import config
from mendgate.cli import known_bugs, long_runs, options
from mendgate.cli.output import print_progress
from mendgate.errors import InputError, MendgateError
from mendgate.files import write_atomically

if TYPE_CHECKING:
    from mendgate.jobs import Runner

app = typer.Typer(add_completion=False)

_FEWEST_PAIRS = 20


@app.command()
def reward(
    output: Annotated[Path, typer.Option(help="The file to write.")],
    tampers: known_bugs.Tampers = None,
    data: Annotated[
        Path | None, typer.Option(help="A folder with people's critiques, in bugs/.")
    ] = None,
    reviews: known_bugs.Exports = None,
    stored: known_bugs.Stored = False,
    sample: Annotated[
        int, typer.Option(min=0, help="On how many of the bugs to rank the critic's own attempts.")
    ] = 0,
    model: options.ModelSpec = None,
) -> None:
    """Train a reward model from pairs of critiques. Run the same command again to resume."""
    from mendgate.hunt.reward import saved
    from mendgate.jobs import Failure
    from mendgate.jobs.journal import digest
    from mendgate.training.bugs import preferences, public
    from mendgate.training.bugs.reward import fit, margins_of

    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: name a file in a folder that exists.")
    settings = config.load(config.Settings, model=model, critic_model=model)
    bugs, people = known_bugs.gathered(tampers, reviews, stored)
    bugs = [b for b in (*bugs, *(public.mbpp_critiques(data) if data else ())) if not b.is_held_out]
    pairs = [pair for bug in bugs for pair in preferences.from_bug(bug)]
    pairs += [pair for review in people for pair in preferences.from_review(review)]
    if len(pairs) < _FEWEST_PAIRS:
        raise InputError(
            f"There are {len(pairs)} pairs to learn from, and it takes {_FEWEST_PAIRS}: "
            "give --tampers, --data, --reviews or --stored."
        )

    async def train(runner: Runner) -> bytes:
        jobs = [preferences.CriticSamples(b) for b in Random(0).sample(bugs, len(bugs))[:sample]]
        for result in await runner.run("critiques", jobs, list[preferences.Preference]):
            if isinstance(result, Failure):
                raise MendgateError(result.reason)
            pairs.extend(result)
        return saved(fit(await margins_of(runner, pairs), pairs))

    state = config.home() / "cache" / "reward-v1" / digest(long_runs.results_settings(settings))
    write_atomically(output, long_runs.LongRun(settings, state)(train, []))
    print_progress(f"Wrote {output}, from {len(pairs)} pairs: set `reward` in [critic] to use it.")
