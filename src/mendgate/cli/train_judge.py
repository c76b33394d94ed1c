"""`mendgate train judge`: a judge for the gate."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mendgate import config, extras
from mendgate.cli.output import print_progress
from mendgate.errors import InputError
from mendgate.files import write_atomically
from mendgate.training import CAUSAL_BASE, CAUSAL_CASES, CRITIQUES

if TYPE_CHECKING:
    from mendgate.training.rows import Row

app = typer.Typer(add_completion=False)


@app.command()
def judge(
    output: Annotated[Path, typer.Option(help="The file to write; with --causal, the folder.")],
    data: Annotated[
        Path | None, typer.Option(help="The folder of the published sets: gate/ and tasks/.")
    ] = None,
    rows: Annotated[
        list[Path] | None,
        typer.Option(help="Your examples, as JSON Lines or CSV with prompt and label. Repeatable."),
    ] = None,
    stored: Annotated[
        bool, typer.Option("--stored", help="Also learn from the stored runs' verdicts.")
    ] = False,
    causal: Annotated[
        bool, typer.Option("--causal", help="Tune a language model, not the fast judge.")
    ] = False,
    base: Annotated[str, typer.Option(help="With --causal, the model to tune.")] = CAUSAL_BASE,
    cases: Annotated[
        int, typer.Option(min=2, help="With --causal, how many rows to learn from.")
    ] = CAUSAL_CASES,
    critiques: Annotated[
        int, typer.Option(min=0, help="With --causal, how many of them the critic writes on.")
    ] = CRITIQUES,
    critic_model: Annotated[
        str | None, typer.Option(metavar="SPEC", help="With --causal, the intent critic.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="0 made the shipped weights.")] = 0,
) -> None:
    """Train a judge for the gate. Run the same command again to resume."""
    from mendgate.training.sources import published_templates

    extras.require("train")
    if (output.is_file() if causal else output.is_dir()) or not output.parent.is_dir():
        kind = "folder" if causal else "file"
        raise InputError(f"Cannot write {output}: name a {kind} in a folder that exists.")
    settings = config.load(config.Settings, critic_model=critic_model)
    labelled = _gathered(data, rows or [], stored)
    templates = published_templates(data) if data else []
    if causal:
        from mendgate.training.cases import criticised, training_cases
        from mendgate.training.causal_judge import train_causal_judge

        chosen = training_cases(labelled, templates, cases, seed)
        critic = settings.critic_model or settings.model
        chosen[:critiques] = criticised(chosen[:critiques], critic, print_progress)
        output.mkdir(exist_ok=True)
        train_causal_judge(chosen, base, output, seed, print_progress)
    else:
        from mendgate.training.fast_judge import train_fast_judge

        weights = train_fast_judge(labelled, templates, seed, print_progress)
        write_atomically(output, weights.to_bytes())
    print_progress(f"Wrote {output}: set `{'judge_model' if causal else 'fast_judge'}` to use it.")


def _gathered(data: Path | None, files: list[Path], stored: bool) -> list[Row]:
    """A user's own label wins over a stored verdict or a published label for the same request."""
    from mendgate.training import rows, sources
    from mendgate.training.splits import unlike

    if not (data or files or stored):
        raise InputError("There is nothing to learn from: give --data, --rows or --stored.")
    own = [row for path in files for row in rows.labelled_rows(path)]
    others = [
        *(rows.stored_rows() if stored else ()),
        *(sources.published_rows(data) if data else ()),
    ]
    given = [*unlike(others, own), *own]
    rows.require_both_classes(given)
    return [*given, *unlike(sources.model_labelled_rows(), own)]
