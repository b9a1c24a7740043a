"""An evaluation of one cohort: check, list the tasks, run those not yet done, collect."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ehrlake import progress
from ehrlake.cohort import Cohort
from ehrlake.errors import EhrlakeError
from ehrlake.experiment.analysis import check_groups
from ehrlake.experiment.collection import collect_runs, collect_tallies
from ehrlake.experiment.fingerprints import fingerprint
from ehrlake.experiment.folds import FEWEST_TO_TEST, fold_persons, is_training, require_cases
from ehrlake.experiment.methods import AUTO, OwnMethods
from ehrlake.experiment.pipeline import Experiment, check_mechanisms, prepare, run_task
from ehrlake.experiment.plan import Plan, group_parts, make_plan
from ehrlake.experiment.runner import Runner
from ehrlake.experiment.runs import NONE, Evaluated, Key, Outcome, Run
from ehrlake.experiment.store import Store
from ehrlake.experiment.tasks import Task, list_tasks
from ehrlake.missingness import MECHANISMS, checked_graph, gap_groups
from ehrlake.models import Encoder, TrainingData

# Below this many persons times tasks, starting workers takes longer than the work.
_WORTH_WORKERS = 20_000
# A fit holds its matrix encoded, imputed, oversampled, standardised and split into folds.
_COPIES_OF_MATRIX = 8


@dataclass(frozen=True)
class Evaluation:
    """A cohort and a plan that fit each other. `graph` is the user's own, if any."""

    cohort: Cohort
    plan: Plan
    graph: pa.Table | None = None


def checked(cohort: Cohort, own: OwnMethods, graph: pa.Table | None = None) -> Evaluation:
    """The evaluation that the cohort's study asks for, refused at once if it cannot work."""
    plan = make_plan(cohort, own)
    cohort = _with_groups(replace(cohort, study=plan.study))
    require_cases(cohort, fold_persons(cohort))
    for name in plan.models:
        if name in own.fitted:
            _check_columns(cohort, plan, name)
            cohort = replace(cohort, notes=(*cohort.notes, _unseen_persons(plan, name)))
    if not plan.on_features or (plan.grid and not cohort.is_table):
        cohort = replace(cohort, held_events=cohort.events())
    check_mechanisms(cohort, plan)
    if graph is not None:
        if cohort.is_table or not any(MECHANISMS[name].needs_graph for name in plan.grid):
            raise EhrlakeError(
                "No mechanism of this evaluation follows a graph. Leave out --graph, or add one "
                "that removes events in cascades, such as --mechanism graph."
            )
        graph = checked_graph(graph, cohort.events())
    return Evaluation(cohort, plan, graph)


def run(evaluation: Evaluation, runner: Runner, store: Store) -> Evaluated:
    """Every run of an evaluation. Tasks that the store holds are not run again."""
    cohort, plan = evaluation.cohort, evaluation.plan
    folds = tuple(
        prepare(replace(cohort, persons=persons), plan, evaluation.graph)
        for persons in fold_persons(cohort)
    )
    store = replace(store, fingerprint=fingerprint(cohort, plan, evaluation.graph))
    outcomes = _outcomes(cohort, Experiment(plan, folds), runner, store)
    tests = [fold.test for fold in folds]
    runs = collect_runs(plan, outcomes, tests)
    if not any(each.status == "fitted" for each in runs):
        reasons = " ".join(dict.fromkeys(str(each.note) for each in runs))
        raise EhrlakeError(f"No model could be fitted on {cohort.name}. {reasons}")
    trained = np.unique(np.concatenate([fold.train for fold in folds]))
    return Evaluated(
        cohort=cohort,
        scored=np.sort(np.concatenate(tests)),
        threshold=_threshold(cohort, cohort.persons.take(trained)),
        runs=runs,
        tallies=collect_tallies(outcomes),
        graph=folds[0].graph,
        gaps={name: gap_groups(name, cohort.persons, plan.study.simulate) for name in plan.gaps},
        withheld=plan.withheld,
    )


