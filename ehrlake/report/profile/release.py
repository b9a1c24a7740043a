"""A profile as it may be shown. Its page and its terminal tables are made from this alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Mask
from ehrlake.cohort.profile import Profile
from ehrlake.report.disclosure import (
    LABEL,
    PRIVATE,
    Amount,
    Count,
    Name,
    Policy,
    Rule,
    Share,
    Statistic,
    protect,
)
from ehrlake.report.disclosure.policies import POLICIES
from ehrlake.report.disclosure.treatments import Review
from ehrlake.report.profile.groups import merge_groups
from ehrlake.report.rows import Row
from ehrlake.sources.layouts.omop import VOCABULARY_TABLES

_REFERENCE_TABLES = (*VOCABULARY_TABLES, "cdm_source", "source_to_concept_map", "zip3_ses_map")
_QUARTILES = ("lower_quartile", "median", "upper_quartile")


@dataclass(frozen=True)
class ProfileRelease:
    """The protected rows of each table. `low` and `high` stand in for the ends of a range."""

    name: str
    rule: Rule
    tables: list[Row]
    years: list[Row]
    measurements: list[Row]
    units: list[Row]
    completeness: list[Row]
    unmapped: list[Row]
    oddities: list[Row]


def _rows(review: Review, column: str) -> tuple[pa.Array, Mask]:
    """Where nearly everyone has one row, a count of rows would stand in for one of persons."""
    rule, rows, persons = review.rule, review.counts(column), review.counts("persons")
    whose_known = np.asarray(review.table["persons"].is_valid())
    hidden = rule.small(rows) | (whose_known & Amount("persons")(review, column)[1])
    for near in (persons, review.counts("n")):
        hidden |= rule.close(rows, near)
    public = review.among("table", *_REFERENCE_TABLES)
    return pc.if_else(public, review.table[column], review.rounded(column)), hidden & ~public


def _oddity_rows(review: Review, column: str) -> tuple[pa.Array, Mask]:
    """As `_rows`, and the table's other rows are protected too."""
    values, hidden = _rows(review, column)
    public = review.among("table", *_REFERENCE_TABLES)
    rest_is_small = review.rule.close(review.counts("table_rows"), review.counts(column))
    return values, hidden | (rest_is_small & ~public)


_SHARE_BOUND = POLICIES["missingness"]["share_bound"]
_PERSONS: Policy = {
    "n": Count(),
    "missing": Count("n"),
    "share_bound": _SHARE_BOUND,
    "persons": Count("n"),
}
_RANGE: Policy = {"low": Statistic("behind"), "high": Statistic("behind"), "behind": PRIVATE}
_CODE: Policy = dict.fromkeys(("vocabulary", "code", "name"), Name("persons"))
_BY_GROUP = ("table", "rank", "group_by")
_POLICIES: dict[str, Policy] = {
    "tables": {"table": LABEL, **_PERSONS, "rows": _rows, **_RANGE},
    "years": {"table": LABEL, "year": Name("persons"), "persons": Count(adds_up=("table",))},
    "measurements": {"rank": LABEL, **_CODE, "rows": PRIVATE, "persons": PRIVATE},
    "units": {
        "rank": LABEL,
        "unit": Name("persons"),
        "rows": Amount("persons"),
        "persons": PRIVATE,
        **_RANGE,
        **{quartile: Statistic(f"behind_{quartile}") for quartile in _QUARTILES},
        **{f"behind_{quartile}": PRIVATE for quartile in _QUARTILES},
    },
    "completeness": {
        **dict.fromkeys((*_BY_GROUP, "group"), LABEL),
        "n": Count(adds_up=_BY_GROUP),
        "missing": Count("n", _BY_GROUP, hides_zeros=True),
        "share": Share("missing", "n"),
        "share_bound": _SHARE_BOUND,
    },
    "unmapped": {"table": LABEL, **_CODE, **_PERSONS, "rows": _rows},
    "oddities": {
        "oddity": LABEL,
        "table": LABEL,
        **_PERSONS,
        "rows": _oddity_rows,
        "table_rows": PRIVATE,
    },
}


