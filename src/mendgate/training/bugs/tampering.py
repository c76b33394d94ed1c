"""Putting a subtle bug into working code, and proving it with a failing test."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from mendgate.errors import RejectedError
from mendgate.hunt.checks import Checks
from mendgate.hunt.claims import located, prompted_critique
from mendgate.hunt.mutations import Mutation, mutations_of
from mendgate.hunt.pieces import Piece, pieces_of
from mendgate.hunt.program import Program, text_of
from mendgate.hunt.proofs import undoing
from mendgate.jobs import Station
from mendgate.parsing import python_tree
from mendgate.prompts import render
from mendgate.sandbox import parse_suite
from mendgate.training.bugs.records import Bug
from mendgate.types import Message, Model, Sampling, Sandbox

SAMPLES = 3
"""A tamper is adversarial if the critic misses it in one of this many critiques."""
_MOST_MUTATIONS = 80
_MODEL_TRIES = 4
_TOKENS = 160
_PROPOSAL = re.compile(r"Line: *`(.+?)`\s*Changed: *`(.*?)`(?:\s*Bug: *(.+))?")
# Anyone who runs the code once would see these.
_BLATANT = re.compile(r"NameError|UnboundLocalError|TypeError|AttributeError|not run|was killed")


@dataclass(frozen=True)
class Original:
    """Working code, and the tests that a tamper must fail."""

    problem: str
    code: str
    tests: str

    async def checks(self, sandbox: Sandbox) -> Checks:
        program = Program(self.code, tests=parse_suite(self.tests, "tests.py"))
        checks = Checks(sandbox, program, examples=False)
        await checks.start()
        if reason := checks.not_run or next(iter(checks.failures.values()), ""):
            raise RejectedError(
                f"The code must pass its tests before it is tampered with: {reason}"
            )
        return checks

    def tampered(self, code: str, failure: str, description: str) -> Bug:
        bug = Bug(problem=self.problem, code=code, correct=self.code, tests=self.tests)
        lines = [line for fix in bug.fixes() for line in fix.lines] or [1]
        return replace(
            bug, line=min(lines), end_line=max(lines), description=description, failure=failure
        )


@dataclass(frozen=True)
class Tampering:
    original: Original
    by: Literal["syntax", "model"] = "syntax"
    count: int = 1
    adversarial: bool = False

    async def run(self, station: Station) -> list[Bug]:
        checks = await self.original.checks(station.sandbox)
        bugs: list[Bug] = []
        async for mutation in self._by_model(station) if self.by == "model" else self._by_syntax():
            code = mutation.applied_to(self.original.code)
            if not python_tree(code) or any(bug.code == code for bug in bugs):
                continue
            failures = list(filter(None, (await checks.of(code)).values()))
            if not failures or any(map(_BLATANT.search, failures)):
                continue
            bug = self.original.tampered(code, failures[0], _description(mutation))
            bug = replace(bug, origin=self.by, kind="security" if mutation.weakens else "logic")
            critic = station.parts.settings.critic_model
            if not self.adversarial or await times_caught(station.model(critic), bug) < SAMPLES:
                bugs.append(bug)
            if len(bugs) == self.count:
                break
        return bugs

    async def _by_syntax(self) -> AsyncIterator[Mutation]:
        """Each kind of fault in turn, or the commonest would crowd out the rest."""
        chance, turns = Random(self.original.code), {}
        mutations = mutations_of(self.original.code)
        for fault in dict.fromkeys(each.fault for each in mutations):
            alike = [each for each in mutations if each.fault == fault]
            for turn, mutation in enumerate(chance.sample(alike, len(alike))):
                turns[mutation] = turn + chance.random() - mutation.weakens
        for mutation in sorted(turns, key=turns.__getitem__)[: _MOST_MUTATIONS * self.count]:
            yield mutation

    async def _by_model(self, station: Station) -> AsyncIterator[Mutation]:
        code = self.original.code
        defences = {each.lines for each in mutations_of(code) if each.weakens}
        for seed in range(_MODEL_TRIES * self.count):
            kind = "security" if defences and seed % 2 == 0 else "logic"
            question = Message("user", render("training/bugs", "tamper", code=code, kind=kind))
            sampling = Sampling(seed=seed, prefix="Line: `", stop=("\n\n",), max_tokens=_TOKENS)
            reply = (await station.model().complete([question], sampling)).reply
            if (said := _PROPOSAL.search(reply.text)) and (at := located(said[1], "", Piece(code))):
                before = text_of(code, at.lines)
                after = before.replace(at.quote, said[2].strip(), 1)
                fault = (said[3] or "a mistake").strip(" .")
                yield Mutation(at.lines, before, after, fault, at.lines in defences)


async def times_caught(critic: Model, bug: Bug) -> int:
    """In how many of its sampled critiques the critic locates the bug, without running it."""
    pieces = [piece for piece in pieces_of(bug.program())[0] if bug.line in piece.lines][:1]
    critiques = [
        await prompted_critique(critic, p, seed) for p in pieces for seed in range(SAMPLES)
    ]
    return sum(map(bug.is_located_by, critiques))


def _description(mutation: Mutation) -> str:
    if not mutation.after:
        return f"{mutation.fault.capitalize()}: `{' '.join(mutation.before.split())}` is missing."
    return undoing(replace(mutation, before=mutation.after, after=mutation.before)).comment
