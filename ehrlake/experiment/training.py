"""The first half of a task: from its training records to its fitted models."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import cycle, islice, product
from typing import Any, NamedTuple

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.cohort import FeatureColumn, assign_folds, missing_features
from ehrlake.experiment.fitting import Fitted, Method, Unfitted, fit_methods, make_imputers
from ehrlake.experiment.methods import PDPS
from ehrlake.experiment.plan import Plan
from ehrlake.experiment.recalibration import fit_recalibration
from ehrlake.experiment.records import Fold, Records
from ehrlake.experiment.representation import Representation, learn_representation
from ehrlake.experiment.runs import NONE
from ehrlake.experiment.tasks import Task
from ehrlake.models import TrainingData
from ehrlake.seeds import derive

VALIDATION_SHARE = 0.15


@dataclass(frozen=True)
class Experiment:
    """All that a worker needs to run any task."""

    plan: Plan
    folds: tuple[Fold, ...]
    columns: tuple[FeatureColumn, ...]

    def amounts(self, records: Records, rows: Ints) -> Floats:
        """How much of each record is there, by measures that are known when predicting."""
        measures = [np.log1p(records.sizes[rows])]
        if self.plan.study.evaluate.representation == "features":
            _, missing = missing_features(self.columns, records.data.take(rows))
            measures.append(missing.sum(axis=1))
        return np.column_stack(measures)

    def dropped(self, fold: Fold, records: Records, rows: Ints) -> Mask:
        """Who leaves the study because removal emptied their record."""
        if self.plan.study.simulate.emptied == "keep":
            return np.zeros(len(rows), dtype=bool)
        emptied: Mask = (records.sizes[rows] == 0) & (fold.source.whole.sizes[rows] > 0)
        return emptied


@dataclass(frozen=True)
class Pipeline:
    """A representation and an imputer, with every model that was fitted on what they give."""

    representation: Representation
    imputers: list[Any]
    models: dict[Method, Fitted | Unfitted]
    recalibrations: dict[Method, Callable[[Floats, Floats], Floats]] = field(default_factory=dict)

    def filled(self, x: Floats) -> list[Floats]:
        """Each imputation of a matrix."""
        return [x if imputer is None else imputer.transform(x) for imputer in self.imputers]


def train(experiment: Experiment, task: Task, records: Records) -> list[Pipeline]:
    """Fit the task's models. Nothing here reads a test person's row."""
    plan, fold = experiment.plan, experiment.folds[task.fold]
    # Seeds depend on the replicate alone, so that its runs differ only by what was removed.
    seed = derive(plan.study.evaluate.seed, "fit", task.replicate)
    rows = fold.train[~experiment.dropped(fold, records, fold.train)]
    labels = fold.persons["label"].to_numpy()
    validation = _validation_persons(fold, seed)
    with_copies = [records, *_copies(plan, fold, task, seed)]
    pipelines = []
    for with_target in dict.fromkeys(name == PDPS for name in plan.models):
        targets = labels[rows] if with_target else None
        representation = learn_representation(records, rows, plan.study, seed, targets)
        states = with_copies if task.repair == "augment" else [records]
        x, owner, _ = _stacked(experiment, fold, representation, states, rows)
        person = np.unique(fold.persons["person_id"].to_numpy(), return_inverse=True)[1][owner]
        data = TrainingData(x, labels[owner], validation[owner], person, representation.columns, "")
        if task.repair == "recalibrate":
            held = _stacked(experiment, fold, representation, with_copies, rows[validation[rows]])
        for imputer in task.imputers:
            methods = [
                Method(model, imputer, oversampled)
                for model, oversampled in product(plan.models, plan.oversampling)
                if (model == PDPS) == with_target and imputer in plan.imputers_of(model)
            ]
            imputers = make_imputers(plan, imputer, data, seed)
            named = replace(data, imputer=imputer)
            models = fit_methods(plan, task, methods, imputers, named, representation, seed)
            pipeline = Pipeline(representation, imputers, models)
            if task.repair == "recalibrate":
                pipeline = _recalibrated(pipeline, held, labels, len(with_copies))
            pipelines.append(pipeline)
    return pipelines


def _validation_persons(fold: Fold, seed: int) -> Mask:
    """Drawn from the persons, before any row is copied or removed."""
    trained = fold.persons.take(fold.train)
    shares = (1 - VALIDATION_SHARE, VALIDATION_SHARE)
    part = assign_folds(trained["person_id"], trained["label"], shares, derive(seed, "validation"))
    validation = np.zeros(fold.persons.num_rows, dtype=bool)
    validation[fold.train[part == 1]] = True
    return validation


def _copies(plan: Plan, fold: Fold, task: Task, seed: int) -> list[Records]:
    """The degraded records that a repair learns from, at each of the study's rates in turn."""
    if task.repair == NONE:
        return []
    rates = plan.grid[task.mechanism].rates
    in_turn = islice(cycle(rates), max(plan.study.simulate.copies, len(rates)))
    return [
        fold.source.degraded(task.mechanism, rate, derive(seed, "copy", number))
        for number, rate in enumerate(in_turn)
    ]


class _Stack(NamedTuple):
    x: Floats
    owner: Ints
    amounts: Floats


def _stacked(
    experiment: Experiment,
    fold: Fold,
    representation: Representation,
    states: list[Records],
    rows: Ints,
) -> _Stack:
    """The rows that these persons have in each state of the records, one state under another."""
    parts = []
    for records in states:
        x, known = representation.matrix(records, rows)
        usable = known & ~experiment.dropped(fold, records, rows)
        parts.append((x[usable], rows[usable], experiment.amounts(records, rows[usable])))
    return _Stack(*(np.concatenate(part) for part in zip(*parts, strict=True)))


def _recalibrated(pipeline: Pipeline, held: _Stack, labels: Ints, copies: int) -> Pipeline:
    fitted = {method: each for method, each in pipeline.models.items() if isinstance(each, Fitted)}
    filled = pipeline.filled(held.x) if fitted else []
    recalibrations = {}
    for method, model in fitted.items():
        pairs = zip(model.draws, filled, strict=True)
        probability = np.mean([draw.blind.predict(x) for draw, x in pairs if draw.blind], axis=0)
        recalibrations[method] = fit_recalibration(
            probability, held.amounts, labels[held.owner], copies
        )
    return replace(pipeline, recalibrations=recalibrations)
