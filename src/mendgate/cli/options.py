"""The options that several commands share."""

import sys
from typing import Annotated

import typer

from mendgate.files import read_stream
from mendgate.types import Effort, Strategy, Strictness

ModelSpec = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="SPEC",
        help="local (the default), hf:OWNER/NAME, a model folder, openai:NAME or anthropic:NAME.",
    ),
]
CriticModel = Annotated[str | None, typer.Option(metavar="SPEC", help="A model for the critics.")]
JudgeModel = Annotated[str | None, typer.Option(metavar="SPEC", help="A model for the judge.")]
EffortLevel = Annotated[
    Effort | None,
    typer.Option("--effort", help="The budget for judging and repair; standard by default."),
]
StrategyName = Annotated[
    Strategy | None, typer.Option("--strategy", help="A published method, in place of the default.")
]
StrictnessLevel = Annotated[
    Strictness | None,
    typer.Option("--strictness", help="How readily the gate refuses; balanced by default."),
]
Rounds = Annotated[int | None, typer.Option(help="The most rounds of repair.")]
Calls = Annotated[
    int | None, typer.Option(help="The most model calls for a request, the draft's included.")
]
ModelTests = Annotated[
    bool | None, typer.Option(help="Let a model propose tests when you give none.")
]
MaxTokens = Annotated[int | None, typer.Option(help="The longest reply, in tokens.")]
Python = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="The interpreter or virtual environment that runs the code."),
]


def given_or_piped(prompt: str) -> str:
    if prompt != "-":
        return prompt
    return read_stream(sys.stdin.buffer, "The prompt") if sys.stdin else ""
