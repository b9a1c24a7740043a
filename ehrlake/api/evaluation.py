"""`evaluate`: from cohorts or a table, and the caller's options, to a results folder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

from ehrlake import progress
from ehrlake.api.cohorts import as_cohort, as_graph, as_study
from ehrlake.api.files import StrPath, as_path
from ehrlake.api.results import RESULTS, TASKS, Results, write_results
from ehrlake.api.settings import check_names, listed, normalised, overridden
from ehrlake.cohort import Cohort, table_cohort
from ehrlake.errors import EhrlakeError
from ehrlake.experiment.analysis import analyse
from ehrlake.experiment.evaluation import audit, checked, run
from ehrlake.experiment.methods import own_methods
from ehrlake.experiment.plan import group_parts
from ehrlake.experiment.runner import Runner, cluster
from ehrlake.experiment.store import Store
from ehrlake.folders import writing
from ehrlake.lake import Lake
from ehrlake.sources import ReadOptions, read_table
from ehrlake.study import Study

_READING = tuple(ReadOptions.__dataclass_fields__)
_APPLY_TO_GIVEN_PREDICTIONS = {"groups", "reference", "threshold", "bootstrap", "min_cell", "seed"}


def evaluate(
    data: Any,
    out: StrPath,
    *,
    label: str | None = None,
    positive: str | float | bool | None = None,
    id: str | None = None,
    drop: str | Sequence[str] | None = None,
    predictions: str | None = None,
    study: StrPath | Mapping[str, Any] | None = None,
    graph: Any = None,
    refit: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
    show_progress: bool | None = None,
    **settings: Any,
) -> Results:
    """Evaluate a cohort or a list of them, or with `label` a plain table (a file or a frame).

    The report and its tables go to the folder `out`. `settings` override the study, with any key of
    its `[evaluate]`, `[simulate]` and `[sequences]`. The usual ones:

    imputers: of "none", "auto", "constant", "mean", "median" and "ridge", or your own objects.
    models: of "boosting", "logistic", "forest", "network" and "lasso", or your own objects.
    mechanisms, rates: what to remove, such as "mar", and which shares, such as [0.2, 0.6].
    repairs: of "augment" and "recalibrate".
    groups, reference: a table's group columns; whom to compare with, as in {"sex": "female"}.

    Of a table, `positive` is the label's value for a case, `id` names the persons, `drop` columns
    to leave out, and `predictions` your own probabilities, to audit without fitting. `scheduler` is
    a Dask client or its scheduler's address. Progress shows at a prompt and in a notebook.
    """
    if jobs is not None and jobs < 1:
        raise EhrlakeError(f"--jobs must be at least 1, not {jobs}.")
    check_names(settings, [*_READING, *signature(evaluate).parameters])
    settings = normalised(settings)
    reading = {key: settings.pop(key) for key in _READING if key in settings}
    idle = (settings.keys() - _APPLY_TO_GIVEN_PREDICTIONS) | (set() if graph is None else {"graph"})
    if predictions is not None and idle:
        raise EhrlakeError(f"With --predictions nothing is fitted, so leave out {min(idle)}.")
    models, imputers, own = own_methods(
        settings.get("models", ()), settings.get("imputers", ()), refit=refit
    )
    settings |= {key: names for key, names in (("models", models), ("imputers", imputers)) if names}
    columns = {"positive": positive, "id": id, "predictions": predictions, "drop": listed(drop)}

    with progress.shown(show_progress):
        if label is not None:
            base = Study() if study is None else as_study(study, for_table=True)
            chosen = overridden(base, settings)
            cohorts = [_table(data, chosen, ReadOptions(**reading), {"label": label, **columns})]
        else:
            _refuse_table_options({**columns, **reading, "study": study})
            cohorts = [
                replace(each, study=overridden(each.study, settings)) for each in _cohorts(data)
            ]
        own_graph = None if graph is None else as_graph(graph)
        planned = [] if predictions else [checked(each, own, own_graph) for each in cohorts]
        with cluster(scheduler) as client, writing(as_path(out), RESULTS) as draft:
            runner = Runner(jobs, client)
            store = Store(draft.kept, as_path(out) / TASKS, draft.path / TASKS)
            (draft.path / "private").mkdir(mode=0o700)
            if predictions:
                evaluated = (audit(each) for each in cohorts)
            else:
                evaluated = (run(each, runner, store) for each in planned)
            write_results([analyse(each, runner.cores) for each in evaluated], draft)
    return Results(out)


def _table(data: Any, study: Study, reading: ReadOptions, columns: dict[str, Any]) -> Cohort:
    if isinstance(data, list | tuple):
        if len(data) != 1:
            raise EhrlakeError("--label is for one plain table. Give one file.")
        (data,) = data
    is_path = isinstance(data, str | PathLike)
    if isinstance(data, Cohort) or (is_path and as_path(data).is_dir()):
        raise EhrlakeError(
            f"--label is for a plain table in one file, not for {data}. A cohort has its own label."
        )
    for option in ("label", "id", "predictions"):
        if not isinstance(columns[option], str | None):
            raise EhrlakeError(f"Give `{option}` the name of a column, as text.")
    groups = group_parts(study.evaluate.groups)
    seed = study.cohort.seed or study.evaluate.seed
    study = study.model_copy(update={"cohort": study.cohort.model_copy(update={"seed": seed})})
    not_features = [columns["label"], *columns["drop"]]
    with progress.step("Reading the table"):
        return table_cohort(
            read_table(data, reading, text=[columns["id"] or "person_id"], quiet=not_features),
            name=Path(data).name.partition(".")[0] if is_path else "table",
            groups=groups,
            study=study,
            seed=seed,
            **columns,
        )


def _refuse_table_options(options: Mapping[str, Any]) -> None:
    if given := [option for option, value in options.items() if listed(value)]:
        raise EhrlakeError(f"--{given[0]} is for a plain table, which also needs --label COLUMN.")


def _cohorts(data: Any) -> list[Cohort]:
    given = list(data) if isinstance(data, list | tuple) else [data]
    if not given:
        raise EhrlakeError("There is nothing to evaluate. Give a cohort or a table.")
    for each in given:
        is_path = isinstance(each, str | PathLike)
        is_table = as_path(each).is_file() if is_path else not isinstance(each, Cohort | Lake)
        if is_table:
            raise EhrlakeError(
                f"{each if is_path else 'This'} is not a cohort folder. To evaluate a plain table, "
                "name its outcome with --label COLUMN."
            )
    return _named_apart([as_cohort(each) for each in given])


def _named_apart(cohorts: list[Cohort]) -> list[Cohort]:
    """Cohorts of one study go by their folders' names, and by numbers if those are the same."""
    names = [cohort.name for cohort in cohorts]
    folders = [cohort.path.name if cohort.path else cohort.name for cohort in cohorts]
    if len(set(names)) < len(names):
        names = folders
    if len(set(names)) < len(names):
        names = [f"{name} {number}" for number, name in enumerate(names, start=1)]
    return [replace(cohort, name=name) for cohort, name in zip(cohorts, names, strict=True)]
