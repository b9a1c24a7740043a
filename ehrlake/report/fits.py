"""The fitted models of a cohort, and the headline one, which the report speaks of first."""

from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import names
from ehrlake.report.disclosure.release import Release
from ehrlake.report.rows import Row


class Fit(NamedTuple):
    model: str
    imputer: str
    oversampled: bool

    @classmethod
    def of(cls, row: Row) -> "Fit":
        return cls(row["model"], row["imputer"], row["oversampled"])

    def rows(self, results: Release, table: str, **equal: Any) -> list[Row]:
        return results.rows(table, **self._asdict(), **equal)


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
            for row in fit.rows(results, table, **equal)
        ]


def all_fits(results: Release) -> list[Fit]:
    return [Fit.of(row) for row in results.rows("metrics", group_by=ALL, metric="log_loss")]


def headline(results: Release) -> Fit | None:
    """The lowest log loss without oversampling, which distorts probabilities.

    Runs that tie to the decimals of a shared table are told apart by their rank, so that both
    reports have the same. `auto` gives way to the imputer that it chose.
    """
    ranks = {Fit.of(row): row["rank"] or 0 for row in results.rows("ranking")}

    def place(row: Row) -> tuple[bool, float, bool, int]:
        loss = inf if row["value"] is None else round(row["value"], 4)
        return row["oversampled"], loss, row["imputer"] == "auto", ranks.get(Fit.of(row), 0)

    rows = results.rows("metrics", group_by=ALL, metric="log_loss")
    return Fit.of(min(rows, key=place)) if rows else None


def headline_rows(results: Release, table: str, **equal: Any) -> list[Row]:
    fit = headline(results)
    return fit.rows(results, table, **equal) if fit else []


def rival_rows(results: Release, table: str, **equal: Any) -> list[Row]:
    """The rows of the fits that differ from the headline one in their imputer at most."""
    fit = headline(results)
    return results.rows(table, model=fit.model, oversampled=fit.oversampled, **equal) if fit else []


def imputer_label(name: str) -> str:
    return names.imputer(name).term if name == "none" else name


def labels(fits: Sequence[Fit]) -> dict[Fit, str]:
    """Short names, made of what differs between the fits. A lone fit needs none."""
    differs = {part for part in Fit._fields if len({getattr(fit, part) for fit in fits}) > 1}

    def label(fit: Fit) -> str:
        words = []
        if "model" in differs:
            words.append(fit.model)
        if "imputer" in differs:
            words.append(imputer_label(fit.imputer))
        if "oversampled" in differs and (fit.oversampled or not words):
            words.append("oversampled" if fit.oversampled else "not oversampled")
        return ", ".join(words)

    return {fit: label(fit) for fit in fits}


def families(results: Release) -> list[Family]:
    """The headline model's imputers (with only one, the models), without and with oversampling."""
    fits, first = all_fits(results), headline(results)
    if first is None:
        return []
    shared = []
    of_model = [fit for fit in fits if fit.model == first.model]
    if len({fit.imputer for fit in of_model}) > 1 and of_model != fits:
        fits, shared = of_model, [first.model]
    found = []
    for oversampled in sorted({fit.oversampled for fit in fits}):
        words = [*shared, "with oversampling"] if oversampled else shared
        found.append(
            Family(
                labels([fit for fit in fits if fit.oversampled == oversampled]),
                suffix="-oversampled" if oversampled else "",
                aside=f" ({', '.join(words)})" if words else "",
            )
        )
    return found


def description(results: Release, fit: Fit | None = None) -> str:
    """A fit, or the headline one, as a sentence names it."""
    fit = fit or headline(results)
    if fit is None:
        return "no model"
    words, representation = names.model(fit.model), results.study.evaluate.representation
    if representation != "features":
        words += f" on embedded events ({representation})"
    elif fit.model != "given":
        words += f" with {names.imputer(fit.imputer).term}"
    return f"{words}, oversampled" if fit.oversampled else words
