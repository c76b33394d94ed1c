"""`mendgate train`: the training of Mendgate's own models."""

from typing import ClassVar

import typer

from mendgate.cli.app import LazyGroup


class Trainings(LazyGroup):
    modules: ClassVar = {name: f"train_{name}" for name in ("judge", "reward", "critic")}


app = typer.Typer(cls=Trainings, no_args_is_help=True, add_completion=False)


@app.callback()
def train() -> None:
    """Train Mendgate's own models."""
