"""Every metric in every bootstrap resample, from one sort of the probabilities."""

from dataclasses import dataclass

import numpy as np

from ehrlake.arrays import Floats
from ehrlake.metrics.performance import (
    CALIBRATION,
    MEANS,
    METRICS,
    RANKS,
    THRESHOLD,
    Estimate,
    estimate,
    threshold_metrics,
)
from ehrlake.metrics.resampling import Draws
from ehrlake.metrics.sample import Sample

# A mean moves exactly as its influence says. The calibration fits move so to first order, which
# saves fitting two regressions for each subset of each resample.
_LINEAR = slice(MEANS.start, CALIBRATION.stop)


@dataclass(frozen=True)
class Bootstrap:
    """An estimate, and what becomes of it in each resample."""

    estimate: Estimate
    values: Floats
    """[metric, subset, resample]"""
    cells: Floats
    """[cell, subset, resample]"""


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
    done = 0
    for block in weights:
        part = slice(done, done := done + block.shape[1])
        sums = weighted_ranks(block, *ranked, scores, labels, float(threshold))
        cases, others, tp, fp, wrong, precision = sums
        cells[..., part] = tp, cases - tp, fp, others - fp
        with np.errstate(divide="ignore", invalid="ignore"):
            values[RANKS, :, part] = 1 - wrong / (cases * others), precision / cases
            scale = whole.cells.sum(axis=0)[:, None] / (cases + others)
            moves = weighted_sums(block, *ranked, influence) * scale
        values[_LINEAR, :, part] = whole.values[_LINEAR, :, None] + moves
        values[CALIBRATION, :, part][:, cases * others == 0] = np.nan
    values[THRESHOLD] = threshold_metrics(cells)
    return Bootstrap(whole, values, cells)
