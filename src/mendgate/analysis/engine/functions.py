"""Defining functions and classes, and working out what a function does to its parameters."""

from __future__ import annotations

import re
from functools import reduce

from msgspec.structs import replace

from mendgate.analysis import ir
from mendgate.analysis.engine.access import qualified
from mendgate.analysis.engine.calls import instance_of
from mendgate.analysis.engine.frame import Closure, Frame, Shape, Summary
from mendgate.analysis.engine.literals import safe_as, typed
from mendgate.analysis.engine.operations import proof
from mendgate.analysis.engine.scope import Scope
from mendgate.analysis.engine.sinks import check_value
from mendgate.analysis.engine.taint import RECEIVED, SUPPOSED, Facts, Hop, Taint, combined, common
from mendgate.analysis.engine.values import (
    CLEAN,
    UNKNOWN,
    Value,
    constant,
    either,
    truth,
    with_taints,
)
from mendgate.analysis.patterns import expression, matches
from mendgate.analysis.rule_format import Entry

_MAX_LINEAGE = 12
_OPENING_BYTES = 400


def define_function(frame: Frame, node: ir.Function) -> Value:
    """The body waits until it is called or the scope ends, when all that it uses is defined."""
    for decorator in node.decorators:
        frame.evaluate(decorator)
    for parameter in node.parameters:
        if parameter.default:
            default = frame.evaluate(parameter.default)
            if sinks := frame.rulebook.binds.find(parameter.name):
                check_value(
                    frame, sinks, parameter.name, parameter.span, default, parameter.default
                )
    decorators = _names(frame, node.decorators)
    number = len(frame.analysis.definitions) + 1
    closure = Closure(node, frame.scope, frame.source, number, decorators, frame.shape)
    frame.analysis.definitions.append(closure)
    frame.defined.append(closure)
    if frame.shape and node.constructs:
        frame.shape.constructor = closure
    value = Value(f"${node.name}", code=closure)
    if node.name:
        frame.scope.set(node.name, value)
    return value


def define_class(frame: Frame, node: ir.Class) -> Value:
    bases = tuple(frame.evaluate(base) for base in node.bases)
    shape = Shape(node.name, bases, _names(frame, node.decorators))
    frame.analysis.definitions.append(shape)
    inherited = (s for base in bases if isinstance(base.code, Shape) for s in base.code.lineage)
    shape.lineage = tuple(dict.fromkeys([shape, *inherited]))[:_MAX_LINEAGE]
    for ancestor in shape.lineage[:0:-1]:
        shape.fields |= ancestor.fields
    shape.fields |= {name: safe_as(frame, type_) for name, type_ in node.fields}
    value = Value(f"${node.name}", code=shape)
    frame.scope.set(node.name, value)
    inner = Frame(frame.analysis, frame.source, Scope(frame.scope))
    inner.shape = shape
    inner.run(node.body)
    shape.members = inner.scope.latest
    for closure in inner.defined:
        if not node.members_in_scope:
            closure.scope = frame.scope
    frame.defined += inner.defined
    return value


def _names(frame: Frame, marks: ir.Body) -> tuple[str, ...]:
    return tuple([qualified(frame, mark) for mark in marks]) if marks else ()


def summarise(frame: Frame, closure: Closure) -> Summary:
    node, scope = closure.node, frame.scope
    possible = frame.rulebook.entries if closure.decorators else frame.rulebook.undecorated_entries
    entries = [entry for entry in possible if _is_entry(entry, closure)]
    frame.roles = [entry.role for entry in entries if entry.role and not _is_picky(entry)]
    if node.receiver:
        own = instance_of(closure.shape) if closure.shape else Value(f"${node.receiver}")
        origin = Hop(frame.source, node.span, RECEIVED)
        taints = {Taint("attribute", (closure.number, node.receiver)): origin}
        scope.set(node.receiver, replace(own, taints=taints))
    for position, parameter in enumerate(node.parameters):
        scope.set(parameter.name, _parameter(frame, closure, entries, position))
    frame.run(node.body)
    if frame.alive:
        frame.returns.append((constant(None), scope.facts))
    changed = _changed_parameters(frame, node) if frame.written_into else {}
    if closure.shape and node.receiver in changed:
        _remember_state(closure.shape, changed[node.receiver])
    facts = reduce(common, [facts for _, facts in frame.returns] or [{}])
    result = changed.get(node.receiver, UNKNOWN) if node.constructs else _result(frame.returns)
    return Summary(result, tuple(frame.reaches.values()), changed, facts)


