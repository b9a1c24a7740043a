import numpy as np
import pytest
from scipy import stats

from ehrlake.metrics.intervals import (
    monte_carlo_error,
    percentile_interval,
    ratio_interval,
    simultaneous_intervals,
    wilson_interval,
)


def test_percentiles_are_those_of_the_defined_draws():
    draws = np.random.default_rng(0).normal(size=(3, 200))
    draws[1, :10] = np.nan
    expected = np.nanquantile(draws, [0.025, 0.975], axis=1)
    assert np.array(percentile_interval(draws)) == pytest.approx(expected)


@pytest.mark.parametrize("draws", [[], [0.0] * 50, [*range(40), *[np.nan] * 10]])
def test_draws_that_prove_nothing_give_no_interval(draws):
    assert np.isnan(percentile_interval(np.array(draws, float))).all()


def test_simultaneous_intervals_widen_for_independent_statistics_only():
    draws = np.random.default_rng(0).normal(size=(5, 40_000))
    sidak = stats.norm.ppf((1 + 0.95 ** (1 / 5)) / 2)
    assert simultaneous_intervals(np.zeros(5), draws)[1] == pytest.approx([sidak] * 5, rel=0.02)
    copies = draws[[0, 0, 0]] * [[1], [2], [0]]
    assert simultaneous_intervals(np.zeros(3), copies)[1] == pytest.approx([1.96, 3.92, 0], 0.02)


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
