"""What a job works with: the pipeline's parts, with every model call cached and charged."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import msgspec

from mendgate import config
from mendgate.errors import MendgateError, RejectedError
from mendgate.hunt import CriticSettings, Hunter
from mendgate.jobs.spending import Purse
from mendgate.models.cached import CachedModel
from mendgate.parts import Parts
from mendgate.pipeline import Pipeline
from mendgate.repair import CHECK_ONLY, Budget
from mendgate.types import Completion, Message, Model, Sampling, Sandbox


@dataclass
class Station:
    parts: Parts
    purse: Purse
    failed_calls: list[MendgateError] = field(default_factory=list)

    @property
    def sandbox(self) -> Sandbox:
        return self.parts.examiner.sandbox

    def pipeline(self, settings: config.Settings, budget: Budget | None = None) -> Pipeline:
        return self.parts.pipeline(settings=settings, budget=budget, through=self._cached)

    def model(self, spec: str | None = None) -> Model:
        return self._cached(self.parts.open(spec) if spec else self.parts.generator())

    def hunter(self, settings: CriticSettings) -> Hunter:
        return self.parts.hunter(settings, self._cached)

    async def first_draft(self, conversation: Sequence[Message], spec: str | None = None) -> str:
        """The code of a reply that the gate admits, as the model wrote it."""
        settings = self.parts.settings
        plain = msgspec.structs.replace(settings, model=spec or settings.model, examples=False)
        pipeline = self.pipeline(plain, CHECK_ONLY)
        answer = await pipeline.generate(conversation)
        if answer.verdict and not pipeline.admits(answer.verdict):
            raise RejectedError(f"The gate did not admit the task. {answer.verdict.reason}")
        return answer.draft

    def _cached(self, model: Model) -> Model:
        return CachedModel(_Charged(model, self), config.home() / "cache" / "calls")


@dataclass(frozen=True)
class _Charged:
    model: Model
    station: Station

    @property
    def name(self) -> str:
        return self.model.name

    async def complete(
        self,
        messages: Sequence[Message],
        sampling: Sampling,
        on_text: Callable[[str], None] | None = None,
    ) -> Completion:
        try:
            self.station.purse.check()
            completion = await self.model.complete(messages, sampling, on_text)
        except MendgateError as error:
            self.station.failed_calls.append(error)
            raise
        self.station.purse.spent += completion.usage
        return completion
