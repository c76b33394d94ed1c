"""Lowering Python's expressions. Any child may be missing, since broken code is lowered too."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import filterfalse
from operator import attrgetter

from tree_sitter import Node

from mendgate.analysis import ir

_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|[0-7]{1,3}|.)", re.DOTALL)
_PLAIN_STRING = re.compile(rb""""[^"\\]*"|'[^'\\]*'""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\n": "", "\\": "\\", "'": "'", '"': '"'}
_NEGATED = {"not in": "in", "is not": "==", "<>": "=="}
# These call the argument at this position, with the arguments that follow it.
_RUNS_ELSEWHERE = {"to_thread": 0, "run_in_executor": 1}
_NUMBER_FORMAT = re.compile(r":[\d.,]*[df]")
_WORD_PATTERN = re.compile(
    r"""\b(?:pattern|regex)=r?["']\^(?:\[[\w.@\-]+\]|\\[wd.]|[\w@\-(|)+*?]|\{[\d,]+\})+\$["']"""
)
_WRAPPERS = ("Optional", "Annotated")
_is_extra = attrgetter("is_extra")
_NOWHERE = ir.Operation((0, 0), "?", ())


def written(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return list(filterfalse(_is_extra, node.named_children)) if node else []


def lower(node: Node | None) -> ir.Node:
    if node is None:
        return _NOWHERE
    kind = node.type
    if kind == "identifier":  # Nearly half of all nodes.
        return ir.Name(node.byte_range, (node.text or b"").decode("utf-8", "replace"))
    return LOWERINGS.get(kind, _opaque)(node)


def lower_field(node: Node, name: str) -> ir.Node:
    return lower(node.child_by_field_name(name))


def lower_optional(node: Node, name: str) -> ir.Node | None:
    child = node.child_by_field_name(name)
    return lower(child) if child else None


def _opaque(node: Node) -> ir.Node:
    return ir.Operation(node.byte_range, "?", tuple(map(lower, parts(node))))


def inner(node: Node) -> ir.Node:
    children = parts(node)
    if len(children) == 1:
        return lower(children[0])
    return ir.Items(node.byte_range, tuple(map(lower, children)))


def _number(node: Node) -> ir.Node:
    text = written(node).rstrip("lL")
    try:
        if node.type == "float":
            return ir.Const(node.byte_range, float(text))
        is_old_octal = text.isdigit() and text[0] == "0"
        return ir.Const(node.byte_range, int(text[:40], 8 if is_old_octal else 0))
    except ValueError:
        return ir.Const(node.byte_range, 0)


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if len(code) == 3 else _ESCAPES.get(code, found[0])


def _string(node: Node) -> ir.Node:
    if plain := _PLAIN_STRING.fullmatch(node.text or b""):
        return ir.Const(node.byte_range, plain[0][1:-1].decode("utf-8", "replace"))
    children = node.children
    prefix = written(children[0]).lower() if children else ""
    pieces: list[ir.Node] = []
    for child in children[1:-1]:
        if child.type == "interpolation":
            pieces.append(_interpolation(child))
            continue
        text = written(child)
        if "\\" in text and "r" not in prefix:
            text = _ESCAPE.sub(_unescape, text)
        if "f" in prefix:
            text = text.replace("{{", "{").replace("}}", "}")
        pieces.append(ir.Const(child.byte_range, text))
    return _joined(node.byte_range, pieces)


def _interpolation(node: Node) -> ir.Node:
    value = lower_field(node, "expression")
    if written(node.child_by_field_name("type_conversion")) in ("!r", "!a"):
        return ir.Call(node.byte_range, ir.Name(node.byte_range, "repr"), (value,))
    if _NUMBER_FORMAT.fullmatch(written(node.child_by_field_name("format_specifier"))):
        # Formatting anything but a number in these ways raises an error.
        return ir.Call(node.byte_range, ir.Name(node.byte_range, "float"), (value,))
    return value


def _joined(span: ir.Span, pieces: list[ir.Node]) -> ir.Node:
    texts = [str(piece.value) for piece in pieces if type(piece) is ir.Const]
    if len(texts) == len(pieces):
        return ir.Const(span, "".join(texts))
    return ir.Text(span, tuple(pieces))


def _concatenated(node: Node) -> ir.Node:
    pieces: list[ir.Node] = []
    for string in map(lower, parts(node)):
        pieces += string.parts if isinstance(string, ir.Text) else [string]
    return _joined(node.byte_range, pieces)


def _attribute(node: Node) -> ir.Node:
    name = written(node.child_by_field_name("attribute"))
    return ir.Attribute(node.byte_range, lower(node.child_by_field_name("object")), name)


def _subscript(node: Node) -> ir.Node:
    owner, keys = lower_field(node, "value"), node.children_by_field_name("subscript")
    if len(keys) != 1:
        return ir.Index(node.byte_range, owner, ir.Items(node.byte_range, tuple(map(lower, keys))))
    if keys[0].type != "slice":
        return ir.Index(node.byte_range, owner, lower(keys[0]))
    bounds: list[ir.Node | None] = [None, None, None]
    position = 0
    for child in keys[0].children:
        if child.type == ":":
            position = min(position + 1, 2)
        elif not child.is_extra:
            bounds[position] = lower(child)
    return ir.Slice(node.byte_range, owner, (bounds[0], bounds[1], bounds[2]))


def _call(node: Node) -> ir.Node:
    callee, given = lower_field(node, "function"), node.child_by_field_name("arguments")
    if given and given.type == "generator_expression":
        return ir.Call(node.byte_range, callee, (lower(given),))
    arguments: list[ir.Node] = []
    keywords: list[tuple[str, ir.Node]] = []
    for child in parts(given):
        kind = child.type
        if kind == "keyword_argument":
            keywords.append((written(child.child(0)), lower_field(child, "value")))
        elif kind == "dictionary_splat":
            keywords.append(("**", inner(child)))
        else:
            arguments.append(lower(child))
    if keywords and not arguments and type(callee) is ir.Name and callee.name == "dict":
        pairs = ((None if k == "**" else ir.Const(v.span, k), v) for k, v in keywords)
        return ir.Entries(node.byte_range, tuple(pairs))
    if type(callee) is ir.Spread:
        # The grammar reads `*f(x)` as a call of `*f`.
        call = ir.Call(node.byte_range, callee.value, tuple(arguments), tuple(keywords))
        return ir.Spread(node.byte_range, call)
    if type(callee) is ir.Attribute and (at := _RUNS_ELSEWHERE.get(callee.name)) is not None:
        callee, *arguments = arguments[at:] or [callee]
    return ir.Call(node.byte_range, callee, tuple(arguments), tuple(keywords))


def _chain(node: Node) -> ir.Node:
    """A run of one operator as one node, so that a long sum is not a deep tree."""
    span, kind = node.byte_range, node.type
    symbol = written(node.child_by_field_name("operator"))
    operands: list[ir.Node] = []
    left: Node | None = node
    while left and left.type == kind and written(left.child_by_field_name("operator")) == symbol:
        operands.append(lower_field(left, "right"))
        left = left.child_by_field_name("left")
    return ir.Operation(span, symbol, (lower(left), *reversed(operands)))


def _comparison(node: Node) -> ir.Node:
    span, operands = node.byte_range, tuple(map(lower, parts(node)))
    operators = node.children_by_field_name("operators")
    if len(operators) != 1 or len(operands) != 2:
        return ir.Operation(span, "not", (ir.Operation(span, "?", operands),))
    symbol = operators[0].type
    if symbol in _NEGATED:
        return ir.Operation(span, "not", (ir.Operation(span, _NEGATED[symbol], operands),))
    return ir.Operation(span, "==" if symbol == "is" else symbol, operands)


def _unary(node: Node) -> ir.Node:
    return ir.Operation(node.byte_range, written(node.child(0)), (lower_field(node, "argument"),))


def _conditional(node: Node) -> ir.Node:
    children = parts(node)
    if len(children) != 3:
        return _opaque(node)
    then, test, otherwise = map(lower, children)
    return ir.Choice(node.byte_range, test, then, otherwise)


def _items(node: Node) -> ir.Node:
    return ir.Items(node.byte_range, tuple(map(lower, parts(node))))


def _dictionary(node: Node) -> ir.Node:
    entries = tuple(
        (lower_field(child, "key"), lower_field(child, "value"))
        if child.type == "pair"
        else (None, inner(child))
        for child in parts(node)
    )
    return ir.Entries(node.byte_range, entries)


def iterations(loop: Node) -> list[tuple[ir.Node, ir.Node]]:
    """Each target and what it runs over. The counter of `enumerate` runs over a range."""
    target, subject = lower_field(loop, "left"), lower_field(loop, "right")
    match target, subject:
        case ir.Items(items=(counter, item)), ir.Call(callee=ir.Name(name="enumerate")) as call:
            counted = ir.Call(call.span, ir.Name(call.span, "range"))
            return [(item, next(iter(call.arguments), call)), (counter, counted)]
    return [(target, subject)]


def _comprehension(node: Node) -> ir.Node:
    clauses: list[tuple[ir.Node | None, ir.Node]] = []
    for child in parts(node)[1:]:
        clauses += iterations(child) if child.type == "for_in_clause" else [(None, inner(child))]
    keyed = node.type == "dictionary_comprehension"
    return ir.Collect(node.byte_range, tuple(clauses), lower_field(node, "body"), keyed)


def _assignment(node: Node) -> ir.Node:
    right = node.child_by_field_name("right")
    if right is None:
        return ir.Block(node.byte_range, ())
    return ir.Assign(node.byte_range, lower_field(node, "left"), lower(right))


def _augmented(node: Node) -> ir.Node:
    span, target = node.byte_range, lower_field(node, "left")
    symbol = written(node.child_by_field_name("operator")).removesuffix("=")
    return ir.Assign(span, target, ir.Operation(span, symbol, (target, lower_field(node, "right"))))


def _walrus(node: Node) -> ir.Node:
    return ir.Assign(node.byte_range, lower_field(node, "name"), lower_field(node, "value"))


def _lambda(node: Node) -> ir.Node:
    body = lower_field(node, "body")
    return ir.Function(node.byte_range, "", parameters(node), (ir.Return(body.span, body),))


def _generic(node: Node) -> ir.Node:
    return ir.Index(node.byte_range, lower(node.child(0)), inner(node.children[-1]))


def declared_type(declaration: Node) -> ir.Node | None:
    """Text that a validator holds to letters, digits and harmless signs has the type `<word>`."""
    if _WORD_PATTERN.search(written(declaration)):
        return ir.Name(declaration.byte_range, "<word>")
    return _core_type(lower_optional(declaration, "type"))


def _core_type(annotation: ir.Node | None) -> ir.Node | None:
    """`int` for `Optional[int]`, `int | None` and `Annotated[int, ...]`."""
    if isinstance(annotation, ir.Operation):
        kinds = [kind for kind in annotation.operands if not isinstance(kind, ir.Const)]
        return _core_type(kinds[0]) if len(kinds) == 1 else None
    if isinstance(annotation, ir.Index) and getattr(annotation.owner, "name", "") in _WRAPPERS:
        key = annotation.key
        return _core_type(key.items[0] if isinstance(key, ir.Items) and key.items else key)
    return annotation


def parameters(function: Node) -> tuple[ir.Parameter, ...]:
    found = []
    for node in parts(function.child_by_field_name("parameters")):
        if node.type == "identifier":
            found.append(ir.Parameter(node.byte_range, written(node)))
        elif not node.type.endswith("separator"):
            name = written(node if node.type.endswith("pattern") else node.child(0))
            type_, default = declared_type(node), lower_optional(node, "value")
            gathers = name.startswith("*")
            found.append(
                ir.Parameter(node.byte_range, name.lstrip("*"), type_, default, (), gathers)
            )
    return tuple(found)


LOWERINGS: dict[str, Callable[[Node], ir.Node]] = {
    "true": lambda node: ir.Const(node.byte_range, True),
    "false": lambda node: ir.Const(node.byte_range, False),
    "none": lambda node: ir.Const(node.byte_range, None),
    "integer": _number,
    "float": _number,
    "string": _string,
    "concatenated_string": _concatenated,
    "attribute": _attribute,
    "subscript": _subscript,
    "call": _call,
    "binary_operator": _chain,
    "boolean_operator": _chain,
    "comparison_operator": _comparison,
    "not_operator": _unary,
    "unary_operator": _unary,
    "conditional_expression": _conditional,
    "dictionary": _dictionary,
    "assignment": _assignment,
    "augmented_assignment": _augmented,
    "named_expression": _walrus,
    "lambda": _lambda,
    "generic_type": _generic,
    "yield": lambda node: ir.Return(node.byte_range, inner(node), resumes=True),
    **dict.fromkeys(("parenthesized_expression", "await", "type", "as_pattern_target"), inner),
    **dict.fromkeys(
        ("list_splat", "list_splat_pattern"), lambda node: ir.Spread(node.byte_range, inner(node))
    ),
    **dict.fromkeys(("list", "tuple", "set", "expression_list", "pair"), _items),
    **dict.fromkeys(("pattern_list", "tuple_pattern", "list_pattern"), _items),
    **dict.fromkeys(("list_comprehension", "set_comprehension"), _comprehension),
    **dict.fromkeys(("generator_expression", "dictionary_comprehension"), _comprehension),
}
