"""95% intervals. Resamples and replicates lie along the last axis; NaN is undefined.

`support` is the number of persons that a statistic's spread is known from, such as its cases.
"""

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from ehrlake.arrays import Floats, Ints

ALPHA = 0.05
Interval = tuple[Floats, Floats]
_Z = 1.959963984540054
_LEAST_DEFINED = 0.9
_LEAST_SUPPORT = 3
_LEAST_BELOW = 0.01
_NO_WIDTH = 1e-12


def quantiles(draws: Floats, *levels: float | Floats) -> list[Floats]:
    """Quantiles of the defined draws; NaN where over a tenth of them are undefined.

    Each row may have a level of its own, which `np.nanquantile` does not allow.
    """
    if not draws.shape[-1]:
        return [np.full(draws.shape[:-1], np.nan) for _ in levels]
    ordered = np.sort(draws, axis=-1)
    defined = np.count_nonzero(~np.isnan(draws), axis=-1)
    found = []
    for level in levels:
        position = np.nan_to_num(level) * np.maximum(defined - 1, 0)
        below, above = (
            np.take_along_axis(ordered, place.astype(int)[..., None], axis=-1)[..., 0]
            for place in (np.floor(position), np.ceil(position))
        )
        usable = (defined >= _LEAST_DEFINED * draws.shape[-1]) & ~np.isnan(level)
        found.append(np.where(usable, below + (above - below) * (position % 1), np.nan))
    return found


def widened(critical: Floats | float, support: Ints) -> Floats:
    """A normal critical value, for a spread that is itself estimated from `support` persons.

    That is Student's value for the same tail, times the factor that unbiases the variance.
    """
    support = np.where(support >= _LEAST_SUPPORT, support, np.nan)
    return np.asarray(-stdtrit(support - 1, ndtr(-critical)) * np.sqrt(support / (support - 1)))


def tail(support: Ints) -> Floats:
    """The share of resamples to leave out at each end: 2.5%, or less if `support` is small."""
    return np.asarray(ndtr(-widened(_Z, support)))


def percentile_interval(draws: Floats, support: Ints) -> Interval:
    """The middle of the draws: Hesterberg's expanded percentile interval."""
    outside = tail(support)
    low, high = quantiles(draws, outside, 1 - outside)
    return with_width(low, high)


def bca_interval(values: Floats, draws: Floats, acceleration: Floats, support: Ints) -> Interval:
    """Efron's bias-corrected and accelerated interval, expanded as the percentile interval is.

    It suits a statistic that is biased, or whose spread shrinks towards a bound.
    """
    excess = draws - values[..., None]
    below = mean(np.where(abs(excess) < _NO_WIDTH, 0.5, np.heaviside(-excess, 0)))
    bias = ndtri(np.clip(below, _LEAST_BELOW, 1 - _LEAST_BELOW))
    critical = widened(_Z, support)
    levels = []
    for end in (bias - critical, bias + critical):
        # Past the formula's pole, as with a handful of cases, the interval takes in every draw.
        levels.append(ndtr(bias + end / np.maximum(1 - acceleration * end, _NO_WIDTH)))
    low, high = quantiles(draws, *levels)
    return with_width(low, high)


def with_width(low: Floats, high: Floats) -> Interval:
    """An interval, unless it is a point: resamples that all agree prove nothing."""
    wide = high - low > _NO_WIDTH
    return np.where(wide, low, np.nan), np.where(wide, high, np.nan)


def simultaneous_intervals(values: Floats, draws: Floats, support: Ints) -> Interval:
    """Intervals that hold together for all of the second-last axis of `draws`.

    Each is its own standard error times the 95th percentile of the largest standardised deviation.
    """
    deviations = draws - values[..., None]
    defined = np.count_nonzero(~np.isnan(deviations), axis=-1)
    usable = (defined >= _LEAST_DEFINED * draws.shape[-1]) & (support >= _LEAST_SUPPORT)
    error = np.where(usable, np.sqrt(mean(deviations**2)), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        standardised = np.where(error[..., None] > _NO_WIDTH, abs(deviations) / error[..., None], 0)
    largest = np.fmax.reduce(standardised, axis=-2, initial=0.0, keepdims=True)
    reach = error * widened(quantiles(largest, 1 - ALPHA)[0], support)
    return values - reach, values + reach


def wilson_interval(share: Floats, size: Ints) -> Interval:
    """The score interval of a share of `size` persons. SciPy's needs a whole number of cases."""
    pull = _Z**2 / size
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (share + pull / 2 - reach) / (1 + pull), (share + pull / 2 + reach) / (1 + pull)
    return np.clip(low, 0, share), np.clip(high, share, 1)


def t_critical(freedom: Ints | Floats | int, comparisons: int = 1) -> Floats:
    """Student's two-sided 5% point, shared among `comparisons`; NaN below 1 degree of freedom."""
    freedom = np.where(np.asarray(freedom) >= 1, freedom, np.nan)
    return np.asarray(stdtrit(freedom, 1 - ALPHA / 2 / comparisons))


def sampling_reach(variance: Floats, support: Ints, comparisons: int = 1) -> Floats:
    """Half the width of an interval that shares its 5% among `comparisons`."""
    return np.asarray(widened(-ndtri(ALPHA / 2 / comparisons), support) * np.sqrt(variance))


def ratio_interval(
    top: Floats, bottom: Floats, top_reach: Floats, bottom_reach: Floats, correlation: Floats
) -> Interval:
    """Fieller's interval of a ratio; NaN where the interval of `bottom` holds 0."""
    a = bottom**2 - bottom_reach**2
    b = top * bottom - correlation * top_reach * bottom_reach
    c = top**2 - top_reach**2
    a = np.where(a > 0, a, np.nan)
    root = np.sqrt(np.maximum(b**2 - a * c, 0))
    return (b - root) / a, (b + root) / a


def mean(draws: Floats) -> Floats:
    """The mean of the defined draws."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(draws, axis=-1) / np.sum(~np.isnan(draws), axis=-1))


def monte_carlo_error(replicates: Floats) -> Floats:
    """The standard error of the mean of the defined replicates; NaN with fewer than two."""
    count = np.sum(~np.isnan(replicates), axis=-1)
    squares = mean((replicates - mean(replicates)[..., None]) ** 2)
    return np.asarray(np.sqrt(squares / np.where(count > 1, count - 1, np.nan)))
