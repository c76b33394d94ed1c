"""The routes that copy OpenAI's and Anthropic's."""

from __future__ import annotations

import math
from urllib.parse import quote

import msgspec
from fastapi import APIRouter, Request
from starlette.responses import JSONResponse, Response

from mendgate.errors import InputError
from mendgate.server.dialects import CHAT, MESSAGES, RESPONSES, Dialect, dialect_at
from mendgate.server.exchange import Exchange
from mendgate.server.failures import HttpError, expecting_shape
from mendgate.server.gateway import Gateway
from mendgate.server.passing import pass_through
from mendgate.server.source import BAD_REQUEST, as_chat
from mendgate.server.sse import Json, decode_object
from mendgate.server.upstream import Upstream

_BYTES_PER_TOKEN = 3.5
_ANY_OBJECT = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": {"type": "object"}}},
    }
}


def provider_routes(gateway: Gateway) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["provider APIs"])
    provider = gateway.upstream.provider if gateway.upstream else None

    def add_checked(path: str, dialect: Dialect, summary: str) -> None:
        @router.post(path, name=dialect.name, summary=summary, openapi_extra=_ANY_OBJECT)
        async def checked(request: Request) -> Response:
            body = await _json_of(request)
            if dialect is CHAT and "input" in body and "messages" not in body:
                # Cursor sends a Responses request here, and expects a chat completion back.
                body = as_chat(RESPONSES, body)
            return Exchange(
                gateway, dialect, body, gateway.source(request.headers, body.get("model"))
            )

    add_checked("/chat/completions", CHAT, "OpenAI's chat completions")
    add_checked("/responses", RESPONSES, "OpenAI's Responses")
    add_checked("/messages", MESSAGES, "Anthropic's Messages")

    @router.post("/messages/count_tokens", openapi_extra=_ANY_OBJECT)
    async def count_tokens(request: Request) -> Response:
        """An Anthropic upstream's own count, or else an estimate from the length of the text."""
        body = await _json_of(request)
        if gateway.upstream and provider == "anthropic":
            pinned = body | {"model": gateway.source({}, body.get("model")).model_name}
            encoded = msgspec.json.encode(pinned)
            return await pass_through(gateway.upstream, request, "/messages/count_tokens", encoded)
        with expecting_shape(400, BAD_REQUEST):
            size = sum(len(turn.message.content.encode()) for turn in MESSAGES.turns(body))
        return JSONResponse({"input_tokens": math.ceil(size / _BYTES_PER_TOKEN)})

    @router.post("/completions", openapi_extra=_ANY_OBJECT)
    async def completions(request: Request) -> Response:
        """For autocomplete. It is passed through untouched: neither screened nor checked."""
        if gateway.upstream and provider == "openai":
            return await pass_through(
                gateway.upstream, request, "/completions", await request.body()
            )
        raise HttpError(
            404, "/v1/completions needs an upstream that has it: use --model openai:NAME."
        )

    _add_model_routes(router, gateway)
    return router


def _add_model_routes(router: APIRouter, gateway: Gateway) -> None:
    def upstream_understood_by(request: Request) -> Upstream | None:
        wanted = "anthropic" if dialect_at("", request.headers) is MESSAGES else "openai"
        upstream = gateway.upstream
        return upstream if upstream and upstream.provider == wanted else None

    @router.get("/models")
    async def models(request: Request) -> Response:
        """The upstream's list. If that is in another dialect, the one model that is served."""
        if upstream := upstream_understood_by(request):
            return await pass_through(upstream, request, "/models")
        name = gateway.source({}).model_name
        page = {"has_more": False, "first_id": name, "last_id": name}
        return JSONResponse({"object": "list", "data": [_described(name)], **page})

    @router.get("/models/{name:path}")
    async def model(request: Request, name: str) -> Response:
        """The model that a request with this name would get."""
        served = gateway.source({}, name).model_name
        if upstream := upstream_understood_by(request):
            return await pass_through(upstream, request, f"/models/{quote(served, safe='')}")
        return JSONResponse(_described(served))


async def _json_of(request: Request) -> Json:
    try:
        return decode_object(await request.body())
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not a JSON object: {error}.") from None


def _described(name: str) -> Json:
    """With both providers' fields."""
    openai = {"object": "model", "created": 0, "owned_by": "mendgate"}
    anthropic = {
        "type": "model",
        "display_name": name,
        "created_at": "1970-01-01T00:00:00Z",
        "lifecycle": "active",
    }
    return {"id": name, **openai, **anthropic}
