"""How surprising each token of a piece is to a small language model. Bugs tend to be."""

from __future__ import annotations

import threading
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from mendgate.files import read_text
from mendgate.hunt.pieces import Piece
from mendgate.models.embedded.checkpoint import Checkpoint
from mendgate.models.embedded.decoder import Cache, Decoder, Feed, best_precision
from mendgate.models.embedded.prepare import prepare
from mendgate.models.embedded.scheduler import shared_length

BACKBONE = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TOKENS_AT_ONCE = 128
_MOST_TOKENS_COMPARED = 96

Numbers = NDArray[np.float32]


@dataclass(frozen=True)
class Reading:
    """Each array has an entry for each token of `text`, which is the context and then the piece."""

    text: str
    offset: int
    """Where the piece starts in it."""
    spans: list[tuple[int, int]]
    surprise: Numbers
    least_surprise: Numbers
    """That of the token which the model expected most."""
    cache: Cache

    def tokens_in(self, start: int, end: int) -> range:
        """Those that end within these characters of the piece."""
        ends = [span[1] - self.offset for span in self.spans]
        return range(bisect_left(ends, start + 1), bisect_left(ends, end + 1))


class Reader:
    """Not safe across threads."""

    def __init__(self, threads: int | None) -> None:
        checkpoint, precision = Checkpoint(BACKBONE), best_precision()
        self._tokenizer = Tokenizer.from_str(read_text(checkpoint.file("tokenizer.json")))
        folder = prepare(checkpoint, precision, threading.Event())
        self._decoder = Decoder(folder, checkpoint.architecture, precision, threads)

    def read(self, piece: Piece) -> Reading:
        opening = f"```{piece.language}\n{piece.context}\n\n"
        text = (opening + piece.text + "\n").encode(errors="replace").decode()
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        cache = self._decoder.copy(None, 0)
        surprise, least = self._surprises(cache, encoding.ids)
        return Reading(text, len(opening), encoding.offsets, surprise, least, cache)

    def relief(self, reading: Reading, start: int, end: int, text: str) -> float:
        """How much less surprising the piece is, to the next line's end, with `text` in a span."""
        start, end = start + reading.offset, end + reading.offset
        rest = "".join(reading.text[end:].splitlines(keepends=True)[:2]).rstrip("\n")
        changed = (reading.text[:start] + text + rest).encode(errors="replace").decode()
        tokens = self._tokenizer.encode(changed, add_special_tokens=False).ids
        shared = shared_length(tokens, reading.cache.tokens)
        shared = max(1, min(shared, len(tokens) - 1))
        cache = self._decoder.copy(reading.cache, shared - 1)
        after, _ = self._surprises(cache, tokens[shared - 1 : shared + _MOST_TOKENS_COMPARED])
        stop = reading.tokens_in(0, end + len(rest) - reading.offset).stop
        before = reading.surprise[shared:stop][:_MOST_TOKENS_COMPARED]
        return float(before.sum() - after.sum())

    def _surprises(self, cache: Cache, tokens: list[int]) -> tuple[Numbers, Numbers]:
        """The first token is given, so it is no surprise."""
        actual, least = [np.zeros(1, np.float32)], [np.zeros(1, np.float32)]
        for start in range(0, len(tokens) - 1, _TOKENS_AT_ONCE):
            wanted = tokens[start + 1 : start + 1 + _TOKENS_AT_ONCE]
            feed = Feed(cache, tokens[start : start + len(wanted)], len(wanted))
            (logits,) = self._decoder.forward([feed])
            logits -= logits.max(axis=1, keepdims=True)
            least.append(np.log(np.exp(logits).sum(axis=1)))
            actual.append(least[-1] - logits[range(len(wanted)), wanted])
        return np.concatenate(actual), np.concatenate(least)
