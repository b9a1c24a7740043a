"""From a table of features to a matrix of numbers."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Floats
from ehrlake.errors import EhrlakeError

MOST_CATEGORIES = 30
CATEGORY_MARK = "="


@dataclass(frozen=True)
class Encoder:
    """Keeps numbers as they are, and gives each common training category a column of 0 and 1.

    A null is NaN in all of its feature's columns. A rare or new category is 0 in all of them.
    scikit-learn's `OneHotEncoder` makes null a category, which leaves an imputer nothing to fill.
    """

    categories: dict[str, tuple[str, ...] | None]
    """For each feature, its categories; None for a number."""

    @classmethod
    def fit(cls, features: pa.Table) -> Self:
        """Learn the categories of the training rows. `person_id` is no feature."""
        named = zip(features.column_names, features.columns, strict=True)
        encoder = cls({name: _categories(values) for name, values in named if name != "person_id"})
        if twice := [name for name, times in Counter(encoder.columns).items() if times > 1]:
            raise EhrlakeError(f"{twice[0]!r} names both a column and a category. Rename it.")
        return encoder

    @property
    def columns(self) -> tuple[str, ...]:
        """The matrix's column names: `age`, `smoking=never`."""
        names: list[str] = []
        for name, categories in self.categories.items():
            if categories is None:
                names.append(name)
            else:
                names += [f"{name}{CATEGORY_MARK}{category}" for category in categories]
        return tuple(names)

    def transform(self, features: pa.Table) -> Floats:
        """A float64 matrix with NaN for nulls."""
        rows: list[Floats] = [np.empty((0, features.num_rows))]
        for name, categories in self.categories.items():
            values = features[name]
            if categories is None:
                rows.append(_numbers(values, name)[None])
                continue
            codes = pc.index_in(values.cast(pa.string()), pa.array(categories, pa.string()))
            hot = np.arange(len(categories))[:, None] == codes.fill_null(-1).to_numpy()
            rows.append(np.where(values.is_null().to_numpy(), np.nan, hot))
        return np.ascontiguousarray(np.concatenate(rows).T)


def _categories(values: pa.ChunkedArray) -> tuple[str, ...] | None:
    numeric = (
        pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean,
        pa.types.is_null,
    )  # fmt: skip
    if any(is_kind(values.type) for is_kind in numeric):
        return None
    counts = pa.Table.from_struct_array(values.cast(pa.string()).drop_null().value_counts())
    commonest = counts.sort_by([("counts", "descending"), ("values", "ascending")])
    return tuple(sorted(commonest["values"][:MOST_CATEGORIES].to_pylist()))


def _numbers(values: pa.ChunkedArray, name: str) -> Floats:
    numbers: Floats = values.cast(pa.float64(), safe=False).to_numpy()
    if np.isinf(numbers).any():
        raise EhrlakeError(f"Column {name!r} holds an infinite value. Empty that cell, or mend it.")
    return numbers
