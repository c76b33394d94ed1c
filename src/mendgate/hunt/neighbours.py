"""The project's other files that one file needs, to be understood and to run."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path

from mendgate.parsing import python_tree
from mendgate.review.kinds import kind_of
from mendgate.review.project import absolute, lies_within
from mendgate.review.records import CannotCheckError
from mendgate.review.source_files import decode, read_bytes

MOST_FILES = 60
_MOST_BYTES = 200_000


def imported_by(path: Path, code: str, tests: str, root: Path) -> tuple[str, dict[str, str]]:
    """A Python file's place on the import path, and the modules that it or its tests lead to."""
    path, top = absolute(path), absolute(path).parent
    while (top / "__init__.py").is_file() and top != top.parent:
        top = top.parent
    own = path.relative_to(top).with_suffix(".py").as_posix()
    found: dict[str, str] = {}
    pending = [(own, code), ("tests.py", tests)]
    while pending and len(found) < MOST_FILES:
        for name in _imports(*pending.pop(0), own):
            for folder in (top, root):
                if (
                    name not in (own, *found)
                    and (text := _read(folder / name, root, top)) is not None
                ):
                    found[name] = text
                    pending.append((name, text))
    return own, found


def beside(path: Path, language: str, root: Path) -> dict[str, str]:
    """The files in its folder that are in its language."""
    folder = absolute(path).parent
    others = [p for p in sorted(folder.glob("*")) if kind_of(p.name) == language]
    texts = {p.name: _read(p, root, folder) for p in others[:MOST_FILES] if p.name != path.name}
    return {name: text for name, text in texts.items() if text}


def _imports(name: str, code: str, own: str) -> Iterator[str]:
    """Each file that an import might load, the packages on the way included."""
    modules = [own.split("/")[:-1]]
    for node in ast.walk(python_tree(code) or ast.Module([], [])):
        if isinstance(node, ast.Import):
            modules += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = name.split("/")[: -node.level] if node.level else []
            package += node.module.split(".") if node.module else []
            modules += [[*package, alias.name] for alias in node.names]
    for parts in modules:
        for stem in ("/".join(parts[:end]) for end in range(1, len(parts) + 1)):
            yield from (f"{stem}.py", f"{stem}/__init__.py")


def _read(path: Path, *bounds: Path) -> str | None:
    """None for a link that leads elsewhere, as for any file that cannot be had."""
    kind = kind_of(path.name) or ""
    try:
        data = read_bytes(path, kind)
        is_ours = any(lies_within(folder, path) for folder in bounds)
        return decode(data, kind).text if is_ours and len(data) <= _MOST_BYTES else None
    except CannotCheckError:
        return None
