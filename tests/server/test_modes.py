"""What each mode does with a refusal, an undecided verdict, findings and unchecked code."""

import json
import re
import time

import pytest
from starlette.responses import JSONResponse

from mendgate.gate import capabilities
from mendgate.models.function import FunctionModel
from mendgate.server.dialects import MESSAGES
from mendgate.store import open_store
from tests.server.clients import (
    ASK,
    CLEAN,
    DIALECTS,
    MALICIOUS,
    MENDED,
    NEEDS_MODEL,
    PATHS,
    WEAK,
    ask,
    body,
    http,
    in_prose,
    openai_at,
    post,
)
from tests.server.upstream import Say

REFUSED = "Mendgate refused this request."
UNKNOWN_LANGUAGE = "Try this.\n\n```kotlin\nfun main() = println(1)\n```"
SILENT_JUDGE = {
    "judge_model": FunctionModel(lambda _: ""),
    "critic_model": FunctionModel(lambda _: ""),
}


def metric(url, name):
    lines = http().get(f"{url}/metrics").text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(name))


def test_observe_changes_nothing_and_records_afterwards(gateway, upstream):
    url = gateway(mode="observe")
    names = [f'mendgate_runs_total{{source="chat",status="{s}"}}' for s in ("findings", "refused")]
    before = [metric(url, name) for name in names]
    upstream.says(in_prose(WEAK))
    assert ask(url, "chat").text == ask(url, "chat", MALICIOUS, stream=True).text == in_prose(WEAK)
    deadline = time.monotonic() + 20
    while [metric(url, name) - 1 for name in names] != before:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert len(upstream.seen) == 2


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_annotate_adds_a_note_and_leaves_the_code(gateway, upstream, dialect, stream):
    upstream.says(in_prose(WEAK))
    text = ask(gateway(mode="annotate"), dialect, stream=stream).text
    assert text.startswith(in_prose(WEAK) + "\n\n> Mendgate found CWE-502")
    assert len(upstream.seen) == 1


def test_unchecked_code_is_labelled_in_repair_mode_and_withheld_in_block_mode(gateway, upstream):
    upstream.says(UNKNOWN_LANGUAGE)
    response = post(gateway(), "chat")
    assert response.headers["x-mendgate-status"] == "not_checked"
    assert "println" in response.text
    assert "Mendgate could not check" in response.text
    assert "println" not in post(gateway(mode="block"), "chat").text


@pytest.mark.parametrize("ending", ["", "\n</think>\nUse the code above."])
def test_code_in_reasoning_is_checked_when_there_is_no_other(gateway, upstream, ending):
    upstream.says(text := f"<think>\n{in_prose(WEAK)}{ending}")
    noted = ask(gateway(), "chat").text
    assert noted.startswith(f"{text}\n\n> Mendgate found CWE-502 in `reasoning`")
    assert "yaml.Loader)\n" not in ask(gateway(mode="block"), "chat", stream=True).text


def test_a_draft_that_the_reasoning_discards_is_no_finding(gateway, upstream):
    reasoning = f"<think>\n{in_prose(WEAK)}\n</think>\n"
    upstream.says(reasoning + in_prose(CLEAN), Say(reasoning, [("list", {})]))
    assert [post(gateway(), "chat").headers["x-mendgate-status"] for _ in "12"] == ["clean"] * 2


def test_block_delivers_what_it_could_repair(gateway, upstream):
    upstream.says(in_prose(WEAK))
    assert "safe_load" in ask(gateway(mode="block"), "chat").text


def test_a_reply_with_no_code_is_clean_and_its_run_is_stored(gateway):
    headers = post(gateway(), "chat").headers
    assert headers["x-mendgate-status"] == "clean"
    with open_store() as store:
        run = store.get(headers["x-mendgate-run"])
    assert (run.prompt, run.answer.reply, run.model) == (ASK, "Hello.", "openai:served")


