"""The loops of chained imputation that visit only the gaps, and so cannot be vectorised."""

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.compiling import compiled

_ROWS_AT_ONCE = 32


@compiled
def impute_column(
    table: Floats, rows: Ints, target: int, weights: Floats, noise: Floats, packed_gaps: Ints
) -> Floats:
    """Impute these rows of one column, and add up what that changes in its row of a Gram matrix.

    The changes are summed for each byte of `packed_gaps` and each value of that byte but 0, so a
    row is added once for eight columns.
    """
    width = table.shape[1]
    sums = np.zeros((packed_gaps.shape[1], 256, width))
    imputed = noise.copy()
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        places = range(first, min(first + _ROWS_AT_ONCE, len(rows)))
        # A short loop of its own lets the processor fetch several rows from memory at once.
        for place in places:
            row, new = rows[place], 0.0
            for column in range(width):
                new += table[row, column] * weights[column]
            imputed[place] += new
        for place in places:
            row, new = rows[place], imputed[place]
            change = new - table[row, target]
            for byte in range(packed_gaps.shape[1]):
                bits = packed_gaps[row, byte]
                if bits:
                    for column in range(width):
                        sums[byte, bits, column] += change * table[row, column]
                    sums[byte, bits, target] += change * new  # The square changes on both sides.
            table[row, target] = new
    return sums


@compiled
def impute_rows(
    table: Floats,
    gaps: Mask,
    inputs: Ints,
    weights: Floats,
    scatter: Floats,
    random: np.random.Generator,
) -> None:
    """Take each row through all the rounds of a fitted chain."""
    for row in range(len(table)):
        targets = np.flatnonzero(gaps[row])
        for turn in range(len(weights)):
            for target in targets:
                value = 0.0
                for place in range(inputs.shape[1]):
                    value += table[row, inputs[target, place]] * weights[turn, target, place]
                if scatter[turn, target]:
                    value += scatter[turn, target] * random.standard_normal()
                table[row, target] = value
