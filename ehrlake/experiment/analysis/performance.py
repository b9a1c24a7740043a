"""How a run that removes nothing serves each group: metrics, fairness, disparities, calibration."""

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Floats, Ints
from ehrlake.experiment.analysis.groupings import Grouping, quantile_edges
from ehrlake.experiment.analysis.merging import merge_neighbours
from ehrlake.experiment.analysis.persons import Persons
from ehrlake.experiment.analysis.rows import (
    METRIC,
    behind,
    cell_counts,
    rows,
    stacked,
    texts,
    verdicts,
)
from ehrlake.experiment.analysis.tables import REST
from ehrlake.experiment.analysis.views import Layout, Listing, View
from ehrlake.experiment.runs import Key
from ehrlake.metrics import (
    FAIRNESS,
    Bootstrap,
    fairness,
    fairness_intervals,
    percentile_interval,
    simultaneous_intervals,
)
from ehrlake.metrics.fairness import OF_LABELS_ALONE
from ehrlake.metrics.intervals import wilson_interval

_BINS = 10
_FAIRNESS = texts(FAIRNESS)[:, None]
_AT_THRESHOLD = ~np.isin(_FAIRNESS, OF_LABELS_ALONE)


def metric_rows(key: Key, found: Bootstrap, listing: Listing) -> pa.Table:
    low, high = percentile_interval(found.values[:, listing.subsets])
    return rows(
        "metrics",
        key,
        **listing.names,
        metric=METRIC,
        value=found.estimate.values[:, listing.subsets],
        ci_low=low,
        ci_high=high,
        **cell_counts(found.estimate.persons[:, listing.subsets]),
    )


def fairness_rows(key: Key, found: Bootstrap, layout: Layout, view: View) -> pa.Table:
    parts = (_fairness(key, found, layout, each, view) for each in view.attributes)
    return stacked("fairness", parts)


def _fairness(key: Key, found: Bootstrap, layout: Layout, by: Grouping, view: View) -> pa.Table:
    own = layout.listing([by])
    names = texts(f"{REST} (as recorded)" if name == REST else name for name in own.group)
    if by.reference is None:
        groups = np.append(names, REST)
        return rows("fairness", key, group_by=by.name, group=groups, metric=_FAIRNESS)
    reference = layout.subsets[by][[by.reference]]
    others = own.subsets != reference
    compared = np.append(own.subsets[others], layout.subsets[view.rests[by.name]])
    cells, persons = found.estimate.cells, found.estimate.persons
    whole = cells[:, compared], cells[:, reference]
    low, high = fairness_intervals(*whole, found.cells[:, compared], found.cells[:, reference])
    of_reference = cell_counts(persons[:, reference], _AT_THRESHOLD)
    return rows(
        "fairness",
        key,
        group_by=by.name,
        reference=by.groups[by.reference],
        group=np.append(names[others], REST),
        metric=_FAIRNESS,
        value=fairness(*whole),
        ci_low=low,
        ci_high=high,
        **cell_counts(persons[:, compared], _AT_THRESHOLD),
        **{f"reference_{name}": counts for name, counts in of_reference.items()},
    )


def others_weights(listing: Listing, sizes: Ints) -> Floats:
    """How much each group counts among the others of each group: [group, other]."""
    same_column = listing.group_by[:, None] == listing.group_by
    return np.asarray((same_column & ~np.eye(len(sizes), dtype=bool)) * sizes, float)


def mean_of_others(values: Floats, weights: Floats) -> Floats:
    """For each group, the weighted mean of the others that are defined: [metric, group, draw]."""
    with np.errstate(invalid="ignore"):
        return np.asarray(weights @ np.nan_to_num(values) / (weights @ ~np.isnan(values)))


def disparity_rows(key: Key, found: Bootstrap, listing: Listing) -> pa.Table:
    values, draws = found.estimate.values[:, listing.subsets], found.values[:, listing.subsets]
    persons = found.estimate.persons[:, listing.subsets]
    weights = others_weights(listing, persons.sum(axis=0))
    others = mean_of_others(values[..., None], weights)[..., 0]
    # A group whose own resamples say nothing, or all the same, is no evidence of a disparity.
    informative = ~np.isnan(percentile_interval(draws)[0])[..., None]
    differences = np.where(informative, draws - mean_of_others(draws, weights), np.nan)
    low, high = simultaneous_intervals(values - others, differences)
    return rows(
        "disparities",
        key,
        **listing.names,
        metric=METRIC,
        value=values,
        others=others,
        difference=values - others,
        ci_low=low,
        ci_high=high,
        verdict=verdicts(low, high),
        **behind(persons[..., None]),
    )


def calibration_rows(key: Key, probability: Floats, persons: Persons, min_cell: int) -> pa.Table:
    kept = ~np.isnan(probability)
    scored, probability = persons.scored[kept], probability[kept]
    tenth = np.searchsorted(quantile_edges(probability, _BINS), probability)

    def enough(first: int, stop: int) -> bool:
        return persons.smaller_class(scored[(first <= tenth) & (tenth < stop)]) >= min_cell

    bins = merge_neighbours(tenth.max() + 1, enough)[tenth]
    labels, sizes = persons.labels[scored], np.bincount(bins)
    n = np.array([persons.count(scored[bins == i]) for i in range(len(sizes))])
    observed = np.bincount(bins, labels) / sizes
    low, high = wilson_interval(observed, n)
    return rows(
        "calibration",
        key,
        bin=np.arange(len(sizes)),
        predicted=np.bincount(bins, probability) / sizes,
        observed=observed,
        ci_low=low,
        ci_high=high,
        n=n,
        positives=np.array([persons.count(scored[(bins == i) & labels]) for i in range(len(n))]),
    )
