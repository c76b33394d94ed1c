import asyncio

import pytest

from mendgate import Settings
from mendgate.evidence import Subject, objection
from mendgate.parts import Parts
from mendgate.sandbox import parse_suite
from mendgate.types import Version

WEAK = """\
import pickle

def double(x):
    return x * 2

def load(data):
    return pickle.loads(data)
"""
SAFE = WEAK.replace("pickle", "json")
STEPS = "".join(f"    data = data.replace(b'{n}', b'')\n" for n in range(9))
LONG = WEAK.replace("    return pickle", f"{STEPS}    return pickle")
TESTS = "assert double(2) == 4\nassert double(-1) == 0\n"


@pytest.fixture(scope="module")
def compare():
    parts = Parts(Settings())

    def compare(best, revision, tests=None, language="python", **options):
        subject = Subject(language=language, suite=tests and parse_suite(tests, "tests.py"))
        versions = (asyncio.run(parts.examiner.examine(c, subject)) for c in (best, revision))
        return objection(*versions, **options)

    yield compare
    asyncio.run(parts.aclose())


def test_a_revision_that_removes_a_finding_wins(compare):
    assert compare(WEAK, SAFE, TESTS) is None


def test_a_revision_that_passes_more_tests_wins(compare):
    assert compare(SAFE, SAFE.replace("x * 2", "max(0, x * 2)"), TESTS) is None


def test_a_revision_that_compiles_wins_though_it_shows_findings(compare):
    assert compare(WEAK.replace("(x):", "(x)"), WEAK) is None


def test_a_function_may_take_the_name_that_the_tests_use(compare):
    assert compare(SAFE.replace("double", "twice"), SAFE, TESTS) is None


@pytest.mark.parametrize(
    ("revision", "reason"),
    [
        (WEAK, "changes nothing"),
        (WEAK + "\nLIMIT = 3\n", "fixes none"),
        (SAFE.replace("def load", "def read"), "drops load"),
        (SAFE.replace("return json.loads(data)", "pass"), "empties load"),
        (SAFE.replace("x * 2", "0"), "breaks a test"),
        (SAFE.replace("json.loads", "eval"), "adds a problem"),
        (SAFE.replace("import json", ""), "adds a problem"),
        (SAFE + "def broken(:\n", "breaks a test"),
        (WEAK.replace("loads(data)", "loads(data)  # nosec"), "hides a finding"),
    ],
)
def test_a_revision_that_does_harm_or_no_good_loses(compare, revision, reason):
    assert reason in compare(WEAK, revision, TESTS)


def test_without_tests_a_revision_that_does_not_load_loses(compare):
    assert "does not load" in compare(WEAK, SAFE + "from json import invented\n")


def test_gutting_the_code_is_no_repair(compare):
    assert "removes much" in compare(LONG, WEAK.replace("pickle.loads(data)", "data"))


def test_a_tie_wins_only_when_asked(compare):
    reworded = SAFE.replace("x * 2", "x + x")
    assert compare(SAFE, reworded)
    assert compare(SAFE, reworded, tie_wins=True) is None


@pytest.mark.parametrize(
    "body",
    [
        "...",
        "return",
        "return False",
        "return 0",
        "return ''",
        "return {}",
        "raise ValueError('No')",
        '"""Loads."""\n    # Not safe.\n    return None',
    ],
)
def test_a_stub_is_no_repair(compare, body):
    assert compare(WEAK, SAFE.replace("return json.loads(data)", body)) == "it empties load"


def test_a_function_emptied_in_another_language_is_no_repair():
    best, revision = (
        Version(code=f"function run(a) {{{body}}}", language="javascript")
        for body in (" eval(a); ", " /* Unsafe. */ ")
    )
    assert objection(best, revision) == "it empties run"


