"""Pairs of critiques of the same code, one better than the other."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product
from random import Random

from mendgate.hunt import CriticSettings, Program
from mendgate.hunt.beam import Beam, Candidate
from mendgate.hunt.mutations import mutations_of
from mendgate.hunt.pieces import Piece, pieces_of
from mendgate.hunt.program import text_of
from mendgate.hunt.proofs import undoing
from mendgate.jobs import Station
from mendgate.store.reviews import Comment, StoredReview
from mendgate.store.stored import StoredRun
from mendgate.training.bugs.records import Bug, code_lines
from mendgate.types import Highlight

_DECOYS = 2
_MOST_LINES_FIXED = 3


@dataclass(frozen=True)
class Preference:
    piece: Piece
    better: Candidate
    worse: Candidate
    source: str
    weight: float = 1

    @property
    def is_even(self) -> bool:
        """As many highlights on each side, and about as much text."""
        ours, theirs = (sum(len(h.quote + h.comment) for h in c) for c in (self.better, self.worse))
        is_alike = abs(ours - theirs) <= 0.25 * max(ours, theirs)
        return len(self.better) == len(self.worse) and is_alike


def piece_with(bug: Bug) -> Piece | None:
    lines = [fix.lines.start for fix in bug.fixes()][:1]
    return next((p for p in pieces_of(bug.program())[0] for line in lines if line in p.lines), None)


def from_bug(bug: Bug) -> Iterator[Preference]:
    """The real fix against changes elsewhere, and the real line against others."""
    if not (piece := piece_with(bug)):
        return
    chance, fix = Random(bug.code), bug.fixes()[0]
    if len(fix.lines) > _MOST_LINES_FIXED or fix.lines.stop > piece.lines.stop:
        return
    real = undoing(fix)
    decoys = [
        undoing(replace(each, fault=fix.fault))
        for each in mutations_of(bug.code)
        if each.lines.start in piece.lines and not bug.touches(each.lines)
    ]
    decoys = chance.sample(decoys, len(decoys))
    decoys.sort(key=lambda each: not Preference(piece, (real,), (each,), "").is_even)
    yield from _ranked(piece, [real], decoys[:_DECOYS], "fixes")

    yield from _against_empty_words(piece, bug, real, chance)

    # Spans of the real one's size, or its size alone would give it away.
    spans = [range(n, n + len(fix.lines)) for n in code_lines(bug.code) if n in piece.lines]
    others = [
        _moved(real, bug.code, span)
        for span in spans
        if span.stop <= piece.lines.stop and not bug.touches(span)
    ]
    # A person's words, where there are some, are right about one place only.
    comment = bug.description.replace("`", "'") if bug.origin in ("natural", "person") else ""
    real, *others = (replace(each, comment=comment) for each in (real, *others))
    yield from _ranked(piece, [real], others, "people's critiques" if comment else "lines")


def _against_empty_words(
    piece: Piece, bug: Bug, real: Highlight, chance: Random
) -> Iterator[Preference]:
    """What a critic could say of any code: all of it is wrong, its prose is, or nothing changes."""
    code = code_lines(bug.code)
    prose = [_moved(real, bug.code, range(n, n + 1)) for n in piece.lines if n not in code]
    prose = [each for each in prose if each.quote]
    empty = [
        replace(real, comment=f"A mistake. It should be `{real.quote}`."),
        *(replace(each, comment="") for each in chance.sample(prose, min(1, len(prose)))),
    ]
    if not bug.is_located_by([whole := _moved(real, bug.code, piece.lines)]):
        empty.append(replace(whole, comment=""))
    for each in empty:
        yield Preference(piece, (real,), (each,), "empty words", 1 / len(empty))
    for each in empty[1:]:
        yield Preference(piece, (), (each,), "empty words", 1 / len(empty))


def _moved(highlight: Highlight, code: str, lines: range) -> Highlight:
    quote = text_of(code, lines).strip()
    return replace(highlight, line=lines.start, end_line=lines.stop - 1, quote=quote)


@dataclass(frozen=True)
class CriticSamples:
    """The critic's own highlights on a known bug, which are what the reward model must rank."""

    bug: Bug
    samples: int = 6

    async def run(self, station: Station) -> list[Preference]:
        if not (piece := piece_with(self.bug)):
            return []
        beam = station.hunter(CriticSettings(samples=self.samples, depth=1)).beam
        candidates = await Beam(beam.model, _unscored, beam.settings, beam.obeys_prefix).candidates(
            piece
        )
        said = [highlight for (highlight,) in candidates]
        right = [each for each in said if self.bug.is_located_by([each])]
        wrong = [each for each in said if not self.bug.touches(each.lines)]
        return list(_ranked(piece, right, wrong, "the critic's own"))


async def _unscored(piece: Piece, highlights: Sequence[Highlight]) -> list[Highlight]:
    return list(highlights)


def from_review(review: StoredReview) -> Iterator[Preference]:
    """Comments kept against those removed, and critiques by their overall rating."""
    for piece in pieces_of(Program(review.code, review.language))[0]:
        kept = _within(piece, (c for c in review.comments if c.decision not in ("open", "removed")))
        removed = _within(piece, (c for c in review.comments if c.decision == "removed"))
        yield from _ranked(piece, kept, removed, "reviewers' edits")
        for first, second in permutations(review.critiques, 2):
            better, worse = _within(piece, first.comments), _within(piece, second.comments)
            ours, theirs = first.rating.overall, second.rating.overall
            if ours and theirs and ours > theirs and better != worse:
                yield Preference(piece, better, worse, "ratings")


def bugs_in(reviews: Iterable[StoredReview], runs: Iterable[StoredRun] = ()) -> Iterator[Bug]:
    """People's tampers, and drafts that failed a test until they were repaired."""
    for review in reviews:
        if tamper := review.tamper:
            yield Bug(
                problem=f"review/{review.id}",
                code=review.code,
                correct=tamper.correct,
                tests=review.tests,
                description=tamper.description,
                failure=tamper.failure,
                origin="person",
            )
    for run in runs:
        kept = [attempt.version for attempt in run.answer.attempts if not attempt.objection]
        if kept and kept[0].run.passed < kept[-1].run.passed == kept[-1].run.total:
            yield Bug(
                problem=f"run/{run.id}", code=kept[0].code, correct=kept[-1].code, origin="natural"
            )


def _within(piece: Piece, comments: Iterable[Comment]) -> Candidate:
    return tuple(
        Highlight(line=each.line, end_line=each.end_line, quote=each.quote, comment=each.comment)
        for each in comments
        if each.line in piece.lines
    )


def _ranked(
    piece: Piece, right: Sequence[Highlight], wrong: Sequence[Highlight], source: str
) -> Iterator[Preference]:
    """A right highlight beats silence, which beats a wrong one: that gives the reward its zero."""
    for better, worse in product(right, wrong):
        yield Preference(piece, (better,), (worse,), source, 1 / len(wrong) / len(right))
    share = 1 / max(1, len(right) + len(wrong))
    yield from (Preference(piece, (each,), (), source, share) for each in right)
    yield from (Preference(piece, (), (each,), source, share) for each in wrong)
