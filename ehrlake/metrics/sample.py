"""Scored persons, and the subsets of them that are measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Sample:
    """Labelled rows and any number of subsets of them, which may overlap.

    A slot is one row in one subset. Slots are laid out subset by subset, the same for every run,
    so that what is computed per slot can be averaged over runs and subtracted between them.
    """

    labels: Mask
    person: Ints
    """Whose each row is, counting from 0. A person's rows are resampled together."""
    starts: Ints
    """The first slot of each subset, and then the number of slots."""
    row: Ints
    subset: Ints
    by_row: Ints
    """The slots in order of their rows."""
    member: Ints | None
    """For each slot, its person within its subset; None if nobody has two rows."""

    @classmethod
    def of(
        cls, labels: Ints | Mask, subsets: Sequence[Ints] | None = None, person: Ints | None = None
    ) -> "Sample":
        """A sample whose subsets are lists of rows; by default one, of everyone."""
        everyone = np.arange(len(labels))
        subsets = [everyone] if subsets is None else subsets
        sizes = [len(rows) for rows in subsets]
        row = np.concatenate(subsets).astype(np.int64)
        subset = np.repeat(np.arange(len(sizes)), sizes)
        person = everyone if person is None else np.unique(person, return_inverse=True)[1]
        member = None
        if person.max(initial=-1) + 1 < len(person):
            member = np.unique(subset * len(person) + person[row], return_inverse=True)[1]
        starts = np.cumsum([0, *sizes])
        by_row = np.argsort(row, kind="stable")
        return cls(np.asarray(labels, bool), person, starts, row, subset, by_row, member)

    @property
    def size(self) -> int:
        """The number of subsets."""
        return len(self.starts) - 1

    def ranked(self, probability: Floats) -> tuple[Ints, Ints]:
        """Each subset's slots by falling probability, and where they end: NaN rows are left out."""
        from ehrlake.metrics.kernels import deal

        order = np.argsort(-probability, kind="stable")[: np.count_nonzero(~np.isnan(probability))]
        first = np.cumsum(np.bincount(self.row + 1, minlength=len(self.labels) + 1))
        slots, ends = deal(order, first, self.by_row, self.subset, self.starts)
        return slots, ends

    def count(self, kind: Ints, kinds: int, *, persons: bool) -> Ints:
        """The rows, or persons, of each kind in each subset: [kind, subset].

        `kind` is per slot, and `kinds` itself means not counted. A person is counted once, under
        the lowest kind among their rows.
        """
        subset = self.subset
        if persons and self.member is not None:
            lowest = np.full(self.member.max() + 1, kinds)
            np.minimum.at(lowest, self.member, kind)
            kind, subset = lowest, np.empty_like(lowest)
            subset[self.member] = self.subset
        counts = np.bincount(kind * self.size + subset, minlength=(kinds + 1) * self.size)
        return counts.reshape(-1, self.size)[:kinds]

    def covariance(self, first: Floats, second: Floats) -> Floats:
        """The sampling covariance of two statistics, from their influence: [metric, subset]."""
        return self._products(self._of_person(first), second)

    def acceleration(self, influence: Floats) -> Floats:
        """A sixth of a statistic's skewness, from its influence: [metric, subset]."""
        total = self._of_person(influence)
        squares, cubes = (self._products(total**power, influence) for power in (1, 2))
        return np.asarray(cubes / (6 * np.where(squares > 0, squares, np.inf) ** 1.5))

    def _of_person(self, influence: Floats) -> Floats:
        """Each slot takes its person's total, so that a sum of products is over persons."""
        if self.member is None:
            return influence
        return np.stack([np.bincount(self.member, each)[self.member] for each in influence])

    def _products(self, first: Floats, second: Floats) -> Floats:
        parts = (slice(*ends) for ends in pairwise(self.starts))
        return np.stack([np.einsum("ms,ms->m", first[:, p], second[:, p]) for p in parts], axis=1)
