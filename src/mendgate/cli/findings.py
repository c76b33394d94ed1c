"""Findings as a person reads them: the place, the line, the trace and the fix."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TextIO

from mendgate.cli.output import printable
from mendgate.types import Finding, Highlight, Level

if TYPE_CHECKING:
    from rich.console import Console

SourceLine = Callable[[str, int], str | None]

_COLOURS: dict[Level, str] = {"low": "cyan", "medium": "yellow", "high": "red"}
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}
_STYLE = re.compile(r"\x1b\[\d+m")
_LONGEST_LINE = 160


def print_findings(console: Console, findings: Iterable[Finding], source_line: SourceLine) -> None:
    """`source_line` gives the text at a path and a line, or None where it is not known."""
    from rich.text import Text

    for finding in findings:
        text = styled_finding(finding, source_line(finding.path, finding.line))
        console.print(Text.from_ansi(text), end="\n\n", soft_wrap=True)


def styled_finding(finding: Finding, code: str | None, place: str = "") -> str:
    """With ANSI styles, which are the only control codes that it holds."""
    return "\n".join(_lines(finding, code, place))


def styled_highlight(highlight: Highlight) -> str:
    colour = "red" if highlight.proof else "cyan"
    where = one_line(f"{highlight.path}:{highlight.line}:")
    lines = [
        f"{styled(where, 'bold')} {styled(highlight.status, colour, 'bold')}",
        *(f"  {styled('|', 'dim')} {one_line(_shortened(n))}" for n in highlight.quote.split("\n")),
        f"  {one_line(highlight.comment)}",
    ]
    proof = (
        [f"  {styled('Proof:', 'green')} {one_line(highlight.proof)}"] if highlight.proof else []
    )
    return "\n".join([*lines, *proof])


def styled(text: str, *styles: str) -> str:
    return "".join(f"\x1b[{_CODES[style]}m" for style in styles) + f"{text}\x1b[0m"


def unstyled(text: str) -> str:
    return _STYLE.sub("", text)


def print_styled(text: str, stream: TextIO) -> None:
    """Styles reach only a terminal, and a character that the stream lacks is spelled out."""
    if os.environ.get("NO_COLOR") or not stream.isatty():
        text = unstyled(text)
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _lines(finding: Finding, code: str | None, place: str) -> Iterator[str]:
    where = one_line(f"{finding.path}:{finding.line}:{finding.column}")
    weakness = f"CWE-{finding.cwe}, " if finding.cwe else ""
    yield " ".join(
        [
            styled(f"{where}:", "bold") + (f" {place}:" if place else ""),
            styled(finding.severity, _COLOURS[finding.severity], "bold"),
            one_line(finding.rule),
            styled(f"({weakness}{finding.confidence} confidence)", "dim"),
        ]
    )
    yield f"  {one_line(finding.message)}"
    if code and code.strip():
        yield f"  {styled('|', 'dim')} {one_line(_shortened(code.strip()))}"
    for number, step in enumerate(finding.trace, 1):
        at = f"line {step.line}" if step.path == finding.path else f"{step.path}:{step.line}"
        yield styled(f"  {number}. {one_line(at)}: {one_line(step.message)}", "dim")
    if finding.fix:
        yield f"  {styled('Fix:', 'green')} {one_line(' '.join(finding.fix.split()))}"
    for line in finding.example.splitlines():
        yield styled(f"      {printable(line)}".rstrip(), "green")


def _shortened(code: str) -> str:
    return code if len(code) <= _LONGEST_LINE else f"{code[:_LONGEST_LINE]}..."
