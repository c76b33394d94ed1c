"""Work that the page watches: its stages as they happen, then its result."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable

import msgspec
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from mendgate.errors import MendgateError
from mendgate.types import Event

Report = Callable[[Event], None]

_KEEP_ALIVE_SECONDS = 10


class Live(StreamingResponse):
    """Lines of JSON: any number with `event`, then the result or one with `error`.

    The work lasts only as long as the response, so a client that leaves cancels it.
    """

    def __init__(self, work: Callable[[Report], Awaitable[object]]) -> None:
        self._work = work
        self._updates: asyncio.Queue[object] = asyncio.Queue()
        super().__init__(
            self._lines(), media_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"}
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with asyncio.TaskGroup() as group:
            running = group.create_task(self._run())
            await super().__call__(scope, receive, send)
            running.cancel()

    async def _lines(self) -> AsyncIterator[bytes]:
        while True:
            try:
                update = await asyncio.wait_for(self._updates.get(), _KEEP_ALIVE_SECONDS)
            except TimeoutError:
                yield b"\n"
                continue
            if update is None:
                return
            yield msgspec.json.encode(update) + b"\n"

    async def _run(self) -> None:
        put = self._updates.put_nowait
        try:
            put(await self._work(lambda event: put({"event": event})))
        except MendgateError as error:
            put({"error": {"message": str(error)}})
        put(None)