def _changed_parameters(frame: Frame, node: ir.Function) -> dict[str, Value]:
    names = {node.receiver, *(parameter.name for parameter in node.parameters)}
    return {name: frame.scope.latest[name] for name in sorted(frame.written_into & names)}


def _result(returns: list[tuple[Value, Facts]]) -> Value:
    """Any of the returned values, and what has been validated when it is false or true."""
    if not returns:
        return CLEAN
    result = reduce(either, [value for value, _ in returns])
    when_false, when_true = _validated_when(False, returns), _validated_when(True, returns)
    proves = (when_false, when_true) if when_false or when_true else None
    # A subclass or a decorator may return something else, so the result decides no branch.
    return replace(result, proves=proves, shared=True)


def _validated_when(outcome: bool, returns: list[tuple[Value, Facts]]) -> Facts:
    known: Facts | None = None
    for value, facts in returns:
        if truth(value) is not (not outcome):
            here = combined(facts, proof(value, outcome))
            known = here if known is None else common(known, here)
    return known or {}


def _remember_state(shape: Shape, receiver: Value) -> None:
    for key, value in (receiver.fields or {}).items():
        if value.taints:
            # One method's parameters mean nothing in another.
            sure = {t: hop for t, hop in value.taints.items() if t.label not in SUPPOSED}
            value = with_taints(value, sure)
        shape.state[key] = either(shape.state[key], value) if key in shape.state else value


def _is_entry(entry: Entry, closure: Closure) -> bool:
    if entry.function and not matches(entry.function, closure.node.name):
        return False
    if entry.callback and not matches(entry.callback, closure.passed_to):
        return False
    marks = closure.decorators
    if entry.decorator and not (marks and any(matches(entry.decorator, name) for name in marks)):
        return False
    if entry.described and not expression(entry.described).search(_opening(closure)):
        return False
    if not entry.extends:
        return True
    shape = closure.shape
    names = [*shape.base_names(), *shape.decorators] if shape else []
    return any(matches(entry.extends, name) for name in names)


def _opening(closure: Closure) -> str:
    start, end = closure.node.span
    return closure.source.written((start, min(end, start + _OPENING_BYTES)))


def _is_picky(entry: Entry) -> bool:
    """Whether it is the parameters alone that make the function an entry."""
    return not (entry.function or entry.callback or entry.decorator or entry.extends)


def _parameter(frame: Frame, closure: Closure, entries: list[Entry], position: int) -> Value:
    node = closure.node
    parameter = node.parameters[position]
    is_local = closure.shape is None and closure.scope.parent is not None
    label = "parameter" if node.public and node.name and not is_local else "private"
    name = ""
    for entry in entries:
        if _fills(frame, entry, parameter, position):
            label, name = entry.label, entry.gives
            if entry.role and entry.role not in frame.roles:
                frame.roles.append(entry.role)
            break
    if label == "trusted":
        return replace(CLEAN, name=name or f"${parameter.name}")
    origin = Hop(frame.source, parameter.span, label)
    value = Value(f"${parameter.name}", {Taint(label, (closure.number, parameter.name)): origin})
    if parameter.type:
        value = typed(frame, value, parameter.type)
    return replace(value, name=name) if name else value


def _fills(frame: Frame, entry: Entry, parameter: ir.Parameter, position: int) -> bool:
    if entry.parameter and not matches(entry.parameter, parameter.name):
        return False
    if entry.position and position not in entry.position:
        return False
    if entry.type and not matches(entry.type, qualified(frame, parameter.type)):
        return False
    marks = _names(frame, parameter.annotations)
    if entry.annotation and not any(matches(entry.annotation, mark) for mark in marks):
        return False
    if entry.unless_written:
        written = " ".join(frame.source.written(n.span) for n in _signature(frame, parameter))
        if re.search(entry.unless_written.replace("NAME", re.escape(parameter.name)), written):
            return False
    return bool(entry.parameter or entry.position or entry.type or entry.annotation)


def _signature(frame: Frame, parameter: ir.Parameter) -> list[ir.Node]:
    return [*(frame.closure.node.decorators if frame.closure else ()), parameter]
