"""Reading and writing users' files, with errors that name the file and the cause."""

from __future__ import annotations

import gzip
import io
import os
import shutil
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec

from mendgate.errors import InputError, NewerFormatError

Row = TypeVar("Row")

LARGEST_FILE = 256_000_000
_CHUNK = 2**20
BAD_JSON = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class _Versioned(msgspec.Struct):
    version: int


def decode(data: bytes, name: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name} is not UTF-8 text (byte {error.start}): save it as UTF-8."
        ) from None


def read_stream(stream: IO[bytes] | gzip.GzipFile, name: str) -> str:
    """In pieces, since a pipe or a compressed file does not tell its size."""
    data = io.BytesIO()
    while data.write(stream.read(_CHUNK)):
        if data.tell() > LARGEST_FILE:
            raise InputError(f"{name} is over {LARGEST_FILE // 10**6} MB: split it.")
    return decode(data.getvalue(), name)


def read_text(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            return read_stream(file, str(path))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None


def parse_record(text: str | bytes, name: str, form: type[Row]) -> Row:
    """A form whose `version` is a `Literal` refuses later versions by name."""
    try:
        return msgspec.json.decode(text, type=form, strict=False)
    except BAD_JSON as error:
        _refuse_newer(text, name, form)
        raise InputError(f"{name}: {error}.") from None


def _refuse_newer(text: str | bytes, name: str, form: type) -> None:
    hints = {} if get_origin(form) else get_type_hints(form)
    if known := get_args(hints.get("version")):
        with suppress(*BAD_JSON):
            found = msgspec.json.decode(text, type=_Versioned).version
            if found > max(known):
                raise NewerFormatError(
                    f"{name} has version {found}, and this Mendgate reads up to {max(known)}. "
                    "Upgrade Mendgate."
                ) from None


def parse_rows(text: str, name: str, row_type: type[Row]) -> list[Row]:
    """Read JSON Lines, or one JSON array, as records. Unknown keys are ignored."""
    pieces: Sequence[Any]
    if text.lstrip().startswith("["):
        unit, pieces = "item", list(map(bytes, parse_record(text, name, list[msgspec.Raw])))
    elif text.lstrip().startswith("{\n"):
        raise InputError(f"{name} spreads an object over lines: put each on one, or all in [ ].")
    else:
        unit, pieces = "line", text.split("\n")
    return [
        parse_record(piece, f"{name}, {unit} {number}", row_type)
        for number, piece in enumerate(pieces, 1)
        if piece.strip()
    ]


def read_rows(path: Path, row_type: type[Row]) -> list[Row]:
    return parse_rows(read_text(path), str(path), row_type)


def read_record(path: Path, form: type[Row]) -> Row:
    return parse_record(read_text(path), str(path), form)


def recall(path: Path, form: type[Row]) -> Row | None:
    """A result that `remember` kept. None if it is missing or damaged, and so to be made again."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=form)
    except (FileNotFoundError, *BAD_JSON):
        return None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def remember(path: Path, result: object) -> None:
    write_atomically(path, msgspec.json.encode(result), parents=True)


def write_atomically(path: Path, data: bytes, *, parents: bool = False) -> None:
    """Replace a file whole or not at all, keeping its permissions and any link to it."""
    try:
        if parents:
            path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A pipe or a device, such as /dev/null, must stay one.
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _replace(target: Path, data: bytes) -> None:
    partial = target.with_name(f".{os.urandom(8).hex()}.partial")  # One for each writer.
    try:
        partial.touch()
        if target.exists():
            shutil.copymode(target, partial)
        partial.write_bytes(data)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
