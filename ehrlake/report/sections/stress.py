"""Shift between training and use, imputation error, the tests that matter, and repairs."""

from collections.abc import Iterator, Sequence

from ehrlake.report import cells, fits, names, wording
from ehrlake.report.cells import Row, cell
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Curve, Dots, Heatmap, Lines, Point, Tile
from ehrlake.report.fits import EVERYONE
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.sections.marks import first_rows, gathered, group_mark, mark, plotted
from ehrlake.report.sections.performance import metric_title
from ehrlake.report.sections.simulation import condition

METRICS = ["auroc", "log_loss"]
_MOST_WITHHELD = 20
_MOST_BY_GROUP = 5
_LOSSES = {"auroc": "Fall in AUROC", "log_loss": "Rise in log loss"}


def shift(results: Release) -> Iterator[Block]:
    shifted = results.values("effects", "mechanism", scenario="shift")
    for mechanism in shifted:
        # A gap has no rate 0: its least is the rich rate.
        wanted = [mechanism] if mechanism.startswith("gap:") else ["none", mechanism]
        rows = fits.main_rows(results, "effects", **EVERYONE, metric="auroc", mechanism=wanted)
        found = {(row["rate"], row["test_rate"]): row for row in rows}
        means = [round(row["mean"], 4) for row in rows if row["mean"] is not None] or [0.0]
        tiles = tuple(
            _shift_tile(results, found.get((rate, test_rate)), rate, test_rate)
            for rate in sorted({rate for rate, _ in found})
            for test_rate in sorted({test_rate for _, test_rate in found})
        )
        sides = "Removed from training records", "Removed from test records"
        yield Figure(
            f"shift-{mechanism.replace(':', '-')}",
            f"AUROC when training and test records differ: {names.mechanism(mechanism)}",
            Heatmap(tiles, max(means), min(*means, max(means) - 0.02), *sides),
            f"For {fits.description(results)}. Darker is worse. The top row is a model built on "
            "rich records that meets ever poorer ones. A star marks a clear fall."
            + " Others may be as real, but need more replicates."
            * any(map(wording.unsettled, rows)),
        )


def _shift_tile(results: Release, row: Row | None, rate: float, test_rate: float) -> Tile:
    place = wording.rate(rate), wording.rate(test_rate)
    if row is None:
        return Tile(*place, None, "not run")
    text = wording.value(results, row, "mean") + "*" * (row["verdict"] == "worse")
    return Tile(*place, plotted(row["mean"]), text)


def imputation_error(results: Release) -> Iterator[Block]:
    main = fits.main_fit(results)
    if main is None:
        return
    rows = results.rows(
        "imputation_errors",
        model=main.model,
        oversampled=main.oversampled,
        scenario=["both", "test"],
    )
    if not any(row["error"] is not None for row in rows):
        return
    scenario = rows[0]["scenario"]
    panels = {"error": "Error, in SDs"}
    panels |= {f"{name}_difference": f"Change in {names.metric(name)}" for name in METRICS}
    marks, cut = first_rows(
        mark(row, row["imputer"], column, panel=title, heading=_at(row))
        for column, title in panels.items()
        for row in rows
        if row["scenario"] == scenario
    )
    yield Figure(
        "imputation-error",
        "Each imputer's error, beside its effect on prediction",
        Dots(marks, bars=True, reference=0),
        "The error is the root mean square over the removed test values, whose truth is known, in "
        "standard deviations of the training values. A closer guess need not predict better. "
        f"Removed from {names.scenario(scenario)}.{cut}",
    )
    yield Table(
        "Imputation error and change in performance",
        ["Mechanism", "Removed from", "Rate", "Imputer", "Error", "AUROC", "Log loss"],
        [
            [*condition(row), row["imputer"], wording.value(results, row, "error")]
            + [wording.value(results, row, f"{m}_difference", signed=True) for m in METRICS]
            for row in rows
        ],
        labels=4,
        folded=True,
        source="imputation_errors",
    )


def _at(row: Row) -> str:
    return f"{names.capital(names.mechanism(row['mechanism']))} at {wording.rate(row['test_rate'])}"


def ranked_losses(results: Release, panels: bool, metric: str = "auroc") -> list[Row]:
    rows = fits.main_rows(results, "withheld", **EVERYONE, metric=metric, panel=panels)
    return sorted((row for row in rows if row["rank"] is not None), key=lambda row: row["rank"])


