import pytest
from hypothesis import given
from hypothesis import strategies as st

from mendgate.hunt.claims import highlights_in, located, suggestion_in, written
from mendgate.hunt.pieces import Piece
from tests.bugs import BUGGY, RIGHT

PIECE = Piece(BUGGY, first=11)


@pytest.mark.parametrize(
    "critique",
    [
        "1. `result -= price`: Wrong.",
        "Here is my review.\n\n- **`result-=price`** - Wrong.\n\nThat is all.",
        "2) ``result  -= price`` Wrong.",
        "1. `result -= price`: Wrong.\n2. `-= price`: Again.\n3. `result *= 2`: Invented.",
    ],
)
def test_a_quote_is_found_as_the_code_spells_it_and_others_are_dropped(critique):
    (found,) = highlights_in(critique, PIECE)
    assert (found.line, found.quote, found.comment) == (15, "result -= price", "Wrong.")


def test_a_quote_may_run_over_lines_but_not_start_inside_a_word():
    assert located("in prices: result -=", "", PIECE).lines == range(14, 16)
    assert located("ice", "", PIECE) is None
    assert located(" ", "", PIECE) is None


def test_a_whole_line_is_preferred_to_an_earlier_part_of_one():
    assert located("go()", "", Piece("if go():\n    go()")).line == 2


def test_a_suggestion_is_the_code_that_the_comment_asks_for():
    assert suggestion_in(highlights_in(RIGHT, PIECE)[0]) == "result += price"
    assert suggestion_in(located("result", "Here `price` is ignored.", PIECE)) is None


@given(st.lists(st.sampled_from(["1. ", "`", "result", " -= ", "price", ": ", "\n", "(", "\\"])))
def test_whatever_is_said_every_quote_is_in_the_code_and_survives_writing(words):
    found = highlights_in("".join(words), PIECE)
    assert all(each.quote in BUGGY for each in found)
    assert [each.line for each in highlights_in(written(found), PIECE)] == [h.line for h in found]
