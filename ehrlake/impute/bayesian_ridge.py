"""Bayesian ridge regression (MacKay 1992) from a Gram matrix alone."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ehrlake.arrays import Floats

# The defaults of scikit-learn's BayesianRidge, whose results these are.
_HYPERPRIOR = 2e-6
_MOST_UPDATES = 300
_TOLERANCE = 1e-3
_EPSILON = float(np.finfo(np.float64).eps)
_MARGINS = tuple(10.0**power for power in range(1, 18))


class Regression(NamedTuple):
    """One weight for each column of the Gram matrix, and the scatter that a draw adds."""

    weights: Floats
    scatter: float


def regress(gram: Floats, target: int, random: np.random.Generator | None = None) -> Regression:
    """Regress one column on the others. Column 0 of the table behind `gram` is all ones.

    The weights are the posterior mean or, given `random`, one draw from the posterior.
    """
    rows = gram[0, 0]
    means = gram[0, 1:] / rows
    xx = gram[1:, 1:] - np.outer(gram[0, 1:], means)
    own = target - 1
    xy, yy = xx[own].copy(), max(xx[own, own], 0.0)
    # A column of zeros gets no weight and no degree of freedom, so the target can keep its place.
    xx[own] = xx[:, own] = xy[own] = 0.0
    rounding = _EPSILON * gram.diagonal()[1:]

    slopes, root, noise_precision = _maximise_evidence(xx, xy, yy, rows, rounding)
    level, scatter = means[own], 0.0
    if random is not None:
        # The hyperprior has a scale of its own, which would swamp a column of tiny values.
        scatter = float(np.sqrt(min(1 / noise_precision, yy / max(rows - 1, 1))))
        slopes = slopes + scatter * (root.T @ random.standard_normal(len(slopes)))
        slopes[own] = 0.0
        level += scatter * random.standard_normal() / np.sqrt(rows)
    return Regression(np.concatenate(([level - means @ slopes], slopes)), scatter)


def _maximise_evidence(
    xx: Floats, xy: Floats, yy: float, rows: float, rounding: Floats
) -> tuple[Floats, Floats, float]:
    noise_precision, weight_precision = 1 / (yy / rows + _EPSILON), 1.0
    earlier, converged = None, False
    for update in range(_MOST_UPDATES + 1):
        root, ridge = _inverse_root(xx, weight_precision / noise_precision, rounding)
        slopes = root.T @ (root @ xy)
        if converged or update == _MOST_UPDATES:
            break
        residual = max(yy - float(slopes @ (xy + ridge * slopes)), 0.0)
        shrunk = float(np.einsum("ij,ij->j", root, root) @ ridge)
        freedom = min(max(len(xy) - shrunk, 0.0), rows - 1)
        weight_precision = (freedom + _HYPERPRIOR) / (float(slopes @ slopes) + _HYPERPRIOR)
        noise_precision = (rows - freedom + _HYPERPRIOR) / (residual + _HYPERPRIOR)
        converged = earlier is not None and np.abs(slopes - earlier).sum() < _TOLERANCE
        earlier = slopes
    return slopes, root, noise_precision


def _inverse_root(xx: Floats, penalty: float, rounding: Floats) -> tuple[Floats, Floats]:
    """R with R'R = (xx + diag(ridge))^-1, and that ridge.

    Cholesky's accuracy does not depend on the columns' scales, as an eigendecomposition's does.
    Where collinear columns meet a penalty that is lost in rounding, the ridge grows past it.
    """
    for margin in _MARGINS:
        ridge = np.maximum(penalty, margin * rounding)
        matrix = xx.copy()
        matrix.ravel()[:: len(matrix) + 1] += ridge
        factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        if not failed:
            return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0], ridge
    raise ValueError("The values are too large to square. Rescale the largest columns.")
