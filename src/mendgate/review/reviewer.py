"""The review of one file: read it, lift out its code, analyse that, and place the findings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path

from mendgate.analysis import SUPPORTED, Analyser
from mendgate.review.fingerprints import Fingerprints
from mendgate.review.kinds import MARKDOWN, NOTEBOOK, kind_of
from mendgate.review.project import lies_within, name_within, spelled_like
from mendgate.review.records import (
    CannotCheckError,
    Excerpt,
    Review,
    ReviewFinding,
    Target,
    combined,
    unchecked,
)
from mendgate.review.settings import ReviewSettings
from mendgate.review.source_files import check_size, decode, read_bytes, with_newlines
from mendgate.review.suppressions import Suppressions
from mendgate.review.syntax import Syntax
from mendgate.types import Finding, NotChecked, Report, Step

# Most are places where a module might have been, and is not.
_CACHED_IMPORTS = 1024
_SNIPPET_CHARACTERS = 400


@dataclass(frozen=True, slots=True)
class Job:
    """What is the same for every file of a review."""

    settings: ReviewSettings
    root: Path
    """The folder that fingerprints name files from."""
    within: Path | None = None
    """No file outside this folder is opened."""
    follow_imports: bool = True


class Reviewer:
    def __init__(self, job: Job) -> None:
        self._job = job
        read = lru_cache(_CACHED_IMPORTS)(self._imported) if job.follow_imports else None
        self._analyser = Analyser([Path(file) for file in job.settings.rules], read)

    def review(self, target: Target) -> Review:
        try:
            fingerprints = Fingerprints(name_within(self._job.root, target.path))
            review = combined(
                self._review_excerpt(excerpt, target, fingerprints)
                for excerpt in self.excerpts(target)
            )
        except CannotCheckError as error:
            review = unchecked(target.path, str(error))
        except Exception as error:
            return unchecked(target.path, f"the review failed with {error!r}")
        if target.kind == MARKDOWN and not target.named:
            # Documentation is full of sketches, which should not fail a project's build.
            review = replace(review, not_checked=(), partial_blocks=review.not_checked)
        return replace(review, files_checked=int(not (review.not_checked or review.partial_blocks)))

    def excerpts(self, target: Target) -> Sequence[Excerpt]:
        if target.hunks:
            return target.hunks
        if target.kind not in (*SUPPORTED, MARKDOWN, NOTEBOOK):
            raise CannotCheckError(f"there are no rules for {target.kind}")
        if target.text is None:
            text = self._read(Path(target.path), target.kind)
        else:
            check_size(len(target.text), target.kind)
            text = with_newlines(target.text.removeprefix("\ufeff"))
        if target.kind == MARKDOWN:
            from mendgate.review.markdown import code_blocks

            return code_blocks(text)
        if target.kind == NOTEBOOK:
            from mendgate.review.notebooks import notebook_code

            return notebook_code(text)
        return [Excerpt(text, target.kind)]

    def _read(self, path: Path, kind: str) -> str:
        if self._job.within and not lies_within(self._job.within, path):
            raise CannotCheckError("it is outside the project")
        return decode(read_bytes(path, kind), kind).text

    def _imported(self, path: Path) -> str | None:
        try:
            return self._read(path, kind_of(str(path)) or "")
        except CannotCheckError:
            return None

    def _analyse(self, excerpt: Excerpt, path: str) -> Report:
        if not self._job.settings.missing_packages:
            return self._analyser.analyse(excerpt.code, excerpt.language, path)
        from mendgate.review.packages import analyse_with_imports

        return analyse_with_imports(self._analyser, excerpt, path, self._job.root)

    def _review_excerpt(self, excerpt: Excerpt, target: Target, prints: Fingerprints) -> Review:
        settings = self._job.settings
        report = self._analyse(excerpt, target.path)
        gaps = tuple(_placed_gap(gap, excerpt, target) for gap in report.not_checked)
        if not any(map(settings.reports, report.findings)):
            return Review(not_checked=gaps)
        syntax = Syntax(excerpt.code, excerpt.language, target.path)
        suppressions = Suppressions(syntax)
        reported: list[ReviewFinding] = []
        suppressed: list[ReviewFinding] = []
        for finding in report.findings:
            # Taken for hidden findings too, so that a threshold renumbers no duplicate.
            fingerprint = prints.take(finding, syntax)
            if settings.reports(finding):
                hidden = settings.suppressions and suppressions.cover(finding)
                placed = _placed(finding, excerpt, fingerprint, syntax.lines[finding.line - 1])
                (suppressed if hidden else reported).append(placed)
        return Review(tuple(reported), gaps, tuple(suppressed))


def _placed(finding: Finding, excerpt: Excerpt, fingerprint: str, code: str) -> ReviewFinding:
    start, end = excerpt.place(finding.line), excerpt.place(finding.end_line)
    moved = replace(
        finding,
        line=start.line,
        column=finding.column + start.indent,
        end_line=end.line,
        end_column=finding.end_column + end.indent,
        trace=tuple(_placed_step(step, excerpt, finding.path) for step in finding.trace),
    )
    return ReviewFinding(
        **{field.name: getattr(moved, field.name) for field in fields(Finding)},
        fingerprint=fingerprint,
        snippet=code[:_SNIPPET_CHARACTERS],
        cell=start.cell,
        cell_line=start.cell_line,
    )


def _placed_step(step: Step, excerpt: Excerpt, path: str) -> Step:
    if step.path != path:
        return replace(step, path=spelled_like(path, step.path))
    place = excerpt.place(step.line)
    return Step(step.path, place.line, f"{step.message} ({place})" if place.cell else step.message)


def _placed_gap(gap: NotChecked, excerpt: Excerpt, target: Target) -> NotChecked:
    reason = re.sub(r"\bline (\d+)", lambda line: str(excerpt.place(int(line[1]))), gap.reason)
    if target.hunks:
        reason += " (only the diff's hunks were read: apply it to check the whole file)"
    elif excerpt.places and reason == gap.reason and "line" not in reason:
        reason += f" (the code from {excerpt.place(1)})"
    return NotChecked(gap.path, reason)
