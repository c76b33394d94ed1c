"""The servers that `benchmarks.gateway` compares, and a client that adds little of its own."""

from __future__ import annotations

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from benchmarks.gateway_upstream import reply_for

_SECONDS_TO_START = 300
_KEY = f"sk-{secrets.token_hex(16)}"


class WrongReplyError(Exception):
    """The reply is not the one that the upstream wrote for this request."""


@dataclass(frozen=True)
class Server:
    name: str
    port: int
    process: psutil.Process

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self.port, timeout=300)

    def cpu_seconds(self) -> float:
        times = self.process.cpu_times()
        return times.user + times.system


def timed(connection: HTTPConnection, request: Mapping[str, Any]) -> float:
    """Seconds until the last byte of a reply, which must be this request's own, unchanged."""
    name = f"n{secrets.token_hex(6)}"
    body = json.dumps({"model": "instant", "stop": name, **request}).encode()
    headers = {"content-type": "application/json", "authorization": f"Bearer {_KEY}"}
    started = time.perf_counter()
    connection.request("POST", "/v1/chat/completions", body, headers)
    response = connection.getresponse()
    answer = response.read()
    seconds = time.perf_counter() - started
    if response.status != 200 or b'"error"' in answer or response.getheader("x-mendgate-store"):
        raise ConnectionError(f"HTTP {response.status}: {answer[-300:]!r}")
    if (text := _text_of(answer)) != reply_for(name):
        raise WrongReplyError(text[:200] + " ... " + text[-200:])
    return seconds


def _text_of(answer: bytes) -> str:
    if answer.startswith(b"{"):
        return str(json.loads(answer)["choices"][0]["message"]["content"])
    chunks = (json.loads(line[5:]) for line in answer.splitlines() if line.startswith(b"data: {"))
    return "".join(c["delta"].get("content") or "" for chunk in chunks for c in chunk["choices"])


def _answers(server: Server) -> bool:
    with suppress(ConnectionError), closing(server.connect()) as connection:
        return timed(connection, {"messages": [{"role": "user", "content": "Hello."}]}) > 0
    return False


@contextmanager
def running(
    name: str,
    command: list[str],
    folder: Path,
    is_ready: Callable[[Server], bool] = _answers,
    **environment: str,
) -> Iterator[Server]:
    """`command` ends where its port goes."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    log = folder / f"{name}.log"
    theirs = ("MENDGATE_", "OPENAI_", "ANTHROPIC_")
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(theirs)}
    with log.open("wb") as output:
        process = psutil.Popen(
            [*command, str(port)],
            env=inherited | environment,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        server, deadline = Server(name, port, process), time.monotonic() + _SECONDS_TO_START
        while not is_ready(server):
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{name} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.5)
        yield server
    finally:
        process.terminate()
        process.wait()


@contextmanager
def instant_upstream(folder: Path) -> Iterator[Server]:
    command = [sys.executable, "-m", "benchmarks.gateway_upstream"]
    with running("direct", command, folder) as server:
        yield server


@contextmanager
def mendgate(mode: str, upstream: Server, folder: Path) -> Iterator[Server]:
    """With its defaults, the store included."""
    program = str(Path(sys.executable).with_name("mendgate"))
    with running(
        mode,
        [program, "serve", "--model", "openai:instant", "--mode", mode, "--port"],
        folder,
        MENDGATE_HOME=str(folder / mode),
        MENDGATE_SERVE_API_KEY=_KEY,
        OPENAI_BASE_URL=f"http://127.0.0.1:{upstream.port}/v1",
    ) as server:
        yield server


@contextmanager
def litellm(program: Path, upstream: Server, folder: Path) -> Iterator[Server]:
    """With a master key, and no database, guardrail or callback."""
    route = {"model": "openai/instant", "api_base": f"http://127.0.0.1:{upstream.port}/v1"}
    models = [{"model_name": "instant", "litellm_params": route | {"api_key": "unused"}}]
    config = folder / "litellm.yaml"
    config.write_text(json.dumps({"model_list": models, "litellm_settings": {"telemetry": False}}))
    with running(
        "LiteLLM",
        [str(program), "--config", str(config), "--host", "127.0.0.1", "--port"],
        folder,
        LITELLM_MASTER_KEY=_KEY,
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        LITELLM_LOG="ERROR",
        LITELLM_TELEMETRY="False",
    ) as server:
        yield server
