"""Coordinate descent on a quadratic with an L1 penalty: the lasso's Newton step."""

import numpy as np

from ehrlake.arrays import Floats
from ehrlake.compiling import compiled

_MOST_SWEEPS = 2000


@compiled
def descend(
    hessian: Floats, gradient: Floats, start: Floats, strength: float, tolerance: float
) -> Floats:
    """The move from `start` to the minimum. Coordinate 0, the intercept, is not penalised."""
    weights, slope = start.copy(), gradient.copy()
    for _ in range(_MOST_SWEEPS):
        largest_gain = 0.0
        for j in range(len(weights)):
            curvature = hessian[j, j]
            if curvature <= 0:
                continue
            pull = curvature * weights[j] - slope[j]
            shrunk = np.sign(pull) * max(abs(pull) - (strength if j else 0.0), 0.0)
            move = shrunk / curvature - weights[j]
            if move != 0:
                weights[j] = shrunk / curvature
                for k in range(len(weights)):
                    slope[k] += move * hessian[j, k]
                largest_gain = max(largest_gain, curvature * move * move)
        if largest_gain < tolerance:
            break
    return weights - start
