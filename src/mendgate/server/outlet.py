"""The way out to a client that is waiting for a stream."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Mapping

from starlette.types import Send

_STREAM_HEADERS = {"cache-control": "no-cache", "x-accel-buffering": "no"}
# Opening a stream gives up the status and headers by which clients decide to retry.
_INTERVALS_FOR_HEADERS = 3


class Outlet:
    """Sends a keep-alive whenever the stream has been silent for `interval` seconds."""

    def __init__(self, send: Send, keep_alive: bytes, interval: float) -> None:
        self._send, self._keep_alive, self._interval = send, keep_alive, interval
        self._last_write = time.monotonic()
        self._pinging: asyncio.Task[None] | None = None
        self.is_open = False

    def start_pinging(self) -> None:
        self._pinging = asyncio.create_task(self._ping())

    async def open(self, headers: Mapping[str, str]) -> None:
        """Does nothing if keep-alives have had to open it already."""
        if self.is_open:
            return
        self.is_open, self._last_write = True, time.monotonic()
        merged = {**headers, **_STREAM_HEADERS, "content-type": "text/event-stream; charset=utf-8"}
        raw = [(name.encode(), value.encode()) for name, value in merged.items()]
        await self._send({"type": "http.response.start", "status": 200, "headers": raw})

    async def write(self, data: bytes) -> None:
        if data:
            self._last_write = time.monotonic()
            await self._send({"type": "http.response.body", "body": data, "more_body": True})

    async def close(self, data: bytes) -> None:
        self.stop_pinging()
        self.is_open = False
        await self._send({"type": "http.response.body", "body": data})

    def stop_pinging(self) -> None:
        if self._pinging:
            self._pinging.cancel()

    async def _ping(self) -> None:
        for _ in range(_INTERVALS_FOR_HEADERS):
            if not self.is_open:
                await asyncio.sleep(self._interval)
        if not self.is_open:
            await self.open({})
            await self.write(self._keep_alive)
        while True:
            await asyncio.sleep(self._last_write + self._interval - time.monotonic())
            if time.monotonic() >= self._last_write + self._interval:
                await self.write(self._keep_alive)
