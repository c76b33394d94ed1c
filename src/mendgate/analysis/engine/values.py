"""What the engine knows about a value: its name, constant, text, parts and taint."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum

from msgspec import Struct
from msgspec.structs import replace

from mendgate.analysis import ir
from mendgate.analysis.engine.taint import (
    EVERYTHING,
    SUPPOSED,
    Facts,
    Taints,
    common,
    merged,
    narrowed,
)

HOLE = "\0"
"""Stands in a value's text for each part that is not known."""
ANY_ELEMENT = "*"
KEYS = "<keys>"
"""The field in which a mapping notes its keys, when they are safer than its values."""
MAX_PARTS = 32
_MAX_DEPTH = 3
_MAX_TEXT = 800

# How far a value can be trusted, apart from its taint.
OPAQUE, HARMLESS, LITERAL = range(3)


class Unknown(Enum):
    CONSTANT = 0


NOT_CONSTANT = Unknown.CONSTANT


class Value(Struct, frozen=True):
    name: str = ""
    """How it was reached, such as `sqlite3.connect().cursor()`. Local names start with `$`."""
    taints: Taints = {}
    """Including those of its parts."""
    trust: int = OPAQUE
    constant: ir.Constant | Unknown = NOT_CONSTANT
    text: str = HOLE
    items: tuple[Value, ...] | None = None
    fields: dict[object, Value] | None = None
    rest: Taints = {}
    """The taint of the parts that `fields` does not list."""
    kind: str = ""
    """`list` or `mapping`, where that is known."""
    depth: int = 0
    shared: bool = False
    """Other code may have changed it, so it decides no branch."""
    code: object = None
    """The function or class that it is, or is an instance of."""
    proves: tuple[Facts, Facts] | None = None
    """What is validated when it is false, and when it is true."""


UNKNOWN = Value()
CLEAN = Value(trust=HARMLESS)
_NONE: Taints = {}


def constant(value: ir.Constant, shared: bool = False) -> Value:
    if isinstance(value, str):
        text = value
    else:
        text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
    return Value("", _NONE, LITERAL, value, shortened(text), None, None, _NONE, "", 0, shared)


def shortened(text: str) -> str:
    if len(text) <= _MAX_TEXT:
        return text
    return f"{text[: _MAX_TEXT // 2]} {text[1 - _MAX_TEXT // 2 :]}"


def truth(value: Value) -> bool | None:
    if value.constant is NOT_CONSTANT or value.shared:
        return None
    return bool(value.constant)


def blend(values: Iterable[Value], kind: str = "") -> Value:
    """A value made in some way from these, with no structure left."""
    taints, trust = _NONE, LITERAL
    for value in values:
        if value.taints:
            taints = merged(taints, value.taints)
        if value.trust < trust:
            trust = value.trust
    return Value("", taints, trust, NOT_CONSTANT, HOLE, None, None, _NONE, kind)


def with_taints(value: Value, taints: Taints) -> Value:
    """The same value, tainted as a whole."""
    if value.depth:
        return replace(value, taints=taints, items=None, fields=None, depth=0)
    return replace(value, taints=taints)


def _nestable(value: Value) -> Value:
    return value if value.depth < _MAX_DEPTH else with_taints(value, value.taints)


def sequence(items: Sequence[Value]) -> Value:
    whole = blend(items, "list")
    if len(items) > MAX_PARTS:
        return whole
    depth = max([item.depth for item in items], default=0)
    if depth >= _MAX_DEPTH:
        return replace(whole, items=tuple(map(_nestable, items)), depth=_MAX_DEPTH)
    return replace(whole, items=tuple(items), depth=depth + 1)


def with_fields(owner: Value, fields: dict[object, Value], rest: Taints) -> Value:
    taints, trust, depth = rest, owner.trust, 0
    for key, part in fields.items():
        if part.taints:
            taints = merged(taints, part.taints)
        if part.trust < trust:
            trust = part.trust
        if part.depth > depth:
            fields[key] = _nestable(part)
            depth = fields[key].depth
    return Value(
        owner.name, taints, trust, NOT_CONSTANT, HOLE, None, fields, rest, owner.kind, depth + 1,
        owner.shared, owner.code,
    )  # fmt: skip


def rest_of(value: Value) -> Taints:
    return value.taints if value.fields is None else value.rest


