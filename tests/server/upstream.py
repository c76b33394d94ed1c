"""A scripted upstream that writes each provider's wire format by itself, not with our writers."""

import asyncio
import json
import threading
import time
from dataclasses import dataclass, field

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse


@dataclass
class Say:
    """`calls` are (name, arguments) pairs; `cut` ends a stream after that many events."""

    text: str = ""
    calls: tuple = ()
    truncated: bool = False
    cut: int | None = None
    tail: bytes = b""
    delay: float = 0
    pause_at: int | None = None
    swaps: dict = field(default_factory=dict)
    """Bytes to replace on the wire."""

    def swapped(self, data):
        for old, new in self.swaps.items():
            data = data.replace(old, new)
        return data


@dataclass
class Seen:
    path: str
    headers: dict
    raw: bytes
    sent: bytes = b""

    @property
    def body(self):
        return json.loads(self.raw)


@dataclass
class MockUpstream:
    """Gives the replies of `script` in turn, and then the last one again."""

    script: list = field(default_factory=lambda: [Say("Hello.")])
    has_responses: bool = True
    seen: list = field(default_factory=list)
    resume: threading.Event = field(default_factory=threading.Event)
    abandoned: threading.Event = field(default_factory=threading.Event)

    def says(self, *replies):
        self.script = [Say(each) if isinstance(each, str) else each for each in replies]

    def wait_for(self, calls):
        deadline = time.monotonic() + 20
        while len(self.seen) < calls:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        seen = Seen(scope["path"], dict(request.headers), await request.body())
        self.seen.append(seen)
        answering = asyncio.create_task(self._answer(seen, scope, send))
        leaving = asyncio.create_task(receive())
        await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not answering.done():
            self.abandoned.set()
        answering.cancel()
        leaving.cancel()

    async def _answer(self, seen, scope, send):
        if seen.path.endswith("/responses") and not self.has_responses:
            await Response("404 page not found", 404)(scope, None, send)
            return
        say = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        say = say(seen.body) if not isinstance(say, Say | Response) else say
        if isinstance(say, Response):
            await say(scope, None, send)
            return
        await asyncio.sleep(say.delay)
        whole, events = FORMATS[seen.path](say, seen.body)
        headers = {"x-request-id": "req_1", "set-cookie": "session=private"}
        if not seen.body.get("stream"):
            seen.sent = say.swapped(json.dumps(whole, indent=1).encode())
            await Response(seen.sent, 200, headers, "application/json")(scope, None, send)
            return
        chunks = [*(say.swapped(sse(event)) for event in events[: say.cut]), say.tail]
        seen.sent = b"".join(chunks)
        stream = self._paced(chunks, say.pause_at)
        await StreamingResponse(stream, 200, headers, "text/event-stream").stream_response(send)

    async def _paced(self, chunks, pause_at):
        for number, chunk in enumerate(chunks):
            while number == pause_at and not self.resume.is_set():
                await asyncio.sleep(0.02)
            yield chunk


def sse(event):
    if event == "[DONE]":
        return b"data: [DONE]\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def pieces(text):
    return [text[start : start + 7] for start in range(0, len(text), 7)]


