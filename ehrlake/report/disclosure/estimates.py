"""The treatment of what an evaluation estimates, and the counts that each estimate rests on."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Floats, Mask
from ehrlake.metrics.performance import FN, FP, METRICS, TN, TP
from ehrlake.report.disclosure.treatments import Review, shown_to

FEWEST = "fewest"
"""The column with the smallest count behind each estimate."""

_EVERY_CELL = (TP, FN, FP, TN)
CONFUSION_CELLS: dict[str, tuple[int, ...]] = {
    **{name: metric.cells for name, metric in METRICS.items() if metric.cells},
    "equal_opportunity_difference": (TP, FN),
    "average_odds_difference": _EVERY_CELL,
    "average_odds_error": _EVERY_CELL,
    "statistical_parity_difference": _EVERY_CELL,
    "between_group_entropy": _EVERY_CELL,
}
_COARSE_DECIMALS, _FINE_DECIMALS = 2, 4


@dataclass(frozen=True)
class Estimate:
    """A metric, or anything made from metrics. A subgroup's has two decimals.

    So has a metric at the threshold, as four decimals of a ratio would tell its exact counts.
    `finer` adds decimals to what is far smaller than a metric, such as a standard error, and
    `of_line` marks a line's slope or test, which is no such ratio.
    """

    subgroups: bool = False
    finer: int = 0
    of_line: bool = False

    def __call__(self, review: Review, column: str) -> tuple[pa.Array, Mask]:
        values = review.table[column]
        hidden = (review.counts(FEWEST) < review.rule.min_cell) & np.asarray(values.is_valid())
        if not pa.types.is_floating(values.type):
            return values, hidden
        coarse = np.full(len(hidden), self.subgroups)
        if "group_by" in review.table.column_names:
            coarse |= ~review.everyone()
        if "metric" in review.table.column_names and not self.of_line:
            coarse |= review.among("metric", *CONFUSION_CELLS)
        decimals = np.where(coarse, _COARSE_DECIMALS, _FINE_DECIMALS) + self.finer
        return shown_to(review.rule, review.numbers(column), decimals), hidden


def fewest_by_label(review: Review, prefix: str = "") -> Floats:
    """The cases or the non-cases, whichever are fewer."""
    cases = review.counts(f"{prefix}positives")
    return np.minimum(cases, review.counts(f"{prefix}n") - cases)


def fewest_by_cell(review: Review, adds_up: tuple[str, ...] | None, prefix: str = "") -> Floats:
    """As `fewest_by_label`, and for a threshold metric also the confusion cells that it uses."""
    n, cases, found, alarms = (
        review.counts(prefix + column)
        for column in ("n", "positives", "true_positives", "false_positives")
    )
    cells = np.stack([found, cases - found, alarms, n - cases - alarms], axis=1)
    used = np.zeros(cells.shape, dtype=bool)
    for metric, own in CONFUSION_CELLS.items():
        used[review.among("metric", metric)] = [cell in own for cell in _EVERY_CELL]
    fewest = np.minimum(fewest_by_label(review, prefix), np.where(used, cells, np.inf).min(axis=1))
    return fewest if adds_up is None else _with_complements(review, fewest, cells * used, adds_up)


def fewest_as_given(review: Review, adds_up: tuple[str, ...]) -> Floats:
    """For a table that knows only the smallest count behind each row."""
    fewest = review.counts(FEWEST)
    cells = (fewest * review.among("metric", *CONFUSION_CELLS))[:, np.newaxis]
    return _with_complements(review, fewest, cells, adds_up)


def _with_complements(
    review: Review, fewest: Floats, cells: Floats, adds_up: tuple[str, ...]
) -> Floats:
    """Zero for a row that must go because its group's neighbour could be solved for."""
    hidden = fewest < review.rule.min_cell
    return np.where(review.rule.with_complements(hidden, cells, review.totals(adds_up)), 0, fewest)
