"""Readers for variables, functions and classes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace
from tree_sitter import Node

from mendgate.analysis import ir
from mendgate.analysis.languages.lowering.expressions import type_name
from mendgate.analysis.languages.lowering.tree import (
    Lowering,
    Place,
    Reader,
    parts,
    pick,
    span,
    temporary,
    unknown,
)

_MARKS = frozenset({"annotation", "marker_annotation", "attribute", "decorator"})
_MARK_LISTS = frozenset({"modifiers", "attribute_list"})
_INFERRED = frozenset({"var", "auto", "dynamic", "Object", "object", ""})
_SETTER = re.compile(r"\b(set|init);")
_CONSTRUCTORS = frozenset({"constructor", "__construct", "initialize"})
_PRIVATE = re.compile(r"\bprivate\b")
TypeReader = Callable[[Lowering, Node], ir.Node | None]


def marks(lowering: Lowering, node: Node) -> ir.Body:
    """Annotations, attributes and decorators."""
    found = (
        mark
        for child in node.named_children
        for mark in (child.named_children if child.type in _MARK_LISTS else [child])
    )
    return lowering.each(mark for mark in found if mark.type in _MARKS)


def declared_type(lowering: Lowering, node: Node) -> ir.Node | None:
    written = pick(node, "type")
    found = type_name(lowering, written) if written else None
    return found if isinstance(found, ir.Name) and found.name not in _INFERRED else None


def declare(
    where: ir.Span, target: ir.Node, type_: ir.Node | None, value: ir.Node | None
) -> ir.Node:
    """A constructed value keeps the name of its class, which says more than the declared type."""
    callee = value.callee if isinstance(value, ir.Call) else None
    if type_ and not (isinstance(callee, ir.Name) and callee.name[:1].isupper()):
        value = ir.Typed(value.span if value else where, type_, value)
    return ir.Assign(where, target, value or unknown(where))


def variables(lowering: Lowering, node: Node) -> ir.Node:
    """A type, then declarators that each hold a name and perhaps a value."""
    type_ = declared_type(lowering, node)
    found = []
    for one in [child for child in parts(node) if child.type == "variable_declarator"] or [node]:
        given = any(child.type == "=" for child in one.children)
        value = lowering.at(one, -1) if given else None
        found.append(declare(span(one), lowering.at(one, "name"), type_, value))
    return ir.Block(span(node), tuple(found))


def signature(
    lowering: Lowering, nodes: Iterable[Node], read_type: TypeReader = declared_type
) -> tuple[tuple[ir.Parameter, ...], ir.Body]:
    """The parameters, and the assignments that take apart those that are patterns."""
    parameters, prelude = [], []
    for node in nodes:
        where = span(node)
        is_pattern = node.type.endswith("_pattern") and node.type != "assignment_pattern"
        named = (
            None if is_pattern else pick(node, "name|pattern|left|declarator|:variable_declarator")
        )
        target = lowering.read(named or node) if named or not pick(node, "type") else unknown(where)
        gathers = isinstance(target, ir.Spread) or bool(
            re.match("variadic|spread|splat", node.type)
        )
        if isinstance(target, ir.Spread):
            target = target.value
        if not isinstance(target, ir.Name):
            prelude.append(ir.Assign(where, target, temporary(where)))
            target = temporary(where)
        default = lowering.optional(node, "value|right|default_value")
        type_, annotations = read_type(lowering, node), marks(lowering, node)
        names = [lowering.text(name) for name in node.children_by_field_name("name")[1:]]
        parameters += [
            ir.Parameter(where, name, type_, default, annotations, gathers)
            for name in (target.name, *names)
        ]
    return tuple(parameters), tuple(prelude)


def function(
    *, receiver: str = "", name: Place = "name", read_type: TypeReader = declared_type
) -> Reader:
    def read(lowering: Lowering, node: Node) -> ir.Node:
        given, code = pick(node, "parameters|parameter"), pick(node, "body")
        listed = parts(given) if not given or given.child_count else [given]
        listed = [one for one in listed if one.type != "self_parameter"]
        parameters, prelude = signature(lowering, listed, read_type)
        body = lowering.body(code)
        is_block = code and code.type.endswith(("block", "_statement", "_body"))
        if body and (lowering.grammar.blocks_have_values or not is_block):
            body = (*body[:-1], ir.Return(body[-1].span, body[-1]))
        word = lowering.text(pick(node, name))
        head = lowering.source.written((node.start_byte, (given or node).start_byte))
        return ir.Function(
            span(node),
            word,
            parameters,
            (*prelude, *body) if code else (ir.Return(span(node), unknown(span(node))),),
            marks(lowering, node),
            receiver,
            constructs=word in _CONSTRUCTORS or node.type == "constructor_declaration",
            public=not _PRIVATE.search(head),
        )

    return read


def class_(bases: str = "", *, members_in_scope: bool = False, name: Place = "name") -> Reader:
    """`bases` lists the types of the children that name what it extends."""

    def read(lowering: Lowering, node: Node) -> ir.Node:
        holders = [child for child in parts(node) if child.type in bases.split()]
        extended = tuple(type_name(lowering, base) for holder in holders for base in parts(holder))
        word, body = lowering.text(pick(node, name)), lowering.body(pick(node, "body"))
        # A constructor is named after its class, and must not hide it.
        body = tuple(_renamed(member) for member in body)
        if node.type == "enum_declaration":
            extended = (ir.Name(span(node), "Enum"), *extended)
        fields = tuple(_properties(lowering, pick(node, "body")))
        decorators = marks(lowering, node)
        return ir.Class(span(node), word, extended, body, decorators, members_in_scope, fields)

    return read


def _properties(lowering: Lowering, body: Node | None) -> Iterator[tuple[str, ir.Node | None]]:
    """Those that a framework can fill from a request."""
    for member in parts(body):
        if _SETTER.search(lowering.text(member.child_by_field_name("accessors"))):
            yield lowering.text(pick(member, "name")), declared_type(lowering, member)


def _renamed(member: ir.Node) -> ir.Node:
    if isinstance(member, ir.Function) and member.constructs:
        return replace(member, name="constructor")
    return member
