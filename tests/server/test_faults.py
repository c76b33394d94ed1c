"""An upstream that fails, stalls or stops short: the client is told, and gets no unchecked code."""

import asyncio
import json

import anthropic
import openai
import pytest
from starlette.responses import JSONResponse, Response, StreamingResponse

from mendgate.errors import ContextWindowError
from mendgate.models.function import FunctionModel
from tests.server.clients import (
    CLEAN,
    CROSSED,
    DIALECTS,
    MALICIOUS,
    NATIVE,
    NEEDS_MODEL,
    PATHS,
    WEAK,
    ask,
    body,
    http,
    in_prose,
    post,
)
from tests.server.upstream import Say, sse

API_ERROR = (openai.APIError, anthropic.APIError)
NO_REASON = {
    b'"finish_reason": "stop"': b'"finish_reason": null',
    b'"stop_reason": "end_turn"': b'"stop_reason": null',
    b'"type": "response.completed", ': b"",
}
FILTERED = {
    b'"length"': b'"content_filter"',
    b'"max_output_tokens"': b'"content_filter"',
    b'"max_tokens"': b'"refusal"',
}
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
every_route = pytest.mark.parametrize(("dialect", "kind"), NATIVE + CROSSED)
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


class Unfinished(Response):
    """A stream that sends its chunks, and then drops the connection or stays open."""

    def __init__(self, *chunks, drops=False, headers=None):
        self.chunks, self.drops = chunks, drops
        self.stream = lambda: StreamingResponse(self.content(), 200, headers, "text/event-stream")

    async def content(self):
        for chunk in self.chunks:
            yield chunk
        if self.drops:
            raise ConnectionError
        await asyncio.Event().wait()

    async def __call__(self, scope, receive, send):
        await self.stream().stream_response(send)


def status_of(response):
    comments = [line[2:] for line in response.text.splitlines() if line.startswith(": {")]
    return (json.loads(comments[0]) if comments else response.headers)["x-mendgate-status"]


@every_route
@pytest.mark.parametrize("mode", ["observe", "annotate", "repair", "block"])
def test_every_mode_reports_every_fault(gateway, upstream, dialect, kind, mode):
    url = gateway(kind, mode=mode)
    faults = {
        "Unavailable": JSONResponse({"error": {"message": "Unavailable"}}, 503),
        "Slow down": JSONResponse({"error": {"message": "Slow down"}}, 429),
        "not a model's reply": Response(b'{"choices": [', media_type="application/json"),
        "broke off": Say(in_prose(WEAK), cut=16),
        "malformed event": Say(in_prose(WEAK), cut=16, tail=b"data: {\n\n"),
        "Overloaded": Say(in_prose(WEAK), cut=16, tail=sse(OVERLOADED)),
        "connection to": Unfinished(b": hello\n\n", drops=True),
    }
    for words, fault in faults.items():
        upstream.says(fault)
        with pytest.raises(API_ERROR, match=words):
            ask(url, dialect, stream=True)
        if mode in ("repair", "block"):
            assert "import" not in post(url, dialect, stream=True).text


@every_route
def test_a_stream_with_no_finish_reason_is_an_error(gateway, upstream, dialect, kind):
    upstream.says(Say(in_prose(CLEAN), swaps=NO_REASON))
    text = post(gateway(kind), dialect, stream=True).text
    assert "the reply is not complete" in text
    assert "def add" not in text


def test_observe_relays_a_stream_with_no_finish_reason_as_it_is(gateway, upstream):
    upstream.says(Say(in_prose(CLEAN), swaps=NO_REASON))
    assert post(gateway(mode="observe"), "chat", stream=True).content == upstream.seen[0].sent


def test_one_finished_choice_does_not_vouch_for_another(gateway, upstream):
    upstream.says(Say(in_prose(CLEAN), cut=-2))
    assert "broke off" in post(gateway(), "chat", n=2, stream=True).text


