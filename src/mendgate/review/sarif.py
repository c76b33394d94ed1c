"""A review as SARIF 2.1.0."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mendgate.analysis import RuleDescription
from mendgate.review.project import name_within, project_root
from mendgate.review.records import Review, ReviewFinding
from mendgate.types import Highlight, Level, NotChecked

Json = dict[str, Any]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_ROOT = "%SRCROOT%"
_LEVELS: dict[Level, str] = {"low": "note", "medium": "warning", "high": "error"}
# The middle of each band in which GitHub shows a score under the same name.
_SCORES: dict[Level, str] = {"low": "2.0", "medium": "5.5", "high": "8.0"}
_CRITIC_RULES = {
    "proven": ("A proven bug", "A run in the sandbox, or a taint path, shows a fault.", "error"),
    "opinion": ("A suspected bug", "A model doubts this code. Nothing has proven it.", "note"),
}


def as_sarif(review: Review, rules: Sequence[RuleDescription]) -> str:
    """Suppressed and baselined findings are left out: code scanning would show them as open."""
    root = project_root()
    used = {finding.rule for finding in review.findings}
    described = [rule for rule in rules if rule.id in used]
    indexes = {rule.id: index for index, rule in enumerate(described)}
    notifications = [_notification(gap, "error", root) for gap in review.not_checked]
    notifications += [_notification(gap, "note", root) for gap in review.partial_blocks]
    notifications += [_notification(gap, "note", root, "run") for gap in review.not_run]
    statuses = dict.fromkeys(highlight.status for highlight in review.highlights)
    all_rules = [*map(_rule, described), *map(_critic_rule, statuses)]
    driver = {"name": "Mendgate", "version": version("mendgate"), "rules": all_rules}
    results = [_result(found, indexes.get(found.rule, -1), root) for found in review.findings]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().rstrip("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [*results, *(_highlight(each, root) for each in review.highlights)],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: RuleDescription) -> Json:
    examples = "".join(f"\n\n```{name}\n{code}\n```" for name, code in rule.examples.items())
    weakness = [f"external/cwe/cwe-{rule.cwe}"] if rule.cwe else []
    return {
        "id": rule.id,
        "name": rule.id.title().replace("-", ""),
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.description},
        "help": {"text": rule.fix, "markdown": rule.fix + examples},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
        "properties": {
            "tags": ["security", *weakness],
            "security-severity": _SCORES[rule.severity],
        },
    }


def _result(finding: ReviewFinding, rule_index: int, root: Path) -> Json:
    region = {"startLine": finding.line, "endLine": finding.end_line}
    cell = f"Cell {finding.cell}, line {finding.cell_line}: " if finding.cell else ""
    if not cell:
        region |= {"startColumn": finding.column, "endColumn": finding.end_column}
    result = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(f"{cell}{finding.message} {finding.fix}".strip()),
        "locations": [_location(finding.path, root, region)],
        "partialFingerprints": {"mendgate/v1": finding.fingerprint},
        "properties": {"cwe": finding.cwe, "confidence": finding.confidence},
    }
    if finding.trace:
        steps = [
            _location(step.path, root, {"startLine": step.line})
            | {"message": _message(step.message)}
            for step in finding.trace
        ]
        flow = {"locations": [{"location": step} for step in steps]}
        result["codeFlows"] = [{"threadFlows": [flow]}]
    return result


def _critic_rule(status: str) -> Json:
    title, description, level = _CRITIC_RULES[status]
    return {
        "id": f"critic-{status}",
        "name": f"Critic{status.title()}",
        "shortDescription": {"text": title},
        "fullDescription": {"text": description},
        "help": {"text": description},
        "defaultConfiguration": {"level": level},
        "properties": {"tags": ["correctness"]},
    }


def _highlight(highlight: Highlight, root: Path) -> Json:
    region = {"startLine": highlight.line, "endLine": highlight.end_line}
    proof = f" Proof: {highlight.proof}" if highlight.proof else ""
    return {
        "ruleId": f"critic-{highlight.status}",
        "level": _CRITIC_RULES[highlight.status][2],
        "message": _message(f"`{highlight.quote}`: {highlight.comment}{proof}"),
        "locations": [_location(highlight.path, root, region)],
    }


def _notification(gap: NotChecked, level: str, root: Path, done: str = "checked") -> Json:
    return {
        "level": level,
        "message": _message(f"{gap.path} was not {done}: {gap.reason}."),
        "locations": [_location(gap.path, root)],
    }


def _location(path: str, root: Path, region: Json | None = None) -> Json:
    name = name_within(root, path)
    if Path(name).is_absolute():
        artifact = {"uri": Path(name).as_uri()}
    else:
        artifact = {"uri": quote(os.fsencode(name)), "uriBaseId": _ROOT}
    physical = {"artifactLocation": artifact} | ({"region": region} if region else {})
    return {"physicalLocation": physical}


def _message(text: str) -> Json:
    # Messages quote the reviewed code, where `[text](target)` would be shown as a link.
    return {"text": text.replace("](", "]\\(")}
