"""The library's front door."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from mendgate import config
from mendgate.analysis import SUPPORTED, language_named
from mendgate.config import Settings
from mendgate.errors import InputError
from mendgate.evidence import Subject
from mendgate.files import read_text
from mendgate.hunt import CriticSettings
from mendgate.hunt.files import FileCritic
from mendgate.parts import Parts
from mendgate.review import Review, ReviewSettings, review_text
from mendgate.review.reviewer import Job, Reviewer
from mendgate.sandbox import parse_suite
from mendgate.types import Answer, Critic, Event, Finding, Message, Model, Suite, Verdict

Request = str | Sequence[Message]


class Mendgate:
    """The pipeline, with its models and sandbox kept warm until it is closed.

    `settings` defaults to `mendgate.toml` and the `MENDGATE_*` variables. A model given here takes
    the place of the one that the settings name; `critics` join those that the settings name.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        model: Model | None = None,
        critic_model: Model | None = None,
        judge_model: Model | None = None,
        critics: Sequence[Critic] = (),
    ) -> None:
        self._parts = Parts(
            settings or config.load(Settings),
            model=model,
            critic_model=critic_model,
            judge_model=judge_model,
            critics=critics,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._parts.aclose()

    async def generate(
        self,
        request: Request,
        *,
        tests: str | Path | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> Answer:
        """Answer a prompt or a conversation. `tests` is their source, or the path of a file."""
        messages, suite = _messages(request), _suite(tests)
        return await self._parts.pipeline(on_event=on_event).generate(messages, suite)

    async def screen(self, request: Request, *, code: str | None = None) -> Verdict:
        """Judge a prompt or a conversation, without answering it."""
        return await self._parts.pipeline().gate.screen(_messages(request), code)

    async def mend(
        self,
        code: str,
        *,
        language: str = "python",
        path: str = "code",
        wanted: Callable[[Finding], bool] | None = None,
    ) -> Answer:
        """Repair the findings in existing code, or those that `wanted` picks. It is never run."""
        subject = Subject(language=_known(language), path=path, fragment=True, wanted=wanted)
        return await self._parts.pipeline().mend_existing(code, subject)

    async def find_bugs(
        self,
        code: str,
        *,
        language: str = "python",
        tests: str | Path | None = None,
        thoroughness: float | None = None,
    ) -> Review:
        """The analyser's findings and the critic's highlights. Python is run in the sandbox."""
        settings = config.load(CriticSettings, "critic", thoroughness=thoroughness)
        reviewer = Reviewer(Job(ReviewSettings(), Path(), follow_imports=False))
        critic = FileCritic(self._parts.hunter(settings), reviewer, Path(), _suite(tests))
        review = await asyncio.to_thread(review_text, code, _known(language))
        return await critic.criticised(review, lambda _: None)


def _known(language: str) -> str:
    if known := language_named(language):
        return known
    raise InputError(f"Unknown language {language!r}: choose from {', '.join(SUPPORTED)}.")


def _messages(request: Request) -> Sequence[Message]:
    messages = [Message("user", request)] if isinstance(request, str) else request
    if not any(message.role == "user" and message.content.strip() for message in messages):
        raise InputError("The prompt is empty: say what code you want.")
    try:
        "".join(message.content for message in messages).encode()
    except UnicodeEncodeError:
        raise InputError(
            "The prompt is not valid Unicode: check the terminal's encoding."
        ) from None
    return messages


def _suite(tests: str | Path | None) -> Suite | None:
    if isinstance(tests, Path):
        return parse_suite(read_text(tests), tests.name)
    return None if tests is None else parse_suite(tests, "tests.py")
