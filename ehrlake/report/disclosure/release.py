"""An analysis as a report may show it. Sentences, tables and figures are made from this alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Floats, Mask
from ehrlake.experiment.analysis.tables import ALL, Analysis
from ehrlake.report.disclosure import estimates
from ehrlake.report.disclosure.estimates import CONFUSION_CELLS, FEWEST
from ehrlake.report.disclosure.policies import CONDITION, FIT, GROUP, KEY, POLICIES
from ehrlake.report.disclosure.rule import Rule
from ehrlake.report.disclosure.treatments import Review, UnknownDataError, protect
from ehrlake.study import Study

_FEWEST_STRATA = 4
"""With fewer, a line and its tests can be solved for the strata behind them."""


@dataclass(frozen=True)
class Release:
    """One cohort's protected results."""

    name: str
    study: Study
    notes: tuple[str, ...]
    synthetic: bool
    rule: Rule
    tables: dict[str, pa.Table]

    def rows(self, table: str, **equal: Any) -> list[dict[str, Any]]:
        """The rows that have these values; a list stands for any of its values."""
        rows: list[dict[str, Any]] = _where(self.tables[table], **equal).to_pylist()
        return rows

    def row(self, table: str, **equal: Any) -> dict[str, Any] | None:
        return next(iter(self.rows(table, **equal)), None)

    def values(self, table: str, column: str, **equal: Any) -> list[Any]:
        """The distinct values of a column, in the table's order."""
        values: list[Any] = _where(self.tables[table], **equal)[column].unique().to_pylist()
        return values


def _where(table: pa.Table, **equal: Any) -> pa.Table:
    for column, wanted in equal.items():
        options = pa.array(wanted if isinstance(wanted, list) else [wanted], table[column].type)
        table = table.filter(pc.is_in(table[column], options))
    return table


def release(analysis: Analysis, rule: Rule) -> Release:
    """Protect every table and note of an analysis."""
    tables = analysis.tables()
    if strays := [name for name in tables if name not in POLICIES]:
        raise UnknownDataError(f"Disclosure control has no rule for the tables {strays}.")
    # Single replicates are summarised in `effects`. Many near copies would only wear rounding down.
    tables["metrics"] = _where(tables["metrics"], mechanism="none", replicate=0)
    if rule.active:
        # Groups crossed with splits add up in two directions, and one margin gives back the other.
        baseline = Review(tables["baseline"], rule)
        margins = baseline.among("group_by", ALL) | baseline.among("split", ALL)
        tables["baseline"] = baseline.table.filter(margins)
    if not len(tables["readings"]):
        columns = [(name, pa.int64()) for name in POLICIES["readings"]]
        tables["readings"] = pa.schema(columns).empty_table()
    reviews = {name: Review(table, rule) for name, table in tables.items()}
    extra = _implied_counts(reviews)
    extra |= {name: {FEWEST: counts} for name, counts in _support(reviews).items()}
    for name, columns_of_table in extra.items():
        own = tables[name]
        tables[name] = pa.table({c: own[c] for c in own.column_names} | columns_of_table)
    return Release(
        name=analysis.name,
        study=analysis.study,
        notes=tuple(rule.prose(note) for note in analysis.notes),
        synthetic=analysis.synthetic,
        rule=rule,
        tables={name: protect(table, POLICIES[name], rule) for name, table in tables.items()},
    )


def _implied_counts(reviews: dict[str, Review]) -> dict[str, dict[str, Floats]]:
    """Counts that no table lists, but that follow from those that are listed."""
    exclusions, complete, steps = (
        reviews[n] for n in ("exclusions", "complete_cases", "attrition")
    )
    lost_cases = complete.counts("positives") - complete.counts("complete_positives")
    lost = complete.counts("n") - complete.counts("complete")
    # A merged step, less the exclusions for follow-up that are part of it, is its other parts.
    removed, unexplained = steps.counts("removed"), np.zeros(len(steps.table))
    for row in _where(exclusions.table, group_by=ALL).to_pylist():
        within = np.asarray(pc.match_substring(steps.table["step"], row["step"], ignore_case=True))
        unexplained = np.where(within, removed - row["excluded"], unexplained)
    return {
        "attrition": {"unexplained": unexplained},
        "exclusions": {"stayed": exclusions.counts("n") - exclusions.counts("excluded")},
        "complete_cases": {"lost_cases": lost_cases, "lost_non_cases": lost - lost_cases},
    }


