"""Random draws that every run shares: bootstrap weights, and permutations of strata."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ehrlake.arrays import Ints, Mask
from ehrlake.seeds import generator

_BLOCK = 128
_MOST_BYTES_KEPT = 2**28


@dataclass(frozen=True)
class Draws:
    """Draws in blocks. Those beyond a fixed memory are made again from their seeds at each use."""

    count: int
    make: Callable[[int, int], Ints]
    kept: list[Ints]

    def __iter__(self) -> Iterator[Ints]:
        yield from self.kept
        for first in range(len(self.kept) * _BLOCK, self.count, _BLOCK):
            yield self.make(first, min(_BLOCK, self.count - first))


def resample_weights(persons: int, count: int, seed: int) -> Draws:
    """How often each of `count` bootstrap resamples draws each person: [person, resample]."""

    def make(first: int, size: int) -> Ints:
        random = generator(seed, "bootstrap", first)
        weights = np.empty((size, persons), np.uint8)
        for resample in weights:
            resample[:] = np.bincount(random.integers(persons, size=persons), minlength=persons)
        return np.ascontiguousarray(weights.T)

    return _kept(count, make, persons)


def permute_within_labels(strata: Ints, labels: Mask, count: int, seed: int) -> Draws:
    """Strata shuffled among the cases and, apart, among the non-cases: [permutation, row]."""

    def make(first: int, size: int) -> Ints:
        random = generator(seed, "permutations", first)
        shuffled = np.empty((size, len(strata)), np.uint16)
        for rows in (np.flatnonzero(labels), np.flatnonzero(~labels)):
            deck = strata[rows].astype(np.int64)  # NumPy shuffles words fastest.
            for permutation in shuffled:
                random.shuffle(deck)
                permutation[rows] = deck
        return shuffled

    return _kept(count, make, 2 * len(strata))


def _kept(count: int, make: Callable[[int, int], Ints], bytes_each: int) -> Draws:
    blocks = _MOST_BYTES_KEPT // max(bytes_each * _BLOCK, 1)
    firsts = range(0, count, _BLOCK)[:blocks]
    return Draws(count, make, [make(first, min(_BLOCK, count - first)) for first in firsts])
