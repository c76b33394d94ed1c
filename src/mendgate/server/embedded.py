"""The embedded model as a source. It reads and writes plain text, and nothing else."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Annotated

import msgspec

from mendgate.config import Positive
from mendgate.errors import InputError
from mendgate.server.dialects import CHAT, Dialect
from mendgate.server.dialects.dialect import Said, Writer, parts_of, turn_of
from mendgate.server.failures import expecting_shape
from mendgate.server.source import BAD_REQUEST, Delivery, as_chat, written
from mendgate.server.sse import Frame, Json
from mendgate.types import Completion, Message, Model, Sampling


class _Options(msgspec.Struct, frozen=True):
    max_tokens: Positive | None = None
    max_completion_tokens: Positive | None = None
    temperature: Annotated[float, msgspec.Meta(ge=0)] | None = None
    seed: int | None = None
    stop: str | tuple[str, ...] | None = None


@dataclass(frozen=True)
class Embedded:
    model: Model
    max_tokens: int | None

    @property
    def model_name(self) -> str:
        return self.model.name

    async def open(self, dialect: Dialect, request: Json, stack: AsyncExitStack) -> Delivery:
        chat = as_chat(dialect, request)
        with expecting_shape(400, BAD_REQUEST):
            messages, sampling = _messages(chat), self._sampling(chat)
            writer = dialect.writer(request)
        if not request.get("stream"):
            return written(dialect, request, _said(await self.model.complete(messages, sampling)))

        pieces: asyncio.Queue[str | None] = asyncio.Queue()
        writing = asyncio.create_task(self.model.complete(messages, sampling, pieces.put_nowait))
        writing.add_done_callback(lambda _: pieces.put_nowait(None))
        stack.callback(writing.cancel)
        # Until there is text, a request that is too big can fail with its own HTTP status.
        if (first := await pieces.get()) is None:
            return written(dialect, request, _said(writing.result()))
        return Delivery(_frames(writer, first, pieces, writing))

    def _sampling(self, chat: Json) -> Sampling:
        options = msgspec.convert(chat, _Options)
        limits = (options.max_completion_tokens, options.max_tokens, self.max_tokens)
        return Sampling(
            max_tokens=min(filter(None, limits), default=None),
            temperature=options.temperature,
            seed=options.seed,
            stop=(options.stop,) if isinstance(options.stop, str) else options.stop or (),
        )


def _messages(chat: Json) -> list[Message]:
    parts = (part for message in chat["messages"] for part in parts_of(message.get("content")))
    beyond = {
        "call tools": chat.get("tools") and chat.get("tool_choice") != "none",
        "read images, audio or files": any(part["type"] != "text" for part in parts),
        "promise JSON": CHAT.is_structured(chat),
    }
    for ability in filter(beyond.get, beyond):
        raise InputError(
            f"The embedded model cannot {ability}: leave that out, or start the gateway with "
            "--model openai:NAME or anthropic:NAME."
        )
    return [turn_of(None, each["role"], each.get("content")).message for each in chat["messages"]]


def _said(completion: Completion) -> Said:
    reply = completion.reply
    return Said(reply.text, stop="length" if reply.truncated else "end", usage=completion.usage)


async def _frames(
    writer: Writer,
    piece: str | None,
    later: asyncio.Queue[str | None],
    writing: asyncio.Task[Completion],
) -> AsyncIterator[Frame]:
    for frame in writer.begin():
        yield frame
    while piece is not None:
        for frame in writer.text(piece) if piece else ():
            yield frame
        piece = await later.get()
    for frame in writer.end(_said(writing.result())):
        yield frame
