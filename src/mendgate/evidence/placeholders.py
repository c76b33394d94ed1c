"""Names that a model copied from a rule's example, and never defined.

Python's checks report any undefined name. No other language is compiled or run here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from mendgate.types import Version

_BINDS = re.compile(r"=>| -> |:=| = ")
_BARE_VALUE = re.compile(r"(?<![\w.>:$])\$?[a-z]\w*(?=\s*(?:[),;\]]|$))")
_NEEDS_NO_DEFINITION = ("stdin",)


def placeholders(best: Version, revision: Version) -> list[str]:
    if best.language == "python":
        return []
    lines = set(map(str.strip, revision.code.split("\n")))
    shown = {line.strip() for finding in best.findings for line in finding.example.split("\n")}
    copied = {name for line in shown & lines for name in _values_in(line, best.language)}
    return [
        name
        for name in sorted(copied.difference(_NEEDS_NO_DEFINITION))
        if (_mentions(name, best.code), _mentions(name, revision.code)) == (0, 1)
    ]


def _values_in(line: str, language: str) -> Iterator[str]:
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Name

    read = _BINDS.split(line)[-1]
    for at, kind, text in get_lexer_by_name(language, startinline=True).get_tokens_unprocessed(
        read
    ):
        if kind in (Name, Name.Other, Name.Variable) and _BARE_VALUE.match(read, at):
            yield text


def _mentions(name: str, code: str) -> int:
    return len(re.findall(rf"(?<!\w){re.escape(name)}\b", code))
