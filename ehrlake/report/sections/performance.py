"""How well the models do on the records as they are, overall and by group."""

from collections.abc import Iterator
from dataclasses import replace

from ehrlake.experiment.analysis.tables import ALL, N_MISSING
from ehrlake.report import cells, fits, names, wording
from ehrlake.report.disclosure import HIDDEN
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Dots
from ehrlake.report.fits import Family, Fit
from ehrlake.report.names import PAPER_METRICS, metric_title
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.rows import gathered
from ehrlake.report.sections.marks import INTERVALS, dots_figure, group_mark, mark

_OF_PROBABILITIES = ["auroc", "average_precision", "log_loss", "brier_score"]
_MOST_UNFOLDED = 6


def overall_table(results: Release, title: str, metrics: list[str], caption: str = "") -> Table:
    """A row for each fit, with these metrics for everyone."""
    found = {(Fit.of(row), row["metric"]): row for row in results.rows("metrics", group_by=ALL)}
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
    yield from _why_hidden(results)
    if len(labels) > 1:
        marks = tuple(
            mark(row, labels[Fit.of(row)], panel=metric_title(metric))
            for metric in ("auroc", "log_loss", "balanced_accuracy")
            for row in results.rows("metrics", group_by=ALL, metric=metric)
        )
        caption = f"{INTERVALS} They can overlap even where paired comparisons tell runs apart."
        yield dots_figure("performance", "Performance of each run", Dots(marks), caption)
    yield overall_table(results, "Performance of the predicted risks", _OF_PROBABILITIES)
    at_threshold = overall_table(results, "Performance at the threshold", PAPER_METRICS[1:])
    yield replace(at_threshold, folded=len(labels) > _MOST_UNFOLDED)
    yield from _by_groups(results)


def _why_hidden(results: Release) -> Iterator[Block]:
    rates = fits.headline_rows(results, "metrics", metric=["precision", "recall"])
    if any(cells.absence(row, "value") == HIDDEN for row in rates):
        note = (
            "A metric at the threshold is hidden where few persons are flagged, missed or falsely "
            "alarmed. The private report has them all."
        )
        if results.study.evaluate.threshold != "prevalence":
            note += " Where cases are rare, --threshold prevalence flags more persons."
        yield Text(note, "note")


def _by_groups(results: Release) -> Iterator[Block]:
    columns = results.values("metrics", "group_by")
    plain = [name for name in columns if name != N_MISSING and "*" not in name]
    if len(plain) > 1:
        for family in fits.families(results):
            yield by_group(results, family, plain, "performance-by-group", "Performance by group")
    if (crossed := [name for name in columns if "*" in name]) and (fit := fits.headline(results)):
        alone = Family({fit: ""}, "", f" ({fits.description(results)})")
        title = "Performance by intersection of groups"
        yield by_group(results, alone, [ALL, *crossed], "performance-by-intersection", title)
    if len(columns) > 1:
        yield _group_table(results)


def by_group(results: Release, family: Family, columns: list[str], name: str, title: str) -> Figure:
    marks = tuple(
        group_mark(row, panel=metric_title(metric), series=label)
        for metric in PAPER_METRICS
        for label, row in family.rows(results, "metrics", group_by=columns, metric=metric)
    )
    return dots_figure(name + family.suffix, title + family.aside, Dots(marks), INTERVALS)


def _group_table(results: Release) -> Table:
    metrics = ["auroc", "log_loss", "precision", "recall"]
    rows = []
    for own in gathered(fits.headline_rows(results, "metrics"), "group_by", "group").values():
        first, by_metric = own[0], {row["metric"]: row for row in own}
        rows.append(
            names.group_cells(first)
            + [cells.cell(first, column) for column in ("n", "positives")]
            + [wording.estimate(results, by_metric[metric]) for metric in metrics]
        )
    header = ["By", "Group", "Persons", "Cases", *map(metric_title, metrics)]
    caption = f"For {fits.description(results)}. The file has every run and metric."
    return Table(
        "Performance by group", header, rows, caption, labels=2, folded=True, source="metrics"
    )
