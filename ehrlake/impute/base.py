"""What every imputer shares."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ehrlake.arrays import Floats


class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer from float64 matrices with NaN to the same matrices without."""

    def _matrix(self, table: Any, *, fitting: bool) -> Floats:
        if not fitting:
            check_is_fitted(self)
        matrix: Floats = validate_data(
            self,
            table,
            reset=fitting,
            dtype=np.float64,
            ensure_all_finite="allow-nan",
            ensure_min_samples=int(fitting),
        )
        return matrix

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
