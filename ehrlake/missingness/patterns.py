"""Copying a table's own patterns of missingness onto its rows."""

import numpy as np

from ehrlake.arrays import Mask


def copy_patterns(observed: Mask, gaps: Mask, budget: int, random: np.random.Generator) -> Mask:
    """The observed cells that go when rows, in random order, take on the gaps of random donors.

    Rounds follow one another until the budget is spent, or no donor's gap is left to copy.
    """
    width = observed.shape[1]
    left, donors = np.packbits(observed, axis=1), np.packbits(gaps, axis=1)
    while budget:
        # Dropping the donors that can take nothing more keeps a rare gap from taking for ever.
        donors = donors[(donors & np.bitwise_or.reduce(left)).any(axis=1)]
        if not len(donors):
            break
        order = random.permutation(len(left))
        lost = left[order] & donors[random.integers(len(donors), size=len(left))]
        spent = np.cumsum(np.bitwise_count(lost).sum(axis=1), dtype=np.int64)
        if spent[-1] > budget:
            last = int(np.searchsorted(spent, budget, side="right"))
            bits = np.unpackbits(lost[last])
            bits[random.choice(np.flatnonzero(bits), spent[last] - budget, replace=False)] = 0
            lost[last], lost[last + 1 :] = np.packbits(bits), 0
        left[order] ^= lost
        budget -= min(int(spent[-1]), budget)
    gone: Mask = observed & (np.unpackbits(left, axis=1, count=width) == 0)
    return gone
