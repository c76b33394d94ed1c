"""Lowering Python's statements."""

from __future__ import annotations

import re
from collections.abc import Callable

from tree_sitter import Node

from mendgate.analysis import ir
from mendgate.analysis.language import Source
from mendgate.analysis.languages.python import expressions
from mendgate.analysis.languages.python.expressions import inner, lower_field, parts, written

_SUBJECT = "<matched>"
_OF_THE_CLASS = re.compile(r"\b(ClassVar|Final)\b")


def lower(source: Source, root: Node) -> ir.Body:
    return _block(root)


def _block(node: Node | None) -> ir.Body:
    body = []
    for child in node.named_children if node else ():
        kind = child.type
        if kind not in _IGNORED:
            body.append(_STATEMENTS.get(kind, expressions.lower)(child))
    return tuple(body)


def _body(node: Node, field: str = "body") -> ir.Body:
    return _block(node.child_by_field_name(field))


def _last_block(clause: Node) -> ir.Body:
    return _block(next((child for child in clause.named_children if child.type == "block"), None))


def _expression(node: Node) -> ir.Node:
    first = node.child(0)
    if first is not None and first.type == "string" and b"{" not in (first.text or b""):
        return ir.Block(node.byte_range, ())
    return expressions.lower(first) if node.child_count == 1 else inner(node)


def _if(node: Node) -> ir.Node:
    arms = [(lower_field(node, "condition"), _body(node, "consequence"))]
    otherwise: ir.Body = ()
    for clause in node.children_by_field_name("alternative"):
        if clause.type == "elif_clause":
            arms.append((lower_field(clause, "condition"), _body(clause, "consequence")))
        else:
            otherwise = _body(clause)
    return ir.If(node.byte_range, tuple(arms), otherwise)


def _loop(node: Node) -> ir.Node:
    span = node.byte_range
    if node.type == "while_statement":
        loop = ir.Loop(span, None, lower_field(node, "condition"), _body(node))
    else:
        (target, subject), *counters = expressions.iterations(node)
        counting = (ir.Assign(counter.span, counter, values) for counter, values in counters)
        loop = ir.Loop(span, target, subject, (*counting, *_body(node)))
    if clause := node.child_by_field_name("alternative"):
        maybe = ir.If(span, ((ir.Operation(span, "?", ()), _body(clause)),))
        return ir.Block(span, (loop, maybe))
    return loop


def _try(node: Node) -> ir.Node:
    handlers: list[ir.Body] = []
    clauses: dict[str, ir.Body] = {}
    for clause in parts(node):
        if clause.type.startswith("except"):
            handlers.append((*_caught(clause), *_last_block(clause)))
        elif clause.type != "block":
            clauses[clause.type] = _last_block(clause)
    otherwise, cleanup = clauses.get("else_clause", ()), clauses.get("finally_clause", ())
    return ir.Try(node.byte_range, _body(node), tuple(handlers), otherwise, cleanup)


def _caught(clause: Node) -> ir.Body:
    """`except Kind as error` binds a value named `<caught>.Kind`."""
    pattern = clause.child_by_field_name("value")
    if pattern is None or pattern.type != "as_pattern":
        return ()
    target = lower_field(pattern, "alias")
    kind = written(pattern.child(0)).strip("()").rpartition(".")[2]
    caught = ir.Attribute(target.span, ir.Name(target.span, ir.CAUGHT), kind)
    return (ir.Assign(pattern.byte_range, target, caught),)


def _with(node: Node) -> ir.Node:
    items: list[ir.Node] = []
    for clause in parts(node):
        for item in parts(clause) if clause.type == "with_clause" else ():
            value = item.child_by_field_name("value")
            if value and value.type == "parenthesized_expression":
                value = next(iter(parts(value)), None)
            if value and value.type == "as_pattern":
                opened = expressions.lower(value.child(0))
                items.append(ir.Assign(value.byte_range, lower_field(value, "alias"), opened))
            else:
                items.append(expressions.lower(value))
    return ir.Block(node.byte_range, (*items, *_body(node)))


def _match(node: Node) -> ir.Node:
    span, subjects = node.byte_range, node.children_by_field_name("subject")
    values = tuple(map(expressions.lower, subjects))
    subject = ir.Name(span, _SUBJECT)
    arms = []
    for case in parts(node.child_by_field_name("body")):
        patterns = [child for child in parts(case) if child.type == "case_pattern"]
        test = _pattern(patterns[0], subject) if len(patterns) == 1 else _captures(case, subject)
        if guard := case.child_by_field_name("guard"):
            test = ir.Operation(span, "and", (test, inner(guard)))
        arms.append((test, _body(case, "consequence")))
    value = values[0] if len(values) == 1 else ir.Items(span, values)
    return ir.Block(span, (ir.Assign(span, subject, value), ir.If(span, tuple(arms))))


def _pattern(node: Node, subject: ir.Name) -> ir.Node:
    """The test that a case's pattern makes, which also binds what it captures."""
    span, children = node.byte_range, parts(node)
    if written(node) == "_":
        return ir.Const(span, True)
    if (
        node.type in ("case_pattern", "union_pattern")
        and children
        and b"-" not in (node.text or b"")[:1]
    ):
        return ir.Operation(span, "or", tuple(_pattern(child, subject) for child in children))
    if node.type in ("string", "integer", "true", "false", "none"):
        return ir.Operation(span, "==", (subject, expressions.lower(node)))
    return _captures(node, subject)


