"""A critique as text: how it is asked for, written and read."""

from __future__ import annotations

import re
from collections.abc import Sequence

from mendgate.critics.builtin import NOTHING_TO_FIX
from mendgate.hunt.pieces import Piece
from mendgate.prompts import render
from mendgate.types import Highlight, Message, Model, Sampling

HIGHLIGHT_TOKENS = 64
_MOST_HIGHLIGHTS = 4
_CLAIM = re.compile(
    r"(?m)^[ \t]*(?:\d+[.)]|[-*])?[ \t*]*(`+)(.+?)\1[* \t]*[-:\u2013\u2014 ][ \t]*(\S.*)"
)
_EXAMPLE = Piece('''def last_word(text):
    """The last word of a text."""
    words = text.split()
    return words[len(words)]''')
_EXAMPLE_CRITIQUE = "1. `return words[len(words)]`: Past the end. It should be `return words[-1]`."


def asking(piece: Piece, failures: Sequence[str] = ()) -> tuple[Message, ...]:
    return (
        Message("system", render("hunt", "instructions", fine=NOTHING_TO_FIX)),
        Message("user", render("hunt", "code", piece=_EXAMPLE, failures=())),
        Message("assistant", _EXAMPLE_CRITIQUE),
        Message("user", render("hunt", "code", piece=piece, failures=failures)),
    )


async def prompted_critique(model: Model, piece: Piece, seed: int | None = None) -> list[Highlight]:
    """What the model says when it is simply asked."""
    sampling = Sampling(max_tokens=_MOST_HIGHLIGHTS * HIGHLIGHT_TOKENS, seed=seed)
    return highlights_in((await model.complete(asking(piece), sampling)).reply.text, piece)


def written(highlights: Sequence[Highlight]) -> str:
    """A line for each."""
    return "".join(
        f"{number}. `{' '.join(each.quote.split())}`: {' '.join(each.comment.split())}\n"
        for number, each in enumerate(highlights, 1)
    )


def highlights_in(critique: str, piece: Piece) -> list[Highlight]:
    """A quote that is not in the code is dropped, and so is a second one on the same line."""
    found: dict[int, Highlight] = {}
    for _, quote, comment in _CLAIM.findall(critique):
        if highlight := located(quote, comment.strip(), piece):
            found.setdefault(highlight.line, highlight)
    return list(found.values())


def located(quote: str, comment: str, piece: Piece, near: int = 0) -> Highlight | None:
    """Spacing may differ. A place where the quote is the whole line is likelier than others."""
    if not (tokens := re.findall(r"\w+|\S", quote)):
        return None
    edges = [r"(?<!\w)" if tokens[0][0].isalnum() else "", r"\b" if tokens[-1].isalnum() else ""]
    pattern = r"\s*".join(map(re.escape, tokens)).join(edges)
    lines, places = piece.text.split("\n"), []
    for match in re.finditer(pattern, piece.text):
        index = piece.text.count("\n", 0, match.start())
        line = piece.first + index
        is_part = lines[index].strip() != match[0]
        places.append((abs(line - near) if near else is_part, line, match[0]))
    if not places:
        return None
    _, line, text = min(places)
    return Highlight(line=line, end_line=line + text.count("\n"), quote=text, comment=comment)


def suggestion_in(highlight: Highlight) -> str | None:
    """The code that the comment would put in place of the quote."""
    quoted = re.findall(r"(?i)\b(?:be|use|write|with|to):? `([^`]+)`", highlight.comment)
    return quoted[-1].strip() if quoted else None
