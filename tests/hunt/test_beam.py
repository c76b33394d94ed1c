import re
from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mendgate import Completion, FunctionModel, Highlight, Reply, Settings
from mendgate.hunt import CriticSettings
from mendgate.hunt.beam import Beam, best_of
from mendgate.hunt.pieces import Piece
from mendgate.parts import Parts
from tests.bugs import BUGGY

pytestmark = pytest.mark.anyio

PIECE = Piece("\n".join(f"x{n} = 0" for n in range(1, 41)))


async def by_line(piece, highlights):
    return [replace(each, reward=each.line) for each in highlights]


class Forced:
    """Each sample quotes a line that none has quoted before."""

    name = "forced"

    def __init__(self):
        self.prefixes, self._lines = [], count(1)

    async def complete(self, messages, sampling, on_text=None):
        self.prefixes.append(sampling.prefix)
        texts = (f"{sampling.prefix}x{next(self._lines)} = 0`: Bad." for _ in range(sampling.n))
        return Completion(tuple(map(Reply, texts)))


async def test_the_papers_beam_gives_28_candidates_and_extends_the_best_two():
    model = Forced()
    beam = Beam(model, by_line, CriticSettings(samples=4, keep=2, depth=4), obeys_prefix=True)
    candidates = await beam.candidates(PIECE)
    assert sorted(map(len, candidates)) == [1] * 4 + [2] * 8 + [3] * 8 + [4] * 8
    assert model.prefixes[:3] == ["1. `", "1. `x4 = 0`: Bad.\n2. `", "1. `x3 = 0`: Bad.\n2. `"]
    assert [each.line for each in best_of(candidates, 0)] == [3, 11, 19, 28]


async def test_a_model_that_takes_no_prefix_is_shown_its_highlights_and_asked_for_another():
    def answer(messages):
        number = re.search(r"Start with: (\d)", messages[-1].content)[1]
        assert number == "1" or messages[-2].content == "1. `x1 = 0`: Bad.\n"
        return f"Sure.\n1. `x1 = 0`: Bad.\n{number}. `x{number} = 0`: Bad.\n\nThat is all."

    beam = Beam(FunctionModel(answer), by_line, CriticSettings(), obeys_prefix=False)
    assert [[h.line for h in each] for each in await beam.candidates(PIECE)] == [[1], [1, 2]]


@given(st.lists(st.lists(st.integers(-5, 5), max_size=4)), st.integers(-6, 6), st.integers(1, 6))
def test_more_thoroughness_never_gives_fewer_highlights(rewards, modifier, more):
    one = Highlight(line=1, end_line=1, quote="", comment="")
    candidates = [tuple(replace(one, reward=r) for r in each) for each in rewards]
    assert len(best_of(candidates, modifier)) <= len(best_of(candidates, modifier + more))


@pytest.mark.usefixtures("warm_reward")
async def test_a_real_model_is_forced_to_quote():
    parts = Parts(Settings(model="hf:HuggingFaceTB/SmolLM2-135M-Instruct"))
    try:
        candidates = await parts.hunter(CriticSettings(samples=8)).beam.candidates(Piece(BUGGY))
    finally:
        await parts.aclose()
    assert candidates
    assert all(each.quote in BUGGY for candidate in candidates for each in candidate)
