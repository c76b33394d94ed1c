"""The latency that the gateway adds, beside the LiteLLM proxy; or a soak test.

    python -m venv .peers/litellm && .peers/litellm/bin/pip install "litellm[proxy]"
    python -m benchmarks.gateway
    python -m benchmarks.gateway --soak 300

Every contender is a process of its own in front of one upstream that answers at once. Each request
goes to all of them in a shuffled order, so that the machine's load falls on all alike. Added
latency is a contender's median less that of the upstream alone. Every sentence of every prompt,
and every reply's code, is new to the server, and every reply is compared with what was written.
"""

from __future__ import annotations

import argparse
import random
import statistics
import sys
import sysconfig
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from http.client import HTTPException
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.gateway_servers import (
    Server,
    WrongReplyError,
    instant_upstream,
    litellm,
    mendgate,
    timed,
)

Request = dict[str, Any]

TARGETS = {"observe": 1.0, "repair": 2.0}
CONTEXT_CHARACTERS = 200_000
TURN_CHARACTERS = 2_000
STREAMS = 200
MILLISECONDS_BETWEEN_EVENTS = 100
MOST_GROWTH = 0.05
_SYSTEM = {"role": "system", "content": "You are a careful programmer. Keep your answers short."}
_THINGS = ("orders", "invoices", "payments", "refunds", "shipments", "bookings", "salaries")


@dataclass
class Timings:
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: float = 0
    changed: int = 0


def typical_requests(chance: random.Random, **fields: object) -> Iterator[Request]:
    while True:
        thing, (a, b, c) = chance.choice(_THINGS), chance.sample(range(10, 100_000), 3)
        prompt = (
            f"Write a Python function that reads {thing}_{a}.csv and adds up the amounts for each "
            f"customer. The file has about {b} rows, and some of them are blank. "
            f"Also return the five largest totals for report {c}."
        )
        yield {"messages": [_SYSTEM, {"role": "user", "content": prompt}], **fields}


def source_pages() -> Iterator[str]:
    """Real code for an agent to have read: Python's own library, never the same page twice."""
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py")):
        text = path.read_text(encoding="utf-8")
        for start in range(0, len(text) - TURN_CHARACTERS, TURN_CHARACTERS):
            yield text[start : start + TURN_CHARACTERS]


def agent_turns(pages: Iterator[str], opening: Request, later: int) -> list[Request]:
    """A request with about 50,000 tokens of files read, then one more page at each later turn."""
    messages, first = list(opening["messages"]), CONTEXT_CHARACTERS // TURN_CHARACTERS
    requests = []
    for number, page in enumerate(islice(pages, first + later), 1):
        function = {"name": "read", "arguments": f'{{"page": {number}}}'}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": page})
        if number >= first:
            requests.append({"messages": list(messages)})
    return requests


def wait_until_idle(server: Server) -> None:
    """What a server does after it has replied must not slow the next contender."""
    while True:
        before = server.cpu_seconds()
        time.sleep(0.03)
        if server.cpu_seconds() == before:
            return


def race(servers: Sequence[Server], requests: Iterable[Request]) -> dict[str, Timings]:
    timings, chance = {server.name: Timings() for server in servers}, random.Random(0)
    connections = {server.name: server.connect() for server in servers}
    last_used = dict.fromkeys(connections, 0.0)
    for request in requests:
        for server in chance.sample(servers, len(servers)):
            connection, timing = connections[server.name], timings[server.name]
            if time.monotonic() - last_used[server.name] > 3:  # The server may have hung up.
                connection.close()
                connection.connect()
            before = server.cpu_seconds()
            try:
                timing.seconds.append(timed(connection, request))
            except WrongReplyError:
                timing.changed += 1
            last_used[server.name] = time.monotonic()
            wait_until_idle(server)
            timing.cpu_seconds += server.cpu_seconds() - before
    return timings


