"""A long run whose folder or call cache is damaged, or whose disk is full."""

import asyncio
from dataclasses import dataclass

import pytest

from mendgate import FunctionModel, InputError, Message, Sampling
from mendgate.jobs import Journal, Runner
from mendgate.models.cached import CachedModel
from tests.disk import full_disk

DAMAGE = [b"", b'{"replies": [{"te', b'"\xff"', b'{"replies": [{"text": "\xff"}]}', b"\0" * 64]


@dataclass(frozen=True)
class Shout:
    word: str


def shout(folder, *words, settings=None):
    """The results, and the words that were worked on."""
    done, journal = [], Journal(folder)

    async def do(job):
        done.append(job.word)
        return job.word.upper()

    with journal.held(settings or {}):
        return asyncio.run(Runner(do, journal, 1).run("words", [*map(Shout, words)], str)), done


def ask(folder, reply):
    model = CachedModel(FunctionModel(lambda _: reply), folder)
    return asyncio.run(model.complete([Message("user", "Hello.")], Sampling())).reply.text


@pytest.mark.parametrize("damage", DAMAGE)
def test_only_a_damaged_job_is_done_again(tmp_path, damage):
    shout(tmp_path, "a")
    (result,) = (tmp_path / "jobs").iterdir()
    shout(tmp_path, "b")
    result.write_bytes(damage)
    assert shout(tmp_path, "a", "b") == (["A", "B"], ["a"])


def test_a_damaged_plan_says_how_to_resume(tmp_path):
    shout(tmp_path, "a")
    (tmp_path / "run.json").write_text('{"version": 1, "sett')
    with pytest.raises(InputError, match=r"run\.json.*delete that file to resume"):
        shout(tmp_path, "a")
    (tmp_path / "run.json").unlink()
    assert shout(tmp_path, "a", "b") == (["A", "B"], ["b"])


def test_a_run_that_finished_nothing_binds_no_one(tmp_path):
    shout(tmp_path, settings={"model": "mistyped"})
    (tmp_path / "jobs" / ".left.by.a.kill.partial").touch()
    assert shout(tmp_path, "a", settings={"model": "right"}) == (["A"], ["a"])


def test_a_full_disk_stops_the_run_and_loses_no_finished_job(tmp_path):
    shout(tmp_path, "a")
    with full_disk(), pytest.raises(InputError, match=r"Cannot write .*jobs.*too large"):
        shout(tmp_path, "a", "b")
    assert shout(tmp_path, "a", "b") == (["A", "B"], ["b"])


@pytest.mark.parametrize("damage", [*DAMAGE, b'{"replies": []}'])
def test_a_damaged_call_is_made_again_and_kept(tmp_path, damage):
    ask(tmp_path, "first")
    next(tmp_path.rglob("*.json")).write_bytes(damage)
    assert [ask(tmp_path, "second"), ask(tmp_path, "third")] == ["second", "second"]


def test_a_cache_that_cannot_be_used_is_named(tmp_path):
    with full_disk(), pytest.raises(InputError, match=r"Cannot write .*calls.*too large"):
        ask(tmp_path / "calls", "first")
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"Cannot read .*file.*Not a directory"):
        ask(tmp_path / "file", "first")
