import numpy as np
import pandas as pd
import pytest
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from ehrlake.impute import ChainedRidgeImputer, MeanImputer, chain
from tests.impute.tables import correlated, with_gaps

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def plain(table):
    return with_gaps(table)


def constant(table):
    table[:, 1], table[:, 4] = 0.1, 7.0
    return with_gaps(table)


def duplicate(table):
    table[:, 1], table[:, 5] = table[:, 0], table[:, 4]
    return with_gaps(table)


def duplicate_with_the_same_gaps(table):
    table = with_gaps(table)
    table[:, 5] = table[:, 4]
    return table


def collinear(table):
    table[:, 2] = 2 * table[:, 0] - table[:, 1]
    table[:, 7] = table[:, 5] + table[:, 6]
    return with_gaps(table)


def one_hot(table):
    table = with_gaps(table)
    hot = np.eye(3)[np.argmax(table[:, :2] @ [[1, -1, 0], [0, 0, 1]] % 3, axis=1)]
    table[:, 5:] = np.where(np.isnan(table[:, 5:6]), np.nan, hot)
    return table


def badly_scaled(table):
    return with_gaps(table * [1e6, 1e-4, 1, 1e5, 1e-3, 1, 1e-6, 30] + [0, 0, 1e6, 0, 0, 0, 0, 0])


def hardly_observed(table):
    table = with_gaps(table)
    table[6:300, 3] = table[1:, 4] = np.nan
    return table


def outlier_beside_a_gap(table):
    table = with_gaps(table)
    table[0, 0], table[0, 2:] = 1e5, np.nan
    return table


def distance_from_scikit_learn(train, test, rounds):
    ours, theirs = ChainedRidgeImputer(rounds), IterativeImputer(max_iter=rounds, tol=0)
    fitted = ours.fit_transform(train) - theirs.fit_transform(train)
    applied = ours.transform(test) - theirs.transform(test)
    deviation = np.nanstd(train, axis=0)
    return np.abs(np.vstack((fitted, applied)) / np.where(deviation > 1e-12, deviation, 1)).max()


@pytest.mark.parametrize(
    "shape",
    [
        plain,
        constant,
        duplicate,
        duplicate_with_the_same_gaps,
        collinear,
        one_hot,
        badly_scaled,
        hardly_observed,
        outlier_beside_a_gap,
    ],
)
def test_equals_iterative_imputer(shape):
    train, test = np.split(shape(correlated()), [300])
    assert distance_from_scikit_learn(train, test, 15) < 1e-6


def test_equals_iterative_imputer_on_columns_missing_only_in_test_rows():
    train, test = np.split(correlated(), [300])
    assert (
        distance_from_scikit_learn(with_gaps(train, complete=5), with_gaps(test, 0.4, 0), 5) < 1e-6
    )
    assert distance_from_scikit_learn(train, with_gaps(test, 0.4, 0), 5) < 1e-6


@pytest.mark.parametrize(("rows", "columns"), [(2500, 21), (20, 30)])
def test_equals_iterative_imputer_on_long_and_wide_tables(rows, columns):
    train, test = np.split(with_gaps(correlated(2 * rows, columns), 0.45), 2)
    assert distance_from_scikit_learn(train, test, 3) < 1e-6


def test_equals_iterative_imputer_without_room_to_track_gram_matrices(monkeypatch):
    monkeypatch.setattr(chain, "_MOST_TRACKED_CELLS", 0)
    assert distance_from_scikit_learn(*np.split(with_gaps(correlated()), 2), 3) < 1e-6


def test_an_empty_column_changes_no_other():
    table = with_gaps(correlated())
    imputer = ChainedRidgeImputer().fit(np.insert(table, 3, np.nan, axis=1))
    filled = imputer.transform(np.insert(table, 3, 99.0, axis=1))
    expected = ChainedRidgeImputer().fit_transform(table)
    np.testing.assert_allclose(np.delete(filled, 3, axis=1), expected, atol=1e-9)


def test_row_order_does_not_matter():
    table = with_gaps(correlated())
    forwards, backwards = (ChainedRidgeImputer().fit_transform(t) for t in (table, table[::-1]))
    np.testing.assert_allclose(forwards, backwards[::-1], atol=1e-9)


def test_a_wide_table_is_imputed_from_the_columns_that_matter():
    random = np.random.default_rng(0)
    truth = np.repeat(random.normal(size=(300, 42)), 5, axis=1)
    truth = (truth + 0.2 * random.normal(size=truth.shape)) * random.lognormal(size=210)
    table = with_gaps(truth, 0.2)
    imputer = ChainedRidgeImputer(3)
    errors = [
        np.sqrt(np.mean(((filled - truth) / truth.std(axis=0))[np.isnan(table)] ** 2))
        for filled in (imputer.fit_transform(table), MeanImputer().fit_transform(table))
    ]
    assert imputer.chain_.inputs.shape[1] == 32
    assert errors[0] < 0.4 * errors[1]


@pytest.mark.parametrize("predictors", [None, 3])
def test_draws_cover_the_truth_as_often_as_they_should(predictors):
    truth = correlated(600, 6)
    table = with_gaps(truth)
    imputers = [ChainedRidgeImputer(5, True, seed, predictors) for seed in range(39)]
    draws = np.array(
        [
            np.vstack((one.fit_transform(table[:300]), one.transform(table[300:])))
            for one in imputers
        ]
    )
    # A 40th draw from the same distribution falls within the other 39 in 95% of cases.
    covered = (draws.min(axis=0) <= truth) & (truth <= draws.max(axis=0))
    for rows in (slice(300), slice(300, None)):
        assert covered[rows][np.isnan(table[rows])].mean() == pytest.approx(0.95, abs=0.03)


def test_draws_keep_to_a_column_of_tiny_values():
    table = with_gaps(correlated() * [1, 1, 1, 1e-9, 1, 1, 1, 1])
    filled = ChainedRidgeImputer(5, True, 0).fit_transform(table)
    assert filled[:, 3].std() == pytest.approx(np.nanstd(table[:, 3]), rel=0.2)


def test_gives_frames_back_when_asked():
    frame = pd.DataFrame(with_gaps(correlated(50)), columns=list("abcdefgh"))
    filled = ChainedRidgeImputer(2).set_output(transform="pandas").fit(frame).transform(frame)
    assert list(filled.columns) == list("abcdefgh")


@pytest.mark.parametrize("setting", [{"max_iter": -1}, {"max_iter": 1.5}, {"max_predictors": 0}])
def test_refuses_bad_settings(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        ChainedRidgeImputer(**setting).fit(correlated(10))
