"""Reading extracts into a lake, and plain tables into memory.

A value passes through the folders in this order:

files/      finds the files, and cuts each into a header and blocks of untyped rows
layouts/    says which table of which layout a file is, and what types its columns have
values/     reads cells as those types
ingestion/  writes the typed rows to the lake, and maps them to OMOP if they are not
"""

from ehrlake.sources.ingestion.ingest import ingest
from ehrlake.sources.ingestion.report import IngestReport
from ehrlake.sources.options import ReadOptions
from ehrlake.sources.plain_table import read_table

__all__ = ["IngestReport", "ReadOptions", "ingest", "read_table"]
