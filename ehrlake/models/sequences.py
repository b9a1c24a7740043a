"""Event sequences as integer arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ehrlake.arrays import Ints, Mask

if TYPE_CHECKING:
    import polars as pl

TARGET = "<target>"
_UNKNOWN = -1


@dataclass(frozen=True)
class Sequences:
    """One row per event, person after person, each in time order.

    `person` numbers the persons from 0. `token` indexes `vocabulary`; it is -1 for a token outside
    it, which keeps its row so that masks over the events still fit, and counts for nothing else.
    """

    person: Ints
    time: Ints
    token: Ints
    persons: int
    vocabulary: tuple[str, ...]

    @classmethod
    def from_frame(cls, frame: "pl.LazyFrame", person_ids: Any, vocabulary: Sequence[str]) -> Self:
        """The rows of `frame` (person_id, time, token; in order) that belong to `person_ids`."""
        import polars as pl

        ids = pl.Series(person_ids)
        tokens = pl.Series(list(vocabulary), dtype=pl.String)

        def place(column: pl.Expr, among: pl.Series) -> pl.Expr:
            places = pl.int_range(len(among), dtype=pl.Int32, eager=True)
            if among.is_empty():
                return pl.repeat(_UNKNOWN, pl.len(), dtype=pl.Int32)
            return column.replace_strict(among, places, default=_UNKNOWN, return_dtype=pl.Int32)

        rows = (
            frame.lazy()
            .select(
                person=place(pl.col("person_id"), ids),
                time=pl.col("time").to_physical().cast(pl.Int64),
                token=place(pl.col("token").cast(pl.String), tokens),
            )
            .filter(pl.col("person") != _UNKNOWN)
            .sort("person", maintain_order=True)
            .collect()
        )
        person, time, token = (rows[name].to_numpy() for name in ("person", "time", "token"))
        return cls(person, time, token, len(ids), tuple(vocabulary))

    def __len__(self) -> int:
        return len(self.token)

    @property
    def lengths(self) -> Ints:
        """How many tokens of the vocabulary each person has."""
        return np.bincount(self.person[self.token != _UNKNOWN], minlength=self.persons)

    def filter(self, keep: Mask) -> Self:
        """The same persons with only these rows."""
        return replace(self, person=self.person[keep], time=self.time[keep], token=self.token[keep])

    def known(self) -> Self:
        """The same persons with only the tokens of the vocabulary."""
        return self.filter(self.token != _UNKNOWN)

    def take(self, persons: Ints | Mask) -> Self:
        """These persons alone, numbered anew in the order given."""
        counts = np.bincount(self.person, minlength=self.persons)
        starts, counts = (np.cumsum(counts) - counts)[persons], counts[persons]
        rows = np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
        person = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        return replace(
            self, person=person, time=self.time[rows], token=self.token[rows], persons=len(counts)
        )


def with_target(sequences: Sequences, labels: Ints) -> tuple[Sequences, int]:
    """The sequences with a new token, the target, at the end of each case's; and its index."""
    cases = np.flatnonzero(labels)
    ends = np.searchsorted(sequences.person, cases, side="right")
    target = len(sequences.vocabulary)
    extended = Sequences(
        np.insert(sequences.person, ends, cases),
        np.insert(sequences.time, ends, np.iinfo(np.int64).max),
        np.insert(sequences.token, ends, target),
        sequences.persons,
        (*sequences.vocabulary, TARGET),
    )
    return extended, target
