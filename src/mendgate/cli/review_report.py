"""Writing a review out as text, JSON or SARIF."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from mendgate.analysis import Analyser
from mendgate.cli.findings import (
    one_line,
    print_styled,
    styled,
    styled_finding,
    styled_highlight,
    unstyled,
)
from mendgate.files import write_atomically
from mendgate.review import Review, ReviewSettings

Format = Literal["text", "json", "sarif"]


def report(
    review: Review,
    settings: ReviewSettings,
    form: Format,
    output: Path | None = None,
    *,
    text_to_stderr: bool = False,
) -> None:
    """With an output file, the terminal still gets the text."""
    if output:
        write_atomically(output, _document(review, settings, form).encode())
    # A reader such as `head` may leave early. The exit code still tells of the review.
    try:
        if output or form == "text":
            print_styled("\n".join(_text(review)), sys.stderr if text_to_stderr else sys.stdout)
        else:
            print(_document(review, settings, form), end="", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _document(review: Review, settings: ReviewSettings, form: Format) -> str:
    if form == "json":
        from mendgate.review.json_report import as_json

        return as_json(review)
    if form == "sarif":
        from mendgate.review.sarif import as_sarif

        own = [Path(file) for file in settings.rules]
        return as_sarif(review, Analyser(own).rules() if review.findings else ())
    return unstyled("\n".join(_text(review))) + "\n"


def _text(review: Review) -> Iterator[str]:
    for finding in review.findings:
        cell = f"cell {finding.cell}, line {finding.cell_line}" if finding.cell else ""
        yield styled_finding(finding, finding.snippet, cell) + "\n"
    for highlight in review.highlights:
        yield styled_highlight(highlight) + "\n"
    for gap in review.not_run:
        yield styled(one_line(f"{gap.path}: not run: {gap.reason}"), "dim")
    for gap in review.not_checked:
        label = styled("not checked:", "magenta", "bold")
        yield f"{one_line(gap.path)}: {label} {one_line(gap.reason)}"
    yield styled(_summary(review), "bold")


def _summary(review: Review) -> str:
    found = counted(len(review.findings), "finding") if review.findings else "No findings"
    unchecked = len({gap.path for gap in review.not_checked})
    counts = [
        (len(review.suppressed), "{} suppressed by comments"),
        (len(review.baselined), "{} in the baseline"),
    ]
    parts = [", ".join([found, *(words.format(count) for count, words in counts if count)])]
    if review.highlights:
        proven = sum(each.status == "proven" for each in review.highlights)
        parts.append(f"{counted(len(review.highlights), 'highlight')}, {proven} proven")
    parts.append(f"{counted(review.files_checked, 'file')} checked")
    if unchecked:
        parts[-1] += f", {unchecked} not checked"
    if review.partial_blocks:
        parts.append(f"{counted(len(review.partial_blocks), 'Markdown block')} not checked in full")
    return ". ".join(parts) + "."
