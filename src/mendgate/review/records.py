"""What goes into a review, and what comes out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from mendgate.errors import ExitCode
from mendgate.types import Finding, Highlight, NotChecked, Report


class CannotCheckError(Exception):
    """One file cannot be checked. The message is the reason; the review goes on."""


@dataclass(frozen=True, slots=True)
class Place:
    """Where one line of an excerpt stands in its file."""

    line: int
    indent: int = 0
    cell: int | None = None
    cell_line: int | None = None

    def __str__(self) -> str:
        return f"cell {self.cell}, line {self.cell_line}" if self.cell else f"line {self.line}"


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Code that is analysed as a whole: a file, a code block, a hunk or a notebook's cells."""

    code: str
    language: str
    places: Sequence[Place] = ()
    """One for each line. Empty when the excerpt is the whole file."""

    def place(self, line: int) -> Place:
        return self.places[min(line, len(self.places)) - 1] if self.places else Place(line)


@dataclass(frozen=True, slots=True)
class Target:
    """One file to review. It is read from `path` unless `text` or `hunks` stand in for it."""

    path: str
    kind: str
    """A language, `notebook` or `markdown`."""
    size: int = 0
    named: bool = False
    text: str | None = None
    hunks: tuple[Excerpt, ...] = ()


@dataclass(frozen=True, slots=True)
class Scope:
    """What was under review in one file."""

    target: Target
    changed: frozenset[int] | None = None
    """The lines that a diff touches. None stands for all."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewFinding(Finding):
    """In a notebook, `line` counts the lines of the JSON file, and columns those of the cell."""

    fingerprint: str
    snippet: str
    """The finding's first line of code."""
    cell: int | None = None
    cell_line: int | None = None


@dataclass(frozen=True, slots=True)
class Review(Report):
    findings: tuple[ReviewFinding, ...] = ()
    suppressed: tuple[ReviewFinding, ...] = ()
    baselined: tuple[ReviewFinding, ...] = ()
    partial_blocks: tuple[NotChecked, ...] = ()
    """Markdown blocks, met in a folder or a diff, that could not be checked in full."""
    files_checked: int = 0
    highlights: tuple[Highlight, ...] = ()
    not_run: tuple[NotChecked, ...] = ()
    """The files in which the critic could prove nothing by a run, or not all that it might."""
    scopes: tuple[Scope, ...] = field(default=(), repr=False, compare=False)

    @property
    def exit_code(self) -> ExitCode:
        """An opinion fails no build."""
        if self.findings or any(each.status == "proven" for each in self.highlights):
            return ExitCode.FINDINGS
        return ExitCode.NOT_CHECKED if self.not_checked else ExitCode.CLEAN


def unchecked(path: str, reason: str) -> Review:
    return Review(not_checked=(NotChecked(path, reason),))


def combined(reviews: Iterable[Review]) -> Review:
    """One review, in an order that does not depend on which part finished first."""
    parts = list(reviews)
    return Review(
        findings=_in_order(finding for part in parts for finding in part.findings),
        not_checked=_by_path(gap for part in parts for gap in part.not_checked),
        suppressed=_in_order(finding for part in parts for finding in part.suppressed),
        baselined=_in_order(finding for part in parts for finding in part.baselined),
        partial_blocks=_by_path(gap for part in parts for gap in part.partial_blocks),
        files_checked=sum(part.files_checked for part in parts),
        highlights=tuple(sorted((h for part in parts for h in part.highlights), key=_place)),
        not_run=_by_path(gap for part in parts for gap in part.not_run),
        scopes=tuple(scope for part in parts for scope in part.scopes),
    )


def _place(highlight: Highlight) -> tuple[str, int]:
    return highlight.path, highlight.line


def _in_order(findings: Iterable[ReviewFinding]) -> tuple[ReviewFinding, ...]:
    return tuple(sorted(findings, key=lambda f: (f.path, f.line, f.cell or 0, f.cell_line or 0)))


def _by_path(gaps: Iterable[NotChecked]) -> tuple[NotChecked, ...]:
    return tuple(sorted(dict.fromkeys(gaps), key=lambda gap: gap.path))
