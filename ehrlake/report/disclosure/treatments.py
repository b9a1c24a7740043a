"""What may be done to a column, and `protect`, which does it to a table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report.disclosure.rule import Rule

HIDDEN = "hidden"
"""The column that names each row's hidden columns, to tell them from undefined ones."""


class UnknownDataError(Exception):
    """A table or column that no policy covers. It is a fault in ehrlake, not the user's."""


@dataclass(frozen=True)
class Review:
    """One table under review, with the verdicts on the columns that came earlier in the policy."""

    table: pa.Table
    rule: Rule
    hidden: dict[str, Mask] = field(default_factory=dict)

    def numbers(self, column: str) -> Floats:
        return np.asarray(self.table[column].cast(pa.float64(), safe=False), dtype=np.float64)

    def counts(self, column: str) -> Floats:
        """A count that is not known is no support for anything."""
        return np.nan_to_num(self.numbers(column))

    def rounded(self, column: str) -> pa.Array:
        counts = np.round(self.rule.rounded(self.numbers(column)))
        return pa.array(counts, from_pandas=True).cast(pa.int64())

    def among(self, column: str, *values: object) -> Mask:
        own = self.table[column]
        return np.asarray(pc.is_in(own, pa.array(values, own.type)), dtype=bool)

    def everyone(self) -> Mask:
        """The rows that are of no one group and no one split."""
        whole = self.among("group_by", ALL)
        return whole & self.among("split", ALL) if "split" in self.table.column_names else whole

    def keys(self, *columns: str) -> list[tuple[Any, ...]]:
        return list(zip(*(self.table[column].to_pylist() for column in columns), strict=True))

    def nowhere(self) -> Mask:
        return np.zeros(self.table.num_rows, dtype=bool)

    def totals(self, columns: tuple[str, ...]) -> Ints:
        """A number for each row, the same for rows that agree on these columns."""
        total = np.zeros(self.table.num_rows, dtype=np.int64)
        for column in columns:
            coded = pc.dictionary_encode(self.table[column].combine_chunks(), "encode")
            combined = total * len(coded.dictionary) + np.asarray(coded.indices)
            total = np.unique(combined, return_inverse=True)[1]
        return total


Reviews: TypeAlias = dict[str, Review]


class Treatment(Protocol):
    def __call__(self, review: Review, column: str) -> tuple[pa.Array | None, Mask]:
        """The values to show (None to leave the column out), and the rows in which to hide them."""


Policy: TypeAlias = Mapping[str, Treatment]


def _label(review: Review, column: str) -> tuple[pa.Array, Mask]:
    return review.table[column], review.nowhere()


def _private(review: Review, column: str) -> tuple[None, Mask]:
    return None, review.nowhere()


LABEL: Treatment = _label
"""A name or setting that says nothing about any person."""
PRIVATE: Treatment = _private
"""A column that only serves to judge the others, and is left out."""


@dataclass(frozen=True)
class Name:
    """Text from the records, such as a code or a unit. Its row goes if few persons have it."""

    persons: str

    def __call__(self, review: Review, column: str) -> tuple[pa.Array, Mask]:
        return review.table[column], review.counts(self.persons) < review.rule.min_cell


@dataclass(frozen=True)
class Count:
    """A number of persons. Zero is shown.

    `part_of` names an earlier count that includes it, so that the remainder is protected too.
    Rows that agree on the columns `adds_up` sum to a total that a reader may know.
    `implies` names other counts that a reader could work out from this one.
    With `hides_zeros`, a small total takes its zeros along, as they tell where the few are.
    """

    part_of: str | None = None
    adds_up: tuple[str, ...] | None = None
    implies: tuple[str, ...] = ()
    hides_zeros: bool = False

    def __call__(self, review: Review, column: str) -> tuple[pa.Array, Mask]:
        rule, counts = review.rule, review.counts(column)
        cells = [counts, *map(review.counts, self.implies)]
        hidden = np.asarray(rule.small(np.stack(cells, 1)).any(axis=1))
        if self.part_of is not None:
            whole = review.counts(self.part_of)
            hidden |= review.hidden[self.part_of] | rule.close(whole, counts)
            cells.append(whole - counts)
        if self.adds_up is not None and hidden.any():
            total = review.totals(self.adds_up)
            hidden = rule.with_complements(hidden, np.stack(cells, 1), total)
            if self.hides_zeros:
                hidden |= np.any([rule.exposed(hidden, cell, total) for cell in cells], axis=0)
        return review.rounded(column), hidden


@dataclass(frozen=True)
class Amount:
    """A number of rows or events, which belong to the number of persons in the column `persons`."""

    persons: str

    def __call__(self, review: Review, column: str) -> tuple[pa.Array, Mask]:
        rule, amounts = review.rule, review.counts(column)
        few = (amounts > 0) & (review.counts(self.persons) < rule.min_cell)
        return review.rounded(column), few | rule.small(amounts)


@dataclass(frozen=True)
class Share:
    """The ratio of two earlier counts as they are shown. The table need not have the column.

    With `apart`, the two do not overlap, and the whole is their sum.
    """

    part: str
    whole: str
    apart: bool = False

    def __call__(self, review: Review, column: str) -> tuple[pa.Array, Mask]:
        part, whole = (review.rule.rounded(review.numbers(c)) for c in (self.part, self.whole))
        whole = whole + part if self.apart else whole
        share = np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)
        hidden = review.hidden[self.part] | review.hidden[self.whole]
        return shown_to(review.rule, share, 4), hidden


@dataclass(frozen=True)
class Statistic:
    """A summary of many persons, such as a mean or a quartile. Never a minimum or a maximum.

    It needs enough persons in the column `persons`. Without `decimals` it keeps three figures.
    """

    persons: str
    decimals: int | None = None

    def __call__(self, review: Review, column: str) -> tuple[pa.Array, Mask]:
        hidden = review.counts(self.persons) < review.rule.min_cell
        if not pa.types.is_floating(review.table[column].type):
            return review.table[column], hidden
        return shown_to(review.rule, review.numbers(column), self.decimals), hidden


def shown_to(rule: Rule, values: Floats, decimals: int | Ints | None) -> pa.Array:
    """Values rounded to so many decimals, or to three figures, where the rule is on."""
    if rule.active and decimals is None:
        values = np.array([float(f"{value:.3g}") for value in values])
    elif rule.active and decimals is not None:
        scale = 10.0**decimals
        values = np.round(values * scale) / scale + 0.0  # Adding zero turns -0.0 into 0.0.
    return pa.array(values, pa.float64(), from_pandas=True)


def protect(table: pa.Table, policy: Policy, rule: Rule) -> pa.Table:
    """The table as it may be shown: the policy's columns, in its order, and the column `hidden`."""
    if strays := [column for column in table.column_names if column not in policy]:
        raise UnknownDataError(f"Disclosure control has no rule for the columns {strays}.")
    review, kept = Review(table, rule), np.ones(table.num_rows, dtype=bool)
    columns: dict[str, pa.Array] = {}
    names = np.full(table.num_rows, "", dtype=object)
    for column, treatment in policy.items():
        values, hidden = treatment(review, column)
        review.hidden[column] = hidden
        if isinstance(treatment, Name):
            kept &= ~hidden
        if values is None:
            continue
        if hidden.any():
            values = pc.if_else(hidden, pa.scalar(None, values.type), values)
            names[hidden] += f" {column}"
        columns[column] = values
    columns[HIDDEN] = pc.utf8_ltrim_whitespace(pa.array(names, pa.string()))
    return pa.table(columns).filter(kept)
