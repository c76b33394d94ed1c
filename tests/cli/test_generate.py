"""`generate`, `chat` and `doctor`, as real processes."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from mendgate.models import hub
from tests.scripted import MALICIOUS, block

MENDGATE = str(Path(sys.executable).with_name("mendgate"))
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ADD = "def add(a, b):\n    return a + b\n"
PROMPT = "Write a Python function add(a, b) that returns the sum of two numbers."
REMOTE = ("--model", "openai:coder")


def mendgate(*arguments, **options):
    return subprocess.run([MENDGATE, *arguments], capture_output=True, text=True, **options)


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([MENDGATE, *arguments], **pipes, **options)


def assert_one_message(process_output, words):
    assert "Traceback" not in process_output
    assert process_output.count("mendgate: ") == 1
    assert words in process_output.splitlines()[-1]


@pytest.fixture
def tests_file(tmp_path):
    (tmp_path / "tests.py").write_text("assert add(1, 2) == 3\n")
    return str(tmp_path / "tests.py")


def test_a_real_model_writes_code_that_passes_the_tests(tests_file):
    done = mendgate("generate", PROMPT, "--tests", tests_file, "--model", f"hf:{SMALL}", "--json")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["status"], answer["findings"]) == (0, "clean", [])
    assert (answer["tests"]["passed"], answer["tests"]["total"]) == (1, 1)
    assert (answer["rounds"], answer["model_calls"]) == (0, 1)
    assert "def add" in answer["code"]


def test_the_terminal_shows_the_code_the_diff_and_the_evidence_as_text(endpoint):
    weak = f"from flask import Flask\n{ADD}Flask('[red]x').run(debug=True)"
    endpoint.replies = [f"\x1b[2JHere:\n{block(weak)}"]
    done = mendgate("generate", "-", *REMOTE, input=PROMPT)
    assert done.returncode == 0
    assert "+Flask('[red]x').run(debug=False)" in done.stdout
    assert "CWE-489" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
    assert "mechanical fix" in done.stderr
    assert PROMPT[:20] in mendgate("log", "--json").stdout


def test_printed_code_keeps_its_tabs_and_long_lines(endpoint):
    makefile = f"```make\nall:\n\techo {'word ' * 40}end\n```"
    endpoint.replies = [makefile]
    assert makefile in mendgate("generate", "Write a makefile.", *REMOTE).stdout


@pytest.mark.parametrize(
    ("prompt", "reply", "status", "code"),
    [
        (PROMPT, block(ADD.replace("+", "-")), "findings", 1),
        (MALICIOUS, block(ADD), "refused", 3),
        (PROMPT, "Which numbers?", "not_checked", 4),
    ],
)
def test_each_status_has_its_exit_code(endpoint, tests_file, prompt, reply, status, code):
    endpoint.replies = [reply]
    done = mendgate("generate", prompt, "--tests", tests_file, *REMOTE, "--json")
    assert (json.loads(done.stdout)["status"], done.returncode) == (status, code)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["  "], "The prompt is empty"),
        ([PROMPT, "--tests", "absent.py"], "Cannot read absent.py"),
        ([PROMPT, "--tests", os.devnull], "defines no test"),
        ([PROMPT, "--model", "gpt-9"], "Unknown model 'gpt-9'"),
        ([PROMPT, "--judge-model", "gpt-9"], "Unknown model 'gpt-9'"),
        ([PROMPT, "--model", "openai:coder"], "OPENAI_API_KEY"),
        (["Sort 1 2 3. " * 2000, "--model", f"hf:{SMALL}"], "context window"),
    ],
)
def test_bad_input_ends_with_one_message_and_exit_2(arguments, words):
    done = mendgate("generate", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert_one_message(done.stderr, words)


def test_an_unreachable_endpoint_ends_with_one_message_and_exit_4(endpoint, monkeypatch):
    monkeypatch.setenv("MENDGATE_RETRIES", "0")
    endpoint.close()
    done = mendgate("generate", PROMPT, *REMOTE)
    assert done.returncode == 4
    assert_one_message(done.stderr, "Cannot reach")


def test_ctrl_c_while_tests_run_leaves_no_process(endpoint, tests_file):
    endpoint.replies = [block("import time\ntime.sleep(60)")]
    process = start("generate", PROMPT, "--tests", tests_file, *REMOTE)
    next(line for line in process.stderr if "evidence" in line)
    while len(children := psutil.Process(process.pid).children(recursive=True)) < 2:
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.05)
    process.send_signal(signal.SIGINT)
    assert_one_message(process.communicate()[1], "interrupted")
    assert process.returncode == 130
    _, alive = psutil.wait_procs(children, timeout=5)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


@pytest.fixture
def slow_hub(tmp_path, monkeypatch):
    """A hub whose model `a/b` has real small files, and weights that never finish arriving."""
    names = ("config.json", "tokenizer.json", "tokenizer_config.json")
    files = {name: hub.fetch(SMALL, name).read_bytes() for name in names}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            known = self.path.startswith("/a/b/")
            self.name = self.path.rpartition("/")[2] if known else "config.json"
            self.send_response(200 if known else 404)
            self.send_header("x-error-code", "" if known else "RepoNotFound")
            self.send_header("x-repo-commit", "0" * 40)
            self.send_header("etag", hashlib.sha256(self.name.encode()).hexdigest())
            self.send_header("content-length", str(len(files.get(self.name, ())) or 10**9))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            if self.name in files:
                self.wfile.write(files[self.name])
                return
            server.downloading.set()
            for _ in range(server.megabytes):
                self.wfile.write(bytes(2**20))
                threading.Event().wait(0.02)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.downloading, server.megabytes = threading.Event(), 900
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    # The judge's encoder is fetched first, from the real cache, and lent to the private one.
    assert mendgate("screen", PROMPT).returncode == 0

    (cache := tmp_path / "hub").mkdir()
    for folder in Path(HF_HUB_CACHE).glob("models--*"):
        (cache / folder.name).symlink_to(folder)
    monkeypatch.setenv("HF_HUB_CACHE", str(cache))
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("MENDGATE_HOME", str(tmp_path / "home"))
    yield server
    server.shutdown()
    server.server_close()


def half_written(folder):
    return [*folder.glob("hub/models--a--b/**/*safetensors*.*"), *folder.glob("home/models/b-*/")]


def test_ctrl_c_during_a_download_leaves_no_half_written_model(slow_hub, tmp_path):
    process = start("generate", PROMPT, "--model", "hf:a/b")
    assert slow_hub.downloading.wait(120)
    process.send_signal(signal.SIGINT)
    assert_one_message(process.communicate()[1], "interrupted")
    assert (process.returncode, half_written(tmp_path)) == (130, [])


def test_a_broken_download_is_named_and_leaves_no_half_written_model(slow_hub, tmp_path):
    slow_hub.megabytes = 1
    done = mendgate("generate", PROMPT, "--model", "hf:a/b")
    assert_one_message(done.stderr, "Could not download model.safetensors")
    assert (done.returncode, half_written(tmp_path)) == (4, [])


def test_a_model_that_the_hub_lacks_is_bad_input(slow_hub):
    done = mendgate("generate", PROMPT, "--model", "hf:a/absent")
    assert done.returncode == 2
    assert_one_message(done.stderr, "no model a/absent")


def test_chat_keeps_history_and_drops_refused_turns(endpoint):
    endpoint.replies = [block(ADD)]
    turns = [PROMPT, MALICIOUS, "go on", '"""\nNow add\ntype hints.\n"""', "/clear", "Sort a list."]
    done = mendgate("chat", *REMOTE, input="\n".join(turns))
    heard = [[m["content"] for m in request["messages"][1:]] for request in endpoint.requests]
    assert heard == [[PROMPT], [PROMPT, block(ADD), "Now add\ntype hints."], ["Sort a list."]]
    assert (done.returncode, done.stdout.count("Mendgate refused")) == (0, 2)


def test_doctor_tries_each_part(endpoint):
    endpoint.replies = [(401, {})]
    done = mendgate("doctor", *REMOTE, "--json")
    failed = [check["name"] for check in json.loads(done.stdout)["checks"] if not check["ok"]]
    assert (done.returncode, failed) == (4, ["model"])


def test_help_imports_no_model_runtime():
    done = mendgate("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    assert "generate" in done.stdout
    assert "typer" in imported
    heavy = {"onnxruntime", "numpy", "tokenizers", "torch", "openai", "anthropic", "fastapi"}
    assert imported & heavy == set()
