"""OpenAI's Responses API."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from uuid import uuid4

from mendgate.errors import InputError
from mendgate.models.failures import message_in
from mendgate.server.dialects import responses_requests
from mendgate.server.dialects.chat import OpenAIErrors
from mendgate.server.dialects.dialect import (
    Key,
    Said,
    Signs,
    Slot,
    Stop,
    Turn,
    Writer,
    picked,
    turn_of,
)
from mendgate.server.sse import Frame, Json, frame_of

# The calls that the client carries out, and the field that holds each one's arguments.
_CALLS = {
    "function_call": "arguments",
    "custom_tool_call": "input",
    "apply_patch_call": "operation",
    "local_shell_call": "action",
    "shell_call": "action",
}
# These only preview a call, which its finished item holds in full.
_PREVIEW = re.compile(r"response\.(?:shell_call_command|apply_patch_call_operation)")
_CUT_SHORT: dict[Stop, str] = {"length": "max_output_tokens", "filtered": "content_filter"}
_ECHOED = ("instructions", "metadata", "temperature", "top_p", "previous_response_id")
_UNFINISHED = ("failed", "cancelled", "queued", "in_progress")


class Responses(OpenAIErrors):
    name = "responses"
    path = "/responses"
    history = "input"
    prompt_counts: tuple[str, ...] = ("input_tokens",)
    completion_count = "output_tokens"

    def turns(self, request: Json) -> Iterator[Turn]:
        if request.get("background"):
            raise InputError("A background response cannot be checked: leave `background` out.")
        yield turn_of(None, "system", request.get("instructions"))
        yield turn_of(None, "system", picked(request, "tools", "text"))
        if request.get("prompt"):
            yield turn_of(None, "user", request["prompt"])
        for position, item in enumerate(responses_requests.items_of(request)):
            implied = "tool" if item.get("type", "").endswith("_output") else "assistant"
            yield turn_of(position, item.get("role", implied), {"content": None} | item)

    def is_structured(self, request: Json) -> bool:
        return responses_requests.output_format(request) is not None

    def to_chat(self, request: Json) -> Json:
        return responses_requests.to_chat(request)

    def from_chat(self, request: Json) -> Json:
        """Only the gateway's own calls go this way, and they hold nothing but text."""
        return {"model": request["model"], "input": request["messages"], "store": False}

    def writer(self, request: Json) -> Writer:
        return ResponsesWriter(request)

    def is_reply(self, body: Json) -> bool:
        return isinstance(body.get("output"), list)

    def slots(self, payload: Json) -> Iterator[Slot]:
        event, _, stage = payload.get("type", "").removeprefix("response.").rpartition(".")
        item_id, whole = payload.get("item_id") or payload.get("output_index"), stage != "delta"
        text_key = Key(0, f"{item_id} {payload.get('content_index', 0)}")
        if event == "output_text":
            yield Slot(text_key, "text", payload, "text" if whole else "delta", whole)
        elif event in ("function_call_arguments", "custom_tool_call_input"):
            field = event.rpartition("_")[2] if whole else "delta"
            yield Slot(Key(0, str(item_id)), "call", payload, field, whole)
        elif event == "content_part" and payload["part"].get("type") == "output_text":
            yield Slot(text_key, "text", payload["part"], "text", True)
        elif event == "output_item" and payload.get("item"):
            yield from _item_slots(payload.get("output_index"), payload["item"])
        else:
            for index, item in enumerate(_response(payload).get("output") or ()):
                yield from _item_slots(index, item)

    def signs(self, payload: Json) -> Signs:
        event, response = payload.get("type", ""), _response(payload)
        if event == "error" or response.get("error"):
            return Signs(error=message_in(response), error_event=payload)
        is_body = not event and self.is_reply(payload)
        status = response.get("status") if is_body else event.removeprefix("response.")
        if status == "failed" or (is_body and status in _UNFINISHED):
            return Signs(error=f"The upstream did not finish the response ({status}).")
        if not (is_body or status in ("completed", "incomplete")):
            return Signs(closes=event.endswith(".done"))
        return Signs(stops={0: _stop(status, response)}, usage=response.get("usage"), ends=True)

    def more_text(self, earlier: Json, key: Key, text: str) -> Json:
        return earlier | {"delta": text, "sequence_number": earlier.get("sequence_number", 0) + 1}

    def add_text(self, held: list[Json], choice: int, text: str) -> None:
        message, response = _message(f"msg_{uuid4().hex}", text), _response(held[-1])
        response["output"] = [*(response.get("output") or ()), message]
        if response is not held[-1]:
            index = 1 + max(event.get("output_index", -1) for event in held)
            opening = [*_text_opening(message, index), _text_delta(message, index, text)]
            held[-1:-1] = [*opening, *_text_closing(message, index)]

    def drop_calls(self, held: list[Json]) -> None:
        calls = {e.get("output_index") for e in held if (e.get("item") or {}).get("type") in _CALLS}
        first = held[0].get("sequence_number", 0)
        held[:] = [e for e in held if "response" in e or e.get("output_index", -1) not in calls]
        for payload in held:
            if "output_index" in payload:
                payload["output_index"] -= sum(call < payload["output_index"] for call in calls)
            if output := _response(payload).get("output"):
                output[:] = [item for item in output if item["type"] not in _CALLS]
        if "type" in held[0]:
            held[0]["sequence_number"] = first

    def mark_filtered(self, held: list[Json]) -> None:
        _response(held[-1]).update(_ending("filtered"))
        if "type" in held[-1]:
            held[-1]["type"] = "response.incomplete"

    def tidy(self, held: list[Json]) -> None:
        first = held[0].get("sequence_number", 0)
        held[:] = [each for each in held if not _PREVIEW.match(each.get("type", ""))]
        for number, payload in enumerate(held, first):
            if "type" in payload:
                payload["sequence_number"] = number
            for slot in self.slots(payload):
                if slot.holder.get("logprobs"):
                    slot.holder["logprobs"] = []
            if "output_text" in (response := _response(payload)):
                texts = (slot.read() for slot in self.slots(payload) if slot.kind == "text")
                response["output_text"] = "".join(texts)

    def error_events(self, error: Json, first_sent: Json, last_sent: Json) -> list[Json]:
        events = []
        failed = error.get("response")
        if not failed:
            inner = error["error"] if isinstance(error.get("error"), dict) else error
            cause = {"code": inner.get("code") or "server_error", "message": message_in(error)}
            # The format puts the cause at the top, but the SDKs raise only for a nested error.
            events.append({"type": "error", **cause, "param": None, "error": cause} | error)
            # Codex takes the cause from the failed response alone.
            failed = "response" in first_sent and first_sent["response"] | {"error": cause}
        if failed:
            # Its output would repeat what was written so far, which has not been checked.
            failed = {name: each for name, each in failed.items() if name != "output_text"}
            failed |= {"status": "failed", "output": []}
            events.append({"type": "response.failed", "response": failed})
        numbered = enumerate(events, last_sent.get("sequence_number", -1) + 1)
        return [event | {"sequence_number": number} for number, event in numbered]


