"""A metric over strata of `n_missing`: lines through it, and the paper's tests of them.

The results equal statsmodels', which fits one line a call. A run needs some 15,000, for its
resamples and permutations.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from ehrlake.arrays import Floats, Ints
from ehrlake.metrics.intervals import mean, t_critical

NOISE = 1e-12
_FEWEST_STRATA = 3


class Line(NamedTuple):
    """A least-squares line, with each point's residual: NaN where the point is undefined."""

    intercept: Floats
    slope: Floats
    residuals: Floats


class PaperTrend(NamedTuple):
    """The unweighted line, its slope's interval, its F test and the Breusch-Pagan test."""

    intercept: Floats
    slope: Floats
    slope_low: Floats
    slope_high: Floats
    f_pvalue: Floats
    bp_pvalue: Floats


def line(x: Floats | Ints, y: Floats, weights: Floats | Ints | float = 1.0) -> Line:
    """Lines along the last axis of `y`, leaving out NaN. A line needs three points."""
    defined = ~np.isnan(y)
    enough = defined.sum(axis=-1, keepdims=True) >= _FEWEST_STRATA
    share, filled = np.where(enough, defined * weights, np.nan), np.where(defined, y, 0)
    share = share / share.sum(axis=-1, keepdims=True)
    x_mean, y_mean = ((share * each).sum(axis=-1, keepdims=True) for each in (x, filled))
    dx, dy = x - x_mean, filled - y_mean
    slope = (share * dx * dy).sum(axis=-1) / (share * dx**2).sum(axis=-1)
    residuals = y - y_mean - slope[..., None] * dx
    residuals[abs(residuals) < NOISE] = 0
    slope = np.where(abs(slope) < NOISE, 0, slope)
    return Line(y_mean[..., 0] - slope * x_mean[..., 0], slope, residuals)


def paper_trend(x: Floats | Ints, y: Floats) -> PaperTrend:
    """The imputation paper's Tables 3 and 4, along the last axis of `y`."""
    fit = line(x, y)
    points = np.sum(~np.isnan(y), axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread_of_x = np.nansum(_centred(x + 0 * y) ** 2, axis=-1)
        error = np.sqrt(np.nansum(fit.residuals**2, axis=-1) / (points - 2) / spread_of_x)
        f_pvalue = fdtrc(1, points - 2, (fit.slope / error) ** 2)
    bp_pvalue = chdtrc(1, points * _correlation(x, fit.residuals**2) ** 2)
    reach = t_critical(points - 2) * error
    low, high = fit.slope - reach, fit.slope + reach
    return PaperTrend(fit.intercept, fit.slope, low, high, f_pvalue, bp_pvalue)


def _centred(y: Floats) -> Floats:
    return y - mean(y)[..., None]


def _correlation(x: Floats | Ints, y: Floats) -> Floats:
    dx, dy = _centred(x + 0 * y), _centred(y)
    scale = np.sqrt(np.nansum(dx**2, axis=-1) * np.nansum(dy**2, axis=-1))
    return np.asarray(np.nansum(dx * dy, axis=-1) / np.where(scale > 0, scale, np.nan))
