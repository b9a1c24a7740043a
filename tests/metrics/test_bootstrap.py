from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from ehrlake.metrics import (
    FAIRNESS,
    INDEX,
    METRICS,
    Sample,
    bootstrap,
    estimate,
    fairness_intervals,
    resample_weights,
    resampling,
    simultaneous_intervals,
)
from ehrlake.metrics.intervals import sampling_reach, tail
from ehrlake.metrics.performance import RANKS, support
from tests.metrics.scores import by_scikit_learn, by_statsmodels, scores


def halves(labels):
    rows = np.arange(len(labels))
    return Sample.of(labels, [rows, rows[::2], rows[1::2]])


@pytest.mark.parametrize("decimals", [None, 1])
def test_each_resample_equals_scikit_learn_on_the_persons_drawn(decimals):
    labels, probability = scores(303, decimals=decimals)
    person, rows = np.arange(303) // 3, np.arange(50, 251)
    weights = resample_weights(101, 130, seed=1)
    found = bootstrap(Sample.of(labels, [np.arange(303), rows], person), probability, 0.5, weights)
    counts = np.hstack(list(weights))
    assert (counts.sum(axis=0) == 101).all()
    for resample in (0, 5, 129):
        drawn = np.repeat(rows, counts[person[rows], resample])
        for name, expected in by_scikit_learn(labels[drawn], probability[drawn]).items():
            assert found.values[INDEX[name], 1, resample] == pytest.approx(expected), name


def test_resampled_calibration_is_close_to_refitting():
    labels, probability = scores(2000)
    weights = resample_weights(2000, 30, seed=0)
    found = bootstrap(Sample.of(labels), probability, 0.5, weights).values[:, 0]
    refitted = [by_statsmodels(labels, probability, w + 1e-12) for w in next(iter(weights)).T]
    for name in refitted[0]:
        exact = np.array([each[name] for each in refitted])
        assert np.mean(abs(found[INDEX[name]] - exact)) < 0.06 * exact.std()


def test_the_intervals_of_rank_metrics_equal_scipys_bca():
    labels, probability = scores(500, separation=2.5)
    found = bootstrap(Sample.of(labels), probability, 0.5, resample_weights(500, 2000, seed=0))
    rows = np.arange(500)
    for name, metric in (("auroc", roc_auc_score), ("average_precision", average_precision_score)):
        expected = stats.bootstrap(
            (rows,),
            lambda rows, metric=metric: metric(labels[rows], probability[rows]),
            n_resamples=0,
            confidence_level=1 - 2 * tail(labels.sum()),
            bootstrap_result=SimpleNamespace(bootstrap_distribution=found.values[INDEX[name], 0]),
        ).confidence_interval
        ours = np.array(found.of([0]).interval())[:, INDEX[name], 0]
        assert ours == pytest.approx(expected, abs=1e-4), name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "truth"),
    [(150, {}), (1000, {"prevalence": 0.05}), (200, {"prevalence": 0.15, "separation": 2.8})],
)
def test_rank_metrics_are_covered_with_few_cases_or_near_their_bound(size, truth):
    labels, probability = scores(2_000_000, seed=10**6, **truth)
    expected = estimate(Sample.of(labels), probability, 0.5).values[RANKS, 0]
    hits = []
    for seed in range(1000):
        labels, probability = scores(size, seed, **truth)
        found = bootstrap(Sample.of(labels), probability, 0.5, resample_weights(size, 1000, seed))
        low, high = np.array(found.of([0]).interval())[:, RANKS, 0]
        hits.append((low <= expected) & (expected <= high))
    assert np.mean(hits, axis=0) == pytest.approx([0.95, 0.95], abs=0.02)


def test_resamples_are_the_same_whether_kept_or_made_again(monkeypatch):
    kept = resample_weights(50, 300, seed=4)
    monkeypatch.setattr(resampling, "_MOST_BYTES_KEPT", 50 * 128)
    remade = resample_weights(50, 300, seed=4)
    assert (len(kept.kept), len(remade.kept)) == (3, 1)
    assert np.array_equal(np.hstack(list(kept)), np.hstack(list(remade)))


