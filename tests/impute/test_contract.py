"""What holds for every imputer, the user's own included."""

import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sklearn.impute import KNNImputer
from sklearn.utils.estimator_checks import check_estimator

from ehrlake.impute import IMPUTERS, ChainedRidgeImputer, ConstantImputer
from ehrlake.models import own_imputer
from tests.impute.tables import correlated, with_gaps

NAN = np.nan
MAKERS = {
    **IMPUTERS,
    "draws": partial(ChainedRidgeImputer, 3, sample_posterior=True, random_state=0),
    "limited": partial(ChainedRidgeImputer, 3, max_predictors=2),
    "own": own_imputer(KNNImputer),
}
every_imputer = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def assert_filled(filled, table):
    assert filled.shape == table.shape
    assert filled.dtype == np.float64
    assert np.isfinite(filled).all()
    assert (filled == table)[~np.isnan(table)].all()


@every_imputer
def test_keeps_columns_and_observed_cells_and_fills_the_rest(make):
    train, test = np.split(with_gaps(correlated()), [300])
    train[:, 3] = NAN  # Empty in training, but observed in test rows.
    train[:, 4] = 7.0
    test[::2, 0] = NAN  # Missing in test rows only.
    test[5] = NAN
    before = train.copy(), test.copy()
    imputer = make()
    assert_filled(imputer.fit_transform(train), train)
    assert_filled(imputer.transform(test), test)
    np.testing.assert_array_equal(train, before[0])
    np.testing.assert_array_equal(test, before[1])
    assert imputer.transform(test[:0]).shape == (0, 8)


@every_imputer
def test_ignores_the_label_and_repeats_after_pickling(make):
    table = with_gaps(correlated(100))
    first = make().fit(table, np.arange(100) % 2)
    second = pickle.loads(pickle.dumps(make().fit(table, np.zeros(100))))
    np.testing.assert_array_equal(first.transform(table), second.transform(table))


@pytest.mark.parametrize("name", [name for name in MAKERS if name != "draws"])
def test_learns_nothing_from_the_rows_that_it_transforms(name):
    train, test = np.split(with_gaps(correlated()), [300])
    imputer = MAKERS[name]().fit(train)
    np.testing.assert_allclose(imputer.transform(test)[:3], imputer.transform(test[:3]))


@every_imputer
@settings(max_examples=30)
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=6),
        elements=st.sampled_from([NAN, NAN, 0, 1, -1, 0.1, 1e-9, 3e8]),
    )
)
def test_fills_any_small_table(make, table):
    imputer = make()
    assert_filled(imputer.fit_transform(table), table)
    assert_filled(imputer.transform(table[::-1, ::-1]), table[::-1, ::-1])


@pytest.mark.parametrize("name", IMPUTERS)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_the_estimator_checks(name):
    results = check_estimator(IMPUTERS[name](), on_fail=None)
    assert len(results) > 40
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize(
    ("name", "expected"), [("mean", [3, 0]), ("median", [2, 0]), ("constant", [-1, -1])]
)
def test_fill_values(name, expected):
    imputer = IMPUTERS[name]().fit([[1, NAN], [2, NAN], [6, NAN], [NAN, NAN]])
    assert imputer.transform([[NAN, NAN]]).tolist() == [expected]


def test_the_constant_moves_below_a_range_that_holds_it():
    imputer = ConstantImputer().fit([[-2, -1, -9, -30], [3, 0, -5, 70]])
    assert imputer.statistics_.tolist() == [-3, -2, -1, -40]
