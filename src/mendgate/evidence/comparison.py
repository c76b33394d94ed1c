"""Repair never makes things worse: the reasons why a revision does not win."""

from __future__ import annotations

import ast
import re
from collections import Counter

from mendgate.evidence.imports import unimported
from mendgate.evidence.placeholders import placeholders
from mendgate.parsing import python_tree
from mendgate.types import Version

_DEFINITION = re.compile(
    r"\b(?:def|class|function|fn|func(?: \([^)\n]*\))?|struct|interface) +(\w+)"
    r"|\b(?:const|let) (\w+) = (?:async )?(?:function\b|\([^)\n]*\) =>)"
    r"|^[ \t]*(?:[\w<>\[\],*&:]+ )+\*?(\w+)\([^;()\n]*\)(?: throws [\w, ]+)?\s*\{",
    re.MULTILINE,
)
_STUB = re.compile(
    r"def (\w+)\([^\n]*:\s+(?:pass|\.\.\.|raise \w.*"
    r'|return(?: None| True| False| 0| ""| \[\]| \{\})?)$'
    r"|\b(\w+)\([^()\n]*\)[^{}\n;]*\{\s*\}",
    re.MULTILINE,
)
_STRING_OR_COMMENTARY = re.compile(
    r'""".*?"""|\'\'\'.*?\'\'\'|/\*.{0,2000}?\*/|(?:#|//) [^\n]*|\\.'
    r"""|(?P<string>"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*')""",
    re.DOTALL,
)
_SUPPRESSION = re.compile(
    r"(?:#|//|/\*)\s*(?:nosec|nosemgrep|noqa|nolint|nosonar|mendgate: *ignore|eslint-disable)",
    re.IGNORECASE,
)
# Code that loses more than this share of its substance was gutted, not mended.
_MOST_SHRINKAGE = 0.4


def objection(
    best: Version, revision: Version, *, tie_wins: bool = False, request: str | None = None
) -> str | None:
    """Why `revision` should not replace `best`, or None if it should.

    `request` is given for a fresh draft, which owes the first only the names that were asked for.
    """
    if revision.code.strip() == best.code.strip():
        return "it changes nothing"
    if harm := _regression(best, revision) or _loss(best, revision, request):
        return harm
    improves = (
        revision.run.passed > best.run.passed
        or len(revision.findings) < len(best.findings)
        or len(revision.errors) < len(best.errors)
    )
    # A model's tests may be wrong, so they only settle a tie.
    lead = revision.model_tests.passed - best.model_tests.passed
    wins = improves or lead > 0 or (tie_wins and lead == 0)
    return None if wins else "it fixes none of the problems"


def _regression(best: Version, revision: Version) -> str | None:
    passing = {outcome.name for outcome in revision.run.outcomes if outcome.passed}
    is_excused = revision.run.author == "request" and revision.run.not_run
    for outcome in () if is_excused and revision.origin == "mechanical" else best.run.outcomes:
        if outcome.passed and outcome.name not in passing:
            return f"it breaks a test that passed: {outcome.name}"
    # One error may hide the next, so a revision answers only for those that follow a clean load.
    if revision.errors and not best.errors:
        return f"it does not load: {revision.errors[0].message}"
    if revision.not_checked and not (best.not_checked or (best.errors and revision.errors)):
        return f"it cannot be checked: {revision.not_checked[0].reason}"
    if _unparsed(revision) and not _unparsed(best):
        return "it does not compile"
    if undefined := placeholders(best, revision):
        return f"it copies {', '.join(undefined)} from the example, and defines no such name"
    if lacking := unimported(best, revision):
        return f"it uses {', '.join(lacking)}, which it neither imports nor defines"
    # Findings in code that did not parse were there all along, unseen.
    if not _unparsed(best):
        added = Counter(f.cwe for f in revision.findings) - Counter(f.cwe for f in best.findings)
        for finding in revision.findings:
            if finding.cwe in added:
                return f"it adds a problem: {finding.message}"
    return None


def _loss(best: Version, revision: Version, request: str | None) -> str | None:
    if len(_SUPPRESSION.findall(revision.code)) > len(_SUPPRESSION.findall(best.code)):
        return "it hides a finding behind a comment"
    before, after = _substance(best.code), _substance(revision.code)
    dropped = _names(_DEFINITION, before) - _names(_DEFINITION, after) - _inner_helpers(best.code)
    gained = _names(_DEFINITION, after) - _names(_DEFINITION, before)
    passes_more = revision.run.passed > best.run.passed
    if request is not None and passes_more:
        dropped &= set(re.findall(r"\w+", request))
    # Tests that call a function by another name justify renaming it.
    if dropped and not (passes_more and best.run.passed == 0 and len(gained) >= len(dropped)):
        return f"it drops {', '.join(sorted(dropped))}"
    if emptied := (_names(_STUB, after) - _names(_STUB, before)) & _names(_DEFINITION, before):
        return f"it empties {', '.join(sorted(emptied))}"
    shrunk = len("".join(after.split())) < (1 - _MOST_SHRINKAGE) * len("".join(before.split()))
    is_vouched_for = passes_more or (revision.run.passed and not revision.failures)
    return "it removes much of the code" if shrunk and not is_vouched_for else None


def _substance(code: str) -> str:
    """The code without its comments, and with each string, such as a long key, cut short."""
    return _STRING_OR_COMMENTARY.sub(
        lambda piece: '"' + piece["string"][1:-1][:1] + '"' if piece["string"] else "", code
    )


def _inner_helpers(code: str) -> set[str]:
    """Python functions that belong to the function around them, and to no caller."""
    if not (tree := python_tree(code)):
        return set()
    functions = (ast.FunctionDef, ast.AsyncFunctionDef)
    return {
        inner.name
        for outer in ast.walk(tree)
        if isinstance(outer, functions)
        for inner in outer.body
        if isinstance(inner, functions) and not inner.decorator_list
    }


def _unparsed(version: Version) -> bool:
    return any(error.message.startswith("SyntaxError") for error in version.errors)


def _names(pattern: re.Pattern[str], code: str) -> set[str]:
    return {name for groups in pattern.findall(code) for name in groups if name}
