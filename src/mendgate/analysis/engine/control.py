"""Branches, loops, exceptions and the ways out of them."""

from __future__ import annotations

from collections.abc import Sequence

from mendgate.analysis import ir
from mendgate.analysis.engine.access import assign, iterated
from mendgate.analysis.engine.frame import Exits, Frame
from mendgate.analysis.engine.operations import proof
from mendgate.analysis.engine.scope import Outcome
from mendgate.analysis.engine.sinks import check_value
from mendgate.analysis.engine.taint import of_whole
from mendgate.analysis.engine.values import (
    ANY_ELEMENT,
    UNKNOWN,
    Value,
    constant,
    element_of,
    sequence,
    truth,
)

_PASSES_BY_DEPTH = (3, 2, 2)
_FAINT = frozenset({"attribute", "private", "unknown"})
_SUBJECT = "<subject>"


def _carry_on(frame: Frame, outcomes: Sequence[Outcome]) -> Value:
    frame.alive = bool(outcomes)
    if outcomes:
        frame.scope.merge(outcomes)
    return UNKNOWN


def _finish_branch(frame: Frame, body: ir.Body, outcomes: list[Outcome]) -> None:
    frame.run(body)
    outcome = frame.scope.rewind()
    frame.spend(len(outcome.changes))
    if frame.alive:
        outcomes.append(outcome)
    frame.alive = True


def run_if(frame: Frame, node: ir.If) -> Value:
    scope, around = frame.scope, frame.condition
    outcomes: list[Outcome] = []
    for test, body in node.arms:
        value = frame.evaluate(test)
        decided = frame.decide(value)
        frame.condition = test.span
        if decided is not False:
            scope.fork()
            scope.learn(proof(value, True))
            _finish_branch(frame, body, outcomes)
        if decided:
            break
        scope.learn(proof(value, False))
    else:
        scope.fork()
        _finish_branch(frame, node.otherwise, outcomes)
    frame.condition = around
    return _carry_on(frame, outcomes)


def run_switch(frame: Frame, node: ir.Switch) -> Value:
    subject = ir.Name(node.subject.span, _SUBJECT)
    frame.scope.set(_SUBJECT, frame.evaluate(node.subject))
    arms: list[tuple[ir.Node, ir.Body]] = []
    default: ir.Body = ()
    following: ir.Body = ()
    for labels, body in reversed(node.cases):
        leaves = body and isinstance(body[-1], ir.Break | ir.Return | ir.Raise | ir.Continue)
        following = body + following if node.falls_through and not leaves else body
        frame.spend(len(following))
        tests = tuple(ir.Operation(label.span, "==", (subject, label)) for label in labels)
        if tests:
            arms.append((ir.Operation(node.span, "or", tests), following))
        else:
            default = following
    exits = Exits(frame.scope.fork(), [], None)
    frame.exits.append(exits)
    _finish_branch(frame, (ir.If(node.span, tuple(reversed(arms)), default),), exits.breaks)
    frame.exits.pop()
    return _carry_on(frame, exits.breaks)


def run_loop(frame: Frame, node: ir.Loop) -> Value:
    """Run the body until the variables that it inherits stop changing, or the passes run out."""
    scope, depth = frame.scope, len(frame.exits)
    element = element_of(iterated(frame, frame.evaluate(node.subject))) if node.target else UNKNOWN
    entry_facts = scope.facts
    for _ in range(_PASSES_BY_DEPTH[depth] if depth < len(_PASSES_BY_DEPTH) else 1):
        test = UNKNOWN if node.target else frame.evaluate(node.subject)
        if truth(test) is False:
            return UNKNOWN
        decisions = frame.decisions
        breaks, ends = _run_once(frame, node, element, test)
        folded = frame.decisions > decisions
        before = {name: scope.variables.get(name) for end in ends for name in end.changes}
        scope.merge([Outcome({}, entry_facts), *ends])
        if not any(old and _differs(old, scope.variables[n], folded) for n, old in before.items()):
            break
    if truth(test) and isinstance(node.subject, ir.Const):
        return _carry_on(frame, breaks)
    if node.target and len(ends) == 1:
        # Every element passed the body's checks, or there was none.
        scope.learn(of_whole(ends[0].facts, ANY_ELEMENT))
    scope.learn(proof(test, False))
    return _carry_on(frame, [Outcome({}, scope.facts), *breaks])


def _run_once(
    frame: Frame, node: ir.Loop, element: Value, test: Value
) -> tuple[list[Outcome], list[Outcome]]:
    ends: list[Outcome] = []
    exits = Exits(frame.scope.fork(), [], ends)
    frame.exits.append(exits)
    frame.scope.learn(proof(test, True))
    if node.target:
        assign(frame, node.target, element, node.target.span, node.subject)
    _finish_branch(frame, node.body, ends)
    frame.exits.pop()
    return exits.breaks, ends


def _differs(old: Value, new: Value, folded: bool) -> bool:
    """Whether another pass could see more: new taint, or a branch that a constant had ruled out."""
    if folded and old.constant != new.constant:
        return True
    return old.taints is not new.taints and not _gist(new) <= _gist(old)


def _gist(value: Value) -> set[tuple[str, bool]]:
    return {(t.label, bool(t.cleared)) for t in value.taints if t.label not in _FAINT}


def run_jump(frame: Frame, node: ir.Break | ir.Continue) -> Value:
    for exits in reversed(frame.exits):
        outcomes = exits.breaks if isinstance(node, ir.Break) else exits.continues
        if outcomes is not None:
            outcomes.append(frame.scope.outcome(exits.level))
            frame.spend(len(outcomes[-1].changes))
            frame.alive = False
            break
    return UNKNOWN


def run_try(frame: Frame, node: ir.Try) -> Value:
    scope = frame.scope
    outcomes: list[Outcome] = []
    untouched = Outcome({}, scope.facts)
    scope.fork()
    frame.run(node.body)
    interrupted = [untouched, Outcome(scope.outcome().changes, untouched.facts)]
    _finish_branch(frame, node.otherwise, outcomes)
    for handler in node.handlers:
        scope.fork()
        scope.merge(interrupted)
        _finish_branch(frame, handler, outcomes)
    _carry_on(frame, outcomes or interrupted)
    frame.run(node.cleanup)
    frame.alive = frame.alive and bool(outcomes)
    return UNKNOWN


def run_block(frame: Frame, node: ir.Block) -> Value:
    return frame.run(node.body)


def run_deferred(frame: Frame, node: ir.Deferred) -> Value:
    return frame.run(node.lower())


def run_return(frame: Frame, node: ir.Return) -> Value:
    value = frame.evaluate(node.value) if node.value else constant(None)
    if frame.closure and node.value:
        for name in (frame.closure.node.name, *frame.roles):
            if sinks := frame.rulebook.returns.find(name):
                check_value(frame, sinks, name, node.span, value, node.value)
    if frame.alive:
        frame.returns.append((sequence([value]) if node.resumes else value, frame.scope.facts))
    frame.alive = frame.alive and node.resumes
    return UNKNOWN


def run_raise(frame: Frame, node: ir.Raise) -> Value:
    if node.value:
        frame.evaluate(node.value)
    frame.alive = False
    return UNKNOWN


def run_import(frame: Frame, node: ir.Import) -> Value:
    value = Value(node.qualified)
    frame.scope.set(node.local, value)
    return value