def _stop(status: str | None, response: Json) -> Stop:
    reason = (response.get("incomplete_details") or {}).get("reason")
    if reason == _CUT_SHORT["filtered"]:
        return "filtered"
    return "length" if reason or status == "incomplete" else "end"


def _ending(stop: Stop) -> Json:
    reason = _CUT_SHORT.get(stop)
    details = reason and {"reason": reason}
    return {"status": "incomplete" if reason else "completed", "incomplete_details": details}


def _response(payload: Json) -> Json:
    return payload.get("response") or payload


def _item_slots(index: int | None, item: Json) -> Iterator[Slot]:
    item_id = item.get("id") or index
    if field := _CALLS.get(item["type"]):
        name, call_id = item.get("name") or item["type"], item.get("call_id") or ""
        yield Slot(Key(0, str(item_id)), "call", item, field, True, name, call_id)
    elif item["type"] == "message":
        for place, part in enumerate(item.get("content") or ()):
            if part.get("type") == "output_text":
                yield Slot(Key(0, f"{item_id} {place}"), "text", part, "text", True)


def _message(item_id: str, text: str) -> Json:
    return {
        "type": "message",
        "id": item_id,
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "output_text", "text": text, "annotations": [], "logprobs": []}],
    }


def _item_event(stage: str, index: int, item: Json) -> Json:
    return {"type": f"response.output_item.{stage}", "output_index": index, "item": item}


