"""Merging what is too small to show.

A small group that was only hidden would be the total less the others. Merged, it is part of a
count that can be shown.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ehrlake.arrays import Ints, Mask
from ehrlake.catalogue import age_span
from ehrlake.experiment.analysis.groups.groupings import Grouping, crossed
from ehrlake.experiment.analysis.groups.persons import Persons

_ORDERED = ("age_band",)
_MOST_NAMED = 3


def merge_neighbours(size: int, enough: Callable[[int, int], bool]) -> Ints:
    """Number runs of neighbours, each as short as `enough(first, stop)` allows.

    What is left at the end joins the last run.
    """
    merged, first, runs = np.zeros(size, int), 0, 0
    for stop in range(1, size + 1):
        if enough(first, stop):
            merged[first:stop], first, runs = runs, stop, runs + 1
    merged[first:] = max(runs - 1, 0)
    return merged


@dataclass(frozen=True)
class Merger:
    """Merges groups until each has `min_cell` cases and non-cases, in each split."""

    persons: Persons
    min_cell: int

    def enough(self, among: Mask) -> bool:
        scored = self.persons.scored[among[self.persons.scored]]
        others = among.copy()
        others[scored] = False
        splits = [scored, np.flatnonzero(others)] if others.any() else [scored]
        return all(self.persons.smaller_class(rows) >= self.min_cell for rows in splits)

    def neighbours(self, codes: Ints, size: int) -> Ints:
        """The new number of each of some ordered groups."""
        return merge_neighbours(size, lambda a, b: self.enough((a <= codes) & (codes < b)))

    def attributes(self, groupings: Sequence[Grouping]) -> list[Grouping]:
        """Group columns and intersections, less any that merging leaves with one group."""
        found: dict[str, Grouping] = {}
        for real in groupings:
            if real.parts and not all(part.name in found for part in real.parts):
                continue
            merged = self._intersection(real, found) if real.parts else self._column(real)
            if len(merged) > 1 or len(real) == 1:
                found[real.name] = merged
        return list(found.values())

    def _column(self, real: Grouping) -> Grouping:
        if real.name in _ORDERED:
            return self._renamed(real, self.neighbours(real.codes, len(real)))
        return self._renamed(real, self._pooled(real, []))

    def _intersection(self, real: Grouping, columns: dict[str, Grouping]) -> Grouping:
        parts = [columns[part.name] for part in real.parts]
        cells = real if tuple(parts) == real.parts else crossed(parts)
        if cells is not real and real.reference is not None:
            holder = int(real.of_groups(cells)[real.reference])
            kept = self.enough(real.codes == real.reference)
            cells = replace(cells, reference=holder if kept else None)
        margins = [cells.of_groups(part) == i for part in parts for i in range(len(part))]
        return self._renamed(cells, self._pooled(cells, margins))

    def _pooled(self, grouping: Grouping, margins: list[Mask]) -> Ints:
        """Pool the small groups, then the next smallest, until the pool's share of every margin,
        which subtraction would give, is enough too. The reference goes last."""
        groups = np.arange(len(grouping))
        pool = np.array([not self.enough(grouping.codes == group) for group in groups])
        by_size = np.lexsort((np.bincount(grouping.codes), groups == grouping.reference))
        margins = [*margins, np.ones(len(grouping), bool)]
        settled = False
        while not settled:
            settled = True
            for margin in margins:
                share, free = pool & margin, by_size[(margin & ~pool)[by_size]]
                if share.any() and len(free) and not self.enough(share[grouping.codes]):
                    pool[free[0]], settled = True, False
        return np.unique(np.where(pool, len(grouping), groups), return_inverse=True)[1]

    def _renamed(self, real: Grouping, merged: Ints) -> Grouping:
        if merged.max() + 1 == len(real):
            return real
        large = self.persons.count_by(real.codes, len(real)) >= self.min_cell
        members = [np.flatnonzero(merged == group) for group in range(merged.max() + 1)]
        behind = tuple(tuple(real.groups[i] for i in each) for each in members)
        names = [_name(real, group, large[m]) for group, m in zip(behind, members, strict=True)]
        # A reference that took in smaller groups still serves; one that is itself small is lost.
        reference = real.reference
        if reference is not None:
            reference = int(merged[reference]) if self.enough(real.codes == reference) else None
        return Grouping(real.name, tuple(names), merged[real.codes], reference, real.parts, behind)


def _name(real: Grouping, members: tuple[str, ...], large: Mask) -> str:
    """A rare value can identify a person, so only large groups are named."""
    if len(members) == 1:
        return members[0]
    if real.name in _ORDERED:
        return age_span(members)
    if real.parts:
        return "other combinations"
    named = [name for name, shown in zip(members, large, strict=True) if shown]
    if not named:
        return "smaller groups"
    if len(named) > _MOST_NAMED or len(named) < len(members):
        named = [
            *named[:_MOST_NAMED],
            "smaller groups" if len(named) <= _MOST_NAMED else "the rest",
        ]
    return f"{', '.join(named[:-1])} and {named[-1]}"
