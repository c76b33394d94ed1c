"""One analysis: a file's top level, then every function once, callees before callers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from mendgate.analysis import ir
from mendgate.analysis.engine import access, calls, control, functions, literals, operations
from mendgate.analysis.engine.frame import Closure, Frame, Shape, Summary
from mendgate.analysis.engine.scope import Scope
from mendgate.analysis.engine.values import Value
from mendgate.analysis.language import Hit, Language, Source
from mendgate.analysis.project import Project
from mendgate.analysis.rulebook import Rulebook
from mendgate.types import LEVELS

_MAX_CALL_DEPTH = 12
_MAX_MODULES = 24
_WORK_PER_BYTE = 2
_LEAST_WORK = 20_000

EVALUATORS: Mapping[type[ir.Node], Callable[[Frame, Any], Value]] = {
    ir.Const: literals.evaluate_const,
    ir.Items: literals.evaluate_items,
    ir.Entries: literals.evaluate_entries,
    ir.Spread: literals.evaluate_spread,
    ir.Collect: literals.evaluate_collect,
    ir.Typed: literals.evaluate_typed,
    ir.Name: access.evaluate_name,
    ir.Attribute: access.evaluate_attribute,
    ir.Index: access.evaluate_index,
    ir.Assign: access.evaluate_assign,
    ir.Slice: operations.evaluate_slice,
    ir.Text: operations.evaluate_text,
    ir.Operation: operations.evaluate_operation,
    ir.Choice: operations.evaluate_choice,
    ir.Call: calls.evaluate_call,
    ir.Import: control.run_import,
    ir.If: control.run_if,
    ir.Switch: control.run_switch,
    ir.Loop: control.run_loop,
    ir.Try: control.run_try,
    ir.Block: control.run_block,
    ir.Deferred: control.run_deferred,
    ir.Return: control.run_return,
    ir.Raise: control.run_raise,
    ir.Break: control.run_jump,
    ir.Continue: control.run_jump,
    ir.Function: functions.define_function,
    ir.Class: functions.define_class,
}


class Interpreter:
    def __init__(
        self, source: Source, language: Language, rulebook: Rulebook, project: Project | None
    ) -> None:
        self.source = source
        self.language = language
        self.rulebook = rulebook
        self.evaluators = EVALUATORS
        self.hits: dict[tuple[str, ir.Span], Hit] = {}
        self.searches: dict[tuple[int, Source, ir.Span], bool | set[str]] = {}
        self.budget = _LEAST_WORK + _WORK_PER_BYTE * len(source.data)
        self.definitions: list[Closure | Shape] = []
        self.reads_files = project is not None
        self._project = project
        self._depth = 0
        self._loaded = 0
        self._waiting: list[Closure] = []
        self._modules: dict[Path, tuple[Source, Scope] | None] = {}
        self._imports: dict[tuple[str, Source], Value | None] = {}

    def analyse(self, body: ir.Body) -> None:
        frame = Frame(self, self.source, Scope(None))
        try:
            frame.run(body)
            self._waiting += frame.defined
            for closure in self._waiting:
                self.summary(closure)
        finally:
            # Every cycle passes through a definition, so this leaves the collector nothing to do.
            for definition in self.definitions:
                definition.release()

    def findings(self) -> list[Hit]:
        """The hits, less each that lies inside another of its rule and says no more."""
        kept: list[Hit] = []
        for hit in sorted(self.hits.values(), key=lambda h: (h.rule, h.span[0], -h.span[1])):
            outer = kept[-1] if kept else None
            if not outer or outer.rule != hit.rule or not self._repeats(outer, hit):
                kept.append(hit)
            elif LEVELS.index(hit.confidence) >= LEVELS.index(outer.confidence):
                kept[-1] = hit
        return kept

    def _repeats(self, outer: Hit, inner: Hit) -> bool:
        same_line = self.source.line(outer.span[0]) == self.source.line(inner.span[0])
        return same_line and inner.span[1] <= outer.span[1]

    def summary(self, closure: Closure) -> Summary | None:
        if closure.started or self._depth >= _MAX_CALL_DEPTH:
            return closure.summary
        if closure.shape and closure.shape.constructor not in (None, closure):
            self.summary(closure.shape.constructor or closure)
            if closure.started:
                return closure.summary
        closure.started = True
        frame = Frame(self, closure.source, Scope(closure.scope), closure)
        self._depth += 1
        closure.summary = functions.summarise(frame, closure)
        self._depth -= 1
        if closure.source is self.source:
            self._waiting += frame.defined
        return closure.summary

    def imported(self, name: str, importer: Source) -> Value | None:
        if self._project is None or self.language.locate is None:
            return None
        if (name, importer) not in self._imports:
            # Stands as the answer while it is sought, which ends import cycles.
            self._imports[name, importer] = None
            for path, names in self.language.locate(name, Path(importer.path)):
                module = self._module(self._project, path)
                value = module[1].latest.get(names[0]) if module and names else None
                if module and value:
                    for inner in names[1:]:
                        value = access.member(value, inner)
                    found = value if value.code else self.imported(value.name, module[0])
                    self._imports[name, importer] = found
                    break
        return self._imports[name, importer]

    def _module(self, project: Project, path: Path) -> tuple[Source, Scope] | None:
        if path not in self._modules:
            self._modules[path] = None
            if self._loaded < _MAX_MODULES and (lowered := project.module(path, self.language)):
                self._loaded += 1
                source, body = lowered
                self.budget += _WORK_PER_BYTE * len(source.data)
                frame = Frame(self, source, Scope(None))
                self._modules[path] = source, frame.scope
                frame.run(body)
        return self._modules[path]
