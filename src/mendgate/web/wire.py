"""How the page's requests are read, and its responses written."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import msgspec
from fastapi import Request, Response
from fastapi.routing import APIRoute

from mendgate.errors import InputError, MendgateError

Parameters = TypeVar("Parameters")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
        " require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    # A deleted run must not live on in the browser's cache.
    "Cache-Control": "no-store",
}


class PageRoute(APIRoute):
    """Adds the page's headers, and turns our errors into messages that it can show."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def respond(request: Request) -> Response:
            try:
                response = await handle(request)
            except MendgateError as error:
                status = 400 if isinstance(error, InputError) else 503
                response = as_json({"error": {"message": str(error)}}, status)
            response.headers.update(_HEADERS)
            return response

        return respond


async def body_of(request: Request, shape: type[Parameters]) -> Parameters:
    # Another site can post a form here, but not JSON.
    if not request.headers.get("content-type", "").startswith("application/json"):
        raise InputError("Send the request as application/json.")
    try:
        return msgspec.json.decode(await request.body(), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the request: {error}.") from None


def parameters_of(request: Request, shape: type[Parameters]) -> Parameters:
    try:
        return msgspec.convert(dict(request.query_params), shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"Bad filter: {error}.") from None


def as_json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