def _outcomes(
    cohort: Cohort, experiment: Experiment, runner: Runner, store: Store
) -> dict[Task, Outcome]:
    """Every task's outcome, in the plan's order: from the store, or else from the runner."""
    tasks = list_tasks(experiment.plan)
    done = {task: outcome for task in tasks if (outcome := store.load(task))}
    waiting = [task for task in tasks if task not in done]
    if done:
        progress.note(f"{len(done):,} of {len(tasks):,} tasks are done already")
    if runner.jobs is None and cohort.persons.num_rows * len(waiting) < _WORTH_WORKERS:
        runner = replace(runner, jobs=1)
    finishing = runner.map(run_task, experiment, waiting, _task_bytes(cohort, experiment.plan))
    work = "1 task" if len(waiting) == 1 else f"{len(waiting):,} tasks"
    with progress.step(f"Fitting {cohort.name}: {work}", len(waiting)) as advance:
        for task, outcome in finishing:
            store.save(task, outcome)
            done[task] = outcome
            advance(1)
    for task in tasks:
        store.publish(task)
    return {task: done[task] for task in tasks}


def audit(cohort: Cohort) -> Evaluated:
    """The one run of a table that came with its predictions."""
    persons = cohort.persons
    if np.bincount(persons["label"].to_numpy(), minlength=2).min() < FEWEST_TO_TEST:
        raise EhrlakeError(
            f"{cohort.name} needs at least {FEWEST_TO_TEST} cases and as many non-cases."
        )
    cohort = _with_groups(cohort)
    key = Key(cohort.name, "features", "given", NONE, oversampled=False)
    given = Run(key, probability=persons["prediction"].to_numpy())
    return Evaluated(cohort, np.arange(persons.num_rows), _threshold(cohort, persons), [given])


def _with_groups(cohort: Cohort) -> Cohort:
    """The study's groups, checked, under the names that the cohort gave them: `age_band`, say."""

    def renamed(part: str) -> str:
        names = (part, f"{part}_band", f"{part}_group")
        return next((name for name in names if name in cohort.groups), part)

    settings = cohort.study.evaluate
    groups = tuple("*".join(map(renamed, group_parts([group]))) for group in settings.groups)
    settings = settings.model_copy(update={"groups": groups})
    cohort = replace(cohort, study=cohort.study.model_copy(update={"evaluate": settings}))
    check_groups(cohort)
    return cohort


def _check_columns(cohort: Cohort, plan: Plan, fitted: str) -> None:
    """A fitted model learns nothing, so giving it no rows only matches its columns to ours."""
    columns = Encoder.fit(cohort.features.filter(is_training(cohort.persons))).columns
    nobody = np.empty(0, np.int64)
    data = TrainingData(np.empty((0, len(columns))), nobody, nobody > 0, nobody, columns, NONE)
    plan.model(fitted).fit(data, 0, plan.study.evaluate)


def _unseen_persons(plan: Plan, fitted: str) -> str:
    note = f"{fitted} came fitted. If it has seen the test persons, its results are too good."
    if "recalibrate" in plan.study.simulate.repairs or AUTO in plan.imputers:
        note += (
            " If it has seen the training persons, recalibration and the imputer auto are misled, "
            "as they learn from its scores for them."
        )
    return note


def _threshold(cohort: Cohort, trained: pa.Table) -> float:
    threshold = cohort.study.evaluate.threshold
    return float(trained["label"].to_numpy().mean()) if threshold == "prevalence" else threshold


def _task_bytes(cohort: Cohort, plan: Plan) -> int:
    """About the most memory that fitting takes, beside the records."""
    settings, simulate = plan.study.evaluate, plan.study.simulate
    width = plan.study.sequences.dimensions
    if plan.on_features:
        width = len(Encoder.fit(cohort.features).columns)
    states = 1 + simulate.copies if simulate.repairs else 1
    size = _COPIES_OF_MATRIX * states * len(cohort.persons) * width * np.float64().nbytes
    if "auto-sklearn" in plan.models:
        size += settings.auto_sklearn_jobs * settings.auto_sklearn_memory_mb * 2**20
    return size
