from dataclasses import replace

import cloudpickle
import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.neural_network import MLPRegressor

from ehrlake.errors import EhrlakeError
from ehrlake.models import MODELS, trees
from ehrlake.models.linear import person_folds
from ehrlake.models.model import weights_to_match
from ehrlake.models.newton import Penalty, minimise
from ehrlake.models.platt import platt_scaling
from ehrlake.study.settings import EvaluateSettings
from tests.models.samples import draw, training

every_model = pytest.mark.parametrize("name", [name for name in MODELS if name != "auto-sklearn"])


@pytest.fixture(autouse=True)
def small_forest(monkeypatch):
    monkeypatch.setattr(trees, "_TREES", 30)


def fit(name, data, seed=0):
    return MODELS[name].fit(data, seed, EvaluateSettings())


@every_model
def test_comes_near_the_true_probabilities_on_a_few_hundred_rows(name):
    new, labels, truth = draw(3000, seed=1)
    fits = [fit(name, training(*draw(400, seed=seed)[:2])).predict(new) for seed in (0, 2, 3)]
    assert 0 < np.min(fits) <= np.max(fits) < 1
    assert np.mean([log_loss(labels, each) for each in fits]) < log_loss(labels, truth) + 0.06
    assert np.mean(fits) == pytest.approx(labels.mean(), abs=0.04)


@every_model
def test_repeats_for_one_seed_and_survives_pickling(name):
    x, y, _ = draw(120)
    first = fit(name, training(x, y), 3)
    second = cloudpickle.loads(cloudpickle.dumps(fit(name, training(x, y), 3)))
    np.testing.assert_array_equal(first.predict(x), second.predict(x))
    assert first.predict(x[:0]).shape == (0,)


@every_model
def test_ignores_a_column_that_was_empty_or_constant_in_training(name):
    x, y, _ = draw(120)
    given = x.copy()
    given[:, 4] = np.nan if MODELS[name].takes_nulls else 0.0
    given[:, 5] = 0.1
    predict = fit(name, training(given, y)).predict
    np.testing.assert_array_equal(predict(given), predict(x))
    flat = fit(name, training(given[:, 4:], y)).predict(x[:, 4:])
    np.testing.assert_allclose(flat, y.mean(), atol=0.05)


@every_model
def test_fits_a_handful_of_rows(name):
    x, _, _ = draw(8)
    probability = fit(name, training(x, np.array([1, 1, 0, 0, 0, 0, 1, 0]))).predict(x)
    assert ((probability > 0) & (probability < 1)).all()


@every_model
def test_refuses_one_class(name):
    with pytest.raises(EhrlakeError, match="both cases and non-cases"):
        fit(name, training(draw(20)[0], np.zeros(20, dtype=np.int8)))


@pytest.mark.parametrize("name", ["boosting", "forest"])
def test_trees_learn_from_mere_presence(name):
    _, y, _ = draw(200)
    x = np.where(y == 1, 1.0, np.nan)[:, None]
    assert roc_auc_score(y, fit(name, training(x, y)).predict(x)) == 1


@pytest.mark.parametrize("name", ["logistic", "lasso", "network"])
def test_the_others_refuse_nulls(name):
    x, y, _ = draw(50)
    x[1, 1] = np.nan
    with pytest.raises(EhrlakeError, match="cannot take nulls"):
        fit(name, training(x, y))


@pytest.mark.parametrize("name", ["boosting", "network"])
def test_validation_rows_are_not_trained_on(name):
    x, y, _ = draw(500)
    data = training(x, y)
    x[:, 5] = np.where(data.validation, y, 0)  # Gives the label away, in validation rows only.
    predict = fit(name, data).predict
    np.testing.assert_array_equal(predict(x), predict(x * [1, 1, 1, 1, 1, 0]))


def test_a_copy_across_the_validation_split_is_refused():
    data = training(*draw(50)[:2])
    with pytest.raises(ValueError, match="inside and outside"):
        replace(data, person=data.person // 2).held_out()


def test_inner_folds_keep_copies_together_and_share_out_the_cases():
    person = np.repeat(np.arange(50) * 7, 3)
    y = (person < 70).astype(np.int8)
    folds = person_folds(person, y, 0)
    assert (folds.reshape(50, 3) == folds[::3, None]).all()
    assert np.bincount(folds[y == 1]).tolist() == [6] * 5


@pytest.mark.parametrize("name", ["logistic", "lasso"])
def test_copies_do_not_pass_noise_off_as_signal(name):
    random = np.random.default_rng(0)
    x, y, person = random.normal(size=(100, 80)), np.arange(100) % 2, np.tile(np.arange(100), 5)
    predict = fit(name, training(x[person], y[person], person=person)).predict
    assert predict(random.normal(size=(500, 80))).std() < 0.15


def test_validation_weights_give_the_fitted_balance():
    assert weights_to_match(np.array([1, 0, 0, 0]), np.array([0, 1])).tolist() == pytest.approx(
        [2, 2 / 3, 2 / 3, 2 / 3]
    )


@pytest.mark.parametrize("sparse", [False, True])
def test_newton_agrees_with_scikit_learn(sparse):
    x, y, _ = draw(300)
    x[:, 2] += x[:, 0]
    reference = LogisticRegression(
        C=1 / (0.02 * 300), l1_ratio=float(sparse), solver="saga", tol=1e-12, max_iter=10_000
    ).fit(x, y)
    design = np.column_stack((np.ones(300), x))
    weights = minimise(design, y, Penalty(0.02, sparse), np.zeros(7), 1e-14)
    np.testing.assert_allclose(weights, [*reference.intercept_, *reference.coef_[0]], atol=1e-5)
    assert (weights == 0).any() == sparse


def test_the_lasso_finds_two_columns_among_a_thousand():
    x, y, _ = draw(300, 1000)
    new, labels, truth = draw(1000, 1000, seed=1)
    probability = fit("lasso", training(x, y)).predict(new)
    assert roc_auc_score(labels, probability) > roc_auc_score(labels, truth) - 0.04


def test_platt_scaling_recovers_a_logistic_curve():
    random = np.random.default_rng(0)
    scores = random.normal(size=20_000)
    curve = platt_scaling(scores, random.random(20_000) < expit(2 * scores - 1))
    np.testing.assert_allclose(curve(np.array([-1.0, 0, 1])), expit([-3, -1, 1]), atol=0.02)


def test_platt_scaling_does_not_flip_a_score_that_is_worse_than_chance():
    scores = np.arange(10.0)
    assert (np.diff(platt_scaling(scores, scores < 5)(scores)) > 0).all()


@pytest.mark.filterwarnings("ignore:Training interrupted")
def test_ctrl_c_stops_the_network(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPRegressor, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit("network", training(*draw(50)[:2]))
