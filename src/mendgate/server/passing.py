"""The routes whose answers are the upstream's own, and are not checked."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from mendgate.server.dialects import CHAT
from mendgate.server.failures import HttpError
from mendgate.server.sse import events_in, frame_of
from mendgate.server.upstream import Incoming, Upstream


async def pass_through(
    upstream: Upstream, request: Request, route: str, body: bytes | None = None
) -> Response:
    """`route` is under `/v1`."""
    path = route if upstream.provider == "openai" else f"/v1{route}"
    headers = upstream.headers_for(request.headers)
    async with AsyncExitStack() as stack:
        incoming = await upstream.send(path, body, headers, stack, request.scope["query_string"])
        if not incoming.is_stream:
            return Response(await incoming.read(), incoming.status, incoming.headers)
        return _Streamed(incoming, stack.pop_all())


class _Streamed(StreamingResponse):
    """Owns the upstream's connection until the client has had all of it, or has gone."""

    def __init__(self, incoming: Incoming, stack: AsyncExitStack) -> None:
        super().__init__(_events(incoming), incoming.status, incoming.headers)
        self._stack = stack

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._stack:
            await self.stream_response(send)


async def _events(incoming: Incoming) -> AsyncIterator[bytes]:
    try:
        async for event in events_in(incoming.chunks):
            yield event
    except HttpError as error:
        yield frame_of(CHAT.error(error.status, str(error))).raw
