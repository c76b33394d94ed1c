"""What passes between a client and an upstream."""

import json
import socket

import anthropic
import httpx2
import openai
import pytest
from starlette.responses import JSONResponse, Response

from tests.server.clients import (
    ASK,
    CLEAN,
    CROSSED,
    DIALECTS,
    MENDED,
    NATIVE,
    NEEDS_MODEL,
    PATHS,
    TOOLS,
    WEAK,
    anthropic_at,
    ask,
    body,
    http,
    in_prose,
    openai_at,
    post,
)
from tests.server.upstream import Say, sse

PIXEL = "data:image/png;base64,iVBORw0KGgo="
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@both_ways
@pytest.mark.parametrize("mode", ["observe", "annotate", "repair", "block"])
@pytest.mark.parametrize(("dialect", "kind"), NATIVE)
def test_a_clean_answer_is_the_same_byte_for_byte(gateway, upstream, dialect, kind, mode, stream):
    upstream.says(Say(in_prose(CLEAN), [("write", {"path": "a.py", "content": CLEAN})]))
    url = gateway(kind) if mode == "repair" else gateway(kind, mode=mode)
    response = post(url, dialect, stream=stream, tools=TOOLS[dialect])
    assert response.content == upstream.seen[0].sent
    assert response.headers["x-request-id"] == "req_1"
    assert "set-cookie" not in response.headers


def test_parts_images_and_unknown_fields_are_forwarded(gateway, upstream):
    content = [{"type": "text", "text": ASK}, {"type": "image_url", "image_url": {"url": PIXEL}}]
    request = body("chat", [content], n=2, vendor={"top_k": 3})
    http().post(gateway() + PATHS["chat"], json=request).raise_for_status()
    assert upstream.seen[0].body == request | {"model": "served"}


@both_ways
def test_every_choice_is_checked(gateway, upstream, stream):
    upstream.says(in_prose(WEAK))
    text = post(gateway(), "chat", n=2, stream=stream).text
    assert text.count("yaml.safe_load(text)") == text.count("Mendgate repaired") == 2
    assert "vendor_field" in text


def test_a_chunk_with_no_choices_is_relayed(gateway, upstream):
    chunks = list(openai_at(gateway()).chat.completions.create(**body("chat"), stream=True))
    assert chunks[0].choices == []
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks[1:]) == "Hello."


@both_ways
def test_fill_in_the_middle_is_passed_through_untouched(gateway, upstream, stream):
    request = b'{"model": "tab",  "prompt": "yaml.", "suffix": ")"}'
    answer = b'{"choices": [{"text": "load(x"}] }'
    answer = b"data: %b\n\n" % answer if stream else answer
    upstream.says(
        Response(answer, media_type="text/event-stream" if stream else "application/json")
    )
    assert http().post(gateway() + "/v1/completions", content=request).content == answer
    assert (upstream.seen[0].path, upstream.seen[0].raw) == ("/v1/completions", request)


def test_models_are_the_upstreams_or_else_the_one_served(gateway, upstream):
    model = {"id": "theirs", "object": "model", "created": 1, "owned_by": "them"}
    upstream.says(JSONResponse({"object": "list", "data": [model]}))
    assert [each.id for each in openai_at(gateway()).models.list()] == ["theirs"]
    assert [each.id for each in anthropic_at(gateway()).models.list()] == ["served"]
    assert [each.id for each in openai_at(gateway("anthropic")).models.list()] == ["served"]


def test_tokens_are_counted_by_anthropic_or_else_estimated(gateway, upstream):
    upstream.says(JSONResponse({"input_tokens": 4242}))
    request = {"model": "any", "messages": [{"role": "user", "content": "word " * 700}]}
    counts = [
        anthropic_at(gateway(kind)).messages.count_tokens(**request).input_tokens
        for kind in ("anthropic", "openai")
    ]
    assert counts == [4242, 1000]
    assert [seen.path for seen in upstream.seen] == ["/v1/messages/count_tokens"]


def test_a_chat_only_upstream_is_remembered_but_an_unknown_model_is_not(gateway, upstream):
    url = gateway("chat-only", keep_alive=6)
    upstream.says(JSONResponse({"error": {"message": "no such model"}}, 404), "Hi.")
    assert [post(url, "responses").status_code for _ in range(3)] == [404, 200, 200]
    paths = [seen.path.rpartition("/")[2] for seen in upstream.seen]
    assert paths == ["responses", "completions", "responses", "completions", "completions"]


@both_ways
@pytest.mark.parametrize(("dialect", "kind"), NATIVE + CROSSED)
def test_an_upstream_error_keeps_its_status_and_retry_after(
    gateway, upstream, dialect, kind, stream
):
    error = {"error": {"message": "Slow down.", "type": "rate_limit_error", "extra": 1}}
    upstream.says(JSONResponse(error, 429, {"retry-after": "7"}))
    with pytest.raises((openai.RateLimitError, anthropic.RateLimitError), match="Slow down") as e:
        ask(gateway(kind), dialect, stream=stream)
    assert e.value.response.headers["retry-after"] == "7"
    if (dialect, kind) in NATIVE:
        assert e.value.response.json() == error


