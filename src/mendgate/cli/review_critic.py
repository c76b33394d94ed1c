"""`mendgate review --critic`: the bug critic, after the analyser."""

from __future__ import annotations

import asyncio
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path

from mendgate import config
from mendgate.cli.output import print_progress
from mendgate.files import read_text
from mendgate.hunt import CriticSettings
from mendgate.hunt.files import FileCritic
from mendgate.parts import Parts
from mendgate.review import Review, ReviewSettings
from mendgate.review.project import project_root
from mendgate.review.reviewer import Job, Reviewer
from mendgate.sandbox import parse_suite
from mendgate.types import Suite


@dataclass(frozen=True)
class Criticism:
    settings: CriticSettings
    tests: Suite | None

    @classmethod
    def asked(cls, thoroughness: float | None, run: bool | None, tests: Path | None) -> Criticism:
        settings = config.load(CriticSettings, "critic", thoroughness=thoroughness, run=run)
        return cls(settings, parse_suite(read_text(tests), tests.name) if tests else None)

    def on_files(self, parts: Parts, reviewing: ReviewSettings, of_diff: bool) -> FileCritic:
        root = project_root()
        reviewer = Reviewer(Job(reviewing, root, root if of_diff else None))
        return FileCritic(parts.hunter(self.settings), reviewer, root, self.tests)

    def add_to(
        self, review: Review, pipeline: config.Settings, reviewing: ReviewSettings, of_diff: bool
    ) -> Review:
        async def criticised() -> Review:
            async with aclosing(Parts(pipeline)) as parts:
                critic = self.on_files(parts, reviewing, of_diff)
                return await critic.criticised(review, print_progress)

        return asyncio.run(criticised())
