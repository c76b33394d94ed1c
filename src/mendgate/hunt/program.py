"""Code under review, with what stands around it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from mendgate.types import Finding, Suite


@dataclass(frozen=True)
class Program:
    code: str
    language: str = "python"
    path: str = "code"
    tests: Suite | None = None
    findings: tuple[Finding, ...] = ()
    changed: frozenset[int] | None = None
    """The lines that a diff touches. None when all are under review."""
    neighbours: Mapping[str, str] = field(default_factory=dict)
    """The project's files that it may use. Python's are named by their place on the import path."""
    import_path: str = ""
    """Its own place there, such as `shop/cart.py`."""


def with_lines(code: str, lines: range, text: str) -> str:
    """The code with `text` in place of those lines. No text removes them."""
    written = code.split("\n")
    written[lines.start - 1 : lines.stop - 1] = text.split("\n") if text else []
    return "\n".join(written)


def text_of(code: str, lines: range) -> str:
    return "\n".join(code.split("\n")[lines.start - 1 : lines.stop - 1])
