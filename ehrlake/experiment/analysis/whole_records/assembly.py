"""The analysis of the runs that remove nothing, all on the same resamples."""

from collections.abc import Sequence

import numpy as np

from ehrlake.arrays import Floats
from ehrlake.experiment.analysis.groups.persons import Persons
from ehrlake.experiment.analysis.groups.views import Layout, View
from ehrlake.experiment.analysis.rows import Tables, gathered
from ehrlake.experiment.analysis.threads import mapped
from ehrlake.experiment.analysis.whole_records.comparisons import Overall, compare
from ehrlake.experiment.analysis.whole_records.disparities import disparity_rows
from ehrlake.experiment.analysis.whole_records.performance import (
    calibration_rows,
    fairness_rows,
    metric_rows,
)
from ehrlake.experiment.analysis.whole_records.trends import stratum_rows, trend_tables
from ehrlake.experiment.runs import NONE, Evaluated, Key
from ehrlake.metrics import Bootstrap, Strata, adjusted_trend, bootstrap, resample_weights


def on_whole_records(evaluated: Evaluated) -> dict[Key, Floats]:
    """The probabilities of the fitted runs that remove nothing, in their first replicate."""
    return {
        run.key: np.asarray(run.probability, np.float64)
        for run in evaluated.runs
        if run.probability is not None and run.key.mechanism == NONE and run.key.replicate == 0
    }


def analyse_whole_records(
    evaluated: Evaluated, persons: Persons, views: Sequence[View], jobs: int
) -> list[Tables]:
    """The tables of each view."""
    runs = on_whole_records(evaluated)
    if not runs:
        return [{} for _ in views]
    settings, threshold = evaluated.cohort.study.evaluate, evaluated.threshold
    wanted = (each for v in views for each in (*v.groupings, *v.rests.values(), v.strata))
    layout = Layout(persons, filter(None, wanted))
    sample, n_missing = layout.sample, persons.n_missing[persons.scored]
    weights = resample_weights(sample.person.max() + 1, settings.bootstrap, settings.seed)
    exact = views[0].strata
    strata = Strata.of(n_missing, sample.labels, settings.seed, sample.person) if exact else None

    def measure(key: Key) -> tuple[list[Tables], Overall]:
        found = bootstrap(sample, runs[key], threshold, weights)
        trends = {}
        if exact and strata:
            adjusted = adjusted_trend(strata, runs[key], threshold)
            trends = trend_tables(key, found, adjusted, np.unique(n_missing), layout.subsets[exact])
        tables = [trends | _tables(key, runs[key], found, persons, layout, v) for v in views]
        whole = found.of(np.array([0]))
        return tables, Overall(key, whole.values[:, 0], whole.draws[:, 0], whole.persons[:, 0])

    measured = mapped("Measuring performance", measure, list(runs), jobs)
    compared = compare([overall for _, overall in measured])
    return [gathered(tables[i] for tables, _ in measured) | compared for i in range(len(views))]


def _tables(
    key: Key, probability: Floats, found: Bootstrap, persons: Persons, layout: Layout, view: View
) -> Tables:
    tables = {
        "metrics": metric_rows(key, found, layout.listing(view.groupings)),
        "fairness": fairness_rows(key, found, layout, view),
        "calibration": calibration_rows(key, probability, persons, view.min_cell),
    }
    if compared := [each for each in view.groupings if len(each) > 1]:
        tables["disparities"] = disparity_rows(key, found, layout.listing(compared))
    if view.strata:
        subsets = layout.subsets[view.strata]
        tables["strata"] = stratum_rows(key, found, persons, view.strata, subsets)
    return tables
