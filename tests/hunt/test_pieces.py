import pytest

from mendgate.hunt import Program
from mendgate.hunt.pieces import PIECE_BYTES, pieces_of

PYTHON = "".join(f"def step{n}(x):\n    return step{n - 1}(x) + {n}\n\n\n" for n in range(1, 300))
METHODS = "".join(
    f"    int step{n}(int x) {{\n        return x + {n};\n    }}\n" for n in range(200)
)
LONG = "def run(x):\n" + "".join(f"    x += {n}\n" for n in range(900))


@pytest.mark.parametrize(
    ("code", "language"),
    [(PYTHON, "python"), (LONG, "python"), (f"class Steps {{\n{METHODS}}}\n", "java")],
    ids=["functions", "one function", "methods"],
)
def test_a_large_file_is_covered_once_by_pieces_that_fit(code, language):
    pieces, too_long = pieces_of(Program(code, language))
    covered = [line for piece in pieces for line in piece.lines]
    assert (too_long, len(covered)) == ([], len(set(covered)))
    assert {n for n, text in enumerate(code.split("\n"), 1) if "+" in text} <= set(covered)
    assert all(len(piece.text) <= PIECE_BYTES for piece in pieces)
    assert code.split("(")[0].split()[0] in pieces[-1].context


def test_a_line_too_long_for_any_piece_is_listed():
    pieces, too_long = pieces_of(Program(f"a = 1\nb = [{'1, ' * 2000}]\nc = 2\n"))
    assert ([piece.text for piece in pieces], too_long) == (["a = 1", "c = 2"], [range(2, 3)])


def test_a_diff_gets_the_changed_function_with_those_that_it_calls():
    (piece,), _ = pieces_of(Program(PYTHON, changed=frozenset({18})))
    assert piece.text.startswith("def step5(")
    assert piece.context == "def step4(x):\n    return step3(x) + 4"


def test_another_files_functions_are_context_but_its_constants_are_not():
    other = "KEY = 'abc'\n\ndef rate():\n    return 2\n\ndef unused():\n    pass\n"
    code = "import os\nfrom rates import KEY, rate\n\ndef cost(n):\n    return n * rate(), KEY\n"
    (piece,), _ = pieces_of(Program(code, neighbours={"rates.py": other}))
    assert piece.context == "from rates import KEY, rate\n# rates.py\ndef rate():\n    return 2"
