"""A whole task: degrade the training records, fit, and score every test condition."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ehrlake.arrays import Ints, Mask
from ehrlake.cohort import assign_folds, withhold
from ehrlake.experiment.methods import PDPS
from ehrlake.experiment.pipeline.fitting import Method, Pipeline, fit_pipeline
from ehrlake.experiment.pipeline.records import Fold, Records
from ehrlake.experiment.pipeline.repairs import Recalibration, degraded_copies, recalibrations
from ehrlake.experiment.pipeline.representation import Representation, learn_representation
from ehrlake.experiment.pipeline.scoring import score
from ehrlake.experiment.plan import Plan
from ehrlake.experiment.runs import NONE, WITHHELD, Key, Outcome, Run, Tally, removal_counts
from ehrlake.experiment.tasks import Condition, Task
from ehrlake.missingness import gap_groups
from ehrlake.models import TrainingData
from ehrlake.seeds import derive

_VALIDATION_SHARE = 0.15


@dataclass(frozen=True)
class Experiment:
    """All that a worker needs to run any task."""

    plan: Plan
    folds: tuple[Fold, ...]


class _Trained(NamedTuple):
    pipeline: Pipeline
    recalibrations: dict[Method, Recalibration]


def run_task(experiment: Experiment, task: Task) -> Outcome:
    """The runs of one task. It uses one thread, as sums in another order give other digits."""
    plan, fold = experiment.plan, experiment.folds[task.fold]
    seed = derive(plan.study.evaluate.seed, "removal", task.replicate)
    runs: list[Run] = []
    tallies: list[Tally] = []

    def degraded(mechanism: str, rate: float) -> Records:
        if not rate:
            return fold.whole
        records = fold.degrade(mechanism, rate, seed)
        tallies.extend(_tallies(plan, fold, records, mechanism, rate, task.replicate))
        return records

    with threadpool_limits(1):
        training_records = degraded(task.mechanism, task.rate)
        trained = list(_train(plan, fold, task, training_records))
        for condition in task.conditions:
            if condition.mechanism == WITHHELD:
                blanked = withhold(fold.columns, fold.whole.data, plan.withheld[condition.withheld])
                records = replace(fold.whole, data=blanked)
            elif condition.test_rate == task.rate:
                records = training_records
            else:
                records = degraded(condition.mechanism, condition.test_rate)
            for pipeline, recalibrated in trained:
                runs += score(fold, pipeline, recalibrated, records, _key(plan, task, condition))
    return Outcome(runs, tallies)


def _train(plan: Plan, fold: Fold, task: Task, records: Records) -> Iterator[_Trained]:
    """Fit the task's models. Nothing here reads a test person's row."""
    # Seeds depend on the replicate alone, so that its runs differ only by what was removed.
    seed = derive(plan.study.evaluate.seed, "fit", task.replicate)
    persons = fold.train[~fold.dropped(records)[fold.train]]
    validation = _validation_persons(fold, seed)
    copies = [] if task.repair == NONE else degraded_copies(plan, fold, task.mechanism, seed)
    states = [records, *copies] if task.repair == "augment" else [records]
    # pdps has an embedding of its own, which knows the outcome.
    for is_pdps in dict.fromkeys(name == PDPS for name in plan.models):
        labels = fold.labels[persons] if is_pdps else None
        representation = learn_representation(records, persons, plan.study, seed, labels)
        data = _training_data(fold, representation, states, persons, validation)
        for imputer in task.imputers:
            methods = [
                Method(model, imputer, oversampled)
                for model, oversampled in product(plan.models, plan.oversampling)
                if (model == PDPS) == is_pdps and imputer in plan.imputers_of(model)
            ]
            data = replace(data, imputer=imputer)
            pipeline = fit_pipeline(plan, task, methods, representation, data, seed)
            recalibrated = {}
            if task.repair == "recalibrate":
                held = persons[validation[persons]]
                recalibrated = recalibrations(fold, pipeline, [records, *copies], held)
            yield _Trained(pipeline, recalibrated)


def _validation_persons(fold: Fold, seed: int) -> Mask:
    """Drawn from the persons, before any row is copied or removed."""
    trained = fold.persons.take(fold.train)
    shares = (1 - _VALIDATION_SHARE, _VALIDATION_SHARE)
    part = assign_folds(trained["person_id"], trained["label"], shares, derive(seed, "validation"))
    validation = np.zeros(fold.persons.num_rows, dtype=bool)
    validation[fold.train[part == 1]] = True
    return validation


def _training_data(
    fold: Fold,
    representation: Representation,
    states: Sequence[Records],
    persons: Ints,
    validation: Mask,
) -> TrainingData:
    """The rows that these persons have in each state of the records, one state under another."""
    parts = [representation.to_learn_from(fold, records, persons) for records in states]
    x, owner = (np.concatenate(part) for part in zip(*parts, strict=True))
    # In a plain table, several rows may share an id.
    ids = np.unique(fold.persons["person_id"].to_numpy(), return_inverse=True)[1]
    return TrainingData(
        x, fold.labels[owner], validation[owner], ids[owner], representation.columns, NONE
    )


def _key(plan: Plan, task: Task, condition: Condition) -> Key:
    """A key whose method is still to be filled in."""
    return Key(
        plan.cohort,
        plan.study.evaluate.representation,
        model=NONE,
        imputer=NONE,
        oversampled=False,
        rate=task.rate,
        replicate=task.replicate,
        repair=task.repair,
        **condition._asdict(),
    )


def _tallies(
    plan: Plan, fold: Fold, records: Records, mechanism: str, rate: float, replicate: int
) -> Iterator[Tally]:
    before, after = fold.whole.sizes, records.sizes
    selected = np.ones(len(before), dtype=bool) if records.selected is None else records.selected
    for split, rows in (("train", fold.train), ("test", fold.test)):
        counts = removal_counts(before[rows], after[rows], selected[rows])
        if mechanism in plan.gaps:
            rich = rows[~gap_groups(mechanism, fold.persons, plan.study.simulate).lacking[rows]]
            counts["rich_events"] = int(before[rich].sum())
            counts["rich_removed"] = int((before - after)[rich].sum())
        yield Tally(mechanism, rate, replicate, split, **counts)
