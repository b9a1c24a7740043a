"""How often a verdict is given where nothing was planted."""

import numpy as np
import pytest
from scipy.special import expit

from ehrlake.experiment.analysis.groups.views import Listing
from ehrlake.experiment.analysis.rows import texts
from ehrlake.experiment.analysis.simulation.effects import vulnerability_rows
from ehrlake.experiment.analysis.simulation.replicates import Replicates
from ehrlake.experiment.analysis.whole_records.comparisons import Overall, compare
from ehrlake.experiment.analysis.whole_records.disparities import disparity_rows
from ehrlake.experiment.runs import Run
from ehrlake.metrics import INDEX, Sample, bootstrap, resample_weights
from tests.experiment.analysis.made_up import key

SIZES = [600, 200, 80, 40, 20, 12]
GROUPS = np.split(np.arange(sum(SIZES)), np.cumsum(SIZES)[:-1])
LISTING = Listing(np.arange(6), texts(["race"] * 6), texts("abcdef"))
HEADLINE = ["auroc", "average_precision", "log_loss", "recall"]


def drawn(seed, separation=1.4):
    """Labels, and a maker of probabilities that share evidence and differ by noise alone."""
    random = np.random.default_rng(seed)
    labels = random.random(sum(SIZES)) < 0.3
    evidence = separation * (labels - 0.5) + random.normal(size=len(labels)) - 0.6
    return labels, lambda noise: expit(evidence + noise * random.normal(size=len(labels)))


def claims(table):
    """For each headline metric, whether any row gives a verdict."""
    rows = table.select(["metric", "verdict"]).to_pandas()
    return rows.verdict.isin(["worse", "better"]).groupby(rows.metric).any()[HEADLINE].to_numpy()


def disparities(seed, separation=1.4):
    labels, noisy = drawn(seed, separation)
    weights = resample_weights(len(labels), 300, seed)
    found = bootstrap(Sample.of(labels, GROUPS), noisy(0), 0.5, weights)
    return claims(disparity_rows(key(), found, LISTING))


def disparities_of_a_good_model(seed):
    return disparities(seed, separation=2.2)


def imputers(seed):
    labels, noisy = drawn(seed)
    weights, runs = resample_weights(len(labels), 300, seed), []
    for name in "abcd":
        found = bootstrap(Sample.of(labels), noisy(0.5), 0.5, weights).of([0])
        runs.append(
            Overall(key(imputer=name), found.values[:, 0], found.draws[:, 0], found.persons[:, 0])
        )
    return claims(compare(runs)["comparisons"])


def changes(seed, subsets, noise):
    labels, noisy = drawn(seed)
    conditions = {key(mechanism="random", rate=0.5): noise, key(): 0.5}
    runs = [
        Run(condition._replace(replicate=replicate), probability=noisy(size))
        for condition, size in conditions.items()
        for replicate in range(5)
    ]
    replicates = Replicates(runs, Sample.of(labels, subsets), 0.5)
    degraded, whole = replicates.paired(*conditions)
    return replicates, degraded - whole


def vulnerability(seed):
    replicates, change = changes(seed, GROUPS, noise=1.5)
    return claims(vulnerability_rows(key(), change, replicates.sample, LISTING))


def effects(seed):
    """Whether the sampling interval misses the true change of 0."""
    replicates, change = changes(seed, None, noise=0.5)
    summary = replicates.summary(change)
    return (abs(summary.mean) > summary.reach)[[INDEX[name] for name in HEADLINE], 0]


def test_tiny_groups_do_not_bring_false_disparities():
    assert np.mean([disparities(seed) for seed in range(120)]) < 0.08


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "least"),
    [
        (disparities, 0.01),
        (disparities_of_a_good_model, 0.01),
        (imputers, 0.025),
        (effects, 0.025),
        (vulnerability, 0),
    ],
)
def test_no_more_than_about_one_null_study_in_twenty_has_a_verdict(study, least):
    rates = np.mean([study(seed) for seed in range(600)], axis=0)
    assert least <= rates.min() <= rates.max() <= 0.075
