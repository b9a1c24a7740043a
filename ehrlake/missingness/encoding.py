"""Arrow columns as integer arrays whose numbering does not depend on the order of the rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Ints, Mask
from ehrlake.errors import EhrlakeError


def require_columns(table: pa.Table, what: str, *names: str, filled: bool = False) -> None:
    """Refuse a table that lacks one of these columns or, if `filled`, has a null in one."""
    for name in names:
        if name not in table.column_names:
            raise EhrlakeError(
                f"The {what} have no column {name!r}. Pass those of a cohort from `extract`."
            )
        if filled and table[name].null_count:
            raise EhrlakeError(f"Some {what} have no {name}. Fill it in, or leave those rows out.")


def ranked(column: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """Each row's place among the sorted distinct values (-1 for a null), and those values."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_null(column.type) or pa.types.is_string_view(column.type):
        column = column.cast(pa.large_string())
    if not len(column):
        return np.empty(0, np.int32), column.combine_chunks()
    encoded = pc.dictionary_encode(column).combine_chunks()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    place = np.full(len(order) + 1, -1, np.int32)
    place[order] = np.arange(len(order))
    return place[encoded.indices.fill_null(-1).to_numpy()], encoded.dictionary.take(order)


def places(column: pa.ChunkedArray, values: pa.Array | pa.ChunkedArray) -> Ints:
    """Each row's place among `values`, or -1."""
    found: Ints = pc.index_in(column, value_set=values).fill_null(-1).to_numpy()
    return found


def paired(major: Ints, minor: Ints) -> Ints:
    """One key that sorts as the two do. Both are ranks, which may start at -1."""
    key: Ints = major.astype(np.int64) * (int(minor.max(initial=0)) + 2) + minor + 1
    return key


def renumbered(key: Ints) -> Ints:
    """Keys as 0, 1, 2 and so on, in the same order."""
    return ranked(pa.chunked_array([key]))[0]


def run_offsets(key: Ints) -> Ints:
    """Where each run of equal keys starts, and then where the last one ends."""
    starts = np.ones(len(key) + 1, np.bool_)
    starts[1:-1] = key[1:] != key[:-1]
    return np.flatnonzero(starts)


def splits(persons: pa.Table) -> dict[str, Mask]:
    """The persons of each split. Without splits, everyone is a training person."""
    if "split" not in persons.column_names:
        return {"train": np.ones(len(persons), np.bool_)}
    require_columns(persons, "persons", "split", filled=True)
    split, names = ranked(persons["split"])
    return {str(name): split == place for place, name in enumerate(names.to_pylist())}


def training(persons: pa.Table) -> Mask:
    """The training persons, or everyone where there are none."""
    return splits(persons).get("train", np.ones(len(persons), np.bool_))
