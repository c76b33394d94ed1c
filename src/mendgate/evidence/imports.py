"""Packages and helpers that a revision starts to use, and neither imports nor defines.

For Go and JavaScript, which are not compiled here, and in which every import is spelled out.
"""

from __future__ import annotations

import re

from mendgate.types import Version

# Without these, the code is an excerpt, and its imports are elsewhere.
_WHOLE_FILE = re.compile(r"^package \w|^import |\brequire\(", re.MULTILINE)
_GO_USE = re.compile(r"(?<![\w.])([a-z]\w*)\.[A-Z]")
# JavaScript has too many globals to list, so only names from the rules' examples are doubted.
_JAVASCRIPT_USE = re.compile(r"(?<![\w.$])(?<!function )([a-z_]\w*)(?:\.\w+)?\(")
_GLOBALS_IN_EXAMPLES = ("console", "encodeURIComponent", "fetch", "process", "require")
_WEB_CRYPTO = re.compile(r"\bcrypto\.(?:getRandomValues|randomUUID)\b")


def unimported(best: Version, revision: Version) -> list[str]:
    if best.language not in ("go", "javascript", "typescript") or not _WHOLE_FILE.search(best.code):
        return []
    lacking = _only_used(revision) - _only_used(best)
    if best.language != "go":
        shown = _JAVASCRIPT_USE.findall("\n".join(finding.example for finding in best.findings))
        lacking &= set(shown).difference(_GLOBALS_IN_EXAMPLES)
    return sorted(lacking)


def _only_used(version: Version) -> set[str]:
    """Any other mention of a name, bar prose, may be what defines it."""
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, Literal, is_token_subtype

    is_go = version.language == "go"
    code = "".join(
        text
        for kind, text in get_lexer_by_name(version.language).get_tokens(version.code)
        if not is_token_subtype(kind, Comment)
        # A Go import is a string with no spaces.
        and (not is_token_subtype(kind, Literal.String) or (is_go and " " not in text))
    )
    code = _WEB_CRYPTO.sub("", code)
    use = _GO_USE if is_go else _JAVASCRIPT_USE
    return set(use.findall(code)).difference(re.findall(r"\w+", use.sub(" ", code)))
