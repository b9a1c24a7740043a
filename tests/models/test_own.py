import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from ehrlake.errors import EhrlakeError
from ehrlake.models import Encoder, is_fitted, load_object, own_imputer, own_model
from tests.models.samples import draw, training

X, Y, _ = draw(150, 3)
NAMES = ("heart rate", "age", "sodium")
DATA = training(X, Y, columns=NAMES)
FRAME = pd.DataFrame(X, columns=NAMES)


def predictions(obj, *, fitted, data=DATA, seed=0):
    return own_model(obj, "mine", fitted=fitted).fit(data, seed, None).predict(data.x)


def boosted():
    return LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)


class Fixed:
    def __init__(self, answer):
        self.answer = answer

    def predict_proba(self, frame):
        return self.answer(frame)


@pytest.fixture
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for name in ("my_model", "my_parts"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    "obj", [LogisticRegression, LogisticRegression(), lambda: LogisticRegression()]
)
def test_refits_a_class_an_instance_or_a_factory(obj):
    expected = LogisticRegression().fit(X, Y).predict_proba(X)[:, 1]
    np.testing.assert_allclose(predictions(obj, fitted=False), expected)
    assert not is_fitted(obj)


def test_open_seeds_are_set_and_the_users_own_are_kept():
    def differ(model):
        first, again, other = (predictions(model, fitted=False, seed=seed) for seed in (1, 1, 2))
        np.testing.assert_array_equal(first, again)
        return (first != other).any()

    assert differ(make_pipeline(StandardScaler(), RandomForestClassifier(3)))
    assert not differ(RandomForestClassifier(3, random_state=5))


def test_lightgbm_is_refitted_whatever_the_columns_are_called():
    data = replace(DATA, columns=("race=Other, mixed", "a[b]", "a{b}"))
    expected = boosted().fit(FRAME, Y).predict_proba(FRAME)[:, 1]
    np.testing.assert_allclose(predictions(boosted(), fitted=False, data=data), expected)


@pytest.mark.parametrize(
    "make", [boosted, LogisticRegression, lambda: make_pipeline(StandardScaler(), boosted())]
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_fitted_model_gets_its_own_columns_in_its_own_order(make):
    known = FRAME[["sodium", "heart rate"]]
    model = make().fit(known, 1 - Y)
    assert is_fitted(model)
    np.testing.assert_array_equal(predictions(model, fitted=True), model.predict_proba(known)[:, 1])


@pytest.mark.parametrize("make", [boosted, LogisticRegression])
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_model_fitted_without_names_needs_the_same_width(make):
    model = make().fit(X, Y)
    np.testing.assert_array_equal(predictions(model, fitted=True), model.predict_proba(X)[:, 1])
    with pytest.raises(EhrlakeError, match="2 unnamed columns, and the cohort has 3"):
        predictions(make().fit(X[:, :2], Y), fitted=True)


def test_a_fitted_model_gets_text_columns_as_text():
    frame = FRAME.assign(**{"ward name": np.where(Y & (X[:, 2] > 0), "icu", "day care")})
    frame.loc[:9, "ward name"] = None
    table = pa.Table.from_pandas(frame)
    encoder = Encoder.fit(table)
    data = training(encoder.transform(table), Y, columns=encoder.columns)
    encode = make_column_transformer((OneHotEncoder(), ["ward name"]), remainder="passthrough")
    as_category = frame.astype({"ward name": "category"})
    for model, given in (
        (make_pipeline(encode, LogisticRegression()), frame),
        (boosted(), as_category),
    ):
        expected = model.fit(given, Y).predict_proba(given)[:, 1]
        np.testing.assert_allclose(predictions(model, fitted=True, data=data), expected)


@pytest.mark.parametrize(
    ("obj", "fitted", "message"),
    [
        (LinearSVC(), False, "no probabilities: LinearSVC has no predict_proba"),
        (LinearRegression, False, "no probabilities"),
        (lambda size: None, False, "failed when called without arguments"),
        (LogisticRegression(), True, "is not fitted"),
        (LogisticRegression(C=-1), False, "failed while fitting.*'C' parameter"),
        (
            LogisticRegression().fit(FRAME.rename(columns={"sodium": "sodum"}), Y),
            True,
            "not among the features: sodum. Did you mean 'sodium'",
        ),
        (LogisticRegression().fit(X, np.where(Y, "died", "lived")), True, "classes.*'died'"),
        (Fixed(lambda frame: frame["age"]), True, "outside 0 to 1"),
        (Fixed(lambda frame: np.ones((150, 3)) / 3), True, r"shape \(150, 3\)"),
        (Fixed(lambda frame: frame["weight"]), True, "while predicting, with KeyError: 'weight'"),
    ],
)
def test_a_mismatch_is_named(obj, fitted, message):
    with pytest.raises(EhrlakeError, match=message):
        predictions(obj, fitted=fitted)


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        (LogisticRegression(), False),
        (make_pipeline(StandardScaler(), LogisticRegression()), False),
        (make_pipeline(SimpleImputer(), LogisticRegression()), True),
        (make_pipeline(StandardScaler(), HistGradientBoostingClassifier()), True),
        (boosted(), True),
    ],
)
def test_knows_who_takes_nulls(obj, expected):
    assert own_model(obj, "mine", fitted=False).takes_nulls is expected