def _captures(node: Node, subject: ir.Name) -> ir.Node:
    span, names, waiting = node.byte_range, [], [node]
    while waiting:
        part = waiting.pop()
        children = [child for child in parts(part) if child.type not in ("block", "if_clause")]
        if part.type == "identifier":
            names.append(ir.Assign(span, expressions.lower(part), subject))
        elif part.type != "dotted_name" or len(children) == 1:
            waiting += (
                children[1:] if part.type in ("class_pattern", "keyword_pattern") else children
            )
    return ir.Block(span, (*names, ir.Operation(span, "?", ())))


def _assert(node: Node) -> ir.Node:
    test, *message = [*map(expressions.lower, parts(node)), ir.Raise(node.byte_range)]
    return ir.If(node.byte_range, ((test, ()),), tuple(message))


def _import(node: Node) -> ir.Node:
    module = "".join(written(node.child_by_field_name("module_name")).split())
    prefix = module if not module or module.endswith(".") else f"{module}."
    imports = []
    for name in node.children_by_field_name("name"):
        if name.type == "aliased_import":
            local, full = written(name.child_by_field_name("alias")), written(name.child(0))
        else:
            local = full = written(name).partition(".")[0]
        imports.append(ir.Import(name.byte_range, local, prefix + full))
    return ir.Block(node.byte_range, tuple(imports))


def _function(node: Node, decorators: ir.Body = ()) -> ir.Node:
    name, parameters = written(node.child_by_field_name("name")), expressions.parameters(node)
    receiver = parameters[0].name if parameters and parameters[0].name in ("self", "cls") else ""
    return ir.Function(
        node.byte_range,
        name,
        parameters[1:] if receiver else parameters,
        (ir.Deferred(node.byte_range, lambda: _body(node)),),
        decorators,
        receiver,
        constructs=name == "__init__",
        public=not name.startswith("_") or name.endswith("__"),
    )


def _class(node: Node, decorators: ir.Body = ()) -> ir.Node:
    given = parts(node.child_by_field_name("superclasses"))
    bases = tuple(
        expressions.lower(base)
        for base in given
        if base.type != "keyword_argument" and written(base) != "object"
    )
    name = written(node.child_by_field_name("name"))
    return ir.Class(node.byte_range, name, bases, _body(node), decorators, fields=_fields(node))


def _fields(node: Node) -> tuple[tuple[str, ir.Node | None], ...]:
    statements = parts(node.child_by_field_name("body"))
    firsts = (each.child(0) for each in statements if each.type == "expression_statement")
    return tuple(
        (written(first.child(0)), expressions.declared_type(first))
        for first in firsts
        if first and (kind := first.child_by_field_name("type"))
        if not _OF_THE_CLASS.search(written(kind))
    )


def _decorated(node: Node) -> ir.Node:
    decorators = tuple(inner(child) for child in parts(node) if child.type == "decorator")
    definition = node.child_by_field_name("definition")
    if definition is None:
        return ir.Block(node.byte_range, decorators)
    return (_class if definition.type == "class_definition" else _function)(definition, decorators)


def _old_call(node: Node) -> ir.Node:
    """Python 2's `print` and `exec` statements."""
    callee = ir.Name(node.byte_range, written(node.child(0)))
    return ir.Call(node.byte_range, callee, tuple(map(expressions.lower, parts(node))))


def _delete(node: Node) -> ir.Node:
    """`del a[i]` as `a.pop(i)`, which moves the later items up."""
    target = inner(node)
    if not isinstance(target, ir.Index):
        return target
    return ir.Call(target.span, ir.Attribute(target.span, target.owner, "pop"), (target.key,))


def _leave(kind: type[ir.Return] | type[ir.Raise]) -> Callable[[Node], ir.Node]:
    return lambda node: kind(node.byte_range, inner(node) if node.named_child_count else None)


_IGNORED = frozenset(
    {"comment", "pass_statement", "global_statement", "nonlocal_statement", "line_continuation"}
    | {"future_import_statement", "type_alias_statement"}
)
_STATEMENTS: dict[str, Callable[[Node], ir.Node]] = {
    "expression_statement": _expression,
    "if_statement": _if,
    "for_statement": _loop,
    "while_statement": _loop,
    "try_statement": _try,
    "with_statement": _with,
    "match_statement": _match,
    "assert_statement": _assert,
    "import_statement": _import,
    "import_from_statement": _import,
    "function_definition": _function,
    "class_definition": _class,
    "decorated_definition": _decorated,
    "print_statement": _old_call,
    "exec_statement": _old_call,
    "delete_statement": _delete,
    "return_statement": _leave(ir.Return),
    "raise_statement": _leave(ir.Raise),
    "break_statement": lambda node: ir.Break(node.byte_range),
    "continue_statement": lambda node: ir.Continue(node.byte_range),
    **dict.fromkeys(("ERROR", "block"), lambda node: ir.Block(node.byte_range, _block(node))),
}