def stored(owner: Value, key: object, value: Value) -> Value:
    """`owner` after `owner[key] = value`."""
    if owner.items is not None and type(key) is int and 0 <= key < len(owner.items):
        return sequence([*owner.items[:key], value, *owner.items[key + 1 :]])
    if key is NOT_CONSTANT or owner.items is not None:
        return absorbed(owner, [value])
    fields, rest = {**(owner.fields or {}), key: value}, rest_of(owner)
    if len(fields) > MAX_PARTS:
        oldest = fields.pop(next(iter(fields))).taints
        rest = merged(rest, {t: hop for t, hop in oldest.items() if t.label not in SUPPOSED})
    return with_fields(owner, fields, rest)


def absorbed(owner: Value, values: Iterable[Value]) -> Value:
    """`owner` after taking in values at places that are not known."""
    whole = blend([owner, *values], owner.kind)
    return replace(whole, name=owner.name, code=owner.code, shared=owner.shared)


def keys_of(owner: Value) -> Value:
    """A mapping's keys. Where they cannot be told from its values, the whole."""
    if owner.kind != "mapping" or owner.fields is None or not owner.taints:
        return owner
    if KEYS in owner.fields:
        return blend([owner.fields[KEYS]], "list")
    return owner if owner.rest else replace(CLEAN, kind="list")


def keyed(whole: Value, *keys: Value) -> Value:
    """A mapping that remembers if none of its keys can do harm."""
    taints = blend(keys).taints
    if not whole.taints or not all(taint.cleared >= EVERYTHING for taint in taints):
        return whole
    return with_fields(replace(whole, kind="mapping"), {KEYS: CLEAN}, whole.taints)


def part_of(owner: Value, key: object, name: str = "", attribute: bool = False) -> Value:
    """An attribute or element. A tainted key selects among the parts, and taints none."""
    known = None if owner.fields is None else owner.fields.get(key)
    if owner.items is not None and type(key) is int and -len(owner.items) <= key < len(owner.items):
        known = owner.items[key]
    if known is not None:
        return replace(known, shared=True) if owner.shared else known
    if key is NOT_CONSTANT:
        key, taints = ANY_ELEMENT, owner.taints
    else:
        taints = owner.taints if owner.fields is None else owner.rest
    return Value(name, taints and narrowed(taints, key, attribute=attribute), owner.trust)


def element_of(owner: Value) -> Value:
    """Any one element, as a loop sees it."""
    if owner.items:
        element = owner.items[0]
        for item in owner.items[1:]:
            element = either(element, item)
        if owner.trust == LITERAL and len(owner.items) > 1:
            return replace(element, text=shortened(HOLE.join(item.text for item in owner.items)))
        return element
    element = part_of(owner, NOT_CONSTANT, owner.name and f"{owner.name}[]")
    return replace(element, text=owner.text) if owner.trust == LITERAL else element


def either(first: Value, second: Value) -> Value:
    """What is known of a value that is one or the other."""
    if first is second:
        return first
    same = first.constant == second.constant
    if first.constant is None or second.constant is None:
        # Null has no parts to blur the other's with.
        other = second if first.constant is None else first
        return other if same else replace(other, constant=NOT_CONSTANT, proves=None)
    whole = Value(
        first.name or second.name,
        merged(first.taints, second.taints),
        min(first.trust, second.trust),
        first.constant if same else NOT_CONSTANT,
        _more_telling(first, second).text,
        kind=first.kind if first.kind == second.kind else "",
        shared=first.shared or second.shared,
        code=first.code or second.code,
    )
    if first.proves and second.proves:
        proves = (
            common(first.proves[0], second.proves[0]),
            common(first.proves[1], second.proves[1]),
        )
        return replace(whole, proves=proves)
    return _either_parts(whole, first, second) if first.depth or second.depth else whole


def _more_telling(first: Value, second: Value) -> Value:
    if bool(first.taints) != bool(second.taints):
        return first if first.taints else second
    return first if len(first.text) >= len(second.text) else second


def _either_parts(whole: Value, first: Value, second: Value) -> Value:
    if first.items is not None and second.items is not None:
        shared = list(map(either, first.items, second.items))
        extra = first.items[len(shared) :] or second.items[len(shared) :]
        if not extra:
            return sequence(shared)
        # The leading items stay known, as a command's program does while options are added.
        return with_fields(whole, dict(enumerate(shared)), blend(extra).taints)
    keys = {**(first.fields or {}), **(second.fields or {})}
    if not keys or len(keys) > MAX_PARTS:
        return whole
    fields = {key: _either_field(first, second, key) for key in keys}
    return with_fields(whole, fields, merged(rest_of(first), rest_of(second)))


def _either_field(first: Value, second: Value, key: object) -> Value:
    return either(part_of(first, key), part_of(second, key))