def test_a_model_from_the_working_folder_runs_in_a_process_that_lacks_it(working_folder):
    (working_folder / "my_parts.py").write_text("def half(rows):\n    return [0.5] * rows\n")
    (working_folder / "my_model.py").write_text(
        "import my_parts\n"
        "class Model:\n"
        "    def predict_proba(self, frame):\n"
        "        return my_parts.half(len(frame))\n"
        "model = Model()\n"
    )
    model = own_model(load_object("my_model:model"), "mine", fitted=True)
    script = (
        "import pickle, sys; model, data = pickle.load(sys.stdin.buffer);"
        "print(model.fit(data, 0, None).predict(data.x[:2]))"
    )
    (working_folder / "elsewhere").mkdir()
    output = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps((model, DATA)), cwd="elsewhere"
    )
    assert output.strip() == b"[0.5 0.5]"


@pytest.mark.parametrize(
    ("reference", "source", "message"),
    [
        ("my_model", "", "Write package.module:name"),
        ("./my_model.py:model", "", "Write package.module:name"),
        ("my_model.py:model", "", "without .py, as my_model:model"),
        ("not_here.at_all:model", "", "there is no module 'not_here'"),
        ("my_model:modle", "model = 1", "no 'modle' in my_model. Did you mean 'model'"),
        ("my_model:model", "import not_here", "importing my_model failed with ModuleNotFound"),
        ("my_model:model", "raise SystemExit(2)", "importing my_model failed with SystemExit"),
    ],
)
def test_says_why_it_cannot_load(working_folder, reference, source, message):
    (working_folder / "my_model.py").write_text(source)
    with pytest.raises(EhrlakeError, match=message):
        load_object(reference)


def test_an_own_imputer_is_used_and_keeps_an_empty_column():
    table = np.array([[1, np.nan], [1, np.nan], [4, np.nan], [np.nan, np.nan]])
    imputer = own_imputer(SimpleImputer(strategy="most_frequent"))().fit(table)
    assert imputer.transform(np.array([[np.nan, np.nan], [2, 3]])).tolist() == [[1, 0], [2, 3]]


@pytest.mark.parametrize(
    ("obj", "message"),
    [
        (LogisticRegression(), "needs fit and transform"),
        (SimpleImputer(add_indicator=True), r"shape \(2, 1\) into one of \(2, 2\)"),
        (FunctionTransformer(), "left nulls"),
    ],
)
def test_an_imputers_mismatch_is_named(obj, message):
    with pytest.raises(EhrlakeError, match=message):
        own_imputer(obj)().fit_transform(np.array([[1.0], [np.nan]]))
