"""The critic on each file of a review."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from mendgate.analysis import SUPPORTED
from mendgate.hunt import neighbours
from mendgate.hunt.hunter import Hunter
from mendgate.hunt.program import Program
from mendgate.review import Review
from mendgate.review.records import CannotCheckError, Excerpt, Scope, combined
from mendgate.review.reviewer import Reviewer
from mendgate.types import Highlight, NotChecked, Suite


@dataclass(frozen=True)
class FileCritic:
    hunter: Hunter
    reviewer: Reviewer
    root: Path
    tests: Suite | None = None

    async def criticised(self, review: Review, progress: Callable[[str], None]) -> Review:
        """The analyser's review, with highlights."""
        parts, settings = [review], self.hunter.beam.settings
        room = settings.most_pieces
        for number, scope in enumerate(review.scopes, 1):
            path = scope.target.path
            progress(f"Critic: {path} ({number} of {len(review.scopes)})")
            try:
                excerpts = self.reviewer.excerpts(scope.target)
            except CannotCheckError:
                continue  # The analyser has said why.
            for excerpt in excerpts:
                hunt = await self.hunter.hunt(self.program(excerpt, scope, review), room)
                room -= len(hunt.searches)
                highlights = [
                    _placed(h, excerpt, path) for h in hunt.highlights(settings.thoroughness)
                ]
                gaps = [NotChecked(path, gap) for gap in hunt.gaps]
                unrun = [NotChecked(path, hunt.not_run)] if hunt.not_run else []
                if self.tests and settings.run and excerpt.language == "python":
                    gaps, unrun = gaps + unrun, []  # These runs were asked for.
                parts.append(
                    Review((), tuple(gaps), highlights=tuple(highlights), not_run=tuple(unrun))
                )
        return combined(parts)

    def program(self, excerpt: Excerpt, scope: Scope, review: Review) -> Program:
        target, code = scope.target, excerpt.code
        inward = {excerpt.place(n).line: n for n in range(1, code.count("\n") + 2)}
        findings = tuple(
            replace(finding, line=inward[finding.line])
            for finding in review.findings
            if finding.path == target.path and finding.line in inward
        )
        changed = scope.changed and frozenset(inward[n] for n in scope.changed if n in inward)
        program = Program(code, excerpt.language, target.path, findings=findings, changed=changed)
        if excerpt.language == "python" and not excerpt.places:
            program = replace(program, tests=self.tests)
        if target.text is not None or target.hunks or target.kind not in SUPPORTED:
            return program
        path = Path(target.path)
        if excerpt.language != "python":
            return replace(program, neighbours=neighbours.beside(path, excerpt.language, self.root))
        tests = self.tests.source if self.tests else ""
        own, modules = neighbours.imported_by(path, code, tests, self.root)
        return replace(program, import_path=own, neighbours=modules)


def _placed(highlight: Highlight, excerpt: Excerpt, path: str) -> Highlight:
    line, end_line = (excerpt.place(n).line for n in (highlight.line, highlight.end_line))
    return replace(highlight, path=path, line=line, end_line=end_line)
