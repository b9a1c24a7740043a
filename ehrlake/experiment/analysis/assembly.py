"""An evaluation's whole analysis, put together from its parts."""

import shlex
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from ehrlake.cohort import revealing_columns
from ehrlake.experiment.analysis.cohort.description import describe
from ehrlake.experiment.analysis.cohort.histories import sequence_lengths, strongest_edges
from ehrlake.experiment.analysis.cohort.missingness import describe_missingness
from ehrlake.experiment.analysis.groups.groupings import Grouping
from ehrlake.experiment.analysis.groups.persons import Persons
from ehrlake.experiment.analysis.groups.views import View, make_views
from ehrlake.experiment.analysis.rows import Tables, gathered
from ehrlake.experiment.analysis.simulation.assembly import analyse_simulation
from ehrlake.experiment.analysis.tables import N_MISSING, SCHEMAS, Analyses, Analysis
from ehrlake.experiment.analysis.whole_records.assembly import (
    analyse_whole_records,
    on_whole_records,
)
from ehrlake.experiment.injection import history_sizes
from ehrlake.experiment.runs import Evaluated, Key


def analyse(evaluated: Evaluated, jobs: int = 1) -> Analyses:
    """Every statistic of an evaluation. The result does not depend on `jobs`."""
    cohort = evaluated.cohort
    persons = Persons.of(cohort, evaluated.scored)
    views = make_views(cohort, persons)
    with threadpool_limits(1):  # BLAS adds in another order on another number of threads.
        parts = [
            _descriptions(evaluated, persons, views),
            analyse_whole_records(evaluated, persons, views, jobs),
            analyse_simulation(evaluated, persons, views, jobs),
        ]
    common = {
        "runs": _runs(evaluated),
        "readings": cohort.readings,
        "matches": cohort.matches,
        "revealing": revealing_columns(cohort),
    }
    analyses = [
        Analysis(
            cohort.name,
            cohort.study,
            (*cohort.notes, *_notes(persons, view, views[0])),
            cohort.synthetic,
            evaluated.threshold,
            **gathered(tables),
            **common,
        )
        for view, *tables in zip(views, *parts, strict=True)
    ]
    return Analyses(analyses[0], analyses[-1], _predictions(evaluated, persons))


def _descriptions(evaluated: Evaluated, persons: Persons, views: Sequence[View]) -> list[Tables]:
    cohort, study = evaluated.cohort, evaluated.cohort.study
    uses_events = study.simulate.mechanisms or study.evaluate.representation != "features"
    lengths = history_sizes(cohort) if cohort.has_events and uses_events else None
    found = []
    for view in views:
        tables = describe(cohort, persons, view) | describe_missingness(persons, view)
        if lengths is not None:
            tables["sequence_lengths"] = sequence_lengths(cohort, lengths, view)
        if evaluated.graph is not None:
            tables["graph"] = strongest_edges(cohort, evaluated.graph, view.min_cell)
        found.append(tables)
    return found


def _runs(evaluated: Evaluated) -> pa.Table:
    schema = SCHEMAS["runs"]
    columns = [
        [getattr(run.key if name in Key._fields else run, name) for run in evaluated.runs]
        for name in schema.names
    ]
    pairs = zip(columns, schema.types, strict=True)
    return pa.table(
        [pa.array(values, kind, from_pandas=True) for values, kind in pairs], schema=schema
    )


def _predictions(evaluated: Evaluated, persons: Persons) -> pa.Table:
    scored = evaluated.cohort.persons.take(evaluated.scored)
    groups = {name: scored[name] for name in evaluated.cohort.groups}

    def of_run(key: Key, probability: np.ndarray) -> pa.Table:
        kinds = SCHEMAS["runs"]
        columns = {
            name: pa.repeat(pa.scalar(value, kinds.field(name).type), len(scored))
            for name, value in key._asdict().items()
        }
        columns |= {"person_id": scored["person_id"], "label": scored["label"]}
        columns["probability"] = pa.array(probability, from_pandas=True)
        columns[N_MISSING] = persons.n_missing[evaluated.scored]
        return pa.table(columns | groups)

    empty = of_run(Key("", "", "", "", False), np.zeros(len(scored))).slice(0, 0)
    return pa.concat_tables([empty, *(of_run(*run) for run in on_whole_records(evaluated).items())])


def _notes(persons: Persons, view: View, private: View) -> Iterator[str]:
    real = {each.name: each for each in private.attributes}
    shown = {each.name: each for each in view.attributes}
    if names := [name for name in shown if real[name].reference is None and len(real[name]) > 1]:
        yield (
            f"The fairness metrics are not measured for {', '.join(names)}, for want of a "
            f"reference group. Name one, as in --reference {_example(shown[names[0]])}"
        )
    lost = [n for n in shown if shown[n].reference is None and real[n].reference is not None]
    if lost:
        yield f"Fairness is not shown for {', '.join(lost)}: the reference group is too small."
    if names := [name for name in shown if shown[name].members]:
        yield (
            f"Groups too small to show are merged with others in {', '.join(names)}. The private "
            "report keeps them apart, so its verdicts on groups can differ."
        )
    if names := [name for name in real if name not in shown]:
        yield f"Results by {', '.join(names)} are left out: the groups are too small to show."
    if persons.repeated:
        yield (
            "Some ids have several rows. Metrics are over rows, intervals resample whole ids, and "
            "counts are of ids; an id is a case, or lacks a feature, if any of its rows is or does."
        )


def _example(grouping: Grouping) -> str:
    """The largest group that is not merged, as a reference on the command line."""
    members = grouping.members or [(group,) for group in grouping.groups]
    largest_first = (members[i] for i in np.argsort(-np.bincount(grouping.codes), kind="stable"))
    group = next((own[0] for own in largest_first if len(own) == 1), "VALUE")
    return shlex.quote(f"{grouping.name}={group}")