def _support(reviews: dict[str, Review]) -> dict[str, Floats]:
    """The smallest count behind each row of each table of estimates."""
    by_group = ("group_by", "metric")
    support = {
        name: estimates.fewest_by_label(reviews[name])
        for name in ("trends", "slopes", "calibration", "ranking", "imputation_errors")
    }
    support["metrics"] = estimates.fewest_by_cell(reviews["metrics"], (*KEY, *by_group))
    support["strata"] = estimates.fewest_by_cell(reviews["strata"], (*KEY, "metric"))
    support["fairness"] = np.minimum(
        estimates.fewest_by_cell(reviews["fairness"], None),
        estimates.fewest_by_cell(reviews["fairness"], None, "reference_"),
    )
    for name in ("disparities", "effects", "vulnerability", "repairs"):
        support[name] = estimates.fewest_as_given(reviews[name], (*CONDITION, *by_group))
    support["withheld"] = estimates.fewest_as_given(
        reviews["withheld"], (*FIT, "withheld", *by_group)
    )
    groups = reviews["groups"]
    overall = estimates.fewest_by_label(groups)[groups.among("group_by", ALL)].sum()
    support |= {name: np.full(len(reviews[name].table), overall) for name in ("runs", "revealing")}

    for name, echoes in _echoes(reviews, support["metrics"]).items():
        support[name] = np.where(echoes, 0, support[name])
    solvable = _solvable_lines(reviews, support["strata"])
    for name in ("trends", "slopes"):
        lines = _keys(reviews[name].table, (*FIT, "metric"))
        support[name] = np.where([line in solvable for line in lines], 0, support[name])
    return support


def _keys(table: pa.Table, columns: tuple[str, ...]) -> list[tuple[Any, ...]]:
    return list(zip(*(table[column].to_pylist() for column in columns), strict=True))


def _echoes(reviews: dict[str, Review], support: Floats) -> dict[str, Mask]:
    """The rows of other tables that would give back a rate that `metrics` hides."""
    metrics = reviews["metrics"]
    rates = (support < metrics.rule.min_cell) & metrics.among("metric", *CONFUSION_CELLS)
    hidden = set(_keys(metrics.table.filter(rates), (*FIT, *GROUP, "metric")))
    echoes = {}
    for name in ("disparities", "effects", "vulnerability", "repairs", "withheld"):
        keys = _keys(reviews[name].table, (*FIT, *GROUP, "metric"))
        echoes[name] = np.array([key in hidden for key in keys], dtype=bool)
    for name in ("trends", "slopes"):
        lines = _keys(reviews[name].table, (*FIT, "metric"))
        echoes[name] = np.array([(*k[:-1], ALL, ALL, k[-1]) in hidden for k in lines], dtype=bool)
    rests_on = {"equal_opportunity_difference": "recall"}
    pairs = _keys(reviews["fairness"].table, (*FIT, *GROUP, "reference", "metric"))
    echoes["fairness"] = np.array(
        [
            metric in CONFUSION_CELLS
            and any(
                (*column, side, rests_on.get(metric, "balanced_accuracy")) in hidden
                for side in (group, reference)
            )
            for *column, group, reference, metric in pairs
        ],
        dtype=bool,
    )
    return echoes


def _solvable_lines(reviews: dict[str, Review], support: Floats) -> set[tuple[Any, ...]]:
    """Trend lines through so few exact strata that they give away one that is merged or hidden."""
    strata, slopes = reviews["strata"], reviews["slopes"]
    covered = (support < strata.rule.min_cell) | (strata.counts("low") < strata.counts("high"))
    short = slopes.table.filter(slopes.counts("strata") < _FEWEST_STRATA)
    line = (*FIT, "metric")
    return set(_keys(short, line)) & set(_keys(strata.table.filter(covered), line))
