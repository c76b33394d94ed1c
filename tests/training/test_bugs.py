"""Tampering, and what is trained on tampers."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from mendgate import Highlight, InputError, MendgateError, ModelError
from mendgate.files import read_rows
from mendgate.hunt.claims import highlights_in
from mendgate.hunt.pieces import Piece
from mendgate.hunt.reward import RewardModel
from mendgate.models.embedded.checkpoint import Checkpoint
from mendgate.sandbox import open_sandbox, parse_suite
from mendgate.training.bugs.records import Bug
from tests.bugs import BUGGY, CORRECT, FAULTY_LINE, RIGHT, TESTS
from tests.commands import mendgate, write_rows

pytestmark = pytest.mark.usefixtures("warm_reward")

GREETING = "import html\n\ndef greet(name):\n    return '<p>' + html.escape(name)\n"
SWAP = "Line: `result += price`\nChanged: `result -= price`\nBug: It subtracts."


@pytest.fixture
def tamper(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*options, code=CORRECT, tests=TESTS):
        Path("shop.py").write_text(code)
        Path("checks.py").write_text(tests)
        mendgate("tamper", "shop.py", "--tests=checks.py", "--output=out.jsonl", *options)
        assert Path("shop.py").read_text() == code
        return read_rows(Path("out.jsonl"), Bug)

    return run


def on(first, last):
    return Highlight(line=first, end_line=last, quote="", comment="")


def test_each_tamper_fails_a_test_and_records_where_and_what(tamper):
    bugs = tamper("--each=4")
    assert len({bug.code for bug in bugs}) == 4
    with open_sandbox() as sandbox:
        for bug in bugs:
            run = sandbox.run(bug.code, parse_suite(TESTS, "tests.py"))
            assert bug.failure in [failure.detail for failure in run.failures]
            assert bug.touches([bug.line])
            assert bug.description


def test_a_defence_is_taken_away_first(tamper):
    tests = "assert greet('a') == '<p>a'\nassert '<b' not in greet('<b')\n"
    (bug,) = tamper("--each=1", code=GREETING, tests=tests)
    assert (bug.kind, bug.line, "escape" in bug.code) == ("security", 4, False)


def test_code_that_already_fails_is_refused(tamper):
    with pytest.raises(InputError, match=r"must pass its tests.*expected 7"):
        tamper(code=BUGGY)


def test_a_models_tamper_counts_only_if_a_test_fails(tamper, scripted):
    replies = iter([SWAP.replace("-= price", "= result + price"), "I would rather not.", SWAP])
    scripted(lambda *_: next(replies))
    (bug,) = tamper("--by=model", "--each=1")
    assert (bug.code, bug.origin, bug.line) == (BUGGY, "model", FAULTY_LINE)
    assert bug.description == "It subtracts. It should be `result += price`."


@pytest.mark.parametrize("misses", [0, 1])
def test_an_adversarial_tamper_is_missed_once_in_three(tamper, scripted, misses):
    critiques = iter([RIGHT] * (3 - misses) + ["NO PROBLEMS"] * misses)
    scripted(lambda _, text: SWAP if "We are testing" in text else next(critiques))
    if misses:
        assert len(tamper("--by=model", "--each=1", "--adversarial")) == 1
    else:
        with pytest.raises(MendgateError, match="No subtle change"):
            tamper("--by=model", "--each=1", "--adversarial")


def test_a_bug_is_located_by_a_narrow_highlight_on_a_line_that_its_fix_changes():
    bug = Bug(problem="", code=BUGGY, correct=CORRECT.replace("costs.", "is.").replace(" = ", "="))
    assert [bug.is_located_by([on(*lines)]) for lines in ((5, 5), (4, 5), (3, 6), (2, 3))] == [
        True,
        True,
        False,
        False,
    ]
    missing = replace(bug, code=CORRECT.replace("    result = shipping\n", ""))
    assert [line for line in range(1, 6) if missing.touches([line])] == [1, 3]


@pytest.mark.anyio
async def test_the_shipped_reward_prefers_the_critique_that_names_the_bug():
    piece = Piece(BUGGY)
    decoy = "2. `result = shipping`: It is the wrong start. It should be `result = prices`."
    right, wrong = await RewardModel().score(piece, highlights_in(f"{RIGHT}\n{decoy}", piece))
    assert right.reward > max(0, wrong.reward)


def test_a_reward_model_learns_what_reviewers_keep(tmp_path, monkeypatch):
    """These reviewers keep comments on a function's first line, which the shipped model scorns."""
    monkeypatch.chdir(tmp_path)

    def review(number):
        lines = [f"def f{number}(a):", f"return a - {number}"]
        comments = [
            {"line": at, "end_line": at, "quote": text, "comment": "Bad.", "decision": decision}
            for at, text, decision in zip((1, 2), lines, ("kept", "removed"), strict=True)
        ]
        code = "\n    ".join(lines)
        return {"id": str(number), "language": "python", "code": code, "comments": comments}

    export = write_rows(tmp_path / "reviews.jsonl", map(review, range(8)))
    mendgate("train", "reward", f"--reviews={export}", "--output=own.safetensors")
    piece, pair = (
        Piece("def g(b):\n    return b - 9"),
        "1. `def g(b):`: No.\n2. `return b - 9`: No.",
    )
    features = RewardModel().features(piece, highlights_in(pair, piece))
    assert (features @ RewardModel("own.safetensors").head["weights"]).argmax() == 0
    assert (features @ RewardModel().head["weights"]).argmax() == 1
    Path("own.safetensors").write_bytes(Path("own.safetensors").read_bytes()[:-2] + b"xx")
    with pytest.raises(ModelError, match="damaged"):
        assert RewardModel("own.safetensors").head


def test_held_out_problems_are_never_trained_on(tmp_path):
    bugs = [Bug(problem=f"MBPP/{n}", code=BUGGY, correct=CORRECT) for n in range(40)]
    held = write_rows(tmp_path / "held.jsonl", [vars(bug) for bug in bugs if bug.is_held_out])
    for trained, complaint in (("reward", "0 pairs"), ("critic", "no bug to learn from")):
        with pytest.raises(InputError, match=complaint):
            mendgate("train", trained, f"--tampers={held}", f"--output={tmp_path / 'out'}")


def test_a_critic_is_tuned_on_tampers_and_then_against_the_reward(tamper, tmp_path):
    """On the first two layers of the smallest model, which takes seconds."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    source = Checkpoint("HuggingFaceTB/SmolLM2-135M-Instruct").weight_files()[0].parent
    AutoModelForCausalLM.from_pretrained(source, num_hidden_layers=2).save_pretrained("base")
    AutoTokenizer.from_pretrained(source).save_pretrained("base")
    tamper("--each=4")
    options = ("--tampers=out.jsonl", "--base=base", "--steps=2", "--reward-steps=1")
    ran = mendgate("train", "critic", *options, "--output=critic")
    assert "step 2 of 2, loss" in ran.stderr
    assert "step 1 of 1, mean reward" in ran.stderr
    tuned = Checkpoint(tmp_path / "critic")
    assert tuned.identity != Checkpoint(tmp_path / "base").identity
    assert json.loads(Path("critic/adapter_config.json").read_text())["peft_type"] == "LORA"
