"""The `mendgate` command. Each subcommand's module is imported only when it is needed."""

from __future__ import annotations

import io
import sys
from importlib import import_module
from typing import Annotated, Any, ClassVar

import typer
from typer.core import TyperGroup

from mendgate.cli.output import printable
from mendgate.errors import ExitCode, MendgateError


class LazyGroup(TyperGroup):
    """Commands by module name in this package. Each module defines a Typer named `app`."""

    modules: ClassVar[dict[str, str]] = {}

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.modules:
            return None
        command = typer.main.get_command(
            import_module(f"mendgate.cli.{self.modules[cmd_name]}").app
        )
        command.name = cmd_name
        return command


class Commands(LazyGroup):
    modules: ClassVar = {
        name: name
        for name in (
            "generate",
            "chat",
            "review",
            "rules",
            "screen",
            "serve",
            "mcp",
            "log",
            "doctor",
        )
    } | {"eval": "eval", "train": "train", "pairs": "pairs", "tamper": "tamper"}


app = typer.Typer(
    cls=Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"mendgate {version('mendgate')}")
        raise typer.Exit


@app.callback()
def mendgate(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A gate, critics and repair around any code-writing model."""


def main() -> None:
    for stream, errors in ((sys.stdin, "surrogateescape"), (sys.stdout, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=errors)
    try:
        app()
    except MendgateError as error:
        print(f"mendgate: {printable(str(error))}", file=sys.stderr)
        sys.exit(error.exit_code)
    except SystemExit as stop:
        if stop.code == ExitCode.INTERRUPTED:
            print("mendgate: interrupted.", file=sys.stderr)
        raise
