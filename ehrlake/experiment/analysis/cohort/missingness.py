"""What is missing from the cohort as it stands, and for whom."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Ints
from ehrlake.experiment.analysis.cohort.description import counted, named
from ehrlake.experiment.analysis.groups.merging import merge_neighbours
from ehrlake.experiment.analysis.groups.persons import Persons
from ehrlake.experiment.analysis.groups.views import View
from ehrlake.experiment.analysis.rows import Tables, rows, stacked, texts
from ehrlake.experiment.analysis.tables import ALL, SCHEMAS
from ehrlake.metrics import regress_on_groups

_MOST_PATTERNS = 20


def describe_missingness(persons: Persons, view: View) -> Tables:
    if not persons.features:
        return {}
    return {
        "missingness": stacked("missingness", _by_feature(persons, view)),
        "patterns": _patterns(persons, view.min_cell),
        "missing_counts": _histogram(persons, view.min_cell),
        "missingness_model": _model(persons, view),
        "complete_cases": stacked("complete_cases", _complete_cases(persons, view)),
    }


def _by_feature(persons: Persons, view: View) -> Iterator[pa.Table]:
    wanted = [(view.everyone, split) for split in persons.splits]
    for grouping, split in [*wanted, *((each, ALL) for each in view.columns[1:])]:
        inside = persons.splits[split]
        each = [np.flatnonzero(inside & (grouping.codes == i)) for i in range(len(grouping))]
        yield rows(
            "missingness",
            feature=texts(persons.features)[:, None],
            **named(grouping),
            split=split,
            n=np.array([persons.count(among) for among in each]),
            missing=np.transpose([_lacking(persons, among) for among in each]),
        )


def _lacking(persons: Persons, among: Ints) -> Ints:
    """How many persons lack each feature, in any of these rows."""
    if not persons.repeated or not len(among):
        return np.asarray(np.count_nonzero(persons.missing[among], axis=0))
    among = among[np.argsort(persons.person[among])]
    firsts = np.unique(persons.person[among], return_index=True)[1]
    return np.asarray(np.logical_or.reduceat(persons.missing[among], firsts).sum(axis=0))


def _patterns(persons: Persons, min_cell: int) -> pa.Table:
    packed = np.ascontiguousarray(np.packbits(persons.missing, axis=1))
    as_bytes = packed.view(f"V{packed.shape[1]}").ravel()
    _, examples, pattern = np.unique(as_bytes, return_index=True, return_inverse=True)
    sizes = persons.count_by(pattern, len(examples))
    shown = [i for i in np.argsort(-sizes, kind="stable")[:_MOST_PATTERNS] if sizes[i] >= min_cell]
    while 0 < (others := persons.count(~np.isin(pattern, shown))) < min_cell and shown:
        shown.pop()
    found: list[tuple[list[str] | None, int]] = [
        (list(compress(persons.features, persons.missing[examples[i]])), sizes[i]) for i in shown
    ]
    found += [(None, others)] if others else []
    n = persons.count(persons.splits[ALL])
    records = [{"features": names, "persons": size, "n": n} for names, size in found]
    return pa.Table.from_pylist(records, SCHEMAS["patterns"])


def _histogram(persons: Persons, min_cell: int) -> pa.Table:
    levels, level = np.unique(persons.n_missing, return_inverse=True)
    merged = merge_neighbours(
        len(levels), lambda a, b: persons.count((a <= level) & (level < b)) >= min_cell
    )
    return rows(
        "missing_counts",
        low=levels[np.diff(merged, prepend=-1) > 0],
        high=levels[np.diff(merged, append=len(levels)) > 0],
        persons=persons.count_by(merged[level], merged[-1] + 1),
        n=persons.count(persons.splits[ALL]),
    )


def _model(persons: Persons, view: View) -> pa.Table:
    columns = [each for each in view.columns if len(each) > 1]
    if not columns or not np.ptp(persons.n_missing):
        return stacked("missingness_model", [])
    fit = regress_on_groups(persons.n_missing, [each.codes for each in columns], persons.person)
    terms = [view.everyone, *columns]
    return rows(
        "missingness_model",
        group_by=texts(each.name for each in terms for _ in each.groups),
        group=texts(group for each in terms for group in each.groups),
        coefficient=fit.value,
        ci_low=fit.low,
        ci_high=fit.high,
        pvalue=fit.pvalue,
        n=np.concatenate([persons.count_by(each.codes, len(each)) for each in terms]),
    )


def _complete_cases(persons: Persons, view: View) -> Iterator[pa.Table]:
    for grouping in view.columns:
        kept = counted(persons, grouping, np.flatnonzero(persons.n_missing == 0))
        yield rows(
            "complete_cases",
            **named(grouping),
            **counted(persons, grouping, np.arange(len(persons.labels))),
            complete=kept["n"],
            complete_positives=kept["positives"],
        )