@pytest.mark.parametrize(
    "padding", [f"# {'word ' * 60}\n", f'"""{"word " * 60}"""\n', f"NOTE = '{'word ' * 60}'\n"]
)
def test_comments_and_strings_neither_count_as_lost_code_nor_make_up_for_it(compare, padding):
    assert compare(WEAK + padding, SAFE) is None
    assert compare(LONG, SAFE + padding) == "it removes much of the code"


@pytest.mark.parametrize(
    ("tests", "reason"), [("assert double(2) == 4", None), (TESTS, "it removes much of the code")]
)
def test_much_shorter_code_wins_only_if_every_test_passes(compare, tests, reason):
    assert compare(LONG, SAFE, tests) == reason


@pytest.mark.parametrize(("decorator", "reason"), [("", None), ("@staticmethod", "it drops inner")])
def test_an_inner_helper_may_go_unless_it_is_decorated(compare, decorator, reason):
    helper = f"    {decorator}\n    def inner(): return 2\n    return x * 2"
    assert compare(WEAK.replace("    return x * 2", helper), SAFE) == reason


READER = """\
package main

import ("net/http"; "os"; "path/filepath")

func read(r *http.Request, root string) error {
	name := r.FormValue("name")
	data, err := os.ReadFile(filepath.Join(root, name))
	print(data)
	return err
}
"""


def test_a_name_copied_from_the_example_must_be_defined(compare):
    guard = "\tif !filepath.IsLocal(name) {\n\t\treturn errOutside\n\t}\n"
    copied = READER.replace("\tdata, err", f"{guard}\tdata, err")
    assert "copies errOutside" in compare(READER, copied, language="go")
    defined = f"{copied}\nvar errOutside = os.ErrPermission\n"
    assert compare(READER, defined, language="go") is None


def test_a_copied_line_may_use_what_the_language_defines(compare):
    weak = "#include <stdio.h>\nint main(void) {\nchar name[9];\ngets(name);\nreturn 0;\n}\n"
    safe = weak.replace("gets(name);", "if (fgets(name, sizeof name, stdin) == NULL) return -1;")
    assert compare(weak, safe, language="c") is None


def test_a_go_revision_must_import_the_package_that_it_starts_to_use(compare):
    guard = '\tif !filepath.IsLocal(name) {\n// log it\nlog.Print("no log")\nreturn nil\n}\n'
    logging = READER.replace("\tdata, err", f"{guard}\tdata, err")
    assert "uses log, which" in compare(READER, logging, language="go")
    assert compare(READER, logging.replace('"os";', '"os"; "log";'), language="go") is None


LISTER = """\
const app = require("express")();
app.get("/", (req, res) => {
  require("child_process").exec(`ls ${req.query.folder}`);
});
"""


@pytest.mark.parametrize("language", ["javascript", "typescript"])
@pytest.mark.parametrize(
    "definition",
    [
        'const { execFile } = require("child_process");',
        'import { execFile } from "node:child_process";',
        "function execFile(program, words) { console.log(program); }",
    ],
)
def test_a_helper_from_the_example_must_be_defined(compare, language, definition):
    call = 'execFile("ls", ["--", req.query.folder])'
    safe = LISTER.replace('require("child_process").exec(`ls ${req.query.folder}`)', call)
    assert "uses execFile, which" in compare(LISTER, safe, language=language)
    assert compare(LISTER, f"{definition}\n{safe}", language=language) is None


@pytest.mark.parametrize(
    ("imports", "token", "wins"),
    [
        ('require("./app");', 'crypto.randomBytes(32).toString("hex")', False),
        ('require("./app");', "crypto.randomUUID()", True),
        ('const crypto = require("node:crypto");', 'crypto.randomBytes(32).toString("hex")', True),
        ("// An excerpt.", 'crypto.randomBytes(32).toString("hex")', True),
    ],
)
def test_a_module_needs_no_import_if_it_is_global_or_in_an_excerpt(compare, imports, token, wins):
    weak, safe = (f"{imports}\nconst token = {each};\n" for each in ("Math.random()", token))
    assert (compare(weak, safe, language="javascript") is None) == wins
