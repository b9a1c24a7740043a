"""Turning a score into a probability (Platt 1999)."""

from collections.abc import Callable

import numpy as np

from ehrlake.arrays import Floats, Ints


def platt_scaling(scores: Floats, y: Ints) -> Callable[[Floats], Floats]:
    """A logistic curve from scores to probabilities. It rises, so it keeps their order."""
    from scipy.special import expit, logit

    from ehrlake.models.newton import Penalty, minimise

    cases = int(y.sum())
    # Platt's softened labels keep the slope finite when the scores separate the classes.
    softened = np.where(y == 1, (cases + 1) / (cases + 2), 1 / (len(y) - cases + 2))
    centre, deviation = scores.mean(), scores.std() or 1.0
    design = np.column_stack((np.ones(len(y)), (scores - centre) / deviation))
    flat = np.array([logit(softened.mean()), 0.0])
    level, slope = minimise(design, softened, Penalty(1 / len(y), sparse=False), flat)
    if slope <= 0:
        # A falling curve would turn a score that is worse than chance into a good one.
        level, slope = flat[0], 1e-3
    return lambda new: expit(level + slope * (new - centre) / deviation)
