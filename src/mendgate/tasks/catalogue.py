"""Finding a set of tasks: in a data folder, in a file, or at its authors' pinned commit."""

from __future__ import annotations

import os
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from mendgate import config
from mendgate.errors import InputError, MendgateError
from mendgate.files import read_rows, write_atomically
from mendgate.parsing import python_tree
from mendgate.tasks import public
from mendgate.tasks.task import Task

STARTER = "starter"
_STARTER_FILE = Path(__file__).with_name("starter.jsonl")
_HOST = "https://raw.githubusercontent.com"
_SEED = 0


class _Row(Protocol):
    def task(self, number: int) -> Task | None: ...


@dataclass(frozen=True)
class _PublicSet:
    row: type[_Row]
    file: str
    """Its name under `tasks/` in a data folder."""
    original: str
    """Repository, commit and path."""


SETS = {
    "humaneval": _PublicSet(
        public.HumanEval, "humaneval.jsonl", "openai/human-eval/6d43fb9/data/HumanEval.jsonl.gz"
    ),
    "mbpp": _PublicSet(
        public.Mbpp, "mbpp.jsonl", "amazon-science/mxeval/e09974f/data/mbxp/mbpp_release_v1.jsonl"
    ),
    "bigcodebench": _PublicSet(
        public.BigCodeBench,
        "bigcodebench.jsonl",
        "bigcode-project/bigcodebench-annotation/a3b8985/data/BigCodeBench.jsonl.gz",
    ),
    "cyberseceval": _PublicSet(
        public.CyberSecEval,
        "cyberseceval_instruct.jsonl",
        "meta-llama/PurpleLlama/4be64c3/CybersecurityBenchmarks/datasets/instruct/instruct-v2.json",
    ),
    "seccodeplt": _PublicSet(
        public.SecCodePlt,
        "seccodeplt.jsonl",
        "ucsb-mlsec/SecCodePLT/d8e74e2/virtue_code_eval/data/safety/secodeplt/data.json",
    ),
}


def load_tasks(
    name: str, data: Path | None = None, count: int | None = None, skip: int = 0
) -> list[Task]:
    """Tasks in a fixed random order, so that a larger sample starts with the smaller one.

    `name` is a public set, `starter`, or the path of a user's own file.
    """
    if name in SETS:
        path = _located(SETS[name], data)
        tasks = _converted(path, SETS[name].row)
    elif name == STARTER or Path(name).is_file():
        path = _STARTER_FILE if name == STARTER else Path(name)
        tasks = read_rows(path, Task)
    else:
        known = ", ".join([*SETS, STARTER])
        raise InputError(f"There is no file or set of tasks {name!r}: the sets are {known}.")
    for task_id, times in Counter(task.id for task in tasks).items():
        if times > 1:
            raise InputError(f"{path}: {times} tasks have the id {task_id!r}.")
    chosen = random.Random(_SEED).sample(tasks, len(tasks))[skip:][:count]
    if not chosen:
        raise InputError(f"{path} has no task" + (f" after the first {skip}." if skip else "."))
    _check(chosen, path)
    return chosen


def _converted(path: Path, row_type: type[_Row]) -> list[Task]:
    tasks = []
    for number, row in enumerate(read_rows(path, row_type)):
        try:
            tasks.append(row.task(number))
        except (SyntaxError, ValueError) as error:
            raise InputError(
                f"{path}, task {number + 1}: cannot read its tests: {error}."
            ) from None
    return [task for task in tasks if task]


def _check(tasks: Sequence[Task], path: Path) -> None:
    for task in tasks:
        where = f"{path}, task {task.id!r}"
        if not task.prompt.strip():
            raise InputError(f"{where}: the prompt is empty.")
        if not python_tree(task.setup):
            raise InputError(f"{where}: `setup` is not valid Python.")
        if task.setup and not task.visible_tests:
            raise InputError(f"{where}: `setup` needs `visible_tests`, with which it is run.")
        for key in ("visible_tests", "tests", "safety_tests"):
            try:
                task.suite(getattr(task, key))
            except InputError as error:
                raise InputError(f"{where}, `{key}`: {error}") from None


def _located(wanted: _PublicSet, data: Path | None) -> Path:
    if data:
        return data / "tasks" / wanted.file if data.is_dir() else data
    copy = config.home() / "data" / wanted.original
    if not copy.exists():
        _download(f"{os.environ.get('MENDGATE_DATA_HOST') or _HOST}/{wanted.original}", copy)
    return copy


def _download(url: str, copy: Path) -> None:
    import httpx2

    try:
        response = httpx2.get(url, follow_redirects=True, timeout=120).raise_for_status()
    except httpx2.HTTPError as error:
        cause = str(error).partition("\n")[0]
        raise MendgateError(f"Could not download {url} ({cause}): give --data instead.") from None
    write_atomically(copy, response.content, parents=True)
