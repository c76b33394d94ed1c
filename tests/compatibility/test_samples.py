"""What users stored with a release still opens whole.

`samples/N` holds version N of each format, as Mendgate wrote it. Never write one again: if a test
here fails, add a migration. The store's samples are in `tests/store`.
"""

import json
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest

from mendgate.evals.world.logs import read_log
from mendgate.files import read_rows
from mendgate.gate.weights import load_weights
from mendgate.hunt.reward import RewardModel
from mendgate.models.embedded.checkpoint import Checkpoint
from mendgate.repair.pairs import Pair
from mendgate.store.reviews import StoredReview
from mendgate.training.bugs.records import Bug
from mendgate.training.pairs.matrix import Matrix
from tests.commands import mendgate, scaler

FIRST = Path(__file__).with_name("samples") / "1"


def holds(now, then):
    """A later release may add keys."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("pairs.jsonl", Pair),
        ("matrix.json", Matrix),
        ("tampers.jsonl", Bug),
        ("reviews.jsonl", StoredReview),
    ],
)
def test_a_record_keeps_every_value(name, form):
    (record,) = read_rows(FIRST / name, form)
    assert holds(json.loads(msgspec.json.encode(record)), json.loads((FIRST / name).read_text()))


def test_a_baseline_still_accepts_its_finding(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = 'import os\nfrom flask import request\n\nos.system(request.args["command"])\n'
    Path("app.py").write_text(code)
    assert mendgate("review", "app.py").exit_code == 1
    assert mendgate("review", "app.py", "--baseline", FIRST / "baseline.json").exit_code == 0


def test_a_rule_file_still_finds_its_weakness(tmp_path):
    (path := tmp_path / "app.py").write_text("import acme\n\nacme.export([])\n")
    assert "CWE-778" in mendgate("review", path, "--rules", FIRST / "rules.toml").stdout


def test_an_evaluation_resumes_without_a_call(scripted, tmp_path):
    calls = scripted(lambda *_: "")
    shutil.copytree(FIRST / "eval-code", tmp_path / "eval-code")
    done = mendgate("eval", "code", FIRST / "tasks.jsonl", "--effort", "fast")
    assert (done.exit_code, calls) == (0, [])
    assert "1/1" in done.stdout


def test_a_feedback_log_replays():
    draft, repaired = read_log(FIRST / "log" / "full", ["times/2"], 1)["times/2"]
    assert draft.solution == scaler(0)
    assert "scale(777)" in repaired.feedback.execution


def test_trained_weights_still_fit_their_features():
    assert 0 < load_weights(FIRST / "judge.safetensors").probability(1) < 1
    shipped, stored = RewardModel().head, RewardModel(FIRST / "reward.safetensors").head
    assert stored["weights"].shape == shipped["weights"].shape
    adapter = Checkpoint(FIRST / "adapter")
    name, weight = "model.layers.0.self_attn.q_proj.weight", np.ones((576, 576))
    assert adapter.adapted(name, weight) is not weight
