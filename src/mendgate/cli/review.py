"""`mendgate review`: the analyser, and the bug critic, on existing code."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from mendgate import config
from mendgate.cli import options
from mendgate.errors import InputError
from mendgate.types import Level

app = typer.Typer(add_completion=False)


@app.command()
def review(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Files and folders, or - for standard input. The working folder by default.",
            readable=False,
        ),
    ] = None,
    form: Annotated[
        Literal["text", "json", "sarif"], Option("--format", help="How to write the report.")
    ] = "text",
    output: Annotated[
        Path | None, Option(help="Write the report to this file, and show it as text.")
    ] = None,
    diff: Annotated[
        bool,
        Option("--diff", help="Report only on changes: those in the given diffs, or else git's."),
    ] = False,
    base: Annotated[
        str | None, Option(metavar="REV", help="The commit that --diff compares with: HEAD.")
    ] = None,
    language: Annotated[str | None, Option(help="The language of standard input.")] = None,
    stdin_name: Annotated[str | None, Option(help="The file name of standard input.")] = None,
    severity: Annotated[Level | None, Option(help="The lowest severity shown: medium.")] = None,
    confidence: Annotated[Level | None, Option(help="The lowest confidence shown: medium.")] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Skip paths, as .gitignore would.")
    ] = None,
    rules: Annotated[list[str] | None, Option(metavar="FILE", help="Add your own rules.")] = None,
    baseline: Annotated[
        str | None, Option(metavar="FILE", help="Hide the findings that this file accepts.")
    ] = None,
    write_baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Accept every current finding into this file.")
    ] = None,
    suppressions: Annotated[
        bool | None, Option(help="Obey `mendgate: ignore` and `nosec` comments: yes.")
    ] = None,
    missing_packages: Annotated[
        bool | None, Option(help="Report imports of Python packages that are not installed: no.")
    ] = None,
    jobs: Annotated[int | None, Option(help="The most processes to use: one a core.")] = None,
    critic: Annotated[bool, Option("--critic", help="Also have a model look for bugs.")] = False,
    thoroughness: Annotated[
        float | None, Option(help="Above 0, the critic voices more doubts; below, fewer.")
    ] = None,
    tests: Annotated[Path | None, Option(help="Tests for the critic to prove bugs with.")] = None,
    run: Annotated[
        bool | None, Option(help="Let the critic run Python in the sandbox: yes.")
    ] = None,
    python: options.Python = None,
    fix: Annotated[bool, Option("--fix", help="Repair the findings, and show a diff.")] = False,
    write: Annotated[bool, Option("--write", help="Save the repairs of --fix.")] = False,
    model: options.ModelSpec = None,
    effort: options.EffortLevel = None,
) -> None:
    """Find weaknesses in files, folders, notebooks, Markdown or a diff.

    Exits with 0 when clean, 1 with findings, 2 on bad input, 4 if something was not checked.
    """
    from msgspec.structs import replace

    from mendgate.cli.review_inputs import STDIN, review_code, review_diffs
    from mendgate.cli.review_report import report
    from mendgate.review import ReviewSettings

    diff = diff or base is not None
    if diff and (write_baseline or language or stdin_name):
        raise InputError("--diff does not go with --write-baseline, --language or --stdin-name.")
    if not fix and (write or effort or (model and not critic)):
        raise InputError("--write, --model and --effort go with --fix; --model also with --critic.")
    if not critic and (tests or python or (thoroughness, run) != (None, None)):
        raise InputError("--thoroughness, --tests, --run and --python go with --critic.")
    if fix and (
        write_baseline or (not diff and (language or stdin_name or STDIN in (paths or ())))
    ):
        raise InputError("--fix repairs files: it takes no standard input or --write-baseline.")
    settings = config.load(
        ReviewSettings,
        "review",
        severity=severity,
        confidence=confidence,
        baseline=baseline,
        suppressions=suppressions,
        missing_packages=missing_packages,
        jobs=jobs,
    )
    settings = replace(
        settings,
        exclude=(*settings.exclude, *(exclude or ())),
        rules=(*settings.rules, *(rules or ())),
        baseline=None if write_baseline else settings.baseline,
    )
    if diff:
        result = review_diffs(paths or [], base, settings)
    else:
        result = review_code(paths or [], language, stdin_name, settings)
    if write_baseline:
        from mendgate.review.baseline import accept_all

        result = accept_all(result, write_baseline)
    if critic or fix:
        from mendgate.cli.review_critic import Criticism
        from mendgate.cli.review_fix import Fixer

        pipeline = config.load(config.Settings, model=model, effort=effort, python=python)
        criticism = Criticism.asked(thoroughness, run, tests) if critic else None
        result = criticism.add_to(result, pipeline, settings, diff) if criticism else result
        stdout_is_taken = form != "text" and output is None
        fixer = Fixer(settings, pipeline, criticism, write, diff, stdout_is_taken)
        result = fixer.fix(result) if fix else result
    report(result, settings, form, output, text_to_stderr=fix)
    raise typer.Exit(result.exit_code)
