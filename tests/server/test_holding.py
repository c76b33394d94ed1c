import json

import pytest
from starlette.responses import Response

from mendgate.server.holding import Prose
from mendgate.server.sse import frames_in
from tests.server.clients import WEAK, post
from tests.server.upstream import sse


def flowing(text):
    """The start of a text that may be sent, when it arrives a character at a time."""
    prose = Prose()
    return text[: max([0] + [end for end, char in enumerate(text, 1) if prose.extend(char)])]


@pytest.mark.parametrize(
    "text",
    [
        "Sure! Call `read(path)` first (it is cached).\n\n## Steps\n1. open it\n- close it",
        "**Note** that this is slow.\n好的。",
    ],
)
def test_prose_flows(text):
    assert flowing(text) == text


@pytest.mark.parametrize(
    "code",
    ["```python\nx = 1\n```\nDone.", "import os\n", "DEBUG = True\n", "rm -rf build", "<?php\n"],
)
def test_all_from_the_first_line_of_code_is_held(code):
    assert flowing(f"Here it is.\n{code}") == "Here it is.\n"


def test_a_fence_in_mid_line_is_held():
    assert flowing("Like this: ```python\nx = 1\n```") == "Like this: "


def test_a_line_too_long_to_keep_rereading_is_held():
    line = "Word " * 500
    assert flowing(line + "\nMore.") == line[:2000]


@pytest.mark.anyio
async def test_a_stream_may_mix_its_line_endings():
    async def chunks():
        yield b'data: {"a": 1}\n\rdata: {"a": 2}\r\rdata: {"a": 3}\r\n\rdata: {"a": 4}\n\n'

    assert [frame.payload["a"] async for frame in frames_in(chunks())] == [1, 2, 3, 4]


@pytest.mark.anyio
@pytest.mark.parametrize("size", [1, 2, 5, 100])
async def test_events_survive_any_split_and_line_ending(size):
    stream = ': hi\r\n\r\nevent: a\r\ndata: {"a":\r\ndata: "é"}\r\n\r\ndata:[DONE]\n'.encode()

    async def chunks():
        for start in range(0, len(stream), size):
            yield stream[start : start + size]

    frames = [frame async for frame in frames_in(chunks())]
    assert [(f.payload, f.done) for f in frames] == [
        (None, False),
        ({"a": "é"}, False),
        (None, True),
    ]
    assert b"".join(frame.raw for frame in frames) == stream


def test_no_event_repeats_what_was_mended_in_a_built_in_tools_call(gateway, upstream):
    command = f"cat > a.py <<'EOF'\n{WEAK}EOF"
    item = {"type": "shell_call", "id": "sh_1", "call_id": "c", "action": {"commands": [command]}}
    events = [
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.shell_call_command.done", "output_index": 0, "command": command},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"output": [item]}},
    ]
    upstream.says(Response(b"".join(map(sse, events)), media_type="text/event-stream"))
    text = post(gateway(), "responses", stream=True).text
    output = json.loads(text.rpartition("data: ")[2])["response"]["output"]
    assert "safe_load" in output[0]["action"]["commands"][0]
    assert "yaml.Loader" not in text
