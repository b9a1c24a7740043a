"""A plain table, one row for each observation, as a cohort."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.catalogue import GROUP_ORDER, UNKNOWN, age_bands
from ehrlake.cohort import schemas
from ehrlake.cohort.cohort import Cohort
from ehrlake.cohort.columns import FeatureColumn
from ehrlake.cohort.splits import random_split
from ehrlake.cohort.user_columns import (
    as_groups,
    as_ids,
    as_labels,
    as_probabilities,
    is_labelled,
    plain,
)
from ehrlake.errors import EhrlakeError, unknown
from ehrlake.study import Study


def table_cohort(
    table: pa.Table,
    *,
    name: str,
    label: str,
    positive: str | float | bool | None = None,
    id: str | None = None,
    groups: Sequence[str] = (),
    drop: Sequence[str] = (),
    predictions: str | None = None,
    study: Study | None = None,
    seed: int = 0,
) -> Cohort:
    """A cohort whose features are all columns but the label, id, predictions and those dropped.

    Rows without a label, or without a prediction where those are given, are left out and counted.
    """
    study = study or Study(name=name)
    if id is None and "person_id" in table.column_names and "person_id" not in (label, *drop):
        id = "person_id"
    groups = list(dict.fromkeys(groups))
    _check_columns(table, label, id, predictions, groups, drop)
    if study.cohort.test_from:
        raise EhrlakeError("A table has no index times, so it cannot be split by test_from.")

    cells = {column: plain(table[column]) for column in table.column_names}
    usable = pa.table({column: values for column, values in cells.items() if values is not None})
    for column in (label, id, predictions, *groups):
        if column is not None and cells[column] is None:
            raise EhrlakeError(f"The column {column!r} must hold numbers or text.")
    usable, attrition = _complete_rows(usable, label, predictions)
    usable = _in_own_order(usable, id)

    ids = pa.array(np.arange(1, usable.num_rows + 1)) if id is None else usable[id]
    labels, notes = as_labels(usable[label], label, positive)
    persons = {
        "person_id": ids,
        "index_time": pa.nulls(len(ids), pa.timestamp("us")),
        "label": labels,
        "split": random_split(ids, labels, study.cohort.test_share, seed),
        "age": pa.nulls(len(ids), pa.float64()),
        **dict.fromkeys(GROUP_ORDER, pa.repeat(UNKNOWN, len(ids))),
    }
    grouped = _group_columns(usable, groups)
    if predictions is not None:
        persons["prediction"] = as_probabilities(usable[predictions], predictions)
    names = [column for column in cells if column not in {label, id, predictions, *drop}]
    if left_out := [column for column in names if cells[column] is None]:
        notes.append(f"Left out, as they hold neither numbers nor text: {', '.join(left_out)}.")
    features = {column: _feature(usable, column) for column in names if column not in left_out}
    if not features and predictions is None:
        raise EhrlakeError(f"{name} has no column left to predict {label!r} from.")
    return Cohort(
        name=name,
        study=study,
        persons=pa.table(persons | grouped),
        held_features=pa.table({"person_id": ids, **features}),
        columns=tuple(_described(column, values) for column, values in features.items()),
        groups=tuple(column for column in grouped if column != "age"),
        is_table=True,
        notes=tuple(notes),
        attrition=attrition,
    )


def _check_columns(
    table: pa.Table,
    label: str,
    id: str | None,
    predictions: str | None,
    groups: Sequence[str],
    drop: Sequence[str],
) -> None:
    present = Counter(table.column_names)
    if twice := [column for column, count in present.items() if count > 1]:
        raise EhrlakeError(f"The table has two columns named {twice[0]!r}. Rename one.")
    special = [column for column in (label, id, predictions) if column is not None]
    for column in (*special, *groups, *drop):
        if column not in present:
            raise unknown("column", column, present)
    for column in special:
        if special.count(column) > 1 or column in groups:
            raise EhrlakeError(f"{column!r} can be only one of label, id, predictions and group.")
    if "person_id" in present and "person_id" not in (*special, *drop):
        raise EhrlakeError(f"The id is {id!r}, so leave out person_id with --drop person_id.")


def _complete_rows(
    table: pa.Table, label: str, predictions: str | None
) -> tuple[pa.Table, pa.Table]:
    steps = [("Rows in the table", table.num_rows)]
    table = table.filter(is_labelled(table[label]))
    steps.append(("With a label", table.num_rows))
    if predictions is not None:
        table = table.filter(table[predictions].is_valid())
        steps.append(("With a prediction", table.num_rows))
    return table, schemas.attrition(steps)


def _in_own_order(table: pa.Table, id: str | None) -> pa.Table:
    """The rows sorted by their content, so that the file's order changes no result."""
    names = sorted(table.column_names, key=lambda column: (column != id, column))
    if id is not None:
        table = table.set_column(table.column_names.index(id), id, as_ids(table[id], id))
    # By position, since Arrow would read a name with a leading dot as a path.
    keys = pa.table({str(position): table[column] for position, column in enumerate(names)})
    return table.take(pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names]))


def _group_columns(table: pa.Table, groups: Sequence[str]) -> dict[str, pa.Array]:
    columns = {}
    for group in groups:
        values = table[group]
        if group == "age" and values.type != pa.string():
            columns["age"] = values.cast(pa.float64())
            columns["age_band"] = pa.array(age_bands(columns["age"].to_numpy()), pa.string())
        else:
            columns[f"{group}_group" if group in schemas.RESERVED else group] = as_groups(
                values, group
            )
    return columns


def _feature(table: pa.Table, column: str) -> pa.ChunkedArray:
    values = table[column]
    if values.type == pa.string():
        return values
    values = values.cast(pa.float64(), safe=False)
    if pc.any(pc.is_inf(values)).as_py():
        raise EhrlakeError(
            f"The column {column!r} holds an infinite value. Empty it, or use --drop {column}."
        )
    return values


def _described(column: str, values: pa.ChunkedArray) -> FeatureColumn:
    empty = values.null_count == len(values)
    is_text = values.type == pa.string()
    return FeatureColumn(column, column, "category" if is_text else "number", empty=empty)
