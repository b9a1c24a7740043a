"""Tasks' outcomes as one list of runs: `auto` is chosen, and folds are joined."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ehrlake.arrays import Ints
from ehrlake.experiment.plan import Plan
from ehrlake.experiment.runs import NONE, Key, Outcome, Run, Tally
from ehrlake.experiment.tasks import Task
from ehrlake.impute import IMPUTERS

_CANDIDATES = (NONE, *IMPUTERS)


def collect_runs(plan: Plan, outcomes: Mapping[Task, Outcome], tests: Sequence[Ints]) -> list[Run]:
    """The runs to report. `tests` has each fold's test rows; predictions follow the rows' order."""
    by_fold: list[dict[Key, Run]] = [{} for _ in tests]
    for task, outcome in outcomes.items():
        by_fold[task.fold] |= {run.key: run for run in outcome.runs}
    keys = dict.fromkeys(key._replace(imputer=NONE) for key in by_fold[0])
    order = np.argsort(np.concatenate(tests))
    return [
        _across_folds([_run(runs, key._replace(imputer=imputer)) for runs in by_fold], order)
        for key in keys
        for imputer in plan.imputers
    ]


def collect_tallies(outcomes: Mapping[Task, Outcome]) -> list[Tally]:
    """One tally for each removal that a run used.

    Under cross-validation the test tallies add up to everyone, and training is the first fold's.
    """
    used: dict[tuple[str, float, int, str], dict[int, Tally]] = defaultdict(dict)
    for task, outcome in outcomes.items():
        tested = {(condition.mechanism, condition.test_rate) for condition in task.conditions}
        for tally in outcome.tallies:
            removal = (tally.mechanism, tally.rate)
            is_used = removal == (task.mechanism, task.rate) and task.fold == 0
            if tally.split == "test":
                is_used = removal in tested
            if is_used:
                used[tally.mechanism, tally.rate, tally.replicate, tally.split][task.fold] = tally
    return [
        Tally(*name, *np.sum([tally[len(name) :] for tally in folds.values()], axis=0).tolist())
        for name, folds in used.items()
    ]


def _run(runs: Mapping[Key, Run], key: Key) -> Run:
    """The run of a key. Unless the model chose for itself, that of `auto` is its best candidate."""
    if key in runs:
        return runs[key]
    candidates = [runs[key._replace(imputer=name)] for name in _CANDIDATES]
    losses = {
        run.key.imputer: run.validation_log_loss
        for run in candidates
        if run.validation_log_loss is not None
    }
    if not losses:
        return replace(candidates[-1], key=key)
    best = min(losses, key=losses.__getitem__)
    return replace(runs[key._replace(imputer=best)], key=key, chosen_imputer=best)


def _across_folds(folds: list[Run], order: Ints) -> Run:
    """One run of all the folds' persons. If any fold has no model, neither has the whole."""
    if len(folds) == 1:
        return folds[0]
    if unfitted := [run for run in folds if run.probability is None]:
        return unfitted[0]

    def mean(name: str) -> float | None:
        values = [value for run in folds if (value := getattr(run, name)) is not None]
        return float(np.mean(values)) if values else None

    chosen = Counter(run.chosen_imputer for run in folds if run.chosen_imputer)
    parts = [run.probability for run in folds if run.probability is not None]
    return Run(
        folds[0].key,
        probability=np.concatenate(parts)[order],
        validation_log_loss=mean("validation_log_loss"),
        chosen_imputer=", ".join(name for name, _ in chosen.most_common()) or None,
        imputation_spread=mean("imputation_spread"),
        imputation_error=mean("imputation_error"),
    )