@both_ways
@pytest.mark.parametrize("dialect", ["chat", "messages"])
@pytest.mark.parametrize("reason", ["error", "abort"])
def test_a_finish_reason_may_be_an_error(gateway, upstream, dialect, reason, stream):
    upstream.says(Say(in_prose(CLEAN), swaps={b'"stop"': json.dumps(reason).encode()}))
    with pytest.raises(API_ERROR, match=rf"broke off the reply \({reason}\)"):
        ask(gateway(), dialect, stream=stream)


@pytest.mark.parametrize("status", ["failed", "cancelled", "in_progress"])
def test_a_response_that_did_not_finish_is_an_error(gateway, upstream, status):
    upstream.says(Say(in_prose(CLEAN), swaps={b"completed": status.encode()}))
    response = post(gateway(), "responses")
    assert (response.status_code, f"({status})" in response.text) == (502, True)


def test_an_error_event_does_not_carry_unchecked_code(gateway, upstream):
    error = {"error": {"code": 502, "message": "Gone"}}
    event = error | {"choices": [{"delta": {"content": WEAK}, "finish_reason": "error"}]}
    upstream.says(Say("Hello.", cut=1, tail=sse(event)))
    assert json.loads(post(gateway(), "chat", stream=True).text.rpartition("data: ")[2]) == error


def test_an_event_left_open_does_not_swallow_the_error(gateway, upstream):
    upstream.says(Say("Hello.", cut=1, swaps={b"\n\n": b""}))
    with pytest.raises(openai.APIError, match="broke off"):
        ask(gateway(), "chat", stream=True)


@pytest.mark.parametrize("complaint", [b'{"error": "\xff"}', b"[" * 100_000, b""], ids=len)
def test_an_unreadable_error_keeps_its_status(gateway, upstream, complaint):
    upstream.says(Response(complaint, 503))
    assert post(gateway(), "messages").status_code == 503


@both_ways
@every_route
@pytest.mark.parametrize("swaps", [{}, FILTERED], ids=["limit", "filter"])
def test_code_that_was_cut_off_is_never_clean(gateway, upstream, dialect, kind, swaps, stream):
    upstream.says(Say(CLEAN, truncated=True, swaps=swaps))
    response = post(gateway(kind), dialect, stream=stream)
    assert (status_of(response), "Mendgate" in response.text) == ("not_checked", False)
    assert "def add" not in post(gateway(kind, mode="block"), dialect, stream=stream).text


@pytest.mark.parametrize(
    "text",
    [
        WEAK,
        f"~~~python\n{WEAK}",
        "```diff\n--- /dev/null\n+++ b/a.py\n@@ -0,0 +1,9 @@\n+" + WEAK.replace("\n", "\n+"),
    ],
    ids=["bare", "tildes", "diff"],
)
def test_code_that_was_cut_off_stays_as_it_is_for_its_sequel(gateway, upstream, text):
    upstream.says(Say(text, truncated=True))
    response = post(gateway(), "chat")
    assert (response.content, status_of(response)) == (upstream.seen[0].sent, "findings")


def test_whole_code_before_the_cut_is_still_repaired(gateway, upstream):
    upstream.says(Say(in_prose(WEAK), truncated=True))
    text = ask(gateway(), "chat").text
    assert "safe_load" in text
    assert "The reply was cut off" in text


def test_a_call_that_was_cut_off_is_not_clean(gateway, upstream):
    patch = "*** Begin Patch\n*** Add File: a.py\n+x = 1\n"
    swaps = {b"max_output_tokens": b"max_messages"}
    upstream.says(Say("", [("apply_patch", patch)], truncated=True, swaps=swaps))
    assert status_of(post(gateway(), "responses")) == "not_checked"


def test_calls_that_anthropic_says_to_discard_are_not_translated(gateway, upstream):
    swaps = {b'"stop_reason": "tool_use"': b'"stop_reason": "schema_enforcement_failed"'}
    upstream.says(Say("Listing.", [("list", {})], swaps=swaps))
    heard = ask(gateway("anthropic"), "chat", tools=True)
    assert (heard.calls, heard.stop) == ([], "content_filter")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Response(b"", 429, {"retry-after": "7"}), "HTTP 429: The upstream gave no reason. Try"),
        (Say(in_prose(CLEAN), truncated=True, swaps=FILTERED), "A filter at"),
        (Response(b"<html>"), "not a model's reply"),
    ],
    ids=["429", "filter", "garbled"],
)
def test_a_repair_that_fails_says_why_and_keeps_the_draft(gateway, upstream, fault, words):
    upstream.says(in_prose(NEEDS_MODEL), fault)
    text = ask(gateway(), "chat", stream=True).text
    assert text.startswith(in_prose(NEEDS_MODEL) + "\n\n> Mendgate found CWE-502")
    assert words in text


