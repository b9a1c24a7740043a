"""From rows of protected tables to the marks and points of charts."""

from collections.abc import Iterable
from math import isfinite
from typing import Any

from ehrlake.report import cells, names
from ehrlake.report.cells import Row
from ehrlake.report.figures import Mark, Point

MOST_ROWS = 36
"""More rows than this would not fit a printed page."""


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


def gathered(rows: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    """Rows by their value of one column, or their values of several, in order."""
    found: dict[Any, list[Row]] = {}
    for row in rows:
        key = tuple(row[column] for column in columns)
        found.setdefault(key if len(key) > 1 else key[0], []).append(row)
    return found


def first_rows(marks: Iterable[Mark]) -> tuple[tuple[Mark, ...], str]:
    """The marks of as many rows as fit, and a sentence for the caption if some do not."""
    every = tuple(marks)
    rows = list(dict.fromkeys((each.heading, each.row) for each in every))
    kept = set(rows[:MOST_ROWS])
    said = f" The first {MOST_ROWS} of {len(rows)} rows are drawn; the table has them all."
    return tuple(m for m in every if (m.heading, m.row) in kept), said * (len(rows) > MOST_ROWS)