def withheld(results: Release) -> Iterator[Block]:
    rows = fits.main_rows(results, "withheld", metric=METRICS)
    if not rows:
        return
    yield Text(
        "Each test was withheld in turn when predicting, as if it had never been done, and the "
        "model was left as it was. This shows what the model leans on. It is no measure of a "
        "test's clinical worth, and tests that stand in for one another each look dispensable."
    )
    found = {(row["withheld"], row["metric"]): row for row in rows if row["group_by"] == "all"}
    for panels, noun in ((False, "test"), (True, "panel")):
        ranked = [row["withheld"] for row in ranked_losses(results, panels)]
        if not ranked and panels:
            continue
        marks = tuple(
            mark(found[name, metric], name, "loss", panel=_LOSSES[metric])
            for name in ranked[:_MOST_WITHHELD]
            for metric in METRICS
        )
        cut = f" These are the first {_MOST_WITHHELD} of {len(ranked)}."
        yield Figure(
            f"{noun}s-that-matter",
            f"The loss from withholding each {noun}",
            Dots(marks, "Right is worse", reference=0),
            f"For {fits.description(results)}, with paired 95% intervals."
            + cut * (len(ranked) > _MOST_WITHHELD),
        )
    yield from _withheld_by_group(results, rows)
    yield Table(
        "The loss from withholding each test and panel",
        ["Withheld", *_LOSSES.values()],
        [
            [row["withheld"] + f" ({cells.listed(row['features'])})" * row["panel"]]
            + [wording.estimate(results, found[row["withheld"], m], "loss") for m in METRICS]
            for panels in (False, True)
            for row in ranked_losses(results, panels)
        ],
        folded=True,
        source="withheld",
    )


def _withheld_by_group(results: Release, rows: Sequence[Row]) -> Iterator[Block]:
    first = [row["withheld"] for row in ranked_losses(results, panels=False)[:_MOST_BY_GROUP]]
    by_test = gathered((row for row in rows if row["metric"] == "auroc"), "withheld")
    if first and len(by_test[first[0]]) > 1:
        marks, cut = first_rows(
            group_mark(row, "loss", panel=name) for name in first for row in by_test[name]
        )
        chart = Dots(marks, "Fall in AUROC (right is worse)", reference=0, same_scale=True)
        title = "The loss from withholding the leading tests, by group"
        yield Figure("tests-by-group", title, chart, f"With paired 95% intervals.{cut}")


def repairs(results: Release) -> Iterator[Block]:
    rows = fits.main_rows(results, "repairs", **EVERYONE, metric=METRICS)
    if not rows:
        return
    yield Text(
        "A model trained on whole records meets degraded ones, and each repair is compared with no "
        "repair on the same persons. At a rate of 0 the gain is what the repair does to whole "
        "records."
    )
    rows.sort(key=lambda row: (METRICS.index(row["metric"]), row["test_rate"]))
    curves = []
    for (mechanism, metric), own in gathered(rows, "mechanism", "metric").items():
        title = f"{metric_title(metric)}: {names.mechanism(mechanism)}"
        by_repair = gathered(own, "repair")
        lines = [("no repair", "unrepaired", next(iter(by_repair.values())))]
        lines += [(names.repair(repair), "repaired", each) for repair, each in by_repair.items()]
        curves += [
            Curve(tuple(Point(r["test_rate"], plotted(r[column])) for r in each), title, label)
            for label, column, each in lines
        ]
    columns = max(len({row["mechanism"] for row in rows}), 2)
    yield Figure(
        "repairs",
        "Performance with and without each repair",
        Lines(tuple(curves), "Removed from test records", "", "x", False, False, min(columns, 3)),
        f"For {fits.description(results)}. Higher AUROC and lower log loss are better.",
    )
    for metric in METRICS[::-1]:
        yield _repair_table(results, metric)
    yield from _repairs_by_group(results, max(row["test_rate"] for row in rows))


def _repair_table(results: Release, metric: str) -> Table:
    return Table(
        f"What each repair gains in {names.metric(metric)}",
        ["Repair", "Mechanism", "Rate", "Loss", "Gain", "Share recovered", "Verdict"],
        [
            [
                names.capital(names.repair(row["repair"])),
                names.mechanism(row["mechanism"]),
                wording.rate(row["test_rate"]),
                wording.value(results, row, "loss"),
                wording.change(results, row, "gain"),
                _recovered(row),
                wording.verdict(row, better="helps", worse="harms")
                + f" ({row['failed']} not fitted)" * bool(row["failed"]),
            ]
            for own in gathered(
                fits.main_rows(results, "repairs", **EVERYONE, metric=metric), "repair"
            ).values()
            for row in own
        ],
        "A positive loss is harm by the removal, and a positive gain is help by the repair. The "
        "share recovered is given only where the loss is clear.",
        labels=3,
        source="repairs",
    )


def _recovered(row: Row) -> str:
    share = cell(row, "recovered", cells.percent)
    if row["recovered"] is None or row["recovered_low"] is None:
        return share
    return (
        f"{share} ({cells.percent(row['recovered_low'])} to {cells.percent(row['recovered_high'])})"
    )


def _repairs_by_group(results: Release, rate: float) -> Iterator[Block]:
    rows = fits.main_rows(results, "repairs", metric="log_loss", test_rate=rate)
    if any(row["group_by"] != "all" for row in rows):
        marks, cut = first_rows(
            group_mark(
                row,
                "gain",
                panel=names.capital(names.mechanism(row["mechanism"])),
                series=names.repair(row["repair"]),
            )
            for row in rows
        )
        chart = Dots(marks, "Gain in log loss (right is better)", reference=0, same_scale=True)
        title = f"Whom each repair helps, at a rate of {wording.rate(rate)}"
        yield Figure("repairs-by-group", title, chart, f"With paired 95% intervals.{cut}")
