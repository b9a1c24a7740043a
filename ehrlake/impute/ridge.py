"""Imputation by chained Bayesian ridge regressions."""

from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils import check_random_state

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.impute.base import Imputer
from ehrlake.seeds import generator

_WIDEST_EXACT = 200
_PREDICTORS_WHEN_WIDER = 30
_ROWS_IN_CACHE = 256


class ChainedRidgeImputer(Imputer):
    """Regresses each column on the others in turn, for `max_iter` rounds, fullest column first.

    The result is that of scikit-learn's `IterativeImputer(max_iter=max_iter, tol=0)`. A column
    that is empty in training predicts nothing, and its gaps become 0.

    With `sample_posterior`, each regression's weights and each value are drawn, so that imputers
    with different `random_state` give multiple imputations.

    `max_predictors` limits each regression to the most correlated columns. "auto" means all of
    them in a table of up to 200 columns, and 30 in a wider one; None always means all.
    """

    def __init__(
        self,
        max_iter: int = 15,
        sample_posterior: bool = False,
        random_state: Any = None,
        max_predictors: int | Literal["auto"] | None = "auto",
    ) -> None:
        self.max_iter = max_iter
        self.sample_posterior = sample_posterior
        self.random_state = random_state
        self.max_predictors = max_predictors

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the regressions of every round. `y` is ignored."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Learn the regressions, and give a copy of `X` with its gaps filled. `y` is ignored."""
        from ehrlake.impute.chain import fit_chain

        self._check_parameters()
        matrix = self._matrix(X, fitting=True)
        missing = np.isnan(matrix)
        observed = len(matrix) - missing.sum(axis=0)
        self.means_ = np.sum(matrix, axis=0, where=~missing) / np.maximum(observed, 1)
        fullest_first = np.argsort(-observed, kind="stable")
        self.order_ = fullest_first[: np.count_nonzero(observed)]
        self.seed_, random = 0, None
        if self.sample_posterior:
            self.seed_ = int(check_random_state(self.random_state).randint(2**31 - 1))
            random = generator(self.seed_, "fit")

        # Rows with like gaps are put together, so that a column's gaps are read in long runs.
        rows = np.lexsort(np.packbits(missing.take(fullest_first, axis=1), axis=1).T)
        table, gaps = self._start(matrix, rows)
        self.chain_ = fit_chain(table, gaps, self.max_iter, self._predictor_limit(), random)
        self.n_iter_ = self.max_iter
        return self._finish(matrix, rows, table)

    def transform(self, X: Any) -> Floats:
        """A copy of `X` with its gaps filled, by the training table's regressions."""
        matrix = self._matrix(X, fitting=False)
        rows = np.arange(len(matrix))
        table, gaps = self._start(matrix, rows)
        self.chain_.apply(table, gaps, generator(self.seed_, "transform"))
        return self._finish(matrix, rows, table)

    def _check_parameters(self) -> None:
        if not isinstance(self.max_iter, Integral) or self.max_iter < 0:
            raise ValueError(f"max_iter must be a whole number from 0, not {self.max_iter!r}.")
        limit = self.max_predictors
        if limit not in ("auto", None) and not (isinstance(limit, Integral) and int(limit) > 0):
            raise ValueError(f'max_predictors must be above 0, "auto" or None, not {limit!r}.')

    def _predictor_limit(self) -> int | None:
        width, limit = len(self.order_), self.max_predictors
        if isinstance(limit, str):
            return _PREDICTORS_WHEN_WIDER if width > _WIDEST_EXACT else None
        return limit if limit is not None and limit < width - 1 else None

    def _start(self, matrix: Floats, rows: Ints) -> tuple[Floats, Mask]:
        """Ones, then the centred columns in their order with 0 in the gaps; and the gaps."""
        table = np.ones((len(rows), 1 + len(self.order_)))
        gaps = np.zeros(table.shape, dtype=bool)
        for part in _parts(len(rows)):
            values = matrix[rows[part]].take(self.order_, axis=1) - self.means_[self.order_]
            gaps[part, 1:] = np.isnan(values)
            table[part, 1:] = np.where(gaps[part, 1:], 0.0, values)
        return table, gaps

    def _finish(self, matrix: Floats, rows: Ints, table: Floats) -> Floats:
        table[:, 0] = 0.0  # What the columns that were empty in training take.
        places = np.zeros(matrix.shape[1], dtype=np.intp)
        places[self.order_] = np.arange(1, table.shape[1])
        filled = np.empty(matrix.shape)
        for part in _parts(len(rows)):
            given = matrix[rows[part]]
            imputed = table[part].take(places, axis=1) + self.means_
            filled[rows[part]] = np.where(np.isnan(given), imputed, given)
        return filled


def _parts(rows: int) -> list[slice]:
    return [slice(start, start + _ROWS_IN_CACHE) for start in range(0, rows, _ROWS_IN_CACHE)]
