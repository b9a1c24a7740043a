"""Performance against the amount of missing data in the records as they are."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

from ehrlake.experiment.analysis.tables import ALL, N_MISSING
from ehrlake.report import cells, fits, wording
from ehrlake.report.cells import cell
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Curve, Lines, Point
from ehrlake.report.fits import Family
from ehrlake.report.names import PAPER_METRICS, metric_title
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.rows import Row
from ehrlake.report.sections.marks import plotted
from ehrlake.report.sections.performance import by_group

_P_VALUES = {
    "f_pvalue": "F test",
    "bp_pvalue": "Breusch-Pagan",
    "adjusted_slope_pvalue": "Adjusted slope",
    "adjusted_spread_pvalue": "Adjusted spread",
}
_LEAST_SPAN = 0.1
"""On a shorter axis, the rounding of shared values would look like a trend."""


def trends(results: Release) -> Iterator[Block]:
    strata = fits.headline_rows(results, "strata", metric="auroc")
    quintiles = len(results.rows("groups", group_by=N_MISSING)) > 1
    if len(strata) < 2 and not quintiles:
        return
    yield Text(
        "Persons with more missing data differ in other ways too, so a trend here is an "
        "association. Only removing data on purpose shows what is lost by it."
    )
    families = fits.families(results)
    for family in families if quintiles else ():
        title = "Performance by quintile of missing features"
        yield by_group(results, family, [ALL, N_MISSING], "performance-by-quintile", title)
    if len(strata) < 2:
        return
    for family in families:
        yield _lines(results, family, strata)
        yield _tests(results, family)
    yield Table(
        "Persons and prevalence at each number of missing features",
        ["Missing features", "Persons", "Cases", "Prevalence", "AUROC"],
        [
            [
                str(row["low"]) if row["low"] == row["high"] else f"{row['low']} to {row['high']}",
                cell(row, "n"),
                cell(row, "positives"),
                cell(row, "prevalence", cells.share),
                wording.estimate(results, row),
            ]
            for row in strata
        ],
        f"For {fits.description(results)}.",
        folded=True,
        source="strata",
    )


def _lines(results: Release, family: Family, strata: Sequence[Row]) -> Figure:
    curves = []
    for metric, (fit, label) in product(PAPER_METRICS, family.labels.items()):
        title = metric_title(metric)
        points = _points(fit.rows(results, "strata", metric=metric), "value")
        curves.append(Curve(points, title, label, "dots"))
        for row in fit.rows(results, "slopes", metric=metric):
            line = _line(strata, row["weighted_intercept"], row["weighted_slope"])
            curves.append(Curve(line, title, label, "fit"))
        for row in fit.rows(results, "trends", metric=metric):
            line = _line(strata, row["intercept"], row["slope"])
            curves.append(Curve(line, title, label, "dotted"))
    curves.append(Curve(_points(strata, "prevalence"), "Prevalence", None, "dots"))
    chart = Lines(
        tuple(curves),
        "Number of missing features",
        same_scale=False,
        whole_x=True,
        least_span=_LEAST_SPAN,
    )
    hidden = ", and hidden ones are left out" if results.rule.active else ""
    return Figure(
        f"trends{family.suffix}",
        f"Performance against the number of missing features{family.aside}",
        chart,
        f"Larger dots hold more persons{hidden}. The solid line weights each exact number of "
        "missing features by its persons. The dotted one does not, so a handful of persons can "
        "tilt it. Precision and F1 follow prevalence even where the model is no worse.",
    )


def _points(rows: Sequence[Row], column: str) -> tuple[Point, ...]:
    most = max((row["n"] or 1 for row in rows), default=1)
    return tuple(
        Point(round(row["n_missing"], 1), plotted(row[column]), weight=(row["n"] or 0) / most)
        for row in rows
        if row["n_missing"] is not None
    )


def _line(strata: Sequence[Row], intercept: float | None, slope: float | None) -> tuple[Point, ...]:
    """The ends of a line across the strata."""
    xs = [round(row["n_missing"], 1) for row in strata if row["n_missing"] is not None]
    if intercept is None or slope is None or not xs:
        return ()
    return tuple(Point(x, plotted(intercept + slope * x)) for x in (xs[0], xs[-1]))


def _tests(results: Release, family: Family) -> Table:
    intercept = partial(cells.number, decimals=2 if results.rule.active else 3)
    return Table(
        f"Trend lines and their tests{family.aside}",
        ["Run", "Metric", "Intercept", "Slope", *_P_VALUES.values()],
        [
            [
                label or row["model"],
                metric_title(row["metric"]),
                cell(row, "intercept", intercept),
                cell(row, "slope", partial(cells.number, decimals=4, signed=True)),
                *(cell(row, column, cells.p_value) for column in _P_VALUES),
            ]
            for label, row in family.rows(results, "trends")
        ],
        "The last four columns are p-values. The F and Breusch-Pagan tests treat small and large "
        "strata alike, and Breusch-Pagan then fires even where missingness does nothing. The "
        "adjusted tests weight strata by size and permute within each label; rely on those.",
        labels=2,
        folded=len(family.labels) > 1,
        source="trends",
    )