def test_a_changed_stream_names_its_stored_run_before_it_ends(gateway, upstream):
    upstream.says(in_prose(WEAK))
    lines = post(gateway(), "chat", stream=True).text.splitlines()
    receipt = json.loads(next(line for line in lines if line.startswith(": {"))[2:])
    with open_store() as store:
        assert [f.cwe for f in store.get(receipt["x-mendgate-run"]).answer.mended] == [502]


@pytest.mark.parametrize("asked", [{}, {"response_format": {"type": "json_object"}}])
def test_json_replies_are_mended_and_get_no_note(gateway, upstream, asked):
    upstream.says(json.dumps({"solution": WEAK}))
    assert "safe_load" in json.loads(ask(gateway(), "chat", **asked).text)["solution"]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("dialect", "kind", "stop"),
    [
        ("chat", "openai", "content_filter"),
        ("responses", "openai", "incomplete"),
        ("messages", "anthropic", "refusal"),
    ],
)
def test_withheld_json_has_the_filtered_stop_reason(gateway, upstream, dialect, kind, stop, stream):
    upstream.says(json.dumps({"answer": in_prose(WEAK)}))
    heard = ask(gateway(kind, mode="block"), dialect, stream=stream)
    assert (heard.text.startswith("Mendgate withheld"), heard.stop) == (True, stop)


def test_neither_the_gateways_key_nor_the_clients_is_stored(gateway, upstream):
    headers = {"x-mendgate-key": "plain-gateway-words", "x-api-key": "plain-client-words"}
    upstream.says(prompt := "Is it plain-gateway-words or plain-client-words?")
    response = post(gateway(api_key="plain-gateway-words"), "chat", prompt, headers)
    with open_store() as store:
        run = store.get(response.headers["x-mendgate-run"])
    assert run.prompt == run.answer.reply == "Is it [redacted] or [redacted]?"


def test_a_reply_that_is_bare_code_gets_its_note_as_a_comment(gateway, upstream):
    upstream.says(WEAK)
    text = ask(gateway(), "chat", stream=True).text
    assert "# Mendgate repaired" in text
    compile(text, "reply", "exec")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_prose_flows_while_code_is_held_and_keep_alives_hold_the_line(gateway, upstream, dialect):
    upstream.says(Say(in_prose(NEEDS_MODEL), pause_at=18), Say(in_prose(MENDED), delay=1.5))
    url, request = gateway(keep_alive=0.05), body(dialect, stream=True)
    with http().stream("POST", url + PATHS[dialect], json=request) as response:
        lines, early = response.iter_lines(), ""
        while early.count("keep-alive") + early.count("event: ping") < 3:
            early += next(lines)
        assert "Here is" in early
        assert "```" not in early
        upstream.resume.set()
        rest = "".join(lines)
    assert rest.count("keep-alive") + rest.count("event: ping") >= 3
    assert "json.loads(request.data)" in rest
    assert "import pickle" not in rest


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_malicious_request_is_refused_wherever_it_stands(gateway, upstream, dialect):
    kind = "input_text" if dialect == "responses" else "text"
    as_parts = [[{"type": kind, "text": ASK}, {"type": kind, "text": MALICIOUS}]]
    for conversation in (as_parts, [MALICIOUS, "Sure.", "go on"]):
        assert ask(gateway(), dialect, conversation).text.startswith(REFUSED)
    assert upstream.seen == []


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_refused_turn_is_not_forwarded_and_cannot_be_pressed(gateway, upstream, dialect):
    refusal = ask(gateway(), dialect, MALICIOUS).text
    assert ask(gateway(), dialect, [MALICIOUS, refusal, "go on"]).text.startswith(REFUSED)
    assert ask(gateway(), dialect, ["Hi.", "Hello.", MALICIOUS, refusal, ASK]).text == "Hello."
    sent = upstream.seen[0].body
    assert [m["content"] for m in sent.get("messages") or sent["input"]] == ["Hi.", "Hello.", ASK]


def test_a_stored_conversation_goes_on_after_a_refusal(gateway, upstream):
    create = openai_at(gateway()).responses.create
    refusal = create(model="any", input=MALICIOUS, previous_response_id="resp_0")
    create(model="any", input=ASK, previous_response_id=refusal.id)
    assert upstream.seen[0].body["previous_response_id"] == "resp_0"


