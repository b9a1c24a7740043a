"""The fitted models of a cohort, and the one that the report speaks of first."""

from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

from ehrlake.report import names
from ehrlake.report.cells import Row
from ehrlake.report.disclosure.release import Release

EVERYONE: dict[str, Any] = {"group_by": "all"}


class Fit(NamedTuple):
    model: str
    imputer: str
    oversampled: bool

    @classmethod
    def of(cls, row: Row) -> "Fit":
        return cls(row["model"], row["imputer"], row["oversampled"])


class Family(NamedTuple):
    """Fits that share a figure. `suffix` ends its file name and `aside` its title."""

    labels: dict[Fit, str]
    suffix: str
    aside: str

    def rows(self, results: Release, table: str, **equal: Any) -> list[tuple[str, Row]]:
        """Each fit's rows, with its label."""
        return [
            (label, row)
            for fit, label in self.labels.items()
            for row in results.rows(table, **fit._asdict(), **equal)
        ]


def all_fits(results: Release) -> list[Fit]:
    return [Fit.of(row) for row in results.rows("metrics", **EVERYONE, metric="log_loss")]


def main_fit(results: Release) -> Fit | None:
    """The lowest log loss without oversampling, which distorts probabilities.

    Runs that tie to the decimals of a shared table are told apart by their rank, so that both
    reports have the same. `auto` gives way to the imputer that it chose.
    """
    ranks = {Fit.of(row): row["rank"] or 0 for row in results.rows("ranking")}

    def place(row: Row) -> tuple[bool, float, bool, int]:
        loss = inf if row["value"] is None else round(row["value"], 4)
        return row["oversampled"], loss, row["imputer"] == "auto", ranks.get(Fit.of(row), 0)

    rows = sorted(results.rows("metrics", **EVERYONE, metric="log_loss"), key=place)
    return Fit.of(rows[0]) if rows else None


def main_rows(results: Release, table: str, **equal: Any) -> list[dict[str, Any]]:
    fit = main_fit(results)
    return results.rows(table, **fit._asdict(), **equal) if fit else []


def labels(fits: Sequence[Fit]) -> dict[Fit, str]:
    """Short names, made of what differs between the fits. A lone fit needs none."""
    models, imputers, sampling = (len({fit[part] for fit in fits}) > 1 for part in range(3))
    return {
        fit: ", ".join(
            [fit.model] * models
            + ["no imputation" if fit.imputer == "none" else fit.imputer] * imputers
            + ["oversampled" if fit.oversampled else "not oversampled"]
            * (sampling and (fit.oversampled or not (models or imputers)))
        )
        for fit in fits
    }


def families(results: Release) -> list[Family]:
    """The main model's imputers (with only one, the models), without and with oversampling."""
    fits, main = all_fits(results), main_fit(results)
    if main is None:
        return []
    asides = []
    if len({fit.imputer for fit in fits if fit.model == main.model}) > 1:
        asides = [main.model] * (len({fit.model for fit in fits}) > 1)
        fits = [fit for fit in fits if fit.model == main.model]
    found = []
    for oversampled in sorted({fit.oversampled for fit in fits}):
        own = labels([fit for fit in fits if fit.oversampled == oversampled])
        words = asides + ["with oversampling"] * oversampled
        aside = f" ({', '.join(words)})" if words else ""
        found.append(Family(own, "-oversampled" * oversampled, aside))
    return found


def description(results: Release, fit: Fit | None = None) -> str:
    """A fit, or the main one, as a sentence names it."""
    fit = fit or main_fit(results)
    if fit is None:
        return "no model"
    representation = results.study.evaluate.representation
    if fit.model == "given":
        return names.model(fit.model)
    if representation != "features":
        words = f"{names.model(fit.model)} on embedded events ({representation})"
    else:
        words = f"{names.model(fit.model)} with {names.imputer(fit.imputer)}"
    return words + ", oversampled" * fit.oversampled
