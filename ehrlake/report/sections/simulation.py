"""What removing data on purpose does to performance."""

from collections.abc import Iterator, Sequence
from functools import partial

from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import cells, conditions, fits, names, wording
from ehrlake.report.cells import cell
from ehrlake.report.conditions import condition_cells, rate_of
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Curve, Lines, Point
from ehrlake.report.fits import Fit
from ehrlake.report.names import metric_title
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.rows import Row
from ehrlake.report.sections.marks import BANDS, monte_carlo_point

_MOST_UNFOLDED = 8


def curves(results: Release, fit: Fit, metric: str) -> dict[tuple[str, str], tuple[Point, ...]]:
    """For each scenario and mechanism, the metric against the rate, from whole records on."""
    whole = fit.rows(results, "effects", group_by=ALL, metric=metric, mechanism="none")
    return {
        key: tuple(monte_carlo_point(rate_of(row), row) for row in (*whole, *rows))
        for key, rows in conditions.effects(results, fit, metric).items()
    }


def panel(scenario: str, mechanism: str | None = None) -> str:
    start = f"{names.mechanism_title(mechanism)}: " if mechanism else "Removed from "
    return start + names.scenario(scenario)


def simulation(results: Release) -> Iterator[Block]:
    fit = fits.headline(results)
    if fit is None or not (found := conditions.effects(results, fit)):
        return
    things, described = wording.removed_things(results), fits.description(results)
    mechanisms = conditions.mechanisms(results)
    meanings = cells.listed([names.mechanism(name).plain for name in mechanisms])
    yield Text(
        f"Here {things} were removed on purpose, to mimic {meanings}. The rate is the share that "
        "goes among the persons whom a mechanism selects. Monte Carlo error says how much a result "
        "would move with other random removals, and a 95% interval how much with other persons."
    )
    for metric in ("auroc", "log_loss"):
        lines = tuple(
            Curve(points, panel(scenario), names.mechanism(mechanism).term)
            for (scenario, mechanism), points in curves(results, fit, metric).items()
        )
        yield Figure(
            f"removal-{metric.replace('_', '-')}",
            f"{metric_title(metric)} as {things} are removed",
            Lines(lines, "Rate of removal", metric_title(metric), "x"),
            f"For {described}. {BANDS}",
        )
    yield from _by_fit(results)
    yield from _at_equal_removal(results, found)
    rows = [row for own in found.values() for row in own]
    rows.sort(key=lambda row: mechanisms.index(row["mechanism"]))
    yield effects_table(results, rows, "Change in AUROC from whole records")


def _by_fit(results: Release) -> Iterator[Block]:
    family = fits.families(results)[0]
    if len(family.labels) < 2:
        return
    lines = tuple(
        Curve(points, panel(*key), label)
        for fit, label in family.labels.items()
        for key, points in curves(results, fit, "auroc").items()
    )
    columns = max(len(conditions.mechanisms(results)), 3)
    chart = Lines(lines, "Rate of removal", "AUROC", "x", columns=columns)
    yield Figure("removal-by-run", f"AUROC of each run under removal{family.aside}", chart, BANDS)


def _at_equal_removal(results: Release, found: dict[tuple[str, str], list[Row]]) -> Iterator[Block]:
    if len(conditions.mechanisms(results)) < 2:
        return
    lines = []
    for (scenario, mechanism), rows in found.items():
        points = [
            monte_carlo_point(round(row["removed_share"], 3), row, "difference", "difference_mcse")
            for row in rows
            if row["removed_share"] is not None
        ]
        lines.append(
            Curve((Point(0, 0), *points), panel(scenario), names.mechanism(mechanism).term)
        )
    things = wording.removed_things(results)
    yield Figure(
        "removal-overall",
        "Mechanisms compared at equal overall removal",
        Lines(tuple(lines), f"Share of everyone's {things} removed", "Change in AUROC", "x"),
        f"Mechanisms select different numbers of persons, so rates do not compare. {BANDS}",
    )
    yield Table(
        "One mechanism minus another, at equal overall removal",
        ["Mechanisms", "Removed from", "Share removed", "Difference in AUROC", "Verdict"],
        [
            [
                " minus ".join(
                    names.mechanism(row[side]).term for side in ("mechanism", "against")
                ),
                names.short_scenario(row["scenario"]),
                cell(row, "removed_share", cells.percent),
                wording.change(results, row),
                wording.verdict(row),
            ]
            for row in fits.headline_rows(results, "contrasts", metric="auroc")
        ],
        "Interpolated between the rates that were run.",
        labels=2,
        folded=True,
        source="contrasts",
    )


def effects_table(results: Release, rows: Sequence[Row], title: str) -> Table:
    """The AUROC and its change under each condition, for everyone or for groups."""
    labels = [*conditions.HEADER]
    if grouped := any(row["group_by"] != ALL for row in rows):
        labels.append("Group")
    error = partial(cells.number, decimals=3 if grouped and results.rule.active else 4)
    return Table(
        title,
        [*labels, "AUROC", "Change", "Monte Carlo SE", "Verdict", "Fitted"],
        [
            [
                *condition_cells(row),
                *([row["group"]] if grouped else []),
                wording.value(results, row, "mean"),
                wording.change(results, row),
                cell(row, "difference_mcse", error),
                wording.verdict(row),
                f"{row['replicates']} of {row['replicates'] + row['failed']}",
            ]
            for row in rows
        ],
        f"For {fits.description(results)}. Changes are paired. Brackets hold the 95% sampling "
        "interval, and the verdict allows for the Monte Carlo error too.",
        labels=len(labels),
        folded=len(rows) > _MOST_UNFOLDED,
        source="effects",
    )
