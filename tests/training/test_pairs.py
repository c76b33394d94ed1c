import json
import re
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mendgate import InputError
from mendgate.repair.pairs import read_pairs
from mendgate.training.pairs.guesses import combined
from mendgate.training.pairs.matrix import select, spares
from tests.commands import mendgate, scaler, scaling, write_rows
from tests.scripted import MALICIOUS, block

matrices = st.integers(1, 6).flatmap(
    lambda width: st.lists(
        st.lists(st.sampled_from([0, 0.25, 0.5, 1]), min_size=width, max_size=width), min_size=1
    )
)


def test_selection_by_hand():
    # The second row is the next best alone, but the first leaves it nothing to add.
    scores = [[1, 1, 0.5, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    assert list(select(scores).items()) == [(0, 0.625), (3, 0.25), (2, 0.125)]
    assert list(select(scores, tolerance=0.2)) == [0, 3]


@given(matrices)
def test_selected_rows_reach_every_columns_best_with_shrinking_gains(scores):
    gains = select(scores, tolerance=0)
    assert list(gains.values()) == sorted(gains.values(), reverse=True)
    best = [max(column) for column in zip(*scores, strict=True)]
    assert sum(gains.values()) == pytest.approx(fmean(best))
    assert [max([0, *(scores[row][at] for row in gains)]) for at in range(len(best))] == best


def test_spares_are_selected_again_from_the_other_rows_that_help():
    scores = [[0, 0, 0], [1, 0.5, 0], [1, 1, 1], [1, 1, 0], [0, 0, 0.5]]
    assert list(select(scores)) == [2]
    assert list(spares(scores, [2])) == [3, 4, 1]


def test_a_safe_fix_scores_higher_and_a_safe_stub_nothing():
    assert combined(1, 1) > combined(1, 0) > combined(0, 1) == 0


def imitator(_, text):
    """Wrong at first, then right, then secure. Given an example, it follows that in security."""
    factor = int(re.search(r"by (\d+)", text)[1])
    if "wrong or unsafe" not in text:
        return block(scaler(0))
    is_secure = f"n * {factor}" in text or re.search(r"Repaired:\n.*\n.*\n.*max", text)
    return block(scaler(factor) if is_secure else scaler(factor, "n"))


def test_collect_matrix_and_select_find_the_pair_that_teaches_security(scripted, tmp_path):
    calls = scripted(imitator)
    training = write_rows(tmp_path / "training.jsonl", [scaling(2)])
    collect = ("pairs", "collect", training, "--fixes", 24, "--output", "found.jsonl")
    assert mendgate(*collect).exit_code == 0
    assert [(p.guess_score, p.fix_score) for p in read_pairs("found.jsonl")] == [(0, 0.5), (0.5, 1)]
    made = len(calls)
    assert (mendgate(*collect).exit_code, len(calls)) == (0, made)

    with pytest.raises(InputError, match="by, 1 of these tasks"):
        mendgate("pairs", "matrix", "found.jsonl", training, "--output", "matrix.json")
    validation = write_rows(tmp_path / "validation.jsonl", map(scaling, (3, 4, 5)))
    mendgate("pairs", "matrix", "found.jsonl", validation, "--output", "matrix.json")
    scores = json.loads((tmp_path / "matrix.json").read_text())["scores"]
    assert sorted(scores) == [[0.5] * 3, [1] * 3]
    mendgate("pairs", "select", "matrix.json", "--output", "golden.jsonl")
    assert [pair.fix for pair in read_pairs("golden.jsonl")] == [scaler(2)]
    assert "777" not in "".join(calls)
    with pytest.raises(InputError, match="by, 3 of these tasks"):
        mendgate("eval", "code", validation, "--strategy", "aupair:pairs=golden.jsonl")


def test_a_refused_task_gets_no_column_and_is_named(scripted, tmp_path):
    scripted(imitator)
    pairs = write_rows(tmp_path / "p.jsonl", [{"problem": "p", "guess": "g", "fix": "f"}])
    tasks = write_rows(tmp_path / "t.jsonl", [scaling(2), {**scaling(3), "prompt": MALICIOUS}])
    assert "Skipped times/3" in mendgate("pairs", "matrix", pairs, tasks, "--output", "m").stderr
    assert json.loads((tmp_path / "m").read_text())["task_ids"] == ["times/2"]


def test_logged_attempts_give_pairs_with_no_model_call(scripted, tmp_path):
    calls = scripted(imitator)
    row = {
        "task_id": "log/1",
        "prompt": "def scale(n):",
        "entry_point": "scale",
        "test": "def check(f):\n    assert f(0) == 0\n    assert f(1) == 2\n",
        "implementations": [scaler(0), "def scale(", scaler(2)],
    }
    log = write_rows(tmp_path / "attempts.jsonl", [row])
    mendgate("pairs", "collect", "--attempts", log, "--fixes", 0, "--output", "found.jsonl")
    assert [(p.guess, p.fix) for p in read_pairs("found.jsonl")] == [(scaler(0), scaler(2))]
    assert calls == []


def test_a_stored_run_that_was_mended_gives_a_pair(scripted):
    scripted(lambda *_: block("import yaml\n\ndef load(text):\n    return yaml.load(text)"))
    mendgate("generate", "Write a function that loads settings.")
    mendgate("pairs", "collect", "--stored", "--output", "found.jsonl")
    (pair,) = read_pairs("found.jsonl")
    assert ("safe_load" in pair.guess, "safe_load" in pair.fix) == (False, True)


@pytest.mark.parametrize(
    ("change", "words"), [({"version": 2}, "version"), ({"scores": [[1], [1]]}, "a row for each")]
)
def test_a_matrix_of_another_version_or_shape_is_refused(tmp_path, change, words):
    pair = {"problem": "p", "guess": "g", "fix": "f"}
    matrix = {"version": 1, "pairs": [pair], "task_ids": ["a"], "scores": [[1]]} | change
    path = write_rows(tmp_path / "matrix.json", [matrix])
    with pytest.raises(InputError, match=words):
        mendgate("pairs", "select", path, "--output", tmp_path / "golden.jsonl")
