"""`mendgate review --fix`: each file's findings, and then its highlights, go through repair."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from pathlib import Path

import typer

from mendgate.analysis import SUPPORTED
from mendgate.cli.findings import one_line
from mendgate.cli.output import printable
from mendgate.cli.review_critic import Criticism
from mendgate.cli.review_report import counted
from mendgate.config import Settings
from mendgate.evidence import Subject
from mendgate.hunt.mending import HighlightMender
from mendgate.models.metered import Meter, MeteredModel
from mendgate.parts import Parts
from mendgate.review import Review, ReviewFinding, ReviewSettings
from mendgate.review.baseline import read_baseline, without_accepted
from mendgate.review.kinds import kind_of, kind_of_script
from mendgate.review.project import lies_within, project_root
from mendgate.review.records import CannotCheckError, Excerpt, Scope, Target, combined
from mendgate.review.reviewer import Job, Reviewer
from mendgate.review.rewrites import Rewrite, leaves_alone, saved_like
from mendgate.review.source_files import decode, read_bytes
from mendgate.types import Finding, Highlight

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@dataclass(frozen=True)
class Fixer:
    settings: ReviewSettings
    pipeline: Settings
    criticism: Criticism | None
    write: bool
    of_diff: bool
    diff_to_stderr: bool

    def fix(self, review: Review) -> Review:
        """Show each repair, and give the review as the files then stand."""
        return (
            asyncio.run(self._fix_all(review)) if review.findings or review.highlights else review
        )

    async def _fix_all(self, review: Review) -> Review:
        standing = [replace(review, findings=(), highlights=())]
        async with aclosing(Parts(self.pipeline)) as parts:
            paths = [each.path for each in review.findings] + [h.path for h in review.highlights]
            for path in dict.fromkeys(paths):
                found = Review(
                    tuple(each for each in review.findings if each.path == path),
                    highlights=tuple(each for each in review.highlights if each.path == path),
                )
                try:
                    standing.append(await self._fix_file(parts, path, found))
                except CannotCheckError as error:
                    _say(path, f"not repaired: {error}")
                    standing.append(found)
        return combined(standing)

    async def _fix_file(self, parts: Parts, path: str, found: Review) -> Review:
        data, language = self._read(path)
        rewrite, left = Rewrite(path, data, data, decode(data, language).encoding), found
        refusal = CannotCheckError("no revision passed the checks")
        if found.findings:
            try:
                rewrite, findings = await self._repair(parts, rewrite, language, found.findings)
                left = replace(left, findings=findings)
            except CannotCheckError as error:
                refusal = error
        if found.highlights:
            rewrite, highlights = await self._heed(parts, rewrite, language, found.highlights)
            left = replace(left, highlights=highlights)
        if rewrite.after == data:
            raise refusal
        self._show(rewrite)
        if self.write:
            rewrite.write()
        counts = [
            f"{max(0, len(before) - len(after))} of {counted(len(before), noun)}"
            for before, after, noun in (
                (found.findings, left.findings, "finding"),
                (found.highlights, left.highlights, "highlight"),
            )
            if before
        ]
        outcome = "written" if self.write else "add --write to save it"
        _say(path, f"repaired {' and '.join(counts)}; {outcome}")
        return left if self.write else found

    async def _repair(
        self, parts: Parts, file: Rewrite, language: str, found: Sequence[ReviewFinding]
    ) -> tuple[Rewrite, tuple[ReviewFinding, ...]]:
        """The file's best version, and the findings that remain in it."""
        path, source, root = file.path, decode(file.before, language), project_root()
        reviewer = Reviewer(Job(self.settings, root, root if self.of_diff else None))
        accepted = read_baseline(self.settings.baseline)

        def review(text: str) -> Review:
            return without_accepted(reviewer.review(Target(path, language, text=text)), accepted)

        before = review(source.text)
        wanted = set(map(_spot, found))
        if not wanted <= set(map(_spot, before.findings)):
            raise CannotCheckError("the file is not the version that was reviewed")
        _say(path, f"repairing {counted(len(found), 'finding')}")
        subject = Subject(
            language=language, path=path, fragment=True, wanted=lambda f: _spot(f) in wanted
        )
        answer = await parts.pipeline().mend_existing(source.text, subject)
        setbacks = [gap.reason for gap in answer.not_checked if gap.path != path]
        for setback in dict.fromkeys(setbacks):
            _say(path, setback)
        others = {f.fingerprint for f in before.findings if _spot(f) not in wanted}
        reason = "no revision passed the checks"
        for attempt in reversed([each for each in answer.attempts[1:] if not each.objection]):
            code = attempt.version.code
            if not leaves_alone((*before.suppressed, *before.baselined), source.text, code):
                reason = "the revision changed a suppressed or baselined finding"
                continue
            try:
                rewrite = replace(file, after=saved_like(source, code))
            except UnicodeEncodeError:
                reason = f"the revision cannot be saved as {source.encoding}"
                continue
            after = review(decode(rewrite.after, language).text)
            remaining = tuple(f for f in after.findings if f.fingerprint not in others)
            if len(remaining) < len(found) and len(after.not_checked) <= len(before.not_checked):
                return rewrite, remaining
        raise CannotCheckError(reason)

    async def _heed(
        self, parts: Parts, file: Rewrite, language: str, highlights: Sequence[Highlight]
    ) -> tuple[Rewrite, tuple[Highlight, ...]]:
        """The file with its highlights mended, and those that remain."""
        assert self.criticism, "only the critic makes highlights"
        source = decode(file.after, language)
        critic = self.criticism.on_files(parts, self.settings, self.of_diff)
        scope = Scope(Target(file.path, language))
        mender = HighlightMender(
            parts.examiner,
            MeteredModel(parts.generator, Meter()),
            critic.program(Excerpt(source.text, language), scope, Review()),
            self.criticism.settings.run,
            self.pipeline.max_tokens,
        )
        results = await mender.mend(highlights)
        for result in results:
            _say(f"{file.path}:{result.highlight.line}", result.note)
        try:
            file = replace(file, after=saved_like(source, mender.program.code))
        except UnicodeEncodeError:
            raise CannotCheckError(f"the revision cannot be saved as {source.encoding}") from None
        return file, tuple(result.highlight for result in results if not result.mended)

    def _read(self, path: str) -> tuple[bytes, str]:
        """A file's bytes and language. A diff or a link may name a file that is not the user's."""
        file = Path(path)
        if (self.of_diff or file.is_symlink()) and not lies_within(project_root(), file):
            raise CannotCheckError("it is outside the project")
        data = read_bytes(file, kind_of(path) or "")
        language = kind_of(path) or kind_of_script(data[:256].decode(errors="replace"))
        if language is None or language not in SUPPORTED:
            raise CannotCheckError("notebooks and Markdown are reviewed, but not rewritten")
        return data, language

    def _show(self, rewrite: Rewrite) -> None:
        stream = sys.stderr if self.diff_to_stderr else sys.stdout
        if not stream.isatty():
            typer.echo(rewrite.diff(), nl=False, err=self.diff_to_stderr)
            return
        for line in rewrite.diff().splitlines():
            text = printable(line.decode(errors="replace"))
            typer.secho(text, fg=_COLOURS.get(text[:1]), err=self.diff_to_stderr)


def _spot(finding: Finding) -> tuple[str, int, int]:
    return finding.rule, finding.line, finding.column


def _say(path: str, message: str) -> None:
    typer.echo(one_line(f"{path}: {message}"), err=True)
