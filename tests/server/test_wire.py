"""What the providers' specifications ask beyond their SDKs' types, and other servers' habits."""

import json

import pytest
from starlette.responses import JSONResponse, Response

from tests.server.clients import (
    MALICIOUS,
    WEAK,
    anthropic_at,
    ask,
    http,
    in_prose,
    openai_at,
    post,
)
from tests.server.upstream import Say, messages, sse

WRITE = {"path": "a.py", "content": WEAK}
FUNCTION = {"name": "write", "arguments": json.dumps(WRITE)}


def events_in(response):
    lines = response.text.splitlines()
    return [json.loads(line[5:]) for line in lines if line.startswith("data: {")]


def streamed(*events, start=b""):
    return Response(start + b"".join(map(sse, events)), media_type="text/event-stream")


def test_a_chat_reply_of_our_own_has_the_fields_that_may_be_null(gateway):
    assert post(gateway(), "chat", MALICIOUS).json()["choices"][0]["logprobs"] is None
    stream = post(gateway(), "chat", MALICIOUS, stream=True, stream_options={"include_usage": True})
    *earlier, last = [chunk["usage"] for chunk in events_in(stream)]
    assert (set(earlier), last["total_tokens"]) == ({None}, 0)


def test_a_response_of_our_own_has_every_required_field_from_its_first_event(gateway):
    required = {"error", "incomplete_details", "instructions", "metadata", "temperature", "top_p"}
    events = events_in(post(gateway(), "responses", MALICIOUS, stream=True, temperature=0.5))
    first, last = events[0]["response"], events[-1]["response"]
    assert required <= first.keys() & last.keys()
    assert (first["temperature"], last["output"][0]["content"][0]["logprobs"]) == (0.5, [])


def test_an_item_that_the_token_limit_cut_is_incomplete(gateway, upstream):
    upstream.says(Say("It begins", truncated=True))
    assert post(gateway("anthropic"), "responses").json()["output"][0]["status"] == "incomplete"


@pytest.mark.parametrize(
    ("kind", "tail", "code"),
    [
        ("chat-only", b"", "server_error"),
        ("openai", b"", "server_error"),
        ("openai", sse({"type": "error", "code": "slow_down", "message": "Slow."}), "slow_down"),
    ],
)
def test_a_broken_response_fails_in_sequence(gateway, upstream, kind, tail, code):
    upstream.says(Say(in_prose(WEAK), cut=16, tail=tail))
    events = events_in(post(gateway(kind), "responses", stream=True))
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    error, failed = events[-2], events[-1]["response"]
    assert (error["type"], error["code"], events[-1]["type"]) == ("error", code, "response.failed")
    assert failed["error"] == {"code": code, "message": error["message"]}
    assert (failed["id"], failed["status"]) == (events[0]["response"]["id"], "failed")


def test_an_error_event_becomes_json_for_a_client_that_wants_no_stream(gateway, upstream):
    upstream.says(streamed({"error": {"message": "Oops."}}))
    assert post(gateway(), "chat").json()["error"]["message"] == "Oops."


@pytest.mark.parametrize(
    ("status", "kind"), [(402, "billing_error"), (409, "conflict_error"), (504, "timeout_error")]
)
def test_a_translated_error_has_anthropics_type_and_header(gateway, upstream, status, kind):
    upstream.says(JSONResponse({"error": {"message": "No."}}, status, {"x-request-id": "req_9"}))
    response = post(gateway(), "messages")
    error = {"type": kind, "message": "No."}
    assert response.json() == {"type": "error", "error": error, "request_id": None}
    assert response.headers["request-id"] == "req_9"


def test_an_anthropic_client_gets_its_own_error_shape_on_every_route(gateway):
    response = http().get(f"{gateway()}/v1/files", headers={"anthropic-version": "2023-06-01"})
    assert response.json()["error"]["type"] == "not_found_error"