def test_a_recall_of_none_in_thirty_is_not_certain():
    labels = np.arange(300) < 30
    weights = resample_weights(300, 2000, seed=0)
    low, high = bootstrap(Sample.of(labels), np.full(300, 0.1), 0.5, weights).of([0]).interval()
    assert (low[INDEX["recall"], 0], high[INDEX["recall"], 0]) == pytest.approx((0, 0.11), abs=0.02)
    assert np.isnan(high[INDEX["precision"], 0])


def test_two_groups_in_which_no_case_is_found_may_still_differ():
    sample, weights = halves(np.arange(600) < 60), resample_weights(600, 2000, seed=0)
    found = bootstrap(sample, np.full(600, 0.1), 0.5, weights)
    intervals = np.array(fairness_intervals(found.of([1]), found.of([2])))
    at = list(FAIRNESS).index("equal_opportunity_difference")
    assert intervals[:, at, 0] == pytest.approx([-0.09, 0.09], abs=0.02)


def test_a_group_of_a_few_cases_is_seldom_called_unfair_by_chance():
    rows, missed = np.arange(400), []
    for seed in range(150):
        labels, probability = scores(400, seed)
        sample = Sample.of(labels, [rows[:15], rows[15:]])
        found = bootstrap(sample, probability, 0.5, resample_weights(400, 200, seed))
        low, high = fairness_intervals(found.of([0]), found.of([1]))
        missed.append((low > 0) | (high < 0))
    shares = dict(zip(FAIRNESS, np.mean(missed, axis=0).ravel(), strict=True))
    assert shares.pop("class_imbalance") == 1
    assert max(shares.values()) < 0.08


def covered(studies, size, resamples):
    """How often each kind of interval holds the truth. The two halves do not differ."""
    labels, probability = scores(400_000, seed=10**6)
    truth = estimate(Sample.of(labels), probability, 0.5).values[:, 0]
    hits = {"percentile": [], "influence": [], "fairness": [], "simultaneous": []}
    for seed in range(studies):
        labels, probability = scores(size, seed)
        sample = halves(labels)
        found = bootstrap(sample, probability, 0.5, resample_weights(size, resamples, seed))
        values, influence = found.estimate.values, found.estimate.influence
        low, high = np.array(found.of([0]).interval())[..., 0]
        hits["percentile"].append((low <= truth) & (truth <= high))
        reach = sampling_reach(sample.covariance(influence, influence)[:, 0], labels.sum())
        hits["influence"].append(abs(values[:, 0] - truth) <= reach)
        low, high = simultaneous_intervals(values, found.values, support(found.estimate.persons))
        hits["simultaneous"].append(((truth >= low.T) & (truth <= high.T)).all(axis=0))
        low, high = np.array(fairness_intervals(found.of([1]), found.of([2])))[..., 0]
        hits["fairness"].append((low <= 0) & (high >= 0))
    shares = {kind: np.mean(each, axis=0) for kind, each in hits.items()}
    # The halves are equally large by design, so class imbalance has no sampling error here.
    shares["fairness"] = np.delete(shares["fairness"], list(FAIRNESS).index("class_imbalance"))
    assert len(shares["percentile"]) == len(METRICS)
    return shares


def test_intervals_cover_roughly_95_percent():
    for kind, shares in covered(studies=120, size=600, resamples=200).items():
        assert shares.mean() == pytest.approx(0.95, abs=0.035), kind


@pytest.mark.slow
def test_intervals_of_every_metric_cover_about_95_percent():
    shares = covered(studies=1000, size=1000, resamples=1000)
    # Only differences get simultaneous intervals, and `test_error_rates.py` holds those of
    # average precision. Its level is too skewed for a symmetric one.
    shares["simultaneous"] = np.delete(shares["simultaneous"], INDEX["average_precision"])
    for kind, each in shares.items():
        assert each == pytest.approx(np.full(len(each), 0.95), abs=0.022), kind
