"""A layout's source tables into OMOP's, by its SQL."""

from collections.abc import Sequence
from dataclasses import replace

import duckdb
import pyarrow as pa

from ehrlake import progress
from ehrlake.errors import EhrlakeError
from ehrlake.lake import engine, views
from ehrlake.lake.manifest import Part
from ehrlake.sources.files.frames import in_blocks
from ehrlake.sources.files.raw_table import RawTable
from ehrlake.sources.files.source import Source
from ehrlake.sources.ingestion.loading import Load, Loader
from ehrlake.sources.ingestion.report import Account
from ehrlake.sources.ingestion.typed_table import TypedTable
from ehrlake.sources.layouts.layout import Layout
from ehrlake.sources.layouts.omop import OMOP
from ehrlake.sources.options import ReadOptions

_OMOP_TABLES = {table.name: table for table in OMOP.tables}


def map_layout(
    layout: Layout, parts: Sequence[Part], connection: engine.Connection, loader: Loader
) -> list[Part]:
    """The OMOP files that the layout's tables among `parts` give."""
    declared = {layout.lake_table(table): table.schema for table in layout.tables}
    views.define_tables(connection, loader.writing.path, parts, declared, schema="source")
    views.define_local_id(connection)
    for name, lookup in layout.lookups().items():
        connection.register(name, lookup)
    for step in layout.steps:
        try:
            (engine.create if step in layout.small else engine.create_view)(connection, step)
        except duckdb.InvalidInputException as error:  # A step's own call of error().
            raise EhrlakeError(f"Could not map {layout.title}. {error}") from None
    mapped = []
    mappings = layout.mappings()
    with progress.step(f"Mapping {layout.title} to OMOP", len(mappings)) as advance:
        for name in mappings:
            with engine.stream(connection, name) as reader:
                written = loader.load([_load(layout, name, reader)], lambda *_: None)
            mapped += [replace(file.part, mapped_from=layout.name) for file in written]
            advance(1)
    return mapped


def _load(layout: Layout, name: str, reader: pa.RecordBatchReader) -> Load:
    table = _OMOP_TABLES[name.rpartition("/")[2]]
    label = f"the {table.name} rows that were mapped from {layout.title}"
    raw = RawTable(
        Source(label, (), "frame", 0),
        reader.schema.names,
        lambda _: in_blocks(map(pa.table, reader)),
    )
    # A result can be read only once, so nothing may be left to a survey of it.
    options = ReadOptions(decimal="point", date_order="mdy")
    typed = TypedTable(raw, table, options, is_omop=True, keep_types=True)
    return Load(typed, table.name, Account(label, table.name, "read"))
