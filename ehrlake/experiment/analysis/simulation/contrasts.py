"""Mechanisms against each other at equal overall removal.

Mechanisms select different numbers of persons, so equal rates remove unequal amounts. Each one's
change is taken as a broken line over the share of everyone's events removed, from 0 at 0.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ehrlake.experiment.analysis.rows import BETTER, METRIC, positions, rows, stacked
from ehrlake.experiment.analysis.simulation.replicates import Pooled, Summary, counts, whole_records
from ehrlake.experiment.runs import Key
from ehrlake.metrics import Sample
from ehrlake.metrics.intervals import mean

_AT = positions(["auroc", "log_loss"])
_SIMPLEST_FIRST = ("mcar", "random", "graph", "mar", "mnar", "patterns")


class Point(NamedTuple):
    """One condition's change from whole records, for everyone."""

    condition: Key
    share: float
    change: Pooled

    @classmethod
    def of(cls, condition: Key, share: float, change: Pooled, rows: int) -> "Point":
        values, influence = change.values[_AT, :1], change.influence[_AT, :rows]
        overall = Pooled(change.replicates, values, influence, change.persons[:, :1].copy())
        return cls(condition, share, overall)


def simplest_first(mechanisms: Iterable[str]) -> list[str]:
    """Mechanisms in the one order in which they are compared and shown. Gaps come last."""
    return sorted(mechanisms, key=lambda name: ((*_SIMPLEST_FIRST, name).index(name), name))


def contrast_rows(points: Sequence[Point], everyone: Sample) -> pa.Table:
    """Each mechanism against each simpler one, for every model and scenario."""
    curves: dict[Key, dict[str, list[Point]]] = {}
    for point in sorted((p for p in points if p.share > 0), key=lambda p: p.condition):
        family = whole_records(point.condition)._replace(scenario=point.condition.scenario)
        curves.setdefault(family, {}).setdefault(point.condition.mechanism, []).append(point)
    parts: list[pa.Table] = []
    for family, curve in curves.items():
        pairs = list(combinations(simplest_first(curve), 2))
        for against, own in pairs:
            parts += _contrasts(family, curve[own], curve[against], everyone, len(pairs))
    return stacked("contrasts", parts)


def _contrasts(
    family: Key, own: list[Point], against: list[Point], everyone: Sample, pairs: int
) -> Iterator[pa.Table]:
    common = set.intersection(*(set(point.change.replicates) for point in (*own, *against)))
    if not common:
        return
    shorter = min(own, against, key=lambda curve: max(point.share for point in curve))
    for share in sorted(point.share for point in shorter):
        first, second = (_at(curve, share, tuple(sorted(common))) for curve in (own, against))
        gap = first - second
        variance = everyone.covariance(gap.influence, gap.influence)
        summary = Summary.of(gap.values, variance, gap.support[_AT], pairs)
        persons = counts(gap, [0])
        yield rows(
            "contrasts",
            family,
            mechanism=own[0].condition.mechanism,
            against=against[0].condition.mechanism,
            removed_share=share,
            metric=METRIC[_AT],
            change=mean(first.values),
            against_change=mean(second.values),
            difference=summary.mean,
            difference_mcse=summary.mcse,
            **summary.interval(slice(None)),
            **summary.verdict(slice(None), BETTER[_AT]),
            replicates=len(common),
            **persons | {"fewest": persons["fewest"][_AT]},
        )


def _at(curve: list[Point], share: float, replicates: tuple[int, ...]) -> Pooled:
    curve = sorted(curve, key=lambda point: point.share)
    shares = [0, *(point.share for point in curve)]
    weights = [np.interp(share, shares, unit) for unit in np.eye(len(shares))[1:]]
    used = [(w, point.change) for w, point in zip(weights, curve, strict=True) if w]
    return Pooled(
        replicates,
        np.sum([w * c.values[..., np.isin(c.replicates, replicates)] for w, c in used], axis=0),
        np.sum([w * c.influence for w, c in used], axis=0),
        np.concatenate([c.persons for _, c in used], axis=-1),
    )
