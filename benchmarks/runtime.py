"""The embedded runtime beside llama.cpp's server: `python -m benchmarks.runtime`.

Both run the same checkpoint in 8 bits, greedily, on all cores. They take turns on each workload.
"""

from __future__ import annotations

import argparse
import asyncio
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import aclosing, closing, contextmanager, suppress
from pathlib import Path

from benchmarks.analyser import VIEWS
from benchmarks.gateway_servers import Server, running
from benchmarks.gguf_export import export
from mendgate import Message, Model, Sampling, Settings
from mendgate.models import embedded_source, open_model
from mendgate.models.embedded.checkpoint import Checkpoint

REQUESTS = [
    f"Write a Python {what}. Explain it afterwards."
    for what in (
        "class for a least-recently-used cache",
        "function that parses a duration such as 1h30m",
        "script that finds duplicate files in a folder",
        "generator that yields prime numbers",
        "function that validates an ISBN",
    )
]
# Each is the prompts that are sent at once, and the tokens in each reply.
WORKLOADS = {
    "One draft": (REQUESTS[:1], 96),
    "Four drafts at once": (REQUESTS[1:], 48),
    "Reading a program": ([f"What is wrong here?\n{VIEWS.format(n=1)}"], 4),
    "Rewriting a program": ([f"{VIEWS.format(n=2)}\nRewrite this with `db` for `database`."], 96),
}


@contextmanager
def llama_server(program: str, spec: str, folder: Path) -> Iterator[None]:
    checkpoint = Checkpoint(embedded_source(spec))
    weights = folder / f"{checkpoint.identity}.gguf"
    if not weights.exists():
        folder.mkdir(parents=True, exist_ok=True)
        export(checkpoint, weights.with_suffix(".partial"))
        weights.with_suffix(".partial").rename(weights)
    threads = len(os.sched_getaffinity(0))
    options = f"--threads {threads} --ctx-size 4096 --parallel 4 --temp 0 --host 127.0.0.1 --port"
    command = [program, "--model", str(weights), *options.split()]
    with running("llama.cpp", command, folder, is_healthy) as server:
        os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{server.port}/v1"
        os.environ["OPENAI_API_KEY"] = "unused"
        yield


def is_healthy(server: Server) -> bool:
    with suppress(ConnectionError), closing(server.connect()) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


async def seconds_for(model: Model, prompts: Sequence[str], tokens: int) -> float:
    started = time.perf_counter()
    calls = (model.complete([Message("user", p)], Sampling(max_tokens=tokens)) for p in prompts)
    written = [completion.usage.completion_tokens for completion in await asyncio.gather(*calls)]
    assert written == [tokens] * len(prompts), f"{model.name} did less work: {written}"
    return time.perf_counter() - started


async def compare(spec: str) -> None:
    ours, peer = open_model(spec, Settings()), open_model("openai:llama.cpp", Settings())
    async with aclosing(ours), aclosing(peer):
        for model in (ours, peer):
            await seconds_for(model, ["Count to twenty."], 2)  # Loading is not measured.
        for name, workload in WORKLOADS.items():
            here, there = await seconds_for(ours, *workload), await seconds_for(peer, *workload)
            print(f"{name}: {here:.1f} s, llama.cpp {there:.1f} s, {there / here:.2f}x", flush=True)
    print("Target: at least 1x.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local", help="one of the SmolLM2 models")
    parser.add_argument("--peer", default="llama-server", help="llama.cpp's server program")
    arguments = parser.parse_args()
    if program := shutil.which(arguments.peer):
        with llama_server(program, arguments.model, Path(".peers/gguf")):
            asyncio.run(compare(arguments.model))
    else:
        print(f"The runtime was not compared: {arguments.peer}, of llama.cpp, is not installed.")
