from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ehrlake.cohort import table_cohort
from ehrlake.errors import EhrlakeError
from ehrlake.experiment.analysis import analyse
from ehrlake.experiment.pipeline.repairs import fit_recalibration
from ehrlake.models import MODELS, Model, Predictor
from tests.experiment.running import evaluated, made_table, only, probabilities, table

QUICK = {"models": ["logistic"], "imputers": ["median"], "oversample": "no"}


@pytest.fixture
def seen(monkeypatch):
    """What the model `boosting` is given, fit by fit."""
    given = []

    def fit(data, seed, settings):
        given.append(data)
        return Predictor(lambda x: np.full(len(x), 0.3))

    monkeypatch.setitem(MODELS, "boosting", Model(fit, takes_nulls=True, holds_out=True))
    return given


def labels_of(result):
    return result.cohort.persons["label"].to_numpy()[result.scored]


def test_the_pipeline_equals_the_same_steps_in_scikit_learn():
    cohort = table(made_table().drop_columns("echo"))
    result = evaluated(cohort, models=[LogisticRegression()], imputers=["median"], oversample="no")
    frame = cohort.features.to_pandas()
    x = frame[["signal", "noise"]].assign(n=frame.site == "north", s=frame.site == "south")
    train = cohort.persons["split"].to_numpy() == "train"
    imputer = SimpleImputer(strategy="median").fit(x[train])
    model = LogisticRegression().fit(
        imputer.transform(x[train]), cohort.persons["label"].to_numpy()[train]
    )
    expected = model.predict_proba(imputer.transform(x[~train]))[:, 1]
    np.testing.assert_allclose(result.runs[0].probability, expected, atol=1e-9)


def test_oversampling_evens_the_classes_and_copies_no_validation_person(seen):
    evaluated(table(), imputers=["mean"], oversample="yes")
    (data,) = seen
    assert data.y[~data.validation].mean() == 0.5
    validated = data.person[data.validation]
    assert len(set(validated)) == len(validated) == 72
    assert not set(validated) & set(data.person[~data.validation])


def test_degraded_copies_and_repeated_ids_stay_on_their_persons_side(seen):
    doubled = pa.concat_tables([made_table(300), made_table(300, seed=1)])
    settings = {"mechanisms": ["mcar"], "rates": [0.5], "scenarios": ["test"], "replicates": 1}
    evaluated(table(doubled), imputers=["none"], repairs=["augment"], copies=3, **settings)
    whole, augmented = seen
    assert len(augmented.y) == 4 * len(whole.y)
    assert not set(augmented.person[augmented.validation]) & set(
        augmented.person[~augmented.validation]
    )


@pytest.mark.parametrize("name", ["feature_cohort", "sequence_cohort"])
def test_nothing_about_test_persons_reaches_training(name, request, seen):
    cohort = request.getfixturevalue(name)
    persons, events = cohort.persons, cohort.events()
    tested = pc.equal(persons["split"], "test")
    flipped = pc.if_else(tested, pc.subtract(1, persons["label"]), persons["label"])
    is_tested = pc.is_in(events["person_id"], persons["person_id"].filter(tested).combine_chunks())
    changed = replace(
        cohort,
        persons=persons.set_column(2, "label", flipped.cast(pa.int8())),
        held_events=events.filter(~is_tested.to_numpy() | (np.arange(len(events)) % 3 == 0)),
    )
    settings = {"mechanisms": ["mar"], "rates": [0.5], "replicates": 1, "models": ["boosting"]}
    for each in (cohort, changed):
        evaluated(each, imputers=["none"], **settings)
    assert not np.array_equal(seen[0].x, seen[1].x, equal_nan=True)
    np.testing.assert_array_equal(seen[1].x, seen[3].x)
    np.testing.assert_array_equal(seen[1].validation, seen[3].validation)


def test_auto_is_the_imputer_with_the_best_validation_loss():
    result = evaluated(table(), models=["logistic"], oversample="no")
    assert only(result, imputer="none").status == "skipped"
    losses = {
        name: only(result, imputer=name).validation_log_loss
        for name in ("constant", "mean", "median", "ridge")
    }
    best = min(losses, key=losses.get)
    alone = evaluated(table(), models=["logistic"], imputers=["auto"], oversample="no")
    for auto in (only(result, imputer="auto"), *alone.runs):
        assert auto.chosen_imputer == best != "constant"
        np.testing.assert_array_equal(auto.probability, only(result, imputer=best).probability)


