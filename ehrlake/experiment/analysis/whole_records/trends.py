"""How a run's performance varies with the number of missing features."""

from typing import Any

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Floats, Ints
from ehrlake.experiment.analysis.groups.groupings import Grouping
from ehrlake.experiment.analysis.groups.persons import Persons
from ehrlake.experiment.analysis.rows import (
    AT_THRESHOLD,
    METRIC,
    Tables,
    cell_counts,
    classes,
    positions,
    rows,
    texts,
)
from ehrlake.experiment.runs import Key
from ehrlake.metrics import TREND_METRICS, Bootstrap, paper_trend, percentile_interval
from ehrlake.metrics.intervals import ALPHA
from ehrlake.metrics.performance import support
from ehrlake.metrics.permutation import AdjustedTrend
from ehrlake.metrics.trends import line

_AT = positions(TREND_METRICS)


def stratum_rows(
    key: Key, found: Bootstrap, persons: Persons, strata: Grouping, subsets: Ints
) -> pa.Table:
    n_missing, codes = persons.n_missing[persons.scored], strata.codes[persons.scored]
    each = [n_missing[codes == stratum] for stratum in range(len(strata))]
    groups = found.of(subsets)
    low, high = groups.interval()
    return rows(
        "strata",
        key,
        low=np.array([counts.min() for counts in each]),
        high=np.array([counts.max() for counts in each]),
        n_missing=np.array([counts.mean() for counts in each]),
        metric=METRIC[_AT],
        value=groups.values[_AT],
        ci_low=low[_AT],
        ci_high=high[_AT],
        **cell_counts(groups.persons, AT_THRESHOLD[_AT]),
    )


def trend_tables(
    key: Key, found: Bootstrap, adjusted: AdjustedTrend, levels: Ints, subsets: Ints
) -> Tables:
    """The lines through the exact strata, which have `levels` missing features."""
    values, draws = (each[np.ix_(_AT, subsets)] for each in (found.estimate.values, found.values))
    paper = paper_trend(levels, values)
    weighted = line(levels, values, found.estimate.cells[:, subsets].sum(axis=0))
    everyone = found.estimate.persons[:, 0]
    resampled = line(levels, draws.mT, found.cells[:, subsets].sum(axis=0).T)
    low, high = percentile_interval(resampled.slope, support(everyone)[_AT])
    common = {"metric": texts(TREND_METRICS), **classes(everyone)}
    trends = rows(
        "trends",
        key,
        **common,
        intercept=paper.intercept,
        slope=paper.slope,
        f_pvalue=paper.f_pvalue,
        bp_pvalue=paper.bp_pvalue,
        adjusted_slope_pvalue=adjusted.slope_pvalue,
        adjusted_spread_pvalue=adjusted.spread_pvalue,
    )
    slopes = rows(
        "slopes",
        key,
        **common,
        strata=np.sum(~np.isnan(values), axis=1),
        slope_low=paper.slope_low,
        slope_high=paper.slope_high,
        weighted_intercept=weighted.intercept,
        weighted_slope=weighted.slope,
        ci_low=low,
        ci_high=high,
        direction=_said(adjusted.slope_pvalue, adjusted.slope_side, "falls", "rises"),
        spread=_said(adjusted.spread_pvalue, adjusted.spread_side, "narrows", "widens"),
    )
    return {"trends": trends, "slopes": slopes}


def _said(pvalue: Floats, side: Floats, below: str, above: str) -> Any:
    choice = np.select([np.isnan(pvalue), pvalue > ALPHA, side < 0], [0, 1, 2], 3)
    return texts([None, "unclear", below, above])[choice]
