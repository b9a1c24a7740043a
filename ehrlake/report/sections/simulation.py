"""What removing data on purpose does to performance, and to whom."""

from collections.abc import Iterator, Sequence

from ehrlake.report import cells, fits, names, wording
from ehrlake.report.cells import Row, cell
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Curve, Dots, Lines, Point
from ehrlake.report.fits import EVERYONE, Fit
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.sections.marks import first_rows, gathered, group_mark, monte_carlo_point
from ehrlake.report.sections.performance import metric_title

SCENARIOS = ["train", "both", "test"]
BANDS = "Bands are two Monte Carlo standard errors either side of the mean."
_CONDITION = ["Mechanism", "Removed from", "Rate"]


def rate_of(row: Row) -> float:
    """The one rate of a condition that is no shift."""
    return float(max(row["rate"], row["test_rate"]))


def mechanisms(results: Release, gaps: bool = False) -> list[str]:
    found = names.in_order(results.values("effects", "mechanism"))
    return [name for name in found if name != "none" and name.startswith("gap:") == gaps]


def effects(results: Release, fit: Fit, metric: str = "auroc") -> dict[tuple[str, str], list[Row]]:
    """Everyone's rows by scenario and mechanism, in order of rate. Gaps are left out."""
    order = mechanisms(results)
    where = {**fit._asdict(), **EVERYONE, "metric": metric, "mechanism": order}
    rows = results.rows("effects", **where, scenario=SCENARIOS)
    rows.sort(key=lambda row: (SCENARIOS.index(row["scenario"]), order.index(row["mechanism"])))
    found = gathered(rows, "scenario", "mechanism")
    return {key: sorted(own, key=rate_of) for key, own in found.items()}


def curves(results: Release, fit: Fit, metric: str) -> dict[tuple[str, str], tuple[Point, ...]]:
    """The metric against the rate, starting from whole records."""
    whole = results.rows("effects", **fit._asdict(), **EVERYONE, metric=metric, mechanism="none")
    return {
        key: tuple(monte_carlo_point(rate_of(row), row) for row in (*whole, *rows))
        for key, rows in effects(results, fit, metric).items()
    }


def panel(scenario: str, mechanism: str | None = None) -> str:
    start = f"{names.capital(names.mechanism(mechanism))}: " if mechanism else "Removed from "
    return start + names.scenario(scenario)


def condition(row: Row) -> list[str]:
    mechanism = names.capital(names.mechanism(row["mechanism"]))
    return [mechanism, names.scenario(row["scenario"], short=True), wording.rate(rate_of(row))]


def simulation(results: Release) -> Iterator[Block]:
    fit = fits.main_fit(results)
    if fit is None or not (found := effects(results, fit)):
        return
    things, described = wording.removed_things(results), fits.description(results)
    meanings = cells.listed([wording.plain_mechanism(name) for name in mechanisms(results)])
    yield Text(
        f"Here {things} were removed on purpose, to mimic {meanings}. The rate is the share that "
        "goes among the persons whom a mechanism selects. Monte Carlo error says how much a result "
        "would move with other random removals, and a 95% interval how much with other persons."
    )
    for metric in ("auroc", "log_loss"):
        lines = tuple(
            Curve(points, panel(scenario), names.mechanism(mechanism))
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
    rows = [
        row
        for name in mechanisms(results)
        for (_, m), own in found.items()
        if m == name
        for row in own
    ]
    yield _effects_table(results, rows, "Change in AUROC from whole records")


def _by_fit(results: Release) -> Iterator[Block]:
    family = fits.families(results)[0]
    if len(family.labels) < 2:
        return
    lines = tuple(
        Curve(points, panel(*key), label)
        for fit, label in family.labels.items()
        for key, points in curves(results, fit, "auroc").items()
    )
    chart = Lines(lines, "Rate of removal", "AUROC", "x", columns=max(len(mechanisms(results)), 3))
    yield Figure("removal-by-run", f"AUROC of each run under removal{family.aside}", chart, BANDS)


def _at_equal_removal(results: Release, found: dict[tuple[str, str], list[Row]]) -> Iterator[Block]:
    if len(mechanisms(results)) < 2:
        return
    lines = []
    for (scenario, mechanism), rows in found.items():
        points = [
            monte_carlo_point(round(row["removed_share"], 3), row, "difference", "difference_mcse")
            for row in rows
            if row["removed_share"] is not None
        ]
        lines.append(Curve((Point(0, 0), *points), panel(scenario), names.mechanism(mechanism)))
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
                f"{names.mechanism(row['mechanism'])} minus {names.mechanism(row['against'])}",
                names.scenario(row["scenario"], short=True),
                cell(row, "removed_share", cells.percent),
                wording.change(results, row),
                wording.verdict(row),
            ]
            for row in fits.main_rows(results, "contrasts", metric="auroc")
        ],
        "Interpolated between the rates that were run.",
        labels=2,
        folded=True,
        source="contrasts",
    )


