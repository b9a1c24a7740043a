"""A cohort that the user's own query defines."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.cohort import schemas
from ehrlake.cohort.extraction.demographics import describe
from ehrlake.cohort.extraction.eligibility import Selection, define_history
from ehrlake.cohort.user_columns import as_groups, plain
from ehrlake.errors import EhrlakeError, suggestion
from ehrlake.lake import engine
from ehrlake.lake.engine import Connection
from ehrlake.study import CohortSettings

_REQUIRED = ("person_id", "index_time", "label")
_SPLITS = ("train", "test")


def checked(rows: pa.Table, settings: CohortSettings) -> pa.Table:
    """A query's rows in order of person_id and with a cohort's types, if they can be a cohort."""
    names = [
        name.lower() if name.lower() in (*_REQUIRED, "split") else name
        for name in rows.column_names
    ]
    rows = rows.rename_columns(names)
    for name in names:
        if names.count(name) > 1:
            raise _refused(f"returns two columns named {name}. Rename one.")
    for name in _REQUIRED:
        if name not in names:
            raise _refused(f"must return {', '.join(_REQUIRED)}. {suggestion(name, names)}")
        if rows[name].null_count:
            raise _refused(f"returns rows without {name}. Leave them out with WHERE.")
    columns = {
        "person_id": _ids(rows["person_id"]),
        "index_time": _times(rows["index_time"]),
        "label": _labels(rows["label"]),
    }
    for name in names:
        if name == "split":
            columns[name] = _splits(rows[name], settings)
        elif name not in columns:
            columns[name] = _groups(rows[name], name)
    return pa.table(columns).sort_by("person_id")


def select(connection: Connection, rows: pa.Table, settings: CohortSettings) -> Selection:
    """The checked rows as they are, with what the lake knows of their persons."""
    no_visit = pa.nulls(rows.num_rows, pa.int64())
    index = rows.select(["person_id", "index_time"]).append_column("position", no_visit)
    connection.register("ruled_index", index)
    engine.create(connection, "cohort/eligibility/person_index")
    define_history(connection, None)
    persons = describe(connection, settings)
    known = rows.filter(pc.is_in(rows["person_id"], persons["person_id"].combine_chunks()))
    steps = [("Returned by the query", rows.num_rows)]
    if known.num_rows < rows.num_rows:
        steps.append(("With a row in the person table", known.num_rows))
    columns = {name: table[name] for table in (persons, known) for name in table.column_names}
    groups = tuple(name for name in rows.column_names if name not in (*_REQUIRED, "split"))
    return Selection(pa.table(columns), np.ones(known.num_rows, bool), steps, own_groups=groups)


def _refused(reason: str) -> EhrlakeError:
    return EhrlakeError(f"The cohort's sql {reason}")


def _ids(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_integer(values.type):
        raise _refused("must return person_id as a whole number. Cast it to BIGINT.")
    if pc.count_distinct(values).as_py() < len(values):
        raise _refused("returns some persons more than once. Group by person_id.")
    return values.cast(pa.int64())


def _times(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if not (pa.types.is_timestamp(values.type) or pa.types.is_date(values.type)):
        raise _refused("must return index_time as a date or a timestamp, as in DATE '2020-01-31'.")
    times = values.cast(pa.timestamp("us"), safe=False)
    earliest, latest = np.datetime64("0201-01-01"), np.datetime64("9799-12-31")
    moments = times.to_numpy()
    if not np.all((moments >= earliest) & (moments <= latest)):
        raise _refused("returns an index_time that is no real date. Leave out such rows.")
    return times


def _labels(values: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = plain(values)
    if cells is None or not set(cells.unique().to_pylist()) <= {0, 1}:
        raise _refused("must return a label of 0 or 1, or of true or false.")
    return cells.cast(pa.int8())


def _splits(values: pa.ChunkedArray, settings: CohortSettings) -> pa.ChunkedArray:
    cells = plain(values)
    if cells is None or not set(cells.unique().to_pylist()) <= set(_SPLITS):
        raise _refused("must return a split of 'train' or 'test' for everyone.")
    if settings.test_from:
        raise _refused("returns a split, so leave out test_from.")
    return cells.cast(pa.string())


def _groups(values: pa.ChunkedArray, name: str) -> pa.Array:
    if name in schemas.RESERVED or name in ("born", "median_income", "deprivation_index"):
        raise _refused(f"returns {name}, a name that ehrlake uses. Rename or drop the column.")
    if (cells := plain(values)) is None:
        raise _refused(f"returns {name}, which as a group must hold text or numbers. Drop it.")
    return as_groups(cells, name)
