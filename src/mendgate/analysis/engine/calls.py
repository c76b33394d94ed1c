"""Calls: into code that is in sight by its summary, into anything else by the rules."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from mendgate.analysis import ir
from mendgate.analysis.engine.access import extended, member, safe_by_descent, sanitised, update
from mendgate.analysis.engine.effects import ACTIONS
from mendgate.analysis.engine.frame import Closure, Frame, Shape
from mendgate.analysis.engine.operations import facts_about, proof
from mendgate.analysis.engine.scope import settled
from mendgate.analysis.engine.sinks import check, check_value
from mendgate.analysis.engine.sites import RECEIVER, SPREAD, Key, Site
from mendgate.analysis.engine.summaries import apply_summary
from mendgate.analysis.engine.taint import (
    EVERYTHING,
    SUPPOSED,
    UNTRUSTED,
    Taints,
    combined,
    merged,
    narrowed,
)
from mendgate.analysis.engine.values import (
    HARMLESS,
    HOLE,
    NOT_CONSTANT,
    UNKNOWN,
    Value,
    blend,
    constant,
    rest_of,
    sequence,
    with_fields,
    with_taints,
)
from mendgate.analysis.rule_format import Effect, Guard, Origin, Sanitiser, Sink
from mendgate.analysis.rulebook import CallTable

# Doubtful data that has also been through an unknown call is not worth following.
_SPREADING = UNTRUSTED - {"attribute", "unknown"}


def evaluate_call(frame: Frame, node: ir.Call) -> Value:
    values: dict[Key, Value] = {}
    nodes: dict[Key, ir.Node] = {}
    if type(node.callee) is ir.Attribute:
        receiver = values[RECEIVER] = frame.evaluate(node.callee.owner)
        nodes[RECEIVER] = node.callee.owner
        if receiver.code is None and receiver.fields is None:
            callee = Value(extended(receiver.name, f".{node.callee.name}"))
        else:
            callee = member(receiver, node.callee.name)
    else:
        callee = frame.evaluate(node.callee)
    for position, argument in enumerate(node.arguments):
        values[position], nodes[position] = frame.evaluate(argument), argument
    for keyword, argument in node.keywords:
        _add_keyword(frame, keyword, argument, node.span, values, nodes)
    site = Site(frame, callee.name or "?", node.span, values, nodes)
    index = frame.rulebook.calls
    for key, value in values.items():
        if type(value.code) is Closure:
            value.code.passed_to = site.name
        if value.taints and value.text != HOLE and key != RECEIVER:
            index = frame.rulebook.calls_with_text
    code = callee.code or _imported_code(site)
    result = _call_in_sight(site, callee.name, code) if code else None
    if result is None:
        result = _call_by_rules(site, index.find(site.name))
    return settled(result, frame.scope.facts) if result.taints else result


def _add_keyword(
    frame: Frame,
    keyword: str,
    argument: ir.Node,
    span: ir.Span,
    values: dict[Key, Value],
    nodes: dict[Key, ir.Node],
) -> None:
    value = frame.evaluate(argument)
    if keyword == SPREAD and value.fields and not value.rest:
        values.update((key, part) for key, part in value.fields.items() if isinstance(key, str))
        return
    values[keyword], nodes[keyword] = value, argument
    if sinks := frame.rulebook.binds.find(keyword):
        check_value(frame, sinks, keyword, span, value, argument)


def _call_in_sight(site: Site, name: str, code: object) -> Value | None:
    if isinstance(code, Closure):
        return apply_summary(site, code)
    if not isinstance(code, Shape) or name.endswith("()"):
        return None
    instance = instance_of(code)
    if safe_by_descent(site.frame, code) >= EVERYTHING:
        return replace(instance, trust=HARMLESS)
    constructor = next((s.constructor for s in code.lineage if s.constructor), None)
    if constructor is None:
        # A record, whose keywords name its fields.
        fields: dict[object, Value] = {k: v for k, v in site.values.items() if k != RECEIVER}
        unnamed = {key: value for key, value in site.values.items() if isinstance(key, int)}
        return with_fields(instance, fields, _through_unknown(replace(site, values=unnamed)))
    built = apply_summary(replace(site, values=site.values | {RECEIVER: instance}), constructor)
    return replace(built, name=instance.name, code=code) if built else instance


def instance_of(shape: Shape) -> Value:
    """Named after its first base that is out of sight, so that the base's rules apply."""
    return Value(f"{next(iter(shape.base_names()), f'${shape.name}')}()", code=shape)