def test_a_run_does_not_depend_on_which_others_are_asked_for():
    shared = {"mechanisms": ["mcar"], "replicates": 1, "imputations": 2}
    few = evaluated(table(), models=["logistic"], imputers=["ridge"], rates=[0.5], **shared)
    many = evaluated(
        table(),
        models=["lasso", "logistic"],
        imputers=["auto", "ridge"],
        rates=[0.2, 0.5],
        scenarios=["shift"],
        **shared,
    )
    assert probabilities(few).items() <= probabilities(many).items()


def test_multiple_imputation_reports_its_spread():
    settings = QUICK | {"imputers": ["ridge", "mean"], "imputations": 3}
    result = evaluated(table(), **settings)
    assert 0 < only(result, imputer="ridge").imputation_spread < 0.1
    assert only(result, imputer="mean").imputation_spread is None


def test_folds_score_everyone_once_and_in_order():
    result = evaluated(table(), folds=3, **QUICK)
    assert result.scored.tolist() == list(range(600))
    assert roc_auc_score(labels_of(result), result.runs[0].probability) > 0.8


def test_the_error_on_removed_cells_is_in_standard_deviations():
    source = made_table(3000).drop_columns("signal")
    settings = {"mechanisms": ["mcar"], "rates": [0.2], "scenarios": ["test"], "replicates": 1}
    result = evaluated(table(source), **QUICK | {"imputers": ["mean", "ridge"]}, **settings)
    assert only(result, imputer="mean", test_rate=0.2).imputation_error == pytest.approx(1, abs=0.1)
    assert only(result, imputer="ridge", test_rate=0.2).imputation_error < 0.75
    assert only(result, imputer="mean", test_rate=0).imputation_error is None


def test_an_imputer_that_rescales_has_no_error_on_removed_cells():
    source = made_table().append_column("sodium", [140 + np.arange(600) % 7])
    settings = {"mechanisms": ["mcar"], "rates": [0.2], "scenarios": ["test"], "replicates": 1}
    imputers = [SimpleImputer(), make_pipeline(StandardScaler(), SimpleImputer())]
    result = evaluated(table(source), **QUICK | {"imputers": imputers}, **settings)
    plain, scaled = (run.imputation_error for run in result.runs if run.key.test_rate)
    assert (plain, scaled) == (pytest.approx(1, abs=0.2), None)


def test_emptied_persons_are_scored_at_the_prevalence_or_dropped(sequence_cohort):
    settings = {"mechanisms": ["mar"], "rates": [0.75], "replicates": 1, "models": ["lasso"]}
    kept = evaluated(sequence_cohort, representation="counts", **settings)
    dropped = evaluated(sequence_cohort, representation="counts", emptied="drop", **settings)
    gone = np.isnan(only(dropped, scenario="both").probability)
    (tally,) = [each for each in kept.tallies if each.split == "test"]
    assert gone.sum() == tally.emptied > 0
    assert tally.removed / tally.selected_events == pytest.approx(0.75, abs=0.01)
    training = sequence_cohort.persons.filter(pc.field("split") == "train")
    expected = training["label"].to_numpy().mean()
    np.testing.assert_allclose(only(kept, scenario="both").probability[gone], expected)


def test_a_gaps_achieved_rate_is_that_of_its_data_lacking_group(sequence_cohort):
    settings = {"mechanisms": ["gap:sex"], "rates": [0.7], "replicates": 1, "models": ["lasso"]}
    result = evaluated(sequence_cohort, representation="counts", bootstrap=0, **settings)
    rows = analyse(result).private.removals.to_pandas()
    assert rows.achieved.tolist() == pytest.approx(rows.rate.tolist(), abs=0.002)
    assert rows[rows.rate == 0.7].removed_share.between(0.3, 0.55).tolist() == [True, True]


def test_a_replicate_that_cannot_be_fitted_is_kept_as_failed(sequence_cohort):
    settings = {"mechanisms": ["random"], "rates": [1], "replicates": 1, "scenarios": ["train"]}
    result = evaluated(sequence_cohort, models=["lasso", "pdps"], **settings)
    assert [(run.key.rate, run.status) for run in result.runs] == [
        (0, "fitted"), (0, "fitted"), (1, "failed"), (1, "failed"),
    ]  # fmt: skip


