"""Who is in the cohort: its groups, attrition, exclusions and baseline characteristics."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Floats, Ints
from ehrlake.cohort import Cohort
from ehrlake.experiment.analysis.groups.groupings import Grouping
from ehrlake.experiment.analysis.groups.merging import merge_neighbours
from ehrlake.experiment.analysis.groups.persons import Persons
from ehrlake.experiment.analysis.groups.views import View
from ehrlake.experiment.analysis.rows import Columns, Tables, rows, stacked, texts
from ehrlake.experiment.analysis.tables import ALL


def describe(cohort: Cohort, persons: Persons, view: View) -> Tables:
    return {
        "groups": stacked("groups", (_groups(persons, each) for each in view.groupings)),
        "attrition": _attrition(cohort.attrition, view.min_cell),
        "exclusions": stacked("exclusions", _exclusions(cohort.exclusions, persons, view)),
        "baseline": stacked("baseline", _baseline(cohort, persons, view)),
    }


def named(grouping: Grouping) -> Columns:
    return {"group_by": grouping.name, "group": texts(grouping.groups)}


def counted(persons: Persons, grouping: Grouping, among: Ints) -> Columns:
    """`n` and `positives` of each group among some rows."""
    cases = among[persons.labels[among]]
    n, positives = (persons.count_by(grouping.codes, len(grouping), r) for r in (among, cases))
    return {"n": n, "positives": positives}


def _groups(persons: Persons, grouping: Grouping) -> pa.Table:
    return rows(
        "groups",
        **named(grouping),
        reference=np.arange(len(grouping)) == grouping.reference,
        merged=np.array([len(each) > 1 for each in grouping.members] or [False]),
        **counted(persons, grouping, persons.scored),
    )


def _attrition(attrition: pa.Table, min_cell: int) -> pa.Table:
    """A step that removes too few to show is joined to its neighbour."""
    steps, left = attrition["step"].to_pylist(), attrition["persons"].to_numpy()
    if not steps:
        return stacked("attrition", [])

    def enough(first: int, stop: int) -> bool:
        return not 0 < left[first] - left[stop] < min_cell

    joined = merge_neighbours(len(steps) - 1, enough)
    while len(joined) and joined[-1] and not enough(int(np.argmax(joined == joined[-1])), -1):
        joined = np.minimum(joined, joined[-1] - 1)  # The last run had removed nobody.
    runs = [np.array([0]), *(np.flatnonzero(joined == run) + 1 for run in np.unique(joined))]
    persons = left[[run[-1] for run in runs]]
    names = texts("; ".join(steps[i] for i in run) for run in runs)
    return rows("attrition", step=names, persons=persons, removed=np.r_[np.nan, -np.diff(persons)])


def _exclusions(exclusions: pa.Table, persons: Persons, view: View) -> Iterator[pa.Table]:
    for step in sorted(exclusions["step"].unique().to_pylist()):
        gone = exclusions.filter(pc.field("step") == step)
        for grouping in view.columns:
            if grouping.name != ALL and grouping.name not in gone.column_names:
                continue
            values = gone[grouping.name] if grouping.name != ALL else pa.repeat(ALL, len(gone))
            stayed = persons.count_by(grouping.codes, len(grouping))
            groups, excluded = _by_group(values, grouping, view.min_cell)
            n = excluded + np.pad(stayed, (0, len(groups) - len(stayed)))
            names = {"group_by": grouping.name, "group": texts(groups)}
            yield rows("exclusions", step=step, **names, n=n, excluded=excluded)


def _by_group(values: pa.Array, grouping: Grouping, min_cell: int) -> tuple[list[str], Ints]:
    """Counts by group, and then for groups of which nobody stayed in the cohort."""
    counts = {each["values"]: each["counts"] for each in pc.value_counts(values).to_pylist()}
    members = grouping.members or [(group,) for group in grouping.groups]
    totals = [sum(counts.pop(name, 0) for name in each) for each in members]
    lost = {name: counts[name] for name in sorted(counts) if counts[name] >= min_cell}
    if few := sum(counts.values()) - sum(lost.values()):
        lost["groups excluded whole"] = few
    return [*grouping.groups, *lost], np.array([*totals, *lost.values()])


def _baseline(cohort: Cohort, persons: Persons, view: View) -> Iterator[pa.Table]:
    age = np.full(len(persons.labels), np.nan)
    if not cohort.is_table:
        age = cohort.persons["age"].cast(pa.float64()).to_numpy()
    for grouping in [view.everyone, *view.attributes]:
        for split, inside in persons.splits.items():
            aged = inside & ~np.isnan(age)
            ages = [age[aged & (grouping.codes == group)] for group in range(len(grouping))]
            # `n` does not say how few of a group have an age.
            mean, sd = mean_and_sd([x if len(x) >= view.min_cell else x[:0] for x in ages])
            counts = counted(persons, grouping, np.flatnonzero(inside))
            yield rows(
                "baseline", **named(grouping), split=split, **counts, age_mean=mean, age_sd=sd
            )


def mean_and_sd(samples: list[Floats] | list[Ints]) -> tuple[Floats, Floats]:
    means = [each.mean() if len(each) else np.nan for each in samples]
    sds = [each.std(ddof=1) if len(each) > 1 else np.nan for each in samples]
    return np.array(means), np.array(sds)
