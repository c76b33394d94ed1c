"""The review of a diff: whole files are analysed, and only what the change touches is reported."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from mendgate.review.diffs import Change, Hunk, as_lines
from mendgate.review.discovery import Found, examine, exclusions
from mendgate.review.excerpts import dedented, excerpt_of
from mendgate.review.kinds import MARKDOWN, NOTEBOOK, kind_of, kind_of_script
from mendgate.review.project import absolute, lies_within
from mendgate.review.records import CannotCheckError, Excerpt, Place, Review, ReviewFinding, Target
from mendgate.review.reviewer import Job
from mendgate.review.runs import review_found
from mendgate.review.settings import ReviewSettings
from mendgate.review.source_files import read_bytes
from mendgate.types import NotChecked

_PREFIX = re.compile(r"^[biwco2]/")
_PYTHON_FUNCTION = re.compile(r"(async )?def .*:")
_NEEDS_THE_FILE = "the diff does not show enough of it, and the file on disk is not the new version"


def review_changes(changes: Sequence[Change], root: Path, settings: ReviewSettings) -> Review:
    excluded = exclusions(settings.exclude, Path.cwd())
    found: list[Found] = []
    by_file: dict[Path, list[Change]] = defaultdict(list)
    for change in changes:
        item, change = _located(change, root)
        if item and not excluded.covers(absolute(item.path)):
            found.append(item)
            by_file[absolute(item.path)].append(change)
    review = review_found(list(dict.fromkeys(found)), Job(settings, root, within=root))

    def touched(findings: Iterable[ReviewFinding]) -> tuple[ReviewFinding, ...]:
        # A series of patches may show the same finding more than once.
        return tuple(
            {
                (f.path, f.line, f.fingerprint): f for f in findings if _is_touched(f, by_file)
            }.values()
        )

    return replace(
        review,
        findings=touched(review.findings),
        suppressed=touched(review.suppressed),
        baselined=touched(review.baselined),
        scopes=tuple(
            replace(scope, changed=_lines_changed(by_file[absolute(scope.target.path)]))
            for scope in review.scopes
        ),
    )


def _lines_changed(changes: Sequence[Change]) -> frozenset[int] | None:
    if not all(change.hunks for change in changes):
        return None
    beside_cuts = (cut + step for change in changes for cut in change.cuts for step in (0, 1))
    return frozenset(beside_cuts).union(*(change.added for change in changes))


def _located(change: Change, root: Path) -> tuple[Found | None, Change]:
    """The file on disk when it is the diff's new version, and else what the diff shows of it."""
    name = _PREFIX.sub("", change.name).replace("\0", "")
    spellings = (name, change.name.replace("\0", ""))
    for path in (folder / spelling for folder in (root, Path.cwd()) for spelling in spellings):
        if lies_within(root, path) and os.path.lexists(path):
            text = _text_of(path)
            if not change.hunks or (text is not None and _shows(change, text)):
                # Git does not end a line at a lone CR, so its line numbers are then no guide.
                known = replace(change, hunks=()) if text and "\r" in text else change
                return examine(Path(os.path.relpath(path))), known
    return _from_hunks(change, name), change


def _text_of(path: Path) -> str | None:
    try:
        return as_lines(read_bytes(path, kind_of(str(path)) or ""))
    except CannotCheckError:
        return None


def _shows(change: Change, text: str) -> bool:
    lines = text.split("\n")
    return all(
        lines[hunk.start - 1 : hunk.start - 1 + len(hunk.lines)] == _without_mark(hunk)
        for hunk in change.hunks
    )


def _without_mark(hunk: Hunk) -> list[str]:
    return [line.removeprefix("\ufeff") for line in hunk.lines]


def _from_hunks(change: Change, name: str) -> Found | None:
    first = change.hunks[0] if change.hunks else Hunk(0, (), "")
    opening = "".join(f"{line}\n" for line in first.lines) if first.start == 1 else ""
    kind = kind_of(name) or kind_of_script(opening)
    size = sum(len(line) for hunk in change.hunks for line in hunk.lines)
    if kind is None or (change.hunks and not size):
        return None
    if change.is_new and opening:
        return Target(name, kind, size, text=opening)
    if kind == MARKDOWN:  # Only a block whose opening fence is in the hunk can be recognised.
        return Target(name, kind, size, text=_at_their_lines(change.hunks))
    if kind == NOTEBOOK or not change.hunks:
        return NotChecked(name, _NEEDS_THE_FILE)
    return Target(name, kind, size, hunks=tuple(_excerpt(hunk, kind) for hunk in change.hunks))


def _at_their_lines(hunks: Sequence[Hunk]) -> str:
    lines: list[str] = []
    for hunk in hunks:
        lines += [""] * min(hunk.start - 1 - len(lines), 100_000) + list(hunk.lines)
    return "\n".join(lines)


def _excerpt(hunk: Hunk, language: str) -> Excerpt:
    lines = [(text, Place(line)) for line, text in enumerate(_without_mark(hunk), hunk.start)]
    indented = next((text for text, _ in lines if text.strip()), "").startswith((" ", "\t"))
    if language == "python" and indented and _PYTHON_FUNCTION.fullmatch(hunk.heading.strip()):
        # The heading names the parameters, which may be where a flow starts.
        return excerpt_of([(hunk.heading, Place(max(1, hunk.start - 1))), *lines], language)
    return excerpt_of(dedented(lines), language)


def _is_touched(finding: ReviewFinding, changes: dict[Path, list[Change]]) -> bool:
    lines: dict[Path, set[int]] = defaultdict(set)
    lines[absolute(finding.path)].update(range(finding.line, finding.end_line + 1))
    for step in finding.trace:
        lines[absolute(step.path)].add(step.line)
    return any(
        not change.hunks
        or not change.added.isdisjoint(own)
        # What was cut from the middle of a flow may have been its guard.
        or any(min(own) <= cut < max(own) for cut in change.cuts)
        for path, own in lines.items()
        for change in changes.get(path, ())
    )
