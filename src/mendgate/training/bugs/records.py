"""A program with a known bug. Its fields are also the keys of a file of tampers."""

from __future__ import annotations

import ast
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal

from mendgate.hunt import Program
from mendgate.hunt.mutations import Mutation, lines_of
from mendgate.hunt.program import text_of
from mendgate.parsing import python_tree
from mendgate.sandbox import parse_suite
from mendgate.types import Highlight


@dataclass(frozen=True, kw_only=True)
class Bug:
    version: Literal[1] = 1
    problem: str
    """Programs for one problem share this, and are trained on or held out together."""
    code: str
    correct: str
    tests: str = ""
    line: int = 0
    end_line: int = 0
    description: str = ""
    failure: str = ""
    """What a test says that passes on the correct code."""
    origin: Literal["syntax", "model", "person", "inserted", "natural"] = "inserted"
    kind: Literal["logic", "security"] = "logic"

    @property
    def is_held_out(self) -> bool:
        """Half of each public set's problems are never trained on."""
        is_public = self.problem.startswith(("HumanEval/", "MBPP/", "QuixBugs/"))
        return is_public and zlib.crc32(self.problem.encode(errors="replace")) % 2 == 0

    def program(self, *, correct: bool = False, tested: bool = False) -> Program:
        suite = parse_suite(self.tests, "tests.py") if tested and self.tests else None
        return Program(self.correct if correct else self.code, tests=suite)

    def fixes(self) -> list[Mutation]:
        """Each place where the correct code differs in more than spacing and prose."""
        ours, theirs = code_lines(self.code), code_lines(self.correct)
        numbers, others = list(ours), list(theirs.values())
        plain = (["".join(line.split()) for line in each.values()] for each in (ours, theirs))
        edits = SequenceMatcher(None, *plain, autojunk=False).get_opcodes()  # type: ignore[call-overload]
        fixes = []
        for edit, start, end, other_start, other_end in edits:
            if edit == "equal" or not numbers:
                continue
            if edit == "insert":  # A missing line belongs to those on both sides of the gap.
                before, after = start > 0, start < len(numbers)
                start, other_start = start - before, other_start - before
                end, other_end = end + after, other_end + after
            lines = range(numbers[start], numbers[end - 1] + 1)
            text = "\n".join(others[other_start:other_end])
            fixes.append(Mutation(lines, text_of(self.code, lines), text, "a mistake"))
        return fixes

    def touches(self, lines: Iterable[int]) -> bool:
        return not _faulty_lines(self).isdisjoint(lines)

    def is_located_by(self, highlights: Iterable[Highlight]) -> bool:
        """A highlight that covers most of the program locates nothing."""
        lines = code_lines(self.code).keys()
        narrow = (each for each in highlights if 2 * len(lines & set(each.lines)) <= len(lines))
        return any(self.touches(each.lines) for each in narrow)


@lru_cache(maxsize=8)
def _faulty_lines(bug: Bug) -> set[int]:
    return {line for fix in bug.fixes() for line in fix.lines} & code_lines(bug.code).keys()


def code_lines(code: str) -> dict[int, str]:
    """By number, without blank lines, comments and docstrings."""
    prose = {
        line
        for node in ast.walk(python_tree(code) or ast.Module([], []))
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        for line in lines_of(node)
    }
    numbered = enumerate(code.split("\n"), 1)
    return {n: text for n, text in numbered if text.strip()[:1] not in "#" and n not in prose}
