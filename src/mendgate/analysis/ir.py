"""The language-neutral tree that every language is lowered to.

Statements and expressions are one kind of thing: any node may stand in a body, and a statement
used as a value is unknown. Every node starts with its span, in bytes of the UTF-8 text.
"""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct

Span = tuple[int, int]
Constant = str | bytes | int | float | bool | None


class Node(Struct, frozen=True, gc=False):
    span: Span


Body = tuple[Node, ...]


class Const(Node, frozen=True):
    value: Constant


class Name(Node, frozen=True):
    """A variable. One that nothing binds stands for itself, so `os` is `os` without an import."""

    name: str


class Attribute(Node, frozen=True):
    owner: Node
    name: str


class Index(Node, frozen=True):
    owner: Node
    key: Node


class Slice(Node, frozen=True):
    owner: Node
    bounds: tuple[Node | None, Node | None, Node | None]


class Call(Node, frozen=True):
    """A call, or `new`. The result of calling `a.B` is named `a.B()`."""

    callee: Node
    arguments: Body = ()
    keywords: tuple[tuple[str, Node], ...] = ()
    """The keyword `**` spreads a mapping."""


class Text(Node, frozen=True):
    """A string with values interpolated."""

    parts: Body


class Operation(Node, frozen=True):
    """Operands combined from left to right.

    Understood: `and or not == != in < <= > >= + - * / // % | & ^ << >>`, and `-` with one operand.
    Any other operator gives an unknown value that carries its operands' taint.
    """

    operator: str
    operands: Body


class Choice(Node, frozen=True):
    test: Node
    then: Node
    otherwise: Node


class Items(Node, frozen=True):
    """A list, array, set or tuple; several returned values; as a target, destructuring."""

    items: Body


class Entries(Node, frozen=True):
    """A mapping, object or struct literal; as a target, destructuring. No key means a spread."""

    entries: tuple[tuple[Node | None, Node], ...]


class Spread(Node, frozen=True):
    value: Node


class Collect(Node, frozen=True):
    """A comprehension: each clause is a target and what it runs over, or no target and a test."""

    clauses: tuple[tuple[Node | None, Node], ...]
    element: Node
    keyed: bool = False
    """True for a mapping, whose element is a key and a value."""


class Typed(Node, frozen=True):
    """A cast, or the value of a typed declaration. It is named `Type()` from then on.

    A sanitiser whose `call` matches the type applies, which is how numbers come out clean.
    """

    type: Node
    value: Node | None = None


class Assign(Node, frozen=True):
    """Also a declaration. `a += b` is `a = a + b`. Its own value is the value assigned."""

    target: Node
    value: Node


class Import(Node, frozen=True):
    local: str
    qualified: str


class If(Node, frozen=True):
    arms: tuple[tuple[Node, Body], ...]
    otherwise: Body = ()


class Switch(Node, frozen=True):
    """Each case is its labels (none for the default) and its body. `Break` leaves the switch."""

    subject: Node
    cases: tuple[tuple[Body, Body], ...]
    falls_through: bool = False


class Loop(Node, frozen=True):
    """With a target, runs over the elements of `subject`; without, runs while `subject` holds."""

    target: Node | None
    subject: Node
    body: Body


class Try(Node, frozen=True):
    """A handler binds its exception by assigning from the name `CAUGHT`."""

    body: Body
    handlers: tuple[Body, ...] = ()
    otherwise: Body = ()
    cleanup: Body = ()


CAUGHT = "<caught>"


class Block(Node, frozen=True):
    """Several nodes where one is expected. Its value is that of the last."""

    body: Body


class Deferred(Node, frozen=True):
    """A function's whole body, lowered only if it is needed. Lowering early is also correct."""

    lower: Callable[[], Body]


class Return(Node, frozen=True):
    value: Node | None = None
    resumes: bool = False
    """True for `yield`."""


class Raise(Node, frozen=True):
    value: Node | None = None


class Break(Node, frozen=True):
    pass


class Continue(Node, frozen=True):
    pass


class Parameter(Node, frozen=True):
    name: str
    type: Node | None = None
    default: Node | None = None
    annotations: Body = ()
    gathers: bool = False
    """True when it takes all the remaining arguments."""


class Function(Node, frozen=True):
    """A function, method or closure. One with a name binds it in the scope around."""

    name: str
    parameters: tuple[Parameter, ...]
    body: Body
    decorators: Body = ()
    receiver: str = ""
    """What a method calls its object, such as `self` or `this`. It is not among the parameters."""
    constructs: bool = False
    public: bool = True


class Class(Node, frozen=True):
    name: str
    bases: Body
    body: Body
    decorators: Body = ()
    members_in_scope: bool = False
    """True where methods name their class's fields and methods without a receiver."""
    fields: tuple[tuple[str, Node | None], ...] = ()
    """The names and types of what each instance is given, as in a record or a request's model."""
