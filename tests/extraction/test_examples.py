import pytest
from hypothesis import given
from hypothesis import strategies as st

from mendgate.extraction.examples import calls_in, examples_in


def asserts(text):
    return [each.assertion.strip() for each in examples_in(text, ["f"])]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (">>> f(1, [2])\n    'a'\n", "f(1, [2]) == 'a'"),
        ("For example, `f(2)` should return `4`.", "f(2) == 4"),
        ("* f('a)') -> True", "f('a)') == True"),
        ("f(x=1) => [1, 2], and so on", "f(x=1) == [1, 2]"),
        ("assert f(3) == None", "f(3) == None"),
        ("so that f(2) = 8.", "f(2) == 8"),
        ("f(1) == 0.333", "round(f(1), 3) == 0.333"),
        ('>>> f(1)\n2\n"""', "f(1) == 2"),
    ],
)
def test_an_example_becomes_an_assert(text, wanted):
    assert asserts(text) == [f"assert {wanted}"]


@pytest.mark.parametrize(
    "text",
    [
        "f(2) returns 5, which is the bug",
        "Currently f(2) -> 5. Fix it.",
        "`f(2) == 5` is wrong",
        "I get\n```\n>>> f(2)\n5\n```",
        ">>> f()\n1\n>>> f()\n2",
        ">>> f(2)\n1\n2",
        "f(1000) -> 1,000",
        "def f() -> None:",
        "if f(1) == 2:",
        "f(n) == n * 2",
        "f(1) == 2 + k",
        "g(1) == 2",
        "f(print(1)) == 2",
        ">>> f(1)\n[1, ...]",
    ],
)
def test_what_is_not_a_settled_example_is_left_alone(text):
    assert asserts(text) == []


@given(st.lists(st.sampled_from(["f(", ")", "1", "'", "==", ">>> ", "\n", "[", "]", ",", "0.5"])))
def test_any_text_gives_only_valid_asserts(pieces):
    assert all(compile(line, "example", "exec") for line in asserts("".join(pieces)))


def test_a_call_that_python_would_not_compile_is_left_out():
    assert calls_in("f(end=1, end=2)\nf(__debug__=1)\nf(end=3)", ["f"]) == ["f(end=3)"]
    assert asserts("f(end=1, end=2) == 3") == []
