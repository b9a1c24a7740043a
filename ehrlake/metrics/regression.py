"""Who has missing data: least squares on groups, sum-to-zero coded.

The results equal statsmodels'. That needs a dense column for each of up to hundreds of groups, and
gives a number even for a coefficient that the data cannot tell from another.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ehrlake.arrays import Floats, Ints
from ehrlake.metrics.intervals import t_critical

_RANK_TOLERANCE = 1e-11
_ESTIMABLE = 1e-6


class Coefficients(NamedTuple):
    """The intercept, and then every group of every column, in order."""

    value: Floats
    low: Floats
    high: Floats
    pvalue: Floats


def regress_on_groups(
    outcome: Ints | Floats, columns: Sequence[Ints], person: Ints
) -> Coefficients:
    """Each column numbers its groups from 0. A coefficient that another column mimics is NaN.

    The variance is the larger of the classical one and the sandwich clustered by person: the first
    fails where groups differ in spread or ids repeat, and the second where a group is tiny.
    """
    from scipy import linalg, sparse, special

    size = len(outcome)
    columns = [np.zeros(size, int), *columns]
    groups = sparse.hstack([_indicators(codes, np.ones(size)) for codes in columns], format="csr")
    coding = linalg.block_diag(1.0, *(_sum_to_zero(codes.max() + 1) for codes in columns[1:]))
    spectrum, axes = np.linalg.eigh(coding.T @ (groups.T @ groups).toarray() @ coding)
    known = spectrum > _RANK_TOLERANCE * spectrum[-1]
    estimable = np.all(abs(coding @ axes[:, ~known]) < _ESTIMABLE, axis=1)
    inverse = coding @ (axes[:, known] / spectrum[known]) @ axes[:, known].T @ coding.T
    value = inverse @ (groups.T @ outcome)
    residuals = outcome - groups @ value

    freedom = min(size - known.sum(), len(np.unique(person)) - 1)
    classical = np.diag(inverse) * np.sum(residuals**2) / max(size - known.sum(), 1)
    scores = _indicators(person, residuals).T @ groups
    sandwich = np.diag(inverse @ (scores.T @ scores).toarray() @ inverse)
    variance = np.maximum(classical, sandwich)
    error = np.sqrt(np.where(variance > _RANK_TOLERANCE**2, variance, np.nan))
    value = np.where(estimable, value, np.nan)
    reach = t_critical(int(freedom)) * error
    pvalue = 2 * special.stdtr(freedom or np.nan, -abs(value / error))
    return Coefficients(value, value - reach, value + reach, pvalue)


def _indicators(codes: Ints, values: Floats) -> Floats:
    from scipy import sparse

    matrix: Floats = sparse.csr_array((values, (np.arange(len(codes)), codes)))
    return matrix


def _sum_to_zero(groups: int) -> Floats:
    return np.vstack([np.eye(groups - 1), -np.ones((1, groups - 1))])
