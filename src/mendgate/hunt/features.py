"""What the reward model knows of a highlight. Changing any of it needs a new `reward.MADE_FOR`."""

from __future__ import annotations

import keyword
import math
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

import numpy as np

from mendgate.hunt.claims import suggestion_in
from mendgate.hunt.pieces import Piece
from mendgate.hunt.reading import Numbers, Reader, Reading
from mendgate.types import Highlight

_WORD = re.compile(r"[A-Za-z_]\w*")
_INERT = re.compile(r'""".*?"""|\'\'\'.*?\'\'\'|/\*.*?\*/|(?:#|//) [^\n]*', re.DOTALL)
_KINDS_OF_LINE = {
    "heading": r"(?:async |export |public |private |static )*(?:def|class|function|func|fn)\b",
    "import": r"(?:import|from|use|using|package|#include)\b",
    "condition": r"(?:\} *)?(?:if|elif|else if|while)\b",
    "loop": r"for\b",
    "result": r"(?:return|yield)\b",
    "bare": r"(?:\} *)?(?:else|try|finally|pass|\W*$)",
}
_PRAISE = re.compile(r"(?i)\b(?:is (?:correct|fine|right|good)|no (?:bug|problem|issue)|correctly)")


def features_of(
    reader: Reader, piece: Piece, highlights: Sequence[Highlight]
) -> list[dict[str, float]]:
    view = _View(reader, piece)
    return [view.of_span(each) | view.of_comment(each) for each in highlights]


class _View:
    def __init__(self, reader: Reader, piece: Piece) -> None:
        self._reader, self._piece = reader, piece
        self._reading: Reading = reader.read(piece)
        # Blanked, so that comments and docstrings count for nothing.
        self._code = _INERT.sub(lambda prose: re.sub(r"\S", " ", prose[0]), piece.text)
        self._lines = self._code.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._words = set(_WORD.findall(self._code))
        self._doubts = [self._doubt(at) for at in range(len(self._lines))]

    def of_span(self, highlight: Highlight) -> dict[str, float]:
        own = [line - self._piece.first for line in highlight.lines if line in self._piece.lines]
        text = "\n".join(self._lines[at] for at in own).strip()
        doubts = np.max([self._doubts[at] for at in own], axis=0)
        others = np.array(
            [d for d, line in zip(self._doubts, self._lines, strict=True) if line.strip()]
            or [doubts]
        )
        after = [
            d
            for d, line in zip(self._doubts[own[-1] + 1 :], self._lines[own[-1] + 1 :], strict=True)
            if line.strip()
        ]
        return {
            "highlight": 1,
            **{f"doubt {at}": math.log1p(value) for at, value in enumerate(doubts)},
            **{
                f"lead {at}": float(value)
                for at, value in enumerate(np.log1p(doubts) - np.log1p(others.max(axis=0)))
            },
            "doubt after": math.log1p(after[0][0]) if after else 0,
            "lines in piece": math.log(len(others)),
            "lines quoted": math.log(len(own)),
            "share quoted": min(1, len(highlight.quote) / max(1, len(text))),
            "length": math.log1p(len(text)),
            "operators": math.log1p(
                len(re.findall(r"[-+*/%<>&|^]+|[=!]=|\b(?:and|or|not)\b", text))
            ),
            "numbers": math.log1p(len(re.findall(r"\b\d+", text))),
            "prose": not text,
            **{kind: bool(re.match(pattern, text)) for kind, pattern in _KINDS_OF_LINE.items()},
        }

    def of_comment(self, highlight: Highlight) -> dict[str, float]:
        said = set(_WORD.findall(highlight.comment))
        quote, suggestion = highlight.quote, suggestion_in(highlight)
        is_change = suggestion is not None and suggestion.split() != quote.split()
        relief = likeness = 0.0
        if suggestion and is_change:
            start = self._starts[highlight.line - self._piece.first]
            start = max(start, self._piece.text.find(quote, start))
            relief = self._reader.relief(self._reading, start, start + len(quote), suggestion)
            likeness = SequenceMatcher(None, quote, suggestion).ratio()
        return {
            "suggests": is_change,
            "suggests the same": suggestion is not None and not is_change,
            "relief": math.tanh(relief / 4),
            "much relief": math.tanh(relief / 16),
            "likeness": likeness,
            "relief by a small change": math.tanh(relief / 6) * likeness**4,
            "names the code": math.log1p(len(said & self._words - set(keyword.kwlist))),
            "praises": bool(_PRAISE.search(highlight.comment)),
        }

    def _doubt(self, at: int) -> Numbers:
        """On one line: the most surprise in all, in signs and numbers, and in names met before."""
        reading, line = self._reading, self._lines[at]
        start = self._starts[at] + len(line) - len(line.lstrip())
        doubts = np.zeros(5, np.float32)
        for token in reading.tokens_in(start, self._starts[at] + len(line.rstrip())):
            begin, end = reading.spans[token]
            text = reading.text[begin:end].strip()
            excess = reading.surprise[token] - reading.least_surprise[token]
            is_word = bool(_WORD.match(text))
            is_known = is_word and re.search(rf"\b{re.escape(text)}\b", reading.text[:begin])
            sureness = math.exp(-reading.least_surprise[token])
            is_first = begin - reading.offset <= start
            weights = (1, not is_word, bool(is_known), sureness**2, sureness * (not is_first))
            doubts = np.maximum(doubts, excess * np.array(weights, np.float32))
        return doubts
