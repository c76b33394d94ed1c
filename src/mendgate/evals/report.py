"""An evaluation's results, as text for a terminal and as one HTML page with its plots."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from mendgate.evals.intervals import Share

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = "osD^vP*Xhp"


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def __str__(self) -> str:
        cells = [[str(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
        return "\n".join((self.title, *lines))


@dataclass(frozen=True)
class Line:
    name: str
    shares: Mapping[int, Share]


@dataclass(frozen=True)
class Plot:
    title: str
    across: str
    up: str
    lines: Sequence[Line]

    def as_url(self) -> str:
        return _drawn(self.across, self.up, self._draw)

    def _draw(self, axes: Axes) -> None:
        from matplotlib.ticker import MaxNLocator

        for line, marker in zip(self.lines, cycle(_MARKERS)):
            steps, shares = list(line.shares), line.shares.values()
            values = [share.value for share in shares]
            (drawn,) = axes.plot(steps, values, marker=marker, label=line.name, alpha=0.8)
            low, high = ([share.interval[end] for share in shares] for end in (0, 1))
            axes.fill_between(steps, low, high, color=drawn.get_color(), alpha=0.06)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))


@dataclass(frozen=True)
class Tradeoff:
    """One share against another. Each curve's points have labels."""

    title: str
    across: str
    up: str
    curves: Mapping[str, Mapping[str, tuple[float, float]]]

    def as_url(self) -> str:
        return _drawn(self.across, self.up, self._draw)

    def _draw(self, axes: Axes) -> None:
        from matplotlib.ticker import PercentFormatter

        for (name, points), marker in zip(self.curves.items(), cycle(_MARKERS)):
            axes.plot(*zip(*points.values(), strict=True), marker=marker, label=name, alpha=0.8)
            for point, label in {point: label for label, point in points.items()}.items():
                axes.annotate(label, point, (3, 4), textcoords="offset points", fontsize=7)
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))


def _drawn(across: str, up: str, draw: Callable[[Axes], None]) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    image = io.BytesIO()
    with rc_context({"text.parse_math": False}):
        figure = Figure((9, 4), layout="constrained")
        draw(axes := figure.add_subplot(xlabel=across, ylabel=up))
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside right upper", frameon=False)
        figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"


@dataclass(frozen=True)
class Report:
    title: str
    notes: Sequence[str]
    tables: Sequence[Table]
    plots: Sequence[Plot | Tradeoff] = ()
    errors: int = 0

    def __str__(self) -> str:
        return "\n\n".join(("\n".join((self.title, *self.notes)), *map(str, self.tables)))

    def as_html(self) -> str:
        pages = Environment(
            loader=PackageLoader("mendgate.evals", ""), autoescape=True, undefined=StrictUndefined
        )
        return pages.get_template("report.html").render(report=self)


def errors_table(errors: Sequence[tuple[str, str]]) -> list[Table]:
    title = f"{len(errors)} errors, not counted as wrong answers: run again to retry them"
    return [Table(title, ["job", "error"], errors)] if errors else []
