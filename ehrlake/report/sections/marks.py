"""From rows of protected tables to the marks and points of charts."""

from dataclasses import replace
from math import isfinite

from ehrlake.report import cells, names
from ehrlake.report.figures import Dots, Mark, Point
from ehrlake.report.page import Figure
from ehrlake.report.rows import Row

MOST_ROWS = 36
"""More rows than this would not fit a printed page."""
INTERVALS = "Lines are 95% intervals."
BANDS = "Bands are two Monte Carlo standard errors either side of the mean."


def plotted(value: float | None) -> float | None:
    """As exact as a shared number is, so that a private figure can be the same as the shared."""
    return round(value, 4) if value is not None and isfinite(value) else None


def mark(row: Row, label: str, column: str = "value", **place: str) -> Mark:
    low, high = plotted(row.get("ci_low")), plotted(row.get("ci_high"))
    absent = cells.absence(row, column) if row[column] is None else ""
    return Mark(label, plotted(row[column]), low, high, absent=absent, **place)


def group_mark(row: Row, column: str = "value", **place: str) -> Mark:
    return mark(row, names.group(row), column, heading=names.heading(row), **place)


def monte_carlo_point(x: float, row: Row, column: str = "mean", error: str = "mcse") -> Point:
    """A mean over replicates, give or take two Monte Carlo standard errors."""
    mean = plotted(row[column])
    if mean is None or row[error] is None:
        return Point(x, mean)
    reach = 2 * round(row[error], 5)
    return Point(x, mean, plotted(mean - reach), plotted(mean + reach))


def dots_figure(name: str, title: str, chart: Dots, caption: str) -> Figure:
    """A figure of as many rows as fit."""
    rows = list(dict.fromkeys((each.heading, each.row) for each in chart.marks))
    if len(rows) > MOST_ROWS:
        kept = set(rows[:MOST_ROWS])
        chart = replace(chart, marks=tuple(m for m in chart.marks if (m.heading, m.row) in kept))
        caption += f" The first {MOST_ROWS} of {len(rows)} rows are drawn; the CSV file has all."
    return Figure(name, title, chart, caption)
