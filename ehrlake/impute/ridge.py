"""Imputation by chained Bayesian ridge regressions."""

from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils import check_random_state

from ehrlake.arrays import Floats, Mask
from ehrlake.impute import chain
from ehrlake.impute.base import Imputer
from ehrlake.seeds import generator

_WIDEST_EXACT = 200
_PREDICTORS_WHEN_WIDER = 30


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
        self._check_parameters()
        matrix = self._matrix(X, fitting=True)
        missing = np.isnan(matrix)
        observed = len(matrix) - missing.sum(axis=0)
        self.means_ = np.sum(matrix, axis=0, where=~missing) / np.maximum(observed, 1)
        self.order_ = np.argsort(-observed, kind="stable")[: np.count_nonzero(observed)]
        self.seed_ = None
        if self.sample_posterior:
            self.seed_ = int(check_random_state(self.random_state).randint(2**31 - 1))

        table, gaps = self._start(matrix, missing)
        limit = self._predictor_limit()
        blocks = chain.full_blocks(gaps) if limit is None else chain.nearest_blocks(table, limit)
        grouped = [(block, chain.group_rows(gaps, block)) for block in blocks]
        random = self._random("fit")
        self.steps_ = [
            chain.fit_step(table, gaps, block, groups, random)
            for _ in range(self.max_iter)
            for block, groups in grouped
        ]
        self.n_iter_ = self.max_iter
        return self._finish(matrix, missing, table)

    def transform(self, X: Any) -> Floats:
        """A copy of `X` with its gaps filled, by the training table's regressions."""
        matrix = self._matrix(X, fitting=False)
        missing = np.isnan(matrix)
        table, gaps = self._start(matrix, missing)
        random = self._random("transform")
        for step in self.steps_:
            chain.apply_step(table, gaps, step, random)
        return self._finish(matrix, missing, table)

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

    def _random(self, purpose: str) -> np.random.Generator | None:
        return None if self.seed_ is None else generator(self.seed_, purpose)

    def _start(self, matrix: Floats, missing: Mask) -> tuple[Floats, Mask]:
        """Ones, then the centred columns in their order with 0 in the gaps; and the gaps."""
        columns = np.append(0, self.order_)
        table = matrix.take(columns, axis=1)
        table -= self.means_[columns]
        gaps = missing.take(columns, axis=1)
        np.putmask(table, gaps, 0.0)
        table[:, 0], gaps[:, 0] = 1.0, False
        # Full blocks read whole rows; limited ones read a few whole columns.
        layout = np.ascontiguousarray if self._predictor_limit() is None else np.asfortranarray
        return layout(table), np.ascontiguousarray(gaps.T)

    def _finish(self, matrix: Floats, missing: Mask, table: Floats) -> Floats:
        table[:, 0] = 0.0  # What the columns that were empty in training take.
        places = np.zeros(matrix.shape[1], dtype=np.intp)
        places[self.order_] = np.arange(1, table.shape[1])
        filled = table.take(places, axis=1)
        filled += self.means_
        np.copyto(filled, matrix, where=~missing)
        return filled
