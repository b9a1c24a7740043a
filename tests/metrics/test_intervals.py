import numpy as np
import pytest
from scipy import stats

from ehrlake.metrics.intervals import (
    monte_carlo_error,
    percentile_interval,
    ratio_interval,
    sampling_reach,
    simultaneous_intervals,
    wilson_interval,
)

MANY = np.array(10**9)


def test_percentiles_are_those_of_the_defined_draws():
    draws = np.random.default_rng(0).normal(size=(3, 200))
    draws[1, :10] = np.nan
    expected = np.nanquantile(draws, [0.025, 0.975], axis=1)
    assert np.array(percentile_interval(draws, MANY)) == pytest.approx(expected)


@pytest.mark.parametrize("draws", [[], [0.0] * 50, [*range(40), *[np.nan] * 10]])
def test_draws_that_prove_nothing_give_no_interval(draws):
    assert np.isnan(percentile_interval(np.array(draws, float), MANY)).all()


def test_simultaneous_intervals_widen_for_independent_statistics_only():
    draws = np.random.default_rng(0).normal(size=(5, 40_000))
    sidak = stats.norm.ppf((1 + 0.95 ** (1 / 5)) / 2)
    assert simultaneous_intervals(np.zeros(5), draws, MANY)[1] == pytest.approx(
        [sidak] * 5, rel=0.02
    )
    copies = draws[[0, 0, 0]] * [[1], [2], [0]]
    reach = simultaneous_intervals(np.zeros(3), copies, MANY)[1]
    assert reach == pytest.approx([1.96, 3.92, 0], 0.02)


def test_the_interval_of_a_mean_of_few_persons_is_students():
    values = np.array([1.0, 2, 4, 8, 9])
    expected = stats.t.interval(0.95, 4, values.mean(), stats.sem(values))
    error, few = values.std() / np.sqrt(5), np.array(5)
    draws = stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000, values.mean(), error)
    assert percentile_interval(draws, few) == pytest.approx(expected, rel=0.01)
    together = simultaneous_intervals(values.mean()[None], draws[None], few)
    assert np.ravel(together) == pytest.approx(expected, rel=0.01)
    assert values.mean() + sampling_reach(error**2, few) == pytest.approx(expected[1])
    assert np.isnan(percentile_interval(draws, np.array(2))).all()


@pytest.mark.parametrize("cases", [0, 3, 20])
def test_wilson_equals_scipy(cases):
    expected = stats.binomtest(cases, 20).proportion_ci(method="wilson")
    assert wilson_interval(np.array(cases / 20), 20) == pytest.approx(tuple(expected))


def test_at_the_ends_of_a_ratios_interval_the_implied_difference_just_reaches_zero():
    ends = ratio_interval(np.array(3.0), np.array(4.0), 1.0, 2.0, 0.5)
    assert ends[0] < 0.75 < ends[1]
    for ratio in ends:
        assert (3 - ratio * 4) ** 2 == pytest.approx(1 - 2 * ratio * 0.5 * 2 + ratio**2 * 4)
    assert np.isnan(ratio_interval(np.array(3.0), np.array(1.0), 1.0, 2.0, 0.5)).all()


def test_monte_carlo_error_needs_two_replicates():
    errors = monte_carlo_error(np.array([[1, 2, 6], [1, np.nan, 3], [np.nan, 2, np.nan]]))
    assert errors == pytest.approx([stats.sem([1, 2, 6]), 1, np.nan], nan_ok=True)
