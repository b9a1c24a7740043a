"""An analysis as a report may show it. Sentences, tables and figures are made from this alone."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Mask
from ehrlake.experiment.analysis.tables import ALL, Analysis
from ehrlake.report.disclosure.coarsening import safe_histogram, safe_patterns
from ehrlake.report.disclosure.estimates import FEWEST
from ehrlake.report.disclosure.implied import implied_counts
from ehrlake.report.disclosure.policies import POLICIES
from ehrlake.report.disclosure.rule import Rule
from ehrlake.report.disclosure.support import support_of
from ehrlake.report.disclosure.treatments import Review, UnknownDataError, protect
from ehrlake.report.rows import Row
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

    def rows(self, table: str, **equal: Any) -> list[Row]:
        """The rows that have these values; a list stands for any of its values."""
        rows: list[Row] = self._where(table, equal).to_pylist()
        return rows

    def row(self, table: str, **equal: Any) -> Row | None:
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
    tables = _worth_showing(tables, rule)
    reviews = {name: Review(table, rule) for name, table in tables.items()}
    if rule.active:
        reviews["missing_counts"] = Review(safe_histogram(reviews), rule)
        reviews["patterns"] = Review(safe_patterns(reviews), rule)
    implied, support = implied_counts(reviews), support_of(reviews)
    protected = {}
    for name, review in reviews.items():
        columns = dict(zip(review.table.column_names, review.table.columns, strict=True))
        columns |= implied.get(name, {})
        if name in support:
            columns[FEWEST] = support[name]
        protected[name] = protect(pa.table(columns), POLICIES[name], rule)
    return Release(
        name=analysis.name,
        study=analysis.study,
        notes=tuple(rule.prose(note) for note in analysis.notes),
        synthetic=analysis.synthetic,
        rule=rule,
        tables=protected,
    )


def _worth_showing(tables: dict[str, pa.Table], rule: Rule) -> dict[str, pa.Table]:
    """The tables without the rows that only repeat others, or would give them away."""
    tables = _without_lone_groups(tables)
    # Single replicates are summarised in `effects`. Many near copies would only wear rounding down.
    first = (pc.field("mechanism") == "none") & (pc.field("replicate") == 0)
    tables["metrics"] = tables["metrics"].filter(first)
    if rule.active:
        # Groups crossed with splits add up in two directions, and one margin gives back the other.
        margins = (pc.field("group_by") == ALL) | (pc.field("split") == ALL)
        tables["baseline"] = tables["baseline"].filter(margins)
    return tables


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
