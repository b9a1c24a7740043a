"""Which counts may be shown, and how exactly."""

import re
from dataclasses import dataclass

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask

_BASE = 10
_COUNT_IN_PROSE = re.compile(
    r"(?<![\w.-])\d[\d,]*(?= (?:\w+ ){0,2}?"
    r"(?:person|people|patient|(?:non-)?case|row|record|sample|member|event|reading|id)s?\b)"
)


@dataclass(frozen=True)
class Rule:
    """The small-cell rule. A minimum of 0 turns it off."""

    min_cell: int

    @property
    def active(self) -> bool:
        return self.min_cell > 0

    def rounded(self, counts: Floats) -> Floats:
        """To the nearest ten, halves upward."""
        return (counts + _BASE // 2) // _BASE * _BASE if self.active else counts

    def small(self, counts: Floats) -> Mask:
        """Above zero, and below the minimum before or after rounding."""
        return (counts > 0) & (np.minimum(counts, self.rounded(counts)) < self.min_cell)

    def close(self, one: Floats, other: Floats) -> Mask:
        """Whether subtraction gives a small count, from the true counts or the rounded ones."""
        apparent = self.rounded(one) - self.rounded(other)
        return self.small(np.abs(one - other)) | self.small(np.abs(apparent))

    def exposed(self, hidden: Mask, counts: Floats, total: Ints) -> Mask:
        """The rows of each total whose hidden counts add up to a small one."""
        return self.small(np.bincount(total, counts * hidden).astype(float))[total]

    def with_complements(self, hidden: Mask, cells: Floats, total: Ints) -> Mask:
        """Hide further rows, smallest first, until no total less its shown rows is small.

        `cells` has a row of counts for each table row; rows with the same `total` add up.
        """
        hidden = hidden.copy()
        for cell in cells.T:
            while (exposed := self.exposed(hidden, cell, total)).any():
                rows = np.flatnonzero(exposed & ~hidden & (cell > 0))
                if not len(rows):
                    break
                rows = rows[np.argsort(cell[rows], kind="stable")]
                hidden[rows[np.unique(total[rows], return_index=True)[1]]] = True
        return hidden

    def prose(self, text: str) -> str:
        """Notes should hold no counts. One that does gets them rounded, or put into words."""

        def protected(match: re.Match[str]) -> str:
            count = np.array(float(match[0].replace(",", "")))
            return "few" if self.small(count) else f"about {self.rounded(count):,.0f}"

        return _COUNT_IN_PROSE.sub(protected, text) if self.active else text

    def explanation(self) -> str:
        """The rule in words, for the reader of a page."""
        if not self.active:
            return "Small counts are not protected here: nothing is rounded or hidden."
        return (
            f"Counts are rounded to {_BASE}, so they may not add up, and shares come from the "
            f"rounded counts. A number is hidden if it rests on fewer than {self.min_cell} "
            "persons, or if it would let such a count be found by subtraction. This prepares the "
            "page for a disclosure review and does not replace one."
        )
