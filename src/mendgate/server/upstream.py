"""A provider's API: its address, its key, and the connections to it."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass

import httpx2

from mendgate.models.failures import Endpoint, check_variables
from mendgate.server.failures import HttpError

_ADDRESSES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_CLIENT_HEADERS = ("user-agent", "x-app", "x-claude-code-", "http-referer", "x-title")
# Everything else is about the connection, or would speak for the gateway's own origin.
_REPLY_HEADERS = (
    *("content-type", "retry-after", "request-id", "x-request-id", "x-should-retry"),
    *("x-ratelimit-", "openai-", "anthropic-"),
)
_MAX_REPLY_BYTES = 64 * 1024 * 1024
_SECONDS_TO_CONNECT = 10
_SECONDS_TO_DRAIN = 0.25


@dataclass(frozen=True, slots=True)
class Incoming:
    status: int
    headers: dict[str, str]
    chunks: AsyncIterator[bytes]

    @property
    def is_stream(self) -> bool:
        return self.headers.get("content-type", "").lower().startswith("text/event-stream")

    async def read(self) -> bytes:
        return b"".join([chunk async for chunk in self.chunks])


def address_of(provider: str) -> httpx2.URL:
    check_variables(provider.upper())
    return httpx2.URL(os.environ.get(f"{provider.upper()}_BASE_URL", _ADDRESSES[provider]))


def provider_of(spec: str) -> str | None:
    provider = spec.partition(":")[0]
    return provider if provider in _ADDRESSES else None


def key_in(client: Mapping[str, str]) -> str:
    """The provider's key that a client's headers hold, if any."""
    scheme, _, token = client.get("authorization", "").partition(" ")
    return client.get("x-api-key") or (token if scheme.lower() == "bearer" else "")


class Upstream:
    def __init__(self, spec: str, timeout: float) -> None:
        self.provider, _, self.model_name = spec.partition(":")
        self.address = address_of(self.provider)
        self.endpoint = Endpoint(
            self.model_name, self.address.netloc.decode(), self.provider.upper()
        )
        self.lacks_responses = self.provider == "anthropic"
        self._own_key = _own_key(self.provider)
        self._client = httpx2.AsyncClient(
            timeout=httpx2.Timeout(timeout, connect=min(timeout, _SECONDS_TO_CONNECT)),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32),
        )

    def headers_for(self, client: Mapping[str, str]) -> dict[str, str]:
        """The client's key goes on only when the gateway has no key for this provider."""
        passed = (*_CLIENT_HEADERS, f"{self.provider}-")
        headers = {"content-type": "application/json"}
        if self.provider == "anthropic":
            headers["anthropic-version"] = "2023-06-01"
        headers |= {n: v for n, v in client.items() if n.startswith(passed) and v.isascii()}
        return headers | (self._own_key or self._key_of(client))

    async def send(
        self,
        path: str,
        body: bytes | None,
        headers: Mapping[str, str],
        stack: AsyncExitStack,
        query: bytes = b"",
    ) -> Incoming:
        """Leaving `stack` before the reply has ended drops the connection, which cancels it."""
        path = self.address.path.rstrip("/") + path
        url = self.address.copy_with(path=path, query=query or self.address.query or None)
        # Built apart from the client, which would share one caller's cookies with the next.
        request = httpx2.Request(
            "GET" if body is None else "POST",
            url,
            content=body,
            headers=headers,
            extensions={"timeout": self._client.timeout.as_dict()},
        )
        with self._reaching():
            response = await self._client.send(request, stream=True)
        chunks = self._chunks(response)

        async def finish(error: type[BaseException] | None, *_: object) -> None:
            try:
                if error is None:
                    await _drain(chunks)
            finally:
                await response.aclose()

        stack.push_async_exit(finish)
        kept = {n: v for n, v in response.headers.items() if n.startswith(_REPLY_HEADERS)}
        return Incoming(response.status_code, kept, chunks)

    async def aclose(self) -> None:
        await self._client.aclose()

    def _key_of(self, client: Mapping[str, str]) -> dict[str, str]:
        key = key_in(client)
        if not (key and key.isascii()):
            return {}
        as_it_came = "anthropic-version" in client and not client.get("x-api-key")
        if self.provider == "openai" or as_it_came:
            return {"authorization": f"Bearer {key}"}
        return {"x-api-key": key}

    async def _chunks(self, response: httpx2.Response) -> AsyncIterator[bytes]:
        too_large = HttpError(502, f"The upstream's reply is over {_MAX_REPLY_BYTES:,} bytes.")
        if int(response.headers.get("content-length", 0)) > _MAX_REPLY_BYTES:
            raise too_large
        size = 0
        with self._reaching():
            async for chunk in response.aiter_bytes():
                if (size := size + len(chunk)) > _MAX_REPLY_BYTES:
                    raise too_large
                yield chunk

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx2.HTTPError as error:
            status = 504 if isinstance(error, httpx2.ReadTimeout | httpx2.WriteTimeout) else 502
            raise HttpError(status, str(self.endpoint.lost(error))) from None


def _own_key(provider: str) -> dict[str, str]:
    key = os.environ.get(f"{provider.upper()}_API_KEY", "")
    if provider == "anthropic" and key:
        return {"x-api-key": key}
    token = key if provider == "openai" else os.environ.get("ANTHROPIC_AUTH_TOKEN", "")
    return {"authorization": f"Bearer {token}"} if token else {}


async def _drain(chunks: AsyncIterator[bytes]) -> None:
    """A connection is used again only if it has been read to the end."""
    with suppress(TimeoutError, HttpError):
        async with asyncio.timeout(_SECONDS_TO_DRAIN):
            async for _ in chunks:
                pass
