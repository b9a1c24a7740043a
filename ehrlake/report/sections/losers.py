"""Which groups lose most when data is removed."""

from collections.abc import Iterator

from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import cells, conditions, fits, names, wording
from ehrlake.report.conditions import SCENARIOS, rate_of
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Curve, Dots, Lines
from ehrlake.report.page import Block, Figure, Text
from ehrlake.report.rows import gathered
from ehrlake.report.sections.marks import BANDS, dots_figure, group_mark, monte_carlo_point
from ehrlake.report.sections.simulation import effects_table, panel


def losers(results: Release) -> Iterator[Block]:
    yield from _gaps(results)
    yield from _by_group(results)


def _by_group(results: Release) -> Iterator[Block]:
    scenario, order = conditions.main_scenario(results), conditions.mechanisms(results)
    rows = fits.headline_rows(
        results, "effects", metric="auroc", scenario=scenario, mechanism=order
    )
    if all(row["group_by"] == ALL for row in rows):
        return
    rate = max(map(rate_of, rows))
    rows.sort(key=lambda row: order.index(row["mechanism"]))
    marks = tuple(
        group_mark(row, "difference", panel=names.mechanism_title(row["mechanism"]))
        for row in rows
        if rate_of(row) == rate
    )
    caption = (
        f"Removed from {names.scenario(scenario)}, for {fits.description(results)}, with 95% "
        "sampling intervals."
    )
    if {"mar", "mnar"} & set(order):
        caption += (
            " Under MAR and MNAR some groups lose more data, so a larger change there does not "
            "show that they are more vulnerable."
        )
    title = f"Change in AUROC by group, at a rate of {cells.rate(rate)}"
    chart = Dots(marks, "Change from whole records (left is worse)", reference=0, same_scale=True)
    yield dots_figure("removal-by-group", title, chart, caption)


def _gaps(results: Release) -> Iterator[Block]:
    gaps = conditions.gaps(results)
    rows = fits.headline_rows(results, "effects", metric="auroc", group_by=gaps, scenario=SCENARIOS)
    if not rows:
        return
    rich_rate = cells.rate(results.study.simulate.rich_rate)
    rows.sort(key=lambda row: (gaps.index(row["mechanism"]), SCENARIOS.index(row["scenario"])))
    by_curve = gathered(rows, "scenario", "mechanism", "group")
    lines = tuple(
        Curve(
            tuple(monte_carlo_point(rate_of(row), row) for row in sorted(own, key=rate_of)),
            panel(scenario, mechanism),
            group,
        )
        for (scenario, mechanism, group), own in by_curve.items()
    )
    yield Text(" ".join(_sides(results, name) for name in gaps))
    yield Figure(
        "gaps",
        "AUROC of each group as one of them loses more data",
        Lines(lines, "Rate of removal in the data-lacking group", "AUROC", "x", columns=2),
        f"The data-rich group always loses {rich_rate}. For {fits.description(results)}. {BANDS}",
    )
    title = f"Change in AUROC from when both groups lose {rich_rate}"
    yield effects_table(results, rows, title)


def _sides(results: Release, gap: str) -> str:
    lacking, rich = wording.gap_sides(results, gap)
    return f"By {names.column(gap)}, the data-lacking are {lacking}, and the data-rich {rich}."
