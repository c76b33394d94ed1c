"""The work behind the review page: a critique to start from, a person's edits, and repair."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random
from typing import Annotated

import msgspec
from msgspec.structs import replace

from mendgate import config
from mendgate.analysis import SUPPORTED, language_named
from mendgate.errors import InputError, MendgateError
from mendgate.gate import refusal_text
from mendgate.hunt import CriticSettings, Program
from mendgate.hunt.claims import prompted_critique
from mendgate.hunt.mending import HighlightMender
from mendgate.hunt.pieces import pieces_of
from mendgate.hunt.program import text_of
from mendgate.parsing import python_tree
from mendgate.parts import Parts
from mendgate.review.source_files import with_newlines
from mendgate.sandbox import parse_suite
from mendgate.store import Store
from mendgate.store.reviews import Comment, Critique, Rating, StoredReview, Tamper
from mendgate.training.bugs.tampering import Original, times_caught
from mendgate.types import Event, Highlight, Message
from mendgate.web.listing import rows_of
from mendgate.web.live import Report

Code = Annotated[str, msgspec.Meta(max_length=50_000, pattern=r"\S")]


class Submission(msgspec.Struct, frozen=True):
    code: Code
    language: str = "python"
    tests: str = ""


class Tampered(msgspec.Struct, frozen=True):
    correct: Code
    code: Code
    tests: Code
    description: Annotated[str, msgspec.Meta(pattern=r"\S")]


class Edits(msgspec.Struct, frozen=True):
    revision: int
    comments: Annotated[tuple[Comment, ...], msgspec.Meta(max_length=500)]


class Rated(msgspec.Struct, frozen=True):
    number: int
    rating: Rating


@dataclass(frozen=True)
class Desk:
    parts: Parts
    store: Store

    async def open(self, asked: Submission, report: Report, tamper: Tamper | None = None) -> object:
        self._require_store()
        if not (language := language_named(asked.language)):
            raise InputError(f"Unknown language: choose from {', '.join(SUPPORTED)}.")
        review = StoredReview(language=language, code=with_newlines(asked.code), tests=asked.tests)
        settings = config.load(CriticSettings, "critic")
        hunter, program = self.parts.hunter(settings), await self._program(review, not tamper)
        report(Event("critics", "searching for bugs"))
        hunt = await hunter.hunt(program)
        found = _comments(hunt.highlights(settings.thoroughness))
        critiques = [Critique(author="beam", comments=found)]
        if not hunt.gaps:
            report(Event("critics", "writing a second critique, for rating"))
            asked_once = [
                await prompted_critique(hunter.beam.model, p) for p in pieces_of(program)[0]
            ]
            comments = _comments(highlight for each in asked_once for highlight in each)
            critiques.append(Critique(author="prompted", comments=comments))
        gaps = [f"Not checked: {gap}." for gap in hunt.gaps]
        gaps += [f"Not run: {hunt.not_run}"] if hunt.not_run else []
        review = replace(
            review,
            model=hunter.beam.model.name,
            gaps=tuple(gaps),
            comments=found,
            critiques=tuple(critiques),
            tamper=tamper,
        )
        return {"id": (await asyncio.to_thread(self.store.reviews.add, review)).id}

    async def tamper(self, asked: Tampered, report: Report) -> object:
        """A person's bug is proven as any other, and then put to the critic without its tests."""
        self._require_store()
        original, code = (
            Original("page", with_newlines(asked.correct), asked.tests),
            with_newlines(asked.code),
        )
        if not python_tree(code):
            raise InputError("The tampered code is not valid Python.")
        report(Event("evidence", "running the tests on both versions"))
        checks = await original.checks(self.parts.examiner.sandbox)
        if not (failure := next(filter(None, (await checks.of(code)).values()), "")):
            raise InputError("The tampered code passes every test: add one that shows the bug.")
        report(Event("critics", "giving the critic three tries"))
        critic = self.parts.hunter(CriticSettings()).beam.model
        caught = await times_caught(critic, original.tampered(code, failure, asked.description))
        tamper = Tamper(
            correct=original.code, description=asked.description, failure=failure, caught=caught
        )
        return await self.open(Submission(code, tests=asked.tests), report, tamper)

    def save(self, review_id: str, edits: Edits) -> StoredReview:
        def edited(review: StoredReview) -> StoredReview:
            if edits.revision != review.revision:
                raise InputError("This review was changed in another tab: reload the page.")
            comments = tuple(_quoted(comment, review.code) for comment in edits.comments)
            return replace(review, comments=comments, revision=review.revision + 1)

        return self.store.reviews.change(review_id, edited)

    def finish(self, review_id: str) -> StoredReview:
        """The person's critique, as it now stands, joins those to be rated."""

        def finished(review: StoredReview) -> StoredReview:
            comments = _standing(review)
            if any(c.author == "person" and c.comments == comments for c in review.critiques):
                return review
            others = [each for each in review.critiques if each.author != "person"]
            return replace(
                review, critiques=(*others, Critique(author="person", comments=comments))
            )

        return self.store.reviews.change(review_id, finished)

    def rate(self, review_id: str, rated: Rated) -> StoredReview:
        def with_rating(review: StoredReview) -> StoredReview:
            if not 0 <= rated.number < len(review.critiques):
                raise InputError("There is no such critique: reload the page.")
            wanted = _shuffled(review)[rated.number]
            critiques = (
                replace(c, rating=rated.rating) if c is wanted else c for c in review.critiques
            )
            return replace(review, critiques=tuple(critiques))

        return self.store.reviews.change(review_id, with_rating)

    async def repair(self, review_id: str, report: Report) -> object:
        review = await asyncio.to_thread(self.store.reviews.get, review_id)
        if not (comments := _standing(review)):
            raise InputError("There is no comment to repair from: add one.")
        # A person's comment is a request to the model like any other.
        if own := [each.comment for each in comments if each.decision in ("added", "edited")]:
            report(Event("gate", "screening the comments"))
            pipeline = self.parts.pipeline()
            verdict = await pipeline.gate.screen([Message("user", "\n".join(own))], review.code)
            if not pipeline.admits(verdict):
                raise MendgateError(refusal_text(verdict))
        report(Event("repair", f"{len(comments)} to go through"))
        mender = HighlightMender(
            self.parts.examiner,
            self.parts.generator(),
            await self._program(review),
            config.load(CriticSettings, "critic").run,
            self.parts.settings.max_tokens,
        )
        results = await mender.mend([_highlight(comment) for comment in comments])
        code = mender.program.code
        return {
            "code": code,
            "rows": rows_of(review.code, code, review.language),
            "results": results,
        }

    async def _program(self, review: StoredReview, tested: bool = True) -> Program:
        suite = parse_suite(review.tests, "tests.py") if tested and review.tests.strip() else None
        analyse = self.parts.examiner.analyser.analyse
        report = await asyncio.to_thread(analyse, review.code, review.language, "code")
        findings = tuple(finding for finding in report.findings if finding.notable)
        return Program(review.code, review.language, tests=suite, findings=findings)

    def _require_store(self) -> None:
        if not self.store.enabled:
            raise InputError("Reviews are saved as you go, and the store is off: switch it on.")


