"""The performance metrics of one set of probabilities, in every subset of a sample.

The values equal scikit-learn's. It would sort each subset again, and does not give each person's
influence, on which the intervals of a simulation rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.metrics.sample import Sample

TP, FN, FP, TN = range(4)
_EPSILON = np.finfo(np.float64).eps
_STEP = 1e-20


@dataclass(frozen=True)
class Metric:
    """Which way a metric points (0: neither), and for a threshold metric its formula and cells."""

    better: int
    formula: Callable[[Any, Any, Any, Any], Any] | None = None
    cells: tuple[int, ...] = ()


METRICS = {
    "auroc": Metric(+1),
    "average_precision": Metric(+1),
    "log_loss": Metric(-1),
    "brier_score": Metric(-1),
    "calibration_intercept": Metric(0),
    "calibration_slope": Metric(0),
    "balanced_accuracy": Metric(
        +1, lambda tp, fn, fp, tn: (tp / (tp + fn) + tn / (tn + fp)) / 2, (TP, FN, FP, TN)
    ),
    "precision": Metric(+1, lambda tp, fn, fp, tn: tp / (tp + fp), (TP, FP)),
    "recall": Metric(+1, lambda tp, fn, fp, tn: tp / (tp + fn), (TP, FN)),
    "f1": Metric(+1, lambda tp, fn, fp, tn: 2 * tp / (2 * tp + fp + fn), (TP, FN, FP)),
}
"""In the order of the metric axis of every array in this package."""

INDEX = {name: index for index, name in enumerate(METRICS)}
RANKS, MEANS, CALIBRATION, THRESHOLD = slice(0, 2), slice(2, 4), slice(4, 6), slice(6, None)


@dataclass(frozen=True)
class Estimate:
    """Every metric in every subset. What is undefined is NaN."""

    values: Floats
    """[metric, subset]"""
    cells: Ints
    """The confusion cells TP, FN, FP and TN, in rows: [cell, subset]."""
    persons: Ints
    """The same in persons, each in the first cell that one of their rows is in."""
    influence: Floats
    """The derivative of each value by each slot's weight, 0 where undefined: [metric, slot]."""


def log_loss(labels: Ints | Mask | Floats, probability: Floats) -> float:
    """The mean negative log likelihood, with probabilities clipped as scikit-learn clips them."""
    return float(_losses(np.asarray(labels, bool), np.asarray(probability, np.float64))[0].mean())


def confusion_cell(labels: Mask, probability: Floats, threshold: float) -> Ints:
    """Each row's cell, TP, FN, FP or TN, or 4 if it has no probability."""
    return np.where(np.isnan(probability), 4, 2 * ~labels + (probability < threshold))


def threshold_metrics(cells: Floats | Ints) -> Floats:
    """The threshold metrics from confusion cells, both along the first axis."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.stack([each.formula(*cells) for each in METRICS.values() if each.formula])


def fewest(persons: Ints) -> Ints:
    """The smallest count of persons that each metric rests on: [cell, ...] to [metric, ...]."""
    classes = np.minimum(persons[TP] + persons[FN], persons[FP] + persons[TN])
    used = ([classes, *persons[list(each.cells)]] for each in METRICS.values())
    return np.stack([np.min(counts, axis=0) for counts in used])


def support(persons: Ints) -> Ints:
    """The persons that each metric's spread is known from: [cell, ...] to [metric, ...].

    They are the cases or the non-cases, whichever are fewer; for precision, those predicted to be
    cases.
    """
    known_from = np.stack([fewest(persons)[INDEX["auroc"]]] * len(METRICS))
    known_from[INDEX["precision"]] = persons[TP] + persons[FP]
    return known_from


def estimate(sample: Sample, probability: Floats, threshold: float) -> Estimate:
    """Measure probabilities, of which those at or above `threshold` predict a case.

    Rows whose probability is NaN are left out.
    """
    from ehrlake.metrics import kernels

    probability = np.asarray(probability, np.float64)
    values = np.full((len(METRICS), sample.size), np.nan)
    influence = np.zeros((len(METRICS), len(sample.row)))
    slots, ends = sample.ranked(probability)
    rows = sample.row[slots]
    ranked, labels = (slots, sample.starts, ends), sample.labels[rows]
    kernels.discrimination(*ranked, probability[rows], labels, values[RANKS], influence[RANKS])
    unsure = np.clip(probability, _EPSILON, 1 - _EPSILON)  # 0 and 1 have no logit.
    logit = np.log(unsure / (1 - unsure))[rows]
    kernels.calibration(*ranked, logit, labels, values[CALIBRATION], influence[CALIBRATION])

    cell = confusion_cell(sample.labels, probability, threshold)[sample.row]
    cells = sample.count(cell, 4, persons=False)
    values[MEANS], influence[MEANS] = _means(sample, probability, cells.sum(axis=0))
    values[THRESHOLD] = threshold_metrics(cells)
    influence[THRESHOLD] = _gradients(cells).take(cell * sample.size + sample.subset, axis=1)
    for metric, subset in np.argwhere(np.isnan(values)):
        influence[metric, sample.starts[subset] : sample.starts[subset + 1]] = 0
    return Estimate(values, cells, sample.count(cell, 4, persons=True), influence)


def _losses(labels: Mask, probability: Floats) -> Floats:
    """Each row's log loss and squared error."""
    likelihood = np.clip(np.where(labels, probability, 1 - probability), _EPSILON, 1 - _EPSILON)
    return np.stack([-np.log(likelihood), (probability - labels) ** 2])


def _means(sample: Sample, probability: Floats, sizes: Ints) -> tuple[Floats, Floats]:
    scored = ~np.isnan(probability)
    losses = np.where(scored, _losses(sample.labels, probability), 0).take(sample.row, axis=1)
    share = scored[sample.row] / np.maximum(sizes, 1)[sample.subset]
    means = np.stack([np.bincount(sample.subset, each * share, sample.size) for each in losses])
    return np.where(sizes, means, np.nan), (losses - means.take(sample.subset, axis=1)) * share


def _gradients(cells: Ints) -> Floats:
    """Each threshold metric's derivative by each cell, and 0 for a fifth: [metric, cell x subset].

    A complex step gives the derivative of any such formula to full precision.
    """
    stepped = cells[:, None, :] + 1j * _STEP * np.eye(4, 5)[:, :, None]
    gradients = threshold_metrics(stepped).imag / _STEP
    return gradients.reshape(len(gradients), -1)
