"""The rule files' format, as docs/writing-rules.md describes it."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from mendgate.errors import InputError
from mendgate.types import Level

VERSION = 1
EVERY_RULE = "*"
Filled = Annotated[str, Meta(min_length=1)]
Patterns = tuple[Filled, ...]
_PLACE = (
    r"(\*|\d+\.\.|(\d+|[A-Za-z_]\w*|@(receiver|value|key|flow))(\.[\w-]+)*"
    r"|@(self|function|decorators|condition|body|file|line))"
)
Selector = Annotated[str, Meta(pattern=rf"^{_PLACE}(\|{_PLACE})*$")]


class Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Condition(Table, frozen=True, kw_only=True):
    """Holds when something that `at` selects passes every test given."""

    at: Selector
    present: bool = True
    equals: tuple[str | int | bool, ...] = ()
    below: int | None = None
    bits: int | None = None
    text: str = ""
    name: str = ""
    written: str = ""
    mentions: tuple[str, ...] = ()
    carries: tuple[str, ...] = ()
    kind: Literal["literal", "dynamic", "built", "list", "mapping", "null", ""] = ""


class Conditional(Table, frozen=True, kw_only=True):
    call: Patterns = ()
    when: tuple[Condition, ...] = ()
    unless: tuple[Condition, ...] = ()


class Rule(Table, frozen=True, kw_only=True):
    cwe: Annotated[int, Meta(ge=0)]
    severity: Level
    title: Filled
    description: Filled
    fix: Filled
    example: str = ""
    origins: dict[str, Level] = field(default_factory=dict, name="from")


class Advice(Table, frozen=True, kw_only=True):
    fix: str = ""
    example: str = ""


class Origin(Conditional, frozen=True, kw_only=True):
    """A `[[source]]` table."""

    read: Patterns = ()
    named: Patterns = ()
    label: str = "request"
    into: Selector | None = None


class Sink(Conditional, frozen=True, kw_only=True):
    rule: str
    read: Patterns = ()
    assign: Patterns = ()
    bind: Patterns = ()
    compare: Patterns = ()
    returns: Patterns = ()
    string: Literal["literal", ""] = ""
    flow: Selector | None = None
    origins: dict[str, Level] = field(default_factory=dict, name="from")
    direct: bool = False
    report: Literal["sink", "source"] = "sink"
    confidence: Level = "high"
    severity: Level | None = None
    message: str = ""
    fix: str = ""
    example: str = ""


class Sanitiser(Conditional, frozen=True, kw_only=True):
    clears: frozenset[str]
    read: Patterns = ()
    without: tuple[str, ...] = ()
    after: str = ""


class Guard(Conditional, frozen=True, kw_only=True):
    clears: frozenset[str]
    on: Selector = "0"
    holds: Literal["true", "false", "returns"] = "true"
    part: tuple[str, ...] = ()


Action = Literal[
    "keep", "same", "concat", "format", "join", "replace", "measure", "lookup", "get", "put",
    "pop", "append", "append-all", "extend", "write", "fill", "each", "all", "any", "exit",
    "keys", "entries", "conform", "filter",
]  # fmt: skip


class Effect(Conditional, frozen=True, kw_only=True):
    does: Action
    of: Selector = "@receiver|*"
    into: Selector = "@receiver"
    separator: str = ""
    under: str = ""
    gives: str = ""


class Entry(Table, frozen=True, kw_only=True):
    """Functions that the outside world calls, and which of their parameters it fills."""

    function: Patterns = ()
    decorator: Patterns = ()
    callback: Patterns = ()
    extends: Patterns = ()
    described: str = ""
    role: str = ""
    parameter: Patterns = ()
    type: Patterns = ()
    annotation: Patterns = ()
    position: tuple[int, ...] = ()
    unless_written: str = ""
    label: str = "request"
    gives: str = ""


class RuleFile(Table, frozen=True, kw_only=True):
    version: int
    languages: tuple[str, ...] = ()
    rule: dict[str, Rule] = {}
    advice: dict[str, Advice] = {}
    assume: dict[str, str] = {}
    source: tuple[Origin, ...] = ()
    entry: tuple[Entry, ...] = ()
    sink: tuple[Sink, ...] = ()
    sanitiser: tuple[Sanitiser, ...] = ()
    guard: tuple[Guard, ...] = ()
    effect: tuple[Effect, ...] = ()


def parse_rule_file(text: str, name: str) -> RuleFile:
    try:
        tables = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name} is not valid TOML: {error}.") from None
    if tables.get("version") != VERSION:
        found = f"has version {tables['version']!r}" if "version" in tables else "has no version"
        raise InputError(f"{name} {found}: rule files start with `version = {VERSION}`.")
    for rule, table in tables["rule"].items() if isinstance(tables.get("rule"), dict) else ():
        try:
            msgspec.convert(table, Rule)
        except msgspec.ValidationError as error:
            raise InputError(f"{name}, rule '{rule}': {error}.") from None
    try:
        return msgspec.convert(tables, RuleFile)
    except msgspec.ValidationError as error:
        sink = re.search(r"\$\.sink\[(\d+)\]", str(error))
        table = tables["sink"][int(sink[1])] if sink else None
        where = f", rule '{table['rule']}'" if isinstance(table, dict) and "rule" in table else ""
        raise InputError(f"{name}{where}: {error}.") from None


def faults(file: RuleFile, rules: dict[str, Rule]) -> Iterator[str]:
    """What the types cannot show: unknown rules, tables that match nothing, bad expressions."""
    clearing: list[Sanitiser | Guard] = [*file.sanitiser, *file.guard]
    named = {*file.advice, *(sink.rule for sink in file.sink)}
    named.update(rule for table in clearing for rule in table.clears - {EVERY_RULE})
    for rule in sorted(named - rules.keys()):
        yield f"rule '{rule}': it is not defined; add a [rule.{rule}] table"
    for sink in file.sink:
        where = f"rule '{sink.rule}'"
        events = (sink.call, sink.read, sink.assign, sink.bind, sink.compare, sink.returns)
        if not any(events) and not sink.string:
            yield f"{where}: a sink needs call, read, assign, bind, compare, returns or string"
        yield from _bad_expressions(where, sink)
    for table in (*file.source, *file.effect, *clearing):
        yield from _bad_expressions(f"the table for {', '.join(table.call) or 'names'}", table)
    for entry in file.entry:
        for expression in (entry.described, entry.unless_written):
            yield from _bad_expression("an entry", expression)


def _bad_expressions(where: str, table: Conditional) -> Iterator[str]:
    for condition in (*table.when, *table.unless):
        for expression in (condition.text, condition.name, condition.written):
            yield from _bad_expression(where, expression)
    if isinstance(table, Sanitiser):
        yield from _bad_expression(where, table.after)


def _bad_expression(where: str, expression: str) -> Iterator[str]:
    try:
        re.compile(expression)
    except re.error as error:
        yield f"{where}: {expression!r} is not a regular expression ({error})"