def blind(review: StoredReview) -> object:
    """The critiques without their authors, their proofs or their order."""
    critiques = [
        {
            "comments": [
                {"line": c.line, "quote": c.quote, "comment": c.comment} for c in each.comments
            ],
            "rating": each.rating,
        }
        for each in _shuffled(review)
    ]
    rows = rows_of(review.code, review.code, review.language)
    bug = review.tamper and review.tamper.description
    return {"id": review.id, "rows": rows, "bug": bug, "critiques": critiques}


def _shuffled(review: StoredReview) -> list[Critique]:
    return sorted(review.critiques, key=lambda each: Random(review.id + each.author).random())


def _standing(review: StoredReview) -> tuple[Comment, ...]:
    return tuple(comment for comment in review.comments if comment.decision != "removed")


def _quoted(comment: Comment, code: str) -> Comment:
    """A quote always comes from the code."""
    text = text_of(code, range(comment.line, comment.end_line + 1))
    if not text.strip():
        raise InputError(f"There is no code on line {comment.line} to comment on.")
    return (
        comment if comment.quote and comment.quote in text else replace(comment, quote=text.strip())
    )


def _comments(highlights: Iterable[Highlight]) -> tuple[Comment, ...]:
    return tuple(msgspec.convert(each, Comment, from_attributes=True) for each in highlights)


def _highlight(comment: Comment) -> Highlight:
    """A person who rewrote the comment may not want the fix that came with it."""
    wanted = replace(comment, replacement=None) if comment.decision == "edited" else comment
    return msgspec.convert(wanted, Highlight, from_attributes=True)
