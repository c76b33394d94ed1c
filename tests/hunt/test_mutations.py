import pytest

from mendgate.hunt.mutations import mutations_of


def variants(line):
    code = f'def f(a, b):\n    """A doc."""\n    {line}\n    pass\n'
    return {each.after.strip(): each for each in mutations_of(code)}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("return a < b", "return a <= b"),
        ("return (a) + (b)", "return (a) - (b)"),
        ("return 'é', min(a, b)", "return 'é', max(a, b)"),
        ("return a[b]", "return a[b - 1]"),
        ("return g(a, b)", "return g(b, a)"),
        ("a += b", "a = b"),
        ("return a.lower()", "return a.upper()"),
        ("return abs(a - b)", "return a - b"),
        ("assert a", "assert not a"),
        ("return a, 0", "return a, 1"),
    ],
)
def test_a_mutation_that_puts_a_bug_in_has_one_that_takes_it_out(one, other):
    assert other in variants(one)
    assert one in variants(other)


@pytest.mark.parametrize(
    ("line", "weak"),
    [
        ("return html.escape(a)", "return a"),
        ("return ast.literal_eval(a)", "return eval(a)"),
        ("if a < 0: raise ValueError", ""),
    ],
)
def test_taking_away_a_defence_is_marked(line, weak):
    assert variants(line)[weak].weakens


def test_docstrings_and_code_that_does_not_parse_are_left_alone():
    assert {each.lines.start for each in variants("return a").values()} == {3}
    assert mutations_of("def f(:\n") == []
