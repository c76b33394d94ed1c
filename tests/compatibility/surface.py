"""The public surface, as text. `python -m tests.compatibility.surface` records it.

An entry's first line holds its name and what a caller must give. What is optional follows,
indented, so that a new option is an addition and a new requirement is a change.
"""

import dataclasses
import inspect
from enum import EnumType
from itertools import chain
from pathlib import Path
from typing import get_args, get_type_hints

import msgspec
import typer
from fastapi.routing import iter_route_contexts

import mendgate
from mendgate import config, sandbox
from mendgate.cli.app import app
from mendgate.hunt import CriticSettings
from mendgate.mcp import Tools
from mendgate.parts import Parts
from mendgate.server.app import create_app
from mendgate.server.settings import ServeSettings
from mendgate.store import open_store
from mendgate.store.runs import StoreSettings
from mendgate.types import Sandbox

RECORD = Path(__file__).with_name("surface.txt")
WIDTH = 100
SECTIONS = {"critic": CriticSettings, "serve": ServeSettings, "store": StoreSettings}
SPECIAL_METHODS = ("__aenter__", "__aexit__", "__add__")


def current():
    return dict([*_library(), *_settings(), *_commands(), *_routes(), *_tools()])


def recorded():
    entries = {}
    for line in RECORD.read_text(encoding="utf-8").splitlines():
        if line.startswith(" "):
            entries[next(reversed(entries))] += line.strip().split("  ")
        else:
            entries[line] = []
    return entries


def promises(entries):
    return {*entries, *(f"{head}: {item}" for head, items in entries.items() for item in items)}


def as_text(entries):
    lines = []
    for head, items in entries.items():
        lines.append(head)
        for at, item in enumerate(items):
            if not at or len(f"{lines[-1]}  {item}") > WIDTH:
                lines.append("  ")
            lines[-1] += f"  {item}"
    return "\n".join(lines) + "\n"


def _library():
    named = {name: getattr(mendgate, name) for name in mendgate.__all__}
    named |= {f"sandbox.{name}": getattr(sandbox, name) for name in sandbox.__all__}
    # The records that those hand out are public too, though they are not exported.
    waiting, seen = [*named.items(), ("(Sandbox)", Sandbox)], set(named.values())
    for name, value in waiting:
        yield from _class(name, value) if isinstance(value, type) else [_call(name, value)]
        for record in _records_in(value):
            if record not in seen:
                seen.add(record)
                waiting.append((f"({record.__name__})", record))


def _records_in(value):
    if dataclasses.is_dataclass(value):
        hints = get_type_hints(value)
        found = [hints[field.name] for field in dataclasses.fields(value) if field.repr]
    else:
        found = [get_type_hints(value).get("return")] if inspect.isfunction(value) else []
    for hint in found:
        found += get_args(hint)
    return filter(dataclasses.is_dataclass, found)


def _class(name, cls):
    if issubclass(cls, Exception):
        bases = (base.__name__ for base in cls.__mro__[1:])
        yield f"exception {name}", [f"is {base}" for base in bases if base in mendgate.__all__]
    elif getattr(cls, "_is_protocol", False):
        yield f"protocol {name}", []
    else:
        yield _call(name, cls, "class")
    for member, value in vars(cls).items():
        if member.startswith("_") and member not in SPECIAL_METHODS:
            continue
        if isinstance(value, property):
            yield f"property {name}.{member}", []
        elif inspect.isfunction(value):
            yield _call(f"{name}.{member}", value)


def _call(name, callee, kind=None, given=("self",)):
    kind = kind or ("async def" if inspect.iscoroutinefunction(callee) else "def")
    signature = inspect.signature(callee)
    parameters = [each for each in signature.parameters.values() if each.name not in given]
    required, optional = [], []
    for place, each in enumerate(parameters, 1):
        by_name = each.kind is each.KEYWORD_ONLY
        if each.default is each.empty:
            required.append(each.name + "=" * by_name)
        else:
            is_plain = isinstance(each.default, str | int | float | tuple | None)
            default = repr(each.default) if is_plain else "..."
            optional.append(("" if by_name else f"#{place} ") + f"{each.name}={default}")
    result = f" -> {signature.return_annotation}" if kind.endswith("def") else ""
    return f"{kind} {name}({', '.join(required)}){result}", optional


def _settings():
    """The top level and `[review]` are the fields of `Settings` and `ReviewSettings`."""
    for table, section in SECTIONS.items():
        yield f"table [{table}]", [field.name for field in msgspec.structs.fields(section)]


def _commands(command=None, name="mendgate"):
    command = command or typer.main.get_command(app)
    required, optional = [], []
    for parameter in command.params:
        (required if parameter.required else optional).extend(_spellings(parameter))
    yield " ".join([name, *required]), optional
    for each in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from _commands(command.get_command(None, each), f"{name} {each}")


def _spellings(parameter):
    many = "..." if parameter.multiple or parameter.nargs == -1 else ""
    if parameter.param_type_name == "argument":
        return [parameter.name.upper() + many]
    flags = [*parameter.opts, *parameter.secondary_opts]
    if parameter.is_flag:
        return flags
    values = _choices(parameter.type_descriptor.annotation) or ["VALUE"]
    return [f"{flag}={value}{many}" for flag in flags for value in values]


def _choices(hint):
    if isinstance(hint, EnumType):
        return [member.value for member in hint]
    return [hint] if isinstance(hint, str) else [*chain(*map(_choices, get_args(hint)))]


def _routes():
    gateway = create_app(Parts(config.Settings()), open_store(), ServeSettings())
    for route in iter_route_contexts(gateway.routes):
        body = getattr(route, "body_field", None)
        fields = body.field_info.annotation.model_fields if body else {}
        required = [name for name, field in fields.items() if field.is_required()]
        for method in () if route.path.startswith("/ui/") else sorted(route.methods):
            head = " ".join([method, route.path, *required])
            yield head, [name for name in fields if name not in required]


def _tools():
    for name, tool in vars(Tools).items():
        if not name.startswith("_") and inspect.iscoroutinefunction(tool):
            yield _call(name, tool, "MCP tool", given=("self", "context"))


if __name__ == "__main__":
    RECORD.write_text(as_text(current()), encoding="utf-8")
