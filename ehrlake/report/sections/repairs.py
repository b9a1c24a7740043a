"""What each repair wins back, and for whom."""

from collections.abc import Iterator
from typing import Any

from ehrlake.experiment.analysis import simplest_first
from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import cells, fits, names, wording
from ehrlake.report.cells import cell
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Curve, Dots, Lines, Point
from ehrlake.report.names import metric_title
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.rows import Row, gathered
from ehrlake.report.sections.marks import dots_figure, group_mark, plotted

_METRICS = ["auroc", "log_loss"]


def repairs(results: Release) -> Iterator[Block]:
    rows = _rows(results, group_by=ALL, metric=_METRICS)
    if not rows:
        return
    yield Text(
        "A model trained on whole records meets degraded ones, and each repair is compared with no "
        "repair on the same persons. At a rate of 0 the gain is what the repair does to whole "
        "records."
    )
    yield _figure(results, rows)
    for metric in reversed(_METRICS):
        yield _table(results, metric)
    yield from _by_group(results, max(row["test_rate"] for row in rows))


def _rows(results: Release, **equal: Any) -> list[Row]:
    order = simplest_first(results.values("repairs", "mechanism"))
    rows = fits.headline_rows(results, "repairs", **equal)
    return sorted(rows, key=lambda row: order.index(row["mechanism"]))


def _figure(results: Release, rows: list[Row]) -> Figure:
    rows = sorted(rows, key=lambda row: (_METRICS.index(row["metric"]), row["test_rate"]))
    curves = []
    for (mechanism, metric), own in gathered(rows, "mechanism", "metric").items():
        title = f"{metric_title(metric)}: {names.mechanism(mechanism).term}"
        by_repair = gathered(own, "repair")
        lines = [(names.repair(name).term, "repaired", each) for name, each in by_repair.items()]
        # Last, so that each repair has the colour that it has in the figure by group.
        lines.append(("no repair", "unrepaired", next(iter(by_repair.values()))))
        curves += [
            Curve(tuple(Point(r["test_rate"], plotted(r[column])) for r in each), title, label)
            for label, column, each in lines
        ]
    columns = 3 if len({row["mechanism"] for row in rows}) > 2 else 2
    chart = Lines(
        tuple(curves), "Removed from test records", percent="x", same_scale=False, columns=columns
    )
    caption = f"For {fits.description(results)}. Higher AUROC and lower log loss are better."
    return Figure("repairs", "Performance with and without each repair", chart, caption)


def _table(results: Release, metric: str) -> Table:
    rows = _rows(results, group_by=ALL, metric=metric)
    return Table(
        f"What each repair gains in {names.metric(metric)}",
        ["Repair", "Mechanism", "Rate", "Loss", "Gain", "Share recovered", "Verdict"],
        [
            [
                names.capital(names.repair(row["repair"]).term),
                names.mechanism(row["mechanism"]).term,
                cells.rate(row["test_rate"]),
                wording.value(results, row, "loss"),
                wording.change(results, row, "gain"),
                _recovered(row),
                _verdict(row),
            ]
            for own in gathered(rows, "repair").values()
            for row in own
        ],
        "A positive loss is harm by the removal, and a positive gain is help by the repair. The "
        "share recovered is given only where the loss is clear.",
        labels=3,
        source="repairs",
    )


def _verdict(row: Row) -> str:
    verdict = wording.verdict(row, better="helps", worse="harms")
    return f"{verdict} ({row['failed']} not fitted)" if row["failed"] else verdict


def _recovered(row: Row) -> str:
    share = cell(row, "recovered", cells.percent)
    if row["recovered"] is None or row["recovered_low"] is None:
        return share
    return (
        f"{share} ({cells.percent(row['recovered_low'])} to {cells.percent(row['recovered_high'])})"
    )


def _by_group(results: Release, rate: float) -> Iterator[Block]:
    rows = _rows(results, metric="log_loss", test_rate=rate)
    if any(row["group_by"] != ALL for row in rows):
        marks = tuple(
            group_mark(
                row,
                "gain",
                panel=names.mechanism_title(row["mechanism"]),
                series=names.repair(row["repair"]).term,
            )
            for row in rows
        )
        chart = Dots(marks, "Gain in log loss (right is better)", reference=0, same_scale=True)
        title = f"Whom each repair helps, at a rate of {cells.rate(rate)}"
        yield dots_figure("repairs-by-group", title, chart, "With paired 95% intervals.")
