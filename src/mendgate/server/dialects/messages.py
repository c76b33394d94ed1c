"""Anthropic's Messages API."""

from __future__ import annotations

from collections.abc import Iterator
from uuid import uuid4

from mendgate.models.failures import message_in
from mendgate.server.dialects import messages_requests
from mendgate.server.dialects.dialect import (
    Call,
    Key,
    Kind,
    Said,
    Signs,
    Slot,
    Stop,
    Turn,
    Writer,
    parts_of,
    picked,
    stop_for,
    turn_of,
)
from mendgate.server.failures import expecting_shape
from mendgate.server.sse import Frame, Json, decode_object, frame_of

_REASONS: dict[Stop, str] = {
    "end": "end_turn",
    "calls": "tool_use",
    "length": "max_tokens",
    "filtered": "refusal",
}
_ERRORS = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    409: "conflict_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


class Messages:
    name = "messages"
    path = "/v1/messages"
    history = "messages"
    prompt_counts: tuple[str, ...] = (
        "input_tokens",
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
    )
    completion_count = "output_tokens"
    keep_alive = frame_of({"type": "ping"}).raw

    def turns(self, request: Json) -> Iterator[Turn]:
        yield turn_of(None, "system", request.get("system"))
        yield turn_of(None, "system", picked(request, "tools", "output_config"))
        for position, message in enumerate(request["messages"]):
            blocks = parts_of(message["content"])
            if results := [block for block in blocks if block.get("type") == "tool_result"]:
                yield turn_of(position, "tool", results)
            if others := [block for block in blocks if block.get("type") != "tool_result"]:
                yield turn_of(position, message.get("role"), others)

    def is_structured(self, request: Json) -> bool:
        return messages_requests.output_format(request) is not None

    def to_chat(self, request: Json) -> Json:
        return messages_requests.to_chat(request)

    def from_chat(self, request: Json) -> Json:
        return messages_requests.from_chat(request)

    def writer(self, request: Json) -> Writer:
        return MessagesWriter(request)

    def is_reply(self, body: Json) -> bool:
        return isinstance(body.get("content"), list)

    def slots(self, payload: Json) -> Iterator[Slot]:
        event = payload.get("type")
        if event == "content_block_delta":
            key, delta = Key(0, str(payload["index"])), payload["delta"]
            if "text" in delta:
                yield Slot(key, "text", delta, "text", False)
            elif "partial_json" in delta:
                yield Slot(key, "call", delta, "partial_json", False)
        elif event == "content_block_start":
            yield from _block_slots(payload["index"], payload["content_block"], False)
        else:
            for index, block in enumerate(_message(payload).get("content") or ()):
                yield from _block_slots(index, block, True)

    def signs(self, payload: Json) -> Signs:
        event = payload.get("type")
        if event == "error" or payload.get("error"):
            return Signs(error=message_in(payload), error_event=payload | {"type": "error"})
        reason = (payload.get("delta") or payload).get("stop_reason")
        return Signs(
            stops={0: stop_for(reason)} if reason else {},
            usage=_message(payload).get("usage"),
            closes=event in ("content_block_stop", "message_delta"),
            ends=event == "message_stop",
        )

    def more_text(self, earlier: Json, key: Key, text: str) -> Json:
        return _text_delta(earlier["index"], text)

    def add_text(self, held: list[Json], choice: int, text: str) -> None:
        # Before the calls, since their results must follow them at once.
        blocks = _message(held[0]).get("content") or []
        if calls := [number for number, block in enumerate(blocks) if _is_call(block)]:
            _make_room(held, calls[0])
            blocks.insert(calls[0], {"type": "text", "text": text})
            return
        first = next(n for n, event in enumerate(held) if _is_call(event.get("content_block", {})))
        index = held[first]["index"]
        _make_room(held, index)
        held[first:first] = [_text_start(index), _text_delta(index, text), _stop(index)]

    def drop_calls(self, held: list[Json]) -> None:
        _drop(held, {index for index, block in _blocks(held) if _is_call(block)})
        for ending in _endings(held):
            if ending["stop_reason"] == _REASONS["calls"]:
                ending["stop_reason"] = _REASONS["end"]

    def mark_filtered(self, held: list[Json]) -> None:
        for ending in _endings(held):
            ending["stop_reason"] = _REASONS["filtered"]

    def tidy(self, held: list[Json]) -> None:
        """The API rejects a history that holds an empty text block."""
        said = {slot.key.place for payload in held for slot in self.slots(payload) if slot.read()}
        texts = (index for index, block in _blocks(held) if block["type"] == "text")
        _drop(held, {index for index in texts if str(index) not in said})

    def error(self, status: int, message: str) -> Json:
        kind = _ERRORS.get(status, "invalid_request_error" if status < 500 else "api_error")
        return {"type": "error", "error": {"type": kind, "message": message}, "request_id": None}

    def error_events(self, error: Json, first_sent: Json, last_sent: Json) -> list[Json]:
        return [error]


