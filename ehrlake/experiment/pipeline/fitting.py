"""Impute, oversample and fit: every model that shares a training matrix and an imputer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from ehrlake.arrays import Floats, Ints
from ehrlake.errors import EhrlakeError
from ehrlake.experiment.pipeline.imputation import make_imputers
from ehrlake.experiment.pipeline.representation import Representation
from ehrlake.experiment.plan import Plan
from ehrlake.experiment.runs import NONE
from ehrlake.experiment.tasks import Task
from ehrlake.metrics import log_loss
from ehrlake.models import Model, Predictor, TrainingData, pdps_model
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
    blind: Predictor | None = None
    """A fit that did not train on the validation persons, where the task needs one."""
    validation: Floats | None = None
    """Its probabilities for them."""


class Fitted(NamedTuple):
    """A method's model for each imputation."""

    draws: list[Draw]
    validation_log_loss: float | None


@dataclass(frozen=True)
class Pipeline:
    """A representation and an imputer, with every model that was fitted on what they give."""

    representation: Representation
    imputers: list[Any]
    models: dict[Method, Fitted | Unfitted]

    @property
    def fitted(self) -> dict[Method, Fitted]:
        return {method: each for method, each in self.models.items() if isinstance(each, Fitted)}

    def filled(self, x: Floats) -> list[Floats]:
        """Each imputation of a matrix; none if there is no row, or no model to read them."""
        if not (len(x) and self.fitted):
            return []
        return [x if imputer is None else imputer.transform(x) for imputer in self.imputers]


def fit_pipeline(
    plan: Plan,
    task: Task,
    methods: Sequence[Method],
    representation: Representation,
    data: TrainingData,
    seed: int,
) -> Pipeline:
    """Fit the imputer that `data` names, and on what it gives the methods."""
    imputers = make_imputers(plan, data.imputer, data.columns, seed)
    unfitted = {each: why for each in methods if (why := _obstacle(plan, task, each, data))}
    draws: dict[Method, list[Draw]] = {each: [] for each in methods if each not in unfitted}
    target = representation.target
    for number, imputer in enumerate(imputers if draws else ()):
        filled = data if imputer is None else replace(data, x=imputer.fit_transform(data.x))
        for method in [each for each in draws if each not in unfitted]:
            model = plan.model(method.model) if target is None else pdps_model(target)
            try:
                draws[method].append(_fit(plan, task, model, method, filled, derive(seed, number)))
            except (ArithmeticError, ValueError, EhrlakeError) as error:
                unfitted[method] = _failure(error, task)
    models = {each: unfitted.get(each) or _fitted(draws[each], data) for each in methods}
    return Pipeline(representation, imputers, models)


def _obstacle(plan: Plan, task: Task, method: Method, data: TrainingData) -> Unfitted | None:
    needs_training = method.oversampled or task.rate or task.repair == "augment"
    if method.model in plan.own.fitted and needs_training:
        return Unfitted("skipped", f"{method.model} came fitted, so it is not trained again.")
    if plan.on_features and method.imputer == NONE and not plan.model(method.model).takes_nulls:
        return Unfitted("skipped", f"{method.model} cannot take nulls, so it needs an imputer.")
    sides = (data.y[data.validation], data.y[~data.validation])
    if not all(np.bincount(labels, minlength=2).all() for labels in sides):
        return Unfitted("failed", "Too few training cases or non-cases have any history left.")
    return None


def _failure(error: Exception, task: Task) -> Unfitted:
    """A numerical failure is a result. The user's own model is at fault for any other, and for
    one on whole records, so those are raised."""
    cause = error.__cause__ if isinstance(error, EhrlakeError) and task.rate else error
    if not isinstance(cause, ArithmeticError | ValueError):
        raise error
    # The error's own text may quote counts or values, and notes are published.
    return Unfitted("failed", f"Fitting failed with {type(cause).__name__}.")


def _fit(
    plan: Plan, task: Task, model: Model, method: Method, data: TrainingData, seed: int
) -> Draw:
    def fit(rows: TrainingData) -> Predictor:
        rows = _oversampled(rows, seed) if method.oversampled else rows
        return model.fit(rows, seed, plan.study.evaluate)

    # A model that holds nothing out trains on the validation persons like on any others.
    nobody = np.zeros_like(data.validation)
    predictor = fit(data if model.holds_out else replace(data, validation=nobody))
    if not (plan.validates_imputers(method.model) or task.repair == "recalibrate"):
        return Draw(predictor)
    blind = predictor if model.holds_out else fit(_taken(data, np.flatnonzero(~data.validation)))
    return Draw(predictor, blind, blind.predict(data.x[data.validation]))


def _oversampled(data: TrainingData, seed: int) -> TrainingData:
    """Copies of the rarer class until the classes are even. Validation rows are never copied."""
    from imblearn.over_sampling import RandomOverSampler

    rows = np.flatnonzero(~data.validation)
    drawn, _ = RandomOverSampler(random_state=seed).fit_resample(rows[:, None], data.y[rows])
    return _taken(data, np.concatenate([drawn.ravel(), np.flatnonzero(data.validation)]))


def _taken(data: TrainingData, rows: Ints) -> TrainingData:
    taken = {name: getattr(data, name)[rows] for name in ("x", "y", "validation", "person")}
    return replace(data, **taken)


def _fitted(draws: list[Draw], data: TrainingData) -> Fitted:
    each = [draw.validation for draw in draws if draw.validation is not None]
    return Fitted(draws, log_loss(data.y[data.validation], np.mean(each, axis=0)) if each else None)
