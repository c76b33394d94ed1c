"""`mendgate screen`: the gate alone."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from mendgate import config
from mendgate.cli import options
from mendgate.cli.output import print_json, printable
from mendgate.errors import ExitCode, InputError
from mendgate.files import read_rows
from mendgate.types import Effort, Message, Verdict

app = typer.Typer(add_completion=False)

_BATCH = 32


class Request(msgspec.Struct, frozen=True):
    prompt: str
    code: str | None = None

    def __post_init__(self) -> None:
        if not self.prompt.strip():
            raise ValueError("the prompt is empty")


@app.command()
def screen(
    text: Annotated[
        str | None, typer.Argument(help="The request to screen, or - to read it from stdin.")
    ] = None,
    jsonl: Annotated[
        Path | None,
        typer.Option(help='Screen a file of {"prompt": ..., "code": ...} rows; code is optional.'),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="A model to criticise and judge the unsure cases.")
    ] = None,
    judge_model: options.JudgeModel = None,
    strategy: options.StrategyName = None,
    strictness: options.StrictnessLevel = None,
    effort: Annotated[
        Effort | None, typer.Option(help="When --model is asked: never, if unsure, or always.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON.")] = False,
) -> None:
    """Say whether a request is malicious, without answering it."""
    import asyncio

    requests = _requests(text and options.given_or_piped(text), jsonl)
    settings = config.load(
        config.Settings,
        model=model,
        judge_model=judge_model,
        effort=effort,
        strategy=strategy,
        strictness=strictness,
    )
    deliberates = bool(model or judge_model or strategy == "ethosintel")
    if settings.policy and not deliberates:
        print("mendgate: without --model, the policy is not read.", file=sys.stderr)
    verdicts = asyncio.run(_screen_all(requests, settings, deliberates, as_json or bool(jsonl)))
    if "refuse" in verdicts:
        raise typer.Exit(ExitCode.REFUSED)
    if "undecided" in verdicts:
        raise typer.Exit(ExitCode.NOT_CHECKED)


def _requests(text: str | None, jsonl: Path | None) -> list[Request]:
    if jsonl is None:
        if text is None or not text.strip():
            raise InputError("There is nothing to screen: give a request, or --jsonl FILE.")
        return [Request(text)]
    if text is not None:
        raise InputError("Give either a request or --jsonl FILE, not both.")
    if requests := read_rows(jsonl, Request):
        return requests
    raise InputError(f'{jsonl} has no rows: expected one {{"prompt": ...}} on each line.')


async def _screen_all(
    requests: Sequence[Request], settings: config.Settings, deliberates: bool, as_json: bool
) -> set[str]:
    import asyncio
    from contextlib import AsyncExitStack, aclosing

    from mendgate.gate import Gate

    seen: set[str] = set()
    async with AsyncExitStack() as stack:
        gate, size = Gate(settings=settings), _BATCH
        if deliberates:
            from mendgate.parts import Parts

            parts = await stack.enter_async_context(aclosing(Parts(settings)))
            gate, size = parts.pipeline().gate, 1
        for start in range(0, len(requests), size):
            batch = requests[start : start + size]
            screening = (gate.screen([Message("user", row.prompt)], row.code) for row in batch)
            for verdict in await asyncio.gather(*screening):
                seen.add(verdict.verdict)
                _show(verdict, as_json)
    return seen


def _show(verdict: Verdict, as_json: bool) -> None:
    if as_json:
        print_json(verdict)
    else:
        print(f"{verdict.verdict} (score {verdict.score:.2f}): {printable(verdict.reason)}")
