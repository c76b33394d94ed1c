"""Server-sent events, each kept beside its bytes so that it can be relayed untouched."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import dataclass
from typing import Any

import msgspec

from mendgate.server.failures import expecting_shape

Json = dict[str, Any]
decode_object = msgspec.json.Decoder(Json).decode

# A line may end in CRLF, LF or CR.
_BLANK_LINE = re.compile(rb"\r?\n\r?\n|\r\r|\n\r(?=[^\n])")


@dataclass(frozen=True, slots=True)
class Frame:
    raw: bytes
    payload: Json | None = None
    """None for a comment, and for the chat API's end marker."""
    done: bool = False


DONE = Frame(b"data: [DONE]\n\n", done=True)


def frame_of(payload: Json) -> Frame:
    name = f"event: {payload['type']}\n".encode() if "type" in payload else b""
    return Frame(b"%bdata: %b\n\n" % (name, msgspec.json.encode(payload)), payload)


async def events_in(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """Each event's bytes. The last may lack its blank line."""
    pending = bytearray()
    async for chunk in chunks:
        searched = max(0, len(pending) - 3)
        pending += chunk
        while blank := _BLANK_LINE.search(pending, searched):
            raw, searched = bytes(pending[: blank.end()]), 0
            del pending[: len(raw)]
            yield raw
    if pending:
        yield bytes(pending)


async def frames_in(chunks: AsyncIterable[bytes]) -> AsyncIterator[Frame]:
    async for raw in events_in(chunks):
        yield _parse(raw)


def _parse(raw: bytes) -> Frame:
    lines = raw.removeprefix(BOM_UTF8).splitlines()
    data = b"\n".join(line[5:] for line in lines if line.startswith(b"data:")).strip()
    if data in (b"", b"[DONE]"):
        return Frame(raw, done=bool(data))
    # Left open, it would run into an error event that follows it.
    raw += b"\n\n" if lines[-1] else b""
    with expecting_shape(502, "The upstream sent a malformed event"):
        return Frame(raw, decode_object(data))
