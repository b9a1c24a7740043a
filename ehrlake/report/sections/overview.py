"""Several cohorts side by side."""

from collections.abc import Iterator, Sequence

from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import fits
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Curve, Dots, Lines
from ehrlake.report.names import metric_title
from ehrlake.report.page import Block, Figure
from ehrlake.report.sections.marks import (
    BANDS,
    dots_figure,
    mark,
)
from ehrlake.report.sections.simulation import curves, panel


def overview(cohorts: Sequence[Release]) -> Iterator[Block]:
    marks = tuple(
        mark(row, results.name, panel=metric_title(row["metric"]))
        for results in cohorts
        for row in fits.headline_rows(
            results, "metrics", group_by=ALL, metric=["auroc", "log_loss"]
        )
    )
    caption = "For each cohort's headline run, with 95% intervals."
    yield dots_figure("cohorts", "Performance on whole records", Dots(marks), caption)
    lines = tuple(
        Curve(points, panel(*key), results.name)
        for results in cohorts
        if (fit := fits.headline(results))
        for key, points in curves(results, fit, "auroc").items()
    )
    if len({curve.series for curve in lines}) > 1:
        chart = Lines(lines, "Rate of removal", "AUROC", "x")
        yield Figure("cohorts-removal", "AUROC of each cohort under removal", chart, BANDS)