def failing(error, above):
    """A model that raises `error` if the share of its cells that are null is `above` this."""

    class Frail(HistGradientBoostingClassifier):
        def fit(self, x, y):
            if x.isna().to_numpy().mean() > above:
                raise error
            return super().fit(x, y)

    return Frail(max_iter=2)


def test_your_model_failing_on_degraded_records_is_a_result_and_otherwise_an_error():
    settings = {"mechanisms": ["mcar"], "rates": [0.9], "replicates": 1, "imputers": ["none"]}
    result = evaluated(table(), models=[failing(ValueError("17 rows"), 0.3)], **settings)
    assert only(result, rate=0).status == "fitted"
    assert only(result, scenario="train").note == "Fitting failed with ValueError."
    for error, above in ((ValueError("no"), 0), (KeyError("no"), 0.3)):
        with pytest.raises(
            EhrlakeError, match=f"failed while fitting, with {type(error).__name__}"
        ):
            evaluated(table(), models=[failing(error, above)], **settings)


def test_group_columns_keep_their_cells_under_any_name(seen):
    source = made_table().append_column("age", [np.arange(600) % 70 + 20])
    cohort = table_cohort(source, name="made", label="y", id="id", groups=["site", "age"])
    settings = {"mechanisms": ["mar"], "rates": [0.5], "replicates": 1, "imputers": ["none"]}
    result = evaluated(cohort, groups=["age*site"], **settings)
    assert result.cohort.study.evaluate.groups == ("age_band*site",)
    gaps = dict(zip(seen[1].columns, np.isnan(seen[1].x).any(axis=0), strict=True))
    assert {name for name in gaps if gaps[name]} == {"signal", "noise", "echo"}


def test_under_folds_each_person_is_degraded_and_tallied_once(sequence_cohort):
    settings = {"mechanisms": ["random"], "rates": [0.9], "replicates": 1, "models": ["lasso"]}
    result = evaluated(
        sequence_cohort, representation="counts", folds=2, emptied="drop", **settings
    )
    (tally,) = [each for each in result.tallies if each.split == "test"]
    assert tally.persons == len(sequence_cohort.persons)
    assert tally.removed == pytest.approx(0.9 * tally.events, abs=2)
    assert np.isnan(only(result, scenario="both").probability).sum() == tally.emptied > 0


def test_a_fitted_model_is_only_scored():
    source = made_table()
    frame = source.to_pandas()
    model = LogisticRegression().fit(frame[["echo"]], frame.y)
    result = evaluated(table(), models=[model], mechanisms=["mcar"], rates=[0.5], replicates=1)
    assert {run.key.scenario for run in result.runs} == {"none", "test"}
    np.testing.assert_allclose(
        only(result, imputer="median", test_rate=0).probability,
        model.predict_proba(frame[["echo"]].iloc[result.scored])[:, 1],
    )
    with pytest.raises(EhrlakeError, match=r"No model could be fitted.*not trained again"):
        evaluated(table(), models=[model], oversample="yes")


def test_repairs_recover_what_a_model_of_whole_records_loses():
    # Under mnar a gap means a high value, which only a repaired model can know.
    source = made_table(4000).drop_null()
    settings = {"mechanisms": ["mnar"], "rates": [0.5], "scenarios": ["test"], "replicates": 1}
    result = evaluated(
        table(source),
        imputers=["constant"],
        repairs=["augment", "recalibrate"],
        copies=2,
        **settings,
    )
    loss = {
        repair: log_loss(labels_of(result), only(result, repair=repair, test_rate=0.5).probability)
        for repair in ("none", "augment", "recalibrate")
    }
    assert loss["augment"] < loss["recalibrate"] < loss["none"] - 0.02


def test_recalibration_finds_a_planted_dependence_on_the_amount():
    random = np.random.default_rng(0)
    odds, amount = random.normal(size=(2, 20_000))
    truth = 1 / (1 + np.exp(-(0.5 * amount + odds * (1 + 0.4 * amount))))
    given = 1 / (1 + np.exp(-odds))
    recalibrate = fit_recalibration(given, amount[:, None], random.random(20_000) < truth, 1)
    assert np.abs(recalibrate(given, amount[:, None]) - truth).mean() < 0.01
