"""Whether predicted risks match what was observed."""

from collections.abc import Iterator

from ehrlake.report import fits
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Curve, Lines, Point
from ehrlake.report.fits import Fit
from ehrlake.report.page import Block, Figure
from ehrlake.report.sections.marks import (
    plotted,
)
from ehrlake.report.sections.performance import overall_table

_MOST_BANDS = 2


def calibration(results: Release) -> Iterator[Block]:
    if not (families := fits.families(results)):
        return
    panels = {False: "Without oversampling", True: "With oversampling"}
    curves = tuple(
        Curve(
            _points(results, fit, band=len(family.labels) <= _MOST_BANDS),
            panels[fit.oversampled] if len(families) > 1 else "",
            label,
        )
        for family in families
        for fit, label in family.labels.items()
    )
    caption = (
        "Persons are binned by predicted risk. On the dashed line, a risk of 20% means that 20 in "
        "100 are cases; below it, risks are too high. Any band is a 95% interval."
    )
    if results.rule.active:
        caption += " The dots come from rounded counts, which can move them by a few points."
    chart = Lines(curves, "Predicted risk", "Observed share of cases", "xy", diagonal=True)
    yield Figure("calibration", "Calibration", chart, caption)
    yield overall_table(
        results,
        "Calibration intercept and slope",
        ["calibration_intercept", "calibration_slope"],
        "The ideal is 0 and 1. An intercept below 0 means that risks are too high overall, and a "
        "slope below 1 that they are too extreme.",
    )


def _points(results: Release, fit: Fit, *, band: bool) -> tuple[Point, ...]:
    return tuple(
        Point(
            round(row["predicted"], 4),
            plotted(row["observed"]),
            plotted(row["ci_low"]) if band else None,
            plotted(row["ci_high"]) if band else None,
        )
        for row in fit.rows(results, "calibration")
        if row["predicted"] is not None
    )