@pytest.mark.parametrize(
    "tail",
    [b"", b"data: {not json\n\n", b'data: {"choices": 7, "type": 7, "content": 7}\n\n', b"data: {"],
)
@pytest.mark.parametrize(("dialect", "kind"), NATIVE + CROSSED)
def test_a_broken_stream_ends_in_an_error_and_no_code(gateway, upstream, dialect, kind, tail):
    upstream.says(Say(in_prose(WEAK), cut=16, tail=tail))
    assert "import" not in post(gateway(kind), dialect, stream=True).text
    with pytest.raises((openai.APIError, anthropic.APIError), match="upstream"):
        ask(gateway(kind), dialect, stream=True)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_an_error_event_from_the_upstream_is_passed_on(gateway, upstream, dialect):
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    upstream.says(Say(in_prose(WEAK), cut=16, tail=sse(error)))
    with pytest.raises((openai.APIError, anthropic.APIError), match="Overloaded"):
        ask(gateway("anthropic"), dialect, stream=True)


def test_a_failed_response_does_not_repeat_its_unchecked_code(gateway, upstream):
    item = {"type": "message", "content": [{"type": "output_text", "text": WEAK}]}
    response = {"error": {"code": "server_error", "message": "Oops"}, "output": [item]}
    upstream.says(Say("Hello.", cut=1, tail=sse({"type": "response.failed", "response": response})))
    text = post(gateway(), "responses", stream=True).text
    assert "response.failed" in text
    assert "yaml" not in text


@pytest.mark.parametrize(
    "answer",
    [
        b"<html>",
        b"[]",
        b'{"hello": 1}',
        b'{"choices": [3]}',
        b'{"choices": []}',
        b'{"content": "x"}',
    ],
)
def test_what_is_no_reply_is_a_bad_gateway(gateway, upstream, answer):
    upstream.says(Response(answer, media_type="application/json"))
    response = post(gateway(), "chat")
    assert response.status_code == 502
    assert "not a model's reply" in response.json()["error"]["message"]


def test_an_upstream_that_is_down_or_silent_is_named(gateway, upstream):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unlistening.getsockname()[1]}"
        down = post(gateway(environment={"OPENAI_BASE_URL": f"http://{address}"}), "chat")
    assert (down.status_code, address in down.text) == (502, True)
    upstream.says(Say("Late.", delay=30))
    assert post(gateway(pipeline={"timeout": 0.2}), "chat").status_code == 504


def test_an_upstream_that_ignores_stream_is_streamed_for(gateway, upstream):
    upstream.says(JSONResponse({"choices": [{"message": {"content": "Hi."}}]}))
    assert ask(gateway(), "chat", stream=True).text == "Hi."


@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
def test_the_token_setting_caps_a_translated_request(gateway, upstream, name):
    post(gateway("anthropic", pipeline={"max_tokens": 50}), "chat", **{name: 900})
    assert upstream.seen[0].body["max_tokens"] == 50


def test_any_model_lets_the_client_choose_for_repairs_too(gateway, upstream):
    upstream.says(in_prose(NEEDS_MODEL), in_prose(MENDED))
    ask(gateway(any_model=True), "chat")
    assert [seen.body["model"] for seen in upstream.seen] == ["asked-for", "asked-for"]
    assert all("cookie" not in seen.headers for seen in upstream.seen)


def test_the_gateways_provider_key_wins_over_the_clients(gateway, upstream):
    ask(gateway(environment={"OPENAI_API_KEY": "provider-key"}), "messages")
    assert upstream.seen[0].headers["authorization"] == "Bearer provider-key"
    assert "client-key" not in str(upstream.seen[0].headers)


def test_anthropics_headers_reach_it(gateway, upstream):
    headers = {"anthropic-beta": "new", "anthropic-version": "2023-06-01"}
    headers["authorization"] = "Bearer subscription"
    post(gateway("anthropic"), "messages", headers=headers)
    assert headers.items() <= upstream.seen[0].headers.items()


def test_a_failed_repair_delivers_the_draft_and_says_so(gateway, upstream):
    upstream.says(in_prose(NEEDS_MODEL), JSONResponse({"error": "bad key sk-123"}, 401))
    text = ask(gateway(), "chat").text
    assert "Mendgate found CWE-502" in text
    assert "could not repair" in text
    assert "sk-123" not in text


@both_ways
@pytest.mark.parametrize("during", ["draft", "repair"])
def test_a_client_that_leaves_cancels_the_upstream_call(gateway, upstream, during, stream):
    slow = Say(in_prose(MENDED), delay=60)
    upstream.says(*([slow] if during == "draft" else [in_prose(NEEDS_MODEL), slow]))
    address = httpx2.URL(gateway())
    request = json.dumps(body("chat", stream=stream))
    head = f"POST {PATHS['chat']} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {len(request)}"
    with socket.create_connection((address.host, address.port)) as client:
        client.sendall(f"{head}\r\n\r\n{request}".encode())
        upstream.wait_for(1 if during == "draft" else 2)
    assert upstream.abandoned.wait(10)


@pytest.mark.parametrize(
    "content",
    [b"", b"[1]", b"{", b"\xff", b"{}", b'{"messages": []}', b'{"messages": [3], "input": [3]}'],
)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_bad_request_gets_a_clear_400(gateway, upstream, dialect, content):
    response = http().post(gateway() + PATHS[dialect], content=content)
    assert response.status_code == 400
    assert response.json()["error"]["type"] == "invalid_request_error"
    assert upstream.seen == []
