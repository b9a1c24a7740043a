"""Who is served worst: each group against the others of its column."""

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Floats
from ehrlake.experiment.analysis.groups.others import lesser_support, mean_of_others, others_weights
from ehrlake.experiment.analysis.groups.views import Listing
from ehrlake.experiment.analysis.rows import METRIC, behind, rows, verdicts
from ehrlake.experiment.runs import Key
from ehrlake.metrics import Bootstrap, simultaneous_intervals
from ehrlake.metrics.performance import RANKS, support


def disparity_rows(key: Key, found: Bootstrap, listing: Listing) -> pa.Table:
    groups = found.of(listing.subsets)
    weights = others_weights(listing, groups.persons.sum(axis=0))
    others = mean_of_others(groups.values[..., None], weights)[..., 0]
    # A group whose own resamples say nothing, or all the same, is no evidence of a disparity.
    informative = support(groups.persons) * ~np.isnan(groups.interval()[0])
    low, high = simultaneous_intervals(
        _steadied(groups.values) - _steadied(others),
        _steadied(groups.draws) - _steadied(mean_of_others(groups.draws, weights)),
        lesser_support(informative, weights),
    )
    for end in (low, high):
        angle = np.clip(_steadied(others)[RANKS] + end[RANKS], 0, np.pi / 2)
        end[RANKS] = np.sin(angle) ** 2 - np.sin(_steadied(others)[RANKS]) ** 2
    return rows(
        "disparities",
        key,
        **listing.names,
        metric=METRIC,
        value=groups.values,
        others=others,
        difference=groups.values - others,
        ci_low=low,
        ci_high=high,
        verdict=verdicts(low, high),
        **behind(groups.persons[..., None]),
    )


def _steadied(metrics: Floats) -> Floats:
    """The metrics, with AUROC and average precision as the arcsines of their roots.

    Their spread shrinks towards 1, so that a small group that came near it by chance would seem to
    be known precisely. On this scale the spread is about even.
    """
    steadied = metrics.copy()
    steadied[RANKS] = np.arcsin(np.sqrt(np.clip(metrics[RANKS], 0, 1)))
    return steadied
