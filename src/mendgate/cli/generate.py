"""`mendgate generate`: a request in, checked and repaired code out."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from mendgate import config
from mendgate.cli import options
from mendgate.cli.output import print_json
from mendgate.errors import ExitCode
from mendgate.types import Message

app = typer.Typer(add_completion=False)


@app.command()
def generate(
    prompt: Annotated[str, typer.Argument(help="What to write, or - to read it from stdin.")],
    tests: Annotated[
        Path | None,
        typer.Option(help="Asserts, pytest or unittest tests, or JSON stdin/stdout cases."),
    ] = None,
    model: options.ModelSpec = None,
    critic_model: options.CriticModel = None,
    judge_model: options.JudgeModel = None,
    effort: options.EffortLevel = None,
    strategy: options.StrategyName = None,
    rounds: options.Rounds = None,
    calls: options.Calls = None,
    model_tests: options.ModelTests = None,
    strictness: options.StrictnessLevel = None,
    max_tokens: options.MaxTokens = None,
    python: options.Python = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")] = False,
) -> None:
    """Write code for a request, check it, and repair it."""
    from mendgate.cli.conversation import open_conversation

    settings = config.load(
        config.Settings,
        model=model,
        critic_model=critic_model,
        judge_model=judge_model,
        effort=effort,
        strategy=strategy,
        rounds=rounds,
        calls=calls,
        model_tests=model_tests,
        strictness=strictness,
        max_tokens=max_tokens,
        python=python,
    )
    prompt = options.given_or_piped(prompt)
    with open_conversation(settings, "generate") as ask:
        answer = ask([Message("user", prompt)], tests)
    try:
        if as_json:
            print_json(answer.to_dict())
        else:
            from mendgate.cli.answer import print_answer

            print_answer(answer)
    except BrokenPipeError:  # A reader such as `head` has left. The status still stands.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    raise typer.Exit(ExitCode[answer.status.upper()])
