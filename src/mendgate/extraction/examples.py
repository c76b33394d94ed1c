"""The examples in a request, such as `double(2) == 4`, as tests."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from mendgate.extraction.snippets import Snippet
from mendgate.parsing import python_tree
from mendgate.types import Message, Suite

MOST_EXAMPLES = 20
_MOST_CALLS = 100
_LONGEST = 400
# "f(2) returns 5" is left out, since that is also how a bug is reported.
_GIVES = re.compile(
    r"`?[ \t]*(?:==>|==|=>|=|->|→|➞|#\s*(?:=>|->)|(?:should|must) (?:return|give|be|equal))[ \t]*`?"
)
_ENDS = re.compile(r"`|\s*(?:$|[#;(]|\.(?:\s|$)|,\s*(?:[a-z`]|f?[\"'].*$)|(?:and|because)\b)")
_COMPLAINT = re.compile(
    r"\b(?:but|wrong\w*|incorrect\w*|bugs?|currently|now|instead|expected|actual"
    r"|(?:I|we) g[eo]t)\b",
    re.IGNORECASE,
)
_MORE_OUTPUT = re.compile(r"""\s*(?!\"\"\"|''')[-\d\[({'"]""")
_IS_CODE = re.compile(r"(?:\b(?:def|if|elif|while|return|not)|[=+*/%.])\s*$")


@dataclass(frozen=True)
class Example:
    call: str
    result: ast.expr

    @property
    def assertion(self) -> str:
        expected, value = ast.unparse(self.result), ast.literal_eval(self.result)
        if not isinstance(value, float) or value.is_integer() or "e" in expected:
            return f"assert {self.call} == {expected}\n"
        # People round the fractions that they write.
        places = -int(Decimal(expected).as_tuple().exponent)
        return f"assert round({self.call}, {places}) == {expected}\n"


def examples_for(conversation: Sequence[Message], program: Snippet) -> Suite | None:
    """Those in the latest request that call a function of the program."""
    request = next((each.content for each in reversed(conversation) if each.role == "user"), "")
    names = functions_in(program.code) if program.language == "python" else []
    source = "".join(each.assertion for each in examples_in(request, names))
    return Suite("examples", "asserts", source, author="request") if source else None


def functions_in(code: str) -> list[str]:
    return re.findall(r"(?m)^def (\w+)\(", code)


def examples_in(text: str, functions: Collection[str]) -> list[Example]:
    """Calls with literal arguments, each followed by a literal result that nothing contradicts."""
    calls = (each for each in re.finditer(r"\b(\w+)\(", text) if each[1] in functions)
    found = (_example_at(text, call.start()) for call in islice(calls, _MOST_CALLS))
    distinct = {each.assertion: each for each in found if each}.values()
    results = Counter(each.call for each in distinct)
    return [each for each in distinct if results[each.call] == 1][:MOST_EXAMPLES]


def calls_in(text: str, functions: Collection[str]) -> list[str]:
    """Distinct calls with literal arguments."""
    starts = (each.start() for each in re.finditer(r"\b(\w+)\(", text) if each[1] in functions)
    lines = (text[at : at + _LONGEST].partition("\n")[0] for at in islice(starts, _MOST_CALLS))
    return list(dict.fromkeys(ast.unparse(call) for call, _ in map(_leading_call, lines) if call))


def _leading_call(line: str) -> tuple[ast.Call | None, int]:
    """A call with literal arguments, and where it ends."""
    ends = (bracket.end() for bracket in re.finditer(r"\)", line))
    end = next((end for end in ends if _expression(line[:end])), 0)
    if not isinstance(call := _expression(line[:end]), ast.Call):
        return None, 0
    is_literal = all(map(_is_literal, [*call.args, *(word.value for word in call.keywords)]))
    # Python parses a keyword that is given twice, and only then refuses it.
    keywords = {word.arg for word in call.keywords} - {"__debug__"}
    return (call if is_literal and len(keywords) == len(call.keywords) else None), end


def _example_at(text: str, start: int) -> Example | None:
    *above, before = text[max(0, start - _LONGEST) : start].split("\n")
    line, next_line, *below = [*text[start : start + 2 * _LONGEST].split("\n"), "", ""]
    # Near a complaint, a result may be the fault that is being reported.
    if _COMPLAINT.search(" ".join((*above[-2:], before, line, next_line, *below[:2]))):
        return None
    call, end = _leading_call(line)
    # A bullet or a full stop may come first, but no operator.
    if _IS_CODE.search(re.sub(r"^\s*[*+]\s|\.\s", " ", before)) or not call:
        return None
    if gives := _GIVES.match(line, end):
        result = _leading_literal(line[gives.end() :])
        is_signature = result and ast.unparse(result) == "None" and not call.args
        result = None if is_signature else result
    elif before.strip() == ">>>" and not line[end:].partition("#")[0].strip():
        is_whole = "#" not in next_line and not _MORE_OUTPUT.match(below[0])
        result = _expression(next_line) if is_whole else None
    else:
        return None
    return Example(ast.unparse(call), result) if result and _is_literal(result) else None


def _leading_literal(text: str) -> ast.expr | None:
    """The first literal that is followed by the end of the example."""
    if re.match(r"-?\d+,\d{3}\b", text):  # A thousand, or a tuple?
        return None
    for end in range(1, min(len(text), _LONGEST) + 1):
        if _ENDS.match(text, end) and (node := _expression(text[:end])) and _is_literal(node):
            return node
    return None


def _expression(text: str) -> ast.expr | None:
    match python_tree(text.strip()):
        case ast.Module([ast.Expr(value)]):
            return value
    return None


def _is_literal(node: ast.expr) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return not any(getattr(each, "value", None) is Ellipsis for each in ast.walk(node))
