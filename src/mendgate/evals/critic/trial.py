"""Each kind of critic on one program."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from random import Random

import msgspec

from mendgate.hunt import CriticSettings, Hunt
from mendgate.hunt.beam import value_of
from mendgate.hunt.claims import prompted_critique
from mendgate.hunt.pieces import pieces_of
from mendgate.jobs import Station
from mendgate.training.bugs.preferences import Preference, from_bug, piece_with
from mendgate.training.bugs.records import Bug
from mendgate.types import Highlight


def sample(sets: Iterable[Sequence[Bug]], count: int) -> list[Bug]:
    """From each set in turn, in a fixed random order, so that a larger sample extends a smaller."""
    shuffled = [Random(0).sample(bugs, len(bugs)) for bugs in sets]
    mixed = chain.from_iterable(zip_longest(*shuffled))
    return [bug for bug in mixed if bug and bug.fixes()][:count]


@dataclass(frozen=True)
class Seen:
    prompted: tuple[Highlight, ...]
    unrun: Hunt
    untested: Hunt
    """With the runs that need no tests: the docstrings' examples, and the critic's inputs."""
    tested: Hunt
    orderings: tuple[tuple[str, bool], ...]
    """For each even pair of critiques, its source and whether the reward model put it right."""


@dataclass(frozen=True)
class Trial:
    bug: Bug
    correct: bool
    settings: CriticSettings
    reward_digest: str

    async def run(self, station: Station) -> Seen:
        hunter = station.hunter(self.settings)
        reader = station.hunter(msgspec.structs.replace(self.settings, run=False))
        program = self.bug.program(correct=self.correct)
        prompted = [
            highlight
            for piece in pieces_of(program)[0]
            for highlight in await prompted_critique(hunter.beam.model, piece)
        ]
        unrun, untested = await reader.hunt(program), await hunter.hunt(program)
        tested = await hunter.hunt(self.bug.program(correct=self.correct, tested=True))
        orderings = []
        for pair in () if self.correct else self._even_pairs([unrun, untested, tested], prompted):
            scored = await hunter.beam.score(pair.piece, [*pair.better, *pair.worse])
            orderings.append(
                (pair.source, value_of(tuple(scored[:1])) > value_of(tuple(scored[1:])))
            )
        return Seen(tuple(prompted), unrun, untested, tested, tuple(orderings))

    def _even_pairs(self, hunts: Sequence[Hunt], prompted: Sequence[Highlight]) -> list[Preference]:
        """At most one from each source, so that the pairs in a row are independent."""
        bug, pairs = self.bug, list(from_bug(self.bug))
        said = [h for hunt in hunts for s in hunt.searches for each in s.candidates for h in each]
        if piece := piece_with(bug):
            own = [each for each in dict.fromkeys([*prompted, *said]) if each.line in piece.lines]
            pairs += [
                Preference(piece, (better,), (worse,), "the critic's own")
                for better in own
                for worse in own
                if bug.is_located_by([better]) and not bug.touches(worse.lines)
            ]
        even = [pair for pair in pairs if pair.is_even and not bug.touches(pair.worse[0].lines)]
        return list({p.source: p for p in Random(bug.code).sample(even, len(even))}.values())
