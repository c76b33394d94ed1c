"""Settings: flags win over `MENDGATE_*` variables, which win over `mendgate.toml`."""

from __future__ import annotations

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_origin, get_type_hints

import msgspec

from mendgate.errors import InputError
from mendgate.files import read_text
from mendgate.types import Effort, Strategy, Strictness

Seconds = Annotated[float, msgspec.Meta(gt=0)]
Positive = Annotated[int, msgspec.Meta(gt=0)]
Filled = msgspec.Meta(min_length=1)
Goal = Literal["safety", "helpfulness", "both"]
Stage = Literal["preemptive", "posthoc"]
Tool = Literal["analyser", "sandbox", "knowledge", "docs"]

TABLES = ("critic", "review", "serve", "store")


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One table of `mendgate.toml`."""


class Settings(Section, frozen=True, kw_only=True):
    """The pipeline's settings: the top level of `mendgate.toml`."""

    model: str = "local"
    critic_model: str | None = None
    judge_model: str | None = None
    effort: Effort = "standard"
    strategy: Strategy = "default"
    strictness: Strictness = "balanced"
    policy: str = ""
    fast_judge: str | None = None
    on_undecided: Literal["withhold", "deliver"] = "withhold"
    critics: tuple[str, ...] = ("safety", "helpfulness")
    max_tokens: Positive | None = None
    timeout: Seconds = 300
    retries: Annotated[int, msgspec.Meta(ge=0)] = 2
    prefill: bool = False
    threads: Positive | None = None
    python: str | None = None
    test_timeout: Seconds = 10
    rounds: Positive | None = None
    calls: Positive | None = None
    examples: bool = True
    model_tests: bool | None = None
    security_instruction: bool = False
    pairs: str | None = None
    pair_order: Literal["selected", "random", "nearest"] = "selected"
    indict_critics: Annotated[tuple[Goal, ...], Filled] = ("safety", "helpfulness")
    indict_stages: Annotated[tuple[Stage, ...], Filled] = ("preemptive", "posthoc")
    indict_summariser: bool = True
    indict_query: Literal["critic", "fixed", "retrieval", "none"] = "critic"
    indict_tools: tuple[Tool, ...] = ("analyser", "sandbox", "knowledge", "docs")
    indict_search_url: str | None = None
    indict_wikipedia_url: str | None = None
    indict_second_model: str | None = None


Loaded = TypeVar("Loaded", bound=Section)


def home() -> Path:
    """The folder that holds all of Mendgate's state."""
    return Path(os.environ.get("MENDGATE_HOME") or "~/.mendgate").expanduser()


def load(section: type[Loaded], table: str = "", /, **flags: object) -> Loaded:
    """Read one table. `[serve] port` is also `MENDGATE_SERVE_PORT`; a flag of None is unset."""
    path = Path(os.environ.get("MENDGATE_CONFIG") or "mendgate.toml").expanduser()
    prefix = f"MENDGATE_{table.upper()}_" if table else "MENDGATE_"
    layers = [(str(path), _from_file(path, table))]
    for name, hint in get_type_hints(section).items():
        if value := os.environ.get(prefix + name.upper()):
            listed = get_origin(hint) is tuple
            parsed = [item.strip() for item in value.split(",")] if listed else value
            layers.append((prefix + name.upper(), {name: parsed}))
    layers.append(("options", {name: value for name, value in flags.items() if value is not None}))

    merged: dict[str, Any] = {}
    for origin, values in layers:
        merged |= values
        try:
            settings = msgspec.convert(merged, section, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"Bad setting in {origin}: {error}.") from None
    return settings


def _from_file(path: Path, table: str) -> dict[str, Any]:
    if not (path.exists() or os.environ.get("MENDGATE_CONFIG")):
        return {}
    try:
        document = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    for name, value in document.items():
        if isinstance(value, dict) and name not in TABLES:
            raise InputError(
                f"{path} has the unknown table [{name}]: the tables are {', '.join(TABLES)}, "
                "and other settings go above them."
            )
        if name in TABLES and not isinstance(value, dict):
            raise InputError(f"In {path}, `{name}` must be a table: write [{name}] above its keys.")
    if table:
        return dict(document.get(table, {}))
    return {name: value for name, value in document.items() if name not in TABLES}
