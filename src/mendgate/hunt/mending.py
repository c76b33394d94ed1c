"""Repair from highlights. A change stands only if the analyser and the runs find it no worse."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mendgate.errors import ContextWindowError, ModelError
from mendgate.evidence import Examiner, Subject, objection
from mendgate.hunt.checks import Checks
from mendgate.hunt.claims import located
from mendgate.hunt.pieces import Piece, pieces_of
from mendgate.hunt.program import Program, with_lines
from mendgate.prompts import render
from mendgate.repair.revision import write
from mendgate.types import Highlight, Message, Model, Version


@dataclass(frozen=True)
class Result:
    highlight: Highlight
    mended: bool
    note: str


@dataclass
class HighlightMender:
    """`program` is the best version so far."""

    examiner: Examiner
    model: Model
    program: Program
    runs: bool = True
    max_tokens: int | None = None

    async def mend(self, highlights: Sequence[Highlight]) -> list[Result]:
        """From the last line up, so that a change moves no highlight that is still to come."""
        results = []
        for highlight in sorted(highlights, key=lambda each: -each.line):
            try:
                results.append(Result(highlight, *await self._mend(highlight)))
            except (ModelError, ContextWindowError) as error:
                results.append(Result(highlight, False, str(error)))
        return results[::-1]

    async def _mend(self, highlight: Highlight) -> tuple[bool, str]:
        code, language = self.program.code, self.program.language
        if not (now := located(highlight.quote, "", Piece(code), near=highlight.line)):
            return False, "the quoted code has already changed"
        if highlight.replacement is not None:
            return await self._offer(with_lines(code, now.lines, highlight.replacement), highlight)
        pieces, _ = pieces_of(replace(self.program, changed=frozenset(now.lines)))
        if not pieces:
            return False, "it is not on code that the model can be shown"
        piece, plain = pieces[0], textwrap.dedent(pieces[0].text)
        question = render("hunt", "mend", piece=piece, code=plain, highlight=highlight)
        like = Version(code=plain, language=language)
        revision = await write(
            self.model, [Message("user", question)], like, max_tokens=self.max_tokens
        )
        if revision.truncated or not revision.code:
            return False, "the model gave no whole revision"
        indent = piece.text.partition("\n")[0].removesuffix(plain.partition("\n")[0])
        text = textwrap.indent(textwrap.dedent(revision.code).strip("\n"), indent)
        return await self._offer(with_lines(code, piece.lines, text), highlight)

    async def _offer(self, code: str, highlight: Highlight) -> tuple[bool, str]:
        subject = Subject(language=self.program.language, path=self.program.path, fragment=True)
        best = await self.examiner.examine(self.program.code, subject)
        revision = await self.examiner.examine(code, subject, "model", best)
        if against := objection(best, revision, tie_wins=True):
            return False, f"the revision was rejected: {against}"
        checks = Checks(self.examiner.sandbox, self.program)
        if self.runs and self.program.language == "python":
            await checks.start()
        results = await checks.of(code)
        if checks.breaks(results):
            return False, "the revision was rejected: it breaks a test that passed"
        cured = sum(not results[test] for test in checks.failures)
        if checks.failures and highlight.proof and not cured:
            return False, "the revision was rejected: the tests still fail"
        self.program = replace(self.program, code=code)
        if cured:
            return True, f"{cured} of {len(checks.failures)} failing tests now pass"
        return True, "no test shows that it is better: read the change"
