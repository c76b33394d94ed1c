"""Constants, containers, comprehensions and typed values."""

from __future__ import annotations

from msgspec.structs import replace

from mendgate.analysis import ir
from mendgate.analysis.engine.access import (
    assign,
    cleared_by,
    iterated,
    qualified,
    safe_by_descent,
    sanitised,
)
from mendgate.analysis.engine.frame import Frame, Shape
from mendgate.analysis.engine.operations import appended, proof
from mendgate.analysis.engine.sinks import check_value
from mendgate.analysis.engine.taint import of_whole
from mendgate.analysis.engine.values import (
    ANY_ELEMENT,
    KEYS,
    LITERAL,
    MAX_PARTS,
    NOT_CONSTANT,
    UNKNOWN,
    Value,
    blend,
    constant,
    element_of,
    keyed,
    part_of,
    rest_of,
    sequence,
    with_fields,
)

_SHORTEST_TOKEN = 20


def evaluate_const(frame: Frame, node: ir.Const) -> Value:
    value = constant(node.value)
    if isinstance(node.value, str) and len(node.value) >= _SHORTEST_TOKEN:
        check_value(frame, frame.rulebook.literals, "", node.span, value, node)
    return value


def evaluate_items(frame: Frame, node: ir.Items) -> Value:
    values = [frame.evaluate(item) for item in node.items]
    for position, item in enumerate(node.items):
        if type(item) is ir.Spread:
            if position == 0 and values[0].kind == "list":
                return appended(values[0], blend(values[1:]))
            return appended(sequence(values[:position]), blend(values[position:]))
    return sequence(values)


def evaluate_spread(frame: Frame, node: ir.Spread) -> Value:
    return frame.evaluate(node.value)


def evaluate_entries(frame: Frame, node: ir.Entries) -> Value:
    fields: dict[object, Value] = {}
    others: list[Value] = []
    for key_node, value_node in node.entries:
        key = frame.evaluate(key_node) if key_node else UNKNOWN
        value = frame.evaluate(value_node)
        if key_node is None:
            fields |= value.fields or {}
            fields.pop(KEYS, None)
            others.append(Value(taints=rest_of(value), trust=value.trust))
        elif key.constant is NOT_CONSTANT or len(fields) >= MAX_PARTS:
            others += key, value
        else:
            fields[key.constant] = value
        if key_node and isinstance(key.constant, str):
            word = key.constant[:100]
            if sinks := frame.rulebook.binds.find(word):
                span = (key_node.span[0], value_node.span[1])
                check_value(frame, sinks, word, span, value, value_node)
    rest = blend(others, "mapping")
    return with_fields(rest, fields, rest.taints)


def evaluate_collect(frame: Frame, node: ir.Collect) -> Value:
    alive = frame.alive
    frame.scope.fork()
    for target, subject in node.clauses:
        value = frame.evaluate(subject)
        if target is None:
            frame.scope.learn(proof(value, True))
        else:
            assign(frame, target, element_of(iterated(frame, value)), target.span, subject)
    element = frame.evaluate(node.element)
    frame.scope.rewind()
    frame.alive = alive
    if node.keyed:
        return keyed(blend([element], "mapping"), part_of(element, 0))
    proves = (
        of_whole(proof(element, False), ANY_ELEMENT),
        of_whole(proof(element, True), ANY_ELEMENT),
    )
    whole = blend([element], "list")
    return replace(whole, text=element.text, proves=proves if element.proves else None)


def evaluate_typed(frame: Frame, node: ir.Typed) -> Value:
    return typed(frame, frame.evaluate(node.value) if node.value else UNKNOWN, node.type)


def typed(frame: Frame, value: Value, type_: ir.Node) -> Value:
    name = qualified(frame, type_)
    if value.trust != LITERAL and (rules := safe_as(frame, type_)):
        value = sanitised(frame, value, rules, type_.span)
    code = value.code or _definition(frame, type_)
    return replace(value, name=f"{name}()", code=code) if name else value


def safe_as(frame: Frame, type_: ir.Node | None) -> frozenset[str]:
    """The rules that no value of a type can break, as no number or member of an enum can."""
    rules = cleared_by(frame, qualified(frame, type_))
    shape = _definition(frame, type_)
    return rules | safe_by_descent(frame, shape) if isinstance(shape, Shape) else rules


def _definition(frame: Frame, type_: ir.Node | None) -> object:
    declared = frame.scope.get(type_.name) if isinstance(type_, ir.Name) else None
    return declared and declared.code
