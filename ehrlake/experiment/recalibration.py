"""Recalibration whose intercept and slope vary with how much of a person's record is there."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from ehrlake.arrays import Floats, Ints

_EDGE = 1e-6


def fit_recalibration(
    probability: Floats, amounts: Floats, labels: Ints, copies: int
) -> Callable[[Floats, Floats], Floats]:
    """A logistic regression on the log odds, the `amounts` and their products.

    Each person has `copies` rows, which together weigh as one against the penalty.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(amounts)

    def terms(probability: Floats, amounts: Floats) -> Floats:
        odds = logit(np.clip(probability, _EDGE, 1 - _EDGE))[:, None]
        scaled = scaler.transform(amounts)
        return np.hstack([odds, scaled, odds * scaled])

    model = LogisticRegression(C=1 / copies, solver="newton-cholesky")
    model.fit(terms(probability, amounts), labels)
    return lambda probability, amounts: model.predict_proba(terms(probability, amounts))[:, 1]
