"""The loops of chained imputation that visit only the gaps, and so cannot be vectorised."""

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.compiling import compiled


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
    for place in range(len(rows)):
        row = rows[place]
        new = noise[place]
        for column in range(width):
            new += table[row, column] * weights[column]
        old = table[row, target]
        # The square changes by (new - old) (new + old), and a product with x by (new - old) x.
        table[row, target] = new + old
        for byte in range(packed_gaps.shape[1]):
            bits = packed_gaps[row, byte]
            if bits:
                for column in range(width):
                    sums[byte, bits, column] += (new - old) * table[row, column]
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