def _imported_code(site: Site) -> object:
    """Other files are opened only for request handlers and for data that is surely untrusted."""
    frame = site.frame
    if site.name[0] in "$?" or "()" in site.name or not frame.analysis.reads_files:
        return None
    if not frame.roles and not _is_surely_untrusted(site):
        return None
    if any(_names_exactly(table, site.name) for table in frame.rulebook.calls.find(site.name)):
        return None
    found = frame.analysis.imported(site.name, frame.source)
    return found and found.code


def _is_surely_untrusted(site: Site) -> bool:
    for value in site.values.values():
        for taint in value.taints:
            if taint.label in ("request", "input"):
                return True
    return False


def _names_exactly(table: CallTable, name: str) -> bool:
    package = name.partition(".")[0]
    return bool(package) and any(p.lstrip("{").startswith(package) for p in table.call)


def _call_by_rules(site: Site, tables: Sequence[CallTable]) -> Value:
    name = extended(site.name, "()")
    result = _folded(site)
    for table in tables:
        if isinstance(table, Sink):
            check(site, table)
        elif not site.satisfies(table):
            continue
        elif isinstance(table, Effect):
            result = result or _effect(site, table, name)
        else:
            start = result or _starting_point(site, table, name)
            result = _adjusted(site, table, start)
    return result or Value(name, _through_unknown(site))


def _effect(site: Site, effect: Effect, name: str) -> Value:
    result = ACTIONS[effect.does](site, effect)
    if effect.gives or not result.name:
        return replace(result, name=effect.gives or name)
    return result


def _starting_point(site: Site, table: CallTable, name: str) -> Value:
    if isinstance(table, Sanitiser):
        return Value(name, blend(site.values.values()).taints)
    return Value(name, _through_unknown(site))


def _adjusted(site: Site, table: Origin | Sanitiser | Guard, result: Value) -> Value:
    frame = site.frame
    if isinstance(table, Sanitiser):
        return sanitised(frame, result, table.clears, site.span)
    if isinstance(table, Guard):
        facts = facts_about(frame, blend(site.select(table.on)), table.clears)
        if table.holds == "returns":
            frame.scope.learn(facts)
            return result
        when_false = combined(proof(result, False), facts if table.holds == "false" else {})
        when_true = combined(proof(result, True), facts if table.holds == "true" else {})
        return replace(result, proves=(when_false, when_true))
    fresh = frame.taint(table.label, f"{site.name}@{site.span[0]}", site.span)
    if table.into is None:
        value = replace(result, constant=NOT_CONSTANT, trust=UNKNOWN.trust)
        return with_taints(value, merged(fresh, result.taints))
    for key in site.keys(table.into):
        if key in site.nodes:
            before = site.values[key]
            filled = Value(before.name, before.taints, code=before.code)
            # Another rule for this call may add its own label.
            site.values[key] = with_taints(filled, merged(fresh, before.taints))
            update(frame, site.nodes[key], site.values[key])
    return result


def _folded(site: Site) -> Value | None:
    fold = site.frame.analysis.language.fold
    if fold is None or not site.values:
        return None
    constants = []
    for key, value in site.values.items():
        if value.constant is NOT_CONSTANT or (isinstance(key, str) and key != RECEIVER):
            return None
        constants.append(value.constant)
    folded = fold(site.name.rpartition(".")[2], constants)
    if folded is None or any(value.taints for value in site.values.values()):
        return None
    if isinstance(folded, list):
        return sequence([constant(item) for item in folded])
    return constant(folded, any(value.shared for value in site.values.values()))


def _through_unknown(site: Site) -> Taints:
    """An unknown call may return anything untrusted that it was given.

    A method of request data gives more request data, and a method of a marked value keeps the
    mark. Everything else comes out indirect, which lowers the confidence.
    """
    direct: Taints = {}
    indirect: Taints = {}
    for key, value in site.values.items():
        if not value.taints:
            continue
        for taint, hop in (rest_of(value) if key == RECEIVER else value.taints).items():
            if key == RECEIVER and taint.label not in SUPPOSED:
                direct[taint] = hop
            elif taint.label in _SPREADING or (key == RECEIVER and taint.path):
                indirect[taint] = hop
    guessed = indirect and narrowed(indirect, site.span, True)
    return merged(narrowed(direct, _part_asked_for(site)), guessed) if direct else guessed


def _part_asked_for(site: Site) -> object:
    """Validating `query.get("a")` says nothing about `query.get("b")`."""
    method, key = site.name.rpartition(".")[2], site.values.get(0, UNKNOWN).constant
    return (method, key) if isinstance(key, str) else method
