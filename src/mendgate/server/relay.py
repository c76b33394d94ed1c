"""An upstream as a source: relayed if it speaks the client's dialect, and otherwise translated."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack

import msgspec

from mendgate.errors import ModelError
from mendgate.models.failures import message_in
from mendgate.server.dialects import CHAT, MESSAGES, RESPONSES, Dialect
from mendgate.server.dialects.dialect import Said, Slot, Writer, present
from mendgate.server.dialects.responses_requests import skipping_own
from mendgate.server.draft import Draft
from mendgate.server.failures import HttpError, expecting_shape
from mendgate.server.source import BAD_REQUEST, Delivery, as_chat, written
from mendgate.server.sse import Frame, Json, frames_in
from mendgate.server.upstream import Incoming, Upstream
from mendgate.types import Completion, Message, Model, Reply, Sampling

_NO_SUCH_ROUTE = (404, 405, 501)
_LONGEST_ERROR = 2000


class Relay:
    def __init__(
        self, upstream: Upstream, model_name: str, headers: dict[str, str], max_tokens: int | None
    ) -> None:
        self.model_name = model_name
        self.name = f"{upstream.provider}:{model_name}"
        self._upstream, self._headers, self._max_tokens = upstream, headers, max_tokens
        self._spoken = MESSAGES if upstream.provider == "anthropic" else CHAT

    @property
    def model(self) -> Model:
        return self

    async def open(self, dialect: Dialect, request: Json, stack: AsyncExitStack) -> Delivery:
        if dialect is self._spoken:
            return await self._relay(dialect, request, stack)
        if dialect is not RESPONSES or self._upstream.lacks_responses:
            return await self._translate(dialect, request, stack)
        try:
            with expecting_shape(400, BAD_REQUEST):
                following = skipping_own(request)
            delivery = await self._relay(dialect, following, stack)
        except HttpError as error:
            if error.status not in _NO_SUCH_ROUTE:
                raise
            # An unknown model is a 404 too, so only a chat call that works settles it.
            delivery = await self._translate(dialect, request, stack)
            self._upstream.lacks_responses = True
        else:
            self._spoken = RESPONSES
        return delivery

    async def complete(
        self,
        messages: Sequence[Message],
        sampling: Sampling,
        on_text: Callable[[str], None] | None = None,
    ) -> Completion:
        """One reply for a judge, a critic or a repair. Its failure never fails the request."""
        turns = [
            {"role": "user" if turn.role == "tool" else turn.role, "content": turn.content}
            for turn in messages
        ]
        chat = present(model=self.model_name, messages=turns, max_tokens=sampling.max_tokens)
        endpoint = self._upstream.endpoint
        try:
            async with AsyncExitStack() as stack:
                incoming = await self._send(self._spoken, self._from_chat(chat), stack)
                said = await _said(incoming, self._spoken)
        except HttpError as error:
            cause = endpoint.rejected(error.status, str(error), error.headers)
            raise ModelError(str(error if error.verbatim is None else cause)) from None
        if said.stop == "filtered":
            raise endpoint.filtered()
        if on_text:
            on_text(said.text)
        return Completion((Reply(said.text, truncated=said.stop == "length"),), said.usage)

    async def _relay(self, dialect: Dialect, request: Json, stack: AsyncExitStack) -> Delivery:
        incoming = await self._send(dialect, request, stack)
        if incoming.is_stream != bool(request.get("stream")):
            return await _rewritten(incoming, dialect, dialect, request)
        content = frames_in(incoming.chunks) if incoming.is_stream else await incoming.read()
        return Delivery(content, incoming.headers)

    async def _translate(self, dialect: Dialect, request: Json, stack: AsyncExitStack) -> Delivery:
        with expecting_shape(400, BAD_REQUEST):
            translated = self._from_chat(as_chat(dialect, request))
        try:
            incoming = await self._send(self._spoken, translated, stack)
        except HttpError as error:
            error.headers = _with_request_id(error.headers, dialect)
            # The two OpenAI dialects share one shape for errors.
            if MESSAGES in (dialect, self._spoken):
                error.verbatim = None
            raise
        return await _rewritten(incoming, self._spoken, dialect, request)

    def _from_chat(self, chat: Json) -> Json:
        if self._max_tokens:
            name = "max_completion_tokens" if chat.get("max_completion_tokens") else "max_tokens"
            chat = chat | {name: min(chat.get(name) or self._max_tokens, self._max_tokens)}
        request = dict(self._spoken.from_chat(chat))
        if self._spoken is CHAT and request.get("stream"):
            request["stream_options"] = {"include_usage": True}
        # OpenAI's reasoning models reject the old name, and some other servers know no other.
        if self._upstream.address.host == "api.openai.com" and "max_tokens" in request:
            request["max_completion_tokens"] = request.pop("max_tokens")
        return request

    async def _send(self, dialect: Dialect, request: Json, stack: AsyncExitStack) -> Incoming:
        # Encoded afresh, so that the upstream cannot read it otherwise than the gate did.
        body = msgspec.json.encode(request)
        incoming = await self._upstream.send(dialect.path, body, self._headers, stack)
        if incoming.status < 300:
            return incoming
        if incoming.status < 400:
            raise HttpError(502, str(self._upstream.endpoint.garbled()))
        complaint = await incoming.read()
        raise HttpError(incoming.status, _message_in(complaint), incoming.headers, complaint)


def _message_in(body: bytes) -> str:
    try:
        return message_in(msgspec.json.decode(body))[:_LONGEST_ERROR]
    except (ValueError, RecursionError):
        return body[:_LONGEST_ERROR].decode(errors="replace") or "The upstream gave no reason."


def _with_request_id(headers: dict[str, str], wanted: Dialect) -> dict[str, str]:
    """The upstream's id, under the name that the client's SDK reads."""
    given = headers.get("request-id") or headers.get("x-request-id")
    name = "request-id" if wanted is MESSAGES else "x-request-id"
    return {name: given, **headers} if given else headers


async def _rewritten(
    incoming: Incoming, spoken: Dialect, wanted: Dialect, request: Json
) -> Delivery:
    headers = _with_request_id(incoming.headers, wanted)
    if incoming.is_stream and request.get("stream"):
        with expecting_shape(400, BAD_REQUEST):
            writer = wanted.writer(request)
        return Delivery(_translated(frames_in(incoming.chunks), Draft(spoken), writer), headers)
    return Delivery(written(wanted, request, await _said(incoming, spoken)).content, headers)


async def _said(incoming: Incoming, spoken: Dialect) -> Said:
    """The whole reply, whether or not it was streamed."""
    draft = Draft(spoken)
    if incoming.is_stream:
        async for frame in frames_in(incoming.chunks):
            _read(draft, frame)
            if draft.ended:
                break
        draft.require_end()
    else:
        draft.read_body(await incoming.read())
    return draft.said()


def _read(draft: Draft, frame: Frame) -> list[Slot]:
    try:
        return draft.read_event(frame)[0]
    except HttpError as error:
        # The upstream's own event may not be in the client's dialect.
        error.event = None
        raise


async def _translated(
    frames: AsyncIterator[Frame], draft: Draft, writer: Writer
) -> AsyncIterator[Frame]:
    for opening in writer.begin():
        yield opening
    async for frame in frames:
        for slot in _read(draft, frame):
            for event in writer.text(slot.read()) if slot.kind == "text" else ():
                yield event
        if draft.ended:
            break
    draft.require_end()
    for ending in writer.end(draft.said()):
        yield ending
