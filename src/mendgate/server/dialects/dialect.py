"""What the gateway must know of an API, and the records in which every API looks the same."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import msgspec

from mendgate.models.failures import FILTERED, OUT_OF_TOKENS
from mendgate.server.sse import Frame, Json, decode_object
from mendgate.types import Message, Usage

Stop = Literal["end", "calls", "length", "filtered"]
Kind = Literal["text", "call", "provider_call"]


class Key(NamedTuple):
    """Names one text or tool call of a reply, across all the events that carry it."""

    choice: int
    place: str


@dataclass(frozen=True, slots=True)
class Slot:
    """A field of a body or an event that holds text or a call's arguments, or a piece of them."""

    key: Key
    kind: Kind
    holder: Json
    field: str
    whole: bool
    name: str = ""
    call_id: str = ""

    def read(self) -> str:
        value = self.holder.get(self.field) or ""
        return value if isinstance(value, str) else msgspec.json.encode(value).decode()

    def write(self, text: str) -> None:
        is_object = isinstance(self.holder.get(self.field), dict)
        self.holder[self.field] = decode_object(text) if is_object else text


@dataclass(frozen=True, slots=True, kw_only=True)
class Signs:
    """What a body or an event says about the reply as a whole."""

    stops: Mapping[int, Stop] = field(default_factory=dict)
    """Why each choice that ends here does."""
    usage: Json | None = None
    closes: bool = False
    """No text can be added once the client has this event."""
    ends: bool = False
    error: str = ""
    error_event: Json | None = None
    """The upstream's own report of the error, if its clients would know it for one."""


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class Said:
    """A whole reply, in no dialect."""

    text: str
    calls: tuple[Call, ...] = ()
    stop: Stop = "end"
    usage: Usage = Usage()


class Turn(NamedTuple):
    position: int | None
    """Its place in the request's history; None for text outside it, such as a system prompt."""
    message: Message


class Writer(Protocol):
    """Writes one reply that no upstream wrote in this dialect."""

    def whole(self, said: Said) -> Json: ...

    def begin(self) -> list[Frame]: ...

    def text(self, piece: str) -> list[Frame]: ...

    def end(self, said: Said) -> list[Frame]:
        """The calls and the ending. The text has been through `text`."""
        ...


class Dialect(Protocol):
    name: str
    path: str
    history: str
    """The request's field that lists the turns."""
    prompt_counts: tuple[str, ...]
    completion_count: str
    keep_alive: bytes

    def turns(self, request: Json) -> Iterator[Turn]: ...

    def is_structured(self, request: Json) -> bool: ...

    def to_chat(self, request: Json) -> Json: ...

    def from_chat(self, request: Json) -> Json: ...

    def writer(self, request: Json) -> Writer: ...

    def is_reply(self, body: Json) -> bool: ...

    def slots(self, payload: Json) -> Iterator[Slot]: ...

    def signs(self, payload: Json) -> Signs: ...

    def more_text(self, earlier: Json, key: Key, text: str) -> Json:
        """An event that continues the text of an earlier one."""
        ...

    def add_text(self, held: list[Json], choice: int, text: str) -> None:
        """Give a text to a reply that has only calls."""
        ...

    def drop_calls(self, held: list[Json]) -> None: ...

    def mark_filtered(self, held: list[Json]) -> None: ...

    def tidy(self, held: list[Json]) -> None:
        """Put right what a change has made stale, such as numbering."""
        ...

    def error(self, status: int, message: str) -> Json: ...

    def error_events(self, error: Json, first_sent: Json, last_sent: Json) -> list[Json]:
        """How a stream ends after an error, which is the upstream's event or our own body."""
        ...


# Labels, identifiers and encoded media: nothing that a model reads as words.
_WORDLESS = frozenset(
    {"type", "role", "id", "call_id", "tool_call_id", "tool_use_id", "status", "phase"}
    | {"cache_control", "signature", "encrypted_content", "image_url", "input_audio", "file_data"}
)


def words_in(value: Any, wordless: bool = False) -> str:
    """All the text in a piece of a request, whatever its shape."""
    if isinstance(value, dict):
        wordless |= value.get("type") in ("base64", "redacted_thinking")
        texts = [words_in(each, wordless or name in _WORDLESS) for name, each in value.items()]
    elif isinstance(value, list):
        texts = [words_in(each, wordless) for each in value]
    else:
        # A tool's arguments may use any field's name, so a sentence counts wherever it stands.
        return value if isinstance(value, str) and (not wordless or " " in value) else ""
    return "\n".join(filter(None, texts))


def turn_of(position: int | None, role: object, value: Any) -> Turn:
    """An unknown role is screened as the user, which is the strictest."""
    text = words_in(value)
    if role in ("system", "developer"):
        return Turn(position, Message("system", text))
    if role in ("tool", "function"):
        return Turn(position, Message("tool", text))
    return Turn(position, Message("assistant" if role == "assistant" else "user", text))


def stop_for(reason: str) -> Stop:
    return "length" if reason in OUT_OF_TOKENS else "filtered" if reason in FILTERED else "end"


def present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None and value != []}


def picked(request: Json, *names: str) -> Json:
    return present(**{name: request.get(name) for name in names})


def parts_of(content: str | Sequence[Json] | None, kind: str = "text") -> Sequence[Json]:
    return [{"type": kind, "text": content}] if isinstance(content, str) else content or ()
