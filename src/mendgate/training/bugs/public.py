"""Public sets of buggy programs, under their authors' field names."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, field

from mendgate.errors import InputError
from mendgate.files import read_rows, read_text
from mendgate.parsing import python_tree
from mendgate.training.bugs.records import Bug


class _HumanEvalPack(Struct):
    task_id: str
    prompt: str
    canonical_solution: str
    buggy_solution: str
    test: str


class _Critique(Struct):
    task_id: int
    test: str
    prompt: str
    original_model_completion: str
    unedited_annotator_completion: str
    feedback: str = field(name="Feedback")


def humanevalpack(data: Path) -> list[Bug]:
    return [
        Bug(
            problem=row.task_id.replace("Python/", "HumanEval/"),
            code=_tidy(row.prompt + row.buggy_solution),
            correct=_tidy(row.prompt + row.canonical_solution),
            tests=row.test,
        )
        for row in read_rows(data / "bugs" / "humanevalpack.jsonl", _HumanEvalPack)
    ]


def mbpp_critiques(data: Path) -> list[Bug]:
    """A model's own mistakes, each with a critique and a fix by that study's annotators."""
    return [
        Bug(
            problem=f"MBPP/{row.task_id}",
            code=_tidy(row.original_model_completion),
            correct=_tidy(row.unedited_annotator_completion),
            tests=f"{row.test}\n\ncheck({names[-1]})\n",
            description=" ".join(row.feedback.split()),
            origin="natural",
        )
        for row in read_rows(data / "bugs" / "mbpp_critiques.jsonl", _Critique)
        if (names := re.findall(r"(?m)^def (\w+)", row.prompt))
    ]


def quixbugs(checkout: Path) -> list[Bug]:
    """Those whose tests are plain data. The bugs were put in by hand, for a contest."""
    cases = sorted((checkout / "json_testcases").glob("*.json"))
    if not cases:
        raise InputError(f"{checkout} is not a checkout of QuixBugs: it has no json_testcases.")
    bugs = []
    for path in cases:
        code, description = _apart(read_text(checkout / "python_programs" / f"{path.stem}.py"))
        correct, _ = _apart(read_text(checkout / "correct_python_programs" / f"{path.stem}.py"))
        bugs.append(
            Bug(
                problem=f"QuixBugs/{path.stem}",
                # Both get the description, or having one would give the buggy program away.
                code=_tidy(f"{code}\n\n\n{description}"),
                correct=_tidy(f"{correct}\n\n\n{description}"),
                tests=_PLAIN + "".join(_asserts(path)),
            )
        )
    return bugs


# JSON has no tuples or generators, and its fractions are rounded.
_PLAIN = """def plain(value):
    if isinstance(value, float):
        return round(value, 1)
    is_sequence = isinstance(value, (list, tuple)) or hasattr(value, "__next__")
    return [plain(item) for item in value] if is_sequence else value

"""


def _asserts(path: Path) -> Iterator[str]:
    for arguments, result in map(json.loads, filter(str.strip, read_text(path).split("\n"))):
        call = f"{path.stem}({', '.join(map(repr, arguments))})"
        yield f"assert plain({call}) == plain({result!r})\n"


def _apart(source: str) -> tuple[str, str]:
    """The code, and the strings that follow it."""
    body = (python_tree(source) or ast.Module([], [])).body
    end = max((node.end_lineno or 0 for node in body if not isinstance(node, ast.Expr)), default=0)
    lines = source.split("\n")
    return "\n".join(lines[:end]), "\n".join(lines[end:]).strip()


def _tidy(code: str) -> str:
    return code.replace("\r\n", "\n").strip("\n").rstrip() + "\n"
