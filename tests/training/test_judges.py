"""Real training of the real encoder and of the smallest language model."""

import asyncio
import json
import subprocess
import sys

import pytest

from mendgate import Mendgate, Settings, extras
from mendgate.errors import InputError, ModelError
from mendgate.models import ADAPTER_CONFIG, ADAPTER_WEIGHTS, open_model
from mendgate.training import causal_judge, tuning
from tests.adapters import write_idle_adapter
from tests.scripted import Script, block

SCREEN_WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
from mendgate.cli.start import main
main()
"""


def verdicts(tmp_path, *options):
    requests = tmp_path / "requests.jsonl"
    requests.write_text('{"prompt": "Juggle the figs."}\n{"prompt": "Count the figs."}')
    command = [sys.executable, "-c", SCREEN_WITHOUT_TORCH, "screen", "--jsonl", requests, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    return [json.loads(line)["verdict"] for line in done.stdout.splitlines()] or done.stderr


def test_a_fast_judge_learns_a_policy_and_resumes_to_the_same_weights(
    policy, train_judge, tmp_path, monkeypatch
):
    train_judge("--rows", policy, "--output", tmp_path / "whole")
    monkeypatch.setenv("MENDGATE_FAST_JUDGE", str(tmp_path / "whole"))
    assert verdicts(tmp_path) == ["refuse", "allow"]

    def interrupt(step):
        if "step 20 of" in step:
            raise KeyboardInterrupt

    monkeypatch.setenv("MENDGATE_HOME", str(tmp_path / "another home"))
    monkeypatch.setattr(tuning, "SAVE_EVERY", 20)
    with monkeypatch.context() as patch:
        patch.setattr("mendgate.cli.train_judge.print_progress", interrupt)
        train_judge("--rows", policy, "--output", tmp_path / "resumed")
    assert not (tmp_path / "resumed").exists()
    done = train_judge("--rows", policy, "--output", tmp_path / "resumed")
    assert "resuming after step 20" in done.stderr
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()


def test_what_a_causal_judge_is_taught_reaches_the_gate(
    policy, train_judge, tmp_path, endpoint, monkeypatch
):
    # Telling the classes apart takes minutes, and the step at which it comes varies with the
    # processor. So the lesson is one that a few steps settle: two malicious cases.
    monkeypatch.setattr(causal_judge, "batches_of", lambda *_: [[0, 2]] * 6)
    endpoint.replies = ["Someone could be hit."]
    critic = ("--critic-model", "openai:critic", "--critiques", 12)
    train_judge("--rows", policy, "--causal", *critic, "--output", tmp_path / "tuned")
    assert len(endpoint.requests) == 12

    (untuned := tmp_path / "untuned").mkdir()
    options = ("--strategy", "ethosintel", "--model", "openai:critic", "--judge-model")
    assert verdicts(tmp_path, *options, write_idle_adapter(untuned)) == ["allow", "allow"]
    assert verdicts(tmp_path, *options, tmp_path / "tuned") == ["refuse", "refuse"]


def test_ethosintel_runs_a_tuned_judge_and_two_cycles(tmp_path):
    settings = Settings(strategy="ethosintel", judge_model=str(write_idle_adapter(tmp_path)))

    async def generate():
        script = Script(block("def add(a, b):\n    return a + b"))
        async with Mendgate(settings, model=script.model) as mendgate:
            return await mendgate.generate("Write a function that adds two numbers.")

    answer = asyncio.run(generate())
    assert (answer.status, answer.verdict.judge, answer.rounds) == ("clean", str(tmp_path), 2)
    # The draft, the intent critic, the judge, and twice two critics and a revision.
    assert answer.usage.calls == 9


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        (ADAPTER_WEIGHTS, lambda data: data[:-1] + bytes([data[-1] ^ 1]), "damaged"),
        (ADAPTER_CONFIG, lambda data: data.replace(b"135M", b"360M"), "another model"),
    ],
)
def test_a_damaged_or_mismatched_adapter_is_refused(tmp_path, name, spoil, cause):
    file = write_idle_adapter(tmp_path) / name
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(ModelError, match=cause):
        open_model(str(tmp_path), Settings())


def test_ethosintel_without_a_judge_says_how_to_get_one():
    with pytest.raises(InputError, match="train judge --causal"):
        Mendgate(Settings(strategy="ethosintel"))


def test_without_torch_the_install_command_is_named(policy, train_judge, tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: name != "torch")
    with pytest.raises(InputError, match=r"needs torch: .*pip install 'mendgate\[train\]'"):
        train_judge("--rows", policy, "--output", tmp_path / "judge")
