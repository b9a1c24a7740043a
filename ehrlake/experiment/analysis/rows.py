"""From arrays to the rows of an analysis's tables."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.experiment.analysis.tables import SCHEMAS
from ehrlake.experiment.runs import Key
from ehrlake.metrics import INDEX, METRICS
from ehrlake.metrics.performance import FN, FP, TP, fewest

Tables: TypeAlias = dict[str, pa.Table]
Columns: TypeAlias = dict[str, Any]


def texts(values: Iterable[str | None]) -> Any:
    """Text as an array that can be broadcast."""
    return np.array(list(values), dtype=object)


METRIC = texts(METRICS)[:, None]
BETTER = np.array([each.better for each in METRICS.values()])[:, None]
AT_THRESHOLD = np.array([bool(each.cells) for each in METRICS.values()])[:, None]


def positions(metrics: Sequence[str]) -> Ints:
    """Where these metrics lie on the metric axis."""
    return np.array([INDEX[name] for name in metrics])


def rows(table: str, key: Key | None = None, /, **columns: Any) -> pa.Table:
    """Rows of the named table. Columns are broadcast together; NaN, or one not given, is null.

    The last two axes are metric and group, and all metrics of a group come together.
    """
    schema = SCHEMAS[table]
    if extra := columns.keys() - set(schema.names):
        raise KeyError(f"{table} has no column {extra}")
    given = (key._asdict() if key else {}) | columns
    arrays = [each for each in columns.values() if isinstance(each, np.ndarray)]
    shape = np.broadcast_shapes((1, 1), *(each.shape for each in arrays))
    return pa.table([_column(given.get(f.name), f.type, shape) for f in schema], schema=schema)


def _column(values: Any, kind: pa.DataType, shape: tuple[int, ...]) -> pa.Array:
    if not isinstance(values, np.ndarray):
        return pa.repeat(pa.array([values], kind, from_pandas=True)[0], int(np.prod(shape)))
    if values.dtype == object:  # Text is converted once, however often it is repeated.
        places = np.broadcast_to(np.arange(values.size).reshape(values.shape), shape)
        return pa.array(values.ravel(), kind).take(places.mT.ravel())
    return pa.array(np.broadcast_to(values, shape).mT.ravel(), from_pandas=True).cast(kind)


def stacked(table: str, parts: Iterable[pa.Table]) -> pa.Table:
    """The rows of all parts."""
    return pa.concat_tables([SCHEMAS[table].empty_table(), *parts]).combine_chunks()


def gathered(parts: Iterable[Tables]) -> Tables:
    """Each table's rows from all parts."""
    by_name: dict[str, list[pa.Table]] = {}
    for part in parts:
        for name, table in part.items():
            by_name.setdefault(name, []).append(table)
    return {name: stacked(name, tables) for name, tables in by_name.items()}


def classes(persons: Ints) -> Columns:
    """`n` and `positives`, from confusion cells."""
    return {"n": np.asarray(persons.sum(axis=0)), "positives": np.asarray(persons[[TP, FN]].sum(0))}


def cell_counts(persons: Ints, at_threshold: Mask = AT_THRESHOLD) -> Columns:
    """Those, and the true and false positives for the metrics that use the threshold."""
    return classes(persons) | {
        "true_positives": np.where(at_threshold, persons[TP], np.nan),
        "false_positives": np.where(at_threshold, persons[FP], np.nan),
    }


def behind(persons: Ints) -> Columns:
    """`n`, `positives` and `fewest`, each at its least over the last axis: runs or replicates."""
    counts = classes(persons) | {"fewest": fewest(persons)}
    return {name: values.min(axis=-1) for name, values in counts.items()}


def verdicts(low: Floats, high: Floats, better: Ints | int = BETTER) -> Any:
    """What the interval of a difference says; None without an interval or a better direction."""
    side = np.where(low > 0, 1, np.where(high < 0, -1, 0)) * better
    words = texts(["worse", "unclear", "better", None])
    return words[np.where(np.isnan(low) | (better == 0), 3, side + 1)]
