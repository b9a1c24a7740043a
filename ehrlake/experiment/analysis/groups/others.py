"""A group's others: the remaining groups of its column, weighted by size."""

import numpy as np

from ehrlake.arrays import Floats, Ints
from ehrlake.experiment.analysis.groups.views import Listing


def others_weights(listing: Listing, sizes: Ints) -> Floats:
    """How much each group counts among the others of each group: [group, other]."""
    same_column = listing.group_by[:, None] == listing.group_by
    return np.asarray((same_column & ~np.eye(len(sizes), dtype=bool)) * sizes, float)


def mean_of_others(values: Floats, weights: Floats) -> Floats:
    """For each group, the weighted mean of the others that are defined: [metric, group, draw]."""
    with np.errstate(invalid="ignore"):
        return np.asarray(weights @ np.nan_to_num(values) / (weights @ ~np.isnan(values)))


def lesser_support(support: Ints, weights: Floats) -> Ints:
    """The support of a group's difference from the others: its own or theirs, whichever is less."""
    return np.asarray(np.minimum(support, support @ (weights > 0).T))
