"""The columns of a feature table, and what it means for a feature to be missing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Mask
from ehrlake.errors import unknown


@dataclass(frozen=True)
class FeatureColumn:
    """One column. A measurement is one feature with a column for each statistic."""

    name: str
    feature: str
    kind: Literal["person", "measurement", "condition", "drug", "number", "category"]
    statistic: str | None = None
    unit: str | None = None
    panel: str | None = None
    empty: bool = False
    """Nobody had a value at extraction: the source lacks it, so no person is said to miss it."""


def missing_features(
    columns: Sequence[FeatureColumn], features: pa.Table
) -> tuple[list[str], Mask]:
    """The features' names, and for each person and feature whether it is missing.

    A measurement is missing without a usable value, or, where it only has counts, without a
    reading. Features that the source lacks altogether are left out.
    """
    telling: dict[str, FeatureColumn] = {}
    for column in columns:
        earlier = telling.get(column.feature)
        if not column.empty and (earlier is None or earlier.statistic == "count"):
            telling[column.feature] = column
    missing = np.empty((len(telling), features.num_rows), dtype=bool)
    for row, column in zip(missing, telling.values(), strict=True):
        values = features[column.name]
        row[:] = values.is_null().to_numpy()
        if column.statistic == "count":
            row |= values.to_numpy() == 0
    return list(telling), missing.T


def withhold(
    columns: Sequence[FeatureColumn], features: pa.Table, names: Collection[str]
) -> pa.Table:
    """The features as if those with these names had never been recorded."""
    known = {column.feature for column in columns}
    for name in names:
        if name not in known:
            raise unknown("feature", name, sorted(known))
    for column in columns:
        if column.feature in names:
            position = features.schema.get_field_index(column.name)
            values = features[position]
            if column.statistic == "count" or column.kind == "condition":
                blank = pa.repeat(pa.scalar(0, values.type), len(values))
            else:
                blank = pa.nulls(len(values), values.type)
            features = features.set_column(position, column.name, blank)
    return features
