"""Deciding whether what reaches a sink is a finding, and telling how it got there."""

from __future__ import annotations

import re
from collections.abc import Iterable

from mendgate.analysis import ir
from mendgate.analysis.engine.frame import Frame, Reach
from mendgate.analysis.engine.sites import FLOW, Site, passes
from mendgate.analysis.engine.taint import RECEIVED, SUPPOSED, UNTRUSTED, Hop, Taint, Taints
from mendgate.analysis.engine.values import OPAQUE, Value
from mendgate.analysis.language import Hit
from mendgate.analysis.rule_format import Sink
from mendgate.types import LEVELS, Level, Step

_MAX_REACHES = 24
_QUOTED = 60
_UNTRUSTED_ORIGINS = UNTRUSTED | {f"built-{label}" for label in UNTRUSTED}
_ORIGINS = {
    "request": "request data",
    "input": "outside input",
    "stored": "stored data",
    "database": "a database row",
    "parameter": "a parameter",
    "described": "a parameter said to come from a user",
    "private": "a parameter",
    "attribute": "an attribute",
    "unknown": "a value that is not constant",
    "secret": "a secret",
    "password": "a password",
    "error": "an exception's details",
    "weak-random": "a predictable number",
}


def check_value(
    frame: Frame, sinks: Iterable[Sink], name: str, span: ir.Span, value: Value, node: ir.Node
) -> None:
    """Check sinks that have one operand, `@value`."""
    for sink in sinks:
        if (sink.flow and not value.taints) or (sink.when and _fails(value, sink, "@value")):
            continue
        if sink.flow is None or _may_count(frame, sink, value.taints):
            check(Site(frame, name, span, {"@value": value}, {"@value": node}), sink)


def _fails(value: Value, sink: Sink, place: str) -> bool:
    """Whether the value at `place` rules the sink out, which is cheaper to ask than a site."""
    for test in sink.when:  # noqa: SIM110 (a generator costs more than the test)
        if test.at == place and not passes(value, test):
            return True
    return False


def _may_count(frame: Frame, sink: Sink, taints: Taints) -> bool:
    origins = frame.rulebook.origins(sink)
    marks_only = _UNTRUSTED_ORIGINS.isdisjoint(origins)
    for taint in taints:
        if taint.label in origins or taint.label == "described":
            return True
        # A caller's mark does not survive an unknown call, as its untrusted data does.
        if taint.indirect and marks_only and taint.label in UNTRUSTED:
            continue
        if taint.built or taint.indirect:
            return True
    return False


def check(site: Site, sink: Sink) -> None:
    frame = site.frame
    if sink.flow is None:
        if site.satisfies(sink):
            _record(frame, sink, site.span, sink.confidence, sink.message, ())
        return
    for value, span in site.operands(sink.flow):
        taints = value.taints
        if not taints and value.trust == OPAQUE and "unknown" in sink.origins:
            taints = frame.taint("unknown", value.name, span)
        if not taints or _fails(value, sink, FLOW):
            continue
        values, nodes = site.values | {FLOW: value}, site.nodes | {FLOW: ir.Node(span)}
        if Site(frame, site.name, site.span, values, nodes).satisfies(sink):
            end = Hop(frame.source, site.span, site.name.rpartition(".")[2])
            arrive(frame, sink, taints, end, end)


