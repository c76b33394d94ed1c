"""What library calls do to values: each `does` of an `[[effect]]` table."""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace

from mendgate.analysis import ir
from mendgate.analysis.engine.access import cleared_by, element, iterated, sanitised, update
from mendgate.analysis.engine.frame import Closure
from mendgate.analysis.engine.operations import appended, proof
from mendgate.analysis.engine.scope import settled
from mendgate.analysis.engine.sites import RECEIVER, Site
from mendgate.analysis.engine.strings import concatenate, formatted, made_safe_without
from mendgate.analysis.engine.summaries import apply_summary
from mendgate.analysis.engine.taint import narrowed, of_whole
from mendgate.analysis.engine.values import (
    ANY_ELEMENT,
    CLEAN,
    HARMLESS,
    HOLE,
    LITERAL,
    NOT_CONSTANT,
    UNKNOWN,
    Value,
    absorbed,
    blend,
    constant,
    either,
    element_of,
    keys_of,
    part_of,
    sequence,
    stored,
    with_fields,
    with_taints,
)
from mendgate.analysis.rule_format import Action, Effect


def _keep(site: Site, effect: Effect) -> Value:
    values = site.select(effect.of)
    if not values:
        return UNKNOWN
    return replace(blend(values), text=values[0].text)


def _same(site: Site, effect: Effect) -> Value:
    return next(iter(site.select(effect.of)), UNKNOWN)


def _keys(site: Site, effect: Effect) -> Value:
    keys = keys_of(_same(site, effect))
    return replace(blend([keys]), text=keys.text)


def _entries(site: Site, effect: Effect) -> Value:
    whole = _same(site, effect)
    if (keys := keys_of(whole)) is whole:
        return _keep(site, effect)
    return sequence([sequence([blend([keys]), element_of(whole)])])


def _conform(site: Site, effect: Effect) -> Value:
    """The receiver is a schema. Each field is as safe as the type that it is given there."""
    data, frame = _same(site, effect), site.frame
    fields = {
        key: sanitised(frame, part_of(data, key), cleared_by(frame, kind.name), site.span)
        for key, kind in (_target(site, effect).fields or {}).items()
    }
    if not fields:
        return blend([data])
    result = with_fields(Value(kind="mapping"), fields, {})
    return with_fields(UNKNOWN, {effect.under: result}, {}) if effect.under else result


def _separated(values: list[Value] | tuple[Value, ...], separator: Value) -> list[Value]:
    return [part for value in values for part in (separator, value)][1:]


def _concat(site: Site, effect: Effect) -> Value:
    parts = _separated(site.select(effect.of), constant(effect.separator))
    return concatenate(site.frame, parts, site.span) if parts else UNKNOWN


def _format(site: Site, effect: Effect) -> Value:
    keys = site.keys(effect.of)
    if not keys:
        return UNKNOWN
    arguments = [site.values[key] for key in keys[1:] if isinstance(key, int)]
    named = {key: site.values[key] for key in keys[1:] if isinstance(key, str)}
    result = formatted(site.frame, site.values[keys[0]], arguments, named, site.span)
    return result if effect.into == RECEIVER else _change(site, effect, result)


def _join(site: Site, effect: Effect) -> Value:
    """`of` selects the separator, then the list."""
    values = site.select(effect.of)
    if not values:
        return UNKNOWN
    separator, whole = values[0] if len(values) > 1 else constant(","), values[-1]
    whole = iterated(site.frame, whole)
    if whole.items is not None:
        return concatenate(site.frame, _separated(whole.items, separator), site.span)
    item = replace(blend([whole]), text=whole.text)
    return concatenate(site.frame, [item, separator, item], site.span)


def _replace(site: Site, effect: Effect) -> Value:
    """`of` selects the text, what is taken out, and what is put in."""
    values = site.select(effect.of)
    if len(values) < 3:
        return _keep(site, effect)
    subject, old, new = values[:3]
    if new.trust != LITERAL:
        return concatenate(site.frame, [subject, new], site.span)
    result = replace(blend([subject]), text=subject.text)
    # Taking `../` out of `....//` leaves `../`.
    rules = made_safe_without(site.frame, old) if old.text != "../" else None
    return sanitised(site.frame, result, rules, site.span) if rules else result


def _get(site: Site, effect: Effect) -> Value:
    """`of` selects the keys, outermost first. The argument after them is a default."""
    keys = [key for key in site.keys(effect.of) if key != RECEIVER]
    value = _target(site, effect)
    for key in keys:
        value = element(site.frame, value, site.values[key], site.span)
    last = keys[-1] if keys else None
    for key in ("default", "fallback", last + 1 if isinstance(last, int) else ""):
        if default := site.values.get(key):
            value = either(value, default if default.taints else blend([default]))
    return value if keys else blend([value])


def _put(site: Site, effect: Effect) -> Value:
    """`of` selects the keys, outermost first, then the value."""
    values = [site.values[key] for key in site.keys(effect.of) if key != RECEIVER]
    if len(values) < 2:
        return _extend(site, effect)

    def put(owner: Value, rest: list[Value]) -> Value:
        key = rest[0].constant
        return stored(owner, key, put(part_of(owner, key), rest[1:]) if rest[2:] else rest[1])

    _change(site, effect, put(_target(site, effect), values))
    return values[-1]


