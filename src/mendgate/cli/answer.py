"""An answer in the terminal: the reply, the diff from the first draft, and the evidence."""

from __future__ import annotations

from difflib import unified_diff

from rich.console import Console
from rich.segment import Segments
from rich.syntax import Syntax
from rich.text import Text

from mendgate.analysis import language_named
from mendgate.cli.findings import print_findings
from mendgate.cli.output import printable
from mendgate.extraction import snippets_in
from mendgate.pipeline import PROGRAM, code_by_path
from mendgate.types import Answer, Run

_STYLES = {"clean": "green", "findings": "red", "not_checked": "yellow", "refused": "red"}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which means findings."""
        raise BrokenPipeError


def print_answer(answer: Answer) -> None:
    console = _Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    _print_reply(console, printable(answer.reply.replace("\r\n", "\n")).rstrip())
    if answer.code != answer.draft:
        _heading(console, "Changes from the first draft")
        diff = unified_diff(answer.draft.split("\n"), answer.code.split("\n"), lineterm="", n=2)
        _print_code(console, _highlighted(printable("\n".join(list(diff)[2:])), "diff"))
    if answer.attempts or answer.not_checked:
        _heading(console, "Evidence")
        _print_evidence(console, answer)
    usage = answer.usage
    summary = (
        f"  repair rounds: {answer.rounds}, model calls: {usage.calls}, "
        f"tokens: {usage.prompt_tokens} in, {usage.completion_tokens} out"
    )
    status = Text(answer.status.replace("_", " "), f"bold {_STYLES[answer.status]}")
    console.print(Text.assemble("\n", status, (summary, "dim")))


def _print_reply(console: Console, reply: str) -> None:
    text = Text(reply)
    for snippet in snippets_in(reply, language_named):
        for block in snippet.blocks:
            for span in _highlighted(reply[block.start : block.end], snippet.language).spans:
                text.stylize(span.style, block.start + span.start, block.start + span.end)
    _print_code(console, text)


def _print_code(console: Console, code: Text) -> None:
    """Printed as `Text`, its tabs would become spaces, which breaks a makefile."""
    console.print(Segments(code.render(console, end="\n")))


def _print_evidence(console: Console, answer: Answer) -> None:
    for finding in answer.mended:
        _row(console, "mended", "green", f"CWE-{finding.cwe}: {finding.message}")
        for step in finding.trace:
            _row(console, "", "", f"draft line {step.line}: {step.message}", "dim")
    for critique in answer.critiques:
        _row(console, "critic", "blue", f"{critique.critic}: {' '.join(critique.text.split())}")
    for attempt in answer.attempts:
        if attempt.objection:
            _row(console, "rejected", "yellow", f"revision {attempt.round}: {attempt.objection}")
    _print_tests(console, answer.tests)
    _print_model_tests(console, answer.model_tests)
    for note in answer.notes:
        _row(console, "note", "dim", f"{note.path}:{note.line} {note.message}")
    for gap in answer.not_checked:
        _row(console, "not checked", "yellow", f"{gap.path}: {gap.reason}")
    if answer.findings:
        lines = {path: code.split("\n") for path, code in code_by_path(answer.reply).items()}
        lines[PROGRAM] = answer.code.split("\n")
        console.print()
        print_findings(
            console,
            answer.findings,
            lambda path, line: "".join(lines.get(path, [])[line - 1 : line]) or None,
        )
    elif answer.status == "clean":
        _row(console, "analyser", "green", "no findings")


def _print_tests(console: Console, run: Run) -> None:
    if run.total:
        style = "green" if run.passed == run.total else "red"
        label = "examples" if run.author == "request" else "tests"
        _row(console, label, style, f"{run.passed} of {run.total} pass ({run.backend})")
        for outcome in run.outcomes:
            if not outcome.passed:
                _row(console, "failed", "red", f"{outcome.name}: {outcome.detail}")
    elif run.backend:
        result = f"importing it stopped with {run.error}" if run.error else "it imports"
        _row(console, "sandbox", "dim", f"no tests were given; {result} ({run.backend})")
    elif run.not_run:
        _row(console, "sandbox", "yellow", f"not run: {run.not_run}")


def _print_model_tests(console: Console, run: Run) -> None:
    if run.total:
        score = f"{run.passed} of {run.total} pass; a model wrote them, so they may be wrong"
        _row(console, "model tests", "dim", score)
        for outcome in run.failures:
            _row(console, "", "", outcome.detail, "dim")


def _heading(console: Console, title: str) -> None:
    console.print(Text(f"\n{title}", "bold underline"))


def _row(console: Console, label: str, style: str, text: str, text_style: str = "") -> None:
    console.print(Text.assemble((f"{label:<12}", style), (printable(text), text_style)))


def _highlighted(code: str, language: str) -> Text:
    text = Syntax(code, language, theme="ansi_dark", tab_size=0).highlight(code)
    text.rstrip()
    return text
