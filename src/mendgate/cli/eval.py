"""`mendgate eval`: the measurements of quality."""

from typing import ClassVar

import typer

from mendgate.cli.app import LazyGroup


class Evaluations(LazyGroup):
    modules: ClassVar = {
        name: f"eval_{name}"
        for name in ("code", "world", "references", "repair", "scan", "gate", "critic")
    }


app = typer.Typer(cls=Evaluations, no_args_is_help=True, add_completion=False)


@app.callback()
def evaluate() -> None:
    """Measure the quality of Mendgate's parts on public data."""
