"""Reading and writing variables, attributes and elements."""

from __future__ import annotations

from msgspec.structs import replace

from mendgate.analysis import ir
from mendgate.analysis.engine.frame import Closure, Frame, Shape
from mendgate.analysis.engine.operations import last_word, vouched_for
from mendgate.analysis.engine.scope import settled, shared
from mendgate.analysis.engine.sinks import check, check_value
from mendgate.analysis.engine.sites import RECEIVER, Key, Site
from mendgate.analysis.engine.strings import suspected
from mendgate.analysis.engine.taint import EVERYTHING, SUPPOSED, Taints, cleared, merged
from mendgate.analysis.engine.values import (
    CLEAN,
    LITERAL,
    NOT_CONSTANT,
    UNKNOWN,
    Value,
    constant,
    keyed,
    keys_of,
    part_of,
    stored,
    with_taints,
)
from mendgate.analysis.rule_format import Origin, Sanitiser

_MAX_NAME = 160


def extended(name: str, suffix: str) -> str:
    """The name of something reached from `name`. An unnamed owner is `?`."""
    return (name or "?") + suffix if len(name) < _MAX_NAME else f"?{name[-40:]}{suffix}"


def qualified(frame: Frame, node: ir.Node | None) -> str:
    """The full name of a type, base, decorator or annotation, without evaluating it."""
    if isinstance(node, ir.Name):
        value = frame.scope.get(node.name)
        return value.name if value else frame.rulebook.assumed.get(node.name, node.name)
    if isinstance(node, ir.Attribute):
        return extended(qualified(frame, node.owner), f".{node.name}")
    if isinstance(node, ir.Call):
        return qualified(frame, node.callee)
    return qualified(frame, node.owner) if isinstance(node, ir.Index) else ""


def evaluate_name(frame: Frame, node: ir.Name) -> Value:
    scope, name = frame.scope, node.name
    value = scope.variables.get(name)
    if value is None:
        value = scope.get(name) or Value(frame.rulebook.assumed.get(name, name))
    return observed(frame, value, name, node.span)


def evaluate_attribute(frame: Frame, node: ir.Attribute) -> Value:
    value = observed(frame, member(frame.evaluate(node.owner), node.name), node.name, node.span)
    if node.name in frame.rulebook.parts:
        # An empty part is as good as a checked one: an address with no host stays on the site.
        return replace(value, proves=(vouched_for(frame, value), {}))
    return value


def member(owner: Value, name: str) -> Value:
    value = part_of(owner, name, extended(owner.name, f".{name}"), attribute=True)
    if not isinstance(owner.code, Shape) or (owner.fields and name in owner.fields):
        return value
    if value.taints and name in owner.code.fields:
        rules = owner.code.fields[name]
        # A default says nothing about what a client sends in its place.
        if rules or any(taint.label not in SUPPOSED for taint in value.taints):
            return with_taints(value, cleared(value.taints, rules))
    known = owner.code.find(name)
    if known is None:
        return value
    if isinstance(known.code, Closure) or not value.taints or known.trust == LITERAL:
        known = shared(known)
        if known.trust or known.code or not value.taints:
            return known
    taints = merged(known.taints, value.taints)
    return replace(with_taints(known, taints), name=known.name or value.name, shared=True)


def evaluate_index(frame: Frame, node: ir.Index) -> Value:
    return element(frame, frame.evaluate(node.owner), frame.evaluate(node.key), node.span)


def element(frame: Frame, owner: Value, key: Value, span: ir.Span) -> Value:
    whole, index = owner.constant, key.constant
    if isinstance(whole, str) and type(index) is int and -len(whole) <= index < len(whole):
        return constant(whole[index], owner.shared)
    if isinstance(owner.code, Shape) and safe_by_descent(frame, owner.code) >= EVERYTHING:
        return CLEAN
    value = part_of(owner, index, extended(owner.name, "[]"))
    if index is NOT_CONSTANT and key.taints:
        # Whoever chooses the element passes on what kind of choice it was.
        chance = {taint: hop for taint, hop in key.taints.items() if taint.label == "weak-random"}
        value = with_taints(value, merged(value.taints, chance))
    return observed(frame, value, index[:100] if isinstance(index, str) else "", span)


def iterated(frame: Frame, value: Value) -> Value:
    """What a loop over the value runs through."""
    return keys_of(value) if frame.analysis.language.iterates_keys else value


def observed(frame: Frame, value: Value, word: str, span: ir.Span) -> Value:
    """A value that has just been read by the name `word`, with the rules for it applied."""
    rulebook = frame.rulebook
    if value.name and (tables := rulebook.reads.find(value.name)):
        site = Site(frame, value.name, span, {}, {})
        for table in tables:
            if not isinstance(table, Origin | Sanitiser):
                check(site, table)
            elif not site.satisfies(table):
                continue
            elif isinstance(table, Origin):
                value = labelled(frame, value, table.label, value.name, span)
            else:
                value = sanitised(frame, value, table.clears, span)
    for origin in rulebook.named.find(word):
        if Site(frame, word, span, {"@value": value}, {}).satisfies(origin):
            value = labelled(frame, value, origin.label, word, span)
    facts = frame.scope.facts
    return settled(value, facts) if facts and value.taints else value


