"""A review as JSON."""

from __future__ import annotations

import json
from dataclasses import asdict, replace

from mendgate.errors import ExitCode
from mendgate.review.records import Review

VERSION = 1
_STATUSES = {
    ExitCode.CLEAN: "clean",
    ExitCode.FINDINGS: "findings",
    ExitCode.NOT_CHECKED: "not_checked",
}


def as_json(review: Review) -> str:
    status = _STATUSES[review.exit_code]
    fields = asdict(replace(review, scopes=()))
    del fields["scopes"]
    # The standard encoder escapes the lone surrogates of a file name that is not UTF-8.
    return json.dumps({"version": VERSION, "status": status, **fields}) + "\n"