def _pop(site: Site, effect: Effect) -> Value:
    owner = _target(site, effect)
    index = site.values[0].constant if 0 in site.values else -1
    if owner.items and type(index) is int and -len(owner.items) <= index < len(owner.items):
        items = list(owner.items)
        taken = items.pop(index)
        _change(site, effect, sequence(items))
        return taken
    if owner.kind == "list":
        _change(site, effect, absorbed(owner, []))
        return element_of(owner)
    return element(site.frame, owner, site.values.get(0, UNKNOWN), site.span)


def _append(site: Site, effect: Effect) -> Value:
    owner, values = _target(site, effect), _given(site, effect)
    if owner.kind != "list":
        return _change(site, effect, absorbed(owner, values))
    return _change(site, effect, appended(owner, sequence(values)))


def _append_all(site: Site, effect: Effect) -> Value:
    more = next(iter(_given(site, effect)), UNKNOWN)
    return _change(site, effect, appended(_target(site, effect), more))


def _extend(site: Site, effect: Effect) -> Value:
    return _change(site, effect, absorbed(_target(site, effect), _given(site, effect)))


def _write(site: Site, effect: Effect) -> Value:
    owner = _target(site, effect)
    start = constant("") if not owner.taints and owner.text == HOLE else owner
    text = concatenate(site.frame, [start, *_given(site, effect)], site.span)
    builder = replace(text, name=owner.name, constant=NOT_CONSTANT)
    for key in site.keys(effect.into)[:1]:
        if key in site.nodes:
            place = _start_of_chain(site.nodes[key], site.name.rpartition(".")[2])
            update(site.frame, place, builder)
    return builder


def _start_of_chain(node: ir.Node, method: str) -> ir.Node:
    """Each `append` of `text.append(a).append(b)` writes to `text`."""
    while isinstance(node, ir.Call) and isinstance(node.callee, ir.Attribute):
        if node.callee.name != method:
            break
        node = node.callee.owner
    return node


def _fill(site: Site, effect: Effect) -> Value:
    values = _given(site, effect)
    filled = values[0] if len(values) == 1 else blend(values)
    for key in site.keys(effect.into):
        if key in site.nodes:
            update(site.frame, site.nodes[key], replace(filled, name=site.values[key].name))
    # The result is often a status or a count, and testing that validates none of the data.
    return with_taints(filled, narrowed(filled.taints, site.span))


def _each(site: Site, effect: Effect) -> Value:
    return blend(_called_back(site, effect) or _subjects(site, effect) or [UNKNOWN])


def _filter(site: Site, effect: Effect) -> Value:
    passed = of_whole(proof(next(iter(_called_back(site, effect)), UNKNOWN), True), ANY_ELEMENT)
    return settled(blend(_subjects(site, effect)), passed)


def _called_back(site: Site, effect: Effect) -> list[Value]:
    """What each callback among the arguments makes of an element of what `of` selects."""
    results = [
        apply_summary(Site(site.frame, site.name, site.span, {0: element_of(subject)}, {}), code)
        for code in (value.code for value in site.arguments())
        if isinstance(code, Closure)
        for subject in _subjects(site, effect)[:1]
    ]
    return [result for result in results if result]


def _subjects(site: Site, effect: Effect) -> list[Value]:
    return [value for value in site.select(effect.of) if not isinstance(value.code, Closure)]


def _quantifier(site: Site, effect: Effect) -> Value:
    """Of the tests in a comprehension, or in a callback."""
    tests = next(iter(_called_back(site, effect)), site.values.get(0, UNKNOWN))
    facts = of_whole(proof(tests, effect.does == "all"), ANY_ELEMENT)
    return Value(trust=HARMLESS, proves=({}, facts) if effect.does == "all" else (facts, {}))


def _exit(site: Site, effect: Effect) -> Value:
    site.frame.alive = False
    return CLEAN


def _target(site: Site, effect: Effect) -> Value:
    return next(iter(site.select(effect.into)), UNKNOWN)


def _given(site: Site, effect: Effect) -> list[Value]:
    targets = site.keys(effect.into)
    return [site.values[key] for key in site.keys(effect.of) if key not in targets]


def _change(site: Site, effect: Effect, value: Value) -> Value:
    for key in site.keys(effect.into)[:1]:
        if key in site.nodes:
            update(site.frame, site.nodes[key], value)
    return value


ACTIONS: dict[Action, Callable[[Site, Effect], Value]] = {
    "keep": _keep,
    "same": _same,
    "keys": _keys,
    "entries": _entries,
    "conform": _conform,
    "concat": _concat,
    "format": _format,
    "join": _join,
    "replace": _replace,
    "measure": lambda site, effect: CLEAN,
    "lookup": lambda site, effect: UNKNOWN,
    "get": _get,
    "put": _put,
    "pop": _pop,
    "append": _append,
    "append-all": _append_all,
    "extend": _extend,
    "write": _write,
    "fill": _fill,
    "each": _each,
    "filter": _filter,
    "all": _quantifier,
    "any": _quantifier,
    "exit": _exit,
}
