"""Performance, fairness, intervals and trends, on NumPy arrays. What is undefined is NaN."""

from ehrlake.metrics.bootstrap import Bootstrap, Measured, bootstrap
from ehrlake.metrics.fairness import FAIRNESS, fairness, fairness_intervals
from ehrlake.metrics.intervals import percentile_interval, simultaneous_intervals
from ehrlake.metrics.performance import INDEX, METRICS, Estimate, estimate, log_loss
from ehrlake.metrics.permutation import TREND_METRICS, Strata, adjusted_trend
from ehrlake.metrics.regression import regress_on_groups
from ehrlake.metrics.resampling import resample_weights
from ehrlake.metrics.sample import Sample
from ehrlake.metrics.trends import paper_trend

__all__ = [
    "FAIRNESS",
    "INDEX",
    "METRICS",
    "TREND_METRICS",
    "Bootstrap",
    "Estimate",
    "Measured",
    "Sample",
    "Strata",
    "adjusted_trend",
    "bootstrap",
    "estimate",
    "fairness",
    "fairness_intervals",
    "log_loss",
    "paper_trend",
    "percentile_interval",
    "regress_on_groups",
    "resample_weights",
    "simultaneous_intervals",
]
