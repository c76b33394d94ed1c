"""Operators: folding constants, building strings, and learning what a comparison validates."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from msgspec.structs import replace

from mendgate.analysis import ir
from mendgate.analysis.engine.frame import Frame
from mendgate.analysis.engine.scope import settled
from mendgate.analysis.engine.sinks import check_value
from mendgate.analysis.engine.strings import concatenate, formatted, made_safe_without
from mendgate.analysis.engine.taint import (
    EVERYTHING,
    SUPPOSED,
    UNTRUSTED,
    Facts,
    cleared,
    combined,
    common,
    narrowed,
    of_whole,
)
from mendgate.analysis.engine.values import (
    CLEAN,
    HARMLESS,
    HOLE,
    LITERAL,
    NOT_CONSTANT,
    Value,
    blend,
    constant,
    either,
    sequence,
)

SLICE = ":"
_FOLDS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv, "%": operator.mod, "|": operator.or_, "&": operator.and_,
    "^": operator.xor, ">>": operator.rshift, "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "in": lambda part, whole: part in whole,
}  # fmt: skip
_COMPARISONS = frozenset({"==", "!=", "in", "<", "<=", ">", ">="})
_ARITHMETIC = frozenset({"-", "//", "^", "<<", ">>"})
_NO_PROOF: tuple[Facts, Facts] = ({}, {})


def evaluate_operation(frame: Frame, node: ir.Operation) -> Value:
    symbol = node.operator
    if symbol in ("and", "or"):
        return _short_circuit(frame, node.operands, symbol == "and")
    values = [frame.evaluate(operand) for operand in node.operands]
    if len(values) == 1:
        return _unary(symbol, values[0])
    if symbol == "+" and len(values) > 2 and any(isinstance(v.constant, str) for v in values):
        return concatenate(frame, values, node.span)
    if symbol in _COMPARISONS and len(values) == 2:
        return _compare(frame, node, *values)
    if not values:
        return Value()
    return reduce(lambda left, right: _binary(frame, node, left, right), values)


def negated(value: Value) -> Value:
    if value.constant is not NOT_CONSTANT:
        return constant(not value.constant, value.shared)
    return Value(trust=HARMLESS, proves=value.proves[::-1]) if value.proves else CLEAN


def proof(value: Value, outcome: bool) -> Facts:
    return (value.proves or _NO_PROOF)[outcome]


def facts_about(frame: Frame, value: Value, rules: frozenset[str]) -> Facts:
    """That a value is safe for these rules; and its whole too, if it is a part that vouches."""
    if not rules:
        return {}
    return {(taint.root, taint.path): rules for taint in value.taints} | vouched_for(frame, value)


def vouched_for(frame: Frame, value: Value) -> Facts:
    parts = frame.rulebook.parts
    return {
        (taint.root, taint.path[:length]): parts[key]
        for taint in value.taints
        for length, key in enumerate(taint.path)
        if key in parts
    }


def _unary(symbol: str, value: Value) -> Value:
    if symbol == "not":
        return negated(value)
    if symbol == "-" and isinstance(value.constant, int | float):
        return constant(-value.constant, value.shared)
    return blend([value])


def _folded(symbol: str, left: Value, right: Value) -> Value | None:
    first, second = left.constant, right.constant
    if first is NOT_CONSTANT or second is NOT_CONSTANT or symbol not in _FOLDS:
        return None
    small = all(isinstance(n, int | float) and abs(n) < 2**64 for n in (first, second))
    if not small and symbol not in _COMPARISONS:
        return None
    try:
        return constant(_FOLDS[symbol](first, second), left.shared or right.shared)
    except (TypeError, ValueError, ArithmeticError):
        return None


def _binary(frame: Frame, node: ir.Operation, left: Value, right: Value) -> Value:
    symbol = node.operator
    if folded := _folded(symbol, left, right):
        return folded
    if symbol == "+" and "list" in (left.kind, right.kind):
        return appended(left, right)
    numbers = isinstance(left.constant, int | float) or isinstance(right.constant, int | float)
    if symbol == "+" and (not numbers or isinstance(left.constant, str) or len(left.text) > 20):
        return concatenate(frame, [left, right], node.span)
    if symbol == "%" and not isinstance(left.constant, int | float) and left.text != HOLE:
        arguments = [right] if right.items is None else right.items
        return formatted(frame, left, arguments, right, node.span)
    if symbol == "/" and not numbers:
        return replace(concatenate(frame, [left, constant("/"), right], node.span), name=left.name)
    whole = blend([left, right], left.kind)
    if symbol == "-" and _is_set_within(left, right):
        return Value(taints=left.taints, proves=(facts_about(frame, left, EVERYTHING), {}))
    if symbol in _ARITHMETIC or (numbers and symbol in "+/"):
        return Value("", cleared(whole.taints, EVERYTHING), max(whole.trust, HARMLESS))
    return replace(whole, name=f"{left.name}|{right.name}"[-200:]) if symbol == "|" else whole


def appended(left: Value, right: Value) -> Value:
    if left.items is not None and right.items is not None:
        return sequence(left.items + right.items)
    if left.items is not None:
        return either(left, sequence([*left.items, blend([right])]))
    if left.fields is not None:
        more = blend([Value(taints=left.rest), right])
        return replace(left, taints=blend([left, right]).taints, rest=more.taints, trust=more.trust)
    return blend([left, right], "list")


def _compare(frame: Frame, node: ir.Operation, left: Value, right: Value) -> Value:
    symbol = node.operator
    if symbol in ("==", "!=", "in"):
        _check_comparison(frame, node, node.operands[0], right, node.operands[1])
        _check_comparison(frame, node, node.operands[1], left, node.operands[0])
    if folded := _folded(symbol, left, right):
        return folded
    if symbol == "in" and (left.taints or right.taints):
        return Value(trust=HARMLESS, proves=_membership(frame, left, right))
    if symbol == "<=" and _is_set_within(left, right):
        return Value(trust=HARMLESS, proves=({}, facts_about(frame, left, EVERYTHING)))
    if symbol not in ("==", "!="):
        return CLEAN
    proves = _equality(frame, left, right)
    return Value(trust=HARMLESS, proves=proves if symbol == "==" else proves[::-1])


def _is_set_within(given: Value, allowed: Value) -> bool:
    """Whether an operator compares a set of untrusted words with an allow-list."""
    is_set = given.name in ("set()", "frozenset()") or given.name.endswith(".keys()")
    return is_set and bool(given.taints) and _is_trusted(allowed)


def _membership(frame: Frame, part: Value, whole: Value) -> tuple[Facts, Facts]:
    lacking = of_whole(facts_about(frame, whole, made_safe_without(frame, part)), SLICE)
    if part.taints and _is_trusted(whole):
        return lacking, facts_about(frame, part, EVERYTHING)
    # As with a folder among a path's parents. Plain text in a host name proves nothing.
    vouches = (part.trust != LITERAL or part.name) and _is_trusted(part)
    return lacking, vouched_for(frame, whole) if vouches else {}


def _equality(frame: Frame, left: Value, right: Value) -> tuple[Facts, Facts]:
    if left.proves and (right.constant is None or isinstance(right.constant, bool)):
        return left.proves if right.constant else (left.proves[1], left.proves[0])
    subject, other = (left, right) if left.taints and _is_trusted(right) else (right, left)
    # An error that was made from the data is null when all went well, whatever the data was.
    is_derived = subject.text != HOLE or any(taint.indirect for taint in subject.taints)
    if not subject.taints or (other.constant is None and is_derived):
        return _NO_PROOF
    if not _is_trusted(other):
        # Text that a sanitiser leaves as it is was safe already.
        rules = [
            frozenset.intersection(*(t.cleared for t in v.taints))
            for v in (left, right)
            if v.taints
        ]
        return {}, facts_about(frame, blend([left, right]), frozenset().union(*rules))
    return {}, facts_about(frame, subject, EVERYTHING)


def _is_trusted(value: Value) -> bool:
    return all(taint.label in SUPPOSED or taint.label not in UNTRUSTED for taint in value.taints)


def _check_comparison(
    frame: Frame, node: ir.Operation, subject: ir.Node, other: Value, other_node: ir.Node
) -> None:
    name = last_word(subject)
    if sinks := frame.rulebook.compares.find(name):
        check_value(frame, sinks, name, node.span, other, other_node)


def last_word(node: ir.Node) -> str:
    """What a variable, attribute or entry is called."""
    if isinstance(node, (ir.Name, ir.Attribute)):
        return node.name
    key = node.key if isinstance(node, ir.Index) else None
    if isinstance(node, ir.Call) and node.arguments and isinstance(node.callee, ir.Attribute):
        key = node.arguments[0]
    return key.value[:100] if isinstance(key, ir.Const) and isinstance(key.value, str) else ""


def _short_circuit(frame: Frame, operands: ir.Body, carries_on: bool) -> Value:
    """`and` carries on while its operands are true, and `or` while they are false."""
    before = frame.scope.facts
    passed: Facts = {}
    stops: list[Facts] = []
    results: list[Value] = []
    for position, operand in enumerate(operands, 1):
        value = frame.evaluate(operand)
        if not frame.alive and position > 1:
            frame.alive = True
            frame.scope.facts = combined(before, reduce(common, stops)) if stops else before
            return reduce(either, results) if results else CLEAN
        decided = frame.decide(value)
        if decided is carries_on and position < len(operands):
            continue
        stops.append(combined(passed, proof(value, not carries_on)))
        # `a and b` gives `a` only when that is empty, which is harmless.
        results.append(CLEAN if carries_on and position < len(operands) else value)
        if decided is not None and decided != carries_on:
            results[-1] = value
            break
        passed = combined(passed, proof(value, carries_on))
        frame.scope.learn(proof(value, carries_on))
    frame.scope.facts = before
    stopped = reduce(common, stops)
    result = reduce(either, results)
    if not (stopped or passed):
        return result
    return replace(result, proves=(stopped, passed) if carries_on else (passed, stopped))


def evaluate_choice(frame: Frame, node: ir.Choice) -> Value:
    test = frame.evaluate(node.test)
    before, alive = frame.scope.facts, frame.alive
    results = []
    for outcome, branch in ((True, node.then), (False, node.otherwise)):
        if frame.decide(test) in (None, outcome):
            frame.scope.learn(proof(test, outcome))
            results.append(settled(frame.evaluate(branch), frame.scope.facts))
            frame.scope.facts, frame.alive = before, alive
    return reduce(either, results)


def evaluate_text(frame: Frame, node: ir.Text) -> Value:
    return concatenate(frame, [frame.evaluate(part) for part in node.parts], node.span)


def evaluate_slice(frame: Frame, node: ir.Slice) -> Value:
    owner = frame.evaluate(node.owner)
    bounds = [frame.evaluate(bound).constant if bound else None for bound in node.bounds]
    if all(bound is None or type(bound) is int for bound in bounds) and bounds[2] != 0:
        cut = slice(*(bound if isinstance(bound, int) else None for bound in bounds))
        if isinstance(owner.constant, str | bytes):
            return constant(owner.constant[cut], owner.shared)
        if owner.items is not None:
            return sequence(owner.items[cut])
    text = owner.text if owner.trust != LITERAL else HOLE
    part = Value("", narrowed(owner.taints, SLICE), owner.trust, text=text, kind=owner.kind)
    return settled(part, frame.scope.facts)
