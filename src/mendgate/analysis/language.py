"""What a language gives the analyser. `languages/NAME` exports one of these as `LANGUAGE`."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mendgate.analysis import ir
from mendgate.types import Level, Step

if TYPE_CHECKING:
    import tree_sitter


class UnreadableError(Exception):
    """A text that its parser should not even try. The message says why."""


class Source:
    """One file's text, and the way from byte offsets to lines and columns."""

    def __init__(self, text: str, path: str) -> None:
        self.path = path
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.data = self.text.encode(errors="replace")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(b"\n", self.data))]

    def line(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def column(self, offset: int) -> int:
        return len(self.written((self.line_starts[self.line(offset) - 1], offset))) + 1

    def written(self, span: ir.Span) -> str:
        return self.data[span[0] : span[1]].decode(errors="replace")


@dataclass(frozen=True, slots=True)
class Hit:
    """A finding before it is placed and worded. What is left empty comes from its rule."""

    rule: str
    span: ir.Span
    confidence: Level = "high"
    message: str = ""
    severity: Level | None = None
    fix: str = ""
    example: str = ""
    trace: tuple[Step, ...] = ()


@dataclass(frozen=True, slots=True)
class Parsed:
    """What a language's own checks are given."""

    source: Source
    root: tree_sitter.Node
    body: ir.Body
    generated: bool
    installed: Callable[[str], bool] | None


def first_error(source: Source, root: tree_sitter.Node) -> str | None:
    """Why the tree cannot be trusted, when the grammar rejected some of the text."""
    if not root.has_error:
        return None
    node = root
    while broken := next((child for child in node.children if child.has_error), None):
        node = broken
    return f"syntax error at line {source.line(node.start_byte)}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Language:
    parse: Callable[[Source], tree_sitter.Node]
    """Usually `lambda source: parse_with(grammar.language, source.data)`."""
    lower: Callable[[Source, tree_sitter.Node], ir.Body]
    """Must cope with ERROR and missing nodes: what is readable is still analysed."""
    rules: tuple[str, ...]
    """Folders under `rules/`, read after `rules/shared`."""
    syntax_error: Callable[[Source, tree_sitter.Node], str | None] = first_error
    checks: tuple[Callable[[Parsed], Iterable[Hit]], ...] = ()
    """Checks of its own, over the tree or the IR."""
    locate: Callable[[str, Path], Iterable[tuple[Path, Sequence[str]]]] | None = None
    """For an imported name and the importing file: each file that may define it, with the
    names to follow inside that file."""
    fold: Callable[[str, Sequence[ir.Constant]], ir.Constant | list[str]] | None = None
    """The result of a call, by its last name, on constants (receiver first). None if unknown."""
    iterates_keys: bool = False
    """True where a loop over a mapping gives its keys alone."""


def parse_with(grammar: Callable[[], object], data: bytes) -> tree_sitter.Node:
    import tree_sitter

    # A parser is cheap to make and cannot be shared between threads.
    return tree_sitter.Parser(tree_sitter.Language(grammar())).parse(data).root_node
