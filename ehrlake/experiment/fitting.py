"""Impute, oversample and fit: every model of a task on one training matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from ehrlake.arrays import Floats
from ehrlake.errors import EhrlakeError
from ehrlake.experiment.methods import AUTO, PDPS
from ehrlake.experiment.plan import Plan
from ehrlake.experiment.representation import Representation
from ehrlake.experiment.runs import NONE
from ehrlake.experiment.tasks import Task
from ehrlake.impute import IMPUTERS, ChainedRidgeImputer
from ehrlake.metrics import log_loss
from ehrlake.models import Model, Predictor, TrainingData, fit_pdps
from ehrlake.seeds import derive


class Method(NamedTuple):
    """The part of a `Key` that says what is fitted."""

    model: str
    imputer: str
    oversampled: bool


class Unfitted(NamedTuple):
    """Why a method has no model."""

    status: Literal["skipped", "failed"]
    note: str


class Draw(NamedTuple):
    """A model fitted on one imputation."""

    predictor: Predictor
    blind: Predictor | None
    """A fit that did not train on the validation persons, where the task needs one."""
    validation: Floats | None
    """Its probabilities for them."""


@dataclass(frozen=True)
class Fitted:
    """A method's model for each imputation."""

    draws: tuple[Draw, ...]
    validation_log_loss: float | None


def make_imputers(plan: Plan, name: str, data: TrainingData, seed: int) -> list[Any]:
    """An unfitted imputer for each imputation; None passes the nulls on."""
    if name in (NONE, AUTO):
        return [None]
    if name in plan.own.imputers:
        own = plan.own.imputers[name]()
        return [replace(own, random_state=derive(seed, "imputer"), columns=data.columns)]
    draws = plan.study.evaluate.imputations
    if name == "ridge" and draws > 1:
        seeds = (derive(seed, "imputation", draw) for draw in range(draws))
        return [ChainedRidgeImputer(sample_posterior=True, random_state=each) for each in seeds]
    return [IMPUTERS[name]()]


def fit_methods(
    plan: Plan,
    task: Task,
    methods: Sequence[Method],
    imputers: Sequence[Any],
    data: TrainingData,
    representation: Representation,
    seed: int,
) -> dict[Method, Fitted | Unfitted]:
    """Fit the imputers, and on what they give the methods, all of which use that imputer."""
    obstacles = {method: _obstacle(plan, task, method, data) for method in methods}
    fits: dict[Method, list[Draw]] = {each: [] for each in methods if obstacles[each] is None}
    for draw, filled in enumerate(_imputed(imputers, data) if fits else ()):
        for method in [method for method in fits if obstacles[method] is None]:
            model = _model(plan, method.model, representation)
            validates = plan.validates_imputers(method.model) or task.repair == "recalibrate"
            try:
                fit = _fit(plan, model, filled, method.oversampled, validates, derive(seed, draw))
            except (ArithmeticError, ValueError, EhrlakeError) as error:
                # The user's own model is at fault if it fails on whole records; if it fails on
                # degraded ones, that is a result.
                wrapped = isinstance(error, EhrlakeError) and task.rate
                cause = error.__cause__ if wrapped else error
                if not isinstance(cause, ArithmeticError | ValueError):
                    raise
                # The error's own text may quote counts or values, and notes are published.
                note = f"Fitting failed with {type(cause).__name__}."
                obstacles[method] = Unfitted("failed", note)
            else:
                fits[method].append(fit)
    return {method: obstacles[method] or _joined(fits[method], data) for method in methods}


def _obstacle(plan: Plan, task: Task, method: Method, data: TrainingData) -> Unfitted | None:
    if method.model in plan.own.fitted and (
        method.oversampled or task.rate or task.repair == "augment"
    ):
        return Unfitted("skipped", f"{method.model} came fitted, so it is not trained again.")
    on_features = plan.study.evaluate.representation == "features"
    if on_features and method.imputer == NONE and not plan.model(method.model).takes_nulls:
        return Unfitted("skipped", f"{method.model} cannot take nulls, so it needs an imputer.")
    sides = (data.y[data.validation], data.y[~data.validation])
    if not all(np.bincount(labels, minlength=2).all() for labels in sides):
        return Unfitted("failed", "Too few training cases or non-cases have any history left.")
    return None


def _imputed(imputers: Sequence[Any], data: TrainingData) -> Iterator[TrainingData]:
    for imputer in imputers:
        yield data if imputer is None else replace(data, x=imputer.fit_transform(data.x))


def _model(plan: Plan, name: str, representation: Representation) -> Model:
    if (target := representation.target) is None:
        return plan.model(name)
    return Model(PDPS, False, False, False, lambda data, *_: fit_pdps(data, target))


def _fit(
    plan: Plan, model: Model, data: TrainingData, oversampled: bool, validates: bool, seed: int
) -> Draw:
    def fit(rows: TrainingData) -> Predictor:
        return model.fit(oversample(rows, seed) if oversampled else rows, seed, plan.study.evaluate)

    # A model that holds nothing out trains on the validation persons like on any others.
    nobody = np.zeros_like(data.validation)
    predictor = fit(data if model.holds_out else replace(data, validation=nobody))
    if not validates:
        return Draw(predictor, None, None)
    blind = predictor if model.holds_out else fit(_rows(data, np.flatnonzero(~data.validation)))
    return Draw(predictor, blind, blind.predict(data.x[data.validation]))


def oversample(data: TrainingData, seed: int) -> TrainingData:
    """The rows with copies of the rarer class until the classes are even.

    Validation rows are never copied.
    """
    from imblearn.over_sampling import RandomOverSampler

    rows = np.flatnonzero(~data.validation)
    drawn, _ = RandomOverSampler(random_state=seed).fit_resample(rows[:, None], data.y[rows])
    return _rows(data, np.concatenate([drawn.ravel(), np.flatnonzero(data.validation)]))


def _rows(data: TrainingData, rows: Any) -> TrainingData:
    taken = {name: getattr(data, name)[rows] for name in ("x", "y", "validation", "person")}
    return replace(data, **taken)


def _joined(draws: list[Draw], data: TrainingData) -> Fitted:
    each = [draw.validation for draw in draws if draw.validation is not None]
    loss = float(log_loss(data.y[data.validation], np.mean(each, axis=0))) if each else None
    return Fitted(tuple(draws), loss)
