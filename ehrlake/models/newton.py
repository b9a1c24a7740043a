"""Penalised logistic regression by Newton's method, made to be restarted along a path.

A simulation fits a whole path for every condition of every replicate. With scikit-learn's
`LogisticRegressionCV`, one on 10,000 rows of 100 columns took 35 times as long for the lasso, and
5 times for the ridge penalty.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit

from ehrlake.arrays import Floats, Ints

_MOST_STEPS = 100
_SHORTEST_STEP = 1e-6
_ROWS_IN_CACHE = 2048


@dataclass(frozen=True)
class Penalty:
    """`strength` times the slopes' absolute sum if `sparse`, else half their sum of squares."""

    strength: float
    sparse: bool

    def of(self, weights: Floats) -> float:
        slopes = weights[1:]
        return self.strength * float(np.abs(slopes).sum() if self.sparse else slopes @ slopes / 2)


def log_losses(scores: Floats, y: Ints | Floats) -> Floats:
    """The log loss of each row, from its log odds."""
    return np.asarray(np.log1p(np.exp(-np.abs(scores))) + np.maximum(scores, 0) - y * scores)


def minimise(
    design: Floats,
    y: Ints | Floats,
    penalty: Penalty,
    start: Floats,
    tolerance: float = 1e-10,
    hessian: Floats | None = None,
) -> Floats:
    """The weights with the least mean log loss plus penalty. Column 0 is the intercept's.

    `hessian` is a guess to begin with, such as that of a similar sample.
    """
    weights, scores = start, design @ start
    loss = log_losses(scores, y).mean() + penalty.of(weights)
    gain = np.inf
    for _ in range(_MOST_STEPS):
        probability = expit(scores)
        if hessian is None:
            hessian = hessian_at(design, probability)
        gradient = (probability - y) @ design / len(y)
        direction = _direction(hessian, gradient, weights, penalty, tolerance)
        change, length = design @ direction, 1.0
        while True:
            trial = log_losses(scores + length * change, y).mean()
            trial += penalty.of(weights + length * direction)
            if trial <= loss:
                break
            length /= 2
            if length < _SHORTEST_STEP:
                return weights
        weights, scores = weights + length * direction, scores + length * change
        # The Hessian is most of the cost, so it is kept while it still gives fast progress.
        if length < 1 or loss - trial > gain / 8:
            hessian = None
        gain, loss = loss - trial, trial
        if gain < tolerance:
            break
    return weights


def hessian_at(design: Floats, probability: Floats) -> Floats:
    """The curvature of the mean log loss where the rows have these probabilities."""
    root = np.sqrt(np.maximum(probability * (1 - probability), 1e-8) / len(design))
    hessian = np.zeros((design.shape[1], design.shape[1]))
    for start in range(0, len(design), _ROWS_IN_CACHE):
        rows = slice(start, start + _ROWS_IN_CACHE)
        part = design[rows] * root[rows, None]
        hessian += part.T @ part
    return hessian


def _direction(
    hessian: Floats, gradient: Floats, weights: Floats, penalty: Penalty, tolerance: float
) -> Floats:
    if penalty.sparse:
        from ehrlake.models.descent import descend

        return np.asarray(descend(hessian, gradient, weights, penalty.strength, tolerance / 100))
    ridge = np.append(0.0, np.full(len(weights) - 1, penalty.strength))
    factor = cho_factor(hessian + np.diag(ridge), overwrite_a=True, check_finite=False)
    return np.asarray(-cho_solve(factor, gradient + ridge * weights, check_finite=False))
