"""One round of chained regressions, in few passes over the rows.

Imputing a column is a linear map, the same for all the rows that lack it. So the rows are grouped
by their gaps in a block of consecutive columns, each group's Gram matrix is computed once, and all
the block's regressions are fitted and applied on those small matrices. The rows catch up after.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.impute.bayesian_ridge import regress

_MOST_TARGETS = 16
_GRAM_CELLS = 2_000_000
_ROWS_IN_CACHE = 1024


@dataclass(frozen=True)
class Block:
    """Consecutive columns to impute, the columns that they draw on, and their place among those."""

    targets: slice
    inputs: slice | Ints
    places: slice


@dataclass(frozen=True)
class Groups:
    """The rows of each pattern of gaps in a block, and the targets that each pattern lacks."""

    rows: list[Ints]
    lacks: Mask


@dataclass(frozen=True)
class Step:
    """A block's regressions in one round: a row of weights and a scatter for each target."""

    block: Block
    weights: Floats
    scatter: Floats


def full_blocks(gaps: Mask) -> Iterator[Block]:
    """Blocks that draw on every column, as long as their patterns stay few.

    Here and below, `gaps` is columns by rows, and column 0 is the intercept.
    """
    width, rows = gaps.shape
    most_patterns = max(2, min(_GRAM_CELLS // width**2, rows // width))
    start = 1
    while start < width:
        stop = start + max(1, int((~gaps[start:].any(axis=1)).sum()))
        pattern = gaps[start].astype(np.int64)
        while gaps[start].any() and stop < min(width, start + _MOST_TARGETS):
            pattern = 2 * pattern + gaps[stop]
            if np.count_nonzero(np.bincount(pattern)) > most_patterns:
                break
            stop += 1
        yield Block(slice(start, stop), slice(None), slice(start, stop))
        start = stop


def nearest_blocks(table: Floats, predictors: int) -> Iterator[Block]:
    """A block for each column, drawing on the columns most correlated with it."""
    gram = table[:, 1:].T @ table[:, 1:]
    closeness = np.abs(gram) / np.sqrt(np.maximum(gram.diagonal(), np.finfo(float).tiny))
    np.fill_diagonal(closeness, -1.0)
    for target, row in enumerate(closeness, start=1):
        nearest = 1 + np.sort(np.argsort(-row, kind="stable")[:predictors])
        yield Block(slice(target, target + 1), np.concatenate(([0, target], nearest)), slice(1, 2))


def group_rows(gaps: Mask, block: Block) -> Groups:
    """The rows, grouped by their gaps in the block's targets."""
    lacking = gaps[block.targets]
    pattern = np.zeros(gaps.shape[1], dtype=np.uint16)
    for column in lacking[lacking.any(axis=1)]:
        pattern = 2 * pattern + column
    order = np.argsort(pattern, kind="stable")
    starts = np.flatnonzero(np.diff(pattern[order])) + 1
    return Groups(np.split(order, starts), lacking[:, order[np.append(0, starts)]])


def fit_step(
    table: Floats, gaps: Mask, block: Block, groups: Groups, random: np.random.Generator | None
) -> Step:
    """Fit the block's regressions one after another, and impute its columns of `table`."""
    inputs = np.ascontiguousarray(table[:, block.inputs])
    width = inputs.shape[1]
    # Noise enters the Gram matrices as further columns, which keeps a draw a linear map.
    noise = _noise(random, gaps, block) if groups.lacks.any() else None
    grams = _grams(inputs, noise, groups.rows)
    regressions = []
    for number, lacks in enumerate(groups.lacks):
        place = block.places.start + number
        observed = np.tensordot(~lacks, grams, 1)
        regression = regress(observed[:width, :width], place, random)
        regressions.append(regression)
        if lacks.any() and number + 1 < len(groups.lacks):
            weights = np.pad(regression.weights, (0, len(observed) - width))
            if noise is not None:
                weights[width + number] = regression.scatter
            _impute_grams(grams, np.flatnonzero(lacks), place, weights)
    step = Step(
        block,
        np.array([regression.weights for regression in regressions]),
        np.array([regression.scatter for regression in regressions]),
    )
    if groups.lacks.any():
        _impute_rows(table, inputs, gaps, step, noise)
    return step


def apply_step(table: Floats, gaps: Mask, step: Step, random: np.random.Generator | None) -> None:
    """Impute a block's columns of `table` with regressions that were fitted earlier."""
    noise = _noise(random, gaps, step.block)
    if gaps[step.block.targets].any():
        _impute_rows(table, table[:, step.block.inputs], gaps, step, noise)


def _noise(random: np.random.Generator | None, gaps: Mask, block: Block) -> Floats | None:
    return None if random is None else random.standard_normal(gaps[block.targets].shape[::-1])


def _grams(inputs: Floats, noise: Floats | None, groups: list[Ints]) -> Floats:
    width = inputs.shape[1] + (0 if noise is None else noise.shape[1])
    grams = np.zeros((len(groups), width, width))
    for gram, rows in zip(grams, groups, strict=True):
        for start in range(0, len(rows), _ROWS_IN_CACHE):
            some = rows[start : start + _ROWS_IN_CACHE]
            part = inputs.take(some, axis=0)
            if noise is not None:
                part = np.hstack((part, noise.take(some, axis=0)))
            gram += part.T @ part
    return grams


def _impute_grams(grams: Floats, lacking: Ints, place: int, weights: Floats) -> None:
    products = (grams.reshape(-1, len(weights)) @ weights).reshape(len(grams), -1)[lacking]
    products[:, place] = products @ weights
    grams[lacking, place, :] = grams[lacking, :, place] = products


def _impute_rows(
    table: Floats, inputs: Floats, gaps: Mask, step: Step, noise: Floats | None
) -> None:
    block = step.block
    within = step.weights[:, block.places]
    outside = step.weights.copy()
    outside[:, block.places] = 0.0
    lacking = gaps[block.targets]
    incomplete = np.flatnonzero(lacking.any(axis=1))
    for start in range(0, len(table), 4 * _ROWS_IN_CACHE):
        rows = slice(start, start + 4 * _ROWS_IN_CACHE)
        known = outside @ inputs[rows].T
        if noise is not None:
            known += (noise[rows] * step.scatter).T
        values = table[rows, block.targets].T.copy()
        for target in incomplete:
            imputed = known[target] + within[target] @ values
            values[target] = np.where(lacking[target, rows], imputed, values[target])
        table[rows, block.targets] = values.T
