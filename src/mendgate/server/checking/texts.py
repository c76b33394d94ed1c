"""A reply's text, cut into the edits that a tool will apply and the ordinary text between."""

from __future__ import annotations

import re
from collections.abc import Callable

from mendgate.server.checking.passages import Visit
from mendgate.server.checking.patches import (
    REPLACE,
    SEARCH,
    file_named_last,
    rewrite_edit_blocks,
    rewrite_patch,
)

_FENCE = r"^`{3,}[^\n`]*\n"
_CLOSING = r"^`{3,}[ \t\r]*$"
_EDITS = re.compile(
    rf"(?P<blocks>(?:{_FENCE}(?:[^\s`]+\r?\n)?)?(?:{SEARCH}.*?(?:{REPLACE}\s*|\Z))+(?:{_CLOSING})?)"
    rf"|^`{{3,}}(?:u?diff|patch)\b[^\n]*\n.*?(?:{_CLOSING}|\Z)"
    rf"|(?:{_FENCE})?(?:^\*\*\* Begin Patch.*?(?:^\*\*\* End Patch\s*|\Z)"
    rf"|(?:^(?:diff -|index )[^\n]*\n)*^--- [^\n]*\n\+\+\+ [^\n]*\n"
    r"(?:[-+ @\\][^\n]*\n?|\r?\n(?=[-+ @]))*)"
    rf"(?:{_CLOSING})?",
    re.DOTALL | re.MULTILINE,
)


def rewrite_text(text: str, visit: Visit, visit_plain: Callable[[str], str]) -> str:
    pieces: list[str] = []
    position, path = 0, ""
    for edits in _EDITS.finditer(text):
        lead = text[position : edits.start()]
        if _ends_inside_a_string(lead):
            continue
        path = file_named_last(lead) or path
        rewrite = rewrite_edit_blocks if edits["blocks"] else rewrite_patch
        pieces += [visit_plain(lead), rewrite(edits[0], visit, path)]
        position = edits.end()
    return "".join(pieces) + visit_plain(text[position:])


def after_edits(text: str) -> str:
    """The ordinary text that follows the last edit."""
    return text[max((edits.end() for edits in _EDITS.finditer(text)), default=0) :]


def _ends_inside_a_string(lead: str) -> bool:
    """A diff there is a program's data, such as a test's input."""
    *earlier, code = lead.split("```")
    return len(earlier) % 2 == 1 and any(code.count(quote) % 2 for quote in ('"""', "'''"))
