"""`mendgate train critic`: a small model, tuned to find bugs."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from mendgate import config, extras
from mendgate.cli import known_bugs
from mendgate.cli.output import print_progress
from mendgate.errors import InputError
from mendgate.training import CAUSAL_BASE

app = typer.Typer(add_completion=False)


@app.command()
def critic(
    output: Annotated[Path, typer.Option(help="The folder to write.")],
    tampers: known_bugs.Tampers = None,
    reviews: known_bugs.Exports = None,
    stored: known_bugs.Stored = False,
    base: Annotated[str, typer.Option(help="The model to tune.")] = CAUSAL_BASE,
    steps: Annotated[int, typer.Option(min=1, help="Steps on the tampers' critiques.")] = 160,
    reward_steps: Annotated[int, typer.Option(min=0, help="Steps against the reward model.")] = 40,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
) -> None:
    """Tune a critic on tampers, then against the reward model. Run it again to resume."""
    from mendgate.hunt import CriticSettings
    from mendgate.hunt.reward import RewardModel

    extras.require("train")
    if output.is_file() or not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: name a folder in a folder that exists.")
    bugs = [b for b in known_bugs.gathered(tampers, reviews, stored)[0] if not b.is_held_out]
    if not bugs:
        raise InputError("There is no bug to learn from: give --tampers, --reviews or --stored.")
    reward = RewardModel(config.load(CriticSettings, "critic").reward)

    from mendgate.training.bugs.critic import Plan, train_critic

    output.mkdir(exist_ok=True)
    train_critic(bugs, Plan(base, steps, reward_steps, seed), reward, output, print_progress)
    print_progress(f"Wrote {output}: give it to `review --critic` as --model.")