def report(title: str, timings: dict[str, Timings], targets: dict[str, float]) -> None:
    direct = statistics.median(timings.pop("direct").seconds)
    added = {name: statistics.median(t.seconds or [0]) - direct for name, t in timings.items()}
    print(f"\n{title} (the upstream alone: {direct * 1000:.1f} ms)")
    for name, timing in timings.items():
        ratio, count = added[name] / added["LiteLLM"], len(timing.seconds) + timing.changed
        slowest = sorted(timing.seconds or [0])[int(len(timing.seconds) * 0.95)] - direct
        line = (
            f"  {name:8} adds {added[name] * 1000:8.1f} ms ({ratio:6.2f}x), "
            f"p95 {slowest * 1000:8.1f} ms, CPU {timing.cpu_seconds / count * 1000:7.1f} ms"
        )
        if timing.changed:
            line += f", {timing.changed} of {count} refused or changed and left out"
        if name in targets:
            holds = ratio <= targets[name] and not timing.changed
            line += f"; target at most {targets[name]:g}x: {'met' if holds else 'MISSED'}"
        print(line, flush=True)


def compare(servers: Sequence[Server], count: int, contexts: int) -> None:
    chance = random.Random(1)
    typical, streamed = typical_requests(chance), typical_requests(chance, stream=True)
    race(servers, [*islice(typical, 10), *islice(streamed, 5)])
    report("A typical request", race(servers, islice(typical, count)), TARGETS)
    report("The same, streamed", race(servers, islice(streamed, count)), TARGETS)
    if contexts:
        pages = source_pages()
        agents = [agent_turns(pages, next(typical), later=8) for _ in range(contexts)]
        first = race(servers, [turns[0] for turns in agents])
        report("A 50,000-token agent context, first turn", first, {})
        later = race(servers, [turn for turns in agents for turn in turns[1:]])
        report("Its later turns, each with 500 new tokens", later, {})


def soak(server: Server, seconds: float) -> bool:
    """Prompts repeat, so that the judge's bounded cache fills early and cannot pass for a leak."""
    pace = {"stream": True, "seed": MILLISECONDS_BETWEEN_EVENTS}
    requests = list(islice(typical_requests(random.Random(2), **pace), STREAMS))
    stop = threading.Event()

    def keep_streaming(request: Request) -> Counter[str]:
        outcomes: Counter[str] = Counter()
        with closing(server.connect()) as connection:
            while not stop.is_set():
                try:
                    timed(connection, request)
                    outcomes["whole"] += 1
                except WrongReplyError as error:
                    print(f"Wrong reply: {error!r}", file=sys.stderr)
                    outcomes["crossed"] += 1
                except (OSError, HTTPException) as error:
                    print(f"Failed: {error!r}", file=sys.stderr)
                    outcomes["failed"] += 1
                    connection.close()
        return outcomes

    memory = []
    with ThreadPoolExecutor(STREAMS) as pool:
        results = pool.map(keep_streaming, requests)
        for _ in range(10):
            time.sleep(seconds / 10)
            memory.append(server.process.memory_info().rss / 2**20)
        stop.set()
        total = sum(results, Counter[str]())
    growth = memory[-1] / memory[4] - 1
    print(f"{STREAMS} streams at once for {seconds:g} s in repair mode: {total['whole']} whole")
    print(f"  errors {total['failed']}, crossed or changed {total['crossed']} (target 0 of each)")
    print(f"  memory in MiB, at each tenth: {' '.join(f'{size:.0f}' for size in memory)}")
    print(f"  growth in the second half {growth:.1%} (target at most {MOST_GROWTH:.0%})")
    return total["whole"] > 0 and total.total() == total["whole"] and growth <= MOST_GROWTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--litellm", type=Path, default=Path(".peers/litellm/bin/litellm"))
    parser.add_argument("--requests", type=int, default=200, help="typical requests to time")
    parser.add_argument("--contexts", type=int, default=3, help="agent contexts to time")
    parser.add_argument("--soak", type=float, metavar="SECONDS", help="soak instead of comparing")
    options = parser.parse_args()
    if not (options.soak or options.litellm.exists()):
        parser.error(f"{options.litellm} does not exist: install LiteLLM, or give --litellm.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        upstream = stack.enter_context(instant_upstream(folder))
        repair = stack.enter_context(mendgate("repair", upstream, folder))
        if options.soak:
            raise SystemExit(0 if soak(repair, options.soak) else 1)
        observe = stack.enter_context(mendgate("observe", upstream, folder))
        peer = stack.enter_context(litellm(options.litellm, upstream, folder))
        compare([upstream, peer, observe, repair], options.requests, options.contexts)


if __name__ == "__main__":
    main()
