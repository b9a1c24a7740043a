"""What was planted comes back through ingest and extract."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from ehrlake.cohort import extract, missing_features
from ehrlake.missingness import learn_graph
from ehrlake.study import built_in_studies, load_study


@pytest.fixture(scope="module")
def cohorts(lake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohorts")
    return cache(lambda name: extract(lake, load_study(name), folder / name))


@pytest.fixture(scope="module")
def detection(cohorts):
    return cohorts("diabetes-detection")


@pytest.fixture(scope="module")
def missing(detection):
    names, mask = missing_features(detection.columns, detection.features)
    return pd.DataFrame(mask, columns=list(names))


def test_features_go_missing_at_the_paper_s_rates(missing, truth):
    assert missing.shape[1] == 47
    paper = {"creatinine": 0.084, "bicarbonate": 0.653, "ldl": 0.352, "statin": 0.099, "age": 0}
    planted = {k: rate for k, rate in truth["missingness"]["tests"].items() if k != "hba1c"}
    for expected in (paper, planted):
        assert missing.mean()[list(expected)].to_dict() == pytest.approx(expected, abs=0.02)
    assert not missing[["median_income", "deprivation_index"]].any(axis=None)


def test_tests_go_missing_by_panel(missing):
    together = missing[["hdl", "ldl", "sodium", "chloride"]].corr()
    assert min(together["hdl"]["ldl"], together["sodium"]["chloride"]) > 0.9
    assert together["hdl"]["sodium"] < 0.4


def test_groups_lack_features_as_in_the_paper(missing, detection):
    persons = detection.persons.to_pandas().assign(lacking=missing.sum(axis=1))
    race, sex = (persons.groupby(group)["lacking"].mean() for group in ("race", "sex"))
    assert race["Black"] - race["White"] == pytest.approx(1.31 + 1.34, abs=0.7)
    assert sex["male"] - sex["female"] == pytest.approx(0.39 + 0.54, abs=0.6)
    assert set(persons["insurance"]) == {"government", "private"}


def test_labs_are_correlated_and_other_units_are_converted(detection, lake):
    features = detection.features.to_pandas().set_index("person_id")
    assert features["creatinine_mean"].corr(features["urea_nitrogen_mean"]) > 0.3
    query = "SELECT DISTINCT person_id FROM measurement WHERE unit_source_value = 'lb'"
    elsewhere = features.index.isin(lake.sql(query)["person_id"].to_pylist())
    assert 200 < elsewhere.sum() < 600
    means = features.filter(like="_mean")
    np.testing.assert_allclose(means[elsewhere].median(), means[~elsewhere].median(), rtol=0.1)
    assert detection.synthetic


def test_the_planted_graph_is_recovered(cohorts, truth):
    cohort = cohorts("next-hypertensive-kidney")
    persons, events = cohort.persons.to_pandas(), cohort.events()
    training = np.isin(events["person_id"], persons["person_id"][persons["split"] == "train"])
    learnt = learn_graph(events.filter(training)).to_pandas().set_index(["parent", "child"])
    planted = pd.DataFrame(truth["edges"]).set_index(["parent", "child"])["importance"]
    planted = planted.drop("d_403", level="parent")  # The outcome is in no history.

    errors = (learnt["importance"].reindex(planted.index, fill_value=0) - planted).abs()
    assert errors.mean() < 0.025
    assert errors[learnt["support"].reindex(planted.index) >= 300].max() < 0.1  # 4 standard errors
    others = learnt["importance"].drop(planted.index, errors="ignore")
    assert others[others.index.get_level_values("parent").str.startswith("d_")].max() < 0.08


def predictors(cohort):
    if not cohort.name.startswith("next-"):
        return cohort.features.to_pandas().set_index("person_id").astype(float)
    events = cohort.events().to_pandas()
    counts = events.groupby(["person_id", "token"]).size().unstack(fill_value=0)
    return counts.div(counts.sum(axis=1), axis=0).reindex(cohort.persons["person_id"].to_numpy())


@pytest.mark.slow
@pytest.mark.parametrize("study", built_in_studies())
def test_each_study_has_cases_that_can_be_predicted_imperfectly(cohorts, study):
    cohort = cohorts(study)
    persons, x = cohort.persons.to_pandas(), predictors(cohort)
    label, train = persons["label"].to_numpy(), (persons["split"] == "train").to_numpy()
    assert len(label) > 600
    assert 0.03 < label.mean() < 0.45
    x = ((x - x.mean()) / x.std()).fillna(0).to_numpy()
    model = LogisticRegression(C=0.02).fit(x[train], label[train])
    assert 0.6 < roc_auc_score(label[~train], model.decision_function(x[~train])) < 0.95
    if study.startswith("next-"):
        events = cohort.events().to_pandas()
        assert set(events["token"].dropna().str[0]) == set("dsclp")
        underlying = persons["person_id"].isin(events["person_id"][events["underlying"]])
        assert label[underlying].mean() > 1.5 * label[~underlying].mean()


@pytest.mark.slow
def test_hba1c_serves_as_an_outcome(lake, tmp_path):
    outcome = {"measurement": "hba1c", "above": 9}
    study = load_study({"extends": "uncontrolled-diabetes", "cohort": {"outcome": outcome}})
    labels = extract(lake, study, tmp_path / "cohort", events=False).persons["label"].to_numpy()
    assert 0.05 < labels.mean() < 0.5
