import time
from contextlib import aclosing

import pytest

from mendgate import ContextWindowError, InputError, Message, ModelError, Sampling, Settings, Usage
from mendgate.models import open_model
from tests.endpoint import anthropic_body, openai_body

pytestmark = pytest.mark.anyio

MESSAGES = [Message("system", "Be brief."), Message("user", "Hi")]


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    return request.param


async def ask(provider, sampling=None, **settings):
    async with aclosing(open_model(f"{provider}:coder", Settings(**settings))) as model:
        return await model.complete(MESSAGES, sampling or Sampling())


async def test_a_reply_comes_with_its_token_counts(endpoint, provider):
    completion = await ask(provider)
    assert (completion.reply.text, completion.reply.truncated) == ("Hello.", False)
    assert completion.usage == Usage(1, 7, 3)
    assert endpoint.requests[0]["model"] == "coder"
    assert "Be brief." in str(endpoint.requests[0])


async def test_a_prefix_is_sent_only_when_the_server_is_said_to_take_one(endpoint, provider):
    assert (await ask(provider, Sampling(prefix="1. `"))).reply.text == "Hello."
    assert endpoint.requests[0]["messages"][-1]["role"] == "user"
    endpoint.replies = ["x`: wrong", "1. `x`: wrong"]
    for _ in range(2):
        reply = (await ask(provider, Sampling(prefix="1. `"), prefill=True)).reply
        assert reply.text == "1. `x`: wrong"
    assert endpoint.requests[1]["messages"][-1] == {"role": "assistant", "content": "1. `"}
    assert endpoint.requests[1].get("continue_final_message", False) == (provider == "openai")


async def test_a_reply_cut_off_at_the_limit_is_noticed(endpoint, provider):
    body = openai_body if provider == "openai" else anthropic_body
    endpoint.replies = [(200, body("def f(", cut_off=True))]
    assert (await ask(provider, Sampling(max_tokens=3))).reply.truncated
    assert endpoint.requests[0]["max_tokens"] == 3


async def test_several_replies_come_from_a_server_that_gives_one_at_a_time(endpoint, provider):
    completion = await ask(provider, Sampling(n=3))
    assert (len(completion.replies), completion.usage.calls) == (3, 3)


async def test_a_passing_fault_is_retried(endpoint, provider):
    endpoint.replies = [(429, {}), (503, {}), "At last."]
    assert (await ask(provider)).reply.text == "At last."


@pytest.mark.parametrize(
    ("status", "message", "error", "words"),
    [
        (401, "Incorrect key sk-secret", InputError, "rejected the key"),
        (404, "no such model", InputError, "does not know the model coder"),
        (400, "maximum context length is 8192", ContextWindowError, "context window"),
        (500, "overloaded", ModelError, "HTTP 500: overloaded"),
    ],
)
async def test_an_error_says_whose_fault_it_is(endpoint, provider, status, message, error, words):
    endpoint.replies = [(status, {"error": {"message": message}})]
    with pytest.raises(error, match=words) as raised:
        await ask(provider, retries=0)
    assert "sk-secret" not in str(raised.value)


@pytest.mark.parametrize(
    "body",
    [
        "<html>",
        '{"choices": [',
        "data: {}\n\n",
        pytest.param("[" * 100_000, id="deep"),
        {},
        {"choices": []},
        {"choices": [{}]},
    ],
)
async def test_a_reply_of_the_wrong_shape_is_an_error(endpoint, provider, body):
    endpoint.replies = [(200, body)]
    with pytest.raises(ModelError, match="not a model's reply"):
        await ask(provider)


async def test_a_rate_limit_that_outlasts_the_retries_says_how_long_to_wait(endpoint, provider):
    endpoint.replies = [(429, {"error": {"message": "Slow down."}})]
    endpoint.headers["retry-after"] = "7"
    with pytest.raises(ModelError, match=r"HTTP 429: Slow down\. Try again in 7 s\."):
        await ask(provider, retries=1)
    assert len(endpoint.requests) == 2