@every_route
def test_a_stream_that_stalls_times_out(gateway, upstream, dialect, kind):
    upstream.says(Say(in_prose(WEAK), pause_at=16))
    text = post(gateway(kind, pipeline={"timeout": 0.2}), dialect, stream=True).text
    assert ("did not answer in time" in text, "import" in text) == (True, False)


def after_resuming(upstream, reply):
    """A reply that sends not even its headers until the test resumes it."""

    class Late(Response):
        async def __call__(self, scope, receive, send):
            while not upstream.resume.is_set():
                await asyncio.sleep(0.01)
            await reply(scope, receive, send)

    return Late()


@pytest.mark.parametrize(("dialect", "kind"), NATIVE)
def test_keep_alives_start_before_the_upstreams_headers(gateway, upstream, dialect, kind):
    limited = JSONResponse({"error": {"message": "Slow down."}}, 429, {"retry-after": "7"})
    upstream.says(after_resuming(upstream, limited))
    url = gateway(kind, keep_alive=0.05) + PATHS[dialect]
    with http().stream("POST", url, json=body(dialect, stream=True)) as response:
        lines = response.iter_lines()
        assert next(lines) in (": keep-alive", "event: ping")
        upstream.resume.set()
        error = json.loads([line for line in lines if line][-1].removeprefix("data: "))
    assert error["error"]["message"] == "Slow down. Try again in 7 s."


@pytest.mark.parametrize(("dialect", "kind"), NATIVE)
def test_the_official_clients_read_a_stream_that_opens_early(gateway, upstream, dialect, kind):
    upstream.says(Say(in_prose(CLEAN), delay=0.3))
    assert ask(gateway(kind, keep_alive=0.05), dialect, stream=True).text == in_prose(CLEAN)


def test_a_slow_refusal_still_carries_its_status(gateway):
    async def slowly(_):
        await asyncio.sleep(0.3)
        return ""

    parts = {"judge_model": FunctionModel(slowly), "critic_model": FunctionModel(slowly)}
    url = gateway(pipeline={"effort": "thorough"}, parts=parts, keep_alive=0.05)
    assert status_of(post(url, "chat", stream=True)) == "not_checked"
    assert status_of(post(url, "chat", MALICIOUS, stream=True)) == "refused"


def test_a_model_that_fails_before_its_first_word_keeps_its_status(gateway):
    def overflow(_):
        raise ContextWindowError("Too long.")

    url = gateway("embedded", parts={"model": FunctionModel(overflow)})
    assert [post(url, dialect, stream=True).status_code for dialect in DIALECTS] == [400] * 3


def test_a_broken_autocomplete_stream_ends_in_an_error_event(gateway, upstream):
    first = sse({"choices": [{"text": "a"}]})
    upstream.says(Unfinished(first, b'data: {"cho', drops=True))
    content = http().post(gateway() + "/v1/completions", json={"stream": True}).content
    assert "broke off" in json.loads(content.removeprefix(first + b"data: "))["error"]["message"]


@both_ways
def test_a_reply_over_the_limit_is_refused_before_it_ends(gateway, upstream, monkeypatch, stream):
    monkeypatch.setattr("mendgate.server.upstream._MAX_REPLY_BYTES", 1000)
    upstream.says(Unfinished(b"data: " + b"x" * 1000))
    assert "over 1,000 bytes" in post(gateway(), "chat", stream=stream).text


def test_a_reply_declared_over_the_limit_is_not_read(gateway, upstream):
    upstream.says(Unfinished(b"{", headers={"content-length": str(2**40)}))
    assert "over 67,108,864 bytes" in post(gateway(), "chat").text
