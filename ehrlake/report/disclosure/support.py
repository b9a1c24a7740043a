"""How many persons stand behind each estimate, allowing for what other tables give away."""

from itertools import compress
from typing import Any

import numpy as np

from ehrlake.arrays import Floats, Mask
from ehrlake.catalogue import UNKNOWN
from ehrlake.experiment.analysis.tables import ALL, REST
from ehrlake.report.disclosure import estimates
from ehrlake.report.disclosure.estimates import CONFUSION_CELLS
from ehrlake.report.disclosure.policies import CONDITION, FIT, GROUP, KEY
from ehrlake.report.disclosure.treatments import Reviews

_FEWEST_STRATA = 4
"""With fewer, a line and its tests can be solved for the strata behind them."""


def support_of(reviews: Reviews) -> dict[str, Floats]:
    """The smallest count behind each row of each table of estimates."""
    by_group = ("group_by", "metric")
    support = {
        name: estimates.fewest_by_label(reviews[name])
        for name in ("trends", "slopes", "calibration", "ranking", "imputation_errors")
    }
    support["metrics"] = estimates.fewest_by_cell(reviews["metrics"], (*KEY, *by_group))
    support["strata"] = estimates.fewest_by_cell(reviews["strata"], (*KEY, "metric"))
    support["fairness"] = np.minimum(
        estimates.fewest_by_cell(reviews["fairness"], None),
        estimates.fewest_by_cell(reviews["fairness"], None, "reference_"),
    )
    for name in ("disparities", "effects", "vulnerability", "repairs"):
        support[name] = estimates.fewest_as_given(reviews[name], (*CONDITION, *by_group))
    support["withheld"] = estimates.fewest_as_given(
        reviews["withheld"], (*FIT, "withheld", *by_group)
    )
    groups = reviews["groups"]
    overall = estimates.fewest_by_label(groups)[groups.everyone()].sum()
    support |= {name: np.full(len(reviews[name].table), overall) for name in ("runs", "revealing")}

    if not groups.rule.active:
        return support
    for name, echoes in _echoes(reviews, support["metrics"]).items():
        support[name] = np.where(echoes, 0, support[name])
    solvable = _solvable_lines(reviews, support["strata"])
    for name in ("trends", "slopes"):
        lines = reviews[name].keys(*FIT, "metric")
        support[name] = np.where([line in solvable for line in lines], 0, support[name])
    return support


def _echoes(reviews: Reviews, support: Floats) -> dict[str, Mask]:
    """The rows of other tables that would give back a rate that `metrics` hides."""
    metrics = reviews["metrics"]
    rates = (support < metrics.rule.min_cell) & metrics.among("metric", *CONFUSION_CELLS)
    hidden = set(compress(metrics.keys(*FIT, *GROUP, "metric"), rates))
    echoes = {}
    for name in ("disparities", "effects", "vulnerability", "repairs", "withheld"):
        keys = reviews[name].keys(*FIT, *GROUP, "metric")
        echoes[name] = np.array([key in hidden for key in keys], dtype=bool)
    for name in ("trends", "slopes"):
        lines = reviews[name].keys(*FIT, "metric")
        echoes[name] = np.array([(*k[:-1], ALL, ALL, k[-1]) in hidden for k in lines], dtype=bool)
    # The rest is everyone but the reference and the unknown, so it gives a hidden unknown back.
    hidden |= {(*key[:-2], REST, key[-1]) for key in hidden if UNKNOWN in key[-2].casefold()}
    rests_on = {"equal_opportunity_difference": "recall"}
    pairs = reviews["fairness"].keys(*FIT, *GROUP, "reference", "metric")
    echoes["fairness"] = np.array(
        [
            metric in CONFUSION_CELLS
            and any(
                (*column, side, rests_on.get(metric, "balanced_accuracy")) in hidden
                for side in (group, reference)
            )
            for *column, group, reference, metric in pairs
        ],
        dtype=bool,
    )
    return echoes


def _solvable_lines(reviews: Reviews, support: Floats) -> set[tuple[Any, ...]]:
    """Trend lines through so few exact strata that they give away one that is merged or hidden."""
    strata, slopes = reviews["strata"], reviews["slopes"]
    covered = (support < strata.rule.min_cell) | (strata.counts("low") < strata.counts("high"))
    short = slopes.counts("strata") < _FEWEST_STRATA
    line = (*FIT, "metric")
    return set(compress(slopes.keys(*line), short)) & set(compress(strata.keys(*line), covered))
