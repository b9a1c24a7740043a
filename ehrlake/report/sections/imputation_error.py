"""Each imputer's error on values that were removed on purpose."""

from collections.abc import Iterator

from ehrlake.report import cells, conditions, fits, names, wording
from ehrlake.report.conditions import condition_cells
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Dots
from ehrlake.report.page import Block, Table
from ehrlake.report.rows import Row
from ehrlake.report.sections.marks import dots_figure, mark

_PANELS = {
    "error": "Error, in SDs",
    "auroc_difference": "Change in AUROC",
    "log_loss_difference": "Change in log loss",
}


def imputation_error(results: Release) -> Iterator[Block]:
    rows = fits.rival_rows(results, "imputation_errors", scenario=["both", "test"])
    if all(row["error"] is None for row in rows):
        return
    scenario = rows[0]["scenario"]
    marks = tuple(
        mark(row, fits.imputer_label(row["imputer"]), column, panel=title, heading=_heading(row))
        for column, title in _PANELS.items()
        for row in rows
        if row["scenario"] == scenario
    )
    yield dots_figure(
        "imputation-error",
        "Each imputer's error, beside its effect on prediction",
        Dots(marks, bars=True, reference=0),
        "The error is the root mean square over the removed test values, whose truth is known, in "
        "standard deviations of the training values. A closer guess need not predict better. "
        f"Removed from {names.scenario(scenario)}.",
    )
    yield Table(
        "Imputation error and change in performance",
        [*conditions.HEADER, "Imputer", *_PANELS.values()],
        [
            [
                *condition_cells(row),
                fits.imputer_label(row["imputer"]),
                *(wording.value(results, row, name, signed=name != "error") for name in _PANELS),
            ]
            for row in rows
        ],
        labels=4,
        folded=True,
        source="imputation_errors",
    )


def _heading(row: Row) -> str:
    return f"{names.mechanism_title(row['mechanism'])} at {cells.rate(row['test_rate'])}"