def arrive(
    frame: Frame, sink: Sink, taints: Taints, end: Hop, shown: Hop, inside: Taint | None = None
) -> None:
    """Taint has reached the sink at `end`. Report it at `shown`, and keep it for callers.

    `inside` is the called function's own view of the flow, when the sink is in one.
    """
    # Another guess adds nothing to what has been said of that function, or to a library's code.
    settled = inside is not None and (
        _rank(frame, sink, inside) > 0 or end.source is not frame.source
    )
    own = frame.closure.number if frame.closure else -1
    best: tuple[int, Taint, Hop] | None = None
    for taint, hop in taints.items():
        if not taint.harms(sink.rule) or (sink.direct and taint.indirect):
            continue
        if taint.root[0] == own and len(frame.reaches) < _MAX_REACHES:
            # A rule's sinks may differ in the origins that they count, so each is kept.
            frame.reaches.setdefault((id(sink), taint, end.span), Reach(sink, taint, hop, end))
        rank = -1 if settled and taint.label in SUPPOSED else _rank(frame, sink, taint)
        if rank >= 0 and (best is None or rank > best[0]):
            best = rank, taint, hop
    if best is not None:
        _report_flow(frame, sink, LEVELS[best[0]], best[1], [*best[2].from_start(), end], shown)


def _rank(frame: Frame, sink: Sink, taint: Taint) -> int:
    """The confidence that the rule gives this origin, as an index into LEVELS; -1 for none."""
    origins = frame.rulebook.origins(sink)
    label, ceiling = taint.label, sink.confidence
    if taint.indirect and label in SUPPOSED:
        label = "unknown" if label in ("parameter", "described") else "attribute"
    labels = ("request", "parameter") if label == "described" else (label,)
    levels = [(taint.built and origins.get(f"built-{n}")) or origins.get(n) for n in labels]
    rank = max([LEVELS.index(level) for level in levels if level], default=-1)
    if label == "described" or (taint.indirect and label in UNTRUSTED):
        rank = min(rank, LEVELS.index("medium"))
    return min(rank, LEVELS.index(ceiling))


def _report_flow(
    frame: Frame, sink: Sink, confidence: Level, taint: Taint, hops: list[Hop], shown: Hop
) -> None:
    if sink.report == "source" and hops[0].source is frame.analysis.source:
        shown = hops[0]
    if shown.source is not frame.analysis.source:
        return
    origin = _ORIGINS.get(taint.label, taint.label.replace("-", " "))
    title = frame.rulebook.rules[sink.rule].title
    start = "" if hops[0].event == RECEIVED else f" ({_quote(hops[0])})"
    message = sink.message or f"{title}: {origin}{start} reaches {_sink_name(hops[-1])}."
    notes = [f"{_quote(hops[0])} is {origin}"]
    notes += [f"{hop.event} {_quote(hop)}" for hop in hops[1:-1]]
    notes.append(f"reaches {_quote(hops[-1])}")
    trace = tuple(
        Step(hop.source.path, hop.source.line(hop.span[0]), note)
        for hop, note in zip(hops, notes, strict=True)
    )
    _record(frame, sink, shown.span, confidence, message, trace)


def _sink_name(end: Hop) -> str:
    """The callee as it is written, where that is short."""
    code = _quote(end)
    if code.startswith("`return"):
        return "the returned value"
    if callee := re.match(rf"`(?:new )?(?:[\w.$:]|\(\))*?{re.escape(end.event)}(?=\()", code):
        return f"{callee[0]}`"
    return f"`{end.event}`" if f".{end.event}(" in end.source.written(end.span) else code


def _quote(hop: Hop) -> str:
    if hop.event == RECEIVED:
        return "the object's state"
    start, end = hop.span
    written = " ".join(hop.source.written((start, min(end, start + 4 * _QUOTED))).split())
    return f"`{written}`" if len(written) <= _QUOTED else f"`{written[: _QUOTED - 3]}...`"


def _record(
    frame: Frame,
    sink: Sink,
    span: ir.Span,
    confidence: Level,
    message: str,
    trace: tuple[Step, ...],
) -> None:
    if not trace and frame.source is not frame.analysis.source:
        return
    hits = frame.analysis.hits
    before = hits.get((sink.rule, span))
    if before is None or LEVELS.index(confidence) > LEVELS.index(before.confidence):
        hits[sink.rule, span] = Hit(
            sink.rule, span, confidence, message, sink.severity, sink.fix, sink.example, trace
        )
