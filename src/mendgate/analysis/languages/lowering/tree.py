"""Walking a syntax tree with a table of readers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from tree_sitter import Node

from mendgate.analysis import ir
from mendgate.analysis.language import Source

Place = str | int
"""A child: by position, by field, or by `:type`. Choices are separated by `|`."""
Reader = Callable[["Lowering", Node], ir.Node]

_COMMENTS = frozenset({"comment", "line_comment", "block_comment", "html_comment"})


def span(node: Node) -> ir.Span:
    return node.start_byte, node.end_byte


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type not in _COMMENTS] if node else []


def pick(node: Node | None, place: Place) -> Node | None:
    if node is None:
        return None
    if isinstance(place, int):
        children = parts(node)
        return children[place] if -len(children) <= place < len(children) else None
    for choice in place.split("|"):
        if choice.startswith(":"):
            found = next((child for child in node.named_children if child.type == choice[1:]), None)
        else:
            found = node.child_by_field_name(choice) if choice else None
        if found:
            return found
    return None


def descendants(root: Node) -> Iterator[Node]:
    """In the order in which they are written."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(node.named_children)


def unknown(where: ir.Span) -> ir.Node:
    return ir.Operation(where, "?", ())


def invoke(where: ir.Span, name: str, *arguments: ir.Node) -> ir.Call:
    """Syntax that rules describe as if it were a call."""
    return ir.Call(where, ir.Name(where, name), arguments)


def temporary(where: ir.Span) -> ir.Name:
    return ir.Name(where, f"<{where[0]}:{where[1]}>")


@dataclass(frozen=True, slots=True)
class Grammar:
    readers: Mapping[str, Reader]
    blocks_have_values: bool = False
    """True where a branch or function is worth its last expression."""

    def lower(self, source: Source, root: Node) -> ir.Body:
        """Functions come first, since a file may call one before the line that defines it."""
        body = Lowering(source, self).body(root)
        return tuple(sorted(body, key=lambda node: not isinstance(node, ir.Function)))


def table(*layers: Mapping[str, Reader]) -> dict[str, Reader]:
    """Each key lists node types. Later layers win."""
    return {
        kind: reader
        for layer in layers
        for kinds, reader in layer.items()
        for kind in kinds.split()
    }


class Lowering:
    def __init__(self, source: Source, grammar: Grammar) -> None:
        self.source = source
        self.grammar = grammar

    def text(self, node: Node | None) -> str:
        return self.source.written(span(node)) if node else ""

    def read(self, node: Node) -> ir.Node:
        """With no reader, a leaf is a name, and anything else is its children in turn."""
        if reader := self.grammar.readers.get(node.type):
            return reader(self, node)
        # A name that is also a keyword, like `file` in C#, has that keyword as its child.
        if not node.child_count or node.type == "identifier":
            return ir.Name(span(node), self.text(node))
        body = self.each(parts(node))
        return body[0] if len(body) == 1 else ir.Block(span(node), body)

    def each(self, nodes: Iterable[Node]) -> ir.Body:
        return tuple([self.read(node) for node in nodes])

    def at(self, node: Node, place: Place) -> ir.Node:
        return self.optional(node, place) or unknown(span(node))

    def optional(self, node: Node | None, place: Place) -> ir.Node | None:
        child = pick(node, place)
        return self.read(child) if child else None

    def body(self, node: Node | None) -> ir.Body:
        return flattened([self.read(node)]) if node else ()


def flattened(nodes: Iterable[ir.Node]) -> ir.Body:
    return tuple(
        inner
        for node in nodes
        for inner in (flattened(node.body) if isinstance(node, ir.Block) else (node,))
    )
