"""The adjusted tests of trend, which permute `n_missing` within each label.

That keeps every stratum's size and prevalence, so whatever those alone do to a metric is part of
the null distribution.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.metrics.intervals import mean
from ehrlake.metrics.performance import METRICS, THRESHOLD, confusion_cell, threshold_metrics
from ehrlake.metrics.resampling import Draws, permute_within_labels
from ehrlake.metrics.trends import NOISE, line
from ehrlake.seeds import generator

TREND_METRICS = ("auroc", *list(METRICS)[THRESHOLD])
PERMUTATIONS = 999


class AdjustedTrend(NamedTuple):
    """Two-sided p-values, and the side (-1 or 1) of the permutations on which the data lie."""

    slope_pvalue: Floats
    slope_side: Floats
    spread_pvalue: Floats
    spread_side: Floats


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
    """Tests of the size-weighted slope, and of the spread around it, for `TREND_METRICS`."""
    probability = np.asarray(probability, np.float64)[strata.rows]
    if np.isnan(probability).any():
        return AdjustedTrend(*np.full((4, len(TREND_METRICS)), np.nan))
    cell = confusion_cell(strata.labels, probability, threshold).astype(np.uint8)
    true = _metrics(strata, probability, cell, [strata.stratum[None].astype(np.uint16)])
    permuted = _metrics(strata, _aligned(strata, probability), cell, strata.permutations)
    values, sizes = np.concatenate([true, permuted], axis=1), np.bincount(strata.stratum)
    slope, spread = line(strata.levels, values, sizes).slope, _spread(strata.levels, values, sizes)
    return AdjustedTrend(*_two_sided(slope), *_two_sided(spread))


def _aligned(strata: Strata, probability: Floats) -> Floats:
    """Scores less what their stratum adds to cases and non-cases alike.

    A model that has learnt a stratum's prevalence moves all its scores. That leaves AUROC within
    the stratum alone, but would raise it in shuffled strata, and so narrow the null distribution.
    """
    _, level, tied = np.unique(probability, return_inverse=True, return_counts=True)
    normal = ndtri((np.cumsum(tied) - tied / 2) / len(probability))
    score, labels = normal[level], strata.labels.astype(int)
    by_label = np.bincount(labels, score) / np.maximum(np.bincount(labels), 1)
    added = np.bincount(strata.stratum, score - by_label[labels]) / np.bincount(strata.stratum)
    # Back to the nearest of the model's own scores, so that coarse ones keep their ties.
    nearest = np.searchsorted((normal[1:] + normal[:-1]) / 2, score - added[strata.stratum])
    return np.asarray(normal[nearest])


def _metrics(strata: Strata, score: Floats, cell: Ints, blocks: Iterable[Ints]) -> Floats:
    """[metric, arrangement of the strata, stratum]"""
    from ehrlake.metrics.kernels import permuted_ranks

    # A tie between a case and a non-case counts half: the mean of putting either first.
    orders = [np.lexsort((last, -score)) for last in (strata.labels, ~strata.labels)]
    sums = [
        np.mean([permuted_ranks(block, len(strata.levels), o, cell[o]) for o in orders], axis=0)
        for block in blocks
    ]
    tp, fn, fp, tn, wrong = np.moveaxis(np.concatenate(sums), -1, 0)
    with np.errstate(invalid="ignore"):
        auroc = 1 - wrong / ((tp + fn) * (fp + tn))
    return np.concatenate([auroc[None], threshold_metrics(np.stack([tp, fn, fp, tn]))])


def _spread(levels: Ints, values: Floats, sizes: Ints) -> Floats:
    """The score statistic for scatter that grows with `n_missing`, as in Breusch and Pagan's test.

    Each residual is measured against those of its own stratum under permutation, after allowing
    for a share's greater variance near one half. A stratum whose value cannot vary, such as the
    precision of one without cases, says nothing about scatter.
    """
    departures = values - mean(values.mT)[:, None]
    varies = mean(departures.mT**2)[:, None] > NOISE
    fit = line(levels, np.where(varies, departures, np.nan), sizes)
    fitted = np.clip(values - fit.residuals, 0.1, 0.9)
    squares = (fit.residuals**2 / (fitted * (1 - fitted))).mT
    excess = squares / np.maximum(mean(squares), NOISE)[..., None] - 1
    distance = levels - np.average(levels, weights=sizes)
    return np.where(np.isnan(fit.slope), np.nan, np.nansum(distance[:, None] * excess, axis=-2))


def _two_sided(statistics: Floats) -> tuple[Floats, Floats]:
    """Twice the smaller tail of the first statistic among all: a null need not centre on 0."""
    true = statistics[:, :1]
    below = np.sum(statistics <= true + NOISE, axis=1)
    above = np.sum(statistics >= true - NOISE, axis=1)
    defined = np.where(np.isnan(true[:, 0]), np.nan, np.sum(~np.isnan(statistics), axis=1))
    return np.minimum(2 * np.minimum(below, above) / defined, 1), np.sign(below - above) * 1.0
