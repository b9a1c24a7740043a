"""Metrics over the replicates of a condition, and paired differences between conditions.

Two errors are kept apart. Monte Carlo error is the scatter between replicates, and more of them
shrink it. Sampling error comes from who is in the test set, and stays. It is that of the mean over
replicates, so it is found from each person's influence averaged over them.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ehrlake.arrays import Floats, Ints
from ehrlake.experiment.analysis.rows import BETTER, Columns, behind, verdicts
from ehrlake.experiment.runs import NONE, Key, Run
from ehrlake.metrics import METRICS, Sample, estimate
from ehrlake.metrics.intervals import mean, monte_carlo_error, sampling_reach, t_critical
from ehrlake.metrics.performance import support

_CACHED = 8


@dataclass(frozen=True)
class Pooled:
    """A statistic in some replicates."""

    replicates: tuple[int, ...]
    values: Floats
    """[metric, subset, replicate]"""
    influence: Floats
    """On the mean over replicates: [metric, slot]."""
    persons: Ints
    """The confusion cells of every run behind it: [cell, subset, run]."""

    def __sub__(self, other: "Pooled") -> "Pooled":
        persons = np.concatenate([self.persons, other.persons], axis=-1)
        values, influence = self.values - other.values, self.influence - other.influence
        return Pooled(self.replicates, values, influence, persons)

    @property
    def support(self) -> Ints:
        """At its least over the runs: [metric, subset]."""
        return np.asarray(support(self.persons).min(axis=-1))


@dataclass(frozen=True)
class Summary:
    """A mean over replicates with its two errors. Each array is [metric, subset]."""

    mean: Floats
    mcse: Floats
    reach: Floats
    """Half the width of the sampling interval."""
    total_reach: Floats
    """The same with the Monte Carlo error added."""

    @classmethod
    def of(cls, values: Floats, variance: Floats, support: Ints, comparisons: int = 1) -> "Summary":
        reach, mcse = sampling_reach(variance, support, comparisons), monte_carlo_error(values)
        by_chance = t_critical(np.sum(~np.isnan(values), axis=-1) - 1, comparisons) * mcse
        return cls(mean(values), mcse, reach, np.hypot(reach, np.nan_to_num(by_chance)))

    def interval(self, subsets: Ints | slice, sign: Ints | Floats | int = 1) -> Columns:
        """The sampling interval of `sign` times the mean."""
        centre, reach = sign * self.mean[:, subsets], self.reach[:, subsets]
        return {"ci_low": centre - reach, "ci_high": centre + reach}

    def verdict(self, subsets: Ints | slice, better: Ints = BETTER) -> Columns:
        centre, reach = self.mean[:, subsets], self.total_reach[:, subsets]
        return {"verdict": verdicts(centre - reach, centre + reach, better)}


def whole_records(condition: Key) -> Key:
    """The condition of the same model on records from which nothing was removed."""
    fit = condition.cohort, condition.representation, condition.model, condition.imputer
    return Key(*fit, condition.oversampled, mechanism=NONE)


class Replicates:
    """All runs by condition, which is their key with replicate 0."""

    def __init__(self, runs: Sequence[Run], sample: Sample, threshold: float) -> None:
        self.sample, self.threshold = sample, threshold
        self.fitted: dict[Key, dict[int, Floats]] = {}
        self.failed: Counter[Key] = Counter()
        for run in runs:
            condition = run.key._replace(replicate=0)
            if run.probability is not None:
                self.fitted.setdefault(condition, {})[run.key.replicate] = run.probability
            elif run.status == "failed":
                self.fitted.setdefault(condition, {})
                self.failed[condition] += 1
        self._unmasked = lru_cache(_CACHED)(self._pool)

    def paired(self, *conditions: Key) -> list[Pooled] | None:
        """Conditions in the replicates that all have, on the persons that none of them dropped."""
        runs = [self.fitted.get(condition, {}) for condition in conditions]
        common = tuple(sorted(set(runs[0]).intersection(*runs[1:])))
        if not common:
            return None
        dropped = np.array([[np.isnan(each[replicate]) for replicate in common] for each in runs])
        by_any = dropped.any(axis=0)
        return [
            self._unmasked(condition, common)
            if np.array_equal(own, by_any)
            else self._pool(condition, common, np.where(by_any, np.nan, 0))
            for condition, own in zip(conditions, dropped, strict=True)
        ]

    def summary(self, pooled: Pooled) -> Summary:
        variance = self.sample.covariance(pooled.influence, pooled.influence)
        return Summary.of(pooled.values, variance, pooled.support)

    def _pool(
        self, condition: Key, replicates: tuple[int, ...], masks: Floats | None = None
    ) -> Pooled:
        values, persons = [], []
        influence = np.zeros((len(METRICS), len(self.sample.row)))
        for i, replicate in enumerate(replicates):
            probability = self.fitted[condition][replicate] + (0 if masks is None else masks[i])
            found = estimate(self.sample, probability, self.threshold)
            values.append(found.values)
            persons.append(found.persons)
            influence += found.influence
        defined = np.maximum(np.sum(~np.isnan(values), axis=0), 1)
        influence /= defined.take(self.sample.subset, axis=1)
        return Pooled(replicates, np.stack(values, axis=-1), influence, np.stack(persons, axis=-1))


def counts(pooled: Pooled, subsets: Ints | list[int]) -> Columns:
    """`n`, `positives` and `fewest` of some subsets."""
    return behind(pooled.persons[:, subsets])
