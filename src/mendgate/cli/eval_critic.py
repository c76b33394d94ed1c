"""`mendgate eval critic`: bugs located, against false alarms on correct code."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from mendgate import config, extras
from mendgate.cli import known_bugs, long_runs, options
from mendgate.errors import InputError

app = typer.Typer(add_completion=False)


@app.command()
def critic(
    data: Annotated[Path | None, typer.Option(help="A folder that holds bugs/.")] = None,
    quixbugs: Annotated[Path | None, typer.Option(help="A checkout of QuixBugs.")] = None,
    tampers: known_bugs.Tampers = None,
    reviews: known_bugs.Exports = None,
    stored: known_bugs.Stored = False,
    buggy: Annotated[int, typer.Option(min=1, help="How many programs with a bug.")] = 40,
    correct: Annotated[int, typer.Option(min=0, help="How many of their correct twins.")] = 20,
    model: options.ModelSpec = None,
    output: long_runs.Folder = Path("eval-critic"),
    max_cost: long_runs.MaxCost = None,
    prices: long_runs.Prices = None,
    scheduler: long_runs.Scheduler = None,
    at_once: long_runs.AtOnce = long_runs.AT_ONCE,
) -> None:
    """Measure the bug critic on problems that training never uses."""
    extras.require("eval")

    from mendgate.evals.critic.summary import summarise
    from mendgate.evals.critic.trial import Seen, Trial, sample
    from mendgate.hunt import CriticSettings
    from mendgate.hunt.reward import RewardModel
    from mendgate.training.bugs import public

    settings = config.load(config.Settings, model=model, critic_model=model)
    searching = config.load(CriticSettings, "critic")
    own, people = known_bugs.gathered(tampers, reviews, stored)
    sets = [public.humanevalpack(data), public.mbpp_critiques(data)] if data else []
    sets += [public.quixbugs(quixbugs)] if quixbugs else []
    bugs = sample([*([bug for bug in each if bug.is_held_out] for each in sets), own], buggy)
    if not (bugs or people):
        raise InputError("There is nothing to measure on: give --data, --quixbugs or --tampers.")
    reward = RewardModel(searching.reward).digest
    twins = list({bug.correct: bug for bug in bugs}.values())[:correct]
    trials = [Trial(bug, False, searching, reward) for bug in bugs]
    trials += [Trial(bug, True, searching, reward) for bug in twins]
    results = long_runs.LongRun(settings, output, max_cost, prices, scheduler, at_once)(
        lambda runner: runner.run("programs", trials, Seen), [], command="eval critic"
    )
    title = f"The bug critic, with the model {settings.critic_model or settings.model}"
    long_runs.publish(summarise(title, trials, results, people), output)
