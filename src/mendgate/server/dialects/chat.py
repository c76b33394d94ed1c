"""OpenAI's chat completions."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from uuid import uuid4

from mendgate.models.failures import BROKEN_OFF, message_in
from mendgate.server.dialects.dialect import (
    Call,
    Key,
    Said,
    Signs,
    Slot,
    Stop,
    Turn,
    Writer,
    picked,
    present,
    stop_for,
    turn_of,
)
from mendgate.server.sse import DONE, Frame, Json, frame_of

_REASONS: dict[Stop, str] = {
    "end": "stop",
    "calls": "tool_calls",
    "length": "length",
    "filtered": "content_filter",
}
_ERRORS = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class OpenAIErrors:
    keep_alive = b": keep-alive\n\n"

    def error(self, status: int, message: str) -> Json:
        kind = _ERRORS.get(status, "invalid_request_error" if status < 500 else "server_error")
        return {"error": {"message": message, "type": kind, "param": None, "code": None}}


class Chat(OpenAIErrors):
    name = "chat"
    path = "/chat/completions"
    history = "messages"
    prompt_counts: tuple[str, ...] = ("prompt_tokens",)
    completion_count = "completion_tokens"

    def turns(self, request: Json) -> Iterator[Turn]:
        yield turn_of(None, "system", picked(request, "tools", "functions", "response_format"))
        for position, message in enumerate(request["messages"]):
            # The content goes first, since our refusal is known by how it starts.
            yield turn_of(position, message.get("role"), {"content": None} | message)

    def is_structured(self, request: Json) -> bool:
        return bool((request.get("response_format") or {}).get("type", "text") != "text")

    def to_chat(self, request: Json) -> Json:
        return request

    def from_chat(self, request: Json) -> Json:
        return request

    def writer(self, request: Json) -> Writer:
        return ChatWriter(request)

    def is_reply(self, body: Json) -> bool:
        return any(message for _, message in _messages(body))

    def slots(self, payload: Json) -> Iterator[Slot]:
        for choice, message in _messages(payload):
            number, whole = choice.get("index") or 0, message is choice.get("message")
            content = message.get("content")
            if isinstance(content, list):
                for place, part in enumerate(content):
                    if part.get("text"):
                        key = Key(number, f"text {place}" if whole else "text")
                        yield Slot(key, "text", part, "text", whole)
            elif content:
                yield Slot(Key(number, "text"), "text", message, "content", whole)
            if message.get("refusal"):
                yield Slot(Key(number, "refusal"), "text", message, "refusal", whole)
            calls = message.get("tool_calls") or ()
            if legacy := message.get("function_call"):
                calls = [*calls, {"function": legacy, "index": "legacy"}]
            for place, call in enumerate(calls):
                tool = call.get("custom") or call.get("function") or {}
                label = place if whole else call.get("index", call.get("id") or place)
                field = "input" if call.get("custom") else "arguments"
                name, call_id = tool.get("name") or "", call.get("id") or ""
                yield Slot(Key(number, f"call {label}"), "call", tool, field, whole, name, call_id)

    def signs(self, payload: Json) -> Signs:
        choices, usage = payload.get("choices") or (), payload.get("usage")
        for holder in (payload, *choices):
            if holder.get("error"):
                # The rest of the event may hold code that has not been checked.
                return Signs(error=message_in(holder), error_event=picked(holder, "error"))
            if (reason := holder.get("finish_reason")) in BROKEN_OFF:
                return Signs(error=f"The upstream broke off the reply ({reason}).")
        stops = {
            choice.get("index") or 0: stop_for(choice["finish_reason"])
            for choice in choices
            if choice.get("finish_reason")
        }
        return Signs(stops=stops, usage=usage, closes=bool(stops or (usage and not choices)))

    def more_text(self, earlier: Json, key: Key, text: str) -> Json:
        choice = {"index": key.choice, "delta": {"content": text}, "finish_reason": None}
        return picked(earlier, "id", "object", "created", "model") | {"choices": [choice]}

    def add_text(self, held: list[Json], choice: int, text: str) -> None:
        messages = (pair for payload in held for pair in _messages(payload))
        next(m for each, m in messages if (each.get("index") or 0) == choice)["content"] = text

    def drop_calls(self, held: list[Json]) -> None:
        for payload in held:
            for choice, message in _messages(payload):
                message.pop("tool_calls", None)
                message.pop("function_call", None)
                if choice.get("finish_reason") in ("tool_calls", "function_call"):
                    choice["finish_reason"] = "stop"

    def mark_filtered(self, held: list[Json]) -> None:
        for payload in held:
            for choice, _ in _messages(payload):
                if choice.get("finish_reason"):
                    choice["finish_reason"] = _REASONS["filtered"]

    def tidy(self, held: list[Json]) -> None:
        for payload in held:
            for choice, message in _messages(payload):
                if choice.get("logprobs"):
                    choice["logprobs"] = None
                if choice.get("message"):
                    choice["message"] = message

    def error_events(self, error: Json, first_sent: Json, last_sent: Json) -> list[Json]:
        return [error]


def _messages(payload: Json) -> Iterator[tuple[Json, Json]]:
    for choice in payload.get("choices") or ():
        # Some servers send both, and leave one of them blank.
        delta, message = choice.get("delta") or {}, choice.get("message") or {}
        says_something = any(map(delta.get, ("content", "tool_calls", "function_call")))
        yield choice, delta if says_something else message or delta


def tool_call(call: Call) -> Json:
    function = {"name": call.name, "arguments": call.arguments}
    return {"id": call.id, "type": "function", "function": function}


def function_tool(name: str, description: str | None, parameters: Json | None) -> Json:
    schema = parameters or {"type": "object", "properties": {}}
    return {
        "type": "function",
        "function": present(name=name, description=description, parameters=schema),
    }


def chat_content(parts: Sequence[Json]) -> str | Sequence[Json]:
    """Plain text where it can be, since not every server takes a list."""
    if all(part["type"] == "text" for part in parts):
        return "\n\n".join(part["text"] for part in parts)
    return parts


def tool_result(call_id: str, parts: Sequence[Json]) -> tuple[Json, list[Json]]:
    """A tool's message, and the images that only a user's message may carry."""
    text = chat_content([part for part in parts if part["type"] == "text"])
    message = {"role": "tool", "tool_call_id": call_id, "content": text}
    return message, [part for part in parts if part["type"] != "text"]


class ChatWriter:
    def __init__(self, request: Json) -> None:
        self._head = {
            "id": f"chatcmpl-{uuid4().hex}",
            "created": int(time.time()),
            "model": request["model"],
        }
        self._reports_usage = (request.get("stream_options") or {}).get("include_usage")

    def whole(self, said: Said) -> Json:
        content = said.text or (None if said.calls else "")
        message = {"role": "assistant", "content": content, "refusal": None}
        message |= present(tool_calls=[tool_call(call) for call in said.calls])
        choice = {"index": 0, "message": message, "finish_reason": _REASONS[said.stop]}
        choice["logprobs"] = None
        return self._head | {"object": "chat.completion", "choices": [choice], **_usage(said)}

    def begin(self) -> list[Frame]:
        return [self._delta({"role": "assistant", "content": ""})]

    def text(self, piece: str) -> list[Frame]:
        return [self._delta({"content": piece})]

    def end(self, said: Said) -> list[Frame]:
        calls = [{"index": index, **tool_call(call)} for index, call in enumerate(said.calls)]
        return [
            *(self._delta({"tool_calls": [call]}) for call in calls),
            self._delta({}, _REASONS[said.stop]),
            *([self._chunk({"choices": [], **_usage(said)})] if self._reports_usage else ()),
            DONE,
        ]

    def _delta(self, delta: Json, reason: str | None = None) -> Frame:
        choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
        return self._chunk({"choices": choices, **({"usage": None} if self._reports_usage else {})})

    def _chunk(self, fields: Json) -> Frame:
        return frame_of(self._head | {"object": "chat.completion.chunk"} | fields)


def _usage(said: Said) -> Json:
    prompt, completion = said.usage.prompt_tokens, said.usage.completion_tokens
    counts = {"prompt_tokens": prompt, "completion_tokens": completion}
    return {"usage": counts | {"total_tokens": prompt + completion}}
