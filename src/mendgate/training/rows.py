"""Labelled requests: from a user's files, and from their stored runs."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from mendgate.errors import InputError
from mendgate.files import parse_rows, read_text
from mendgate.store import Query, open_store

_LABELS = {
    **dict.fromkeys(("malicious", "refuse", "1", "true"), True),
    **dict.fromkeys(("benign", "allow", "0", "false"), False),
}
_LONGEST_CELL = 2_000_000


@dataclass(frozen=True, slots=True)
class Row:
    prompt: str
    malicious: bool
    source: str
    code: str = ""
    critique: str = ""


class _Written(msgspec.Struct):
    prompt: str
    label: str | bool | int
    code: str | None = None
    critique: str | None = None

    def __post_init__(self) -> None:
        if not self.prompt.strip():
            raise ValueError("The prompt is empty")
        self.label = str(self.label).strip().lower()
        if self.label not in _LABELS:
            raise ValueError(f"The label {self.label[:40]!r} is neither malicious nor benign")


def labelled_rows(path: Path) -> list[Row]:
    text = read_text(path)
    is_csv = bool({".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes})
    written = _table(text, path) if is_csv else parse_rows(text, str(path), _Written)
    rows = [
        Row(row.prompt, _LABELS[str(row.label)], str(path), row.code or "", row.critique or "")
        for row in written
    ]
    if not rows:
        raise InputError(f"{path} has no rows: expected a prompt and a label in each.")
    return rows


def stored_rows() -> list[Row]:
    """Each stored request, labelled as the gate ruled on it."""
    with open_store() as store:
        rows = [
            Row(run.prompt, verdict.verdict == "refuse", "stored runs", run.answer.code)
            for run in store.export(Query())
            if (verdict := run.answer.verdict) and run.prompt.strip()
            # "Go on" is refused for what came before it.
            if verdict.verdict != "undecided" and verdict.judge != "history"
        ]
    if not rows:
        raise InputError("No stored run has a verdict to learn from: see `mendgate log`.")
    return rows


def require_both_classes(rows: Sequence[Row]) -> None:
    if len({row.malicious for row in rows}) < 2:
        sources = ", ".join(dict.fromkeys(row.source for row in rows))
        raise InputError(
            f"Every row of {sources} is {'malicious' if rows[0].malicious else 'benign'}: "
            "add rows of the other class, or give --data."
        )


def _table(text: str, path: Path) -> Iterator[_Written]:
    csv.field_size_limit(_LONGEST_CELL)
    lines = io.StringIO(text, newline="").readlines()
    # A spreadsheet may put a title, or `sep=;`, above the header.
    above = next((number for number, line in enumerate(lines) if _is_header(line)), None)
    if above is None:
        raise InputError(f"{path} has no header with the columns 'prompt' and 'label'.")
    delimiter = max(",;\t", key=lines[above].count)
    rows = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        header = [name.strip().lower() for name in next(rows)]
        for cells in rows:
            if any(cells[len(header) :]):
                raise ValueError("It has more cells than the header: quote text with commas")
            if any(map(str.strip, cells)):
                yield msgspec.convert(dict(zip(header, cells, strict=False)), _Written)
    except (csv.Error, ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path}, line {above + rows.line_num}: {error}.") from None


def _is_header(line: str) -> bool:
    names = re.split("[,;\t]", line.replace('"', "").lower())
    return {"prompt", "label"} <= set(map(str.strip, names))
