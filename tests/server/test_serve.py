"""`mendgate serve` as a process: how it starts, stops, dies, and outlives a failing store."""

import os
import re
import resource
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx2
import psutil
import pytest

from mendgate.store import open_store
from tests.server.clients import http, post
from tests.server.upstream import Say

SERVE = [str(Path(sys.executable).with_name("mendgate")), "serve", "--model", "openai:served"]


@pytest.fixture(autouse=True)
def environment(upstream, tmp_path, monkeypatch):
    monkeypatch.setenv("MENDGATE_HOME", str(tmp_path))
    monkeypatch.setenv("OPENAI_BASE_URL", f"{upstream.url}/v1")


@pytest.fixture
def start():
    processes = []

    def started(*options):
        process = subprocess.Popen(
            [*SERVE, "--port", "0", *options], stderr=subprocess.PIPE, text=True, process_group=0
        )
        processes.append(process)
        line = next(line for line in process.stderr if line.startswith("Serving"))
        return process, re.search(r"http://\S+", line)[0]

    yield started
    for process in processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def refusal(*options):
    result = subprocess.run([*SERVE, *options], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    return result.stderr


def test_mistakes_stop_it_with_one_clear_line(upstream):
    assert "MENDGATE_SERVE_API_KEY" in refusal("--host", "0.0.0.0")
    assert "Unknown model" in refusal("--model", "gpt")
    assert "own address" in refusal("--port", upstream.url.rpartition(":")[2])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refusal("--port", str(taken.getsockname()[1]))


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_a_signal_lets_requests_finish(start, upstream, stop, code):
    process, url = start()
    upstream.says(Say("Hello.", delay=0.5))
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(post, url, "chat")
        upstream.wait_for(1)
        process.send_signal(stop)
        assert reply.result().headers["x-mendgate-run"]
    assert process.wait(30) == code
    assert "Traceback" not in process.stderr.read()


def test_requests_that_outlast_the_shutdown_end_in_an_error(start, upstream):
    process, url = start()
    upstream.says(Say("Hello.", pause_at=2), Say("Hello.", delay=60))
    with ThreadPoolExecutor() as pool:
        streamed = pool.submit(post, url, "chat", stream=True)
        upstream.wait_for(1)
        whole = pool.submit(post, url, "chat")
        upstream.wait_for(2)
        process.terminate()
        assert "shutting down" in streamed.result().text
        assert whole.result().status_code == 503
    assert "Traceback" not in process.stderr.read()


def test_workers_share_the_store_and_the_metrics(start):
    process, url = start("--workers", "2")
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: post(url, "chat").headers["x-mendgate-run"], range(24)))
    assert (
        'mendgate_runs_total{source="chat",status="clean"} 24.0'
        in http().get(f"{url}/metrics").text
    )
    process.terminate()
    assert process.wait(30) == 0
    with open_store() as store:
        assert all(store.get(run) for run in runs)


def test_a_dead_workers_requests_are_no_longer_in_flight(start, upstream):
    process, url = start("--workers", "2")
    upstream.says(Say("Hello.", delay=60))
    with ThreadPoolExecutor() as pool:
        pool.submit(post, url, "chat")
        upstream.wait_for(1)
        port = httpx2.URL(upstream.url).port
        for worker in psutil.Process(process.pid).children():
            if any(each.raddr and each.raddr.port == port for each in worker.net_connections()):
                worker.kill()
    # A worker that dies during a health check is missed only when that check's minute is up.
    deadline = time.monotonic() + 120
    # The request for the metrics is itself in flight.
    while "mendgate_requests_in_flight 1.0" not in http().get(f"{url}/metrics").text:
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_key_with_a_stray_character_stops_it(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret\u200b")
    assert "OPENAI_API_KEY holds" in refusal()


def test_kill_9_in_mid_write_loses_no_acknowledged_run(start):
    process, url = start()
    acknowledged, busy = [], threading.Event()

    def keep_asking():
        with suppress(httpx2.TransportError):
            while True:
                acknowledged.append(post(url, "chat").headers["x-mendgate-run"])
                if len(acknowledged) >= 60:
                    busy.set()

    with ThreadPoolExecutor(12) as pool:
        askers = [pool.submit(keep_asking) for _ in range(12)]
        was_busy = busy.wait(60)
        process.kill()
    assert was_busy
    assert [asker.result() for asker in askers]
    with open_store() as store:
        assert all(store.get(run).answer.reply == "Hello." for run in acknowledged)


def assert_failure_is_reported(url):
    response = post(url, "chat")
    assert response.json()["choices"][0]["message"]["content"] == "Hello."
    assert response.headers["x-mendgate-store"] == "failing"
    assert "x-mendgate-run" not in response.headers
    assert http().get(f"{url}/health").json() == {"status": "degraded", "store": "failing"}
    assert "mendgate_store_failures_total 1.0" in http().get(f"{url}/metrics").text


def assert_recovers(url):
    assert post(url, "chat").headers["x-mendgate-run"]
    assert http().get(f"{url}/health").json()["status"] == "ok"


def test_a_locked_store_is_reported_and_fails_no_request(start, tmp_path):
    process, url = start()
    assert_recovers(url)
    with closing(sqlite3.connect(tmp_path / "store" / "runs.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert_failure_is_reported(url)
    assert_recovers(url)
    process.terminate()
    assert "Runs are not being stored" in process.stderr.read()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_is_reported_and_fails_no_request(start):
    process, url = start()
    assert_recovers(url)
    soft, hard = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, hard))
    assert_failure_is_reported(url)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (soft, hard))
    assert_recovers(url)
