"""How a run that removes nothing serves each group: metrics, fairness and calibration."""

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Floats
from ehrlake.experiment.analysis.groups.groupings import Grouping, quantile_edges
from ehrlake.experiment.analysis.groups.merging import merge_neighbours
from ehrlake.experiment.analysis.groups.persons import Persons
from ehrlake.experiment.analysis.groups.views import Layout, Listing, View
from ehrlake.experiment.analysis.rows import (
    METRIC,
    cell_counts,
    rows,
    stacked,
    texts,
)
from ehrlake.experiment.analysis.tables import REST
from ehrlake.experiment.runs import Key
from ehrlake.metrics import (
    FAIRNESS,
    Bootstrap,
    fairness,
    fairness_intervals,
)
from ehrlake.metrics.fairness import OF_LABELS_ALONE
from ehrlake.metrics.intervals import wilson_interval

_BINS = 10
_FAIRNESS = texts(FAIRNESS)[:, None]
_AT_THRESHOLD = ~np.isin(_FAIRNESS, OF_LABELS_ALONE)


def metric_rows(key: Key, found: Bootstrap, listing: Listing) -> pa.Table:
    groups = found.of(listing.subsets)
    low, high = groups.interval()
    return rows(
        "metrics",
        key,
        **listing.names,
        metric=METRIC,
        value=groups.values,
        ci_low=low,
        ci_high=high,
        **cell_counts(groups.persons),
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
    subset = layout.subsets[by][[by.reference]]
    others = own.subsets != subset
    reference = found.of(subset)
    compared = found.of(np.append(own.subsets[others], layout.subsets[view.rests[by.name]]))
    low, high = fairness_intervals(compared, reference)
    of_reference = cell_counts(reference.persons, _AT_THRESHOLD)
    return rows(
        "fairness",
        key,
        group_by=by.name,
        reference=by.groups[by.reference],
        group=np.append(names[others], REST),
        metric=_FAIRNESS,
        value=fairness(compared.cells, reference.cells),
        ci_low=low,
        ci_high=high,
        **cell_counts(compared.persons, _AT_THRESHOLD),
        **{f"reference_{name}": counts for name, counts in of_reference.items()},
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
