"""The list of independent tasks that a plan amounts to."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from ehrlake.experiment.plan import Plan
from ehrlake.experiment.runs import NONE, WITHHELD


class Condition(NamedTuple):
    """The state of the test persons' records, in the words of `Key`."""

    mechanism: str = NONE
    scenario: str = NONE
    test_rate: float = 0.0
    withheld: str = NONE


@dataclass(frozen=True)
class Task:
    """One training set: the models are fitted on it once and scored under every condition."""

    fold: int
    replicate: int
    mechanism: str
    rate: float
    repair: str
    imputers: tuple[str, ...]
    conditions: tuple[Condition, ...]


def list_tasks(plan: Plan) -> list[Task]:
    """Every task, whole replicates first, so that an interrupted run has finished some."""
    simulate = plan.study.simulate
    replicates = simulate.replicates if simulate.mechanisms else 1
    # Imputers share a task's degraded records. With nothing to share they run side by side.
    names = plan.fitted_imputers
    batches = [names] if simulate.mechanisms else [(name,) for name in names]
    return [
        Task(fold, replicate, mechanism, rate, repair, imputers, tuple(conditions))
        for replicate in range(replicates)
        for mechanism, rate, repair, conditions in _training_sets(plan, replicate)
        for fold, imputers in product(range(plan.study.evaluate.folds or 1), batches)
    ]


def _training_sets(plan: Plan, replicate: int) -> list[tuple[str, float, str, list[Condition]]]:
    """The mechanism, rate and repair of each training set, and its test conditions."""
    on_whole_records = [Condition()]
    if replicate == 0:
        on_whole_records += [Condition(WITHHELD, "test", withheld=name) for name in plan.withheld]
    sets = [(NONE, 0.0, NONE, on_whole_records)]
    for mechanism, (rates, scenarios) in plan.grid.items():
        if "test" in scenarios:
            on_whole_records += [Condition(mechanism, "test", rate) for rate in rates]
        for rate in rates:
            conditions = [
                Condition(mechanism, scenario, test_rate)
                for test_rate in (0.0, *rates)
                if (scenario := _scenario(rate, test_rate)) in scenarios
            ]
            if conditions:
                sets.append((mechanism, rate, NONE, conditions))
        for repair in plan.study.simulate.repairs:
            conditions = [Condition(mechanism, "test", rate) for rate in (0.0, *rates)]
            sets.append((mechanism, 0.0, repair, conditions))
    return sets


def _scenario(rate: float, test_rate: float) -> str:
    if test_rate == 0:
        return "train"
    return "both" if test_rate == rate else "shift"
