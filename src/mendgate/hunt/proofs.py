"""Highlights that a run or a taint path bears out."""

from __future__ import annotations

import ast
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mendgate.extraction.examples import calls_in, functions_in
from mendgate.hunt.beam import Score
from mendgate.hunt.checks import Checks
from mendgate.hunt.claims import asking, suggestion_in, written
from mendgate.hunt.mutations import Function, Mutation, functions_of, lines_of, mutations_of
from mendgate.hunt.pieces import Piece
from mendgate.hunt.program import text_of
from mendgate.parsing import python_tree
from mendgate.prompts import render
from mendgate.types import Finding, Highlight, Message, Model, Sampling

MOST_VARIANTS = 800
MOST_SECONDS = 90
_MOST_CURES = 8
_MOST_INPUTS = 3
_INPUT_TOKENS = 96
_CRASH = re.compile(r"(\w+)(?:: .*?)? \(line (\d+): ")
# A model's input may be invalid. These errors are faults whatever the input.
_ALWAYS_FAULTS = ("NameError", "UnboundLocalError")
# These count only on a line that the critic had already doubted.
_LIKELY_FAULTS = ("IndexError", "KeyError", "ZeroDivisionError", "RecursionError", "TimeoutError")

# An error that code seldom raises or catches.
_MARK = "BufferError"
UNEXPLAINED = "This function, or one that it calls, is wrong. The faulty line is not known."

Tests = frozenset[tuple[int, int]]


def proven(highlight: Highlight, proof: str) -> Highlight:
    return replace(highlight, status="proven", proof=proof)


def by_taint(claims: Sequence[Highlight], findings: Sequence[Finding]) -> Iterator[Highlight]:
    for claim in claims:
        for finding in findings:
            if finding.trace and finding.line in claim.lines:
                lines = ", ".join(dict.fromkeys(str(step.line) for step in finding.trace))
                yield proven(claim, f"{finding.message} The path is through lines {lines}.")


async def by_inputs(
    checks: Checks, model: Model, piece: Piece, claims: Sequence[Highlight]
) -> list[Highlight]:
    """The critic writes calls. Its idea of their results is no evidence, but a crash is."""
    if not (names := functions_in(piece.text)):
        return []
    question = Message("user", render("hunt", "inputs", most=_MOST_INPUTS))
    said = [Message("assistant", written(claims[:2]))] if claims else []
    sampling = Sampling(max_tokens=_INPUT_TOKENS, prefix=f"```python\n{names[-1]}(", suffix="\n```")
    reply = (await model.complete((*asking(piece), *said, question), sampling)).reply
    if not (calls := calls_in(reply.text, names)[:_MOST_INPUTS]):
        return []
    run = await checks.calls(calls)
    if run.not_run or run.error:
        checks.not_run = run.not_run or f"it does not load in the sandbox: {run.error}"
        return []
    found = []
    for call, outcome in zip(calls, run.outcomes, strict=True):
        if not (crash := _CRASH.match(outcome.detail)) or int(crash[2]) not in piece.lines:
            continue
        error, line = crash[1], int(crash[2])
        proof = f"`{call}` fails on line {line} with {outcome.detail.partition(' (line ')[0]}."
        claim = next((each for each in claims if line in each.lines), None)
        if error in _ALWAYS_FAULTS:
            found.append(proven(_on_line(checks.program.code, line, f"It raises {error}."), proof))
        elif claim and error in _LIKELY_FAULTS and not claim.quote.startswith("raise"):
            found.append(proven(claim, proof))
    return found


