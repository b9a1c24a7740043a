"""Rounds of regressions, each column on the others, from left to right.

Column 0 of a table is all ones, and the others are centred, with 0 in their gaps to begin with.
Working from Gram matrices is what makes this far faster than scikit-learn's `IterativeImputer`,
which decomposes the observed rows for each column in each round.
"""

from typing import NamedTuple

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.impute.bayesian_ridge import regress
from ehrlake.impute.kernels import impute_column, impute_rows

_ROWS_IN_CACHE = 1024
_MOST_TRACKED_CELLS = 50_000_000
_SAFE_REMAINDER = 1e-4
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0).astype(np.float64)


class Chain(NamedTuple):
    """The columns that each column draws on, and its weights and scatter in each round."""

    inputs: Ints
    weights: Floats
    scatter: Floats

    def apply(self, table: Floats, gaps: Mask, random: np.random.Generator) -> None:
        """Impute another table in place."""
        impute_rows(table, gaps, *self, random)


def fit_chain(
    table: Floats,
    gaps: Mask,
    rounds: int,
    predictors: int | None,
    random: np.random.Generator | None,
) -> Chain:
    """Impute `table` in place. Each column draws on all others, or on the most correlated."""
    width = table.shape[1]
    inputs = _inputs(table, predictors)
    chain = Chain(inputs, np.zeros((rounds, *inputs.shape)), np.zeros((rounds, width)))
    lacking: list[Ints] = [np.flatnonzero(column) for column in np.ascontiguousarray(gaps.T)]
    can_track = predictors is None and gaps.any(axis=0).sum() * width**2 <= _MOST_TRACKED_CELLS
    grams = _Tracked(table, gaps, lacking) if can_track else _Recomputed(table, inputs, lacking)
    for turn in range(rounds):
        for target in range(1, width):
            place = int(np.searchsorted(inputs[target], target))
            weights, scatter = regress(grams.of_observed(target), place, random)
            chain.weights[turn, target], chain.scatter[turn, target] = weights, scatter
            if count := len(lacking[target]):
                noise = np.zeros(count) if random is None else random.normal(0, scatter, count)
                grams.impute(target, weights, noise)
    if isinstance(grams, _Recomputed):
        table[:] = grams.columns.T
    return chain


class _Tracked:
    """Keeps the Gram matrix of all rows, and for each column that of the rows which lack it.

    Imputing a column changes one row and column of each, at a cost that follows its gaps alone.
    """

    def __init__(self, table: Floats, gaps: Mask, lacking: list[Ints]) -> None:
        self.table, self.gaps, self.lacking = table, gaps, lacking
        incomplete = [column for column, rows in enumerate(lacking) if len(rows)]
        self.place = {column: place for place, column in enumerate(incomplete)}
        self.packed = np.ascontiguousarray(np.packbits(gaps.take(incomplete, axis=1), axis=1))
        self.total = table.T @ table
        self.of_lacking = np.array([_gram(table, lacking[column]) for column in incomplete])

    def of_observed(self, target: int) -> Floats:
        if target not in self.place:
            return self.total
        remainder: Floats = self.total - self.of_lacking[self.place[target]]
        if (remainder.diagonal() >= _SAFE_REMAINDER * self.total.diagonal()).all():
            return remainder
        # The subtraction has cancelled too many digits.
        return _gram(self.table, np.flatnonzero(~self.gaps[:, target]))

    def impute(self, target: int, weights: Floats, noise: Floats) -> None:
        sums = impute_column(self.table, self.lacking[target], target, weights, noise, self.packed)
        changes = (_BITS @ sums).reshape(-1, len(weights))[: len(self.place)]
        self.of_lacking[:, target] += changes
        self.of_lacking[:, :, target] = self.of_lacking[:, target]
        self.total[target] += changes[self.place[target]]
        self.total[:, target] = self.total[target]


class _Recomputed:
    """Computes each Gram matrix afresh, which suits a few inputs out of many columns."""

    def __init__(self, table: Floats, inputs: Ints, lacking: list[Ints]) -> None:
        self.columns, self.inputs, self.lacking = table.T.copy(), inputs, lacking

    def of_observed(self, target: int) -> Floats:
        rows = np.delete(np.arange(self.columns.shape[1]), self.lacking[target])
        observed = self.columns[self.inputs[target]].take(rows, axis=1)
        return np.asarray(observed @ observed.T)

    def impute(self, target: int, weights: Floats, noise: Floats) -> None:
        rows = self.lacking[target]
        self.columns[target, rows] = (weights @ self.columns[self.inputs[target]])[rows] + noise


def _gram(table: Floats, rows: Ints) -> Floats:
    gram = np.zeros((table.shape[1], table.shape[1]))
    for start in range(0, len(rows), _ROWS_IN_CACHE):
        part = table.take(rows[start : start + _ROWS_IN_CACHE], axis=0)
        gram += part.T @ part
    return gram


def _inputs(table: Floats, predictors: int | None) -> Ints:
    """For each column, in order: the intercept, the column itself and its predictors."""
    width = table.shape[1]
    if predictors is None:
        return np.tile(np.arange(width, dtype=np.uint32), (width, 1))
    gram = table.T @ table
    closeness = np.abs(gram) / np.sqrt(np.maximum(gram.diagonal(), np.finfo(float).tiny))
    closeness[:, 0] = np.inf
    np.fill_diagonal(closeness, np.inf)
    nearest = np.argsort(-closeness, axis=1, kind="stable")[:, : predictors + 2]
    return np.sort(nearest, axis=1).astype(np.uint32)
