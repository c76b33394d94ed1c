"""Small changes to Python code. The same ones put a bug in, and take a bug out."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from mendgate.hunt.program import with_lines
from mendgate.parsing import python_tree

Function = ast.FunctionDef | ast.AsyncFunctionDef

_OPERATOR_FAMILIES = (
    ("<", "<=", ">", ">=", "==", "!="),
    ("+", "-", "*"),
    ("*", "/", "//", "%", "**"),
    ("&", "|", "^"),
    ("<<", ">>"),
    ("and", "or"),
    ("in", "not in"),
    ("is", "is not"),
    ("=", "+=", "-=", "*="),
    ("*=", "/=", "//=", "%="),
    ("&=", "|=", "^="),
)
_NAME_FAMILIES = (
    ("min", "max"),
    ("any", "all"),
    ("len", "sum"),
    ("int", "float", "round"),
    ("floor", "ceil"),
    ("lower", "upper"),
    ("islower", "isupper"),
    ("isalpha", "isdigit", "isalnum"),
    ("startswith", "endswith"),
    ("strip", "lstrip", "rstrip"),
    ("find", "rfind"),
    ("append", "extend"),
    ("keys", "values"),
    ("sort", "reverse"),
    ("break", "continue"),
    ("True", "False"),
)
_OFTEN_FORGOTTEN = ("abs", "sorted")
_SAFE_AND_WEAK = {
    "ast.literal_eval": "eval",
    "literal_eval": "eval",
    "yaml.safe_load": "yaml.unsafe_load",
    "re.fullmatch": "re.match",
    "hashlib.sha256": "hashlib.md5",
    "os.path.realpath": "str",
}
_SANITISER = re.compile(r"escape|quote|saniti[sz]e|secure|basename|normpath|resolve|clean", re.I)


@dataclass(frozen=True)
class Mutation:
    lines: range
    before: str
    after: str
    """Whole lines, like `before`. Empty when they are removed."""
    fault: str
    """What is wrong with the one, if the other is right."""
    weakens: bool = False
    """It takes away a defence."""

    def applied_to(self, code: str) -> str:
        return with_lines(code, self.lines, self.after)


def functions_of(tree: ast.Module | ast.ClassDef) -> Iterator[Function]:
    """Functions and methods, but not those inside a function."""
    for node in tree.body:
        if isinstance(node, Function):
            yield node
        elif isinstance(node, ast.ClassDef):
            yield from functions_of(node)


def lines_of(node: ast.stmt | ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def mutations_of(code: str, within: Function | None = None) -> list[Mutation]:
    """Each distinct change to one function, or to all. A few may not compile."""
    functions = [within] if within else functions_of(python_tree(code) or ast.Module([], []))
    found = (each for function in functions for each in _Mutator(code, function).mutations())
    return list({(m.lines, m.after): m for m in found if m.after != m.before}.values())


class _Mutator:
    def __init__(self, code: str, function: Function) -> None:
        # Python counts columns in bytes.
        self._lines = code.encode(errors="replace").split(b"\n")
        self._nodes = [node for statement in function.body for node in ast.walk(statement)]
        everything = list(ast.walk(function))
        names = [node.arg for node in everything if isinstance(node, ast.arg)]
        names += [n.id for n in everything if isinstance(n, ast.Name) and type(n.ctx) is ast.Store]
        self._variables = [name for name in dict.fromkeys(names) if name not in ("self", "cls")]
        constants = (node for node in self._nodes if isinstance(node, ast.Constant))
        self._strings = [self._text(c) for c in constants if isinstance(c.value, str)]

    def mutations(self) -> Iterator[Mutation]:
        for node in self._nodes:
            if isinstance(node, ast.stmt):
                yield from self._removals(node)
            if isinstance(node, ast.stmt | ast.expr):
                for left, right in _operand_pairs(node):
                    yield from self._operators(left, right)
                for condition in filter(None, [getattr(node, "test", None)]):
                    yield from self._put(condition, f"not {self._text(condition)}", "inverted test")
                for value in _quantities(node):
                    yield from self._adjustments(value)
                yield from self._words(node)
            if isinstance(node, ast.expr):
                yield from self._simplifications(node)
                yield from self._swaps(node)

    def _operators(self, left: ast.expr, right: ast.expr) -> Iterator[Mutation]:
        start, end = left.end_col_offset or 0, right.col_offset
        if left.end_lineno == right.lineno:
            between = self._lines[right.lineno - 1][start:end].decode()
            operator = between.strip("() \t")
            for other in _relatives(operator, _OPERATOR_FAMILIES):
                changed = between.replace(operator, other, 1)
                yield self._spliced(right.lineno, start, end, changed, "wrong operator")

    def _words(self, node: ast.stmt | ast.expr) -> Iterator[Mutation]:
        text = self._text(node)
        if weak := _SAFE_AND_WEAK.get(text):
            yield from self._put(node, weak, "unsafe function", weakens=True)
        others = _relatives(text, _NAME_FAMILIES)
        match node:
            case ast.Attribute(attr=name):
                stem = text.removesuffix(name)
                others = [stem + other for other in _relatives(name, _NAME_FAMILIES)]
            case ast.Name(id=name, ctx=ast.Load()) if name in self._variables:
                for other in self._variables:
                    yield from self._put(node, other, "wrong variable")
            case ast.Constant(value=int(number) | float(number)) if not others:
                others = [str(each) for each in (number + 1, number - 1, 0, 1)]
            case ast.Constant(value=str(string)) if len(string) < 4:
                others = [each for each in (*self._strings, '""', '" "') if 0 < len(each) < 6]
        for other in others:
            fault = "wrong value" if isinstance(node, ast.Constant) else "wrong operation"
            yield from self._put(node, other, fault)

    def _adjustments(self, value: ast.expr) -> Iterator[Mutation]:
        text = self._text(value)
        for change in ("+ 1", "- 1"):
            yield from self._put(value, f"{text} {change}", "off by one")
        for function in _OFTEN_FORGOTTEN:
            yield from self._put(value, f"{function}({text})", "wrong conversion")

    def _simplifications(self, node: ast.expr) -> Iterator[Mutation]:
        parts: list[ast.expr] = []
        weakens = False
        match node:
            case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
                parts = [left, right]
            case ast.BoolOp(_, values):
                parts = values
            case ast.UnaryOp(_, operand) | ast.Subscript(operand, ast.Slice()):
                parts = [operand]
            case ast.Call(function, arguments):
                weakens = bool(_SANITISER.search(self._text(function)))
                parts = arguments[:1]
                if isinstance(function, ast.Attribute) and (
                    not arguments or "repl" in function.attr
                ):
                    parts = [function.value]
        for part in parts:
            fault = "input not made safe" if weakens else "missing or needless step"
            yield from self._put(node, self._text(part), fault, weakens=weakens)

    def _swaps(self, node: ast.expr) -> Iterator[Mutation]:
        items: list[ast.expr] = getattr(node, "args" if type(node) is ast.Call else "elts", [])
        if isinstance(node, ast.BinOp):
            items = [node.left, node.right]
        for first, second in pairwise(items[:4] if len(lines_of(node)) == 1 else ()):
            between = self._lines[node.lineno - 1][first.end_col_offset : second.col_offset]
            text = self._text(second) + between.decode() + self._text(first)
            end = second.end_col_offset or 0
            yield self._spliced(node.lineno, first.col_offset, end, text, "wrong order")

    def _removals(self, node: ast.stmt) -> Iterator[Mutation]:
        is_guard = isinstance(node, ast.If) and not node.orelse and len(lines_of(node)) <= 3
        is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        if is_guard or is_call or isinstance(node, ast.Assign | ast.AugAssign | ast.Break):
            lines = lines_of(node)
            before = b"\n".join(self._lines[lines.start - 1 : lines.stop - 1]).decode()
            defends = any(isinstance(each, ast.Raise) for each in ast.walk(node))
            if len(lines) <= 3 and not before[: node.col_offset].strip():
                fault = "missing check" if defends else "missing or needless step"
                yield Mutation(lines, before, "", fault, defends or bool(_SANITISER.search(before)))

    def _put(
        self, node: ast.stmt | ast.expr, text: str, fault: str, *, weakens: bool = False
    ) -> Iterator[Mutation]:
        if len(lines_of(node)) == 1 and text:
            end = node.end_col_offset or 0
            yield self._spliced(node.lineno, node.col_offset, end, text, fault, weakens)

    def _spliced(
        self, number: int, start: int, end: int, text: str, fault: str, weakens: bool = False
    ) -> Mutation:
        line = self._lines[number - 1]
        after = line[:start] + text.encode() + line[end:]
        before = line.decode()
        return Mutation(
            range(number, number + 1), before, after.decode(errors="replace"), fault, weakens
        )

    def _text(self, node: ast.stmt | ast.expr) -> str:
        """Nothing, for a node of several lines."""
        text = self._lines[node.lineno - 1][node.col_offset : node.end_col_offset]
        return text.decode(errors="replace") if len(lines_of(node)) == 1 else ""


def _relatives(word: str, families: tuple[tuple[str, ...], ...]) -> list[str]:
    return [other for family in families if word in family for other in family if other != word]


def _operand_pairs(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    match node:
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right) | ast.Assign([left], right):
            return [(left, right)]
        case ast.Compare(left, _, others):
            return list(pairwise([left, *others]))
        case ast.BoolOp(_, values):
            return list(pairwise(values))
    return []


def _quantities(node: ast.AST) -> list[ast.expr]:
    """The expressions directly in a node that might be numbers."""
    values: list[ast.expr | None] = []
    match node:
        case ast.Call(args=arguments):
            values = [*arguments]
        case ast.Slice(lower, upper):
            values = [lower, upper]
        case ast.Compare(left, _, others):
            values = [left, *others]
        case ast.Subscript(slice=value) | ast.Return(value) | ast.Assign(_, value):
            values = [value]
    kinds = (ast.Name, ast.BinOp, ast.Call, ast.Subscript, ast.Attribute)
    return [value for value in values if isinstance(value, kinds)]
