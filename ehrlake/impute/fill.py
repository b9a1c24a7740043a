"""Imputers that put one value in all the gaps of a column.

scikit-learn's `SimpleImputer` has no constant for each column, and took three to four times as long
for the means and medians of 130,000 rows.
"""

from typing import Any, Self

import numpy as np

from ehrlake.arrays import Floats
from ehrlake.impute.base import Imputer

_MARKER = -1.0


class _FillImputer(Imputer):
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's value, as `statistics_`. `y` is ignored."""
        columns = self._matrix(X, fitting=True).T
        self.statistics_ = np.array([self._value(column[~np.isnan(column)]) for column in columns])
        return self

    def transform(self, X: Any) -> Floats:
        """A copy of `X` with its gaps filled."""
        matrix = self._matrix(X, fitting=False)
        return np.where(np.isnan(matrix), self.statistics_, matrix)

    def _value(self, observed: Floats) -> float:
        raise NotImplementedError


class ConstantImputer(_FillImputer):
    """Marks gaps with -1, or with a value below the training range where that range holds -1."""

    def _value(self, observed: Floats) -> float:
        if not observed.size or not observed.min() <= _MARKER <= observed.max():
            return _MARKER
        return float(observed.min() - max(1.0, np.ptp(observed) / 10))


class MeanImputer(_FillImputer):
    """Fills gaps with the training mean, or 0 in a column that was empty."""

    def _value(self, observed: Floats) -> float:
        return float(observed.mean()) if observed.size else 0.0


class MedianImputer(_FillImputer):
    """Fills gaps with the training median, or 0 in a column that was empty."""

    def _value(self, observed: Floats) -> float:
        return float(np.median(observed)) if observed.size else 0.0
