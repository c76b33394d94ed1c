"""One program's review: run it, search for critiques of each piece, and prove what can be."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from mendgate.errors import ContextWindowError, ModelError
from mendgate.hunt import proofs
from mendgate.hunt.beam import Beam, Candidate, best_of
from mendgate.hunt.checks import Checks
from mendgate.hunt.pieces import PIECE_BYTES, Piece, pieces_of
from mendgate.hunt.program import Program
from mendgate.types import Highlight, Sandbox

# What a run is worth to the opinions on the same piece, in the reward's log-odds.
_WHEN_UNEXPLAINED = 4.0
_WHEN_SETTLED = -1.5
_PIECES_AT_ONCE = 4


@dataclass(frozen=True)
class Search:
    """What the beam found in one piece."""

    candidates: tuple[Candidate, ...]
    lean: float = 0
    """How much likelier the runs make it that a bug is still to be found there."""


@dataclass(frozen=True)
class Hunt:
    """All that was found. Choosing from it, at any thoroughness, needs no model."""

    proven: tuple[Highlight, ...] = ()
    searches: tuple[Search, ...] = ()
    gaps: tuple[str, ...] = ()
    """What the critic could not review, and why."""
    not_run: str = ""
    """Why no run could prove anything, or not all that it might."""

    def highlights(self, thoroughness: float = 0) -> list[Highlight]:
        taken = {line for highlight in self.proven for line in highlight.lines}
        opinions = [
            highlight
            for search in self.searches
            for highlight in best_of(search.candidates, thoroughness + search.lean)
            if taken.isdisjoint(highlight.lines)
        ]
        return sorted([*self.proven, *opinions], key=lambda highlight: highlight.line)


@dataclass(frozen=True)
class Hunter:
    beam: Beam
    sandbox: Sandbox

    async def hunt(self, program: Program, most_pieces: int | None = None) -> Hunt:
        pieces, too_long = pieces_of(program)
        gaps = [f"{_named(lines)} would not fit in {PIECE_BYTES:,} bytes" for lines in too_long]
        limit = self.beam.settings.most_pieces if most_pieces is None else most_pieces
        if pieces[limit:]:
            gaps.append(f"the code from line {pieces[limit].first} on is past `most_pieces`")
            del pieces[limit:]
        checks = Checks(self.sandbox, program)
        if program.language != "python":
            checks.not_run = "only Python is run"
        elif not self.beam.settings.run:
            checks.not_run = "runs are switched off"
        runs = not checks.not_run
        if runs and pieces:
            await checks.start()

        turns = asyncio.Semaphore(_PIECES_AT_ONCE)

        async def search(piece: Piece) -> tuple[list[Candidate], list[Highlight]]:
            try:
                async with turns:
                    candidates = await self.beam.candidates(piece, _failures_in(piece, checks))
                    if not runs or checks.failures or checks.not_run:
                        return candidates, []
                    claims = _claims(candidates)
                    return candidates, await proofs.by_inputs(
                        checks, self.beam.model, piece, claims
                    )
            except (ModelError, ContextWindowError) as error:
                gaps.append(f"the critic failed on {_named(piece.lines)}: {error}")
                return [], []

        found = await asyncio.gather(*map(search, pieces))
        claims = _claims([each for candidates, _ in found for each in candidates])
        proven = [
            *await proofs.Diagnosis(checks, pieces, claims, self.beam.score).highlights(),
            *(highlight for _, crashes in found for highlight in crashes),
            *proofs.by_taint(claims, program.findings),
        ]
        searches = [
            Search(_on_changes(candidates, program), _lean(piece, proven, checks))
            for piece, (candidates, _) in zip(pieces, found, strict=True)
        ]
        once = {highlight.line: highlight for highlight in reversed(proven)}
        return Hunt(tuple(once.values()), tuple(searches), tuple(gaps), checks.not_run)


def _claims(candidates: Sequence[Candidate]) -> list[Highlight]:
    distinct = dict.fromkeys(highlight for candidate in candidates for highlight in candidate)
    return sorted(distinct, key=lambda highlight: -highlight.reward)


def _failures_in(piece: Piece, checks: Checks) -> list[str]:
    return [detail for detail in checks.failures.values() if proofs.concerns(detail, piece)][:2]


def _lean(piece: Piece, proven: Sequence[Highlight], checks: Checks) -> float:
    own = [highlight for highlight in proven if highlight.line in piece.lines]
    if any(highlight.comment == proofs.UNEXPLAINED for highlight in own):
        return _WHEN_UNEXPLAINED
    return _WHEN_SETTLED if own or checks.passes_in(piece.text) else 0


def _on_changes(candidates: Sequence[Candidate], program: Program) -> tuple[Candidate, ...]:
    """In a diff, an opinion on a line that nobody touched is beside the point."""
    changed = program.changed
    return tuple(
        tuple(each for each in candidate if changed is None or not changed.isdisjoint(each.lines))
        for candidate in candidates
    )


def _named(lines: range) -> str:
    return f"lines {lines.start} to {lines.stop - 1}" if len(lines) > 1 else f"line {lines.start}"
