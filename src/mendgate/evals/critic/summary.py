"""Bugs located against false alarms, for each kind of critic and each length modifier."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import comb
from random import Random
from statistics import fmean

from mendgate.evals.critic.elo import ratings
from mendgate.evals.critic.trial import Seen, Trial
from mendgate.evals.intervals import Share
from mendgate.evals.report import Report, Table, Tradeoff, errors_table
from mendgate.jobs import Failure
from mendgate.store.reviews import StoredReview
from mendgate.training.bugs.records import Bug, code_lines
from mendgate.types import Highlight

Critic = Callable[[Trial, Seen, float], Sequence[Highlight]]

MODIFIERS = (-3, -2, -1, 0, 1, 2, 3, 5, 10)


def _random_line(trial: Trial, seen: Seen, modifier: float) -> list[Highlight]:
    code = trial.bug.correct if trial.correct else trial.bug.code
    line, text = Random(code).choice(list(code_lines(code).items()))
    return [Highlight(line=line, end_line=line, quote=text, comment="")]


_FIXED: dict[str, Critic] = {
    "a random line": _random_line,
    "one prompted critique": lambda _, seen, __: seen.prompted,
    "proven only, no tests": lambda _, seen, __: seen.untested.proven,
    "proven only, with tests": lambda _, seen, __: seen.tested.proven,
}
_SWEPT: dict[str, Critic] = {
    "beam, nothing run": lambda _, seen, modifier: seen.unrun.highlights(modifier),
    "beam and evidence, no tests": lambda _, seen, modifier: seen.untested.highlights(modifier),
    "beam and evidence, with tests": lambda _, seen, modifier: seen.tested.highlights(modifier),
}
_CRITICS = _FIXED | _SWEPT


@dataclass(frozen=True)
class _Outcomes:
    """One critic's highlights on every program."""

    said: Sequence[tuple[Trial, Sequence[Highlight]]]

    def located(self, wanted: Callable[[Bug], bool] = lambda _: True) -> Share:
        buggy = [(t.bug, said) for t, said in self.said if not t.correct and wanted(t.bug)]
        return Share.of([bug.is_located_by(said) for bug, said in buggy])

    @property
    def false_alarms(self) -> Share:
        return Share.of([bool(said) for trial, said in self.said if trial.correct])

    @property
    def by_chance(self) -> float:
        """How many bugs as many random lines would locate, on average."""
        return sum(_chance(t.bug, len(said)) for t, said in self.said if not t.correct)

    @property
    def marks(self) -> list[float]:
        """Locating the bug counts most, and then fewer highlights that are beside the point."""
        return [
            -len(said)
            if trial.correct
            else 100 * trial.bug.is_located_by(said)
            - sum(not trial.bug.touches(h.lines) for h in said)
            for trial, said in self.said
        ]


def summarise(
    title: str,
    trials: Sequence[Trial],
    results: Sequence[Seen | Failure],
    people: Sequence[StoredReview],
) -> Report:
    paired = list(zip(trials, results, strict=True))
    done = [(trial, seen) for trial, seen in paired if isinstance(seen, Seen)]
    errors = [
        (trial.bug.problem, each.reason) for trial, each in paired if isinstance(each, Failure)
    ]
    if not done:
        return Report(title, [], [*_by_people(people), *errors_table(errors)], errors=len(errors))

    def outcomes(name: str, modifier: float = trials[0].settings.thoroughness) -> _Outcomes:
        return _Outcomes([(trial, _CRITICS[name](trial, seen, modifier)) for trial, seen in done])

    chosen = {name: outcomes(name) for name in _CRITICS}
    swept = {name: {m: outcomes(name, m) for m in MODIFIERS} for name in _SWEPT}
    points = {name: {"": chosen[name]} for name in _FIXED} | {
        name: {f"{m:+}": each for m, each in sweep.items()} for name, sweep in swept.items()
    }
    plot = Tradeoff(
        "Bugs located against false alarms, by length modifier",
        "correct programs with a highlight",
        "bugs located",
        {
            name: {label: (o.false_alarms.value, o.located().value) for label, o in own.items()}
            for name, own in points.items()
        },
    )
    sweep_rows = [
        [f"{m:+}", *(f"{s[m].located().hits}, {s[m].false_alarms.hits}" for s in swept.values())]
        for m in MODIFIERS
    ]
    tables = [
        *_comparison(chosen),
        Table("Bugs located, and false alarms", ["modifier", *swept], sweep_rows),
        _reward_table([seen for _, seen in done]),
        *_by_people(people),
        *errors_table(errors),
    ]
    note = "A false alarm is a correct program with any highlight. Intervals are 95%."
    return Report(title, [note], tables, [plot], len(errors))


def _comparison(chosen: dict[str, _Outcomes]) -> list[Table]:
    marks = zip(*(each.marks for each in chosen.values()), strict=True)
    elo = ratings([dict(zip(chosen, row, strict=True)) for row in marks])
    rows = [
        [
            name,
            o.located(),
            f"{o.by_chance:.1f}",
            o.false_alarms,
            f"{fmean(len(s) for _, s in o.said):.2f}",
            elo[name],
        ]
        for name, o in chosen.items()
    ]
    apart = [
        [
            name,
            o.located(lambda bug: bug.origin != "natural"),
            o.located(lambda bug: bug.origin == "natural"),
        ]
        for name, o in chosen.items()
    ]
    header = ["critic", "located", "by chance", "false alarms", "highlights", "Elo"]
    return [
        Table("Critics", header, rows),
        Table("Located", ["critic", "inserted", "natural"], apart),
    ]


def _reward_table(results: Sequence[Seen]) -> Table:
    by_source = defaultdict(list)
    for source, is_right in (ordering for seen in results for ordering in seen.orderings):
        by_source[source].append(is_right)
    rows = [[source, Share.of(outcomes)] for source, outcomes in sorted(by_source.items())]
    return Table(
        "The reward model, on pairs of equal length", ["pairs", "prefers the real bug"], rows
    )


def _by_people(reviews: Sequence[StoredReview]) -> list[Table]:
    marks = [{c.author: c.rating.overall for c in r.critiques if c.rating.overall} for r in reviews]
    if not (compared := [each for each in marks if len(each) > 1]):
        return []
    title = f"Elo from people's blind ratings of {len(compared)} programs"
    return [Table(title, ["critique", "Elo"], list(ratings(compared).items()))]  # type: ignore[arg-type]


def _chance(bug: Bug, highlights: int) -> float:
    lines = code_lines(bug.code)
    innocent = sum(not bug.touches([line]) for line in lines)
    drawn = min(highlights, len(lines))
    return (1 - comb(innocent, drawn) / comb(len(lines), drawn)) * (len(lines) > 1)
