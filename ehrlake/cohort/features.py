"""Features from persons and their history, the same at extraction and after any removal."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.cohort.cohort import Cohort
from ehrlake.cohort.columns import FeatureColumn
from ehrlake.errors import EhrlakeError
from ehrlake.lake import Resources, engine
from ehrlake.lake.engine import Connection
from ehrlake.study import Study

_READ_COLUMNS = ["person_id", "time", "code", "measurement", "value"]


def build_features(
    cohort: Cohort, events: pa.Table, resources: Resources | None = None
) -> pa.Table:
    """The cohort's features as they are with only these of its events."""
    if cohort.is_table:
        raise EhrlakeError(f"{cohort.name} is a plain table, and a table has no events.")
    persons = cohort.persons
    windows = {
        "person_id": persons["person_id"],
        "row": np.arange(len(persons), dtype=np.int32),
        "window_start": window_starts(persons, cohort.study),
    }
    with engine.connect(resources) as connection:
        connection.register("persons", pa.table(windows))
        connection.register("kept", events.select(_READ_COLUMNS))
        engine.create_view(connection, "features/events")
        return compute(connection, persons, cohort.codes, cohort.columns)


def compute(
    connection: Connection,
    persons: pa.Table,
    codes: pa.Table,
    columns: Sequence[FeatureColumn],
    first_row: int = 0,
) -> pa.Table:
    """The features from the connection's `events`, for the cohort's persons from `first_row` on."""
    rows = range(first_row, first_row + len(persons))
    values = {
        **{each.name: _personal(persons, each.name) for each in columns if each.kind == "person"},
        **_measurements(connection, rows, columns),
        **_flags(connection, rows, columns, codes),
    }
    arrays = [persons["person_id"], *(values[each.name] for each in columns)]
    return pa.table(arrays, names=["person_id", *(each.name for each in columns)])


def schema(columns: Sequence[FeatureColumn]) -> pa.Schema:
    """The types of what `compute` gives."""

    def kind(column: FeatureColumn) -> pa.DataType:
        if column.kind in ("condition", "drug") or (column.kind, column.name) == ("person", "sex"):
            return pa.int8()
        return pa.int32() if column.statistic == "count" else pa.float64()

    return pa.schema({"person_id": pa.int64()} | {each.name: kind(each) for each in columns})


def window_starts(persons: pa.Table, study: Study) -> pa.Array:
    """The earliest time that each person's features look at."""
    if study.features.lookback is None:
        return pa.repeat(pa.scalar(datetime.min, pa.timestamp("us")), persons.num_rows)
    return pc.subtract(persons["index_time"], study.features.lookback)


def _personal(persons: pa.Table, name: str) -> pa.ChunkedArray:
    if name == "sex":
        return pc.index_in(persons["sex"], pa.array(["female", "male"])).cast(pa.int8())
    return persons[name]


def _measurements(
    connection: Connection, rows: range, columns: Sequence[FeatureColumn]
) -> dict[str, pa.Array]:
    """Aggregated long and widened here, which takes a third of the time of a PIVOT."""
    wanted = [column for column in columns if column.kind == "measurement"]
    if not wanted:
        return {}
    features = dict.fromkeys(column.feature for column in wanted)
    positions = {feature: position for position, feature in enumerate(features)}
    shape = (len(positions), len(rows))
    wide = {
        statistic: np.zeros(shape, np.int32) if statistic == "count" else np.full(shape, np.nan)
        for statistic in dict.fromkeys(str(column.statistic) for column in wanted)
    }
    values = {"columns": ["cell", *wide], "first": rows.start, "persons": len(rows)}
    with engine.stream(connection, "features/measurements", **values) as batches:
        for batch in batches:
            cells = batch["cell"].to_numpy()
            for statistic, matrix in wide.items():
                matrix.reshape(-1)[cells] = batch[statistic].to_numpy(zero_copy_only=False)
    arrays = {}
    for column in wanted:
        row = wide[str(column.statistic)][positions[column.feature]]
        arrays[column.name] = pa.array(row, mask=np.isnan(row))
    return arrays


def _flags(
    connection: Connection, rows: range, columns: Sequence[FeatureColumn], codes: pa.Table
) -> dict[str, pa.Array]:
    wanted = [column for column in columns if column.kind in ("condition", "drug")]
    if not wanted:
        return {}
    connection.register("code_flag", _code_flags(codes, [column.feature for column in wanted]))
    found = engine.run(connection, "features/flags")
    seen = np.zeros((len(wanted) + 1, len(rows)), np.int8)
    seen[found["flag"].to_numpy(), found["row"].to_numpy() - rows.start] = 1
    no_drug_record = seen[-1] == 0
    arrays = {}
    for column, flags in zip(wanted, seen[:-1], strict=True):
        unknown = no_drug_record & (flags == 0) if column.kind == "drug" else None
        arrays[column.name] = pa.array(flags, mask=unknown)
    return arrays


def _code_flags(codes: pa.Table, names: list[str]) -> pa.Table:
    """The codes of each named set, and under one more flag those of any drug."""
    sets = codes["sets"]
    named = pa.table(
        {
            "code": codes["code"].take(pc.list_parent_indices(sets)),
            "flag": pc.index_in(pc.list_flatten(sets), pa.array(names)),
        }
    ).drop_null()
    drugs = codes["code"].filter(pc.equal(codes["domain"], "drug"))
    any_drug = pa.table([drugs, np.full(len(drugs), len(names), np.int32)], named.column_names)
    flags = pa.concat_tables([named, any_drug])
    return flags.append_column("windowed", pc.less(flags["flag"], len(names)))