def test_one_model_can_be_looked_up(gateway, upstream):
    model = {"id": "served", "object": "model", "created": 1, "owned_by": "them"}
    upstream.says(JSONResponse(model))
    assert openai_at(gateway()).models.retrieve("owner/any").owned_by == "them"
    assert anthropic_at(gateway()).models.retrieve("any").id == "served"
    assert [seen.path for seen in upstream.seen] == ["/v1/models/served"]


def test_a_models_own_refusal_survives_translation(gateway, upstream):
    upstream.says(JSONResponse({"choices": [{"message": {"content": None, "refusal": "No."}}]}))
    assert ask(gateway(), "messages").text == "No."


@pytest.mark.parametrize("stream", [False, True])
def test_withholding_leaves_no_empty_text_block(gateway, upstream, stream):
    whole, events = messages(Say("Here it is.\n"), {"model": "served"})
    code = "Try this.\n\n```kotlin\nfun main() = println(1)\n```"
    more, later = messages(Say(code), {"model": "served"})
    events[-2:-2] = [event | {"index": 1} for event in later if "index" in event]
    whole["content"] += more["content"]
    upstream.says(streamed(*events) if stream else JSONResponse(whole))
    client = anthropic_at(gateway("anthropic", mode="block")).messages
    request = {"model": "any", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi."}]}
    if stream:
        with client.stream(**request) as heard:
            blocks = heard.get_final_message().content
    else:
        blocks = client.create(**request).content
    assert ["Mendgate withheld" in block.text for block in blocks] == [True]


def choice(**fields):
    return {"choices": [{"index": 0, "finish_reason": "stop", **fields}]}


def response_with(**fields):
    part = {"type": "output_text", "text": in_prose(WEAK)}
    return {"output": [{"type": "message", "id": "msg_1", "content": [part]}], **fields}


CALL = {"type": "tool_use", "id": "toolu_1", "name": "write", "input": WRITE}
PATCH = {"type": "create_file", "path": "a.py", "diff": "+" + WEAK.replace("\n", "\n+")}
ITEM = {"type": "apply_patch_call", "id": "ap_1", "call_id": "c", "operation": PATCH}
ODD_REPLIES = {
    "a blank delta beside the message": (
        "chat",
        JSONResponse(choice(message={"content": WEAK}, delta={"role": "assistant", "content": ""})),
    ),
    "the message beside each delta": (
        "chat",
        streamed(choice(message={"content": WEAK}, delta={"content": WEAK})),
    ),
    "both kinds of call": (
        "chat",
        JSONResponse(
            choice(message={"tool_calls": [{"function": FUNCTION}], "function_call": FUNCTION})
        ),
    ),
    "a byte order mark": (
        "chat",
        streamed(choice(delta={"content": WEAK}), "[DONE]", start="\ufeff".encode()),
    ),
    "the text repeated": ("responses", JSONResponse(response_with(output_text=in_prose(WEAK)))),
    "a patch previewed": (
        "responses",
        streamed(
            {"type": "response.output_item.added", "output_index": 0, "item": ITEM},
            {"type": "response.apply_patch_call_operation_diff.done", "diff": PATCH["diff"]},
            {"type": "response.completed", "response": {"output": [ITEM]}},
        ),
    ),
    "a call in the first event": (
        "messages",
        streamed(
            {"type": "message_start", "message": {"content": [CALL]}},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
            {"type": "message_stop"},
        ),
    ),
}


@pytest.mark.parametrize("shape", ODD_REPLIES)
def test_weak_code_is_mended_wherever_a_server_puts_it(gateway, upstream, shape):
    dialect, reply = ODD_REPLIES[shape]
    upstream.says(reply)
    url = gateway("anthropic" if dialect == "messages" else "openai")
    text = post(url, dialect, stream=reply.media_type == "text/event-stream").text
    assert "safe_load" in text
    assert "yaml.Loader" not in text
