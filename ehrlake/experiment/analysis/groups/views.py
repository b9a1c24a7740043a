"""The private and the shared view of the persons, and one sample that serves both."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ehrlake.arrays import Ints, Mask
from ehrlake.cohort import Cohort
from ehrlake.experiment.analysis.groups.groupings import (
    Grouping,
    attribute_groupings,
    by_missingness,
    everyone,
    quantile_edges,
)
from ehrlake.experiment.analysis.groups.merging import Merger
from ehrlake.experiment.analysis.groups.persons import Persons
from ehrlake.experiment.analysis.rows import Columns, texts
from ehrlake.experiment.analysis.tables import REST
from ehrlake.metrics import Sample

_QUINTILES = 5


@dataclass(frozen=True)
class View:
    """The groups that results are given for, each of which meets `min_cell` if any can."""

    min_cell: int
    everyone: Grouping
    attributes: list[Grouping]
    """Group columns and intersections."""
    rests: dict[str, Grouping]
    """For each of those with a reference, the one group of all known others."""
    quintiles: Grouping | None
    strata: Grouping | None
    """These two are None where `n_missing` does not vary."""

    @property
    def columns(self) -> list[Grouping]:
        """Everyone, and the group columns."""
        return [self.everyone, *(each for each in self.attributes if not each.parts)]

    @property
    def groupings(self) -> list[Grouping]:
        """All that performance is given for."""
        return [self.everyone, *self.attributes, *filter(None, [self.quintiles])]


def make_views(cohort: Cohort, persons: Persons) -> list[View]:
    """The private view, and the shared one unless protection is off."""
    n_missing, whole = persons.n_missing, everyone(len(persons.labels))
    attributes = attribute_groupings(cohort)
    known = {each.name: each.known() for each in attributes}
    quintile_tops = quantile_edges(n_missing[persons.scored], _QUINTILES)
    stratum_tops = np.unique(n_missing[persons.scored])[:-1]

    def view(min_cell: int, attributes: list[Grouping], *tops: Any) -> View:
        quintiles, strata = (by_missingness(n_missing, t) if len(t) else None for t in tops)
        with_reference = (each for each in attributes if each.reference is not None)
        rests = {each.name: _rest(each, known[each.name]) for each in with_reference}
        return View(min_cell, whole, attributes, rests, quintiles, strata)

    private = view(0, attributes, quintile_tops, stratum_tops)
    min_cell = cohort.study.evaluate.min_cell
    if min_cell <= 1:
        return [private]
    min_cell = _least_shown(min_cell)
    merger = Merger(persons, min_cell)
    quintile_tops = _merged_tops(merger, quintile_tops, -1, np.inf)
    # Strata merge within a quintile, or the two would differ by a few persons.
    bounds = zip([-1, *quintile_tops], [*quintile_tops, np.inf], strict=True)
    inner = [_merged_tops(merger, stratum_tops, low, high) for low, high in bounds]
    stratum_tops = np.sort(np.concatenate([quintile_tops, *inner]))
    return [private, view(min_cell, merger.attributes(attributes), quintile_tops, stratum_tops)]


def _least_shown(min_cell: int) -> int:
    """A count must also meet the minimum once it is rounded to tens: for 21, that takes 25."""
    return max(min_cell, -(-min_cell // 10) * 10 - 5)


def _merged_tops(merger: Merger, tops: Any, above: float, up_to: float) -> Any:
    n_missing = merger.persons.n_missing
    tops = tops[(above < tops) & (tops < up_to)]
    inside = (above < n_missing) & (n_missing <= up_to)
    merged = merger.neighbours(
        np.where(inside, np.searchsorted(tops, n_missing), -1), len(tops) + 1
    )
    return tops[np.diff(merged) > 0]


def _rest(grouping: Grouping, known: Mask) -> Grouping:
    """A merged group goes in or out whole, by its majority: parting it would reveal its members."""
    others = np.bincount(grouping.codes, known) > np.bincount(grouping.codes) / 2
    others[grouping.reference] = False
    return Grouping(grouping.name, (REST,), np.where(others[grouping.codes], 0, -1))


@dataclass(frozen=True)
class Listing:
    """Groups that hold scored persons, side by side."""

    subsets: Ints
    group_by: Any
    group: Any

    @property
    def names(self) -> Columns:
        return {"group_by": self.group_by, "group": self.group}


class Layout:
    """A sample of the scored persons with one subset for each distinct group. Everyone is first."""

    def __init__(self, persons: Persons, groupings: Iterable[Grouping]) -> None:
        found = {np.arange(len(persons.scored), dtype=np.int64).tobytes(): 0}
        self.subsets: dict[Grouping, Ints] = {}
        for grouping in groupings:
            codes = grouping.codes[persons.scored]
            each = (np.flatnonzero(codes == group).tobytes() for group in range(len(grouping)))
            self.subsets[grouping] = np.array([found.setdefault(rows, len(found)) for rows in each])
        subsets = [np.frombuffer(rows, np.int64) for rows in found]
        scored = persons.scored
        self.sample = Sample.of(persons.labels[scored], subsets, persons.person[scored])

    def listing(self, groupings: Iterable[Grouping]) -> Listing:
        sizes = np.diff(self.sample.starts)
        entries = [
            (subset, grouping.name, group)
            for grouping in groupings
            for subset, group in zip(self.subsets[grouping], grouping.groups, strict=True)
            if sizes[subset]
        ]
        subsets, group_by, group = ([entry[i] for entry in entries] for i in range(3))
        return Listing(np.array(subsets, int), texts(group_by), texts(group))
