"""A file in pieces that a small model can read, each with the definitions that it uses."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from mendgate.analysis import languages
from mendgate.analysis.language import Source
from mendgate.hunt.program import Program

if TYPE_CHECKING:
    from tree_sitter import Node

# No tokenizer makes more tokens than bytes, so these bound a prompt.
PIECE_BYTES = 2400
CONTEXT_BYTES = 2400
_DEFINITION_BYTES = 900
_DECLARES = re.compile("import|include|package|using|use_decl|comment|php_tag")
_DEFINES = re.compile("function|method|class|struct|interface|impl|enum")
_WORD = re.compile(r"[^\W\d]\w*")


@dataclass(frozen=True)
class Piece:
    text: str
    language: str = "python"
    first: int = 1
    context: str = ""

    @property
    def lines(self) -> range:
        return range(self.first, self.first + self.text.count("\n") + 1)


@dataclass(frozen=True)
class _Unit:
    """Whole lines of a file, by the syntax node that they hold."""

    lines: range
    text: str
    name: str = ""
    is_prose: bool = False
    is_declaration: bool = False
    is_definition: bool = False
    headings: tuple[str, ...] = ()

    @property
    def has_logic(self) -> bool:
        return not (self.is_prose or self.is_declaration)


def pieces_of(program: Program) -> tuple[list[Piece], list[range]]:
    """The pieces to review, and the lines that are too long to be in one."""
    lines = program.code.split("\n")
    ends = [0, *accumulate(len(line.encode(errors="replace")) + 1 for line in lines)]
    groups: list[list[_Unit]] = []
    too_long = []
    may_join = False
    for unit in _units(program.code, program.language):
        wanted = program.changed is None or not program.changed.isdisjoint(unit.lines)
        if not unit.has_logic:
            continue
        end = ends[unit.lines.stop - 1]
        if not wanted or end - ends[unit.lines.start - 1] > PIECE_BYTES:
            too_long += [unit.lines] * wanted
            may_join = False
        elif may_join and end - ends[groups[-1][0].lines.start - 1] <= PIECE_BYTES:
            groups[-1].append(unit)
        else:
            groups.append([unit])
            may_join = True
    pieces = []
    for group in groups:
        span = range(group[0].lines.start, group[-1].lines.stop)
        text = "\n".join(lines[span.start - 1 : span.stop - 1])
        context = _context(program, span, text, group[0].headings)
        pieces.append(Piece(text, program.language, span.start, context))
    return pieces, too_long


def _context(program: Program, span: range, text: str, headings: Sequence[str]) -> str:
    used = set(_WORD.findall(text))
    own = [u for u in _units(program.code, program.language) if u.lines.start not in span]
    wanted = [u.text for u in own if u.is_declaration and _names_any(u.text, used)]
    wanted += [u.text for u in own if u.name in used or u.is_prose]
    # Other files' constants are left out: that is where keys are kept.
    for name, code in program.neighbours.items():
        marker = "#" if program.language in ("python", "ruby", "shell") else "//"
        units = _units(code, program.language)
        wanted += [
            f"{marker} {name}\n{u.text}" for u in units if u.is_definition and u.name in used
        ]
    kept, room = [], CONTEXT_BYTES - len("".join(headings).encode(errors="replace"))
    for part in map(_opening, dict.fromkeys(wanted)):
        if (room := room - len(part.encode(errors="replace")) - 1) >= 0:
            kept.append(part)
    return "\n".join([*kept, *headings])


def _names_any(declaration: str, used: set[str]) -> bool:
    is_comment = declaration.lstrip().startswith(("# ", "//", "/*", "#!"))
    return not is_comment and not used.isdisjoint(_WORD.findall(declaration)[1:])


def _opening(text: str) -> str:
    return text if len(text) <= _DEFINITION_BYTES else text[:_DEFINITION_BYTES].rpartition("\n")[0]


@lru_cache(maxsize=64)
def _units(code: str, language: str) -> tuple[_Unit, ...]:
    lines = code.split("\n")
    if not (grammar := languages.load(language)):
        return tuple(
            _Unit(range(n, n + 1), text) for n, text in enumerate(lines, 1) if text.strip()
        )
    source = Source(code, "")
    units: list[_Unit] = []
    for node, headings in _small_nodes(grammar.parse(source), source):
        first, last = source.line(node.start_byte), source.line(max(0, node.end_byte - 1))
        first = max(first, units[-1].lines.stop if units else 1)
        if first <= last:
            inner = node.child_by_field_name("definition") or node
            units.append(
                _Unit(
                    range(first, last + 1),
                    "\n".join(lines[first - 1 : last]),
                    _name_of(inner, source),
                    is_prose=[child.type for child in node.children] == ["string"],
                    is_declaration=bool(_DECLARES.search(node.type)),
                    is_definition=bool(_DEFINES.search(inner.type)),
                    headings=headings,
                )
            )
    return tuple(units)


def _small_nodes(root: Node, source: Source) -> Iterator[tuple[Node, tuple[str, ...]]]:
    """The largest nodes that fit in a piece, each with the first lines of those around it."""
    pending: list[tuple[Node, tuple[str, ...]]] = [(n, ()) for n in reversed(root.named_children)]
    while pending:
        node, headings = pending.pop()
        first, last = map(source.line, node.byte_range)
        is_small = node.end_byte - source.line_starts[first - 1] < PIECE_BYTES
        if is_small or first == last or not node.named_children:
            yield node, headings
            continue
        if _DEFINES.search(node.type):
            opening = source.written((source.line_starts[first - 1], node.end_byte))
            headings = (*headings, opening.partition("\n")[0][:200])[-3:]
        pending += [(child, headings) for child in reversed(node.named_children)]


def _name_of(node: Node, source: Source) -> str:
    """What it defines or assigns. Declarations nest their name a few levels down."""
    for _ in range(4):
        fields = map(node.child_by_field_name, ("name", "left", "declarator", "declaration"))
        if not (inner := next(filter(None, [*fields, *node.named_children[:1]]), None)):
            break
        if inner.type.endswith(("identifier", "name", "constant")):
            return "" if "call" in node.type else source.written(inner.byte_range)
        node = inner
    return ""
