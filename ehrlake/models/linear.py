"""Logistic regression with a ridge or a lasso penalty, chosen by cross-validation over persons."""

from dataclasses import dataclass

import numpy as np

from ehrlake.arrays import Floats, Ints
from ehrlake.models.columns import Standardiser
from ehrlake.models.model import Predictor, TrainingData, prevalence_predictor, require_both_classes
from ehrlake.seeds import generator
from ehrlake.study.settings import EvaluateSettings

_FOLDS = 5
_ENOUGH_HELD_OUT = 5_000
_PATIENCE = 2
_ROWS_PER_COLUMN = 20
_SEARCH_TOLERANCE = 1e-5


@dataclass
class _Fold:
    design: Floats
    y: Ints
    held_design: Floats
    held_y: Ints
    weights: Floats


def fit_logistic(data: TrainingData, seed: int, settings: EvaluateSettings) -> Predictor:
    """L2-penalised logistic regression on standardised columns."""
    return _fit(data, seed, sparse=False)


def fit_lasso(data: TrainingData, seed: int, settings: EvaluateSettings) -> Predictor:
    """L1-penalised logistic regression on standardised columns."""
    return _fit(data, seed, sparse=True)


def person_folds(person: Ints, y: Ints, seed: int) -> Ints:
    """A fold for each row. A person's rows share one, and cases are dealt out evenly."""
    _, first, inverse = np.unique(person, return_index=True, return_inverse=True)
    order = np.lexsort((generator(seed, "inner folds").random(len(first)), y[first]))
    return (np.argsort(order) % _FOLDS)[inverse]


def _fit(data: TrainingData, seed: int, *, sparse: bool) -> Predictor:
    from scipy.special import expit

    from ehrlake.models.newton import Penalty, minimise

    require_both_classes(data.y)
    standardiser = Standardiser.fit(data.x)
    if not standardiser.kept.size:
        return prevalence_predictor(data.y)
    design = np.column_stack((np.ones(len(data.y)), standardiser.transform(data.x)))
    folds = _folds(design, data, seed)
    if not folds:
        return prevalence_predictor(data.y)
    strength, start = _search(folds, _strengths(design, data.y, sparse), sparse)
    weights = minimise(design, data.y, Penalty(strength, sparse), start, 1e-8)
    return Predictor(lambda x: expit(weights[0] + standardiser.transform(x) @ weights[1:]))


def _strengths(design: Floats, y: Ints, sparse: bool) -> Floats:
    """Penalties from one that leaves next to nothing down to one that changes next to nothing."""
    if not sparse:
        return np.geomspace(10, 1e-6, 15)
    silencing = np.abs((y - y.mean()) @ design).max() / len(y)
    return np.asarray(max(silencing, 1e-9) * np.geomspace(1, 1e-3, 16))


def _folds(design: Floats, data: TrainingData, seed: int) -> list[_Fold]:
    """As many of the folds as it takes to tell penalties apart: in a large cohort, one."""
    numbers = person_folds(data.person, data.y, seed)
    folds: list[_Fold] = []
    held_persons = 0
    for number in range(_FOLDS):
        held = numbers == number
        y = data.y[~held]
        if not held.any() or not 0 < y.sum() < len(y):
            continue
        weights = np.zeros(design.shape[1])
        weights[0] = np.log(y.mean() / (1 - y.mean()))
        folds.append(_Fold(design[~held], y, design[held], data.y[held], weights))
        held_persons += len(np.unique(data.person[held]))
        if held_persons >= _ENOUGH_HELD_OUT:
            break
    return folds


def _search(folds: list[_Fold], strengths: Floats, sparse: bool) -> tuple[float, Floats]:
    """The strength with the least held-out log loss, and weights near its solution."""
    from scipy.special import expit

    from ehrlake.models.newton import Penalty, hessian_at, log_losses, minimise

    losses, starts = [], []
    for strength in strengths:
        penalty, first = Penalty(strength, sparse), folds[0]
        # Folds overlap, so one Hessian serves them all unless rows are few for the columns.
        is_long = len(first.y) > _ROWS_PER_COLUMN * len(first.weights)
        shared = hessian_at(first.design, expit(first.design @ first.weights)) if is_long else None
        for fold in folds:
            problem = (fold.design, fold.y, penalty, fold.weights)
            fold.weights = minimise(*problem, _SEARCH_TOLERANCE, shared)
        losses.append(sum(log_losses(f.held_design @ f.weights, f.held_y).sum() for f in folds))
        starts.append(np.mean([fold.weights for fold in folds], axis=0))
        best = int(np.argmin(losses))
        if len(losses) - best > _PATIENCE:
            break
    return float(strengths[best]), starts[best]
