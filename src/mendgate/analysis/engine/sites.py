"""A place where a rule may apply, and the conditions that rules put on it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from mendgate.analysis import ir
from mendgate.analysis.engine.frame import Frame
from mendgate.analysis.engine.scope import settled
from mendgate.analysis.engine.taint import narrowed
from mendgate.analysis.engine.values import (
    HOLE,
    LITERAL,
    NOT_CONSTANT,
    UNKNOWN,
    Value,
    part_of,
    with_taints,
)
from mendgate.analysis.patterns import expression
from mendgate.analysis.rule_format import Condition, Conditional

RECEIVER = "@receiver"
FLOW = "@flow"
SPREAD = "**"
_SURROUNDINGS = frozenset(
    {"@self", "@function", "@decorators", "@condition", "@body", "@file", "@line"}
)
_LINE_REACH = 200
Key = int | str


class Site(Struct, frozen=True):
    """A call, read, assignment or return, with its operands by position, keyword or `@` name."""

    frame: Frame
    name: str
    span: ir.Span
    values: dict[Key, Value]
    nodes: dict[Key, ir.Node]

    def arguments(self) -> list[Value]:
        return [value for key, value in self.values.items() if key != RECEIVER]

    def keys(self, selector: str) -> list[Key]:
        return [key for head, _ in _parsed(selector) for key in self._keys(head)]

    def select(self, selector: str) -> list[Value]:
        return [value for value, _ in self.operands(selector)]

    def operands(self, selector: str) -> Iterator[tuple[Value, ir.Span]]:
        for head, path in _parsed(selector):
            if head in _SURROUNDINGS:
                yield self._surrounding(head)
                continue
            for key in self._keys(head):
                value = _follow(self.values[key], path, self.frame) if path else self.values[key]
                if value is not None:
                    yield value, self.nodes[key].span if key in self.nodes else self.span

    def _keys(self, head: Key) -> list[Key]:
        if head in self.values:
            return [head]
        if head == "*":
            return [key for key in self.values if key not in (RECEIVER, FLOW)]
        if isinstance(head, str) and head.endswith(".."):
            return [key for key in self.values if isinstance(key, int) and key >= int(head[:-2])]
        return []

    def _surrounding(self, head: Key) -> tuple[Value, ir.Span]:
        closure, data = self.frame.closure, self.frame.source.data
        if head == "@self":
            return Value(self.name), self.span
        if head == "@line":
            return UNKNOWN, _lines_around(data, self.span)
        if head == "@condition":
            return UNKNOWN, self.frame.condition
        if head == "@file" or (closure is None and head == "@body"):
            return UNKNOWN, (0, len(data))
        if closure is None:
            return UNKNOWN, (0, 0)
        if head == "@decorators":
            marks = closure.node.decorators
            span = (marks[0].span[0], marks[-1].span[1]) if marks else (0, 0)
            return Value(" ".join(closure.decorators)), span
        owner = closure.shape.name if closure.shape else ""
        roles = " ".join(self.frame.roles)
        return Value(f"{owner}.{closure.node.name}".lstrip("."), text=roles), closure.node.span

    def satisfies(self, table: Conditional) -> bool:
        for condition in table.when:
            if not self._holds(condition):
                return False
        return not (table.unless and any(map(self._holds, table.unless)))

    def _holds(self, condition: Condition) -> bool:
        if not condition.present:
            return SPREAD not in self.values and next(self.operands(condition.at), None) is None
        for value, span in self.operands(condition.at):
            if passes(value, condition) and self._is_written(condition, span):
                return True
        return False

    def _is_written(self, condition: Condition, span: ir.Span) -> bool:
        if not (condition.written or condition.mentions):
            return True
        # Remembered, since every site in a function asks the same about its body and its file.
        source, searches = self.frame.source, self.frame.analysis.searches
        key = (id(condition), source, span)
        if key not in searches:
            searches[key] = _search(condition, source.written(span))
        found = searches[key]
        return found if isinstance(found, bool) else self.name.rpartition(".")[2] in found


def _search(condition: Condition, code: str) -> bool | set[str]:
    """Whether the code matches; or, if the expression has a group `word`, for which words."""
    if condition.mentions:
        lowered = code.lower()
        if not any(word.lower() in lowered for word in condition.mentions):
            return False
    pattern = expression(condition.written)
    if "word" in pattern.groupindex:
        return {match["word"].replace("-", "_") for match in pattern.finditer(code)}
    return pattern.search(code) is not None


def _lines_around(data: bytes, span: ir.Span) -> ir.Span:
    start, end = max(span[0] - _LINE_REACH, 0), span[1] + _LINE_REACH
    after = data.find(b"\n", span[1], end)
    return max(data.rfind(b"\n", start, span[0]) + 1, start), end if after < 0 else after


@cache
def _parsed(selector: str) -> list[tuple[Key, list[Key]]]:
    places = [
        [place] if place.endswith("..") else place.split(".") for place in selector.split("|")
    ]
    keys = [[int(key) if key.isdigit() else key for key in place] for place in places]
    return [(place[0], place[1:]) for place in keys]


def _follow(value: Value, path: list[Key], frame: Frame) -> Value | None:
    """A part of a literal. Item 0 of something that is no list is the thing itself."""
    for key in path:
        if (value.fields and key in value.fields) or key in range(len(value.items or ())):
            value = part_of(value, key)
        elif key != 0:
            return None
        elif value.taints and frame.scope.facts:
            # It may be a list of which nothing is known but that its first item has been checked.
            value = settled(with_taints(value, narrowed(value.taints, 0)), frame.scope.facts)
    return value


def passes(value: Value, condition: Condition) -> bool:
    known = value.constant
    if condition.equals and (known is NOT_CONSTANT or known not in condition.equals):
        return False
    if condition.below is not None and not (isinstance(known, int) and known < condition.below):
        return False
    if condition.bits is not None and not (isinstance(known, int) and known & condition.bits):
        return False
    if condition.text and not expression(condition.text).search(value.text):
        return False
    if condition.name and not expression(condition.name).search(value.name):
        return False
    if condition.carries and not any(taint.label in condition.carries for taint in value.taints):
        return False
    return not condition.kind or _is_kind(value, condition.kind)


def _is_kind(value: Value, kind: str) -> bool:
    if kind == "literal":
        return value.trust == LITERAL and value.constant is not None
    if kind == "dynamic":
        return value.trust != LITERAL
    if kind == "built":
        return HOLE in value.text and value.text != HOLE
    return value.constant is None if kind == "null" else value.kind == kind
