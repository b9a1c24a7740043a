"""Every metric in every bootstrap resample, from one sort of the probabilities."""

from dataclasses import dataclass

import numpy as np

from ehrlake.arrays import Floats, Ints
from ehrlake.metrics.intervals import Interval, bca_interval, percentile_interval
from ehrlake.metrics.performance import (
    CALIBRATION,
    MEANS,
    METRICS,
    RANKS,
    THRESHOLD,
    Estimate,
    estimate,
    support,
    threshold_metrics,
)
from ehrlake.metrics.resampling import Draws
from ehrlake.metrics.sample import Sample

# A mean moves exactly as its influence says. The calibration fits move so to first order, which
# saves fitting two regressions for each subset of each resample.
_LINEAR = slice(MEANS.start, CALIBRATION.stop)


@dataclass(frozen=True)
class Measured:
    """Some subsets, whole and in each resample, ready for intervals."""

    values: Floats
    """[metric, subset]"""
    draws: Floats
    cells: Ints
    """[cell, subset]"""
    cell_draws: Floats
    persons: Ints
    acceleration: Floats

    def interval(self) -> Interval:
        """Percentiles, which for AUROC and average precision would lie too high uncorrected."""
        known_from = support(self.persons)
        low, high = percentile_interval(self.draws, known_from)
        low[RANKS], high[RANKS] = bca_interval(
            self.values[RANKS], self.draws[RANKS], self.acceleration, known_from[RANKS]
        )
        return low, high


@dataclass(frozen=True)
class Bootstrap:
    """An estimate, and what becomes of it in each resample."""

    estimate: Estimate
    values: Floats
    """[metric, subset, resample]"""
    cells: Floats
    """[cell, subset, resample]"""
    stand_ins: Ints
    """How often each resample draws some one person, another for each cell: as `cells`."""
    acceleration: Floats
    """Of AUROC and average precision: [metric, subset]."""

    def of(self, subsets: Ints) -> Measured:
        """These subsets, with an empty confusion cell resampled as if it held one person.

        Otherwise every resample of a recall of 0 in 4 would be 0, as if that were certain. This
        gives the rule of three: 0 in n reaches up to about 3 in n.
        """
        whole = self.estimate
        values, cells = whole.values[:, subsets], whole.cells[:, subsets]
        persons = whole.persons[:, subsets]
        rows_each = cells.sum(axis=0) / np.maximum(persons.sum(axis=0), 1)
        added = np.where(cells == 0, rows_each, 0)[..., None] * self.stand_ins[:, subsets]
        cell_draws = self.cells[:, subsets] + added
        draws = self.values[:, subsets]
        draws[THRESHOLD] = threshold_metrics(cell_draws)
        draws[np.isnan(values)] = np.nan
        return Measured(values, draws, cells, cell_draws, persons, self.acceleration[:, subsets])


def bootstrap(sample: Sample, probability: Floats, threshold: float, weights: Draws) -> Bootstrap:
    """Measure probabilities in each resample. Runs that share `weights` are paired."""
    from ehrlake.metrics.kernels import weighted_ranks, weighted_sums

    probability = np.asarray(probability, np.float64)
    whole = estimate(sample, probability, threshold)
    slots, ends = sample.ranked(probability)
    rows = sample.row[slots]
    ranked = (sample.person[rows], sample.starts, ends)
    scores, labels = probability[rows], sample.labels[rows]
    influence = whole.influence[_LINEAR].take(slots, axis=1)
    values = np.empty((len(METRICS), sample.size, weights.count))
    cells = np.empty((4, sample.size, weights.count))
    stand_ins = np.empty(cells.shape, np.uint8)
    whose = np.arange(4 * sample.size).reshape(4, -1)
    done = 0
    for block in weights:
        part = slice(done, done := done + block.shape[1])
        sums = weighted_ranks(block, *ranked, scores, labels, float(threshold))
        cases, others, tp, fp, wrong, precision = sums
        cells[..., part] = tp, cases - tp, fp, others - fp
        stand_ins[..., part] = block[whose % len(block)]
        with np.errstate(divide="ignore", invalid="ignore"):
            values[RANKS, :, part] = 1 - wrong / (cases * others), precision / cases
            scale = whole.cells.sum(axis=0)[:, None] / (cases + others)
            moves = weighted_sums(block, *ranked, influence) * scale
        values[_LINEAR, :, part] = whole.values[_LINEAR, :, None] + moves
        values[CALIBRATION, :, part][:, cases * others == 0] = np.nan
    values[THRESHOLD] = threshold_metrics(cells)
    return Bootstrap(whole, values, cells, stand_ins, sample.acceleration(whole.influence[RANKS]))