def _about(item: Json, index: int, event: str, **fields: object) -> Json:
    return {"type": f"response.{event}", "item_id": item["id"], "output_index": index, **fields}


def _text_opening(message: Json, index: int) -> list[Json]:
    part = message["content"][0] | {"text": ""}
    return [
        _item_event("added", index, message | {"status": "in_progress", "content": []}),
        _about(message, index, "content_part.added", content_index=0, part=part),
    ]


def _text_delta(message: Json, index: int, text: str) -> Json:
    return _about(message, index, "output_text.delta", content_index=0, delta=text, logprobs=[])


def _text_closing(message: Json, index: int) -> list[Json]:
    part = message["content"][0]
    return [
        _about(message, index, "output_text.done", content_index=0, text=part["text"], logprobs=[]),
        _about(message, index, "content_part.done", content_index=0, part=part),
        _item_event("done", index, message),
    ]


def _call_events(call: Json, index: int) -> list[Json]:
    field = _CALLS[call["type"]]
    event = f"{call['type']}_{field}"
    return [
        _item_event("added", index, call | {field: "", "status": "in_progress"}),
        _about(call, index, f"{event}.delta", delta=call[field]),
        _about(call, index, f"{event}.done", name=call["name"], **{field: call[field]}),
        _item_event("done", index, call),
    ]


class ResponsesWriter:
    def __init__(self, request: Json) -> None:
        self._request = request
        self._head = {
            "id": responses_requests.own_id(request),
            "object": "response",
            "created_at": int(time.time()),
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "error": None,
            "incomplete_details": None,
            **{name: request.get(name) for name in _ECHOED},
            **picked(request, "model", "parallel_tool_calls", "tool_choice", "tools"),
        }
        self._message = _message(f"msg_{uuid4().hex}", "")
        self._has_text = False
        self._written = 0

    def whole(self, said: Said) -> Json:
        output = [_message(self._message["id"], said.text)] if said.text else []
        output += [responses_requests.call_item(self._request, call) for call in said.calls]
        prompt, completion = said.usage.prompt_tokens, said.usage.completion_tokens
        if output and said.stop == "length":
            output[-1]["status"] = "incomplete"
        return self._head | {
            **_ending(said.stop),
            "output": output,
            "usage": {
                "input_tokens": prompt,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": completion,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": prompt + completion,
            },
        }

    def begin(self) -> list[Frame]:
        response = self._head | {"status": "in_progress", "output": []}
        stages = ("created", "in_progress")
        return self._frames([{"type": f"response.{each}", "response": response} for each in stages])

    def text(self, piece: str) -> list[Frame]:
        opening = [] if self._has_text else _text_opening(self._message, 0)
        self._has_text = True
        return self._frames([*opening, _text_delta(self._message, 0, piece)])

    def end(self, said: Said) -> list[Frame]:
        response = self.whole(said)
        events = [
            event
            for index, item in enumerate(response["output"])
            for event in (_call_events if item["type"] in _CALLS else _text_closing)(item, index)
        ]
        ending = {"type": f"response.{response['status']}", "response": response}
        return self._frames([*events, ending])

    def _frames(self, events: list[Json]) -> list[Frame]:
        numbered = enumerate(events, self._written)
        self._written += len(events)
        return [frame_of(event | {"sequence_number": number}) for number, event in numbered]