def _effects_table(
    results: Release, rows: Sequence[Row], title: str, grouped: bool = False
) -> Table:
    def error(value: float) -> str:
        return cells.number(value, 3 if grouped and results.rule.active else 4)

    return Table(
        title,
        [
            *_CONDITION,
            *["Group"] * grouped,
            "AUROC",
            "Change",
            "Monte Carlo SE",
            "Verdict",
            "Fitted",
        ],
        [
            [
                *condition(row),
                *[row["group"]] * grouped,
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
        labels=3 + grouped,
        folded=len(rows) > 8,
        source="effects",
    )


def losers(results: Release) -> Iterator[Block]:
    yield from _gaps(results)
    fit = fits.main_fit(results)
    if fit is None or not (found := effects(results, fit)):
        return
    scenario = main_scenario(results)
    rate = max(rate_of(rows[-1]) for (own, _), rows in found.items() if own == scenario)
    order = mechanisms(results)
    where = {"metric": "auroc", "scenario": scenario, "mechanism": order}
    rows = [row for row in fits.main_rows(results, "effects", **where) if rate_of(row) == rate]
    rows.sort(key=lambda row: order.index(row["mechanism"]))
    if all(row["group_by"] == "all" for row in rows):
        return
    marks, cut = first_rows(
        group_mark(row, "difference", panel=names.capital(names.mechanism(row["mechanism"])))
        for row in rows
    )
    yield Figure(
        "removal-by-group",
        f"Change in AUROC by group, at a rate of {wording.rate(rate)}",
        Dots(marks, "Change from whole records (left is worse)", reference=0, same_scale=True),
        f"Removed from {names.scenario(scenario)}, for {fits.description(results)}, with 95% "
        f"sampling intervals.{cut}"
        + " Under MAR and MNAR some groups lose more data, so a larger change there does not show "
        "that they are more vulnerable." * bool({"mar", "mnar"} & set(order)),
    )


def main_scenario(results: Release) -> str:
    """The one nearest to real use, where the persons who are scored have gaps too."""
    found = results.values("effects", "scenario")
    return next((name for name in ("both", "test") if name in found), "train")


def _gaps(results: Release) -> Iterator[Block]:
    gaps = mechanisms(results, gaps=True)
    rows = fits.main_rows(results, "effects", metric="auroc", group_by=gaps, scenario=SCENARIOS)
    if not rows:
        return
    rich_rate = wording.rate(results.study.simulate.rich_rate)
    lines = tuple(
        Curve(
            tuple(monte_carlo_point(rate_of(row), row) for row in sorted(own, key=rate_of)),
            panel(scenario, mechanism),
            group,
        )
        for (mechanism, scenario, group), own in gathered(
            rows, "mechanism", "scenario", "group"
        ).items()
    )
    yield Text(
        " ".join(
            "By {}, the data-lacking side is {} and the data-rich side {}.".format(
                names.column(name), *wording.gap_sides(results, name)
            )
            for name in gaps
        )
    )
    yield Figure(
        "gaps",
        "AUROC of each group as one of them loses more data",
        Lines(lines, "Rate of removal in the data-lacking group", "AUROC", "x", columns=2),
        f"The data-rich group always loses {rich_rate}. For {fits.description(results)}. {BANDS}",
    )
    title = f"Change in AUROC from when both groups lose {rich_rate}"
    yield _effects_table(results, rows, title, grouped=True)
