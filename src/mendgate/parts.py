"""The parts that outlive a request, and the wiring of a pipeline from them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING

from mendgate.analysis import Analyser
from mendgate.config import Settings
from mendgate.critics import Panel, load_critics
from mendgate.errors import InputError
from mendgate.evidence import Examiner
from mendgate.gate import Gate
from mendgate.models import OpenModel, check_spec, is_hosted, open_model
from mendgate.models.metered import Meter, MeteredModel
from mendgate.pipeline import Pipeline
from mendgate.repair import Budget, Mender, budget_for
from mendgate.repair.pairs import read_pairs
from mendgate.sandbox import open_sandbox
from mendgate.sandbox.interpreter import find_interpreter
from mendgate.types import Critic, Effort, Event, Model

if TYPE_CHECKING:
    from mendgate.hunt import CriticSettings, Hunter
    from mendgate.hunt.reward import RewardModel


class Parts:
    """Models, analyser and sandbox. Each starts when it is first needed."""

    def __init__(
        self,
        settings: Settings,
        *,
        model: Model | None = None,
        critic_model: Model | None = None,
        judge_model: Model | None = None,
        critics: Sequence[Critic] = (),
    ) -> None:
        check_settings(settings, has_judge=judge_model is not None)
        self.settings = settings
        self._generator, self._critic_model, self._judge_model = model, critic_model, judge_model
        self._named_critics, self._own_critics = load_critics(settings.critics), tuple(critics)
        self._opened: dict[str, OpenModel] = {}
        self._rewards: dict[str | None, RewardModel] = {}
        self.examiner = Examiner(
            Analyser(),
            open_sandbox(python=settings.python, timeout=settings.test_timeout),
            partial(_is_installed, find_interpreter(settings.python).paths),
        )

    def generator(self) -> Model:
        return self._generator or self.open(self.settings.model)

    def pipeline(
        self,
        *,
        generator: Model | None = None,
        effort: Effort | None = None,
        budget: Budget | None = None,
        on_event: Callable[[Event], None] | None = None,
        settings: Settings | None = None,
        through: Callable[[Model], Model] = lambda model: model,
    ) -> Pipeline:
        """A pipeline for one request. Roles without a model of their own use its generator.

        An experiment may vary the `settings`, and send every call `through` a cache.
        """
        critics = load_critics(settings.critics) if settings else self._named_critics
        settings, meter = settings or self.settings, Meter()
        effort = effort or settings.effort
        report = on_event or (lambda _: None)

        def role(given: Model | None = None, spec: str | None = None) -> Model:
            def opened() -> Model:
                own = given or (self.open(spec) if spec else generator or self._generator)
                return through(own or self.open(settings.model))

            return MeteredModel(opened, meter)

        critic, second = (
            role(self._critic_model, settings.critic_model),
            settings.indict_second_model,
        )
        return Pipeline(
            settings=settings,
            generator=role(),
            gate=Gate(
                settings=settings,
                effort=effort,
                critic=critic,
                judge=role(self._judge_model, settings.judge_model),
            ),
            mender=Mender(
                examiner=self.examiner,
                panel=Panel((*critics, *self._own_critics), critic),
                model=role(),
                second_model=role(spec=second) if second else None,
                budget=budget or budget_for(settings, effort),
                settings=settings,
                meter=meter,
                report=report,
            ),
            meter=meter,
            report=report,
        )

    def hunter(
        self, settings: CriticSettings, through: Callable[[Model], Model] = lambda model: model
    ) -> Hunter:
        """The bug critic, on the critics' model."""
        from mendgate.hunt import Hunter
        from mendgate.hunt.beam import Beam

        spec = self.settings.critic_model
        given = self._critic_model or (None if spec else self._generator)
        spec = spec or self.settings.model
        obeys_prefix = self.settings.prefill or not (given or is_hosted(spec))
        model = through(given or self.open(spec))
        beam = Beam(model, self.reward(settings.reward).score, settings, obeys_prefix)
        return Hunter(beam, self.examiner.sandbox)

    def reward(self, path: str | None = None) -> RewardModel:
        from mendgate.hunt.reward import RewardModel

        return self._rewards.setdefault(path, RewardModel(path, self.settings.threads))

    async def aclose(self) -> None:
        self.examiner.sandbox.close()
        while self._opened:
            await self._opened.popitem()[1].aclose()

    def open(self, spec: str) -> Model:
        if spec not in self._opened:
            self._opened[spec] = open_model(spec, self.settings)
        return self._opened[spec]


def check_settings(settings: Settings, *, has_judge: bool = False) -> None:
    """Refuse what would otherwise fail only after a model had been at work."""
    specs = (settings.critic_model, settings.judge_model, settings.indict_second_model)
    for spec in (settings.model, *filter(None, specs)):
        check_spec(spec)
    if settings.strategy == "ethosintel" and not (has_judge or settings.judge_model):
        raise InputError(
            "The ethosintel strategy needs --judge-model: "
            "tune one with `mendgate train judge --causal`, or name a strong model."
        )
    budget_for(settings, settings.effort)
    if settings.strategy == "aupair":
        read_pairs(settings.pairs)


def _is_installed(paths: Sequence[str], module: str) -> bool:
    """Whether the Python that runs the tests has a module. Nothing is imported."""
    name = module.partition(".")[0]
    return name in sys.stdlib_module_names or PathFinder.find_spec(name, paths) is not None
