"""The Monte Carlo tables, against scikit-learn run on each replicate."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import log_loss, roc_auc_score

from ehrlake.experiment.analysis import analyse
from tests.experiment.analysis import made_up
from tests.experiment.analysis.frames import one, probability, scored, where

FIT = made_up.key(representation="word2vec", model="lasso")
OVERALL = {"group": "all", "metric": "auroc"}


@pytest.fixture(scope="module")
def study():
    return made_up.simulation(models=("lasso",))


@pytest.fixture(scope="module")
def both(study):
    return analyse(study)


@pytest.fixture(scope="module")
def effects(both):
    return both.private.effects.to_pandas()


@pytest.fixture(scope="module")
def stress():
    return made_up.stress_test()


@pytest.fixture(scope="module")
def stressed(stress):
    return analyse(stress).private


def degraded(mechanism, rate):
    return FIT._replace(mechanism=mechanism, rate=rate, test_rate=rate, scenario="both")


def each(study, key, among=slice(None), replicates=(0, 1, 2), metric=roc_auc_score):
    labels = scored(study).label.to_numpy()
    runs = [probability(study, key._replace(replicate=number)) for number in replicates]
    return np.array([metric(labels[among], values[among]) for values in runs])


def is_race(study, race):
    return scored(study).race.to_numpy() == race


def test_each_replicate_has_its_metrics_once(study, both):
    for key in (FIT, degraded("mcar", 0.4)):
        wanted = {"mechanism": key.mechanism, "test_rate": key.test_rate}
        rows = where(both.private.metrics, **wanted, group="Black", metric="auroc")
        assert rows.replicate.tolist() == [0, 1, 2]
        assert rows.value.tolist() == pytest.approx(each(study, key, is_race(study, "Black")))


def test_differences_from_rate_0_are_paired_by_replicate(study, effects):
    own, whole = each(study, degraded("graph", 0.4)), each(study, FIT)
    row = one(effects, mechanism="graph", test_rate=0.4, **OVERALL)
    assert (row["mean"], row.mcse) == pytest.approx((own.mean(), stats.sem(own)))
    assert row.baseline == pytest.approx(whole.mean())
    change = own - whole
    assert (row.difference, row.difference_mcse) == pytest.approx(
        (change.mean(), stats.sem(change))
    )
    assert (row.verdict, row.replicates, row.failed) == ("worse", 3, 0)
    assert pd.isna(one(effects, mechanism="none", **OVERALL).difference)


def test_the_sampling_interval_of_a_loss_is_that_of_a_paired_t_test(study, effects):
    labels = scored(study).label.to_numpy()

    def losses(key):
        runs = np.array([probability(study, key._replace(replicate=i)) for i in range(3)])
        return -np.log(np.where(labels, runs, 1 - runs)).mean(axis=0)

    expected = stats.ttest_rel(losses(degraded("mcar", 0.6)), losses(FIT)).confidence_interval()
    row = one(effects, mechanism="mcar", test_rate=0.6, group="all", metric="log_loss")
    assert row.ci_high - row.ci_low == pytest.approx(expected.high - expected.low, rel=0.005)
    assert row.ci_high + row.ci_low == pytest.approx(expected.high + expected.low)


def test_a_failed_replicate_is_counted_and_its_baseline_left_out(study, both, effects):
    row = one(effects, mechanism="mar", test_rate=0.6, **OVERALL)
    own, whole = (each(study, key, replicates=(0, 2)) for key in (degraded("mar", 0.6), FIT))
    assert (row.replicates, row.failed) == (2, 1)
    assert row.difference == pytest.approx(np.mean(own - whole))
    assert len(where(both.private.runs, status="failed")) == 2


def test_a_condition_that_always_fails_has_rows_without_values():
    study = made_up.simulation(1200, mechanisms=("mcar",), rates=(0.6,), models=("lasso",))
    failed = {"status": "failed", "probability": None}
    runs = [replace(run, **failed) if run.key.rate else run for run in study.runs]
    row = one(analyse(replace(study, runs=runs)).private.effects, test_rate=0.6, **OVERALL)
    assert (row.replicates, row.failed) == (0, 3)
    assert row[["mean", "difference", "verdict"]].isna().all()


def test_a_gap_is_paired_with_its_own_run_at_the_rich_rate():
    study = made_up.simulation(16_000, mechanisms=("gap:race",), rates=(0.6,), models=("lasso",))
    effects = analyse(study).private.effects
    black = is_race(study, "Black")
    own, rich = (each(study, degraded("gap:race", rate), black) for rate in (0.6, 0.15))
    rows = where(effects, group_by="gap:race", rate=0.6, metric="auroc").set_index("group")
    assert rows.baseline["data-lacking"] == pytest.approx(rich.mean())
    assert rows.difference["data-lacking"] == pytest.approx(np.mean(own - rich))
    assert rows.verdict.to_dict() == {"data-lacking": "worse", "data-rich": "unclear"}


def test_groups_are_compared_only_at_equal_rates(study, both):
    rows = both.private.vulnerability.to_pandas()
    assert set(rows.mechanism) == {"mcar", "random", "graph", "gap:race"}
    assert set(where(rows, mechanism="gap:race").rate) == {0.15}
    female = scored(study).sex.to_numpy() == "female"
    own, others = (
        each(study, degraded("graph", 0.6), among) - each(study, FIT, among)
        for among in (female, ~female)
    )
    row = one(rows, mechanism="graph", test_rate=0.6, group="female", metric="auroc")
    assert (row.change, row.others) == pytest.approx((own.mean(), others.mean()))
    assert (row.difference_mcse, row.verdict) == (pytest.approx(stats.sem(own - others)), "unclear")


def test_a_group_that_loses_more_is_found():
    study = made_up.simulation(mechanisms=("random",), rates=(0.2,), models=("lasso",))
    hispanic = is_race(study, "Hispanic")

    def harmed(run):
        noise = np.random.default_rng(run.key.replicate).random(len(hispanic))
        return replace(run, probability=np.where(hispanic, noise, run.probability))

    runs = [harmed(run) if run.key.test_rate else run for run in study.runs]
    rows = where(analyse(replace(study, runs=runs)).private.vulnerability, test_rate=0.2)
    assert where(rows, metric="auroc", verdict="worse").group.tolist() == ["Hispanic"]


def test_mechanisms_are_compared_at_equal_overall_removal(study, both, effects):
    def curve(mechanism):
        rows = where(effects, mechanism=mechanism, scenario="both", **OVERALL)
        return [0, *rows.removed_share], [0, *rows.difference]

    wanted = {"mechanism": "mnar", "against": "mcar", "scenario": "both", "metric": "auroc"}
    rows = where(both.private.contrasts, **wanted)
    assert rows.removed_share.tolist() == pytest.approx([0.12, 0.24, 0.36], abs=1e-4)
    own, against = (np.interp(rows.removed_share, *curve(name)) for name in ("mnar", "mcar"))
    assert rows.difference.tolist() == pytest.approx(own - against)


def test_contrasts_allow_for_the_number_of_pairs(study, both):
    wanted = {"mechanism": "mnar", "against": "mcar", "scenario": "both", "metric": "auroc"}
    runs = [run for run in study.runs if run.key.mechanism in ("none", "mcar", "mnar")]
    alone = where(analyse(replace(study, runs=runs)).private.contrasts, **wanted).iloc[-1]
    among_five = where(both.private.contrasts, **wanted).iloc[-1]
    assert alone.verdict == "worse"
    widening = (among_five.ci_high - among_five.ci_low) / (alone.ci_high - alone.ci_low)
    assert widening == pytest.approx(2.807 / 1.960, abs=0.01)  # z for ten pairs, and for one.


def test_removals_worked_by_hand(both):
    row = one(both.private.removals, mechanism="mcar", rate=0.4, split="test")
    assert (row.n, row.selected, row.emptied) == (1500, 1170, 74)
    assert row.achieved == pytest.approx(46_801 / 117_000)
    assert row.achieved_mcse == pytest.approx(stats.sem([0, 1, 2]) / 117_000)
    assert row.removed_share == pytest.approx(46_801 / 150_000)


def test_an_edge_of_few_persons_is_private(both):
    assert both.private.graph["persons"][0].as_py() == 7
    assert both.shared.graph == both.private.graph.slice(1)


def test_when_emptied_persons_are_dropped_rate_0_is_scored_on_the_survivors():
    settings = {"mechanisms": ("mcar",), "rates": (0.6,), "models": ("lasso",), "emptied": "drop"}
    study, key = made_up.simulation(2000, **settings), degraded("mcar", 0.6)
    left = [~np.isnan(probability(study, key._replace(replicate=i))) for i in range(3)]
    own, whole = ([each(study, k, left[i], [i]) for i in range(3)] for k in (key, FIT))
    row = one(analyse(study).private.effects, test_rate=0.6, **OVERALL)
    assert (row["mean"], row.baseline) == pytest.approx((np.mean(own), np.mean(whole)))
    assert row.n == min(map(sum, left)) < 450


@pytest.mark.filterwarnings("error")
def test_a_cohort_too_small_for_any_groups_still_has_its_effects():
    both = analyse(made_up.simulation(80, mechanisms=("mcar",), rates=(0.6,), models=("lasso",)))
    assert len(both.private.vulnerability) > len(both.shared.vulnerability) == 0
    assert set(both.shared.effects["group"].to_pylist()) == {"all"}


def test_one_replicate_has_no_monte_carlo_error():
    study = made_up.simulation(2000, mechanisms=("graph",), replicates=1, models=("lasso",))
    row = one(analyse(study).private.effects, test_rate=0.6, **OVERALL)
    assert row[["mcse", "difference_mcse"]].isna().all()
    assert row.ci_low < row.difference < row.ci_high < 0


@pytest.mark.parametrize(
    ("name", "metric", "sign"), [("auroc", roc_auc_score, 1), ("log_loss", log_loss, -1)]
)
def test_a_repair_recovers_its_gain_over_the_loss(stress, stressed, name, metric, sign):
    fit = made_up.key(imputer="median")
    key = fit._replace(mechanism="random", scenario="test", test_rate=0.6)
    keys = fit, key, key._replace(repair="augment")
    whole, harmed, repaired = (sign * each(stress, one_key, metric=metric) for one_key in keys)
    row = one(stressed.repairs, repair="augment", test_rate=0.6, group="all", metric=name)
    assert (row.loss, row.gain) == pytest.approx(
        (np.mean(whole - harmed), np.mean(repaired - harmed))
    )
    assert row.gain_mcse == pytest.approx(stats.sem(repaired - harmed))
    assert row.recovered == pytest.approx(row.gain / row.loss)
    assert 0 < row.recovered_low < row.recovered < row.recovered_high < 1
    assert 0 < row.ci_low < row.gain < row.ci_high
    assert row.verdict == "better"


def test_a_repair_that_does_nothing_or_has_nothing_to_repair_says_so(stressed):
    idle = one(stressed.repairs, repair="recalibrate", test_rate=0.6, **OVERALL)
    assert (idle.gain, idle.recovered, idle.verdict) == (0, 0, "unclear")
    on_whole = one(stressed.repairs, repair="augment", test_rate=0, **OVERALL)
    assert on_whole.gain == pytest.approx(on_whole.repaired - on_whole.whole)
    assert pd.isna(on_whole.recovered)


def test_the_sole_informative_test_and_its_panel_rank_first(stress, stressed):
    fit = made_up.key(imputer="median")
    key = fit._replace(mechanism="withheld", scenario="test", withheld="test_0")
    for metric in ("auroc", "log_loss"):
        tests = where(stressed.withheld, group="all", metric=metric, panel=False)
        assert tests["rank"].tolist() == list(range(1, 13))
        assert tests.loss.is_monotonic_decreasing
        assert (tests.withheld.iloc[0], tests.verdict.iloc[0]) == ("test_0", "worse")
    assert one(stressed.withheld, **OVERALL, panel=True, rank=1).withheld == "panel_0"
    loss = each(stress, fit, replicates=[0]) - each(stress, key, replicates=[0])
    row = one(stressed.withheld, **OVERALL, withheld="test_0")
    assert row.ci_low < row.loss == pytest.approx(loss[0])
    assert where(stressed.withheld, metric="calibration_slope")["rank"].isna().all()


def test_shift_is_a_matrix_with_the_imputers_error_beside_it(stressed):
    rows = where(stressed.effects, **OVERALL)
    assert sorted(zip(rows.rate, rows.test_rate, strict=True)) == [
        (rate, test_rate) for rate in (0, 0.3, 0.6) for test_rate in (0, 0.3, 0.6)
    ]
    row = one(stressed.imputation_errors, rate=0.3, test_rate=0.6)
    assert (row.error, row.mcse) == pytest.approx((0.97, stats.sem([0, 0.01, 0.02])))
    assert row.auroc_difference == one(rows, rate=0.3, test_rate=0.6).difference