@dataclass(frozen=True)
class Diagnosis:
    """Where failing tests come from. A change to one place that makes them pass is the proof."""

    checks: Checks
    pieces: Sequence[Piece]
    claims: Sequence[Highlight]
    score: Score

    async def highlights(self) -> list[Highlight]:
        code, failures = self.checks.program.code, self.checks.failures
        blamed: dict[Function, Tests] = {}
        for function in functions_of(python_tree(code) or ast.Module([], [])):
            if failures and any(map(self._piece_at, lines_of(function))):
                blamed[function] = await self._failures_through(function)
        deadline = time.monotonic() + MOST_SECONDS
        cures = [
            (cure, tests)
            for function, tests in blamed.items()
            if tests
            for cure in await self._cures(function, tests, deadline)
        ]
        found: list[Highlight] = []
        explained: set[tuple[int, int]] = set()
        for cure, tests in sorted(cures, key=lambda pair: -pair[0].reward):
            if explained.isdisjoint(tests):
                found.append(cure)
                explained |= tests
        for function, tests in reversed(blamed.items()):
            if left := sorted(tests - explained):
                found.append(_failing(code, function, failures[left[0]]))
                explained |= tests
        return found

    async def _failures_through(self, function: Function) -> Tests:
        """The failing tests that run it, found by making it raise."""
        tree = python_tree(self.checks.program.code) or ast.Module([], [])
        for twin in (each for each in functions_of(tree) if each.lineno == function.lineno):
            twin.body = [ast.Raise(ast.Name(_MARK)), *twin.body]
        results = await self.checks.of(ast.unparse(tree))
        return frozenset(test for test in self.checks.failures if _MARK in results[test])

    async def _cures(self, function: Function, tests: Tests, deadline: float) -> list[Highlight]:
        code, cures = self.checks.program.code, []
        variants = await self._variants(function)
        for number, (mutation, highlight) in enumerate(variants):
            if number >= MOST_VARIANTS or time.monotonic() > deadline:
                self.checks.not_run = "the search for the faulty line reached its limit"
                break
            if not python_tree(variant := mutation.applied_to(code)):
                continue
            results = await self.checks.of(variant)
            if not (self.checks.breaks(results) or any(results[test] for test in tests)):
                fixed = f"`{mutation.after.strip()}` in its place" if mutation.after else "it gone"
                outcome = f"all {len(tests)} failing tests pass" if len(tests) > 1 else "it passes"
                proof = (
                    f"A test fails: {self.checks.failures[min(tests)]}. With {fixed}, {outcome}."
                )
                cures.append(replace(proven(highlight, proof), replacement=mutation.after))
                if len(cures) == _MOST_CURES:
                    break
        return await self._scored(cures)

    async def _variants(self, function: Function) -> list[tuple[Mutation, Highlight]]:
        """The critic's own suggestions, then mutations, on the most doubtful lines first."""
        code, variants = self.checks.program.code, []
        for claim in self.claims:
            if claim.line in lines_of(function) and (suggestion := suggestion_in(claim)):
                before = text_of(code, claim.lines)
                after = before.replace(claim.quote, suggestion, 1)
                variants.append((Mutation(claim.lines, before, after, ""), claim))
        mutations = [
            mutation
            for mutation in mutations_of(code, function)
            if not mutation.weakens and self._piece_at(mutation.lines.start)
        ]
        lines = [_on_line(code, line, "") for line in {each.lines.start for each in mutations}]
        doubt = {each.line: each.reward for each in await self._scored(lines)}
        mutations.sort(key=lambda mutation: -doubt[mutation.lines.start])
        return variants + [(mutation, undoing(mutation)) for mutation in mutations]

    async def _scored(self, highlights: Sequence[Highlight]) -> list[Highlight]:
        scored = []
        for piece in self.pieces:
            if own := [each for each in highlights if each.line in piece.lines]:
                scored += await self.score(piece, own)
        return scored

    def _piece_at(self, line: int) -> Piece | None:
        return next((piece for piece in self.pieces if line in piece.lines), None)


def concerns(failure: str, piece: Piece) -> bool:
    """Whether a failure names one of the piece's functions."""
    return any(f"{name}(" in failure for name in re.findall(r"\bdef (\w+)", piece.text))


def undoing(mutation: Mutation) -> Highlight:
    """The highlight that asks for a mutation."""
    after = " ".join(mutation.after.split())
    advice = f"It should be `{after}`." if after else "It should be removed."
    return Highlight(
        line=mutation.lines.start,
        end_line=mutation.lines.stop - 1,
        quote=mutation.before.strip(),
        comment=f"{mutation.fault.capitalize()}. {advice}",
    )


def _on_line(code: str, line: int, comment: str) -> Highlight:
    quote = text_of(code, range(line, line + 1)).strip()
    return Highlight(line=line, end_line=line, quote=quote, comment=comment)


def _failing(code: str, function: Function, detail: str) -> Highlight:
    crash = _CRASH.match(detail)
    if crash and int(crash[2]) in lines_of(function):
        highlight = _on_line(code, int(crash[2]), f"It raises {crash[1]}.")
    else:
        highlight = _on_line(code, function.lineno, UNEXPLAINED)
    return proven(highlight, f"A test fails: {detail}.")
