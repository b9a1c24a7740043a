"""Differences between groups, on the records as they are."""

from collections.abc import Iterator

from ehrlake.experiment.analysis.tables import REST
from ehrlake.report import fits, names, wording
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Dots
from ehrlake.report.fits import Family
from ehrlake.report.names import metric_title
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.rows import gathered
from ehrlake.report.sections.marks import INTERVALS, dots_figure, group_mark, mark

_ENTROPY = "between_group_entropy"


def fairness(results: Release) -> Iterator[Block]:
    yield from _disparities(results)
    rows = fits.headline_rows(results, "fairness")
    columns = list(dict.fromkeys(row["group_by"] for row in rows if row["reference"] is not None))
    if not columns:
        return
    yield Text(
        "Each group is set against its reference, and zero means no difference. Equal opportunity "
        "compares recall; average odds adds the false alarms; statistical parity compares the "
        "shares who are flagged. Mean difference and class imbalance describe the labels and the "
        "sizes of the groups, whatever the model does. “Rest” is all the other known groups."
    )
    for family in fits.families(results):
        yield _fairness_figure(results, family, columns)
    yield Table(
        "Fairness metrics",
        ["Comparison", "Metric", "Value"],
        [
            [
                f"{names.heading(row)}: {row['group']} against {row['reference']}",
                metric_title(row["metric"]),
                wording.estimate(results, row),
            ]
            for own in gathered(rows, "group_by", "group").values()
            for row in own
            if row["group_by"] in columns
        ],
        f"For {fits.description(results)}. The file has every run.",
        labels=2,
        folded=True,
        source="fairness",
    )


def _fairness_figure(results: Release, family: Family, columns: list[str]) -> Figure:
    # Where a column has only one other group, the rest is that group again.
    pairs = [name for name in columns if len(results.rows("groups", group_by=name)) == 2]
    rows = [
        (label, row)
        for label, row in family.rows(results, "fairness", group_by=columns)
        if not (row["group"] == REST and row["group_by"] in pairs)
    ]
    caption = INTERVALS
    entropy = {row["value"] for _, row in rows if row["metric"] == _ENTROPY} - {None}
    if results.rule.active and entropy == {0}:
        rows = [(label, row) for label, row in rows if row["metric"] != _ENTROPY]
        caption += " Between-group entropy rounds to 0.00 wherever it may be shown."
    marks = tuple(
        mark(
            row,
            row["group"],
            heading=f"{names.heading(row)}, against {row['reference']}",
            panel=metric_title(row["metric"]),
            series=label,
        )
        for label, row in rows
    )
    chart = Dots(marks, reference=0)
    return dots_figure(
        f"fairness{family.suffix}", f"Fairness metrics{family.aside}", chart, caption
    )


def _disparities(results: Release) -> Iterator[Block]:
    metrics = ["auroc", "recall"]
    rows = fits.headline_rows(results, "disparities", metric=metrics)
    if not rows:
        return
    marks = tuple(
        group_mark(row, "difference", panel=metric_title(metric))
        for metric in metrics
        for row in rows
        if row["metric"] == metric
    )
    yield dots_figure(
        "disparities",
        "Each group against the others of its kind",
        Dots(marks, "Difference from the other groups (left is worse)", reference=0),
        f"For {fits.description(results)}. The 95% intervals hold for all groups at once, so one "
        "that misses zero is unlikely to be a chance find among many.",
    )
