"""Merging a profile's small groups. One that was only hidden would take a large one with it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Floats, Ints
from ehrlake.catalogue import AGE_BANDS, GROUP_ORDER, UNKNOWN, age_span
from ehrlake.experiment.analysis import merge_neighbours
from ehrlake.report.cells import listed
from ehrlake.report.disclosure import Rule

_MOST_GROUPS = 12
_MINOR_SHARE = 0.05
_MOST_SMALL_CELLS = 0.25


def merge_groups(completeness: pa.Table, rule: Rule) -> pa.Table:
    """The table with its groups merged and in order, less the columns left with one group."""
    parts = []
    for column in ("all", *GROUP_ORDER):
        own = completeness.filter(pc.field("group_by") == column)
        names = _merged_names(column, own, rule)
        if column != "all" and len(set(names.values())) < 2:
            continue
        place = pc.index_in(own["group"], pa.array(names, pa.string()))
        merged = pa.array(names.values(), pa.string()).take(place)
        summed = (
            own.drop_columns("group")
            .append_column("group", merged)
            .take(pc.sort_indices(place))
            .group_by(["table", "rank", "group_by", "group"], use_threads=False)
            .aggregate([("n", "sum"), ("missing", "sum")])
        )
        parts.append(summed.rename_columns({"n_sum": "n", "missing_sum": "missing"}))
    return pa.concat_tables(parts)


def _merged_names(column: str, rows: pa.Table, rule: Rule) -> dict[str, str]:
    """Each group's name after merging. A rare value may identify, so it is not named."""
    totals = rows.group_by("group", use_threads=False).aggregate(
        [("n", "max"), ("missing", "list")]
    )
    sizes = {row["group"]: row["n_max"] for row in totals.to_pylist()}
    missing = {row["group"]: row["missing_list"] for row in totals.to_pylist()}
    usual = GROUP_ORDER.get(column, ())
    in_order = [group for group in usual if group in sizes]
    in_order += sorted(set(sizes) - set(usual), key=lambda group: (group == UNKNOWN, group))
    if len(sizes) < 2:
        return {group: group for group in sizes}
    is_age = column == "age_band"
    groups = in_order if is_age else sorted(in_order, key=lambda group: -sizes[group])
    counts = np.array([[sizes[group], *missing[group]] for group in groups], np.float64)
    runs, names = _runs(counts, rule), {}
    for run in set(runs):
        members = [groups[place] for place in np.flatnonzero(runs == run)]
        named = [group for group in members if not rule.small(np.array(sizes[group]))]
        if is_age and len(members) > 1:
            # The first starts at 0, so as not to tell how young its youngest person is.
            name = age_span([AGE_BANDS[0], *members] if run == 0 else members)
        else:
            name = listed(members if named[:2] == members else [*named[:2], "smaller groups"])
        names.update(dict.fromkeys(members, name))
    return {group: names[group] for group in in_order}


def _runs(counts: Floats, rule: Rule) -> Ints:
    """Which neighbours merge. A row has a group's size, then how many of it lack each thing."""
    before = np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])

    def enough(first: int, stop: int) -> bool:
        persons, lacking = np.split(before[stop] - before[first], [1])
        patchy = (rule.small(lacking) | rule.close(persons, lacking)).mean() > _MOST_SMALL_CELLS
        minor = persons[0] < _MINOR_SHARE * before[-1, 0]
        return not rule.small(persons)[0] and not (patchy and minor)

    return np.minimum(merge_neighbours(len(counts), enough), _MOST_GROUPS - 1)
