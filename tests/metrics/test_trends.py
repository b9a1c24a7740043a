import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS, WLS
from statsmodels.stats.diagnostic import het_breuschpagan

from ehrlake.metrics import Sample, Strata, adjusted_trend, estimate, paper_trend
from ehrlake.metrics.trends import line


def test_the_papers_line_and_tests_equal_statsmodels():
    random = np.random.default_rng(0)
    x = np.array([0, 1, 2, 3, 5, 8, 9, 13, 14, 20, 21, 30])
    y = 0.8 - 0.004 * x + random.normal(size=(3, len(x))) * (0.01 + 0.003 * x)
    y[1, [2, 11]] = np.nan
    sizes = random.integers(5, 500, len(x))
    for found, weighted, values in zip(
        np.transpose(paper_trend(x, y)), line(x, y, sizes).slope, y, strict=True
    ):
        kept = ~np.isnan(values)
        design = np.c_[np.ones(len(x)), x][kept]
        fit = OLS(values[kept], design).fit()
        breusch_pagan = het_breuschpagan(fit.resid, design, robust=True)[1]
        assert found == pytest.approx(
            [*fit.params, *fit.conf_int()[1], fit.f_pvalue, breusch_pagan]
        )
        assert weighted == pytest.approx(WLS(values[kept], design, sizes[kept]).fit().params[1])


def test_two_strata_give_no_line_and_a_flat_metric_no_test():
    too_few = paper_trend(np.arange(3), np.array([0.5, np.nan, 0.7]))
    flat = paper_trend(np.arange(5), np.full(5, 0.7))
    assert np.isnan(too_few).all()
    assert (flat.intercept, flat.slope) == pytest.approx((0.7, 0))
    assert np.isnan([flat.f_pvalue, flat.bp_pvalue]).all()


def cohort(seed, size, learnt=0.0, fall=0.0, scatter=0.0):
    """Prevalence falls with `n_missing`. Separation changes only by `fall` and `scatter`."""
    random = np.random.default_rng(seed)
    n_missing = np.minimum(random.geometric(0.18, size) - 1, 30)
    labels = random.random(size) < 1 / (1 + np.exp(0.2 + 0.1 * n_missing))
    separation = 1.3 + (scatter * random.normal(size=31)[n_missing] - fall) * n_missing
    logit = separation * (labels - 0.5) + random.normal(size=size) - learnt * n_missing
    return n_missing, labels, 1 / (1 + np.exp(-logit))


def simulated(seed, size=2000, *, copies=1, **truth):
    n_missing, labels, probability = cohort(seed, size, **truth)
    person = np.tile(np.arange(size), copies)
    strata = Strata.of(n_missing[person], labels[person], seed, person, permutations=79)
    return adjusted_trend(strata, probability[person], 0.5)


def fired(studies, **truth):
    """For each metric, AUROC first, how often the tests of slope and of spread fire at 5%."""
    tests = [simulated(seed, **truth) for seed in range(studies)]
    return np.mean([(t.slope_pvalue <= 0.05, t.spread_pvalue <= 0.05) for t in tests], axis=0)


def test_the_adjusted_tests_fire_seldom_when_only_prevalence_varies():
    assert fired(120).mean() == pytest.approx(0.05, abs=0.03)


def papers_pvalue(seed):
    n_missing, labels, probability = cohort(seed, 2000)
    levels = np.unique(n_missing)
    strata = Sample.of(labels, [np.flatnonzero(n_missing == level) for level in levels])
    return paper_trend(levels, estimate(strata, probability, 0.5).values[0]).bp_pvalue


def test_the_papers_test_of_spread_fires_without_cause():
    assert np.mean([papers_pvalue(seed) <= 0.05 for seed in range(50)]) > 0.4


def test_a_planted_fall_is_found_and_not_taken_for_scatter():
    slope, spread = fired(30, size=4000, fall=0.06)[:, 0]
    assert slope >= 0.9
    assert spread <= 0.15
    assert simulated(0, size=4000, fall=0.06).slope_side[0] == -1


def test_planted_scatter_is_found():
    assert fired(30, size=4000, scatter=0.1)[1, 0] >= 0.85
    assert simulated(0, size=4000, scatter=0.1).spread_side[0] == 1


def test_the_smallest_p_value_counts_the_data_among_the_permutations():
    assert simulated(0, size=4000, fall=0.2).slope_pvalue[0] == 2 / 80


@pytest.mark.slow
def test_every_adjusted_test_holds_its_level_when_only_prevalence_varies():
    assert fired(1000) == pytest.approx(np.full((2, 5), 0.05), abs=0.022)


@pytest.mark.slow
@pytest.mark.parametrize("truth", [{"learnt": 0.1}, {"copies": 3, "size": 1000}])
def test_auroc_tests_hold_their_level_with_learnt_prevalence_or_repeated_ids(truth):
    assert fired(700, **truth)[:, 0] == pytest.approx([0.05, 0.05], abs=0.025)
