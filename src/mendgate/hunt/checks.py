"""Running a program and its variants, among the project's modules that it imports."""

from __future__ import annotations

import ast
import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mendgate.extraction.examples import examples_in, functions_in
from mendgate.hunt.program import Program
from mendgate.parsing import python_tree
from mendgate.types import Run, Sandbox, Suite

Results = dict[tuple[int, int], str]
"""Why each test failed, or nothing, by its suite's number and its own."""

# These run in the sandbox, ahead of the code and in its module.
_IMPORTER = """
def _serve(sources, own, solution):
    import importlib.machinery, sys
    class Project:
        def find_spec(self, name, path=None, target=None):
            stem = name.replace(".", "/")
            is_package = any(file.startswith(stem + "/") for file in sources)
            if (is_package or stem + ".py" in sources) and name not in sys.builtin_module_names:
                return importlib.machinery.ModuleSpec(name, self, is_package=is_package)
        def create_module(self, spec):
            pass
        def exec_module(self, module):
            stem = module.__name__.replace(".", "/")
            file = stem + ".py" if stem + ".py" in sources else stem + "/__init__.py"
            module.__file__ = solution if file == own else file
            exec(compile(sources.get(file, ""), module.__file__, "exec"), vars(module))
    sys.meta_path.insert(0, Project())
_serve({sources!r}, {own!r}, __file__)
__package__ = {package!r}
del _serve
"""
_TIMER = """
def _limit(seconds, goes_on):
    import signal
    def stop(*_):
        raise TimeoutError("it does not finish")
    if goes_on:
        signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, seconds)
_limit({seconds!r}, {goes_on!r})
del _limit
"""
_LEAST_SECONDS = {"asserts": 0.05, "stdio": 0.05, "unittest": 0.2, "pytest": 1.0}
_SECONDS_FOR_AN_INPUT = 1.0


@dataclass
class Checks:
    """The user's tests and the examples in the docstrings. Call `start` first."""

    sandbox: Sandbox
    program: Program
    examples: bool = True

    def __post_init__(self) -> None:
        self.results: Results = {}
        self.not_run = ""
        self._allowances: dict[Suite, float] = {}

    async def start(self) -> None:
        """Run the code as it is. A suite that cannot run is left out, and `not_run` says why."""
        code = self.program.code
        examples = examples_of(code) if self.examples else None
        for suite in filter(None, (self.program.tests, examples)):
            started = time.monotonic()
            run = await self._run(code, suite)
            if run.not_run or run.error:
                self.not_run = run.not_run or f"it does not load in the sandbox: {run.error}"
                continue
            # A variant that loops for ever should not cost the whole timeout.
            hung = any("timed out" in each.detail for each in run.failures)
            spent = 0 if hung else time.monotonic() - started
            self.results |= _results(len(self._allowances), run)
            self._allowances[suite] = _LEAST_SECONDS[suite.kind] + 2 * spent

    @cached_property
    def failures(self) -> dict[tuple[int, int], str]:
        return {test: detail for test, detail in self.results.items() if detail}

    async def of(self, variant: str) -> Results:
        results: Results = {}
        for number, (suite, seconds) in enumerate(self._allowances.items()):
            run = await self._run(variant, suite, _TIMER.format(seconds=seconds, goes_on=False))
            results |= _results(number, run)
        return dict.fromkeys(self.results, "did not run") | results

    def breaks(self, results: Results) -> bool:
        return any(results[test] for test in self.results if test not in self.failures)

    def passes_in(self, text: str) -> bool:
        """Whether nothing fails, and a test names one of the functions in `text`."""
        sources = "".join(suite.source for suite in self._allowances)
        return not self.failures and any(name in sources for name in functions_in(text))

    async def calls(self, calls: Sequence[str]) -> Run:
        """An outcome for each call, which fails only if the call raises or does not finish."""
        suite = Suite("inputs", "asserts", "".join(f"assert [{call}]\n" for call in calls))
        timer = _TIMER.format(seconds=_SECONDS_FOR_AN_INPUT, goes_on=True)
        return await self._run(self.program.code, suite, timer)

    async def _run(self, code: str, suite: Suite, timer: str = "") -> Run:
        setup, own = suite.setup, self.program.import_path
        if own:
            sources = {**self.program.neighbours, own: code}
            package = own.rpartition("/")[0].replace("/", ".")
            setup = _IMPORTER.format(sources=sources, own=own, package=package) + setup
        return await asyncio.to_thread(self.sandbox.run, code, replace(suite, setup=setup + timer))


def _results(number: int, run: Run) -> Results:
    return {(number, at): each.detail for at, each in enumerate(run.outcomes)}


def examples_of(code: str) -> Suite | None:
    """Each is read apart from the words around it, so that no comment can talk it away."""
    names = functions_in(code)
    texts = [
        node.value.value
        for node in ast.walk(python_tree(code) or ast.Module([], []))
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if isinstance(node.value.value, str)
    ]
    passages = [
        passage
        for text in texts
        for passage in re.findall(r".*>>> .*(?:\n[ \t]*[^\s>].*){0,2}|.+", text)
    ]
    found = [each for text in passages for each in examples_in(_without_prose(text), names)]
    source = "".join(dict.fromkeys(example.assertion for example in found))
    return Suite("examples", "asserts", source, author="request") if source else None


def _without_prose(passage: str) -> str:
    """A third line matters only where it is more of the output."""
    return re.sub(r"(\n.*)\n\s*[A-Za-z].*", r"\1", passage)
