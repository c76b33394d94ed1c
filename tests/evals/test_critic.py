import json
import math
import re
from pathlib import Path

import pytest

from mendgate.evals.critic.elo import ratings
from mendgate.training.bugs import public
from tests.bugs import BUGGY, CORRECT, RIGHT, TESTS, WRONG
from tests.commands import mendgate, write_rows


def test_three_wins_in_four_are_worth_191_points_and_two_ties_are_a_win_and_a_loss():
    win, loss, tie = ({"a": 1, "b": 0}, {"a": 0, "b": 1}, {"a": 1, "b": 1})
    by_wins, by_ties = ratings([win, win, win, loss] * 100), ratings([win, win, tie, tie] * 100)
    lead = by_wins["a"].value - by_wins["b"].value
    assert lead == pytest.approx(400 * math.log10(3), abs=3)
    assert by_ties["a"].value == pytest.approx(by_wins["a"].value)
    assert by_wins["a"].low < by_ties["a"].low < by_ties["a"].value < by_ties["a"].high


def test_a_critic_that_never_loses_has_a_finite_rating():
    assert 0 < ratings([{"a": 1, "b": 0}] * 5)["a"].value < 1000


@pytest.mark.usefixtures("warm_reward")
def test_each_critic_is_scored_on_bugs_and_on_their_correct_twins(scripted, tmp_path):
    calls = scripted(lambda _, text: RIGHT if "Start with" in text else WRONG)
    bug = {"problem": "shop", "code": BUGGY, "correct": CORRECT, "tests": TESTS}
    rows = write_rows(tmp_path / "bugs.jsonl", [bug])
    rated = [
        {"author": a, "comments": [], "rating": {"overall": n}}
        for a, n in (("beam", 6), ("prompted", 2))
    ]
    people = write_rows(
        tmp_path / "people.jsonl", [{"language": "python", "code": "x", "critiques": rated}]
    )
    arguments = ("eval", "critic", f"--tampers={rows}", f"--reviews={people}")
    report = mendgate(*arguments).stdout

    def row(name):
        return re.findall(r"(\d)/1", re.search(f"(?m)^{name} .*", report)[0])

    assert row("one prompted critique") == ["0", "1"]
    assert row("beam and evidence, with tests") == row("proven only, with tests") == ["1", "0"]
    assert row("proven only, no tests") == ["0", "0"]
    assert re.search(r"(?m)^\+10 +1, 0", report)
    assert re.search(r"blind ratings of 1 .*\n.*\nbeam +\+\d+", report)
    assert "data:image/svg+xml" in Path("eval-critic/report.html").read_text()
    made = len(calls)
    assert (mendgate(*arguments).stdout, len(calls)) == (report, made)


def test_a_description_after_the_code_is_given_to_both_versions(tmp_path):
    for folder, text in (
        ("python_programs/total.py", f'{BUGGY}\n"""Adds up."""\n'),
        ("correct_python_programs/total.py", f'\n{CORRECT}\n"""Another solution."""\n'),
        ("json_testcases/total.json", json.dumps([[[1, 2], 4], 7]) + "\n"),
    ):
        (tmp_path / folder).parent.mkdir()
        (tmp_path / folder).write_text(text)
    (bug,) = public.quixbugs(tmp_path)
    assert bug.code.replace("-=", "+=") == bug.correct == f'{CORRECT}\n\n"""Adds up."""\n'
    assert "assert plain(total([1, 2], 4)) == plain(7)" in bug.tests
