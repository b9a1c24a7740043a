"""The tables that describe a cohort, against pandas and statsmodels."""

import numpy as np
import pytest
from statsmodels.formula.api import ols

from ehrlake.experiment.analysis import analyse
from ehrlake.experiment.runs import Evaluated
from tests.experiment.analysis import made_up
from tests.experiment.analysis.frames import everyone, one, where


@pytest.fixture(scope="module")
def made():
    return made_up.cohort(3000, tests=5, representation="counts")


@pytest.fixture(scope="module")
def found(made):
    return analyse(Evaluated(made, made_up.scored(made), 0.5, [])).private


@pytest.fixture(scope="module")
def persons(made):
    return everyone(made)


def test_baseline(found, persons):
    for (race, split), own in persons.groupby(["race", "split"]):
        row = one(found.baseline, group_by="race", group=race, split=split)
        assert (row.n, row.positives) == (len(own), own.label.sum())
        assert (row.age_mean, row.age_sd) == pytest.approx((own.age.mean(), own.age.std()))


def test_attrition_and_exclusions(found, persons):
    assert found.attrition["removed"].to_pylist() == [None, 500, 7, 300]
    row, gone = one(found.exclusions, group="female"), where(persons[:300], sex="female")
    assert (row.excluded, row.n) == (len(gone), len(gone) + len(where(persons, sex="female")))


def test_missingness_by_feature(made, found, persons):
    lacks = made.features["test_3_mean"].is_null().to_numpy()
    black = one(found.missingness, feature="test_3", group="Black")
    assert black.missing == lacks[persons.race == "Black"].sum()
    tested = one(found.missingness, feature="test_3", group="all", split="test")
    assert (tested.missing, tested.n) == (lacks[::4].sum(), 750)


def test_patterns_and_the_histogram_hold_everyone(made, found, persons):
    gaps = made.features.to_pandas().drop(columns="person_id").isna()
    counts = gaps.value_counts()
    *common, others = found.patterns.to_pylist()
    assert [row["persons"] for row in common] == counts.tolist()[:20]
    for row in common:
        assert row["persons"] == counts[tuple(f"test_{i}" in row["features"] for i in range(5))]
    assert (others["features"], others["persons"]) == (None, counts.to_numpy()[20:].sum())
    assert found.missing_counts["persons"].to_pylist() == np.bincount(persons.n_missing).tolist()


def test_complete_cases(found, persons):
    kept = where(persons, race="Black", n_missing=0)
    row = one(found.complete_cases, group="Black")
    assert (row.complete, row.complete_positives) == (len(kept), kept.label.sum())


def test_the_regression_of_missingness_equals_statsmodels(made, found, persons):
    model = ols("n_missing ~ " + " + ".join(f"C({name}, Sum)" for name in made.groups), persons)
    plain, robust = model.fit(), model.fit(cov_type="HC0")
    terms = {("all", "all"): "Intercept", ("race", "Black"): "C(race, Sum)[S.Black]"}
    terms["insurance", "private"] = "C(insurance, Sum)[S.private]"
    for (column, group), term in terms.items():
        row = one(found.missingness_model, group_by=column, group=group)
        error = max(plain.bse[term], robust.bse[term])
        assert row.coefficient == pytest.approx(plain.params[term])
        assert row.ci_high - row.coefficient == pytest.approx(1.9608 * error, rel=1e-4)
    races = where(found.missingness_model, group_by="race")
    assert races.coefficient.sum() == pytest.approx(0, abs=1e-9)


def test_sequence_lengths_count_tokens_and_persons_without_any(made, found, persons):
    tokens = made.events().to_pandas().groupby("person_id").token.count()
    lengths = tokens.reindex(where(persons, sex="male").person_id, fill_value=0)
    row = one(found.sequence_lengths, group="male")
    assert (row.unit, row["median"]) == ("tokens", lengths.median())
    assert (row["mean"], row.sd) == pytest.approx((lengths.mean(), lengths.std()))
