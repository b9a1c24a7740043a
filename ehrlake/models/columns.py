"""Preparing a matrix's columns for a model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ehrlake.arrays import Floats, Ints
from ehrlake.errors import EhrlakeError

_ROUNDING = 1e-12


def varying(x: Floats) -> Ints:
    """The columns that tell some rows from others, by value or by being null."""
    low, high = np.fmin.reduce(x, axis=0), np.fmax.reduce(x, axis=0)
    # Imputing a constant column can leave differences in the last digit, which mean nothing.
    differs = high - low > _ROUNDING * np.abs(high)
    return np.flatnonzero(differs | (np.isnan(x).any(axis=0) & ~np.isnan(low)))


@dataclass(frozen=True)
class Standardiser:
    """Keeps the columns that vary in training, at mean 0 and standard deviation 1."""

    kept: Ints
    mean: Floats
    deviation: Floats

    @classmethod
    def fit(cls, x: Floats) -> Self:
        kept = varying(_complete(x))
        values = x.take(kept, axis=1)
        return cls(kept, values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float))

    def transform(self, x: Floats) -> Floats:
        standard = _complete(x).take(self.kept, axis=1) - self.mean
        standard /= self.deviation
        return standard


def _complete(x: Floats) -> Floats:
    if np.isnan(x).any():
        raise EhrlakeError("This model cannot take nulls. Choose an imputer other than none.")
    return x