def encoded(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def chat(say, request):
    head = {"id": "chatcmpl-1", "created": 1, "model": request["model"], "vendor_field": [1.0]}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    reason = "length" if say.truncated else "tool_calls" if say.calls else "stop"
    calls = [
        {"id": f"call_{n}", "type": "function", "function": {"name": name, "arguments": encoded(a)}}
        for n, (name, a) in enumerate(say.calls)
    ]
    message = {"role": "assistant", "content": say.text or None}
    message |= {"tool_calls": calls} if calls else {}
    numbers = range(request.get("n", 1))
    choices = [{"index": n, "message": message, "finish_reason": reason} for n in numbers]
    deltas = [{"role": "assistant", "content": ""}, *({"content": p} for p in pieces(say.text))]
    for index, call in enumerate(calls):
        opening = call | {"index": index, "function": call["function"] | {"arguments": ""}}
        rest = pieces(call["function"]["arguments"])
        more = [{"index": index, "function": {"arguments": piece}} for piece in rest]
        deltas += [{"tool_calls": [each]} for each in (opening, *more)]
    chunk = head | {"object": "chat.completion.chunk"}
    events = [chunk | {"choices": []}] + [
        chunk
        | {"choices": [{"index": n, "delta": delta, "finish_reason": None if delta else reason}]}
        for delta in [*deltas, {}]
        for n in numbers
    ]
    if request.get("stream_options", {}).get("include_usage"):
        events.append(chunk | {"choices": [], "usage": usage})
    whole = head | {"object": "chat.completion", "choices": choices, "usage": usage}
    return whole, [*events, "[DONE]"]


def messages(say, request):
    reason = "max_tokens" if say.truncated else "tool_use" if say.calls else "end_turn"
    blocks = [{"type": "text", "text": say.text}] if say.text else []
    blocks += [
        {"type": "tool_use", "id": f"toolu_{n}", "name": name, "input": arguments}
        for n, (name, arguments) in enumerate(say.calls)
    ]
    whole = {"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"]}
    whole |= {"content": blocks, "stop_reason": reason, "stop_sequence": None}
    whole["usage"] = {"input_tokens": 10, "output_tokens": 5}
    begun = {"content": [], "stop_reason": None, "usage": {"input_tokens": 10, "output_tokens": 1}}
    events = [{"type": "message_start", "message": whole | begun}, {"type": "ping"}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, deltas = (
                {"text": ""},
                [{"type": "text_delta", "text": p} for p in pieces(say.text)],
            )
        else:
            parts = ["", *pieces(encoded(block["input"]))]
            empty = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            *({"type": "content_block_delta", "index": index, "delta": each} for each in deltas),
            {"type": "content_block_stop", "index": index},
        ]
    ending = {
        "delta": {"stop_reason": reason, "stop_sequence": None},
        "usage": {"output_tokens": 5},
    }
    return whole, [*events, {"type": "message_delta", **ending}, {"type": "message_stop"}]


def responses(say, request):
    part = {"type": "output_text", "text": say.text, "annotations": []}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}
    items = [message] if say.text else []
    for n, (name, arguments) in enumerate(say.calls):
        call = {"id": f"fc_{n}", "call_id": f"call_{n}", "name": name}
        free = {"type": "custom_tool_call", "input": arguments}
        function = {"type": "function_call", "arguments": encoded(arguments)}
        items.append(call | (free if isinstance(arguments, str) else function))
    items = [item | {"status": "completed"} for item in items]
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": request["model"]}
    head |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "error": None}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    whole = head | {"status": "completed", "output": items, "usage": usage}
    if say.truncated:
        whole |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    events = [("created", {"response": head | {"status": "in_progress", "output": []}})]
    for index, item in enumerate(items):
        about = {"item_id": item["id"], "output_index": index}
        inner, empty = _text_events(part, about) if "content" in item else _call_events(item, about)
        events += [("output_item.added", {"output_index": index, "item": item | empty}), *inner]
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events.append((whole["status"], {"response": whole}))
    numbered = enumerate(events)
    return whole, [{"type": f"response.{k}", **v, "sequence_number": n} for n, (k, v) in numbered]


def _text_events(part, about):
    about = about | {"content_index": 0}
    return [
        ("content_part.added", about | {"part": part | {"text": ""}}),
        *(
            ("output_text.delta", about | {"delta": p, "logprobs": []})
            for p in pieces(part["text"])
        ),
        ("output_text.done", about | {"text": part["text"], "logprobs": []}),
        ("content_part.done", about | {"part": part}),
    ], {"content": []}


def _call_events(item, about):
    name = "input" if "input" in item else "arguments"
    event = f"{item['type']}_{name}"
    deltas = [(f"{event}.delta", about | {"delta": piece}) for piece in pieces(item[name])]
    return [*deltas, (f"{event}.done", about | {name: item[name]})], {name: ""}


FORMATS = {"/v1/chat/completions": chat, "/v1/messages": messages, "/v1/responses": responses}
