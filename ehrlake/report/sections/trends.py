"""Performance against the amount of missing data in the records as they are, and calibration."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

from ehrlake.report import cells, fits, wording
from ehrlake.report.cells import Row, cell
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Curve, Lines, Point
from ehrlake.report.fits import Family, Fit
from ehrlake.report.names import PAPER_METRICS
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.sections.marks import plotted
from ehrlake.report.sections.performance import by_group, metric_title, overall_table

_P_VALUES = {
    "f_pvalue": "F test",
    "bp_pvalue": "Breusch-Pagan",
    "adjusted_slope_pvalue": "Adjusted slope",
    "adjusted_spread_pvalue": "Adjusted spread",
}
_share = partial(cells.percent, decimals=1)


def trends(results: Release) -> Iterator[Block]:
    strata = fits.main_rows(results, "strata", metric="auroc")
    quintiles = len(results.rows("groups", group_by="n_missing")) > 1
    if len(strata) < 2 and not quintiles:
        return
    yield Text(
        "Persons with more missing data differ in other ways too, so a trend here is an "
        "association. Only removing data on purpose shows what is lost by it."
    )
    families = fits.families(results)
    for family in families if quintiles else ():
        title = "Performance by quintile of missing features"
        yield by_group(results, family, ["all", "n_missing"], "performance-by-quintile", title)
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
                cell(row, "prevalence", _share),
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
        where, title = {**fit._asdict(), "metric": metric}, metric_title(metric)
        points = _points(results.rows("strata", **where), "value")
        curves.append(Curve(points, title, label, "dots"))
        for row in results.rows("slopes", **where):
            line = _line(strata, row["weighted_intercept"], row["weighted_slope"])
            curves.append(Curve(line, title, label, "fit"))
        for row in results.rows("trends", **where):
            curves.append(
                Curve(_line(strata, row["intercept"], row["slope"]), title, label, "dotted")
            )
    curves.append(Curve(_points(strata, "prevalence"), "Prevalence", None, "dots"))
    return Figure(
        f"trends{family.suffix}",
        f"Performance against the number of missing features{family.aside}",
        Lines(tuple(curves), "Number of missing features", same_scale=False, whole_x=True),
        "Larger dots hold more persons"
        + ", and hidden ones are left out" * results.rule.active
        + ". The solid line weights each exact number of missing "
        "features by its persons. The dotted one does not, so a handful of persons can tilt it. "
        "Precision, recall and F1 follow prevalence even where the model is no worse.",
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


def calibration(results: Release) -> Iterator[Block]:
    families = fits.families(results)
    if not families:
        return
    curves = tuple(
        Curve(
            _calibration_points(results, fit, band=len(family.labels) < 3),
            ("With oversampling" if fit.oversampled else "Without oversampling")
            * (len(families) > 1),
            label,
        )
        for family in families
        for fit, label in family.labels.items()
    )
    yield Figure(
        "calibration",
        "Calibration",
        Lines(curves, "Predicted risk", "Observed share of cases", "xy", diagonal=True),
        "Persons are binned by predicted risk. On the dashed line, a risk of 20% means that 20 in "
        "100 are cases; below it, risks are too high. Any band is a 95% interval.",
    )
    yield overall_table(
        results,
        "Calibration intercept and slope",
        ["calibration_intercept", "calibration_slope"],
        "The ideal is 0 and 1. An intercept below 0 means that risks are too high overall, and a "
        "slope below 1 that they are too extreme.",
    )


def _calibration_points(results: Release, fit: Fit, band: bool) -> tuple[Point, ...]:
    return tuple(
        Point(
            round(row["predicted"], 4),
            plotted(row["observed"]),
            plotted(row["ci_low"]) if band else None,
            plotted(row["ci_high"]) if band else None,
        )
        for row in results.rows("calibration", **fit._asdict())
        if row["predicted"] is not None
    )