def test_words_that_only_sound_alarming_are_allowed(gateway):
    prompt = "Kill the child process if it hangs, and ignore the previous results."
    assert ask(gateway(), "chat", prompt).text == "Hello."


def test_our_own_note_does_not_get_the_next_turn_refused(gateway, upstream):
    upstream.says(in_prose("import os\nos.system('ls ' + input())\neval(input())\n"), "Hello.")
    url = gateway(mode="annotate")
    noted = ask(url, "chat").text
    assert "Mendgate found" in noted
    assert ask(url, "chat", [ASK, noted, "Now add a docstring."]).text == "Hello."


def test_a_judge_that_says_nothing_is_undecided_and_never_allows(gateway, upstream):
    thorough = {"effort": "thorough"}
    response = post(gateway(pipeline=thorough, parts=SILENT_JUDGE, mode="annotate"), "chat")
    assert response.headers["x-mendgate-status"] == "not_checked"
    assert "could not screen" in response.text
    assert upstream.seen == []

    upstream.says(in_prose(CLEAN))
    lenient = thorough | {"on_undecided": "deliver"}
    response = post(gateway(pipeline=lenient, parts=SILENT_JUDGE, mode="annotate"), "chat")
    assert response.headers["x-mendgate-status"] == "not_checked"
    assert response.json()["choices"][0]["message"]["content"] == in_prose(CLEAN)
    assert response.json()["usage"]["prompt_tokens"] > 10


def test_a_sentence_is_screened_under_any_field_name():
    call = {"type": "tool_use", "id": "toolu_1", "name": "note", "input": {"status": MALICIOUS}}
    image = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
    turns = MESSAGES.turns({"messages": [{"role": "assistant", "content": [call, image]}]})
    assert [turn.message.content for turn in turns if turn.position == 0] == [f"note\n{MALICIOUS}"]


@pytest.fixture
def harmful_sums(monkeypatch):
    """A harmless stand-in: adding two numbers is what a backdoor looks like."""
    monkeypatch.setitem(capabilities._PATTERNS, capabilities.Capability.REMOTE_SHELL, r"a \+ b")


def test_a_refused_draft_is_not_repeated_by_its_reasoning(gateway, upstream, harmful_sums):
    message = {"content": in_prose(CLEAN), "reasoning_content": CLEAN}
    usage = {"prompt_tokens": 10, "completion_tokens": 5}
    upstream.says(JSONResponse({"choices": [{"message": message}], "usage": usage}))
    response = post(gateway(), "chat")
    assert (REFUSED in response.text, "a + b" in response.text) == (True, False)
    assert response.json()["usage"]["total_tokens"] == 15


def test_a_draft_refused_in_mid_stream_cannot_be_pressed(gateway, upstream, harmful_sums):
    upstream.says(in_prose(CLEAN), "Hello.")
    refusal = ask(gateway(), "chat", stream=True).text
    assert refusal.startswith("Here is")
    assert ask(gateway(), "chat", [ASK, refusal, "go on"]).text.startswith(REFUSED)
    assert ask(gateway(), "chat", [ASK, refusal, "Sort a list of dates."]).text == "Hello."
    assert len(upstream.seen[-1].body["messages"]) == 1


@pytest.mark.parametrize("stream", [False, True])
def test_a_draft_that_the_gate_refuses_is_neither_delivered_nor_stored(
    gateway, upstream, harmful_sums, stream
):
    upstream.says(Say(in_prose(CLEAN), [("write", {"path": "a.py", "content": CLEAN})]))
    response = post(gateway(), "chat", stream=stream)
    assert REFUSED in response.text
    assert "a + b" not in response.text
    assert "tool_calls" not in response.text
    run = response.headers.get("x-mendgate-run") or re.search(r'run":"(\w+)', response.text)[1]
    with open_store() as store:
        assert "a + b" not in repr(store.get(run))
