import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from ehrlake.metrics import INDEX, METRICS, Sample, estimate, log_loss
from ehrlake.metrics.performance import fewest
from tests.metrics.scores import by_scikit_learn, by_statsmodels, scores


def measured(labels, probability, threshold=0.5):
    found = estimate(Sample.of(np.array(labels)), np.array(probability), threshold)
    return dict(zip(METRICS, found.values[:, 0], strict=True))


def undefined(values):
    return {name for name, value in values.items() if np.isnan(value)}


def test_a_case_worked_by_hand():
    values = measured([1, 0, 1, 0, 0], [0.9, 0.5, 0.5, 0.2, 0.1])
    assert values["auroc"] == pytest.approx(5.5 / 6)
    assert values["average_precision"] == pytest.approx((1 + 2 / 3) / 2)
    assert values["brier_score"] == pytest.approx((0.01 + 0.25 + 0.25 + 0.04 + 0.01) / 5)
    assert (values["recall"], values["f1"]) == (1, 0.8)
    assert values["precision"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("decimals", [None, 1])
def test_overlapping_subsets_equal_scikit_learn(decimals):
    labels, probability = scores(500, decimals=decimals)
    subsets = [np.arange(500), np.arange(0, 500, 3), np.arange(100, 180)]
    values = estimate(Sample.of(labels, subsets), probability, 0.3).values
    for found, rows in zip(values.T, subsets, strict=True):
        for name, expected in by_scikit_learn(labels[rows], probability[rows], 0.3).items():
            assert found[INDEX[name]] == pytest.approx(expected, abs=1e-12), name


@settings(max_examples=40)
@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 1e-30, 0.25, 0.5, 0.7, 1]))))
def test_ties_and_certainties_equal_scikit_learn(pairs):
    labels, probability = map(np.array, zip((True, 0.5), (False, 0.7), *pairs, strict=True))
    values, expected = measured(labels, probability), by_scikit_learn(labels, probability)
    assert {name: values[name] for name in expected} == pytest.approx(expected)
    assert log_loss(labels.astype(int), probability) == pytest.approx(expected["log_loss"])


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (3, -4), (0.01, 9), (-1, 0)])
def test_calibration_equals_statsmodels_however_bad_it_is(scale, shift):
    labels, probability = scores(400)
    probability = 1 / (1 + (1 / probability - 1) ** scale * np.exp(-shift))
    values, expected = measured(labels, probability), by_statsmodels(labels, probability)
    assert {name: values[name] for name in expected} == pytest.approx(expected, rel=1e-6)


def test_what_is_undefined_is_nan():
    assert undefined(measured([0, 0], [0.1, 0.2])) == set(METRICS) - {"log_loss", "brier_score"}
    assert undefined(measured([0, 1, 0], [0.1, 0.2, 0.3])) == {"precision"}
    assert undefined(measured([0, 1], [0.1, 0.9])) == {"calibration_slope"}
    assert undefined(measured([0, 1], [0.6, 0.6])) == {"calibration_slope"}
    assert undefined(measured([0, 1], [np.nan, np.nan])) == set(METRICS)


def test_rows_without_a_probability_are_left_out():
    labels, probability = scores(200)
    kept = np.arange(200) % 3 > 0
    expected = measured(labels[kept], probability[kept])
    assert measured(labels, np.where(kept, probability, np.nan)) == pytest.approx(expected)


@pytest.mark.parametrize("decimals", [None, 1])
def test_influence_is_the_derivative_by_a_rows_weight(decimals):
    labels, probability = scores(60, decimals=decimals)
    probability = probability.clip(0.05, 0.95)
    influence = estimate(Sample.of(labels), probability, 0.5).influence

    def weighted(row, step):
        weights = 1 + step * (np.arange(60) == row)
        ranks = by_scikit_learn(labels, probability, weights=weights)
        return ranks | by_statsmodels(labels, probability, weights)

    for row in [*np.flatnonzero(labels)[:3], *np.flatnonzero(~labels)[:3]]:
        more, less = weighted(row, 1e-3), weighted(row, -1e-3)
        for name, at in INDEX.items():
            slope = (more[name] - less[name]) / 2e-3
            assert influence[at, row] == pytest.approx(slope, abs=1e-5), name


def test_a_repeated_person_counts_once_and_adds_no_information():
    labels, probability = scores(100)
    once = Sample.of(labels)
    twice = Sample.of(np.tile(labels, 2), person=np.tile(np.arange(100), 2))
    single, double = estimate(once, probability, 0.5), estimate(twice, np.tile(probability, 2), 0.5)
    tn, fp, fn, tp = metrics.confusion_matrix(labels, probability >= 0.5).ravel()
    assert double.persons[:, 0].tolist() == [tp, fn, fp, tn]
    assert double.cells.sum() == 200
    assert twice.covariance(double.influence, double.influence) == pytest.approx(
        once.covariance(single.influence, single.influence)
    )


def test_fewest_looks_only_at_the_cells_that_a_metric_uses():
    counts = dict(zip(METRICS, fewest(np.array([30, 5, 20, 3])), strict=True))
    assert (counts["auroc"], counts["precision"], counts["recall"]) == (23, 20, 5)
    assert (counts["f1"], counts["balanced_accuracy"]) == (5, 3)
