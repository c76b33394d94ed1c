"""C#. Rules know a class by its simple name, so namespaces are dropped."""

from __future__ import annotations

import re

import tree_sitter_c_sharp
from msgspec.structs import replace
from tree_sitter import Node

from mendgate.analysis import ir
from mendgate.analysis.language import Language
from mendgate.analysis.languages.lowering import definitions, statements
from mendgate.analysis.languages.lowering import expressions as read
from mendgate.analysis.languages.lowering.fragments import Reading, parser
from mendgate.analysis.languages.lowering.tree import (
    Grammar,
    Lowering,
    invoke,
    parts,
    pick,
    span,
    table,
    temporary,
    unknown,
)

_QUALIFIED = re.compile(
    r"System(?:\.(?:IO|Net|Http|Xml|Web|Text|Data|Diagnostics|Security|Cryptography))*\.(\w+)"
)


def _member(lowering: Lowering, node: Node) -> ir.Node:
    if found := _QUALIFIED.fullmatch(lowering.text(node)):
        return ir.Name(span(node), found[1])
    return read.attribute("expression", "name")(lowering, node)


def _conditional_access(lowering: Lowering, node: Node) -> ir.Node:
    """In `a?.b()`, the binding `.b` belongs to `a`."""
    where = span(node)
    owner = ir.Assign(where, ir.Name(where, "<owner>"), lowering.at(node, "condition"))
    return ir.Block(where, (owner, lowering.at(node, -1)))


def _binding(lowering: Lowering, node: Node) -> ir.Node:
    return ir.Attribute(
        span(node), ir.Name(span(node), "<owner>"), lowering.text(pick(node, "name"))
    )


def _new(lowering: Lowering, node: Node) -> ir.Node:
    """An initialiser assigns to the new object, one property at a time."""
    where, written = span(node), pick(node, "type")
    if written is None and node.parent:
        written = pick(node.parent.parent, "type")
    type_ = read.type_name(lowering, written) if written else unknown(where)
    built = read.called(lowering, node, type_, parts(pick(node, ":argument_list")))
    settings = lowering.each(parts(pick(node, ":initializer_expression")))
    if not settings:
        return built
    made = temporary(where)
    steps = [_setting(made, setting) for setting in settings]
    return ir.Block(where, (ir.Assign(where, made, built), *steps, made))


def _setting(made: ir.Name, setting: ir.Node) -> ir.Node:
    if isinstance(setting, ir.Assign) and isinstance(setting.target, ir.Name):
        return replace(setting, target=ir.Attribute(setting.target.span, made, setting.target.name))
    return ir.Call(setting.span, ir.Attribute(setting.span, made, "Add"), (setting,))


def _array(lowering: Lowering, node: Node) -> ir.Node:
    given = lowering.optional(node, ":initializer_expression")
    return given or read.blank_array(lowering, node, pick(pick(node, "type"), "rank"))


def _attribute(lowering: Lowering, node: Node) -> ir.Node:
    return invoke(span(node), lowering.text(pick(node, "name")))


_READERS = table(
    read.EXPRESSIONS,
    statements.STATEMENTS,
    {
        "verbatim_string_literal": read.string,
        "interpolated_string_expression": read.template,
        "interpolation": read.inner(1),
        "real_literal": read.number,
        "predefined_type base": read.name,
        "generic_name": read.type_name,
        "member_access_expression": _member,
        "conditional_access_expression": _conditional_access,
        "member_binding_expression": _binding,
        "element_access_expression": read.index("expression", "subscript"),
        "invocation_expression": read.call(),
        "object_creation_expression implicit_object_creation_expression": _new,
        "array_creation_expression implicit_array_creation_expression": _array,
        "initializer_expression collection_expression": read.items,
        "prefix_unary_expression": read.unary,
        "postfix_unary_expression as_expression": read.inner(0),
        "is_pattern_expression": lambda lowering, node: ir.Operation(
            span(node), "is", (lowering.at(node, 0), unknown(span(node)))
        ),
        "attribute": _attribute,
        "variable_declaration property_declaration": definitions.variables,
        "foreach_statement": statements.for_each("left", "right"),
        "method_declaration constructor_declaration": definitions.function(receiver="this"),
        "lambda_expression local_function_statement": definitions.function(),
        "class_declaration enum_declaration struct_declaration "
        "record_declaration": definitions.class_("base_list", members_in_scope=True),
        "using_directive interface_declaration": read.nothing,
    },
)

LANGUAGE = Language(
    parse=parser(
        Reading(tree_sitter_c_sharp.language),
        Reading(tree_sitter_c_sharp.language, b"class _{", b"}"),
    ),
    lower=Grammar(_READERS).lower,
    rules=("general", "fixed_width", "csharp"),
)
