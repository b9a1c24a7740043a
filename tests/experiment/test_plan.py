from dataclasses import replace

import pytest
from sklearn.linear_model import LogisticRegression

from ehrlake.errors import EhrlakeError
from ehrlake.experiment.evaluation import checked
from ehrlake.experiment.methods import OwnMethods
from ehrlake.experiment.tasks import list_tasks
from ehrlake.study import EvaluateSettings, Study
from tests.experiment.running import evaluation, made_table, table


def test_a_feature_study_defaults_to_the_twelve_runs():
    plan = evaluation(table()).plan
    assert plan.imputers == ("none", "auto", "constant", "mean", "median", "ridge")
    assert (plan.models, plan.oversampling) == (("boosting",), (False, True))


def test_a_mechanism_defaults_to_two_imputers_without_oversampling():
    plan = evaluation(table(), mechanisms=["mcar"]).plan
    assert (plan.imputers, plan.oversampling) == (("none", "median"), (False,))


def test_mechanisms_share_rate_zero_and_scenarios_share_a_model(sequence_cohort):
    tasks = list_tasks(evaluation(sequence_cohort, replicates=2).plan)
    assert len(tasks) == 2 * (1 + 3 * 4)
    assert [task.replicate for task in tasks if task.rate == 0] == [0, 1]
    assert {tuple(each.scenario for each in task.conditions) for task in tasks} == {
        ("none",),
        ("train", "both"),
    }


def test_shift_covers_every_pair_of_rates_once():
    settings = {"mechanisms": ["mcar"], "rates": [0.2, 0.5], "scenarios": ["shift"]}
    tasks = list_tasks(evaluation(table(), replicates=1, **settings).plan)
    assert [(t.rate, c.test_rate, c.scenario) for t in tasks for c in t.conditions] == [
        (0, 0, "none"), (0, 0.2, "test"), (0, 0.5, "test"),
        (0.2, 0, "train"), (0.2, 0.2, "both"), (0.2, 0.5, "shift"),
        (0.5, 0, "train"), (0.5, 0.2, "shift"), (0.5, 0.5, "both"),
    ]  # fmt: skip


def test_a_gap_always_runs_its_baseline(sequence_cohort):
    plan = evaluation(sequence_cohort, mechanisms=["gap:sex"], rates=[0.6]).plan
    assert plan.grid["gap:sex"] == ((0.15, 0.6), ("both",))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": ["boostng"]}, "Did you mean 'boosting'"),
        ({"imputers": ["medain"]}, "Did you mean 'median'"),
        ({"mechanisms": ["graph"]}, "Unknown mechanism for a table"),
        ({"mechanisms": ["mcar"], "rates": [40]}, "less than or equal to 1"),
        ({"rates": [0.4]}, "--rate needs a mechanism"),
        ({"emptied": "drop"}, "--emptied needs a mechanism"),
        ({"models": ["logistic"], "imputers": ["none"]}, "logistic cannot take nulls"),
        ({"mechanisms": ["mcar"], "rates": [0], "repairs": ["augment"]}, "--rate above 0"),
        ({"repairs": ["augment"]}, "needs a mechanism"),
        ({"models": ["pdps"]}, "needs an embedding"),
        ({"representation": "counts"}, "a table has no events"),
        ({"imputers": ["mean"], "imputations": 5}, "Only ridge"),
        ({"replicas": 2}, "Did you mean 'replicates'"),
        ({"withhold": True, "panels": {"p": ["signl", "echo"]}}, "Did you mean 'signal'"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(settings, message):
    with pytest.raises(EhrlakeError, match=message):
        evaluation(table(), **settings)


def test_too_few_cases_says_what_is_needed():
    with pytest.raises(EhrlakeError, match="needs at least 10 of each"):
        evaluation(table(made_table(30)))


def test_a_study_never_loads_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "planted.py").write_text("open('ran', 'w')\nmodel = None\n")
    study = Study(evaluate=EvaluateSettings(models=("planted:model",)))
    with pytest.raises(EhrlakeError, match="never loads code"):
        checked(replace(table(), study=study), OwnMethods())
    assert not (tmp_path / "ran").exists()


@pytest.fixture(scope="module")
def fitted():
    frame = made_table().to_pandas()
    return LogisticRegression().fit(frame[["echo"]], frame.y)


def test_a_fitted_model_is_refused_where_its_scores_would_mislead(fitted, sequence_cohort):
    with pytest.raises(EhrlakeError, match="on the training persons too"):
        evaluation(table(), models=[fitted], folds=3)
    with pytest.raises(EhrlakeError, match="dimensions of an embedding"):
        evaluation(sequence_cohort, models=[fitted])
    with pytest.raises(EhrlakeError, match="not among the features: echo"):
        evaluation(table(made_table().drop_columns("echo")), models=[fitted])


def test_a_fitted_model_beside_others_meets_degraded_test_persons(fitted):
    planned = evaluation(table(), models=[fitted, "boosting"], mechanisms=["mcar"])
    assert planned.plan.grid["mcar"].scenarios == ("both", "test", "train")
    assert "If it has seen the test persons" in planned.cohort.notes[-1]


def test_a_model_that_hides_its_parameters_is_named():
    class Deep(LogisticRegression):
        def __init__(self, depth=3):
            pass

    with pytest.raises(EhrlakeError, match="Deep cannot list its parameters"):
        evaluation(table(), models=[Deep])
