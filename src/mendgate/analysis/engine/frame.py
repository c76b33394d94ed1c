"""The state of one function while it is interpreted, and of the analysis around it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from msgspec import Struct

from mendgate.analysis import ir
from mendgate.analysis.engine.scope import Outcome, Scope
from mendgate.analysis.engine.taint import Facts, Hop, Taint, Taints
from mendgate.analysis.engine.values import NOT_CONSTANT, UNKNOWN, Value
from mendgate.analysis.language import Hit, Language, Source
from mendgate.analysis.rule_format import Sink
from mendgate.analysis.rulebook import Rulebook


class TooMuchWorkError(Exception):
    """The work budget, which grows with the size of the file, ran out."""


class Reach(Struct, frozen=True):
    """A parameter's way to a sink, kept for the function's callers."""

    sink: Sink
    taint: Taint
    hop: Hop
    end: Hop


class Summary(Struct, frozen=True):
    """What a call does, in terms of the parameters."""

    result: Value
    reaches: tuple[Reach, ...]
    changed: dict[str, Value]
    """The parameters that it wrote into."""
    facts: Facts
    """What is validated if it returns at all."""


@dataclass(slots=True, eq=False)
class Shape:
    """A class: what its body defines, and what its methods store on the object."""

    name: str
    bases: tuple[Value, ...]
    decorators: tuple[str, ...]
    members: dict[str, Value] = field(default_factory=dict)
    state: dict[object, Value] = field(default_factory=dict)
    fields: dict[str, frozenset[str]] = field(default_factory=dict)
    """Its own and inherited ones, with the rules for which each one's type makes it safe."""
    constructor: Closure | None = None
    lineage: tuple[Shape, ...] = ()
    """Itself, then the ancestors whose code is in sight."""

    def find(self, name: str) -> Value | None:
        for shape in self.lineage:
            if found := shape.state.get(name) or shape.members.get(name):
                return found
        return None

    def release(self) -> None:
        del self.members, self.state, self.lineage

    def base_names(self) -> list[str]:
        return [base.name for shape in self.lineage for base in shape.bases if base.code is None]


@dataclass(slots=True, eq=False)
class Closure:
    node: ir.Function
    scope: Scope
    source: Source
    number: int
    decorators: tuple[str, ...]
    shape: Shape | None
    passed_to: str = ""
    """The call that it was given to as a callback."""
    started: bool = False
    summary: Summary | None = None

    def release(self) -> None:
        del self.scope, self.shape, self.summary


class Analysis(Protocol):
    """What every frame of one analysis shares."""

    source: Source
    language: Language
    rulebook: Rulebook
    evaluators: Mapping[type[ir.Node], Callable[[Frame, Any], Value]]
    hits: dict[tuple[str, ir.Span], Hit]
    searches: dict[tuple[int, Source, ir.Span], bool | set[str]]
    budget: int
    definitions: list[Closure | Shape]
    reads_files: bool

    def summary(self, closure: Closure) -> Summary | None:
        """None for a function that is being summarised, or lies too many calls deep."""
        ...

    def imported(self, name: str, importer: Source) -> Value | None: ...


class Exits(Struct, frozen=True):
    """The ways out of the loop or switch that is running."""

    level: int
    breaks: list[Outcome]
    continues: list[Outcome] | None


class Frame:
    def __init__(
        self, analysis: Analysis, source: Source, scope: Scope, closure: Closure | None = None
    ) -> None:
        self.analysis = analysis
        self.rulebook = analysis.rulebook
        self.evaluators = analysis.evaluators
        self.source = source
        self.scope = scope
        self.closure = closure
        self.shape: Shape | None = None
        """The class whose body is running."""
        self.roles: list[str] = []
        self.alive = True
        self.decisions = 0
        self.condition: ir.Span = (0, 0)
        """The test that led to the branch that is running."""
        self.exits: list[Exits] = []
        self.returns: list[tuple[Value, Facts]] = []
        self.reaches: dict[tuple[int, Taint, ir.Span], Reach] = {}
        self.written_into: set[str] = set()
        self.defined: list[Closure] = []

    def evaluate(self, node: ir.Node) -> Value:
        return self.evaluators[type(node)](self, node)

    def run(self, body: ir.Body) -> Value:
        self.spend(len(body))
        value, evaluators = UNKNOWN, self.evaluators
        for node in body:
            if self.alive or isinstance(node, ir.Function | ir.Class):
                value = evaluators[type(node)](self, node)
        return value

    def decide(self, test: Value) -> bool | None:
        """The way that a branch must go, if a constant settles it."""
        if test.constant is NOT_CONSTANT or test.shared:
            return None
        self.decisions += 1
        return bool(test.constant)

    def spend(self, work: int) -> None:
        self.analysis.budget -= work
        if self.analysis.budget < 0:
            raise TooMuchWorkError

    def taint(self, label: str, name: str, span: ir.Span) -> Taints:
        return {Taint(label, (0, name)): Hop(self.source, span, label)}