def release_profile(profile: Profile, min_cell: int) -> ProfileRelease:
    """Pass every table of a profile through disclosure control."""
    rule = Rule(min_cell)
    sizes = {row["table"]: row for row in profile.tables.to_pylist()}
    everyone = sizes.get("person", {}).get("persons", 0)
    shown = profile.measurements.filter(pc.field("persons") >= min_cell)["rank"]
    completeness = profile.completeness.filter(
        pc.field("rank").is_null() | pc.field("rank").isin(shown)
    )
    table_rows = [
        sizes.get(table, {}).get("rows") for table in profile.oddities["table"].to_pylist()
    ]
    oddities = profile.oddities.append_column("table_rows", pa.array(table_rows, pa.int64()))
    tables = {
        "tables": _out_of(everyone, _with_dates(profile, rule)),
        "years": profile.years.select(["table", "year", "persons"]),
        "measurements": profile.measurements,
        "units": _with_values(profile, rule),
        "completeness": merge_groups(completeness, rule),
        "unmapped": _out_of(everyone, profile.unmapped),
        "oddities": _out_of(everyone, oddities),
    }
    protected = {
        name: protect(table, _POLICIES[name], rule).to_pylist() for name, table in tables.items()
    }
    return ProfileRelease(profile.name, rule, **protected)


def _out_of(everyone: int, table: pa.Table) -> pa.Table:
    """Add the whole that `persons` is a part of, and the rest of it."""
    whole = pc.max_element_wise(table["persons"], everyone, skip_nulls=False)
    rest = pc.subtract(whole, table["persons"])
    return table.append_column("n", whole).append_column("missing", rest)


def _with_range(
    table: pa.Table, extremes: pa.Table, keys: Sequence[str], value: str, rule: Rule
) -> pa.Table:
    """Add the lowest and the highest value that enough persons reach or pass.

    `behind` is 0 where too few persons leave no such range.
    """
    least, ranges = max(rule.min_cell, 1), {}
    lists = [(name, "list") for name in (value, "lowest", "highest")]
    ordered = extremes.sort_by(value).group_by(keys, use_threads=False).aggregate(lists)
    for row in ordered.to_pylist():
        values, lowest, highest = (row[f"{name}_list"] for name, _ in lists)
        low = np.searchsorted(np.cumsum(lowest), least)
        high = len(values) - 1 - np.searchsorted(np.cumsum(highest[::-1]), least)
        reached = (values[low], values[high], least) if low <= high else (None, None, 0)
        ranges[tuple(row[key] for key in keys)] = reached
    undefined = (None, None, least)
    found = [ranges.get(tuple(row.values()), undefined) for row in table.select(keys).to_pylist()]
    kind = extremes[value].type
    for place, field in enumerate(pa.schema({"low": kind, "high": kind, "behind": pa.int64()})):
        table = table.append_column(field, pa.array([ends[place] for ends in found], field.type))
    return table


def _with_dates(profile: Profile, rule: Rule) -> pa.Table:
    tables = profile.tables.drop_columns(["first", "last"])
    if rule.active:
        return _with_range(tables, profile.years, ["table"], "year", rule)
    exact = profile.tables.rename_columns({"first": "low", "last": "high"})
    return exact.append_column("behind", exact["persons"])


def _with_values(profile: Profile, rule: Rule) -> pa.Table:
    """A quartile outside the range that many persons reach may be one person's extreme."""
    units = _with_range(profile.units, profile.extremes, ["rank", "unit"], "value", rule)
    for quartile in _QUARTILES:
        outside = pc.or_(
            pc.less(units[quartile], units["low"]), pc.greater(units[quartile], units["high"])
        )
        behind = pc.if_else(outside.fill_null(False), 0, units["behind"])
        units = units.append_column(f"behind_{quartile}", behind)
    return units
