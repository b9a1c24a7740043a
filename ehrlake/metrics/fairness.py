"""Fairness of a compared group U against a reference group P, under AIF360's names.

Each metric is a function of the two groups' confusion cells, TP, FN, FP and TN on the first axis.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ehrlake.arrays import Floats, Ints
from ehrlake.metrics.bootstrap import Measured
from ehrlake.metrics.intervals import Interval, percentile_interval, quantiles, tail, with_width
from ehrlake.metrics.performance import FN, FP, INDEX, TN, TP, fewest


def _gap(top: list[int], bottom: list[int]) -> Callable[[Any, Any], Any]:
    """U's rate less P's, where a rate is some cells over some cells."""
    return lambda u, p: u[top].sum(0) / u[bottom].sum(0) - p[top].sum(0) / p[bottom].sum(0)


_EVERYONE = [TP, FN, FP, TN]
_tpr_gap = _gap([TP], [TP, FN])
_fpr_gap = _gap([FP], [FP, TN])


def _entropy_root(u: Any, p: Any) -> Any:
    """The signed root of the generalised entropy, alpha 2, between two groups' mean benefits."""
    n_u, n_p = u.sum(0), p.sum(0)
    benefit_u, benefit_p = n_u + u[FP] - u[FN], n_p + p[FP] - p[FN]
    return (benefit_u / n_u - benefit_p / n_p) * np.sqrt(n_u * n_p / 2) / (benefit_u + benefit_p)


FAIRNESS: dict[str, Callable[[Any, Any], Any]] = {
    "average_odds_difference": lambda u, p: (_fpr_gap(u, p) + _tpr_gap(u, p)) / 2,
    "average_odds_error": lambda u, p: (abs(_fpr_gap(u, p)) + abs(_tpr_gap(u, p))) / 2,
    "equal_opportunity_difference": _tpr_gap,
    "statistical_parity_difference": _gap([TP, FP], _EVERYONE),
    "mean_difference": _gap([TP, FN], _EVERYONE),
    "class_imbalance": lambda u, p: (u.sum(0) - p.sum(0)) / (u.sum(0) + p.sum(0)),
    "between_group_entropy": lambda u, p: _entropy_root(u, p) ** 2,
}
OF_LABELS_ALONE = ("mean_difference", "class_imbalance")
_BY_CLASS = ("average_odds_difference", "average_odds_error", "equal_opportunity_difference")


def fairness(compared: Floats | Ints, reference: Floats | Ints) -> Floats:
    """The metrics of `FAIRNESS` along the first axis; NaN where undefined."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.stack([formula(compared, reference) for formula in FAIRNESS.values()])


def fairness_intervals(compared: Measured, reference: Measured) -> Interval:
    """Their intervals.

    Two metrics cannot be negative, so their percentiles would never reach 0, and would call every
    model unfair. They take their intervals from the signed quantities beneath them.
    """
    whole, drawn = (compared.cells, reference.cells), (compared.cell_draws, reference.cell_draws)
    sizes = np.minimum(compared.persons.sum(axis=0), reference.persons.sum(axis=0))
    rarer = np.minimum(fewest(compared.persons), fewest(reference.persons))[INDEX["auroc"]]
    support = np.stack([rarer if name in _BY_CLASS else sizes for name in FAIRNESS])
    low, high = percentile_interval(fairness(*drawn), support)
    with np.errstate(divide="ignore", invalid="ignore"):
        moves = [abs(gap(*drawn) - gap(*whole)[..., None]) for gap in (_tpr_gap, _fpr_gap)]
        error = FAIRNESS["average_odds_error"](*whole)
        root_low, root_high = percentile_interval(_entropy_root(*drawn), sizes)
    reach = quantiles((moves[0] + moves[1]) / 2, 1 - 2 * tail(rarer))[0]
    at = list(FAIRNESS).index("average_odds_error")
    low[at], high[at] = with_width(np.maximum(error - reach, 0), np.minimum(error + reach, 1))
    at = list(FAIRNESS).index("between_group_entropy")
    low[at] = np.clip(0, root_low, root_high) ** 2
    high[at] = np.maximum(root_low**2, root_high**2)
    undefined = np.isnan(fairness(*whole))
    low[undefined] = high[undefined] = np.nan
    return low, high
