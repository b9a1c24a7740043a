"""The tables of the runs that remove nothing, against other libraries."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from fairlearn import metrics as fairlearn
from scipy import stats
from sklearn.calibration import calibration_curve
from sklearn.metrics import log_loss, recall_score, roc_auc_score
from statsmodels.formula.api import ols, wls
from statsmodels.stats.diagnostic import het_breuschpagan

from ehrlake.errors import EhrlakeError
from ehrlake.experiment.analysis import SCHEMAS, analyse, check_groups
from ehrlake.experiment.runs import Evaluated, Run
from ehrlake.metrics import resample_weights
from tests.experiment.analysis import made_up
from tests.experiment.analysis.frames import one, probability, scored, where
from tests.metrics.scores import by_scikit_learn

KEY = made_up.key()
PLAIN = {"imputer": "none", "oversampled": False}


@pytest.fixture(scope="module")
def study():
    settings = {"groups": ("race*insurance",), "reference": {"insurance": "private"}}
    return made_up.twelve_runs(**settings)


@pytest.fixture(scope="module")
def found(study):
    return analyse(study).private


@pytest.fixture(scope="module")
def persons(study):
    return scored(study, KEY)


def single(made, values=None):
    values = made_up.probability(made) if values is None else values
    return Evaluated(made, made_up.scored(made), 0.5, [Run(KEY, probability=values)])


def auroc(persons):
    return roc_auc_score(persons.label, persons.probability)


@pytest.mark.parametrize("column", ["all", "sex", "age_band", "insurance"])
def test_metrics_by_group_equal_scikit_learn(found, persons, column):
    for group, own in persons.groupby(column):
        rows = where(found.metrics, **PLAIN, group_by=column, group=group).set_index("metric")
        expected = by_scikit_learn(own.label, own.probability)
        assert rows.value[list(expected)].to_dict() == pytest.approx(expected)
        assert ((rows.ci_low < rows.value) & (rows.value < rows.ci_high)).all()
        assert (set(rows.n), set(rows.positives)) == ({len(own)}, {own.label.sum()})
        assert rows.true_positives["recall"] == (own.label * (own.probability >= 0.5)).sum()


def test_an_intersection_holds_those_who_are_in_both_groups(found, persons):
    row = one(found.metrics, **PLAIN, group="Black & private", metric="auroc")
    assert row.value == pytest.approx(auroc(where(persons, race="Black", insurance="private")))
    assert one(found.groups, group_by="race*insurance", reference=True).group == "White & private"


def test_quintiles_keep_equal_counts_together_and_hold_everyone(found, persons):
    rows = where(found.metrics, **PLAIN, group_by="n_missing", metric="auroc")
    tops = np.sort(persons.n_missing)[len(persons) * np.arange(1, 5) // 5 - 1]
    quintiles = persons.groupby(pd.cut(persons.n_missing, [-1, *np.unique(tops), 99]))
    assert rows.value.tolist() == pytest.approx([auroc(own) for _, own in quintiles])
    assert rows.n.tolist() == quintiles.size().tolist()
    assert (rows.group.iloc[0], rows.group.iloc[-1]) == (f"0-{tops[0]}", f"{tops[-1] + 1}+")


@pytest.mark.parametrize(
    ("column", "reference", "group", "members"),
    [
        ("race", "White", "Black", ["Black"]),
        ("race", "White", "rest", ["Black", "Asian", "Hispanic", made_up.RARE]),
        ("insurance", "private", "unknown", ["unknown"]),
        ("insurance", "private", "rest", ["government"]),
    ],
)
def test_fairness_equals_fairlearn(found, persons, column, reference, group, members):
    pair = persons[persons[column].isin([reference, *members])]
    rates = fairlearn.MetricFrame(
        metrics={"tpr": fairlearn.true_positive_rate, "selected": fairlearn.selection_rate},
        y_true=pair.label,
        y_pred=(pair.probability >= 0.5).astype(int),
        sensitive_features=pair[column] != reference,
    ).by_group
    gap = rates.loc[True] - rates.loc[False]
    rows = where(found.fairness, **PLAIN, group_by=column, group=group).set_index("metric")
    assert rows.value["equal_opportunity_difference"] == pytest.approx(gap.tpr)
    assert rows.value["statistical_parity_difference"] == pytest.approx(gap.selected)
    assert ((rows.ci_low <= rows.value) & (rows.value <= rows.ci_high)).all()
    assert set(rows.reference) == {reference}
    assert set(rows.n) == {pair[column].isin(members).sum()}


def test_fairness_without_a_reference_is_null_with_a_note(found):
    rows = where(found.fairness, group_by="age_band")
    assert len(rows) == 12 * 6 * 7
    assert rows.value.isna().all()
    largest = where(found.baseline, group_by="age_band", split="all").nlargest(1, "n").group.item()
    assert "metrics are not measured for age_band," in " ".join(found.notes)
    assert f"--reference age_band={largest}" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reference": {"race": "Whyte"}}, "Nobody in the cohort has race 'Whyte'.*White"),
        ({"reference": {"rase": "White"}}, "rase.*race"),
        ({"groups": ("race*payer",)}, "payer"),
    ],
)
def test_an_unknown_group_or_reference_is_refused(settings, message):
    with pytest.raises(EhrlakeError, match=message):
        check_groups(made_up.cohort(200, **settings))


def test_the_ranking_finds_the_planted_order(study, found, persons):
    rows = where(found.ranking, oversampled=False).set_index("imputer")
    losses = pd.Series(
        {
            name: log_loss(persons.label, probability(study, made_up.key(imputer=name)))
            for name in made_up.IMPUTERS
        }
    )
    assert rows.log_loss.to_dict() == pytest.approx(losses.to_dict())
    assert rows.difference.tolist() == pytest.approx(sorted(losses - losses.min()))
    assert rows["rank"].tolist() == [1, 2, 3, 4, 5, 6]
    assert rows.verdict.iloc[0] == "best"
    assert rows.verdict[["mean", "median"]].tolist() == ["worse", "worse"]
    assert rows.verdict["auto"] == "unclear"
    assert rows.index.get_loc("none") < rows.index.get_loc("auto")


def test_the_rankings_intervals_are_paired_and_hold_for_all_pairs(study, found, persons):
    rows = where(found.ranking, oversampled=False).set_index("imputer")
    chances = np.array([probability(study, made_up.key(imputer=name)) for name in rows.index])
    losses = -np.log(np.where(persons.label, chances, 1 - chances))
    weights = np.hstack(list(resample_weights(len(persons), 200, seed=0)))
    pairs = np.array([losses[b] - losses[a] for a in range(6) for b in range(a + 1, 6)])
    moves = pairs @ weights / len(persons) - pairs.mean(axis=1, keepdims=True)
    errors = np.sqrt(np.mean(moves**2, axis=1))
    critical = np.quantile(np.max(abs(moves[errors > 0].T) / errors[errors > 0], axis=1), 0.95)
    assert 2.2 < critical < 3.2
    reach = (rows.ci_high - rows.difference).to_numpy()[1:]
    assert reach == pytest.approx(critical * errors[:5], rel=0.01)


def test_oversampling_is_compared_with_none_on_the_same_persons(study, found, persons):
    rows = where(found.comparisons, varies="oversampled", imputer="mean").set_index("metric")
    plain, oversampled = (
        by_scikit_learn(persons.label, probability(study, KEY._replace(**changes)))
        for changes in ({"imputer": "mean"}, {"imputer": "mean", "oversampled": True})
    )
    for metric in plain:
        assert rows.difference[metric] == pytest.approx(oversampled[metric] - plain[metric])
    assert rows.verdict[["log_loss", "recall"]].tolist() == ["worse", "better"]
    assert pd.isna(rows.verdict["calibration_slope"])


def test_the_group_served_worst_is_the_planted_one(found, persons):
    rows = where(found.disparities, **PLAIN, group_by="race", metric="auroc").set_index("group")
    others = [own for race, own in persons.groupby("race") if race != "Black"]
    others = [own for own in others if own.label.nunique() == 2]
    expected = np.average([auroc(own) for own in others], weights=[len(own) for own in others])
    assert rows.others["Black"] == pytest.approx(expected)
    assert rows.index[rows.verdict == "worse"].tolist() == ["Black"]


def test_a_group_in_which_no_case_is_found_is_served_worse():
    made = made_up.cohort(4000)
    asian = made.persons["race"].to_numpy()[made_up.scored(made)] == "Asian"
    values = made_up.probability(made) * np.where(asian, 0.4, 1)
    found = analyse(single(made, values)).private
    row = one(found.disparities, group="Asian", metric="recall")
    assert (row.value, row.verdict) == (0, "worse")
    precision = one(found.metrics, group="Asian", metric="precision")
    assert precision[["value", "ci_low", "ci_high"]].isna().all()


@pytest.mark.parametrize("metric", ["auroc", "recall"])
def test_trends_equal_statsmodels_on_the_exact_strata(found, persons, metric):
    def measure(own):
        return auroc(own) if metric == "auroc" else recall_score(own.label, own.probability >= 0.5)

    defined = (
        (lambda own: own.label.nunique() == 2)
        if metric == "auroc"
        else (lambda own: own.label.any())
    )
    strata = pd.DataFrame(
        [(x, measure(own), len(own)) for x, own in persons.groupby("n_missing") if defined(own)],
        columns=["x", "y", "n"],
    )
    fit = ols("y ~ x", strata).fit()
    row, slope = (one(table, **PLAIN, metric=metric) for table in (found.trends, found.slopes))
    assert [row.intercept, row.slope, row.f_pvalue] == pytest.approx([*fit.params, fit.f_pvalue])
    assert row.bp_pvalue == pytest.approx(het_breuschpagan(fit.resid, fit.model.exog)[1])
    assert slope.weighted_slope == pytest.approx(
        wls("y ~ x", strata, weights=strata.n).fit().params.x
    )
    assert slope.ci_low < slope.weighted_slope < slope.ci_high < 0
    assert (slope.direction, slope.strata) == ("falls", len(strata))
    shown = where(found.strata, **PLAIN, metric=metric).dropna(subset="value")
    assert shown[["low", "value", "n"]].to_numpy() == pytest.approx(strata.to_numpy())


def test_calibration_equals_scikit_learn(found, persons):
    rows = where(found.calibration, **PLAIN)
    curve = calibration_curve(persons.label, persons.probability, n_bins=10, strategy="quantile")
    assert pytest.approx(np.array(curve)) == rows[["observed", "predicted"]].to_numpy().T
    first = rows.iloc[0]
    interval = stats.binomtest(first.positives, first.n).proportion_ci(method="wilson")
    assert (first.ci_low, first.ci_high) == pytest.approx(tuple(interval))


def test_predictions_follow_their_persons(study, persons):
    rows = where(analyse(replace(study, runs=study.runs[:1])).predictions, **PLAIN)
    columns = ["person_id", "label", "probability", "n_missing", "race"]
    assert rows[columns].to_numpy().tolist() == persons[columns].to_numpy().tolist()


def test_what_is_undefined_is_null_and_every_table_has_its_schema(found):
    assert found.metrics["value"].null_count
    for name, table in found.tables().items():
        assert table.schema == SCHEMAS[name]
        for column in table.columns:
            if pa.types.is_floating(column.type):
                assert np.isfinite(column.drop_null().to_numpy()).all(), name


def test_without_resamples_there_are_values_but_no_intervals_or_verdicts():
    found = analyse(made_up.twelve_runs(1200, bootstrap=0)).private
    for table in (found.metrics, found.fairness, found.comparisons, found.disparities):
        assert table["ci_low"].null_count == len(table) > 0
    assert set(found.ranking["verdict"].to_pylist()) == {"best", None}
    assert where(found.metrics, group="all").value.notna().all()


def test_the_number_of_jobs_changes_nothing():
    study = made_up.twelve_runs(1200)
    assert analyse(study, jobs=2).shared.tables() == analyse(study).shared.tables()


def test_under_cross_validation_everyone_is_scored_and_there_are_no_splits():
    made = made_up.cohort(1000)
    values = np.random.default_rng(0).random(1000)
    found = analyse(Evaluated(made, np.arange(1000), 0.5, [Run(KEY, probability=values)])).private
    row = one(found.metrics, group="all", metric="auroc")
    assert (row.n, row.value) == (1000, pytest.approx(roc_auc_score(made.persons["label"], values)))
    assert set(found.baseline["split"].to_pylist()) == {"all"}


def test_repeating_every_id_changes_no_value_interval_or_count():
    once = single(made_up.cohort(2000))
    made, rows = once.cohort, np.repeat(np.arange(2000), 3)
    made = replace(made, persons=made.persons.take(rows), held_features=made.features.take(rows))
    thrice = analyse(single(made, np.repeat(once.runs[0].probability, 3))).private
    expected = analyse(once).private
    for name in ("groups", "missingness", "patterns", "missing_counts", "complete_cases"):
        assert thrice.tables()[name] == expected.tables()[name], name
    for name in ("metrics", "fairness", "calibration", "trends"):
        both = [each.tables()[name].to_pandas() for each in (thrice, expected)]
        pd.testing.assert_frame_equal(*both, obj=name, atol=1e-6)
    assert "Some ids have several rows" in " ".join(thrice.notes)
