"""How a metric varies over strata of `n_missing`: the paper's tests, and permutation tests."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.metrics.intervals import t_critical
from ehrlake.metrics.performance import INDEX, THRESHOLD, threshold_metrics
from ehrlake.metrics.resampling import Draws, permute_within_labels
from ehrlake.seeds import generator

TREND_METRICS = ("auroc", *list(INDEX)[THRESHOLD])
PERMUTATIONS = 999
_FEWEST_STRATA = 3
_NOISE = 1e-12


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


class AdjustedTrend(NamedTuple):
    """Two-sided p-values, and the side (-1 or 1) of the permutations on which the truth lies."""

    slope_pvalue: Floats
    slope_side: Floats
    spread_pvalue: Floats
    spread_side: Floats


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
    residuals[abs(residuals) < _NOISE] = 0
    slope = np.where(abs(slope) < _NOISE, 0, slope)
    return Line(y_mean[..., 0] - slope * x_mean[..., 0], slope, residuals)


def paper_trend(x: Floats | Ints, y: Floats) -> PaperTrend:
    """The imputation paper's Tables 3 and 4, along the last axis of `y`."""
    from scipy.special import chdtrc, fdtrc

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


@dataclass(frozen=True)
class Strata:
    """Persons by exact `n_missing`, with the permutations that every run shares."""

    rows: Ints
    levels: Ints
    stratum: Ints
    labels: Mask
    permutations: Draws

    @classmethod
    def of(
        cls,
        n_missing: Ints,
        labels: Mask,
        seed: int,
        person: Ints | None = None,
        permutations: int = PERMUTATIONS,
    ) -> "Strata":
        """One row, drawn at random, stands for a person: their rows are not exchangeable."""
        rows = np.arange(len(labels))
        if person is not None:
            drawn = generator(seed, "one row a person").permutation(rows)
            rows = np.sort(drawn[np.unique(person[drawn], return_index=True)[1]])
        levels, stratum = np.unique(n_missing[rows], return_inverse=True)
        shuffles = permute_within_labels(stratum, labels[rows], permutations, seed)
        return cls(rows, levels, stratum, labels[rows], shuffles)


def adjusted_trend(strata: Strata, probability: Floats, threshold: float) -> AdjustedTrend:
    """Permutation tests of the slope and the spread of each of `TREND_METRICS`.

    Shuffling within each label keeps every stratum's size and prevalence, so whatever those alone
    do to a metric is part of the null distribution.
    """
    values = _stratum_metrics(strata, np.asarray(probability, np.float64)[strata.rows], threshold)
    sizes = np.bincount(strata.stratum)
    fit = line(strata.levels, values, sizes)
    spread = _correlation(strata.levels, sizes * fit.residuals**2)
    return AdjustedTrend(*_two_sided(fit.slope), *_two_sided(spread))


def _stratum_metrics(strata: Strata, probability: Floats, threshold: float) -> Floats:
    """[metric, arrangement, stratum], where the first arrangement is the true one."""
    from ehrlake.metrics.kernels import permuted_ranks

    labels, count = strata.labels.astype(np.uint8), len(strata.levels)
    # A tie between a case and a non-case counts half: the mean of putting either first.
    orders = [np.lexsort((first, -probability)) for first in (labels, 1 - labels)]
    if np.array_equal(*orders):
        orders.pop()
    above = int(np.sum(probability >= threshold))

    def measure(block: Ints) -> Floats:
        sums = [permuted_ranks(block, count, order, labels[order], above) for order in orders]
        return np.asarray(np.mean(sums, axis=0))

    true = measure(strata.stratum[None].astype(np.uint16))
    fp, tp, wrong = np.concatenate([true, *map(measure, strata.permutations)], axis=-1).mT
    cases = np.bincount(strata.stratum, labels)
    others = np.bincount(strata.stratum) - cases
    with np.errstate(invalid="ignore"):
        auroc = 1 - wrong / (cases * others)
    cells = np.stack([tp, cases - tp, fp, others - fp])
    return np.concatenate([auroc[None], threshold_metrics(cells)])


def _two_sided(statistics: Floats) -> tuple[Floats, Floats]:
    """Twice the smaller tail of the first statistic among all: a null need not centre on 0."""
    true = statistics[:, :1]
    below = np.sum(statistics <= true + _NOISE, axis=1)
    above = np.sum(statistics >= true - _NOISE, axis=1)
    defined = np.where(np.isnan(true[:, 0]), np.nan, np.sum(~np.isnan(statistics), axis=1))
    return np.minimum(2 * np.minimum(below, above) / defined, 1), np.sign(below - above) * 1.0


def _centred(y: Floats) -> Floats:
    count = np.maximum(np.sum(~np.isnan(y), axis=-1, keepdims=True), 1)
    return np.asarray(y - np.nansum(y, axis=-1, keepdims=True) / count)


def _correlation(x: Floats | Ints, y: Floats) -> Floats:
    dx, dy = _centred(x + 0 * y), _centred(y)
    scale = np.sqrt(np.nansum(dx**2, axis=-1) * np.nansum(dy**2, axis=-1))
    return np.asarray(np.nansum(dx * dy, axis=-1) / np.where(scale > 0, scale, np.nan))
