"""The entry point. Hooks and editors run a plain `review` on every save or commit, and loading
the option parser takes longer than reviewing a file, so that one form is answered without it."""

from __future__ import annotations

import gc
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

from mendgate.errors import ExitCode, MendgateError

if TYPE_CHECKING:
    from mendgate.cli.review_report import Format

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_PATHS = r"(?:\0[^-\0][^\0]*)*"
_PLAIN_REVIEW = re.compile(rf"review({_PATHS})(?:\0--format[=\0](text|json|sarif)({_PATHS}))?")


def main() -> None:
    try:
        try:
            _dispatch()
        finally:
            if sys.stdout and not sys.stdout.closed:
                sys.stdout.flush()
    except OSError as error:  # Most often a full disk under a redirected stdout.
        from mendgate.cli.output import printable

        if not isinstance(error, BrokenPipeError):
            where = f" ({error.filename})" if error.filename else ""
            print(printable(f"mendgate: {error.strerror or error}{where}."), file=sys.stderr)
        # Python would try the unwritten output again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(ExitCode.NOT_CHECKED)


def _dispatch() -> None:
    try:
        if plain := _PLAIN_REVIEW.fullmatch("\0".join(sys.argv[1:])):
            paths = f"{plain[1]}{plain[3] or ''}".split("\0")[1:]
            # Bad input is found before anything is printed; the full command then reports it.
            with suppress(MendgateError):
                sys.exit(_review(paths, cast("Format", plain[2] or "text")))
    except KeyboardInterrupt:
        print("mendgate: interrupted.", file=sys.stderr)
        sys.exit(ExitCode.INTERRUPTED)
    from mendgate.cli import app

    app.main()


def _review(paths: list[str], form: Format) -> ExitCode:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from mendgate import config
    from mendgate.cli.review_report import report
    from mendgate.review import ReviewSettings, review_paths

    settings = config.load(ReviewSettings, "review")
    review = review_paths(paths or [Path()], settings)
    report(review, settings, form)
    gc.freeze()  # Nothing is gained by sweeping memory on the way out.
    return review.exit_code
