"""A whole task: degrade the training records, fit, and score every test condition."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from ehrlake.arrays import Floats
from ehrlake.cohort import withhold
from ehrlake.experiment.fitting import Fitted, Unfitted
from ehrlake.experiment.records import Fold, Records
from ehrlake.experiment.representation import Representation
from ehrlake.experiment.runs import WITHHELD, Key, Outcome, Run, Tally, removal_counts
from ehrlake.experiment.tasks import Condition, Task
from ehrlake.experiment.training import Experiment, Pipeline, train
from ehrlake.seeds import derive


def run_task(experiment: Experiment, task: Task) -> Outcome:
    """The runs of one task. It uses one thread, as sums in another order give other digits."""
    plan, fold = experiment.plan, experiment.folds[task.fold]
    seed = derive(plan.study.evaluate.seed, "removal", task.replicate)
    tallies: list[Tally] = []

    def degraded(mechanism: str, rate: float) -> Records:
        if not rate:
            return fold.source.whole
        records = fold.source.degraded(mechanism, rate, seed)
        tallies.extend(_tallies(fold, records, mechanism, rate, task.replicate))
        return records

    with threadpool_limits(1):
        training_records = degraded(task.mechanism, task.rate)
        pipelines = train(experiment, task, training_records)
        runs: list[Run] = []
        for condition in task.conditions:
            if condition.mechanism == WITHHELD:
                names = plan.withheld[condition.withheld]
                whole = fold.source.whole
                records = replace(whole, data=withhold(experiment.columns, whole.data, names))
            elif condition.test_rate == task.rate:
                records = training_records
            else:
                records = degraded(condition.mechanism, condition.test_rate)
            for pipeline in pipelines:
                runs.extend(_score(experiment, task, condition, pipeline, records))
    return Outcome(runs, tallies)


def _score(
    experiment: Experiment, task: Task, condition: Condition, pipeline: Pipeline, records: Records
) -> Iterator[Run]:
    plan, fold = experiment.plan, experiment.folds[task.fold]
    x, known = pipeline.representation.matrix(records, fold.test)
    anything_fitted = any(isinstance(model, Fitted) for model in pipeline.models.values())
    filled = pipeline.filled(x[known]) if anything_fitted and known.any() else []
    prevalence = fold.persons["label"].to_numpy()[fold.train].mean()
    error = None
    if condition.test_rate and filled and pipeline.imputers[0] is not None:
        error = _imputation_error(fold, pipeline.representation, x, np.mean(filled, axis=0))
    for method, model in pipeline.models.items():
        key = Key(
            cohort=plan.cohort,
            representation=plan.study.evaluate.representation,
            rate=task.rate,
            replicate=task.replicate,
            repair=task.repair,
            **method._asdict(),
            **condition._asdict(),
        )
        if isinstance(model, Unfitted):
            yield Run(key, model.status, model.note)
            continue
        probability, spread = np.full(len(x), prevalence), None
        if filled:
            each = [d.predictor.predict(rows) for d, rows in zip(model.draws, filled, strict=True)]
            probability[known] = np.mean(each, axis=0)
            spread = float(np.std(each, axis=0, ddof=1).mean()) if len(each) > 1 else None
            if recalibrate := pipeline.recalibrations.get(method):
                amounts = experiment.amounts(records, fold.test[known])
                probability[known] = recalibrate(probability[known], amounts)
        probability[experiment.dropped(fold, records, fold.test)] = np.nan
        yield Run(
            key,
            probability=probability,
            validation_log_loss=model.validation_log_loss,
            chosen_imputer=model.draws[0].predictor.chosen_imputer,
            imputation_spread=spread,
            imputation_error=error,
        )


def _imputation_error(
    fold: Fold, representation: Representation, degraded: Floats, filled: Floats
) -> float | None:
    """The root mean squared error on the cells that removal emptied, in standard deviations."""
    truth = representation.matrix(fold.source.whole, fold.test).x
    training = np.ma.masked_invalid(representation.matrix(fold.source.whole, fold.train).x)
    deviation = training.std(axis=0).filled(0)
    rows, columns = np.nonzero(np.isnan(degraded) & ~np.isnan(truth) & (deviation > 0))
    errors = (filled[rows, columns] - truth[rows, columns]) / deviation[columns]
    return float(np.sqrt(np.mean(errors**2))) if len(errors) else None


def _tallies(
    fold: Fold, records: Records, mechanism: str, rate: float, replicate: int
) -> Iterator[Tally]:
    before, after = fold.source.whole.sizes, records.sizes
    selected = np.ones(len(before), dtype=bool) if records.selected is None else records.selected
    for split, rows in (("train", fold.train), ("test", fold.test)):
        counts = removal_counts(before[rows], after[rows], selected[rows])
        yield Tally(mechanism, rate, replicate, split, **counts)
