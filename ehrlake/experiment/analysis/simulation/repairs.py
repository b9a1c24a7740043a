"""What a repair gains, and what withholding a feature loses."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ehrlake.experiment.analysis.groups.views import Listing
from ehrlake.experiment.analysis.rows import BETTER, METRIC, rows, stacked
from ehrlake.experiment.analysis.simulation.replicates import Replicates, counts, whole_records
from ehrlake.experiment.runs import NONE, Key
from ehrlake.metrics.intervals import mean, ratio_interval

_SIGN = np.where(BETTER == 0, np.nan, BETTER)
_RANKED_WITHIN = ("model", "imputer", "oversampled", "panel", "group_by", "group", "metric")


def repair_rows(condition: Key, runs: Replicates, listings: Sequence[Listing]) -> list[pa.Table]:
    whole = whole_records(condition)
    unrepaired = condition._replace(repair=NONE) if condition.test_rate else whole
    paired = runs.paired(condition, unrepaired, whole)
    tried = {"replicates": len(paired[0].replicates) if paired else 0}
    tried["failed"] = runs.failed[condition]
    if not paired:
        return [rows("repairs", condition, **e.names, metric=METRIC, **tried) for e in listings]
    gained, lost = paired[0] - paired[1], paired[2] - paired[1]
    gain, loss = runs.summary(gained), runs.summary(lost)
    a, b = gained.influence, lost.influence
    aa, ab, bb = (runs.sample.covariance(*pair) for pair in ((a, a), (a, b), (b, b)))
    with np.errstate(divide="ignore", invalid="ignore"):
        correlation = np.nan_to_num(ab / np.sqrt(aa * bb))
        clear = _SIGN * loss.mean > loss.total_reach
        share = gain.mean / loss.mean
    low, high = ratio_interval(gain.mean, loss.mean, gain.reach, loss.reach, correlation)
    figures = {
        "repaired": mean(paired[0].values),
        "unrepaired": mean(paired[1].values),
        "whole": mean(paired[2].values),
        "loss": _SIGN * loss.mean + 0.0,  # Adding 0 turns -0.0 into 0.0.
        "gain": _SIGN * gain.mean + 0.0,
        "gain_mcse": abs(_SIGN) * gain.mcse,
        "recovered": np.where(clear, share, np.nan),
        "recovered_low": np.where(clear, low, np.nan),
        "recovered_high": np.where(clear, high, np.nan),
    }
    every_run = gained - lost
    return [
        rows(
            "repairs",
            condition,
            **each.names,
            metric=METRIC,
            **{name: values[:, each.subsets] for name, values in figures.items()},
            **gain.interval(each.subsets, _SIGN),
            **gain.verdict(each.subsets),
            **tried,
            **counts(every_run, each.subsets),
        )
        for each in listings
    ]


def withheld_rows(
    condition: Key, features: tuple[str, ...], runs: Replicates, listings: Sequence[Listing]
) -> list[pa.Table]:
    paired = runs.paired(condition, whole_records(condition))
    if not paired:
        return [stacked("withheld", []) for _ in listings]
    change = paired[0] - paired[1]
    summary = runs.summary(change)
    return [
        rows(
            "withheld",
            condition,
            features=features,
            panel=len(features) > 1,
            **each.names,
            metric=METRIC,
            value=mean(paired[0].values[:, each.subsets]),
            baseline=mean(paired[1].values[:, each.subsets]),
            loss=-_SIGN * summary.mean[:, each.subsets] + 0.0,
            **summary.interval(each.subsets, -_SIGN),
            **summary.verdict(each.subsets),
            **counts(change, each.subsets),
        )
        for each in listings
    ]


def ranked(withheld: pa.Table) -> pa.Table:
    """The rows of each model, group and metric by falling loss, with their ranks."""
    keys = zip(*(withheld[name].to_pylist() for name in _RANKED_WITHIN), strict=True)
    lists: dict[tuple[object, ...], int] = {}
    which = np.array([lists.setdefault(key, len(lists)) for key in keys], int)
    order = np.lexsort((-withheld["loss"].to_numpy(), which))
    withheld, which = withheld.take(order), which[order]
    ranks = np.arange(len(which)) - np.searchsorted(which, which) + 1
    column = pa.array(ranks, pa.int64(), mask=withheld["loss"].is_null().to_numpy())
    return withheld.set_column(withheld.schema.get_field_index("rank"), "rank", column)