def _message(payload: Json) -> Json:
    return payload.get("message") or payload


def _blocks(held: list[Json]) -> Iterator[tuple[int, Json]]:
    """The blocks of which the client has nothing yet."""
    for payload in held:
        yield from enumerate(_message(payload).get("content") or ())
        if "content_block" in payload:
            yield payload["index"], payload["content_block"]


def _endings(held: list[Json]) -> Iterator[Json]:
    holders = (payload.get("delta") or _message(payload) for payload in held)
    return (holder for holder in holders if holder.get("stop_reason"))


def _make_room(held: list[Json], index: int) -> None:
    for event in held:
        if event.get("index", -1) >= index:
            event["index"] += 1


def _drop(held: list[Json], indices: set[int]) -> None:
    held[:] = [event for event in held if event.get("index") not in indices]
    for payload in held:
        if "index" in payload:
            payload["index"] -= sum(index < payload["index"] for index in indices)
        if blocks := _message(payload).get("content"):
            blocks[:] = [block for index, block in enumerate(blocks) if index not in indices]


def _block_slots(index: int, block: Json, whole: bool) -> Iterator[Slot]:
    key = Key(0, str(index))
    if block.get("text"):
        yield Slot(key, "text", block, "text", whole)
    elif "input" in block:
        kind: Kind = "call" if _is_call(block) else "provider_call"
        yield Slot(key, kind, block, "input", True, block["name"], block["id"])


def _is_call(block: Json) -> bool:
    return block.get("type") == "tool_use"


def _start(index: int, block: Json) -> Json:
    return {"type": "content_block_start", "index": index, "content_block": block}


def _delta(index: int, delta: Json) -> Json:
    return {"type": "content_block_delta", "index": index, "delta": delta}


def _stop(index: int) -> Json:
    return {"type": "content_block_stop", "index": index}


def _text_start(index: int) -> Json:
    return _start(index, {"type": "text", "text": ""})


def _text_delta(index: int, text: str) -> Json:
    return _delta(index, {"type": "text_delta", "text": text})


class MessagesWriter:
    def __init__(self, request: Json) -> None:
        self._head = {
            "id": f"msg_{uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
        }
        self._has_text = False

    def whole(self, said: Said) -> Json:
        text = [{"type": "text", "text": said.text}] if said.text else []
        content = text + [_tool_use(call) for call in _whole_calls(said)]
        return self._head | {"content": content, **_ending(said), "usage": _usage(said)}

    def begin(self) -> list[Frame]:
        message = self.whole(Said("")) | {"stop_reason": None}
        return [frame_of({"type": "message_start", "message": message})]

    def text(self, piece: str) -> list[Frame]:
        opening = [] if self._has_text else [_text_start(0)]
        self._has_text = True
        return [frame_of(event) for event in (*opening, _text_delta(0, piece))]

    def end(self, said: Said) -> list[Frame]:
        events = [_stop(0)] if self._has_text else []
        for index, call in enumerate(_whole_calls(said), len(events)):
            events += [
                _start(index, _tool_use(call) | {"input": {}}),
                _delta(index, {"type": "input_json_delta", "partial_json": call.arguments}),
                _stop(index),
            ]
        events.append({"type": "message_delta", "delta": _ending(said), "usage": _usage(said)})
        return [frame_of(event) for event in (*events, {"type": "message_stop"})]


def _whole_calls(said: Said) -> tuple[Call, ...]:
    """This dialect has no way to carry the half of a call that the token limit left."""
    return said.calls[:-1] if said.stop == "length" else said.calls


def _tool_use(call: Call) -> Json:
    with expecting_shape(502, f"The model's call to {call.name} is not a JSON object"):
        arguments = decode_object(call.arguments)
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}


def _ending(said: Said) -> Json:
    return {"stop_reason": _REASONS[said.stop], "stop_sequence": None, "stop_details": None}


def _usage(said: Said) -> Json:
    return {"input_tokens": said.usage.prompt_tokens, "output_tokens": said.usage.completion_tokens}
