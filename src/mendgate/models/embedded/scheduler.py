"""The thread that runs the model: it batches whatever is waiting, and reuses KV caches."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import InvalidStateError
from contextlib import suppress

from mendgate.errors import MendgateError, ModelError
from mendgate.models.embedded.decoder import Cache, Decoder, Feed
from mendgate.models.embedded.generation import Generation
from mendgate.models.embedded.layout import LANES

# Long prompts are read in pieces, so that a cancellation is noticed and memory stays flat.
PROMPT_PIECE = 64
RUNNING_CACHE_BYTES = 2_000_000_000
KEPT_CACHE_BYTES = 600_000_000
MOST_KEPT = 16
CLOSE_WAIT_SECONDS = 10


class Scheduler:
    def __init__(self, load: Callable[[threading.Event], Decoder]) -> None:
        self._load = load
        self._decoder: Decoder | None = None
        self._waiting: deque[Generation] = deque()
        self._running: dict[Generation, Cache] = {}
        self._kept: deque[Cache] = deque(maxlen=MOST_KEPT)
        self._work = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="mendgate-model", daemon=True)
        self._thread.start()

    def submit(self, generation: Generation) -> None:
        """The result arrives in `generation.reply`; cancel that to stop it."""
        if self._closing.is_set():
            raise ModelError("The model is closed.")
        self._waiting.append(generation)
        self._work.set()

    def close(self) -> None:
        self._closing.set()
        self._work.set()
        self._thread.join(CLOSE_WAIT_SECONDS)

    def _serve(self) -> None:
        while self._work.wait() and not self._closing.is_set():
            self._work.clear()
            try:
                while (self._waiting or self._running) and not self._closing.is_set():
                    self._decoder = self._decoder or self._load(self._closing)
                    self._admit(self._decoder)
                    self._step(self._decoder)
            except MendgateError as error:
                self._fail_all(error)
            except Exception as error:  # Callers are waiting: the thread must outlive any fault.
                self._fail_all(ModelError(f"The embedded model failed: {error!r}."))
        self._fail_all(ModelError("The model is closed."))
        self._decoder = None

    def _admit(self, decoder: Decoder) -> None:
        for generation in [each for each in self._running if each.reply.cancelled()]:
            self._kept.append(self._running.pop(generation))
        # One prompt at a time, so that the next can copy what they share.
        while self._waiting and len(self._running) < LANES and not self._reading_prompt():
            generation = self._waiting[0]
            room = len(generation.tokens) + sum(cache.room for cache in self._running.values())
            if self._running and room * decoder.bytes_per_token > RUNNING_CACHE_BYTES:
                return
            if not generation.reply.cancelled():
                self._running[generation] = self._cache_for(generation.tokens[:-1], decoder)
            self._waiting.popleft()

    def _reading_prompt(self) -> bool:
        return any(
            len(each.tokens) - len(cache.tokens) > 1 for each, cache in self._running.items()
        )

    def _cache_for(self, prompt: list[int], decoder: Decoder) -> Cache:
        shared = {
            cache: shared_length(cache.tokens, prompt)
            for cache in (*self._kept, *self._running.values())
        }
        best = max(shared, key=shared.__getitem__, default=None)
        length = shared[best] if best else 0
        # Taking a cache over loses its tail, so copy instead when the tail is most of it.
        if best and best in self._kept and 2 * length >= len(best.tokens):
            self._kept.remove(best)
            del best.tokens[length:]
            cache = best
        else:
            cache = decoder.copy(best, length)
        while sum(kept.room for kept in self._kept) * decoder.bytes_per_token > KEPT_CACHE_BYTES:
            self._kept.popleft()
        return cache

    def _step(self, decoder: Decoder) -> None:
        batch = [(each, _feed(each, cache)) for each, cache in self._running.items()]
        if not batch:
            return
        results = decoder.forward([feed for _, feed in batch])
        for (generation, feed), logits in zip(batch, results, strict=True):
            if not feed.predictions:
                continue
            guesses = list(feed.tokens[len(feed.tokens) - feed.predictions + 1 :])
            reply = generation.advance(logits, guesses)
            del feed.cache.tokens[len(generation.tokens) - 1 :]  # Forget the wrong guesses.
            if reply:
                self._kept.append(self._running.pop(generation))
                with suppress(InvalidStateError):
                    generation.reply.set_result(reply)

    def _fail_all(self, error: MendgateError) -> None:
        failed = list(self._running)
        self._running.clear()
        self._kept.clear()
        while self._waiting:
            failed.append(self._waiting.popleft())
        for generation in failed:
            with suppress(InvalidStateError):
                generation.reply.set_exception(error)


def _feed(generation: Generation, cache: Cache) -> Feed:
    unread = generation.tokens[len(cache.tokens) :]
    if len(unread) > PROMPT_PIECE:
        return Feed(cache, unread[:PROMPT_PIECE], predictions=0)
    guesses = generation.guesses()
    return Feed(cache, unread + guesses, predictions=1 + len(guesses))


def shared_length(first: list[int], second: list[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))
