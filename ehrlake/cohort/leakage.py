"""Columns that give the label away."""

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Floats, Mask
from ehrlake.cohort.cohort import Cohort
from ehrlake.seeds import generator

_SCHEMA = pa.schema({"column": pa.string(), "by": pa.string(), "strength": pa.float64()})
_MOST_ROWS = 50_000
_FEWEST_ROWS = 20
_REVEALING_AUROC = 0.95
_PURE = 0.98
_LEAST_SHARE_OF_CLASS = 0.2


def revealing_columns(cohort: Cohort) -> pa.Table:
    """The columns whose value or mere presence all but tells the label, strongest first.

    `strength` is the AUROC of that alone. A column is listed if it reaches 0.95, or if its
    presence, or one of its values, marks a fifth of the rarer class and hardly anyone else.
    """
    features, is_case = cohort.features, cohort.persons["label"].to_numpy() > 0
    if len(is_case) > _MOST_ROWS:
        rows = np.sort(generator(0, "revealing").choice(len(is_case), _MOST_ROWS, replace=False))
        features, is_case = features.take(rows), is_case[rows]
    is_rarer = is_case if 2 * is_case.sum() <= len(is_case) else ~is_case
    needed = max(_FEWEST_ROWS, _LEAST_SHARE_OF_CLASS * is_rarer.sum())
    found = []
    for column in cohort.columns:
        values = features[column.name]
        present = values.is_valid().to_numpy()
        if strength := _strength(present.astype(float), is_rarer, needed):
            found.append({"column": column.name, "by": "presence", "strength": strength})
            continue
        scores = _ordered(values.drop_null(), is_rarer[present])
        if strength := _strength(scores, is_rarer[present], needed):
            found.append({"column": column.name, "by": "value", "strength": strength})
    table = pa.Table.from_pylist(found, _SCHEMA)
    return table.sort_by([("strength", "descending"), ("column", "ascending")])


def _ordered(values: pa.ChunkedArray, is_rarer: Mask) -> Floats:
    """Numbers as they are, and categories ranked by their share of the rarer class."""
    if values.type != pa.string():
        return np.asarray(values, float)
    levels = values.combine_chunks().dictionary_encode().indices.to_numpy()
    # Rare categories are pooled, or a column of names would seem to predict perfectly.
    levels = np.where(np.bincount(levels)[levels] >= _FEWEST_ROWS, levels + 1, 0)
    shares = np.bincount(levels, is_rarer) / np.maximum(np.bincount(levels), 1)
    return np.asarray(np.argsort(np.argsort(shares))[levels], float)


def _strength(scores: Floats, is_rarer: Mask, needed: float) -> float | None:
    """The AUROC of the scores, if they are revealing."""
    others = np.sort(scores[~is_rarer])
    if is_rarer.sum() < needed or len(others) < _FEWEST_ROWS:
        return None
    levels, rarer = np.unique(scores[is_rarer], return_counts=True)
    below = others.searchsorted(levels)
    tied = others.searchsorted(levels, "right") - below
    auroc = float(np.average(below + tied / 2, weights=rarer) / len(others))
    auroc = max(auroc, 1 - auroc)
    telling = is_rarer.mean() < _PURE - _LEAST_SHARE_OF_CLASS
    pure = telling and np.any((rarer >= needed) & (rarer >= _PURE * (rarer + tied)))
    return auroc if pure or auroc >= _REVEALING_AUROC else None
