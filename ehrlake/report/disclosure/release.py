"""An analysis as a report may show it. Sentences, tables and figures are made from this alone."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Mask
from ehrlake.experiment.analysis.tables import ALL, Analysis
from ehrlake.report.disclosure.estimates import FEWEST
from ehrlake.report.disclosure.implied import implied_counts, safe_patterns
from ehrlake.report.disclosure.policies import POLICIES
from ehrlake.report.disclosure.rule import Rule
from ehrlake.report.disclosure.support import support_of
from ehrlake.report.disclosure.treatments import Review, UnknownDataError, protect
from ehrlake.study import Study


@dataclass(frozen=True)
class Release:
    """One cohort's protected results."""

    name: str
    study: Study
    notes: tuple[str, ...]
    synthetic: bool
    rule: Rule
    tables: dict[str, pa.Table]
    _masks: dict[tuple[Any, ...], Mask] = field(default_factory=dict, repr=False, compare=False)

    def rows(self, table: str, **equal: Any) -> list[dict[str, Any]]:
        """The rows that have these values; a list stands for any of its values."""
        rows: list[dict[str, Any]] = self._where(table, equal).to_pylist()
        return rows

    def row(self, table: str, **equal: Any) -> dict[str, Any] | None:
        return next(iter(self.rows(table, **equal)), None)

    def values(self, table: str, column: str, **equal: Any) -> list[Any]:
        """The distinct values of a column, in the table's order."""
        values: list[Any] = self._where(table, equal)[column].unique().to_pylist()
        return values

    def _where(self, name: str, equal: dict[str, Any]) -> pa.Table:
        table = self.tables[name]
        kept = np.ones(len(table), dtype=bool)
        for column, wanted in equal.items():
            options = tuple(wanted) if isinstance(wanted, list) else (wanted,)
            if (key := (name, column, options)) not in self._masks:
                self._masks[key] = Review(table, self.rule).among(column, *options)
            kept &= self._masks[key]
        return table.take(np.flatnonzero(kept))


def release(analysis: Analysis, rule: Rule) -> Release:
    """Protect every table and note of an analysis."""
    tables = analysis.tables()
    if strays := [name for name in tables if name not in POLICIES]:
        raise UnknownDataError(f"Disclosure control has no rule for the tables {strays}.")
    # Single replicates are summarised in `effects`. Many near copies would only wear rounding down.
    metrics = Review(tables["metrics"], rule)
    first = metrics.among("mechanism", "none") & metrics.among("replicate", 0)
    tables["metrics"] = metrics.table.filter(first)
    tables = _without_lone_groups(tables)
    if rule.active:
        # Groups crossed with splits add up in two directions, and one margin gives back the other.
        baseline = Review(tables["baseline"], rule)
        margins = baseline.among("group_by", ALL) | baseline.among("split", ALL)
        tables["baseline"] = baseline.table.filter(margins)
    if not len(tables["readings"]):
        columns = [(name, pa.int64()) for name in POLICIES["readings"]]
        tables["readings"] = pa.schema(columns).empty_table()
    reviews = {name: Review(table, rule) for name, table in tables.items()}
    tables["patterns"] = safe_patterns(reviews)
    extra = implied_counts(reviews)
    extra |= {name: {FEWEST: counts} for name, counts in support_of(reviews).items()}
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


def _without_lone_groups(tables: dict[str, pa.Table]) -> dict[str, pa.Table]:
    """A column with one value, such as a race that is never recorded, only repeats everyone."""
    sizes = Counter(tables["groups"]["group_by"].to_pylist())
    lone = pa.array([c for c, size in sizes.items() if size == 1 and c != ALL], pa.string())
    return {
        name: table.filter(pc.invert(pc.is_in(table["group_by"], lone)))
        if "group_by" in table.column_names and name not in ("baseline", "exclusions")
        else table
        for name, table in tables.items()
    }
