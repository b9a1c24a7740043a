"""What removing events does to a model, and to which group it does most."""

import numpy as np
import pyarrow as pa

from ehrlake.experiment.analysis.groups.others import (
    lesser_support,
    mean_of_others,
    others_weights,
)
from ehrlake.experiment.analysis.groups.views import Listing
from ehrlake.experiment.analysis.rows import METRIC, Columns, cell_counts, rows, stacked
from ehrlake.experiment.analysis.simulation.replicates import Pooled, Summary, counts
from ehrlake.experiment.runs import NONE, Key
from ehrlake.metrics import Sample
from ehrlake.metrics.intervals import mean, monte_carlo_error


def replicate_rows(condition: Key, pooled: Pooled, listing: Listing) -> pa.Table:
    """The metrics of each run, but for the one that has bootstrap intervals."""
    kept = [i for i, r in enumerate(pooled.replicates) if r or condition.mechanism != NONE]
    values = np.moveaxis(pooled.values[:, listing.subsets][..., kept], -1, 0)
    persons = pooled.persons[:, listing.subsets][..., kept].mT
    return rows(
        "metrics",
        condition,
        replicate=np.array(pooled.replicates)[kept, None, None],
        **listing.names,
        metric=METRIC,
        value=values,
        **cell_counts(persons[:, :, None]),
    )


def level_columns(pooled: Pooled, listing: Listing) -> Columns:
    values = pooled.values[:, listing.subsets]
    return {"mean": mean(values), "mcse": monte_carlo_error(values)} | counts(
        pooled, listing.subsets
    )


def change_columns(change: Pooled, summary: Summary, baseline: Pooled, listing: Listing) -> Columns:
    subsets = listing.subsets
    return {
        "baseline": mean(baseline.values[:, subsets]),
        "difference": summary.mean[:, subsets],
        "difference_mcse": summary.mcse[:, subsets],
        **summary.interval(subsets),
        **summary.verdict(subsets),
        **counts(change, subsets),
    }


def vulnerability_rows(
    condition: Key, change: Pooled, sample: Sample, listing: Listing
) -> pa.Table:
    subsets = listing.subsets
    if not len(subsets):
        return stacked("vulnerability", [])
    values = change.values[:, subsets]
    defined = ~np.isnan(mean(values))[..., None]
    variance = sample.covariance(change.influence, change.influence)[:, subsets, None] * defined
    weights = others_weights(listing, np.diff(sample.starts)[subsets])
    others = mean_of_others(values, weights)
    with np.errstate(invalid="ignore"):  # A column's groups share nobody, so variances add.
        variance = (variance + weights**2 @ variance / (weights @ defined) ** 2)[..., 0]
    support = lesser_support(change.support[:, subsets], weights)
    excess = Summary.of(values - others, variance, support, len(subsets))
    return rows(
        "vulnerability",
        condition,
        **listing.names,
        metric=METRIC,
        change=mean(values),
        others=mean(others),
        difference=excess.mean,
        difference_mcse=excess.mcse,
        **excess.interval(slice(None)),
        **excess.verdict(slice(None)),
        **counts(change, subsets),
    )