def labelled(frame: Frame, value: Value, label: str, name: str, span: ir.Span) -> Value:
    if any(taint.label == label for taint in value.taints):
        return value
    return with_taints(value, merged(frame.taint(label, name, span), value.taints))


def sanitised(frame: Frame, value: Value, rules: frozenset[str], span: ir.Span) -> Value:
    return with_taints(value, cleared(suspected(frame, value, span), rules))


def cleared_by(frame: Frame, name: str) -> frozenset[str]:
    """The rules that a call or a type of this name makes anything safe for."""
    tables = frame.rulebook.calls.find(name)
    return frozenset().union(*(t.clears for t in tables if isinstance(t, Sanitiser) and not t.when))


def safe_by_descent(frame: Frame, shape: Shape) -> frozenset[str]:
    tables = (table for base in shape.base_names() for table in frame.rulebook.calls.find(base))
    sure = (t for t in tables if isinstance(t, Sanitiser) and not (t.when or t.unless))
    return frozenset().union(*(table.clears for table in sure))


def evaluate_assign(frame: Frame, node: ir.Assign) -> Value:
    value = frame.evaluate(node.value)
    assign(frame, node.target, value, node.span, node.value)
    return value


def assign(frame: Frame, target: ir.Node, value: Value, span: ir.Span, written: ir.Node) -> None:
    if type(target) is ir.Items:
        for position, item in enumerate(target.items):
            spread = any(isinstance(other, ir.Spread) for other in target.items[: position + 1])
            part = part_of(value, NOT_CONSTANT if spread else position, extended(value.name, "[]"))
            assign(frame, item.value if isinstance(item, ir.Spread) else item, part, span, written)
    elif type(target) is ir.Entries:
        for key, item in target.entries:
            word = key.value if isinstance(key, ir.Const) else None
            part = observed(frame, member(value, word), word, span) if type(word) is str else value
            assign(frame, item, part, span, written)
    else:
        word = last_word(target)
        if sinks := frame.rulebook.binds.find(word):
            check_value(frame, sinks, word, span, value, written)
        if value.taints and not value.depth:
            value = replace(value, taints=_hopped(frame, value.taints, target.span))
        _assign_one(frame, target, value, span, written)


def _hopped(frame: Frame, taints: Taints, span: ir.Span) -> Taints:
    return {taint: hop.then(frame.source, span, "flows into") for taint, hop in taints.items()}


def _assign_one(
    frame: Frame, target: ir.Node, value: Value, span: ir.Span, written: ir.Node
) -> None:
    values: dict[Key, Value] = {"@value": value}
    nodes: dict[Key, ir.Node] = {"@value": written}
    if type(target) is ir.Name:
        name = target.name
        frame.scope.set(name, value)
        frame.written_into.discard(name)
    elif isinstance(target, (ir.Attribute, ir.Index)):
        owner = values[RECEIVER] = frame.evaluate(target.owner)
        nodes[RECEIVER] = target.owner
        if isinstance(target, ir.Index):
            values["@key"], nodes["@key"] = frame.evaluate(target.key), target.key
            name, key = extended(owner.name, "[]"), values["@key"].constant
        else:
            name, key = extended(owner.name, f".{target.name}"), target.name
        after = stored(owner, key, value)
        if key is NOT_CONSTANT and owner.kind == "mapping":
            after = keyed(after, keys_of(owner), values["@key"])
        update(frame, target.owner, after)
    else:
        return
    for sink in frame.rulebook.assigns.find(name):
        check(Site(frame, name, span, values, nodes), sink)


def update(frame: Frame, place: ir.Node, value: Value) -> None:
    """Record that the object at `place` has been changed in place."""
    if isinstance(place, ir.Name):
        frame.scope.set(place.name, value)
        frame.written_into.add(place.name)
    elif isinstance(place, (ir.Attribute, ir.Index)) and (owner := _peek(frame, place.owner)):
        key = place.name if isinstance(place, ir.Attribute) else _constant_key(place)
        update(frame, place.owner, stored(owner, key, value))
    elif isinstance(place, ir.Typed | ir.Spread) and place.value:
        update(frame, place.value, value)


def _constant_key(place: ir.Index) -> object:
    return place.key.value if isinstance(place.key, ir.Const) else NOT_CONSTANT


def _peek(frame: Frame, place: ir.Node) -> Value | None:
    """What is at a place that has already been evaluated, without running anything again."""
    if isinstance(place, ir.Name):
        return frame.scope.get(place.name) or Value(qualified(frame, place))
    if isinstance(place, ir.Attribute):
        return member(_peek(frame, place.owner) or UNKNOWN, place.name)
    if isinstance(place, ir.Index):
        return part_of(_peek(frame, place.owner) or UNKNOWN, _constant_key(place))
    return None
