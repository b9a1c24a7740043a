"""Paired comparisons of imputers, of models, and of oversampling with none."""

from collections.abc import Iterator

from ehrlake.report import cells, fits, names, wording
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Dots
from ehrlake.report.fits import Fit
from ehrlake.report.names import metric_title
from ehrlake.report.page import Block, Table, Text
from ehrlake.report.rows import gathered
from ehrlake.report.sections.marks import dots_figure, mark


def comparisons(results: Release) -> Iterator[Block]:
    yield from _imputers(results)
    yield _paired(results, "model", "Each model minus the best", ["auroc", "log_loss"])
    if results.rows("comparisons", varies="oversampled"):
        yield Text("Oversampling", "heading")
        yield Text(
            "Oversampling repeats the rarer class until it is half of the training rows. That "
            "mostly moves the cut-off: where cases are rare, more persons are flagged, so recall "
            "rises and precision falls, while the risks become too high. Setting the threshold to "
            "the prevalence has much the same effect and leaves the risks alone."
        )
        metrics = ["auroc", "log_loss", "precision", "recall"]
        yield _paired(results, "oversampled", "With oversampling minus without", metrics)


def _imputers(results: Release) -> Iterator[Block]:
    ranked = gathered(results.rows("ranking"), "model", "oversampled")
    ranked = {key: rows for key, rows in ranked.items() if len(rows) > 1}
    if not ranked:
        return
    yield Text("Imputers", "heading")
    if not wording.is_table(results) and "count" in results.study.features.statistics:
        yield Text(
            "Each measurement comes with its number of readings, and a count of 0 tells the model "
            "what was missing. That makes imputers look alike. To compare them without the counts, "
            'set statistics = ["mean"] in the study.'
        )
    labelled = [
        (f"{model}, oversampled" if oversampled else model, row)
        for (model, oversampled), rows in ranked.items()
        for row in rows
    ]
    marks = tuple(
        mark(row, fits.imputer_label(row["imputer"]), "difference", heading=heading)
        for heading, row in labelled
    )
    yield dots_figure(
        "imputers",
        "Imputers, ranked by log loss",
        Dots(marks, "Log loss above that of the best imputer (right is worse)", reference=0),
        "Paired on the same persons. The 95% intervals hold for all pairs at once.",
    )
    yield Table(
        "Imputers, ranked by log loss",
        ["Model", "Imputer", "Log loss", "Above the best", "Verdict"],
        [
            [
                heading,
                fits.imputer_label(row["imputer"]),
                cells.cell(row, "log_loss", lambda value: cells.number(value, 4)),
                wording.change(results, row),
                wording.verdict(row),
            ]
            for heading, row in labelled
        ],
        labels=2,
        folded=True,
        source="ranking",
    )
    yield from _details(results)


def _details(results: Release) -> Iterator[Block]:
    for row in results.rows("runs", mechanism="none", replicate=0, status="fitted"):
        who = names.capital(fits.description(results, Fit.of(row)))
        if row["chosen_imputer"] not in (None, row["imputer"]):
            yield Text(
                f"{who}: the choice, on training persons, was {row['chosen_imputer']}.", "note"
            )
        if row["imputation_spread"] is not None:
            yield Text(
                f"{who}: between the {results.study.evaluate.imputations} imputations, a person's "
                f"risk has a standard deviation of {row['imputation_spread']:.3f} on average.",
                "note",
            )


def _paired(results: Release, varies: str, title: str, metrics: list[str]) -> Table:
    rows = results.rows("comparisons", varies=varies, metric=metrics)
    labels = fits.labels(fits.all_fits(results))
    lines = []
    for own in gathered(rows, "model", "imputer", "oversampled", "against").values():
        found = {r["metric"]: wording.change(results, r) for r in own}
        against = f" minus {own[0]['against']}" if varies == "model" else ""
        differences = [found.get(metric, cells.UNDEFINED) for metric in metrics]
        lines.append([labels[Fit.of(own[0])] + against, *differences])
    caption = "Paired differences on the same persons, with 95% intervals."
    return Table(title, ["Run", *map(metric_title, metrics)], lines, caption, source="comparisons")