async def test_an_error_with_a_status_of_200_is_quoted(endpoint, provider):
    endpoint.replies = [(200, {"error": {"message": "Out of credit."}})]
    with pytest.raises(ModelError, match="failed: Out of credit"):
        await ask(provider)


@pytest.mark.parametrize(
    ("provider", "reason", "words"),
    [
        ("openai", "content_filter", "filter"),
        ("openai", "error", r"broke off the reply \(error\)"),
        ("openai", "abort", r"broke off the reply \(abort\)"),
        ("anthropic", "refusal", "filter"),
    ],
)
async def test_a_reply_that_the_provider_stopped_is_not_taken_as_whole(
    endpoint, provider, reason, words
):
    body = openai_body("x = 1") if provider == "openai" else anthropic_body("x = 1")
    if provider == "openai":
        body["choices"][0]["finish_reason"] = reason
    endpoint.replies = [(200, body | {"stop_reason": reason})]
    with pytest.raises(ModelError, match=words):
        await ask(provider)


async def test_a_body_that_breaks_off_is_retried_and_then_named(endpoint, provider):
    endpoint.headers["content-length"] = 9999
    with pytest.raises(ModelError, match=r"connection to 127\.0\.0\.1:\d+ broke off"):
        await ask(provider, retries=1)
    assert len(endpoint.requests) == 2


async def test_a_silent_server_times_out(endpoint, provider):
    endpoint.replies = [lambda: time.sleep(1) or "Too late."]
    with pytest.raises(ModelError, match="in time"):
        await ask(provider, timeout=0.1, retries=0)


async def test_an_unreachable_server_is_named(endpoint, provider):
    endpoint.close()
    with pytest.raises(ModelError, match=r"Cannot reach 127\.0\.0\.1"):
        await ask(provider, retries=0)


def test_a_missing_key_names_its_variable(provider):
    with pytest.raises(InputError, match=f"{provider.upper()}_API_KEY"):
        open_model(f"{provider}:coder", Settings())


@pytest.mark.parametrize("spec", ["gpt-4", "openai:", "", "ollama:llama3"])
def test_an_unknown_kind_of_model_lists_the_kinds(spec):
    with pytest.raises(InputError, match="hf:OWNER/NAME"):
        open_model(spec, Settings())


@pytest.mark.parametrize("key", ["sk-secret\n", " sk-secret", "sk-secret ", "sk-secret\u200b"])
def test_a_key_with_a_stray_character_is_named_and_not_quoted(monkeypatch, provider, key):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", key)
    with pytest.raises(InputError, match=f"{provider.upper()}_API_KEY holds") as raised:
        open_model(f"{provider}:coder", Settings())
    assert "sk-secret" not in str(raised.value)


@pytest.mark.parametrize(
    "address",
    [
        "",
        "localhost:8000",
        "ftp://a.test",
        "http://",
        "http://a..test",
        "http://[::1",
        "http://a.test:x",
        "http://a.test:99999",
        "http://a.test/v1\n",
    ],
)
def test_a_malformed_address_names_its_variable(monkeypatch, provider, address):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "sk-secret")
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", address)
    with pytest.raises(InputError, match=f"{provider.upper()}_BASE_URL is not an address"):
        open_model(f"{provider}:coder", Settings())


@pytest.mark.parametrize(
    "address", ["HTTPS://a.test", "http://[::1]:8000/v1", "http://me:pw@my_host/v1?version=2"]
)
async def test_an_unusual_address_is_accepted(monkeypatch, provider, address):
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", address)
    async with aclosing(open_model(f"{provider}:coder", Settings())) as model:
        assert model.name == f"{provider}:coder"


async def test_half_a_surrogate_pair_is_replaced_in_a_reply_and_in_an_error(endpoint, provider):
    endpoint.replies = ["😀 \ud83d", (500, {"error": {"message": "bad \ud83d"}})]
    assert (await ask(provider)).reply.text == "😀 ?"
    with pytest.raises(ModelError, match=r"bad \?"):
        await ask(provider, retries=0)
