"""How well the models do on the records as they are: overall, by group, and between groups."""

from collections.abc import Iterator
from dataclasses import replace

from ehrlake.experiment.analysis.tables import REST
from ehrlake.report import cells, fits, names, wording
from ehrlake.report.disclosure import HIDDEN
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Dots
from ehrlake.report.fits import EVERYONE, Family, Fit
from ehrlake.report.names import PAPER_METRICS
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.sections.marks import first_rows, gathered, group_mark, mark

_OF_PROBABILITIES = ["auroc", "average_precision", "log_loss", "brier_score"]
_MOST_UNFOLDED = 6
_ENTROPY = "between_group_entropy"
_INTERVALS = "Lines are 95% intervals."


def metric_title(metric: str) -> str:
    return names.capital(names.metric(metric))


def overall_table(results: Release, title: str, metrics: list[str], caption: str = "") -> Table:
    """A row for each fit, with these metrics for everyone."""
    found = {(Fit.of(row), row["metric"]): row for row in results.rows("metrics", **EVERYONE)}
    rows = [
        [label or fit.model, *(wording.estimate(results, found[fit, m]) for m in metrics)]
        for fit, label in fits.labels(fits.all_fits(results)).items()
    ]
    return Table(title, ["Run", *map(metric_title, metrics)], rows, caption, source="metrics")


def performance(results: Release) -> Iterator[Block]:
    if not (labels := fits.labels(fits.all_fits(results))):
        return
    yield Text(
        "AUROC is the chance that a case gets a higher risk than a non-case: 0.5 is a coin toss "
        "and 1 is perfect. Log loss and the Brier score also judge the risks themselves, and lower "
        f"is better. A person is flagged when their risk reaches {wording.threshold(results)}. "
        "Recall is the share of cases who are flagged, and precision the share of the flagged who "
        f"are cases. Brackets hold 95% intervals from resampling the {wording.scored(results)}."
    )
    rates = fits.main_rows(results, "metrics", metric=["precision", "recall"])
    if any(row[HIDDEN] for row in rates):
        yield Text(
            "A metric at the threshold is hidden where few persons are flagged, missed or falsely "
            "alarmed. The private report has them all."
            + " Where cases are rare, --threshold prevalence flags more persons."
            * (results.study.evaluate.threshold != "prevalence"),
            "note",
        )
    if len(labels) > 1:
        marks, cut = first_rows(
            mark(row, labels[Fit.of(row)], panel=metric_title(metric))
            for metric in ("auroc", "log_loss", "balanced_accuracy")
            for row in results.rows("metrics", **EVERYONE, metric=metric)
        )
        caption = (
            f"{_INTERVALS} They can overlap even where paired comparisons tell runs apart.{cut}"
        )
        yield Figure("performance", "Performance of each run", Dots(marks), caption)
    yield overall_table(results, "Performance of the predicted risks", _OF_PROBABILITIES)
    at_threshold = overall_table(results, "Performance at the threshold", PAPER_METRICS[1:])
    yield replace(at_threshold, folded=len(labels) > _MOST_UNFOLDED)
    columns = results.values("metrics", "group_by")
    plain = [name for name in columns if name != "n_missing" and "*" not in name]
    if len(plain) > 1:
        for family in fits.families(results):
            yield by_group(results, family, plain, "performance-by-group", "Performance by group")
    if (crossed := [name for name in columns if "*" in name]) and (main := fits.main_fit(results)):
        alone = Family({main: ""}, "", f" ({fits.description(results)})")
        title = "Performance by intersection of groups"
        yield by_group(results, alone, ["all", *crossed], "performance-by-intersection", title)
    if len(columns) > 1:
        yield _group_table(results)


def by_group(results: Release, family: Family, columns: list[str], name: str, title: str) -> Figure:
    marks, cut = first_rows(
        group_mark(row, panel=metric_title(metric), series=label)
        for metric in PAPER_METRICS
        for label, row in family.rows(results, "metrics", group_by=columns, metric=metric)
    )
    return Figure(name + family.suffix, title + family.aside, Dots(marks), _INTERVALS + cut)


def _group_table(results: Release) -> Table:
    metrics = ["auroc", "log_loss", "precision", "recall"]
    rows = []
    for own in gathered(fits.main_rows(results, "metrics"), "group_by", "group").values():
        first, by_metric = own[0], {row["metric"]: row for row in own}
        rows.append(
            [names.heading(first), names.group(first)]
            + [cells.cell(first, column) for column in ("n", "positives")]
            + [wording.estimate(results, by_metric[metric]) for metric in metrics]
        )
    header = ["By", "Group", "Persons", "Cases", *map(metric_title, metrics)]
    caption = f"For {fits.description(results)}. The file has every run and metric."
    return Table(
        "Performance by group", header, rows, caption, labels=2, folded=True, source="metrics"
    )


def fairness(results: Release) -> Iterator[Block]:
    yield from _disparities(results)
    main = fits.main_rows(results, "fairness")
    columns = list(dict.fromkeys(row["group_by"] for row in main if row["reference"] is not None))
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
            for own in gathered(main, "group_by", "group").values()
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
    entropy = {row["value"] for _, row in rows if row["metric"] == _ENTROPY} - {None}
    vanishes = results.rule.active and entropy == {0}
    marks, cut = first_rows(
        mark(
            row,
            row["group"],
            heading=f"{names.heading(row)}, against {row['reference']}",
            panel=metric_title(row["metric"]),
            series=label,
        )
        for label, row in rows
        if not (vanishes and row["metric"] == _ENTROPY)
    )
    caption = (
        _INTERVALS + " Between-group entropy rounds to 0.00 wherever it may be shown." * vanishes
    )
    chart = Dots(marks, reference=0)
    return Figure(
        f"fairness{family.suffix}", f"Fairness metrics{family.aside}", chart, caption + cut
    )


def _disparities(results: Release) -> Iterator[Block]:
    metrics = ["auroc", "recall"]
    rows = fits.main_rows(results, "disparities", metric=metrics)
    if not rows:
        return
    marks, cut = first_rows(
        group_mark(row, "difference", panel=metric_title(metric))
        for metric in metrics
        for row in rows
        if row["metric"] == metric
    )
    yield Figure(
        "disparities",
        "Each group against the others of its kind",
        Dots(marks, "Difference from the other groups (left is worse)", reference=0),
        f"For {fits.description(results)}. The 95% intervals hold for all groups at once, so one "
        f"that misses zero is unlikely to be a chance find among many.{cut}",
    )
